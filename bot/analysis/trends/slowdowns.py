"""The run at which a job, or a region of the matrix, became slower and stayed so.

A series is the logarithm of a job's time by run. Only its ranks and medians are used, so that a cold cache
now and then changes nothing.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import accumulate
from math import comb, exp, log, sqrt
from statistics import median
from typing import NamedTuple

from bot.analysis.conditions import Matrix, Nature
from bot.analysis.conditions.formulas import indexes, members, union
from bot.analysis.timing.noise import Change, Group, slower_groups
from bot.analysis.trends.jobs import seconds_by_run
from bot.model.result import JobResult, RunResult
from bot.model.trends import Slowdown

_Series = dict[int, float]

_FEWEST_RUNS = 3  # On each side of a step.
_RECENT_RUNS = 7
_LEAST_STEP = log(1.25)
_LEAST_SECONDS = 10  # Setting up a runner varies by this much.
_FALSE_ALARM_RATE = 0.02
_MOST_REGIONS = 8
_NEAR = 2  # Noise moves a job's step by this many runs.
_ERROR_OF_A_MEDIAN = 1.25  # A median's standard error, as a multiple of a mean's.


class _Step(NamedTuple):
    run: int
    significance: float  # -log(p), where p is the chance that a shuffled series has as clear a step.


def find_slowdowns(runs: Sequence[RunResult], present: Sequence[JobResult]) -> list[Slowdown]:
    """The one that adds most time comes first. Of a job's several steps, only the clearest is found."""
    series = {1 << index: _series(runs, job.configuration) for index, job in enumerate(present)}
    found = []
    for run, group in _Search(series, Matrix([job.axes for job in present])).groups():
        sides = [sides for job in members(group.jobs) if (sides := _sides(series[job], run))]
        before, after = (sum(exp(median(each[side])) for each in sides) for side in (0, 1))
        if after - before > _LEAST_SECONDS * len(sides):
            names = tuple(present[index].job.name for index in indexes(group.jobs))
            found.append(Slowdown(run, names, before, after, group.condition))
    return sorted(found, key=lambda step: step.seconds_before - step.seconds_after)


def _series(runs: Sequence[RunResult], configuration: str) -> _Series:
    return {number: log(max(time, 1)) for number, time in seconds_by_run(runs, configuration).items()}


class _Search:
    """Sets of jobs are ints, as in `Matrix`."""

    def __init__(self, series: Mapping[int, _Series], matrix: Matrix) -> None:
        self._series, self._matrix = series, matrix
        self._steps = {job: step for job, each in series.items() if (step := _find_step(each))}
        needed = log(max(len(series), 1) / _FALSE_ALARM_RATE)
        self._significant = {job: step for job, step in self._steps.items() if step.significance > needed}
        self._unreported = union(series)

    def groups(self) -> Iterator[tuple[int, Group]]:
        """Regions first, since many jobs together show a step that none shows alone."""
        yield from self._regions()
        yield from self._single_jobs()

    def _regions(self) -> Iterator[tuple[int, Group]]:
        votes: dict[int, float] = defaultdict(float)
        for step in self._steps.values():
            votes[step.run] += max(step.significance, 0) + 1
        for run in sorted(votes, key=votes.__getitem__, reverse=True)[:_MOST_REGIONS]:
            changes = {job: change for job in members(self._unreported) if (change := self._change(job, run))}
            for group in slower_groups(changes, self._matrix, union(self._series) & ~union(changes)):
                joint = self._step_of(group.jobs)
                if joint and joint.significance > -log(_FALSE_ALARM_RATE):
                    self._unreported &= ~group.jobs
                    yield joint.run, group

    def _single_jobs(self) -> Iterator[tuple[int, Group]]:
        """Jobs whose steps are near each other are reported together."""
        for job, step in sorted(self._significant.items(), key=lambda item: -item[1].significance):
            if job & self._unreported:
                near = (j for j, other in self._significant.items() if abs(other.run - step.run) <= _NEAR)
                jobs = union(j for j in near if _sides(self._series[j], step.run)) & self._unreported
                self._unreported &= ~jobs
                others = union(j for j in members(self._unreported) if self._change(j, step.run))
                condition = (
                    self._matrix.condition(jobs, others, nature=Nature.UNKNOWN) if jobs != job else None
                )
                yield step.run, Group(jobs, condition)

    def _change(self, job: int, run: int) -> Change | None:
        """None for a job that has too few runs on either side, or whose own step is plainly elsewhere."""
        sides, own = _sides(self._series[job], run), self._significant.get(job)
        if not sides or (own and _is_elsewhere(self._series[job], own.run, run)):
            return None
        levels = [median(side) for side in sides]
        scale = _ERROR_OF_A_MEDIAN * sqrt(sum(1 / len(side) for side in sides))
        noise = [scale * (x - level) for side, level in zip(sides, levels, strict=True) for x in side]
        return Change(levels[1] - levels[0], noise)

    def _step_of(self, jobs: int) -> _Step | None:
        """The step in the jobs' median series. Their noise is not independent: they share caches."""
        by_run = defaultdict(list)
        for series in map(self._series.__getitem__, members(jobs)):
            usual = median(series.values())
            for run, value in series.items():
                by_run[run].append(value - usual)
        return _find_step({run: median(by_run[run]) for run in sorted(by_run)})


def _sides(series: _Series, run: int) -> tuple[list[float], list[float]] | None:
    """The values before the run and from it on, if there are enough of both."""
    before, after = ([x for n, x in series.items() if (n >= run) is is_after] for is_after in (False, True))
    return (before, after) if min(len(before), len(after)) >= _FEWEST_RUNS else None


def _is_elsewhere(series: _Series, own: int, other: int) -> bool:
    """Whether the runs between a job's own step and another run speak against moving it there."""
    middle = sum(map(median, _sides(series, own) or ())) / 2
    between = (x for n, x in series.items() if min(own, other) <= n < max(own, other))
    return abs(sum(1 if x > middle else -1 for x in between)) > _NEAR


def _find_step(series: _Series) -> _Step | None:
    runs, values = list(series), list(series.values())
    total, places = len(values), range(_FEWEST_RUNS, len(values) - _FEWEST_RUNS + 1)
    if not places:
        return None
    # The rank-sum test finds the step roughly. The medians on its two sides then place it exactly.
    ranks = {value: rank for rank, value in enumerate(sorted(values))}
    mean_rank = sum(map(ranks.__getitem__, values)) / total
    cusum = [0, *accumulate(mean_rank - ranks[value] for value in values)]
    place = max(places, key=lambda n: cusum[n] / sqrt(n * (total - n)))
    for _ in range(2):
        low, high = median(values[:place]), median(values[place:])
        if high - low < _LEAST_STEP:
            return None
        cusum = [0, *accumulate(0.5 - min(max((x - low) / (high - low), 0), 1) for x in values)]
        place = max(range(1, total), key=cusum.__getitem__)
    slow = [value > (low + high) / 2 for value in values]
    recent = slow[place:][-_RECENT_RUNS:]
    if place not in places or 2 * sum(recent) <= len(recent):
        return None
    # Fisher's exact test, for each place that could have been picked.
    after, all_slow = total - place, sum(slow)
    ways = sum(
        comb(all_slow, n) * comb(total - all_slow, after - n) for n in range(sum(slow[place:]), after + 1)
    )
    return _Step(runs[place], log(comb(total, after)) - log(ways * len(places)))
