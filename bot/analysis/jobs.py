"""Puts each job's name, conclusion and log together. The conclusion decides; the log only explains."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from bot.analysis.counting import count_once
from bot.logs.scanner import scan
from bot.logs.tools.actions import Actions
from bot.matrix import complete_axes, configurations, infer_axes
from bot.model.log import Cause, Ending, Finding, Log, LogState, Outcome
from bot.model.result import Axes, JobResult, RunResult
from bot.model.run import Job, Run, Status

_OUT_OF_TIME = "exceeded the maximum execution time of"


def read_run(run: Run, logs: Mapping[int, Log], name_patterns: Sequence[re.Pattern[str]] = ()) -> RunResult:
    """A job that `logs` lacks is unread."""
    if run.status is Status.PASSED:  # Only `continue-on-error` lets a run pass beside a job that did not.
        stopped = (Status.FAILED, Status.CANCELLED)
        run = replace(
            run, jobs=tuple(replace(j, allowed_to_fail=True) if j.status in stopped else j for j in run.jobs)
        )
    names = [job.name for job in run.jobs]
    current = set(names)
    names += dict.fromkeys(job.name for job in run.earlier_jobs if job.name not in current)
    known = dict(
        zip(names, zip(configurations(names), infer_axes(names, name_patterns), strict=True), strict=True)
    )
    jobs, earlier = (
        tuple(explain(job, logs.get(job.id), *known[job.name]) for job in listed)
        for listed in (run.jobs, run.earlier_jobs)
    )
    return RunResult(replace(run, jobs=tuple(result.job for result in jobs)), jobs, earlier)


def explain(job: Job, log: Log | None, configuration: str, axes: Axes) -> JobResult:
    log = log or Log(LogState.UNREAD if job.started else LogState.NONE)
    if job.status is Status.CANCELLED and _ran_out_of_time(job, log):
        job = replace(job, status=Status.FAILED, timed_out=True)
    findings = _findings(job, log) if job.status is Status.FAILED else ()
    failed_tests = [name for run in log.test_runs for name in run.names_with(Outcome.FAILED)]
    finished = all(run.finished for run in log.test_runs)
    if not finished:  # A test that took its runner down with it has no result of its own.
        told = log.findings if job.status in (Status.PASSED, Status.UNKNOWN) else findings
        failed_tests += [finding.test for finding in told if finding.test and finding.cause is Cause.TEST]
    counted = log.test_runs and finished and not _was_cut(log)
    return JobResult(
        job,
        configuration,
        complete_axes(axes, log.toolchain, job.labels),
        log,
        tests=count_once([log]) if counted else None,
        failed_tests=tuple(dict.fromkeys(failed_tests)),
        findings=findings,
    )


def _ran_out_of_time(job: Job, log: Log) -> bool:
    messages = (*job.annotations, *(f.message for f in log.findings if f.cause is Cause.TIMEOUT))
    return any(_OUT_OF_TIME in message for message in messages)


def _was_cut(log: Log) -> bool:
    """By one of our own limits or faults, and not by the runner's death."""
    return log.state is LogState.PARTIAL and bool(log.notices)


def _findings(job: Job, log: Log) -> tuple[Finding, ...]:
    annotated = _read_annotations(job)
    if stop := _stopped_by(job, log, annotated):
        return _after_stop(stop, log)
    recognised = tuple(finding for finding in annotated if finding.cause is not Cause.OTHER)
    if findings := log.findings or recognised:
        return findings
    step = next((step.name for step in job.steps if step.status is Status.FAILED), None)
    message = f"Step “{step}” failed" if step else "The job failed"
    return (Finding(Cause.OTHER, next(iter(job.annotations), message), excerpt=log.tail, generic=True),)


def _read_annotations(job: Job) -> tuple[Finding, ...]:
    lines = (f"##[error]{text}\n".encode(errors="replace") for text in job.annotations)
    return scan(lines).findings if job.annotations else ()


def _stopped_by(job: Job, log: Log, annotated: Sequence[Finding]) -> Finding | None:
    """What ended the job from outside, which its log may never have seen."""
    if logged := next(filter(_is_stop, log.findings), None):
        return logged if logged is log.findings[0] else None  # Else an earlier step had already failed.
    if told := next(filter(_is_stop, annotated), None):
        return replace(told, excerpt=log.tail or told.excerpt)
    if job.timed_out:
        return Finding(Cause.TIMEOUT, "The job ran out of time", excerpt=log.tail, generic=True)
    if not _runner_vanished(job, log):
        return None
    lost = Finding(Cause.INFRA, "The runner was lost in the middle of the job", generic=True)
    why = next((finding for finding in (*annotated, *log.findings) if finding.cause is Cause.INFRA), lost)
    return replace(why, excerpt=log.tail or why.excerpt)


def _is_stop(finding: Finding) -> bool:
    return finding.tool == Actions.name


def _runner_vanished(job: Job, log: Log) -> bool:
    stops_short = log.ending is Ending.ABRUPT and not _was_cut(log)
    if not job.steps:
        return stops_short and all(f.generic or f.cause is Cause.OTHER for f in log.findings)
    statuses = {step.status for step in job.steps}
    interrupted = log.state is LogState.UNAVAILABLE and not statuses <= {Status.PASSED, Status.SKIPPED}
    return Status.FAILED not in statuses and (stops_short or interrupted)


def _after_stop(stop: Finding, log: Log) -> tuple[Finding, ...]:
    """Tests that were still running did not fail: they are where the job was stopped."""
    ended = {name for run in log.test_runs for name in run.names_with(Outcome.FAILED)}
    running = [finding for finding in log.findings if finding.test and finding.test not in ended]
    stops = [replace(stop, test=finding.test, framework=finding.framework) for finding in running] or [stop]
    others = (f for f in log.findings if f.message != stop.message and (f.test in ended or not f.generic))
    return (*dict.fromkeys(stops), *others)
