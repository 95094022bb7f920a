"""Where the time and the money went, and what became slower than on the base."""

from collections.abc import Mapping

from msgspec.structs import replace

from bot.analysis.timing import clock
from bot.analysis.timing.cost import estimate_cost
from bot.analysis.timing.jobs import cache_use, time_by_axis, time_by_step, total_seconds
from bot.analysis.timing.repeats import without_repeats
from bot.analysis.timing.slower_jobs import find_slowdowns
from bot.analysis.timing.slower_tests import find_slower_tests
from bot.analysis.timing.slowest import find_shardings, slowest_tests_and_suites, total_test_seconds
from bot.model.result import RunResult
from bot.model.run import Status
from bot.model.timing import Timing


def measure(head: RunResult, base: RunResult | None, prices: Mapping[str, float]) -> Timing:
    """`prices` are USD a minute by runner label, and come before GitHub's list."""
    latest = [result.job for result in head.jobs]
    earlier = [result.job for result in head.earlier_jobs]
    executions = latest + earlier
    tested = without_repeats(head.jobs, head.files)
    slowest_tests, slowest_suites = slowest_tests_and_suites(tested)
    timing = Timing(
        wall_seconds=clock.wall_seconds(executions),
        job_seconds=total_seconds(executions),
        queued_seconds=clock.queued_seconds(executions),
        peak_parallelism=clock.peak_parallelism(executions),
        last_jobs=clock.last_to_finish(latest),
        by_axis=time_by_axis(head.jobs),
        by_step=time_by_step(executions),
        failed_seconds=sum(job.seconds or 0 for job in latest if job.status is Status.FAILED),
        cancelled_seconds=sum(job.seconds or 0 for job in latest if job.status is Status.CANCELLED),
        repeated_seconds=sum(job.seconds or 0 for job in earlier),
        cost=estimate_cost(executions, prices, public=head.run.private is False),
        cache=cache_use(head.jobs),
        test_seconds=total_test_seconds(tested),
        slowest_tests=slowest_tests,
        slowest_suites=slowest_suites,
        shardings=find_shardings(tested),
    )
    if base is None:
        return timing
    alike = _ran_once_to_the_end(head) and _ran_once_to_the_end(base)
    return replace(
        timing,
        base_wall_seconds=clock.wall_seconds([result.job for result in base.jobs]) if alike else None,
        slowdowns=find_slowdowns(head.jobs, base.jobs),
        slower_tests=find_slower_tests(tested, without_repeats(base.jobs, base.files)),
        base_cache=cache_use(base.jobs),
    )


def _ran_once_to_the_end(result: RunResult) -> bool:
    stopped = (Status.CANCELLED, Status.RUNNING)
    return not (
        result.earlier_jobs
        or result.run.unlisted_jobs
        or any(job.status in stopped for job in result.run.jobs)
    )
