"""Runs the installed command on a workload, and checks what it reports."""

import json
from contextlib import contextmanager

from benchmarks.measuring import measure
from benchmarks.workloads import ctest, log_of, totals
from tests.fake_github import FakeGitHub, read_outputs
from tests.support import COMMAND


class Served:
    """A pull request's run on the fake GitHub."""

    def __init__(self, github, jobs, folder, runner, base):
        self.github, self.folder = github, folder
        self.expected = {"passed": 0, "failed": 0, "skipped": 0}
        if base:
            self._fill(github.add_run(), base, runner)
            self.expected = dict.fromkeys(self.expected, 0)
        self.run = self._fill(github.add_run(github.add_pull()), jobs, runner)

    def _fill(self, run, jobs, runner):
        for job in jobs:
            run.add_job(job.name, job.state, log=log_of(job, runner))
            self.expected = {key: count + totals([job])[key] for key, count in self.expected.items()}
        run.archive()
        return run

    def action(self, event="workflow_run", **inputs):
        """With `event=None` the step is inside the run, which stays unfinished from then on."""
        github = self.github
        github.remaining, github.comments[:], github.check_runs[:], github.requests[:] = (
            github.limit,
            [],
            [],
            [],
        )
        env = github.action_env(self.run, self.folder, event, **inputs)
        usage = measure(COMMAND, "action", env=env, cwd=env["GITHUB_WORKSPACE"])
        outputs = read_outputs(env)
        assert {key: int(outputs[f"tests_{key}"] or 0) for key in self.expected} == self.expected, outputs
        assert len(github.comments) == len(github.check_runs) == 1
        return usage

    def save(self, folder):
        self.github.remaining = self.github.limit
        return measure(COMMAND, "save", self.run.url, folder, env=self.github.env)


@contextmanager
def served(jobs, folder, runner=ctest, base=None):
    with FakeGitHub() as github:
        yield Served(github, jobs, folder, runner, base)


def report(folder, *arguments, expected=None):
    """Gives the usage and the JSON report."""
    usage = measure(COMMAND, "report", *arguments, "--format", "json", "--output", folder / "report.json")
    written = json.loads((folder / "report.json").read_bytes())
    assert expected is None or expected.items() <= written["totals"]["tests"].items(), written["totals"]
    return usage, written
