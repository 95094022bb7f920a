"""Where the time and the money went, and what became slower than on the base."""

from collections.abc import Mapping, Sequence

from bot.analysis.resolve.pairing import Comparison
from bot.analysis.timing import clock
from bot.analysis.timing.cost import estimate_cost
from bot.analysis.timing.jobs import cache_use, time_by_axis, time_by_step, total_seconds
from bot.analysis.timing.slower_jobs import find_slowdowns
from bot.analysis.timing.slower_tests import find_slower_tests
from bot.analysis.timing.slowest import find_shardings, slowest_tests_and_suites, total_test_seconds
from bot.model.result import RunResult
from bot.model.run import Status
from bot.model.timing import Timing


def measure(comparisons: Sequence[Comparison], prices: Mapping[str, float]) -> Timing:
    """`prices` are USD a minute by runner label, and come before GitHub's list."""
    runs = [comparison.head for comparison in comparisons]
    compared = [(comparison.head, comparison.base) for comparison in comparisons if comparison.base]
    results = [result for run in runs for result in run.jobs]
    latest = [result.job for result in results]
    earlier = [result.job for run in runs for result in run.earlier_jobs]
    executions = latest + earlier
    tested = [result for run in runs for result in run.jobs_and_files]
    slowest_tests, slowest_suites = slowest_tests_and_suites(tested)
    return Timing(
        timeline=tuple(clock.timeline(executions)),
        wall_seconds=clock.wall_seconds(executions),
        base_wall_seconds=_base_wall_seconds(*compared[0]) if compared and len(runs) == 1 else None,
        job_seconds=total_seconds(executions),
        queued_seconds=clock.queued_seconds(executions),
        peak_parallelism=clock.peak_parallelism(executions),
        last_jobs=clock.last_to_finish(latest),
        critical_path=clock.critical_path(runs),
        by_axis=time_by_axis(results),
        by_step=time_by_step(executions),
        failed_seconds=sum(job.seconds or 0 for job in latest if job.status is Status.FAILED),
        cancelled_seconds=sum(job.seconds or 0 for job in latest if job.status is Status.CANCELLED),
        repeated_seconds=sum(job.seconds or 0 for job in earlier),
        cost=estimate_cost(executions, prices, public=runs[0].run.private is False),
        slowdowns=tuple(found for comparison in comparisons for found in find_slowdowns(comparison)),
        slower_tests=tuple(found for comparison in comparisons for found in find_slower_tests(comparison)),
        cache=cache_use(results),
        base_cache=cache_use(result for _, base in compared for result in base.jobs),
        test_seconds=total_test_seconds(tested),
        slowest_tests=slowest_tests,
        slowest_suites=slowest_suites,
        shardings=find_shardings(tested),
    )


def _base_wall_seconds(head: RunResult, base: RunResult) -> float | None:
    """Only where the jobs ended alike, since a job that fails early makes a run look quick.

    The base's jobs that this run skipped, such as a deployment, are left out.
    """
    if not (_ran_once_to_the_end(head) and _ran_once_to_the_end(base)) or _failures(head) != _failures(base):
        return None
    skipped = {result.configuration for result in head.jobs if result.job.status is Status.SKIPPED}
    return clock.wall_seconds([result.job for result in base.jobs if result.configuration not in skipped])


def _failures(run: RunResult) -> set[tuple[str, tuple[str, ...]]]:
    failed = (result for result in run.jobs if result.job.status is Status.FAILED)
    return {(result.configuration, result.stopped_steps) for result in failed}


def _ran_once_to_the_end(result: RunResult) -> bool:
    stopped = (Status.CANCELLED, Status.RUNNING)
    return not (
        result.earlier_jobs
        or result.run.unlisted_jobs
        or any(job.status in stopped for job in result.run.jobs)
    )
