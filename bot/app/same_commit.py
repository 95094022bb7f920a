"""Joins a workflow's runs on one commit, so that a job's result stands until that job runs again.

A label or an edit can start another run that skips the builds. On its own, that run would pass.
"""

from collections.abc import Sequence
from datetime import UTC, datetime

from msgspec.structs import replace

from bot.github.attempts import name_stem
from bot.model.run import Job, Run, Status
from bot.text import count

_FINISHED = (Status.PASSED, Status.FAILED)


def with_standing_jobs(run: Run, others: Sequence[Run]) -> Run:
    """`run` with the jobs of the `others` that have not run again since."""

    def precedence(each: Run) -> tuple[bool, datetime, int]:
        """A run of another event tests other code, so it never replaces a result of this event."""
        return each.event == run.event, each.started_at or datetime.min.replace(tzinfo=UTC), each.id or 0

    ran = finished_names(run)
    later = [other for other in others if precedence(other) > precedence(run)]
    if not ran or any(ran <= finished_names(other) for other in later):
        return run  # It has nothing to say, or a later run's report replaces it.
    standing = _standing_jobs(sorted([run, *others], key=precedence, reverse=True))
    own = {job.id for job in run.jobs}
    taken = [job for job in standing if job.id not in own]
    newest = max((each.id or 0, each.attempt) for each in (run, *others))
    if not later and all(job.status is Status.PASSED or job.allowed_to_fail for job in taken):
        return replace(run, newest=newest)
    stems = {name_stem(job.name) for job in taken}
    names = {job.name for job in taken}
    kept = [
        job
        for job in run.jobs
        if job.name not in names and not (job.status is Status.SKIPPED and name_stem(job.name) in stems)
    ]
    failed = any(job.status is Status.FAILED and not job.allowed_to_fail for job in (*kept, *taken))
    notice = (
        f"Other runs of this commit give the results of {count(len(taken), 'job')}. "
        "A result stands until its job runs again."
    )
    return replace(
        run,
        jobs=(*kept, *taken),
        status=Status.FAILED if failed else Status.UNKNOWN if taken else run.status,
        newest=newest,
        notices=(*run.notices, notice) if taken else run.notices,
    )


def _standing_jobs(newest_first: Sequence[Run]) -> list[Job]:
    """For each name, the jobs of the newest run that finished it, or else of the newest that tried."""
    finished: dict[str, list[Job]] = {}
    unfinished: dict[str, list[Job]] = {}
    for run in newest_first:
        by_name: dict[str, list[Job]] = {}
        for job in run.jobs:
            if job.status is not Status.SKIPPED:
                # A job that failed in a run that passed has `continue-on-error`.
                allowed = job.status is Status.FAILED and run.status is Status.PASSED
                by_name.setdefault(job.name, []).append(
                    replace(job, allowed_to_fail=True) if allowed else job
                )
        stems = {name_stem(name) for name in finished}
        for name, jobs in by_name.items():
            if all(job.status in _FINISHED for job in jobs):
                # An older pass says nothing of a job that was started again and has not ended.
                if name not in unfinished or any(job.status is Status.FAILED for job in jobs):
                    finished.setdefault(name, jobs)
            # One that never started may be the placeholder of a matrix that has run since.
            elif any(job.started for job in jobs) or name_stem(name) not in stems:
                unfinished.setdefault(name, jobs)
    return [job for jobs in (unfinished | finished).values() for job in jobs]


def speaks_of_failures(unfinished: Run, run: Run) -> bool:
    """Whether a run that did not run to its end has finished a job that failed in the other.

    A job that began after the cancellation does not count: it is a gate, which fails for that very reason.
    """
    stops = [
        job.completed_at for job in unfinished.jobs if job.status is Status.CANCELLED and job.completed_at
    ]
    stop = max(stops, default=None)
    gates = {job.name for job in unfinished.jobs if stop and job.started_at and job.started_at >= stop}
    finished = finished_names(unfinished) - gates
    return any(job.status is Status.FAILED and job.name in finished for job in run.jobs)


def finished_names(run: Run) -> set[str]:
    return {job.name for job in run.jobs if job.status in _FINISHED}
