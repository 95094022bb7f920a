"""The run's verdict, and the check's conclusion that follows from it."""

from bot.model.report import Conclusion, Report, Verdict
from bot.model.run import Job, Run, Status


def verdict_of(run: Run) -> Verdict:
    if run.status is Status.PASSED:
        statuses = {job.status for job in run.jobs} - {Status.FAILED, Status.CANCELLED}
    else:
        statuses = {j.status for j in run.jobs if not (j.allowed_to_fail and j.status is Status.FAILED)}
    if Status.FAILED in statuses:
        return Verdict.FAILED
    if Status.CANCELLED in statuses or (run.status is Status.CANCELLED and not run.blocked):
        return Verdict.CANCELLED
    if Status.RUNNING in statuses:
        return Verdict.RUNNING
    return Verdict.PASSED if any(map(_ran, run.jobs)) and not _incomplete(run) else Verdict.UNKNOWN


def failed_outside_its_jobs(run: Run) -> bool:
    """GitHub lists no job for a matrix or a called workflow that it could not start."""
    return run.status is Status.FAILED and all(job.status is not Status.FAILED for job in run.jobs)


def conclusion_of(report: Report, fail_on: str) -> Conclusion | None:
    """None when nothing ran: no check is posted then, so that an earlier result stands."""
    run = report.run
    incomplete = _incomplete(run)
    if report.verdict is Verdict.FAILED:
        failed = {job.id for job in run.jobs if job.status is Status.FAILED and not job.allowed_to_fail}
        failed.update(job for f in report.diagnosis.failures if f.blocking for job in f.jobs if job > 0)
        if fail_on == "never":
            return Conclusion.NEUTRAL
        if fail_on == "any" or not failed <= report.diagnosis.excused_jobs:
            return Conclusion.FAILURE
        # What is excused is what was seen: a job that is still out may yet bring a new failure.
        return (
            Conclusion.ACTION_REQUIRED if incomplete or report.diagnosis.untested_jobs else Conclusion.NEUTRAL
        )
    if report.verdict is Verdict.CANCELLED:
        return Conclusion.CANCELLED
    if report.verdict is Verdict.PASSED:
        return Conclusion.SUCCESS
    return Conclusion.ACTION_REQUIRED if incomplete else None


def _incomplete(run: Run) -> bool:
    unsettled = any(job.status in (Status.RUNNING, Status.UNKNOWN) for job in run.jobs)
    return unsettled or run.blocked or bool(run.unlisted_jobs) or failed_outside_its_jobs(run)


def _ran(job: Job) -> bool:
    return job.status in (Status.PASSED, Status.FAILED)
