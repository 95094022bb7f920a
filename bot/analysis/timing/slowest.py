"""The slowest tests, suites and shards. A run holds millions of results, so sums go by column."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import compress, count, repeat
from operator import add
from statistics import fmean

from bot.model.framework import JUNIT, Framework
from bot.model.log import Target
from bot.model.result import JobResult
from bot.model.timing import Sharding, Share

_KEPT = 10

_Names = tuple[str, ...]


class _Totals:
    """Seconds and timed results by name."""

    def __init__(self) -> None:
        self.seconds: dict[str, float] = {}
        self.counts: dict[str, float] = {}

    def add(self, names: Sequence[str], seconds: Iterable[float], counts: Iterable[float]) -> None:
        for totals, amounts in ((self.seconds, seconds), (self.counts, counts)):
            # `update` stores each sum before it asks for the next, so a repeated name adds up too.
            totals.update(zip(names, map(add, map(totals.get, names, repeat(0)), amounts), strict=True))

    def largest(self) -> tuple[Share, ...]:
        names = heapq.nlargest(_KEPT, self.seconds, key=self.seconds.__getitem__)
        shares = (Share(name, round(self.seconds[name], 3), int(self.counts[name])) for name in names)
        return tuple(share for share in shares if share.seconds)


def slowest_tests_and_suites(results: Sequence[JobResult]) -> tuple[tuple[Share, ...], tuple[Share, ...]]:
    by_runner: dict[Framework, _Totals] = defaultdict(_Totals)
    for (runner, names), columns in _columns(results).items():
        by_runner[runner].add(names, *_sum_rows(columns))
    tests, suites = _Totals(), _Totals()
    for runner, totals in by_runner.items():
        for share in totals.largest():
            tests.add([share.name], [share.seconds], [share.count])
        found = list(map(runner.suite_of, totals.seconds))
        amounts = compress(totals.seconds.values(), found), compress(totals.counts.values(), found)
        suites.add(list(filter(None, found)), *amounts)
    return tests.largest(), suites.largest()


def _columns(results: Sequence[JobResult]) -> dict[tuple[Framework, _Names], list[Sequence[float]]]:
    """Times by runner and list of names. Where targets list their cases, those are the finer answer."""
    columns: dict[tuple[Framework, _Names], list[Sequence[float]]] = defaultdict(list)
    for result in results:
        cases = [case for target in result.log.targets for case in target.cases if case.seconds is not None]
        if cases and all(target.cases for target in result.log.targets):
            columns[JUNIT, tuple(case.name for case in cases)].append([c.seconds or 0 for c in cases])
        else:
            for run in result.log.test_runs:
                columns[run.framework, run.names].append(run.seconds)
    return columns


def _sum_rows(columns: list[Sequence[float]]) -> tuple[list[float], list[int]]:
    """For each test, its time in all these columns and how many of them time it."""
    sums: list[float] = list(map(sum, zip(*columns, strict=True)) if columns[1:] else columns[0])
    counts = [len(columns)] * len(sums)
    if math.isnan(sum(sums)):
        gaps = list(map(math.isnan, sums))
        for index, row in zip(
            compress(count(), gaps), compress(zip(*columns, strict=True), gaps), strict=True
        ):
            timed = list(filter(math.isfinite, row))
            sums[index], counts[index] = sum(timed), len(timed)
    return sums, counts


def total_test_seconds(results: Sequence[JobResult]) -> float | None:
    """By each runner's own total where it prints one."""
    totals = []
    for run in (run for result in results for run in result.log.test_runs):
        if run.total_seconds is not None:
            totals.append(run.total_seconds)
        elif timed := list(filter(math.isfinite, run.seconds)):
            totals.append(sum(timed))
    return round(sum(totals), 3) if totals else None


def find_shardings(results: Sequence[JobResult]) -> tuple[Sharding, ...]:
    """The target whose slowest shard is furthest above the mean comes first."""
    found = (_sharding(t, result.job.id) for result in results for t in result.log.targets if t.cases)
    return tuple(sorted(filter(None, found), key=lambda found: found.mean_seconds - found.seconds[0][1]))


def _sharding(target: Target, job: int) -> Sharding | None:
    shards: dict[int, float] = defaultdict(float)
    for case in target.cases:
        if case.shard is not None and case.seconds is not None:
            shards[case.shard] += case.seconds
    if len(shards) < 2:
        return None
    slowest_first = sorted(shards.items(), key=lambda shard: (-shard[1], shard[0]))
    seconds = tuple((shard, round(time, 3)) for shard, time in slowest_first)
    return Sharding(target.label, job, seconds, fmean(shards.values()))
