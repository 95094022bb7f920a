"""Which failed jobs `fail_on: new` lets through."""

from collections import defaultdict
from collections.abc import Sequence

from bot.analysis.occurrences import Occurrence, failed_steps
from bot.analysis.phases import is_whole
from bot.analysis.roles import ended_after_a_failure
from bot.model.diagnosis import Novelty
from bot.model.log import LogState
from bot.model.result import JobResult, RunResult
from bot.model.run import Status


def excused_jobs(
    head: RunResult,
    occurrences: Sequence[Occurrence],
    gates: Sequence[JobResult],
    stopped: Sequence[JobResult],
) -> frozenset[int]:
    by_job = defaultdict(list)
    for occurrence in occurrences:
        by_job[occurrence.result.job.id].append(occurrence)
    failed = [result for result in head.jobs if result.job.status is Status.FAILED or by_job[result.job.id]]
    excused = {result.job.id for result in failed if _is_excused(result, by_job[result.job.id])}
    # The API does not say which jobs a gate waits on, so it may be any of them.
    accounted = excused | {result.job.id for result in (*gates, *stopped)}
    if not head.run.unlisted_jobs and all(
        result.job.id in accounted or result.job.allowed_to_fail
        for result in head.jobs
        if result.job.status in (Status.FAILED, Status.CANCELLED)
    ):
        excused.update(gate.job.id for gate in gates if gate.log.state is LogState.READ)
    return frozenset(excused)


def untested_jobs(head: RunResult) -> tuple[int, ...]:
    cancelled = (result for result in head.jobs if result.job.status is Status.CANCELLED)
    stopped = (*cancelled, *ended_after_a_failure(head.jobs, Status.SKIPPED))
    return tuple(result.job.id for result in stopped if not result.job.allowed_to_fail)


def _is_excused(result: JobResult, occurrences: Sequence[Occurrence]) -> bool:
    """Every error is old or flaky, and nothing suggests an error that we did not see."""
    if not is_whole(result) or any(o.novelty not in (Novelty.ON_BASE, Novelty.FLAKY) for o in occurrences):
        return False
    base = next((occurrence.base for occurrence in occurrences if occurrence.base), None)
    return (
        base is not None
        and not result.job.timed_out
        and set(failed_steps(result)) <= set(failed_steps(base))
        and set(result.failed_tests) <= {occurrence.finding.test for occurrence in occurrences}
        and not any(run.unnamed.failed for run in result.log.test_runs)
        and (result.job.status is Status.CANCELLED or all(run.finished for run in result.log.test_runs))
    )
