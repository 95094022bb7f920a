"""Finds the shortest unions of conjunctions that select all failing jobs and no passing one."""

from collections.abc import Iterator, Sequence

from msgspec import Struct

from bot.analysis.conditions.space import COMPILER, Dimension, Term, lowest

# Past these sizes a condition is no easier to read than the list of jobs.
_MOST_TERMS = 4
_MOST_AXES = 8
_MOST_AXES_IN_TERM = 5
# These bound the time for a matrix of very many axes; the search then gives what it has.
_MOST_STEPS = 5_000
_MOST_STATES_FOR_A_JOB = 3_000


class _Box(Struct, frozen=True):
    """A conjunction that holds for no passing job."""

    dimensions: frozenset[Dimension]
    length: int
    failing: int

    def beats(self, other: "_Box") -> bool:
        as_good = self.length <= other.length and not other.failing & ~self.failing
        return as_good and (self.length, self.failing) != (other.length, other.failing)


def _length(dimensions: frozenset[Dimension]) -> int:
    """How many axes they name. A version names its compiler too."""
    return len({d.axis for d in dimensions} | {COMPILER for d in dimensions if d.compiler})


class ExactSearch:
    def __init__(self, dimensions: Sequence[Dimension], having: int, lacking: int) -> None:
        self._dimensions = dimensions
        self._having = having
        self._lacking = lacking
        self._boxes: dict[int, list[_Box]] = {}
        self._steps = 0

    def shortest(self, most_terms: int = _MOST_TERMS) -> list[list[Term]]:
        """The formulas that name the fewest axes; none if there is no short one."""
        if self._is_scattered(most_terms):
            return []
        for length in range(1, _MOST_AXES + 1):
            if covers := list(self._covers(self._having, length, most_terms)):
                return [[self._term(box) for box in cover] for cover in covers]
        return []

    def _is_scattered(self, most_terms: int) -> bool:
        """Whether too many failing jobs each need a term of their own. It saves the search."""
        apart: list[int] = []
        rest = self._having
        for _ in range(4 * _MOST_TERMS):
            if not rest:
                break
            rest ^= (job := lowest(rest))
            if all(self._hull(job, other) & self._lacking for other in apart):
                apart.append(job)
        return len(apart) > most_terms

    def _hull(self, job: int, other: int) -> int:
        """The jobs that any conjunction selects if it selects these two."""
        hull = -1
        for dimension in self._dimensions:
            if job & dimension.stated and other & dimension.stated:
                low, high = sorted((dimension.position(job), dimension.position(other)))
                ends = dimension.masks[low] | dimension.masks[high]
                hull &= dimension.span(low, high) if dimension.ordered else ends
        return hull

    def _covers(self, uncovered: int, length: int, terms: int) -> Iterator[tuple[_Box, ...]]:
        if not uncovered:
            yield ()
        elif length and terms and self._step():
            job = lowest(uncovered)
            if job not in self._boxes:
                self._boxes[job] = self._best_boxes(job)
            for box in self._boxes[job]:
                if box.length <= length:
                    for rest in self._covers(uncovered & ~box.failing, length - box.length, terms - 1):
                        yield box, *rest

    def _best_boxes(self, job: int) -> list[_Box]:
        """Those around this job that no other beats."""
        best: list[_Box] = []
        for box in sorted(self._all_boxes(job), key=lambda box: (box.length, -box.failing.bit_count())):
            if not any(better.beats(box) for better in best):
                best.append(box)
        return best

    def _all_boxes(self, job: int) -> Iterator[_Box]:
        """Start from every job, and shut out one passing job after another in each way possible."""
        own = [(d, d.position(job)) for d in self._dimensions if job & d.stated]
        start: tuple[frozenset[Dimension], int] = (frozenset(), self._having | self._lacking)
        queue, seen = [start], {start}
        for used, jobs in queue:
            if not (passing := jobs & self._lacking):
                yield _Box(used, _length(used), jobs)
            elif len(seen) < _MOST_STATES_FOR_A_JOB and self._step():
                # The passing job most like ours leaves the fewest ways to shut it out.
                for dimension, position in own:
                    passing = passing & dimension.masks[position] or passing
                intruder = lowest(passing)
                for dimension, position in own:
                    if intruder & dimension.masks[position]:
                        continue
                    state = (used | {dimension}, jobs & dimension.widest_without(position, intruder))
                    if state not in seen and _length(state[0]) <= _MOST_AXES_IN_TERM:
                        seen.add(state)
                        queue.append(state)

    def _term(self, box: _Box) -> Term:
        versioned = any(dimension.compiler for dimension in box.dimensions)
        return tuple(
            dimension.tightest(box.failing)
            for dimension in self._dimensions
            if dimension in box.dimensions and not (versioned and dimension.axis == COMPILER)
        )

    def _step(self) -> bool:
        self._steps += 1
        return self._steps <= _MOST_STEPS
