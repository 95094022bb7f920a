"""Settles one job's status and errors. GitHub's conclusion decides; the log only explains it."""

import re
from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from bot.matrix import complete_axes
from bot.model.framework import JUNIT, Symptom
from bot.model.log import JOB_TIME_LIMIT, Category, Counts, Ending, Finding, Log, LogState, Outcome
from bot.model.result import Axes, JobResult
from bot.model.run import Job, Status

_RUNNER = "actions"  # The tool of the errors by which GitHub's runner stops a job.
_INTERRUPTED = re.compile(r"Interrupt|Terminated|\bSIG(?:INT|TERM)\b|[Ss]ubprocess (?:killed|terminated)")


def resolve_job(
    job: Job, log: Log | None, configuration: str, axes: Axes, annotated: Sequence[Finding] = ()
) -> JobResult:
    """`annotated` are the errors in GitHub's annotations on the job."""
    log = log or Log(LogState.UNREAD if job.started else LogState.NONE)
    if job.status is Status.CANCELLED and _ran_out_of_time(log, annotated):
        job = replace(job, status=Status.FAILED, timed_out=True)
    findings = _findings(job, log, annotated) if job.status is Status.FAILED else ()
    failed_tests = [name for run in log.test_runs for name in run.names_with(Outcome.FAILED)]
    finished = all(run.finished for run in log.test_runs)
    if not finished:  # A test that crashed its runner has no result of its own.
        known = log.findings if job.status in (Status.PASSED, Status.UNKNOWN) else findings
        failed_tests += [
            finding.test for finding in known if finding.test and finding.category is Category.TEST
        ]
    counted = log.test_runs and finished and not log.cut
    return with_errors(
        JobResult(
            job,
            configuration,
            complete_axes(axes, log.toolchain, job.labels),
            log,
            tests=sum((run.counts for run in log.test_runs), Counts()) if counted else None,
            failed_tests=tuple(dict.fromkeys(failed_tests)),
            findings=findings,
        )
    )


def with_errors(result: JobResult) -> JobResult:
    """Adds the errors that the report must account for. In a job that passed, only failed tests count."""
    flaky = dict.fromkeys(name for run in result.log.test_runs for name in run.names_with(Outcome.FLAKY))
    for test in result.failed_tests if flaky else ():
        flaky.pop(test, None)
    match result.job.status:
        case Status.FAILED:
            errors = _errors_of_failure(result, set(flaky))
        case Status.CANCELLED:
            errors = _errors_before_cancellation(result)
        case Status.PASSED | Status.UNKNOWN:
            errors = list(_errors_of_tests(result.log, result.failed_tests))
        case _:
            return result
    return replace(result, errors=tuple(errors), retried=tuple(_errors_of_tests(result.log, flaky)))


def _errors_of_failure(result: JobResult, flaky: set[str]) -> list[Finding]:
    errors = [finding for finding in result.findings if finding.test not in flaky]
    if result.log.findings_cut:
        explained = {finding.test for finding in errors}
        errors += _errors_of_tests(
            result.log, (test for test in result.failed_tests if test not in explained)
        )
    if any(error.category in (Category.COMPILE, Category.LINK) for error in errors):
        errors = [e for e in errors if e.category is not Category.TEST or e.symptom is not Symptom.NOT_BUILT]
    # Tests that passed in the end do not explain a failed job.
    return errors or [Finding(Category.OTHER, "The job failed", excerpt=result.log.tail, generic=True)]


def _errors_before_cancellation(result: JobResult) -> list[Finding]:
    """Not what the cancellation itself brought about, such as a killed compiler or an interrupted test."""
    tests = [e for e in _errors_of_tests(result.log, result.failed_tests) if e.category is Category.TEST]
    others = [e for e in result.log.findings if not (e.test or e.generic)]
    return [
        error
        for error in (*others, *tests)
        if error.category not in (Category.INFRA, Category.TIMEOUT) and not _INTERRUPTED.search(error.message)
    ]


def _errors_of_tests(log: Log, tests: Iterable[str]) -> Iterator[Finding]:
    """The log's findings for these tests, and a bare status for each test that has none."""
    if not (wanted := dict.fromkeys(tests)):
        return
    found = [finding for finding in log.findings if finding.test in wanted]
    yield from found
    explained = {finding.test for finding in found}
    frameworks = {run.framework for run in log.test_runs}
    framework = frameworks.pop() if len(frameworks) == 1 else JUNIT
    for test in wanted:
        if test not in explained:
            yield Finding(Category.TEST, "Failed", generic=True, test=test, framework=framework)


def _ran_out_of_time(log: Log, annotated: Sequence[Finding]) -> bool:
    return any(
        f.category is Category.TIMEOUT and JOB_TIME_LIMIT in f.message for f in (*annotated, *log.findings)
    )


def _findings(job: Job, log: Log, annotated: Sequence[Finding]) -> tuple[Finding, ...]:
    if stop := _external_stop(job, log, annotated):
        return _with_stop(stop, log)
    recognised = tuple(f for f in annotated if f.category is not Category.OTHER or not f.generic)
    # A full disk can end the log before it is written there.
    if all(finding.generic for finding in log.findings) and recognised:
        return (*recognised, *(finding for finding in log.findings if finding.test))
    if findings := log.findings:
        return findings
    step = next((step.name for step in job.steps if step.status is Status.FAILED), None)
    message = f"Step “{step}” failed" if step else "The job failed"
    return (Finding(Category.OTHER, next(iter(job.annotations), message), excerpt=log.tail, generic=True),)


def _external_stop(job: Job, log: Log, annotated: Sequence[Finding]) -> Finding | None:
    """What ended the job from outside, such as a timeout or a lost runner. Its log may not show it."""
    if logged := next((finding for finding in log.findings if finding.tool == _RUNNER), None):
        return logged if logged is log.findings[0] else None  # Otherwise an earlier step had already failed.
    if stated := next((finding for finding in annotated if finding.tool == _RUNNER), None):
        return replace(stated, excerpt=log.tail or stated.excerpt)
    if job.timed_out:
        return Finding(Category.TIMEOUT, "The job ran out of time", excerpt=log.tail, generic=True)
    if not _lost_its_runner(job, log):
        return None
    lost = Finding(Category.INFRA, "The runner was lost in the middle of the job", generic=True)
    why = next(
        (finding for finding in (*annotated, *log.findings) if finding.category is Category.INFRA), lost
    )
    return replace(why, excerpt=log.tail or why.excerpt)


def _lost_its_runner(job: Job, log: Log) -> bool:
    stops_short = log.ending is Ending.ABRUPT and not log.cut
    if not job.steps:
        return stops_short and all(f.generic or f.category is Category.OTHER for f in log.findings)
    statuses = {step.status for step in job.steps}
    interrupted = log.state is LogState.UNAVAILABLE and not statuses <= {Status.PASSED, Status.SKIPPED}
    return Status.FAILED not in statuses and (stops_short or interrupted)


def _with_stop(stop: Finding, log: Log) -> tuple[Finding, ...]:
    """Tests that were still running did not fail: they are where the job was stopped."""
    ended = {name for run in log.test_runs for name in run.names_with(Outcome.FAILED)}
    running = [finding for finding in log.findings if finding.test and finding.test not in ended]
    stops = [replace(stop, test=finding.test, framework=finding.framework) for finding in running] or [stop]
    others = (f for f in log.findings if f.message != stop.message and (f.test in ended or not f.generic))
    return (*dict.fromkeys(stops), *others)
