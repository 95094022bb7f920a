"""Puts each job's name, conclusion and log together. The conclusion decides; the log only explains."""

import re
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from bot.logs.scanner import scan
from bot.matrix import complete_axes, configurations, infer_axes
from bot.model.log import Cause, Counts, Ending, Finding, Log, LogState, Outcome
from bot.model.result import Axes, JobResult, RunResult
from bot.model.run import Job, Run, Status

_OUT_OF_TIME = "exceeded the maximum execution time"


def read_run(run: Run, logs: Mapping[int, Log], name_patterns: Sequence[re.Pattern[str]] = ()) -> RunResult:
    """A job that `logs` lacks is unread."""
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
    if job.status is Status.CANCELLED and any(_is_job_timeout(finding) for finding in log.findings):
        job = replace(job, status=Status.FAILED, timed_out=True)
    settled = log.test_runs and all(run.finished for run in log.test_runs)
    failed_tests = [name for run in log.test_runs for name in run.names_with(Outcome.FAILED)]
    if not settled:  # A test that took its runner down with it has no result of its own.
        failed_tests += [
            finding.test for finding in log.findings if finding.test and finding.cause is Cause.TEST
        ]
    return JobResult(
        job,
        configuration,
        complete_axes(axes, log.toolchain, job.labels),
        log,
        tests=sum((run.counts for run in log.test_runs), Counts()) if settled else None,
        failed_tests=tuple(dict.fromkeys(failed_tests)),
        findings=_findings(job, log) if job.status is Status.FAILED else (),
    )


def _is_job_timeout(finding: Finding) -> bool:
    return finding.cause is Cause.TIMEOUT and _OUT_OF_TIME in finding.message


def _findings(job: Job, log: Log) -> tuple[Finding, ...]:
    if (stop := _stopped_by(job, log)) and not any(finding.cause is stop.cause for finding in log.findings):
        running = next((finding for finding in log.findings if finding.test), None)
        if running and not any(running.test in run.names for run in log.test_runs):
            stop = replace(stop, test=running.test, runner=running.runner)
        return stop, *(finding for finding in log.findings if not finding.generic)
    if log.findings:
        return log.findings
    step = next((step.name for step in job.steps if step.status is Status.FAILED), None)
    message = f"Step “{step}” failed" if step else "The job failed"
    return (Finding(Cause.OTHER, next(iter(job.annotations), message), excerpt=log.tail, generic=True),)


def _stopped_by(job: Job, log: Log) -> Finding | None:
    """What ended the job from outside, which its log may never have seen."""
    annotated = (
        scan(f"##[error]{text}\n".encode() for text in job.annotations).findings if job.annotations else ()
    )
    if outside := next((f for f in annotated if f.cause in (Cause.TIMEOUT, Cause.INFRA)), None):
        return replace(outside, excerpt=log.tail or outside.excerpt)
    if job.timed_out:
        return Finding(Cause.TIMEOUT, "The job ran out of time", excerpt=log.tail, generic=True)
    no_step_failed = job.steps and all(step.status is not Status.FAILED for step in job.steps)
    interrupted = no_step_failed and any(step.status is not Status.PASSED for step in job.steps)
    stops_short = log.ending is Ending.ABRUPT or (interrupted and log.state is LogState.UNAVAILABLE)
    if stops_short and (
        no_step_failed or (not job.steps and all(finding.generic for finding in log.findings))
    ):
        return Finding(
            Cause.INFRA, "The runner was lost in the middle of the job", excerpt=log.tail, generic=True
        )
    return None
