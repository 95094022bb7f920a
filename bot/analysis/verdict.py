"""The verdict on each run and on all of them, and the check's conclusion that follows."""

from collections.abc import Sequence

from bot.analysis.resolve.pairing import Comparison
from bot.model.report import Conclusion, Report, RunOutcome, Verdict
from bot.model.run import Job, Run, Status

_WORST_FIRST = (Verdict.FAILED, Verdict.RUNNING, Verdict.CANCELLED, Verdict.UNKNOWN, Verdict.PASSED)


def outcome_of(comparison: Comparison) -> RunOutcome:
    run, base = comparison.head.run, comparison.base
    return RunOutcome(run, _verdict(run), base.run if base else None, _failed_outside_its_jobs(run))


def deciding(outcomes: Sequence[RunOutcome]) -> RunOutcome:
    """The run whose verdict is the report's. A run in which nothing ran decides only if all are so."""

    def rank(outcome: RunOutcome) -> int:
        idle = outcome.verdict is Verdict.UNKNOWN and not _is_incomplete(outcome.run)
        return len(_WORST_FIRST) if idle else _WORST_FIRST.index(outcome.verdict)

    return min(outcomes, key=rank)


def conclusion_of(report: Report, fail_on: str) -> Conclusion | None:
    """None when nothing ran: no check is posted then, so that an earlier result stands."""
    runs = [outcome.run for outcome in report.runs]
    incomplete = any(map(_is_incomplete, runs))
    if report.verdict is Verdict.FAILED or report.lacks_required_tests:
        if fail_on == "never":
            return Conclusion.NEUTRAL
        if fail_on == "any" or report.lacks_required_tests or not _is_all_excused(report):
            return Conclusion.FAILURE
        # A job that did not run to its end may hold a new failure.
        cancelled = any(outcome.verdict is Verdict.CANCELLED for outcome in report.runs)
        untested = incomplete or cancelled or report.diagnosis.untested_jobs
        return Conclusion.ACTION_REQUIRED if untested else Conclusion.NEUTRAL
    if report.verdict is Verdict.CANCELLED:
        return Conclusion.CANCELLED
    if report.verdict is Verdict.PASSED:
        return Conclusion.SUCCESS
    return Conclusion.ACTION_REQUIRED if incomplete else None


def _is_all_excused(report: Report) -> bool:
    failed = {result.job.id for result in report.jobs if _fails_the_run(result.job)}
    failed.update(job for failure in report.diagnosis.failures if failure.blocking for job in failure.jobs)
    return failed <= report.diagnosis.excused_jobs


def _verdict(run: Run) -> Verdict:
    if run.outcome_only:
        return Verdict.UNKNOWN if run.blocked or run.status is Status.SKIPPED else Verdict(run.status)
    if any(map(_fails_the_run, run.jobs)):
        return Verdict.FAILED
    statuses = {job.status for job in run.jobs}
    if run.status is Status.CANCELLED and not run.blocked:
        return Verdict.CANCELLED
    if Status.CANCELLED in statuses and run.status is not Status.PASSED:
        return Verdict.CANCELLED
    if Status.RUNNING in statuses:
        return Verdict.RUNNING
    ran = not statuses.isdisjoint((Status.PASSED, Status.FAILED))
    return Verdict.PASSED if ran and not _is_incomplete(run) else Verdict.UNKNOWN


def _fails_the_run(job: Job) -> bool:
    return job.status is Status.FAILED and not job.allowed_to_fail


def _failed_outside_its_jobs(run: Run) -> bool:
    return (
        not run.outcome_only
        and run.status is Status.FAILED
        and all(job.status is not Status.FAILED for job in run.jobs)
    )


def _is_incomplete(run: Run) -> bool:
    if run.outcome_only:
        return run.blocked or run.status in (Status.FAILED, Status.RUNNING, Status.UNKNOWN)
    unfinished = any(job.status in (Status.RUNNING, Status.UNKNOWN) for job in run.jobs)
    return unfinished or run.blocked or bool(run.unlisted_jobs) or _failed_outside_its_jobs(run)
