"""Logs and runs that the end-to-end tests share, and a way to run the action on them."""

import itertools
import json
import subprocess
from dataclasses import dataclass
from pathlib import Path

from tests.fake_github import read_outputs, runner_log
from tests.forked import run_forked
from tests.support import ci_verdict, environment

CHECKOUT = "/home/runner/work/widgets/widgets"
QUICK = {"CI_VERDICT_PATIENCE": "0.05"}

_folders = itertools.count()


def compile_error(message="'span' is not a member of 'std'", file="include/view.h", line=12, root=CHECKOUT):
    return f"FAILED: CMakeFiles/w.dir/src/a.cpp.o\n{root}/{file}:{line}:5: error: {message}\n"


def ctest(passed=(), failed=(), skipped=(), disabled=()):
    """CTest's output. `failed` maps each name to what the test printed."""
    results = [(name, "   Passed", "") for name in passed]
    results += [(name, "***Failed", output) for name, output in dict(failed).items()]
    results += [(name, "***Skipped", "") for name in skipped]
    results += [(name, "***Not Run (Disabled)", "") for name in disabled]
    lines = [f"Test project {CHECKOUT}/build"]
    for number, (name, status, output) in enumerate(results, 1):
        lines.append(f"    Start {number}: {name}")
        lines.append(f"{number}/{len(results)} Test #{number}: {name} ........{status}    0.10 sec")
        lines += output.splitlines()
    total = len(results) - len(disabled)
    share = round(100 * (total - len(failed)) / max(total, 1))
    return "\n".join([*lines, "", f"{share}% tests passed, {len(failed)} tests failed out of {total}", ""])


def assertion(line=7, text="area(3, 4)"):
    return f"{CHECKOUT}/tests/a_test.cpp:{line}: Failure\nValue of: {text}\n  Actual: false\nExpected: true\n"


def junit(passed=(), failed=()):
    cases = [f'<testcase name="{name}" time="0.1"/>' for name in passed]
    cases += [
        f'<testcase name="{n}"><failure message="{why}"/></testcase>' for n, why in dict(failed).items()
    ]
    return f'<?xml version="1.0"?>\n<testsuite name="all">{"".join(cases)}</testsuite>'


def red_run(github, pull=None, **fields):
    run = github.add_run(pull, **fields)
    run.add_job("build (gcc-9, 17)", "failure", output=compile_error())
    run.add_job("build (gcc-12, 17)", output=ctest(["a", "b"]))
    return run


def green_run(github, pull=None, **fields):
    run = github.add_run(pull, **fields)
    for name in ("build (gcc-9, 17)", "build (gcc-12, 17)"):
        run.add_job(name, output=ctest(["a", "b"]))
    return run


@dataclass
class Step:
    """What one run of the action left behind."""

    done: subprocess.CompletedProcess
    env: dict

    @property
    def outputs(self):
        return read_outputs(self.env)

    @property
    def summary(self):
        return Path(self.env["GITHUB_STEP_SUMMARY"]).read_text(encoding="utf-8")

    @property
    def report(self):
        return json.loads(
            (Path(self.env["GITHUB_WORKSPACE"]) / "out/report.json").read_text(encoding="utf-8")
        )

    @property
    def notices(self):
        return " ".join(self.report["notices"])


def step_env(github, run, folder, **inputs):
    inputs = {"report_dir": "out", "wait_seconds": 0} | inputs
    return github.action_env(run, folder / f"step-{next(_folders)}", **inputs) | QUICK


def run_step(env, status=0, forked=False):
    cwd = env["GITHUB_WORKSPACE"]
    done = run_forked(["action"], environment(env), cwd) if forked else ci_verdict("action", env=env, cwd=cwd)
    assert done.returncode == status or status is None, done.stdout + done.stderr
    assert "Traceback" not in done.stderr
    return Step(done, env)


class Push:
    """A commit on which several workflows of one job each have started, with a reporter for all of them."""

    def __init__(self, github, pull, names, folder, event=None, head_sha=None, **inputs):
        self.github, self.folder, self.inputs = github, folder, {"workflows": "*"} | inputs
        self.pull, self.runs = pull, []
        for name in names:
            self.runs.append(github.add_run(pull, workflow=name, event=event, head_sha=head_sha))
            self.runs[-1].add_job("build", "in_progress")
            head_sha = self.runs[-1].head_sha
        self.sha = head_sha

    def end(self, run, state="success", output=None):
        """`run` may be a workflow's name."""
        run = next(each for each in self.runs if run in (each, each.workflow))
        output = output or (compile_error() if state == "failure" else ctest(["a", "b"]))
        job = run.jobs[-1]
        job.state, job.log = state, runner_log(job.name, output, state == "failure")
        run.ended_at = self.github.later()
        return run

    def end_all(self):
        """The unfinished runs pass. Returns the last."""
        return [self.end(run) for run in self.runs if not run.jobs[-1].finished][-1]

    def env(self, run):
        return step_env(self.github, run, self.folder, event="workflow_run", **self.inputs)

    def report(self, run, status=0, patience=0.05):
        env, before = self.env(run) | {"CI_VERDICT_PATIENCE": str(patience)}, len(self.github.api_requests)
        step = run_step(env, status, forked=True)
        self.github.runs[int(env["GITHUB_RUN_ID"])].jobs[0].state = "success"
        step.requests = len(self.github.api_requests) - before
        return step

    def report_new_push(self, status=0):
        """The reporter's workflow starts for the pull request's own event too."""
        ours = self.github.add_run(self.pull, event="pull_request_target", workflow="Verdict")
        return run_step(step_env(self.github, ours, self.folder, **self.inputs), status, forked=True)

    @property
    def checks(self):
        return [check for check in self.github.check_runs if check["head_sha"] == self.sha]

    @property
    def conclusion(self):
        return self.checks[-1]["conclusion"] if self.checks else None

    @property
    def status(self):
        return next(s["state"] for s in reversed(self.github.statuses) if s["url"].endswith(self.sha))
