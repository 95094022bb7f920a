"""The fastest other reporter that we know of: ctrf, from npm. It reads JUnit XML from disk."""

import json
import subprocess
from pathlib import Path

from benchmarks.measuring import measure
from benchmarks.workloads import junit_of, totals
from tests.fake_github import FakeGitHub

# With the older sax that npm may choose by itself, the peer is several times slower.
PACKAGES = ("junit-to-ctrf@0.0.14", "github-actions-ctrf@0.0.58", "sax@2.0.1")
HOME = Path(__file__).parent / "node_modules"


def prepare(jobs, folder):
    """Gives a function that runs the peer once, and checks its totals and its comment."""
    if not HOME.exists():
        npm = ["npm", "install", "--silent", "--no-save", "--no-package-lock", "--prefix", HOME.parent]
        subprocess.run([*npm, *PACKAGES], check=True)
    (folder / "junit").mkdir(parents=True)
    for number, job in enumerate(jobs):
        (folder / f"junit/{number}.xml").write_text(junit_of(job), encoding="utf-8")

    def run():
        with FakeGitHub() as github:
            env = github.action_env(github.add_run(github.add_pull()), folder) | github.env
            usage = measure(HOME / ".bin/junit-to-ctrf", "junit/*.xml", "-o", "ctrf.json", cwd=folder)
            report = (HOME / ".bin/github-actions-ctrf", "failed", "ctrf.json", "--pull-request")
            usage += measure(*report, env=env, cwd=folder)
        summary = json.loads((folder / "ctrf.json").read_bytes())["results"]["summary"]
        assert totals(jobs).items() <= summary.items() and len(github.comments) == 1
        return usage

    return run
