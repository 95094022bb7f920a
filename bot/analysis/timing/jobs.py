"""Sums over jobs: by axis value, by step, and of their compiler caches."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from bot.model.log import CacheUse
from bot.model.result import JobResult
from bot.model.run import Job, Status
from bot.model.timing import Share


def total_seconds(jobs: Sequence[Job]) -> float | None:
    times = [job.seconds for job in jobs if job.seconds is not None]
    return sum(times) if times else None


def time_by_axis(results: Sequence[JobResult]) -> tuple[tuple[str, tuple[Share, ...]], ...]:
    """Only axes that vary. A version is summed with its compiler, as gcc 12 and clang 12 share nothing."""
    times: dict[str, list[tuple[str, float]]] = defaultdict(list)
    for result in results:
        if result.job.seconds is None or result.cut_short:
            continue
        for axis, value in result.axes.items():
            if axis == "compiler_version" and "compiler" in result.axes:
                value = f"{result.axes['compiler']} {value}"
            times[axis].append((value, result.job.seconds))
    return tuple((axis, shares) for axis, values in times.items() if len(shares := _shares(values)) > 1)


def time_by_step(jobs: Sequence[Job]) -> tuple[Share, ...]:
    ran = (job for job in jobs if job.seconds is not None)
    steps = (step for job in ran for step in job.steps if step.status is not Status.SKIPPED)
    return _shares((step.name, step.seconds) for step in steps if step.seconds is not None)


def _shares(times: Iterable[tuple[str, float]]) -> tuple[Share, ...]:
    """Largest first."""
    by_name = defaultdict(list)
    for name, seconds in times:
        by_name[name].append(seconds)
    shares = (Share(name, sum(seconds), len(seconds)) for name, seconds in by_name.items())
    return tuple(sorted(shares, key=lambda share: -share.seconds))


def cache_use(results: Iterable[JobResult]) -> CacheUse | None:
    uses = [use for result in results if (use := result.log.cache) and use.hits + use.misses]
    if not uses:
        return None
    tools = " and ".join(sorted({use.tool for use in uses}))
    return CacheUse(tools, sum(use.hits for use in uses), sum(use.misses for use in uses))
