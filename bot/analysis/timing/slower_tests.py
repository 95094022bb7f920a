"""Tests that became slower than on the base, beyond noise and beyond the pace of their own job."""

import heapq
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, compress, count, repeat
from operator import lt, sub
from statistics import fmean, median
from typing import NamedTuple

from bot.analysis.conditions import Matrix
from bot.analysis.conditions.formulas import mask_of, members, union
from bot.analysis.resolve.pairing import Comparison, counterpart
from bot.analysis.timing.noise import (
    FEWEST_JOBS,
    LEAST_CHANGE,
    SURE,
    Change,
    Group,
    deviation_of,
    slower_groups,
)
from bot.model.log import Outcome
from bot.model.result import JobResult
from bot.model.timing import SlowerTest

_KEPT = 10
_EXAMINED = 50  # Of the tests that grew, those that grew in most jobs.
_LEAST_SECONDS = 1.0
_SHORTEST = 0.2  # Rounding dominates the times below this.
_SAMPLES_PER_JOB = 32
_FEWEST_SAMPLES = 3
_BEYOND_NOISE = math.log(5)  # What a test needs where too few jobs run it to measure its noise.


class _Column(NamedTuple):
    names: tuple[str, ...]
    outcomes: bytes
    seconds: Sequence[float]


class _Pair(NamedTuple):
    """One job's tests, with the base's in the same order."""

    result: JobResult
    head: _Column
    base: _Column

    def comparable(self, index: int) -> bool:
        passed = self.head.outcomes[index] == self.base.outcomes[index] == Outcome.PASSED
        return passed and not math.isnan(self.head.seconds[index] + self.base.seconds[index])


class _Timed(NamedTuple):
    """One test in one job."""

    seconds: float
    base_seconds: float
    change: float  # Less that of the job's tests as a whole.


def find_slower_tests(comparison: Comparison) -> list[SlowerTest]:
    """Those that add most time come first. Times are means over the jobs in which the test is slower."""
    head, base = comparison.head, comparison.base
    results = head.jobs_and_files
    pairs = {
        1 << index: _pair(result, same)
        for index, result in enumerate(results)
        if base and _has_tests(result) and (same := counterpart(result, head, base)) and _has_tests(same)
    }
    # A slow machine slows all of a job's tests, which says nothing about any one of them.
    samples = {job: _sample_changes(pair) for job, pair in pairs.items()}
    paces = {
        job: median(changes) if len(changes) >= _FEWEST_SAMPLES else 0 for job, changes in samples.items()
    }
    grown = Counter(name for job, pair in pairs.items() for name in _grown(pair, paces[job]))
    if not grown:
        return []
    deviation = deviation_of([change - paces[job] for job, changes in samples.items() for change in changes])
    # The more tests there are, the more chances one has to look slower.
    needed = SURE + math.log(max(len(pair.head.names) for pair in pairs.values()))
    matrix = Matrix([result.axes for result in results])
    unfinished = mask_of(result.cut_short for result in results) & ~union(pairs)
    found = []
    for name, times in _times_of({name for name, _ in grown.most_common(_EXAMINED)}, pairs, paces).items():
        changes = {job: Change(timed.change) for job, timed in times.items()}
        groups = list(slower_groups(changes, matrix, unfinished, needed, deviation))
        if len(times) < FEWEST_JOBS and all(timed.change > _BEYOND_NOISE for timed in times.values()):
            groups = [Group(union(times), None)]
        if groups:
            found.append(_describe(name, groups, times, pairs))
    found = [test for test in found if test.seconds - test.base_seconds > _LEAST_SECONDS]
    return heapq.nlargest(_KEPT, found, key=lambda test: (test.seconds - test.base_seconds) * len(test.jobs))


def _has_tests(result: JobResult) -> bool:
    return bool(result.tests and result.log.test_runs)


def _column(result: JobResult) -> _Column:
    runs = result.log.test_runs
    if len(runs) == 1:
        return _Column(runs[0].names, runs[0].outcomes, runs[0].seconds)
    return _Column(
        tuple(chain.from_iterable(run.names for run in runs)),
        b"".join(run.outcomes for run in runs),
        array("f", chain.from_iterable(run.seconds for run in runs)),
    )


def _pair(result: JobResult, base_result: JobResult) -> _Pair:
    head, base = _column(result), _column(base_result)
    if head.names == base.names:
        return _Pair(result, head, base)
    position = dict(zip(base.names, count()))
    if len(position) < len(base.names):
        position = {name: position[name] for name, times in Counter(base.names).items() if times == 1}
    # A test that the base lacks, or ran twice, takes the untimed entry that is appended here.
    order = list(map(position.get, head.names, repeat(-1)))
    outcomes, seconds = base.outcomes + bytes([Outcome.SKIPPED]), [*base.seconds, math.nan]
    aligned = bytes(map(outcomes.__getitem__, order)), array("f", map(seconds.__getitem__, order))
    return _Pair(result, head, _Column(head.names, *aligned))


def _change(pair: _Pair, index: int) -> float:
    return math.log(max(pair.head.seconds[index], _SHORTEST) / max(pair.base.seconds[index], _SHORTEST))


def _sample_changes(pair: _Pair) -> list[float]:
    now, then = pair.head.seconds, pair.base.seconds
    return [
        _change(pair, index)
        for index in range(0, len(now), len(now) // _SAMPLES_PER_JOB + 1)
        if then[index] >= _SHORTEST <= now[index] and pair.comparable(index)
    ]


def _grown(pair: _Pair, pace: float) -> Iterator[str]:
    longer = compress(
        count(), map(lt, repeat(_LEAST_SECONDS), map(sub, pair.head.seconds, pair.base.seconds))
    )
    return (
        pair.head.names[i] for i in longer if pair.comparable(i) and _change(pair, i) - pace > LEAST_CHANGE
    )


def _times_of(
    names: set[str], pairs: Mapping[int, _Pair], paces: Mapping[int, float]
) -> dict[str, dict[int, _Timed]]:
    """By test, and then by job."""
    times: dict[str, dict[int, _Timed]] = defaultdict(dict)
    for job, pair in pairs.items():
        for index in filter(pair.comparable, compress(count(), map(names.__contains__, pair.head.names))):
            timed = _Timed(
                pair.head.seconds[index], pair.base.seconds[index], _change(pair, index) - paces[job]
            )
            times[pair.head.names[index]][job] = timed
    return times


def _describe(
    name: str, groups: Sequence[Group], times: Mapping[int, _Timed], pairs: Mapping[int, _Pair]
) -> SlowerTest:
    jobs = list(members(union(group.jobs for group in groups)))
    return SlowerTest(
        name,
        seconds=fmean(times[job].seconds for job in jobs),
        base_seconds=fmean(times[job].base_seconds for job in jobs),
        jobs=tuple(pairs[job].result.job.id for job in jobs),
        condition=groups[0].condition if len(groups) == 1 else None,
    )
