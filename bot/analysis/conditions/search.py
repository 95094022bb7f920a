"""Finds the shortest formulas that select all failing jobs and no passing one."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from msgspec import Struct

from bot.analysis.conditions.formulas import (
    COMPILER,
    Clause,
    Dimension,
    Term,
    hull,
    lowest,
    members,
    selected,
)

# Past these sizes a condition is no easier to read than the list of jobs.
MOST_TERMS = 4
_MOST_AXES = 8
_MOST_AXES_IN_TERM = 5
# These bound the time for a matrix of very many axes; the search then gives what it has.
_MOST_STEPS = 5_000
_MOST_STATES_FOR_A_JOB = 3_000


class _Candidate(Struct, frozen=True):
    """A candidate term: it selects these failing jobs, and no passing one."""

    dimensions: frozenset[Dimension]
    length: int
    failing: int

    def beats(self, other: "_Candidate") -> bool:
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
        self._candidates: dict[int, list[_Candidate]] = {}
        self._steps = 0

    def shortest(self, most_terms: int = MOST_TERMS) -> list[list[Term]]:
        """The formulas that name the fewest axes; none if there is no short one."""
        if self._is_scattered(most_terms):
            return []
        for length in range(1, _MOST_AXES + 1):
            if covers := list(self._covers(self._having, length, most_terms)):
                return [_merged(_trimmed(map(self._term, cover), self._having)) for cover in covers]
        return []

    def _is_scattered(self, most_terms: int) -> bool:
        """A quick proof that the search would fail: too many failing jobs each need a term of their own."""
        apart: list[int] = []
        for job in islice(members(self._having), 4 * MOST_TERMS):
            if all(hull(self._dimensions, job | other) & self._lacking for other in apart):
                apart.append(job)
        return len(apart) > most_terms

    def _covers(self, uncovered: int, length: int, terms: int) -> Iterator[tuple[_Candidate, ...]]:
        if not uncovered:
            yield ()
        elif length and terms and self._step():
            job = lowest(uncovered)
            if job not in self._candidates:
                self._candidates[job] = self._best_candidates(job)
            for candidate in self._candidates[job]:
                if candidate.length <= length:
                    for rest in self._covers(
                        uncovered & ~candidate.failing, length - candidate.length, terms - 1
                    ):
                        yield candidate, *rest

    def _best_candidates(self, job: int) -> list[_Candidate]:
        """The candidates that select this job, less those that a shorter or wider one beats."""
        best: list[_Candidate] = []
        for candidate in sorted(
            self._all_candidates(job),
            key=lambda candidate: (candidate.length, -candidate.failing.bit_count()),
        ):
            if not any(better.beats(candidate) for better in best):
                best.append(candidate)
        return best

    def _all_candidates(self, job: int) -> Iterator[_Candidate]:
        """Starts from all jobs, and adds clauses that keep this job and exclude one passing job at a time."""
        own = [(d, d.position(job)) for d in self._dimensions if job & d.stated]
        start: tuple[frozenset[Dimension], int] = (frozenset(), self._having | self._lacking)
        queue, seen = [start], {start}
        for used, jobs in queue:
            if not (passing := jobs & self._lacking):
                yield _Candidate(used, _length(used), jobs)
            elif len(seen) < _MOST_STATES_FOR_A_JOB and self._step():
                # The passing job most like this one can be excluded in the fewest ways.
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

    def _term(self, candidate: _Candidate) -> Term:
        versioned = any(dimension.compiler for dimension in candidate.dimensions)
        return tuple(
            dimension.tightest(candidate.failing)
            for dimension in self._dimensions
            if dimension in candidate.dimensions and not (versioned and dimension.axis == COMPILER)
        )

    def _step(self) -> bool:
        self._steps += 1
        return self._steps <= _MOST_STEPS


def _trimmed(formula: Iterable[Term], having: int) -> Iterator[Term]:
    """Drops the values that a simpler term already accounts for."""
    for term in sorted(formula, key=len):
        own = selected(term) & having
        having ^= own
        if own:
            yield tuple(clause if clause.is_range else clause.dimension.tightest(own) for clause in term)


def _merged(formula: Iterable[Term]) -> list[Term]:
    """Joins terms that differ on one axis only, opens their ranges, and puts the widest first."""
    terms: list[Term] = []
    for term in formula:
        for index, other in enumerate(terms):
            if [t.dimension for t in term] == [t.dimension for t in other] and len({*term} - {*other}) == 1:
                terms[index] = tuple(
                    Clause(ours.dimension, tuple(sorted({*ours.positions, *theirs.positions})))
                    for ours, theirs in zip(term, other, strict=True)
                )
                break
        else:
            terms.append(term)
    return sorted(map(opened, terms), key=lambda term: -selected(term).bit_count())


def opened(term: Term) -> Term:
    """Extends a range to one end where that adds no job, since `≤ 8` reads better than `7 or 8`."""
    clauses = list(term)
    for index, clause in enumerate(term):
        first, last, size = clause.positions[0], clause.positions[-1], len(clause.dimension.values)
        if clause.is_range and 0 < first < last < size - 1:
            for positions in (range(last + 1), range(first, size)):
                wider = [*clauses[:index], Clause(clause.dimension, tuple(positions)), *clauses[index + 1 :]]
                if selected(wider) == selected(clauses):
                    clauses = wider
                    break
    return tuple(clauses)
