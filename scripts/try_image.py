"""Builds the Dockerfile, and runs the image against the fake GitHub as a runner would.

    sudo .venv/bin/python scripts/try_image.py [--base IMAGE] [--bytecode]

Needs root and buildah, but no Docker engine. Without --base it makes a base with debootstrap, so it needs
no image registry either. Everything that it stores is removed at the end.
"""

import argparse
import json
import os
import resource
import shutil
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import yaml

from tests.fake_github import FakeGitHub, read_outputs
from tests.support import ROOT

EXAMPLE = ROOT / "examples"
CERTIFICATES = "/etc/ssl/certs"
DEBIAN_RELEASE = "trixie"  # It has Python 3.13, as the Dockerfile's own base does.
SHADOWS = ("httpx.py", "json.py", "sitecustomize.py", "bot/__init__.py", "bot/__main__.py")


def run(*command):
    done = subprocess.run(command, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise SystemExit(f"{done.stdout}{done.stderr}{command[0]} {command[1]} exited {done.returncode}.")
    return done.stdout.strip()


@contextmanager
def timed(what):
    def clocks():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return time.monotonic(), usage.ru_utime, usage.ru_stime

    before = clocks()
    yield
    wall, user, system = (end - start for start, end in zip(before, clocks(), strict=True))
    print(f"{what}: {wall:.1f} s ({user:.1f} s of user CPU, {system:.1f} s of system CPU)", flush=True)


def isolate_buildah(scratch):
    """Its own store, in a way that works inside an unprivileged container too."""
    settings = scratch / "storage.conf"
    settings.write_text(f'[storage]\ndriver="vfs"\ngraphroot="{scratch}/store"\nrunroot="{scratch}/state"\n')
    os.environ.update(CONTAINERS_STORAGE_CONF=str(settings), BUILDAH_ISOLATION="chroot")


def make_base():
    container = run("buildah", "from", "scratch")
    root = Path(run("buildah", "mount", container))
    packages = "--include=python3,python3-pip,python3-venv"
    run("debootstrap", "--variant=minbase", packages, DEBIAN_RELEASE, root)
    # The official Python images hold no bytecode, which makes pip and our first run slower.
    for unwanted in [*root.glob("usr/lib/python3*/**/__pycache__"), root / "var/cache/apt"]:
        shutil.rmtree(unwanted)
    return run("buildah", "commit", "--quiet", "--rm", container, "base")


def build(base, bytecode):
    # The host's certificates let pip work behind a proxy.
    trust = f"--volume={CERTIFICATES}:{CERTIFICATES}:ro"
    certificates = f"--env=PIP_CERT={CERTIFICATES}/ca-certificates.crt"
    arguments = (f"--build-arg=BASE={base}", f"--build-arg=BYTECODE={'yes' if bytecode else 'no'}")
    with timed("Build"):
        run("buildah", "build", trust, certificates, *arguments, "--tag=action", ROOT)
    return "localhost/action"


def megabytes(container):
    root = run("buildah", "mount", container)
    return int(run("du", "--summarize", "--bytes", root).split()[0]) / 1e6


def replay(workflow_run, folder):
    """Gives the fake's run the jobs of a saved one."""
    for job in json.loads((folder / "jobs.json").read_bytes())["jobs"]:
        log = (folder / "logs" / f"{job['id']}.log").read_bytes()
        workflow_run.add_job(job["name"], job["conclusion"], log=log)
    return workflow_run


def default_inputs():
    """The runner sets every input. The fake supplies the token and the job's id."""
    expressions = {"${{ job.status }}": "success", "${{ strategy.job-total }}": "1"}
    declared = yaml.safe_load((ROOT / "action.yml").read_bytes())["inputs"]
    defaults = {name: declaration.get("default", "") for name, declaration in declared.items()}
    del defaults["github_token"], defaults["job_id"]
    return {name: expressions.get(default, default) for name, default in defaults.items()}


def plant_shadows(workspace):
    """A pull request's files, named like modules that we import."""
    for name in SHADOWS:
        (workspace / name).parent.mkdir(exist_ok=True)
        (workspace / name).write_text(f"raise SystemExit('{name} was imported from the workspace')\n")


def run_step(container, folder, env):
    config = json.loads(run("buildah", "inspect", container))["OCIv1"]["config"]
    # A workflow's own `env` reaches the container too, and PYTHONPATH is a common one.
    env = env | {"HOME": "/github/home", "PYTHONPATH": "/github/workspace"}
    variables = [f"--env={name}={value.replace(str(folder), '/github')}" for name, value in env.items()]
    options = (f"--volume={folder}:/github", "--workingdir=/github/workspace", *variables)
    with timed("First run"):
        run("buildah", "run", *options, container, "--", *config["Entrypoint"], *config["Cmd"])


def check_results(github, pull, env):
    (comment,), (check,), outputs = github.comments, github.check_runs, read_outputs(env)
    summary = Path(env["GITHUB_STEP_SUMMARY"]).read_text(encoding="utf-8")
    for text in (comment["body"], check["output"]["summary"], summary):
        assert "layout.hpp" in text, text
    assert (check["head_sha"], check["conclusion"]) == (pull.head_sha, "failure"), check
    assert outputs.keys() == yaml.safe_load((ROOT / "action.yml").read_bytes())["outputs"].keys(), outputs
    assert (outputs["verdict"], outputs["new_failures"]) == ("failed", "1"), outputs
    assert (outputs["comment_url"], outputs["check_url"]) == (comment["html_url"], check["html_url"]), outputs
    for name in ("report.json", "report.html"):
        assert Path(env["GITHUB_WORKSPACE"], "report", name).stat().st_size, name


def try_action(container, folder):
    with FakeGitHub() as github:
        replay(github.add_run(), EXAMPLE / "main")
        pull = github.add_pull(files=["include/widgets/layout.hpp"])
        workflow_run = replay(github.add_run(pull), EXAMPLE / "pull-request")
        env = github.action_env(workflow_run, folder, **default_inputs() | {"report_dir": "report"})
        plant_shadows(Path(env["GITHUB_WORKSPACE"]))
        run_step(container, folder, env)
        check_results(github, pull, env)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--base", metavar="IMAGE", help="an image to pull, or oci:DIR, with Python and pip")
    parser.add_argument("--bytecode", action="store_true", help="compile it, as a release does")
    given = parser.parse_args()
    base = given.base
    needed = ["buildah"] if base else ["buildah", "debootstrap"]
    if os.geteuid() or not all(map(shutil.which, needed)):
        raise SystemExit(f"Run this as root, with {' and '.join(needed)} installed.")
    with tempfile.TemporaryDirectory() as scratch:
        isolate_buildah(Path(scratch))
        bare = run("buildah", "from", "--quiet", base or make_base())
        base_id = json.loads(run("buildah", "inspect", bare))["FromImageID"]
        container = run("buildah", "from", build(base_id, given.bytecode))
        print(f"Added to the base: {megabytes(container) - megabytes(bare):.0f} MB")
        try_action(container, Path(scratch, "github"))
    print("The image posted one comment and one check, and wrote the summary, outputs and report files.")


if __name__ == "__main__":
    main()
