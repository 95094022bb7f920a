"""A job's conclusion, annotations and log, put together."""

import pytest
from msgspec.structs import replace

from bot.analysis.resolve import resolve
from bot.analysis.resolve.jobs import resolve_job
from bot.logs import read_annotations
from bot.logs.scanner import scan
from bot.model.log import Category, Log, LogState
from bot.model.result import ParsedRun
from bot.model.run import Job, Run, Status, Step

OPENING = "Current runner version: '2.330.0'\n"
RUNNING = "Test project /b\n    Start 1: a\n1/2 Test #1: a ....   Passed    0.1 sec\n    Start 2: b\n"
CANCELLED = "##[error]The operation was canceled.\nCleaning up orphan processes\n"
OUT_OF_TIME = "The job has exceeded the maximum execution time of 1h0m0s"
LOST = "The self-hosted runner: gpu-1 lost communication with the server."
MISSING = Log(LogState.UNAVAILABLE)


def explained(log, status=Status.FAILED, steps=(), **job):
    steps = tuple(Step(number, f"step {number}", status) for number, status in enumerate(steps, 1))
    log = scan([log.encode()]) if isinstance(log, str) else log
    return resolve_job(
        Job(1, "job", status, steps=steps, **job),
        log,
        "job",
        {},
        read_annotations(job.get("annotations", ())),
    )


def test_a_job_cancelled_for_time_failed_in_the_test_that_was_running():
    result = explained(OPENING + RUNNING + CANCELLED, Status.CANCELLED, annotations=(OUT_OF_TIME,))
    assert (result.job.status, result.job.timed_out) == (Status.FAILED, True)
    assert [(f.category, f.test) for f in result.findings] == [(Category.TIMEOUT, "b")]
    assert (result.tests, result.failed_tests) == (None, ())


def test_a_cancelled_job_has_no_findings_and_its_running_test_did_not_fail():
    result = explained(OPENING + RUNNING + CANCELLED, Status.CANCELLED)
    assert (result.job.status, result.findings, result.failed_tests) == (Status.CANCELLED, (), ())


def test_a_step_timeout_names_the_running_test():
    result = explained(RUNNING + "##[error]The action 'Test' has timed out after 5 minutes.\n")
    assert [(f.category, f.test) for f in result.findings] == [(Category.TIMEOUT, "b")]


@pytest.mark.parametrize("annotation", [LOST, "System.IO.IOException: No space left on device : 'a.log'"])
def test_annotations_explain_a_job_whose_log_is_missing(annotation):
    result = explained(MISSING, annotations=(annotation,))
    assert [(f.category, f.message) for f in result.findings] == [(Category.INFRA, annotation)]


def test_an_annotation_about_the_network_does_not_overrule_the_log():
    log = "g.cpp:1:1: error: no\n##[error]Process completed with exit code 1.\n"
    assert explained(log, annotations=("Could not resolve host: example.org",)).category is Category.COMPILE


def test_a_log_that_stops_with_no_failed_step_is_a_lost_runner():
    result = explained(OPENING + RUNNING, steps=[Status.PASSED, Status.CANCELLED])
    assert (result.category, result.failed_tests) == (Category.INFRA, ())


def test_a_runner_is_not_lost_where_a_step_failed_or_we_cut_the_log():
    assert explained(OPENING + "working\n", steps=[Status.FAILED]).category is Category.OTHER
    cut = replace(scan([OPENING.encode()]), cut=True)
    assert explained(cut).category is Category.OTHER


def test_a_failed_job_with_no_log_names_its_failed_step():
    (finding,) = explained(MISSING, steps=[Status.PASSED, Status.FAILED]).findings
    assert (finding.message, finding.generic) == ("Step “step 2” failed", True)


def test_errors_in_a_green_jobs_log_are_no_findings():
    assert explained("g.cpp:1:1: error: no\n", Status.PASSED).findings == ()


def test_jobs_without_a_log_are_unread_unless_they_never_started():
    jobs = (Job(1, "a", Status.PASSED), Job(2, "b", Status.SKIPPED, started=False))
    assert [result.log.state for result in resolve(ParsedRun(Run(jobs))).jobs] == [
        LogState.UNREAD,
        LogState.NONE,
    ]
