"""What is followed from run to run, for the table of times and for the plots."""

from collections.abc import Callable, Sequence
from operator import attrgetter
from statistics import median
from typing import NamedTuple

from bot.model.trends import RunFigures
from bot.render import wording


class Measure(NamedTuple):
    title: str
    of: Callable[[RunFigures], float | None]
    write: Callable[[float], str]
    is_time: bool = True

    def values(self, runs: Sequence[RunFigures]) -> dict[int, float]:
        """By run. Those that were cut short are left out, unless all were."""
        known = {number: value for number, run in enumerate(runs) if (value := self.of(run)) is not None}
        return {number: value for number, value in known.items() if runs[number].is_whole} or known

    def median(self, runs: Sequence[RunFigures]) -> float | None:
        return median(values.values()) if (values := self.values(runs)) else None


MEASURES = (
    Measure("Wall time", attrgetter("wall_seconds"), wording.rough_duration),
    Measure("Job time", attrgetter("job_seconds"), wording.rough_duration),
    Measure("Queue time", attrgetter("queued_seconds"), wording.rough_duration),
    Measure("List price", attrgetter("usd"), wording.dollars, is_time=False),
)
