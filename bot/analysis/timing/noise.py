"""Finds the jobs whose change in time stands out from noise, in more jobs than cold caches would explain.

A change is the logarithm of the time here over the time on main. Each job's change gives odds that the job
truly became slower. A cold cache slows any job now and then, so one job never gives long odds. A group is
slower when its jobs' odds together outweigh the number of such groups that could have been picked.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations
from math import exp, log, sqrt
from statistics import median, quantiles
from typing import NamedTuple

from bot.analysis.conditions import Matrix
from bot.analysis.conditions.formulas import members, union
from bot.analysis.conditions.significance import choice_bits
from bot.model.diagnosis import Condition

FEWEST_JOBS = 3
LEAST_CHANGE = log(1.4)
SURE = log(30)  # The log odds that a slowdown needs.

_SIZES = (log(1.5), log(2))  # The slowdowns looked for. A larger one passes as the last.
_RULED_OUT = -log(10)  # A job with log odds below this is plainly no slower, whatever its group.
_SPARED = 0.02  # The chance that a job of a slower group shows nothing of it.
# What is assumed of noise until it is measured, and how many measurements that counts for.
_USUAL_DEVIATION, _DEVIATION_WEIGHT = 0.3, 3
_USUAL_COLD_SHARE, _COLD_WEIGHT = 0.12, 20
_LEAST_DEVIATION, _LEAST_COLD_SHARE = 0.05, 0.03
_OWN_NOISE_WEIGHT = 10  # With this many runs, a job's own noise counts as much as that of all jobs.
# For a bell curve: its deviation over its median distance from the centre, and over the first quartile of
# the distances between two samples.
_MEDIAN_TO_DEVIATION, _QUARTILE_TO_DEVIATION = 1.4826, 2.2191
_AGREEMENT = 0.9  # A job is named if this share, by odds, of the groups that overlap the best one hold it.
_NEGLIGIBLE = 0.001  # A group whose odds are below this share of the best one's is ignored.
_MOST_SAMPLES = 64
_MOST_CLAUSES = 60  # Bounds the time for a matrix of very many values.
_STEP = 0.25  # Log odds are rounded to this, so that a group's sum takes a few bit counts.


class Change(NamedTuple):
    size: float
    # The same measure for each of main's runs against the others. Empty without history.
    on_main: Sequence[float] = ()


class Group(NamedTuple):
    jobs: int  # As in `Matrix`.
    condition: Condition | None


def slower_groups(
    changes: Mapping[int, Change],
    matrix: Matrix,
    unfinished: int = 0,
    needed: float = SURE,
    usual_deviation: float = _USUAL_DEVIATION,
) -> Iterator[Group]:
    """`changes` is by job, as a set of one. The surest group comes first."""
    if sum(change.size > LEAST_CHANGE for change in changes.values()) < FEWEST_JOBS:
        return
    deviations, cold_share = _measure_noise(changes, usual_deviation)
    odds = [
        _Odds({job: _log_odds(changes[job], size, deviations[job], cold_share) for job in changes})
        for size in _SIZES
    ]
    compared = left = union(changes)
    while left:
        costs = _candidates(matrix, left, odds[-1].favoured & left)
        scores = {jobs: max(each.total(jobs) for each in odds) - cost for jobs, cost in costs.items()}
        best = max(scores, key=scores.__getitem__)
        if not best or scores[best] < needed:
            return
        left &= ~best
        slower, is_whole = _sure_jobs(best, scores, max(odds, key=lambda each: each.total(best)).ruled_out)
        sizes = [changes[job].size for job in members(slower)]
        if len(sizes) >= FEWEST_JOBS and median(sizes) >= LEAST_CHANGE:
            yield Group(
                slower, matrix.condition(slower, compared & ~slower, unfinished) if is_whole else None
            )


def _sure_jobs(best: int, scores: Mapping[int, float], ruled_out: int) -> tuple[int, bool]:
    """Noise can make overlapping groups almost as likely as the best one.

    Gives the jobs on which they agree, and whether the best one is clear enough to get a condition.
    """
    rivals: dict[int, float] = defaultdict(float)
    for jobs, score in scores.items():
        if jobs & best and (weight := exp(score - scores[best])) > _NEGLIGIBLE:
            rivals[jobs & ~ruled_out] += weight
    enough = _AGREEMENT * sum(rivals.values())
    sure = (job for job in members(best) if sum(w for jobs, w in rivals.items() if jobs & job) >= enough)
    return union(sure), rivals[best & ~ruled_out] >= enough


def deviation_of(samples: Sequence[float]) -> float:
    """From the small distances between samples, which stay small even when half of the samples have moved."""
    some = samples[:: len(samples) // _MOST_SAMPLES + 1]
    distances = [abs(a - b) for a, b in combinations(some, 2)]
    return _QUARTILE_TO_DEVIATION * quantiles(distances)[0] if len(distances) > 1 else _USUAL_DEVIATION


def _measure_noise(changes: Mapping[int, Change], usual_deviation: float) -> tuple[dict[int, float], float]:
    """Each job's deviation, and the share of executions that are far slower than that explains."""
    samples = [sample for change in changes.values() for sample in change.on_main]
    if samples:
        measured = _MEDIAN_TO_DEVIATION * median(map(abs, samples))
    else:
        # Identical code is faster as often as it is slower, so the jobs that became faster show the noise.
        samples = [-change.size for change in changes.values()]
        measured = deviation_of(samples)
    shared = max(_blend(measured, len(samples), usual_deviation, _DEVIATION_WEIGHT), _LEAST_DEVIATION)
    cold = sum(sample > max(2 * shared, LEAST_CHANGE) for sample in samples)
    cold_share = (cold + _USUAL_COLD_SHARE * _COLD_WEIGHT) / (len(samples) + _COLD_WEIGHT)

    def deviation(own: Sequence[float]) -> float:
        measured = _MEDIAN_TO_DEVIATION * median(map(abs, own)) if own else 0
        return _blend(measured, len(own), shared, _OWN_NOISE_WEIGHT)

    deviations = {job: deviation(change.on_main) for job, change in changes.items()}
    return deviations, max(cold_share, _LEAST_COLD_SHARE)


