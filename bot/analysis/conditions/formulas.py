"""What a condition is made of: a formula is terms joined by "or", and a term is clauses joined by "and".

A set of jobs is an int, in which bit `i` stands for job `i`.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import reduce
from itertools import accumulate
from operator import and_, or_

from msgspec import Struct

from bot.model.axes import MAIN_AXES, value_order
from bot.model.result import Axes

COMPILER = "compiler"
VERSION = "compiler_version"

_NUMBER = re.compile(r"\d+(?>(?:\.\d+)*)")
_READING_ORDER = ("project", COMPILER, VERSION, "std", "cuda", "rocm")
# On an axis with more words than this, a clause names one word. Subsets of many would fit any set of jobs.
_FEW_VALUES = 6


def union(masks: Iterable[int]) -> int:
    return reduce(or_, masks, 0)


def mask_of(chosen: Iterable[bool]) -> int:
    """From one answer for each job."""
    return union(1 << index for index, is_chosen in enumerate(chosen) if is_chosen)


def lowest(mask: int) -> int:
    return mask & -mask


def members(mask: int) -> Iterator[int]:
    """Each job of the set, as a set of one."""
    while mask:
        yield (job := lowest(mask))
        mask ^= job


def indexes(mask: int) -> Iterator[int]:
    return (member.bit_length() - 1 for member in members(mask))


class Dimension:
    """Values that can be compared: the numbers of one axis, its words, or one compiler's versions."""

    def __init__(self, axis: str, compiler: str, ordered: bool, jobs: dict[str, int]) -> None:
        self.axis = axis
        self.compiler = compiler
        self.ordered = ordered
        self.values = sorted(jobs, key=lambda value: (value_order(axis, value), value))
        self.masks = [jobs[value] for value in self.values]
        self._below = [0, *accumulate(self.masks, or_)]
        self.stated = self._below[-1]

    def position(self, job: int) -> int:
        """Where the value of this one job, which must have one, stands in `values`."""
        return bisect_left(self._below, True, key=lambda below: bool(below & job)) - 1

    def positions(self, jobs: int) -> tuple[int, ...]:
        return tuple(position for position, mask in enumerate(self.masks) if mask & jobs)

    def varies(self, jobs: int) -> bool:
        return bool(self.stated & jobs) and all(jobs & ~mask for mask in self.masks)

    def plain_clauses(self) -> Iterator["Clause"]:
        """Each value, and each range that reaches one end."""
        size = len(self.values)
        yield from (Clause(self, (position,)) for position in range(size))
        for cut in range(2, size if self.ordered else 0):
            yield Clause(self, tuple(range(cut)))
            yield Clause(self, tuple(range(size - cut, size)))

    def around(self, jobs: int) -> int:
        """The jobs that every clause on this dimension selects if it selects these."""
        if jobs & ~self.stated:
            return -1
        if self.ordered:
            first = bisect_left(self._below, True, key=lambda below: bool(below & jobs)) - 1
            return (
                self._below[bisect_left(self._below, True, key=lambda below: not jobs & ~below)]
                ^ self._below[first]
            )
        if len(self.values) <= _FEW_VALUES:
            return union(mask for mask in self.masks if mask & jobs)
        own = self.masks[self.position(lowest(jobs))]
        return self.stated if jobs & ~own else own

    def widest_without(self, kept: int, job: int) -> int:
        """The jobs of the loosest clause that accepts the value at `kept` and rejects this job."""
        if not job & self.stated:
            return self.stated
        dropped = self.position(job)
        if self.ordered:
            return self._below[dropped] if kept < dropped else self.stated ^ self._below[dropped + 1]
        return self.stated ^ self.masks[dropped] if len(self.values) <= _FEW_VALUES else self.masks[kept]

    def tightest(self, jobs: int) -> "Clause":
        """The narrowest clause that accepts these jobs."""
        found = self.positions(jobs)
        return Clause(self, tuple(range(found[0], found[-1] + 1)) if self.ordered else found)


class Clause(Struct, frozen=True):
    """An axis has one of some values. A job that does not state the axis passes no clause on it."""

    dimension: Dimension
    positions: tuple[int, ...]

    @property
    def jobs(self) -> int:
        return union(self.dimension.masks[position] for position in self.positions)

    @property
    def values(self) -> tuple[str, ...]:
        return tuple(self.dimension.values[position] for position in self.positions)

    @property
    def is_range(self) -> bool:
        return self.dimension.ordered and self.positions[-1] - self.positions[0] + 1 == len(self.positions)

    @property
    def is_vague(self) -> bool:
        """Whether it asks only that the axis be stated."""
        return len(self.positions) == len(self.dimension.values) > 1

    @property
    def is_simple(self) -> bool:
        return self.is_range or len(self.positions) == 1

    @property
    def is_plain(self) -> bool:
        """One value, or all from some version up or down: the shape that real faults have."""
        reaches_an_end = self.positions[0] == 0 or self.positions[-1] == len(self.dimension.values) - 1
        return len(self.positions) == 1 or (self.is_range and reaches_an_end)


Term = tuple[Clause, ...]  # Holds where all of its clauses do.


def selected(term: Iterable[Clause]) -> int:
    return reduce(and_, (clause.jobs for clause in term), -1)


def hull(dimensions: Iterable[Dimension], jobs: int) -> int:
    """The jobs that every term selects if it selects these."""
    return reduce(and_, (dimension.around(jobs) for dimension in dimensions), -1)


def dimensions_of(configurations: Sequence[Axes]) -> list[Dimension]:
    """Our axes in the order in which people name them, and then the others in the workflow file's order."""
    by_value: dict[tuple[str, str, str], int] = defaultdict(int)
    for index, axes in enumerate(configurations):
        for axis, value in axes.items():
            if axis != VERSION or COMPILER in axes:
                by_value[axis, axes[COMPILER] if axis == VERSION else "", value] |= 1 << index
    groups: dict[tuple[str, str, bool], dict[str, int]] = defaultdict(dict)
    for (axis, compiler, value), jobs in by_value.items():
        groups[axis, compiler, bool(_NUMBER.fullmatch(value))][value] = jobs
    ordered = dict.fromkeys([*_READING_ORDER, *sorted(MAIN_AXES), *(axis for axis, _, _ in groups)])
    place = {axis: number for number, axis in enumerate(ordered)}
    order = sorted(groups, key=lambda key: (place[key[0]], key))
    return [Dimension(*key, groups[key]) for key in order]
