"""Which jobs `fail_on: new` lets through, and which untested jobs stand in its way."""

from collections import defaultdict
from collections.abc import Sequence

from bot.analysis.novelty import Occurrence
from bot.model.diagnosis import Novelty
from bot.model.log import LogState
from bot.model.result import JobResult, RunResult
from bot.model.run import Status


def excused_jobs(head: RunResult, occurrences: Sequence[Occurrence]) -> set[int]:
    by_job = defaultdict(list)
    for occurrence in occurrences:
        by_job[occurrence.result].append(occurrence)
    excused = {result for result in head.jobs if _is_excused(result, by_job[result])}
    # A gate may wait on any job, so every other failure must be accounted for.
    if not head.run.unlisted_jobs and all(
        result in excused or result.job.allowed_to_fail or result.is_consequence
        for result in head.jobs
        if result.job.status in (Status.FAILED, Status.CANCELLED)
    ):
        gates = (r for r in head.jobs if r.is_consequence and r.job.status is Status.FAILED)
        excused.update(gate for gate in gates if gate.log.state is LogState.READ)
    return {result.job.id for result in excused}


def untested_jobs(jobs: Sequence[JobResult]) -> tuple[int, ...]:
    return tuple(
        result.job.id
        for result in jobs
        if result.job.status is Status.CANCELLED
        or (result.job.status is Status.SKIPPED and result.is_consequence)
        if not result.job.allowed_to_fail
    )


def _is_excused(result: JobResult, occurrences: Sequence[Occurrence]) -> bool:
    """Every error is flaky or in the same job of the base, and nothing suggests an unseen one."""
    lasting = [occurrence for occurrence in occurrences if occurrence.novelty is not Novelty.FLAKY]
    base = lasting[0].base if lasting else None
    if not base or base.configuration != result.configuration or any(o.base is not base for o in lasting):
        return False
    if result.job.status is Status.CANCELLED:
        return True  # It stands in the way as an untested job.
    return (
        result.job.status is Status.FAILED
        and result.has_whole_log
        and not result.job.timed_out
        and set(result.stopped_steps) <= set(base.stopped_steps)
        and set(result.failed_tests) <= {occurrence.finding.test for occurrence in occurrences}
        and all(run.finished and not run.unnamed.failed for run in result.log.test_runs)
    )
