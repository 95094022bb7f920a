"""Tells a change from noise. A change is the logarithm of head time over base time."""

from collections.abc import Sequence
from statistics import fmean, median
from typing import NamedTuple

FEWEST_SAMPLES = 8  # Fewer changes say nothing about noise.
_MAD_TO_DEVIATION = 1.4826
# Halves of one bell curve lie about 2.3 of their own deviations apart, and those of a flat spread 2.7.
_DISTINCT_HALVES = 4


class Noise(NamedTuple):
    centre: float  # The change that most samples share.
    deviation: float


def measure_noise(changes: Sequence[float]) -> Noise:
    """Medians ignore a few slower samples. Where about half are slower, each half is measured by itself."""
    mean = fmean(changes)
    lower, upper = [c for c in changes if c <= mean], [c for c in changes if c > mean]
    if lower and upper:
        within = _deviation(lower, upper)
        if median(upper) - median(lower) > _DISTINCT_HALVES * within:
            return Noise(median(upper if len(upper) > len(lower) else lower), within)
    return Noise(median(changes), _deviation(changes))


def _deviation(*groups: Sequence[float]) -> float:
    centred = zip(groups, map(median, groups), strict=True)
    return _MAD_TO_DEVIATION * median(abs(change - centre) for group, centre in centred for change in group)
