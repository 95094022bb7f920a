"""Jobs that became slower than they are on the base branch."""

from collections.abc import Iterator, Mapping
from math import log
from statistics import median
from typing import NamedTuple

from bot.analysis.conditions import Matrix
from bot.analysis.conditions.formulas import mask_of, members
from bot.analysis.resolve.pairing import Comparison
from bot.analysis.timing.jobs import cache_use
from bot.analysis.timing.noise import SURE, Change, Group, slower_groups
from bot.model.result import JobResult, RunResult
from bot.model.run import Status
from bot.model.timing import Slowdown, SlowerJob

_SUSPECTED = log(2)  # The log odds at which main's history is worth reading.
_LEAST_SECONDS = 10  # Setting up a runner varies by this much.
_LEAST_RATIO = 1.25
_COLD_HIT_SHARE = 0.5


class _Times(NamedTuple):
    """One job here, and the same job in those of main's runs that compare, newest first."""

    result: JobResult
    on_main: list[JobResult]

    @property
    def usual(self) -> float:
        return median(map(_seconds, self.on_main))

    def change(self) -> Change:
        logs = [log(_seconds(result)) for result in self.on_main]
        others = (logs[:index] + logs[index + 1 :] for index in range(len(logs)))
        on_main = [own - median(rest) for own, rest in zip(logs, others, strict=True) if rest]
        return Change(log(_seconds(self.result)) - median(logs), on_main)


def find_slowdowns(comparison: Comparison) -> list[Slowdown]:
    """The one that adds most time comes first."""
    times = _times(comparison)
    found = (_describe(group, times) for group in _groups(comparison.head, times, SURE))
    return sorted(filter(None, found), key=lambda each: sum(j.base_seconds - j.seconds for j in each.jobs))


def is_slowdown_suspected(comparison: Comparison) -> bool:
    """Whether more of main's runs are worth fetching. It needs jobs' names and times, and no logs."""
    return any(_groups(comparison.head, _times(comparison), _SUSPECTED))


def _groups(head: RunResult, times: Mapping[int, _Times], needed: float) -> Iterator[Group]:
    unfinished = mask_of(result.cut_short for result in head.jobs)
    changes = {job: each.change() for job, each in times.items()}
    return slower_groups(changes, Matrix([result.axes for result in head.jobs]), unfinished, needed)


def _times(comparison: Comparison) -> dict[int, _Times]:
    """By job, as in `Matrix`. Jobs that share a name are matched in order of their times."""
    bits = {result: 1 << index for index, result in enumerate(comparison.head.jobs)}
    earlier = [_timed_namesakes(run) for run in comparison.earlier]
    times = {}
    for configuration, namesakes in _timed_namesakes(comparison.head).items():
        before = [run[configuration] for run in earlier if len(run.get(configuration, ())) == len(namesakes)]
        for result, *on_main in zip(namesakes, *before, strict=True):
            on_main = [other for other in on_main if _is_cold(other) or not _is_cold(result)]
            if on_main and max(_seconds(result), _seconds(on_main[0])) > _LEAST_SECONDS:
                times[bits[result]] = _Times(result, on_main)
    return times


def _timed_namesakes(run: RunResult) -> dict[str, list[JobResult]]:
    """The configurations whose jobs all ran to their end, each with its quickest job first."""
    return {
        configuration: sorted(results, key=_seconds)
        for configuration, results in run.by_configuration.items()
        if all(map(_ran_to_its_end, results))
    }


def _ran_to_its_end(result: JobResult) -> bool:
    if result.job.seconds is None or result.cut_short:
        return False
    # Where the source states no outcome, a job of a few seconds was most likely stopped.
    return result.job.status is not Status.UNKNOWN or result.job.seconds >= _LEAST_SECONDS


def _is_cold(result: JobResult) -> bool:
    """Whether its log shows that the compiler cache mostly missed."""
    cache = result.log.cache
    return cache is not None and cache.hits < _COLD_HIT_SHARE * (cache.hits + cache.misses)


def _seconds(result: JobResult) -> float:
    return max(result.job.seconds or 0, 1)


def _describe(group: Group, times: Mapping[int, _Times]) -> Slowdown | None:
    whole = [times[job] for job in members(group.jobs)]
    slower = [
        each
        for each in whole
        if _seconds(each.result) >= max(each.usual + _LEAST_SECONDS, each.usual * _LEAST_RATIO)
    ]
    to_base = [_seconds(each.result) / _seconds(each.on_main[0]) for each in whole]
    if not slower or median(to_base) < _LEAST_RATIO:  # Main itself may have become slower lately.
        return None
    jobs = [SlowerJob(each.result.job.id, _seconds(each.result), each.usual) for each in slower]
    return Slowdown(
        jobs=tuple(sorted(jobs, key=lambda job: job.base_seconds - job.seconds)),
        ratio=sum(_seconds(each.result) for each in whole) / sum(each.usual for each in whole),
        condition=group.condition,
        cache=cache_use(each.result for each in slower),
        base_cache=cache_use(each.on_main[0] for each in slower),
    )