def _blend(deviation: float, weight: int, other: float, other_weight: int) -> float:
    return sqrt((weight * deviation**2 + other_weight * other**2) / (weight + other_weight))


def _log_odds(change: Change, size: float, deviation: float, cold_share: float) -> float:
    """How much likelier this change is if the job became slower by `size` than if it stayed the same."""
    ratio = exp(min(size * (change.size - size / 2) / deviation**2, 50))
    # A lone base may have had a cold cache, which would hide the slowdown.
    hidden = _SPARED if change.on_main else max(cold_share / 2, _SPARED)
    return log(((1 - hidden) * ratio + hidden) / (cold_share * ratio + 1 - cold_share))


class _Odds:
    """Log odds by job, kept as the set of jobs for each rounded value."""

    def __init__(self, by_job: Mapping[int, float]) -> None:
        self._levels: dict[float, int] = defaultdict(int)
        for job, odds in by_job.items():
            self._levels[round(odds / _STEP) * _STEP] |= job
        self.favoured = union(jobs for odds, jobs in self._levels.items() if odds > 0)
        self.ruled_out = union(jobs for odds, jobs in self._levels.items() if odds < _RULED_OUT)

    def total(self, jobs: int) -> float:
        return sum(odds * (level & jobs).bit_count() for odds, level in self._levels.items())


def _candidates(matrix: Matrix, jobs: int, slow: int) -> dict[int, float]:
    """Groups of these jobs, each with the logarithm of how many groups are as easy to name."""
    clauses = {clause.jobs & jobs for dimension in matrix.dimensions for clause in dimension.plain_clauses()}
    clauses -= {0, jobs}
    likely = [clause for clause in clauses if clause & slow]
    likely.sort(key=lambda clause: -((clause & slow).bit_count() ** 2) / clause.bit_count())
    one_clause = log(len(clauses) + 1)
    listed = log(2) * choice_bits(jobs.bit_count(), slow.bit_count()) + log(slow.bit_count() + 1)
    costs = dict.fromkeys((a & b for a, b in combinations(likely[:_MOST_CLAUSES], 2)), 2 * one_clause)
    costs |= {jobs & ~clause: 2 * one_clause for clause in clauses if not clause & slow}
    costs |= dict.fromkeys(likely, one_clause) | {jobs: 0}
    return costs | {slow: min(listed, costs.get(slow, listed))}
