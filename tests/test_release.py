"""The release script, with real git and a stand-in for Docker."""

import os
import shutil
import subprocess
import sys

import pytest
import yaml

from bot import __version__
from tests.support import ROOT

DIGEST = "sha256:" + "ab" * 32
DOCKER = f"""#!/bin/sh
echo "$@" >> ../docker.log
for word; do
  case $word in --metadata-file=*) echo '{{"containerimage.digest": "{DIGEST}"}}' > "${{word#*=}}";; esac
done
case "$*" in *"$FAIL_ON"*) exit 1;; esac
"""
NOBODY = {
    f"GIT_{who}_{what}": "a@example.com" for who in ("AUTHOR", "COMMITTER") for what in ("NAME", "EMAIL")
}


class Repository:
    def __init__(self, folder):
        self.folder, self.clone = folder, folder / "clone"
        (self.clone / "bot").mkdir(parents=True)
        for name in ("action.yml", "bot/__init__.py"):
            shutil.copy(ROOT / name, self.clone / name)
        (folder / "docker").write_text(DOCKER)
        (folder / "docker").chmod(0o755)
        self.env = os.environ | NOBODY | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}"}
        for command in (
            "init -q -b main",
            "init -q --bare ../origin",
            "remote add origin ../origin",
            "add .",
        ):
            self.git(command)
        self.git("commit -qm First")
        self.git("push -q origin main")

    def git(self, command):
        return subprocess.check_output(["git", *command.split()], cwd=self.clone, env=self.env, text=True)

    def release(self, fail_on="nothing"):
        command = [sys.executable, ROOT / "scripts/release.py", "registry.example/Acme/ci-verdict"]
        env = self.env | {"FAIL_ON": fail_on}
        return subprocess.run(command, cwd=self.clone, env=env, capture_output=True, text=True)

    def image(self, reference):
        return yaml.safe_load(self.git(f"-C ../origin show {reference}:action.yml"))["runs"]["image"]


@pytest.fixture
def repository(tmp_path):
    return Repository(tmp_path)


def test_the_tags_name_the_image_by_digest_and_the_branch_still_builds_it(repository):
    assert repository.release().returncode == 0
    pinned = f"docker://registry.example/acme/ci-verdict@{DIGEST}"
    tags = (f"v{__version__}", f"v{__version__.partition('.')[0]}")
    assert [repository.image(reference) for reference in (*tags, "main")] == [pinned, pinned, "Dockerfile"]
    build = (repository.folder / "docker.log").read_text().splitlines()[0]
    assert "--platform=linux/amd64,linux/arm64" in build and "BYTECODE=yes" in build


@pytest.mark.parametrize("step", ["buildx", "--platform=linux/arm64"])
def test_nothing_is_tagged_unless_the_image_builds_and_runs_on_each_platform(repository, step):
    assert repository.release(fail_on=step).returncode == 1
    assert not repository.git("ls-remote --tags origin")


def test_a_version_is_released_once(repository):
    repository.release()
    repository.git("switch -q main")
    assert "released already" in repository.release().stderr
