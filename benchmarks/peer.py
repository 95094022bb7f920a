"""The fastest other reporter that we know of: ctrf, from npm. It reads JUnit XML from disk."""

import json
import subprocess

from benchmarks.measuring import measure
from tests.fake_github import FakeGitHub

# With the older sax that npm may choose by itself, the peer is several times slower.
PACKAGES = ("junit-to-ctrf@0.0.14", "github-actions-ctrf@0.0.58", "sax@2.0.1")


def install(home):
    if not (home / "node_modules").exists():
        npm = ["npm", "install", "--silent", "--no-save", "--no-package-lock", "--prefix", home]
        subprocess.run([*npm, *PACKAGES], check=True)


def run(home, folder, tests):
    """On `folder/junit`. It must find these totals of tests, and post its comment."""
    programs = home / "node_modules/.bin"
    with FakeGitHub() as github:
        env = github.action_env(github.add_run(github.add_pull()), folder) | github.env
        usage = measure(programs / "junit-to-ctrf", "junit/*.xml", "-o", "ctrf.json", cwd=folder)
        report = (programs / "github-actions-ctrf", "failed", "ctrf.json", "--pull-request")
        usage += measure(*report, env=env, cwd=folder)
    summary = json.loads((folder / "ctrf.json").read_bytes())["results"]["summary"]
    assert tests.items() <= summary.items() and len(github.comments) == 1
    return usage
