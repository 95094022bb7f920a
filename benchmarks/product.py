"""Runs a build of the command on a workload, and checks what it reports."""

import json
from collections import Counter
from contextlib import contextmanager

from benchmarks.measuring import measure
from benchmarks.workloads import ctest, log_of, totals
from tests.fake_github import FakeGitHub, read_outputs


class Served:
    """A pull request's run on the fake GitHub, after the `earlier` runs of main."""

    def __init__(self, github, jobs, folder, runner, earlier):
        self.github, self.folder = github, folder
        for each in earlier:
            self._fill(github.add_run(), each, runner)
        self.run = github.add_run(github.add_pull())
        self._fill(self.run, jobs, runner)

    def _fill(self, run, jobs, runner):
        self.tests, self.failed_jobs = Counter(), 0
        for job in jobs:
            run.add_job(job.name, job.state, log=log_of(job, runner))
            self.tests.update(totals([job]))
            self.failed_jobs += job.failed
        run.archive()

    def action(self, command, event="workflow_run", latency=0, **inputs):
        """With `event=None` the step is inside the run, which stays unfinished from then on."""
        github = self._afresh(latency)
        env = github.action_env(self.run, self.folder, event, **inputs)
        usage = measure(command, "action", env=env, cwd=env["GITHUB_WORKSPACE"])
        outputs = read_outputs(env)
        assert {key: int(outputs[f"tests_{key}"] or 0) for key in self.tests} == self.tests, outputs
        assert int(outputs["failed_jobs"]) == self.failed_jobs, outputs
        assert len(github.comments) == len(github.check_runs) == 1
        usage.requests = len(github.api_requests)
        return usage

    def save(self, command, folder):
        return measure(command, "save", self.run.url, folder, env=self._afresh(0).env)

    def _afresh(self, latency):
        github = self.github
        github.remaining, github.latency = github.limit, latency
        for made in (github.comments, github.check_runs, github.requests):
            made.clear()
        return github


@contextmanager
def served(jobs, folder, runner=ctest, earlier=()):
    with FakeGitHub() as github:
        yield Served(github, jobs, folder, runner, earlier)


def report(command, source, tests=None, causes=None):
    """The JSON report must show these totals of tests, and this many causes."""
    output = source.with_name("report.json")
    usage = measure(command, "report", source, "--format", "json", "--output", output)
    written = json.loads(output.read_bytes())
    assert tests is None or tests.items() <= written["totals"]["tests"].items(), written["totals"]
    assert causes in (None, len(written["failures"])), len(written["failures"])
    return usage
