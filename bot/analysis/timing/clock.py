"""What jobs' timestamps say: wall time, waiting and how many ran at once."""

import heapq
from collections.abc import Sequence
from datetime import timedelta
from itertools import accumulate

from bot.model.result import JobResult, RunResult
from bot.model.run import Job
from bot.model.timing import Span

_LAST_JOBS = 5
_CLOCK_ERROR = timedelta(seconds=2)
# A copied job does not always say which earlier attempt ran it, so a long gap marks a new attempt too.
_GAP_BETWEEN_ATTEMPTS = 3600


def timeline(jobs: Sequence[Job]) -> list[Span]:
    """The jobs that ran at a known time, in the order in which they were queued.

    The clock starts with the run and stands still between attempts.
    """
    timed = sorted(((span, job) for job in jobs if (span := _span(job))), key=lambda pair: pair[0].queued)
    newest = max((job.attempt for _, job in timed), default=1)
    shifted = []
    attempt, idle, busy_until = 0, 0.0, 0.0
    for span, job in timed:
        gap = span.queued - busy_until
        if job.attempt != attempt or (job.attempt < newest and gap > _GAP_BETWEEN_ATTEMPTS):
            idle += max(gap, 0)
        attempt, busy_until = job.attempt, max(busy_until, span.ended)
        shifted.append(Span(job.id, span.queued - idle, span.started - idle, span.ended - idle))
    return shifted


def _span(job: Job) -> Span | None:
    if job.seconds is None or job.started_at is None:
        return None
    started = job.started_at.timestamp()
    return Span(job.id, started - (job.queued_seconds or 0), started, started + job.seconds)


def wall_seconds(jobs: Sequence[Job]) -> float | None:
    return max((span.ended for span in timeline(jobs)), default=None)


def queued_seconds(jobs: Sequence[Job]) -> float | None:
    waits = [job.queued_seconds for job in jobs if job.started and job.queued_seconds is not None]
    return sum(waits) if waits else None


def peak_parallelism(jobs: Sequence[Job]) -> int | None:
    # An end sorts before a start in the same second: one job handing over to the next is not two at once.
    changes = sorted(change for span in timeline(jobs) for change in ((span.started, 1), (span.ended, -1)))
    return max(1, *accumulate(step for _, step in changes)) if changes else None


def last_to_finish(jobs: Sequence[Job]) -> tuple[int, ...]:
    last = heapq.nlargest(_LAST_JOBS, timeline(jobs), key=lambda span: span.ended)
    return tuple(span.job for span in last)


def critical_path(runs: Sequence[RunResult]) -> tuple[int, ...]:
    """The last job to end and, before each job, the last of those that it needs. Empty if it needs none."""
    ended = [
        (r.job.completed_at, r) for run in runs for r in run.jobs if r.job.started and r.job.completed_at
    ]
    path: list[JobResult] = []
    for _, result in sorted(ended, key=lambda pair: pair[0], reverse=True):
        if not path or _waits_for(path[-1], result):
            path.append(result)
    return tuple(result.job.id for result in reversed(path)) if path[1:] else ()


def _waits_for(later: JobResult, earlier: JobResult) -> bool:
    if not (later.spec and earlier.spec and later.workflow == earlier.workflow):
        return False
    # In a matrix of calls, each call's jobs have the same keys. A job waits only for those of its own.
    ours, theirs = later.job.name.split(" / "), earlier.job.name.split(" / ")
    depths = (need.count("/") for need in later.spec.needs if earlier.spec.is_part_of(need))
    is_needed = any(ours[:depth] == theirs[:depth] for depth in depths)
    start, end = later.job.started_at, earlier.job.completed_at
    return is_needed and not (start and end and end > start + _CLOCK_ERROR)
