"""Tests that became slower than on the base, beyond noise and beyond the pace of their own job."""

import heapq
import math
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain, compress, count, repeat
from operator import lt, sub
from statistics import median
from typing import NamedTuple

from bot.analysis.conditions import find_condition
from bot.analysis.timing.noise import FEWEST_SAMPLES, measure_noise
from bot.model.log import Outcome
from bot.model.result import JobResult
from bot.model.timing import SlowerTest

_KEPT = 10
_DEVIATIONS = 5  # More than for jobs, as there are so many more chances to be wrong.
_LEAST_CHANGE = math.log(1.5)
_LEAST_SECONDS = 1.0
_SHORTEST_SAMPLE = 0.2  # Rounding dominates the times below this.
_SAMPLES_PER_JOB = 32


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


def find_slower_tests(head: Sequence[JobResult], base: Sequence[JobResult]) -> tuple[SlowerTest, ...]:
    """Those that add most time come first. Times are means over the jobs in which the test is slower."""
    before = _by_configuration(base)
    pairs = [
        _pair(result, before[configuration])
        for configuration, result in _by_configuration(head).items()
        if configuration in before
    ]
    slower: dict[str, list[tuple[_Pair, int]]] = defaultdict(list)
    for pair, ratio in zip(pairs, _ratios_to_beat(pairs), strict=True):
        for index in _slower_than(pair, ratio):
            slower[pair.head.names[index]].append((pair, index))
    worst = heapq.nlargest(
        _KEPT, slower, key=lambda name: sum(p.head.seconds[i] - p.base.seconds[i] for p, i in slower[name])
    )
    compared = _jobs_that_compare(set(worst), pairs) if worst else {}
    return tuple(_describe(name, slower[name], compared[name]) for name in worst)


def _by_configuration(results: Sequence[JobResult]) -> dict[str, JobResult]:
    """Jobs that share a name cannot be told apart, so they are left out."""
    jobs = Counter(result.configuration for result in results)
    return {r.configuration: r for r in results if r.tests and r.log.test_runs and jobs[r.configuration] == 1}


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


def _ratios_to_beat(pairs: Sequence[_Pair]) -> list[float]:
    """A slow machine slows all of a job's tests, which says nothing about any one of them."""
    samples = [_sample_changes(pair) for pair in pairs]
    paces = [median(changes) if len(changes) >= FEWEST_SAMPLES else 0 for changes in samples]
    rest = [change - pace for changes, pace in zip(samples, paces, strict=True) for change in changes]
    deviation = measure_noise(rest).deviation if len(rest) >= FEWEST_SAMPLES else 0
    return [math.exp(max(pace, 0) + max(_DEVIATIONS * deviation, _LEAST_CHANGE)) for pace in paces]


def _sample_changes(pair: _Pair) -> list[float]:
    now, then = pair.head.seconds, pair.base.seconds
    return [
        math.log(now[index] / then[index])
        for index in range(0, len(now), len(now) // _SAMPLES_PER_JOB + 1)
        if then[index] >= _SHORTEST_SAMPLE <= now[index] and pair.comparable(index)
    ]


def _slower_than(pair: _Pair, ratio: float) -> list[int]:
    now, then = pair.head.seconds, pair.base.seconds
    grown = compress(count(), map(lt, repeat(_LEAST_SECONDS), map(sub, now, then)))
    return [index for index in grown if now[index] > ratio * then[index] and pair.comparable(index)]


def _jobs_that_compare(names: set[str], pairs: Sequence[_Pair]) -> dict[str, list[JobResult]]:
    jobs = defaultdict(list)
    for pair in pairs:
        for index in filter(pair.comparable, compress(count(), map(names.__contains__, pair.head.names))):
            jobs[pair.head.names[index]].append(pair.result)
    return jobs


def _describe(name: str, found: list[tuple[_Pair, int]], compared: Iterable[JobResult]) -> SlowerTest:
    having = {pair.result.job.id: pair.result.axes for pair, _ in found}
    lacking = {result.job.id: result.axes for result in compared if result.job.id not in having}
    return SlowerTest(
        name,
        seconds=sum(pair.head.seconds[index] for pair, index in found) / len(found),
        base_seconds=sum(pair.base.seconds[index] for pair, index in found) / len(found),
        jobs=tuple(having),
        condition=find_condition(list(having.values()), list(lacking.values())),
    )
