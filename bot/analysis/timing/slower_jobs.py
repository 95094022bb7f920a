"""Jobs that became slower than on the base by more than the run's own noise."""

import math
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from bot.analysis.conditions import find_condition
from bot.analysis.timing.jobs import cache_use
from bot.analysis.timing.noise import FEWEST_SAMPLES, measure_noise
from bot.model.diagnosis import Condition
from bot.model.result import Axes, JobResult
from bot.model.run import Status
from bot.model.timing import Slowdown, SlowerJob

_DEVIATIONS = 4
_LEAST_CHANGE = math.log(1.3)
_LEAST_CHANGE_OF_FEW = math.log(1.5)
_FEWEST_FOR_A_REGION = 3
_LEAST_SECONDS = 10  # Setting up a runner varies by this much.


class _Pair(NamedTuple):
    head: JobResult
    base: JobResult
    seconds: float
    base_seconds: float

    @property
    def change(self) -> float:
        return math.log(max(self.seconds, 1) / max(self.base_seconds, 1))


def find_slowdowns(head: Sequence[JobResult], base: Sequence[JobResult]) -> tuple[Slowdown, ...]:
    """The one that adds most time comes first."""
    pairs = sorted(_pair_up(head, base), key=lambda pair: pair.change)
    threshold, margin = _threshold([pair.change for pair in pairs])
    groups: list[list[_Pair]] = []
    for pair in pairs:
        if pair.change > threshold:
            if not groups or pair.change - groups[-1][-1].change > margin:
                groups.append([])
            groups[-1].append(pair)
    if groups:
        groups[0] += _near_misses(groups[0], [pair for pair in pairs if pair.change <= threshold], margin)
    slowdowns = filter(None, (_describe(group, pairs) for group in groups))
    return tuple(sorted(slowdowns, key=lambda found: sum(j.base_seconds - j.seconds for j in found.jobs)))


def _pair_up(head: Sequence[JobResult], base: Sequence[JobResult]) -> list[_Pair]:
    """Jobs that share a configuration are matched in order of their times, if both runs have as many."""
    before = _whole_configurations(base)
    return [
        _Pair(result, base_result, seconds, base_seconds)
        for configuration, now in _whole_configurations(head).items()
        if len(now) == len(then := before.get(configuration, []))
        for (seconds, result), (base_seconds, base_result) in zip(now, then, strict=True)
        if max(seconds, base_seconds) > _LEAST_SECONDS
    ]


def _whole_configurations(results: Sequence[JobResult]) -> dict[str, list[tuple[float, JobResult]]]:
    """Quickest job first, and only where none was cut short."""
    jobs, spoiled = defaultdict(list), set()
    for result in results:
        job = result.job
        # Where the source states no outcome, a job of a few seconds was most likely stopped.
        if (
            job.seconds is None
            or result.cut_short
            or (job.status is Status.UNKNOWN and job.seconds < _LEAST_SECONDS)
        ):
            spoiled.add(result.configuration)
        else:
            jobs[result.configuration].append((job.seconds, result))
    return {
        name: sorted(timed, key=lambda job: job[0]) for name, timed in jobs.items() if name not in spoiled
    }


def _threshold(changes: Sequence[float]) -> tuple[float, float]:
    """The change above which a job is slower, and how far noise can move one job."""
    if len(changes) < FEWEST_SAMPLES:
        return _LEAST_CHANGE_OF_FEW, _LEAST_CHANGE_OF_FEW
    centre, deviation = measure_noise(changes)
    margin = max(_DEVIATIONS * deviation, _LEAST_CHANGE)
    # The centre of many jobs is known better than the change of one.
    if centre <= max(_LEAST_CHANGE, 2 * margin / math.sqrt(len(changes))):
        return max(centre, 0) + margin, margin
    all_are_slower = min(changes) > max(centre - margin, 0)
    return 0 if all_are_slower else min(centre / 2, margin), margin


def _near_misses(group: list[_Pair], others: list[_Pair], margin: float) -> list[_Pair]:
    """Jobs just under the threshold that meet the group's condition: noise has hidden their slowdown."""
    doubtful = [pair for pair in others if pair.change > margin / 2]
    if not doubtful or len(group) < _FEWEST_FOR_A_REGION:
        return []
    condition = _condition(group, others[: -len(doubtful)])
    return [pair for pair in doubtful if condition and _meets(pair.head.axes, condition)]


def _meets(axes: Axes, condition: Condition) -> bool:
    return any(all(axes.get(axis) in values for axis, values in term.items()) for term in condition.any_of)


def _condition(having: Sequence[_Pair], lacking: Sequence[_Pair]) -> Condition | None:
    return find_condition([pair.head.axes for pair in having], [pair.head.axes for pair in lacking])


def _describe(group: list[_Pair], pairs: list[_Pair]) -> Slowdown | None:
    slower = [pair for pair in group if pair.seconds - pair.base_seconds >= _LEAST_SECONDS]
    if not slower:
        return None
    slower.sort(key=lambda pair: pair.base_seconds - pair.seconds)
    members = {pair.head.job.id for pair in group}
    return Slowdown(
        jobs=tuple(SlowerJob(pair.head.job.id, pair.seconds, pair.base_seconds) for pair in slower),
        ratio=sum(pair.seconds for pair in slower) / max(sum(pair.base_seconds for pair in slower), 1),
        condition=_condition(slower, [pair for pair in pairs if pair.head.job.id not in members]),
        cache=cache_use(pair.head for pair in slower),
        base_cache=cache_use(pair.base for pair in slower),
    )
