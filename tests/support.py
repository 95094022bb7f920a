"""What tests share: the reference data, the real command, and short ways to write records."""

import itertools
import json
import math
import os
import subprocess
import sys
from array import array
from pathlib import Path

import pytest

from bot.analysis.resolve.jobs import with_errors
from bot.analysis.resolve.roles import with_roles
from bot.logs.runners import FRAMEWORKS
from bot.model.log import Category, Counts, Finding, Log, LogState, Outcome, TestRun
from bot.model.result import JobResult, RunResult
from bot.model.run import Job, Run, Status

ROOT = Path(__file__).parent.parent
SHARED = ROOT.parent / "shared"
COMMAND = os.environ.get("CI_VERDICT_COMMAND") or Path(sys.executable).with_name("ci-verdict")

needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the reference data is not beside the checkout")

_job_ids = itertools.count(1)


def environment(added=None):
    """This process's, with none of its GitHub settings. Bytecode is cached, as in an installed package."""
    theirs = ("GITHUB_", "GH_", "INPUT_", "RUNNER_", "PYTHONDONTWRITEBYTECODE")
    return {name: value for name, value in os.environ.items() if not name.startswith(theirs)} | (added or {})


def ci_verdict(*arguments, env=None, **options):
    """Run the installed command."""
    return subprocess.run(
        [COMMAND, *map(str, arguments)],
        env=environment(env),
        capture_output=True,
        encoding="utf-8",
        timeout=120,
        **options,
    )


def json_report(*arguments, **options):
    done = ci_verdict("report", *arguments, "--format", "json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def make_test_run(outcomes, seconds=None, runner="ctest"):
    """From {name: Outcome} and {name: seconds}."""
    times = array("f", [(seconds or {}).get(name, math.nan) for name in outcomes])
    return TestRun(FRAMEWORKS[runner], tuple(outcomes), bytes(outcomes.values()), times)


def make_job(name, axes=None, findings=(), status=None, test_runs=(), state=LogState.READ, log=None, **job):
    """A job as the analysis gets it: failed if it has findings, else passed."""
    status = status or (Status.FAILED if findings else Status.PASSED)
    log = log or Log(state, test_runs=tuple(test_runs), findings=tuple(findings))
    if status is Status.FAILED and not findings:
        findings = [Finding(Category.OTHER, "Process completed with exit code 1.", generic=True)]
    result = JobResult(
        Job(**{"id": next(_job_ids), "name": name, "status": status, "seconds": 60.0} | job),
        configuration=name,
        axes=axes or {},
        log=log,
        tests=sum((run.counts for run in log.test_runs), Counts()) if log.test_runs else None,
        failed_tests=tuple(test for run in log.test_runs for test in run.names_with(Outcome.FAILED)),
        findings=tuple(findings) if status is Status.FAILED else (),
    )
    return with_errors(result)


def make_run(jobs, earlier_jobs=(), **run):
    listed, earlier = (tuple(result.job for result in results) for results in (jobs, earlier_jobs))
    return with_roles(RunResult(Run(listed, earlier, **run), tuple(jobs), tuple(earlier_jobs)))
