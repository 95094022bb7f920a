"""Whether the jobs bear a formula out: it is unlikely to be chance, and no unfinished job could overturn it.

Any set of jobs can be named by a formula. A formula explains the set only if it takes fewer bits
to write than the plain list of those jobs, and random sets almost never allow that.
"""

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from math import factorial, lgamma, log, log2

from bot.analysis.conditions.formulas import Clause, Dimension, Term, hull, members, selected, union


class Nature(Enum):
    """How likely a failure is to strike jobs at random."""

    REPEATABLE = auto()  # Such as a compile error: the configuration decides.
    UNKNOWN = auto()  # Such as a test that may be flaky.
    RANDOM = auto()  # Such as a timeout, a fault of the machine or a known flake.


# The bits that a formula must save. Each bit halves the share of random sets that get a condition.
_MARGINS = {Nature.REPEATABLE: 0, Nature.UNKNOWN: 4, Nature.RANDOM: 6}
_NEAR_MARGIN = 10  # For a formula with exceptions.
_FEW_JOBS = 2  # A term that selects so few jobs is easily chance.
# A formula with exceptions must still be mostly right, in both directions.
_LEAST_COVERED = 0.9
_LEAST_FAILING = 0.75
_MOST_NEAR_CLAUSES = 3


def choice_bits(total: int, chosen: int) -> float:
    return (lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)) / log(2)


def _subset_bits(total: int, chosen: int) -> float:
    """The bits to give a subset's size and then its members."""
    return log2(total + 1) + choice_bits(total, chosen)


def _clause_bits(clause: Clause) -> float:
    values = len(clause.dimension.values)
    if clause.is_range:
        return log2(max(values * (values + 1) / 2 - 1, 1))
    return log2(max(values - 1, 1)) + choice_bits(values, len(clause.positions))


class Significance:
    def __init__(self, dimensions: Sequence[Dimension], having: int, lacking: int, nature: Nature) -> None:
        self._nature = nature
        self._dimensions = dimensions
        self._having = having
        self._jobs = having | lacking

    def saving(self, formula: Sequence[Term]) -> float:
        """Bits saved by giving the formula and its exceptions instead of the list."""
        inside = union(map(selected, formula)) & self._jobs
        exceptions = 0.0
        if inside != self._having:
            exceptions = self._list_bits(inside) + self._list_bits(self._jobs ^ inside)
        # The order of the terms carries no information.
        words = sum(map(self._term_bits, formula)) - log2(factorial(len(formula)))
        return round(self._list_bits(self._jobs) - exceptions - words, 6)  # So that ties are ties.

    def supports(self, exact: Sequence[Term]) -> bool:
        """A small matrix never saves bits, so the commonest shapes of real faults are taken without that."""
        clauses = [clause for term in exact for clause in term]
        repeatable, many = self._nature is Nature.REPEATABLE, self._having.bit_count() > _FEW_JOBS
        if (
            len(clauses) == 1
            and clauses[0].is_simple
            and (repeatable or (many and self._nature is Nature.UNKNOWN))
        ):
            return True
        plain = all(clause.is_plain for clause in clauses)
        if repeatable and many and plain and len(clauses) == len(exact) == 2:
            return True
        thin = any((selected(term) & self._having).bit_count() <= _FEW_JOBS for term in exact)
        doubtful = repeatable and thin and (len(exact) > 1 or not plain)
        return self.saving(exact) > _MARGINS[Nature.UNKNOWN if doubtful else self._nature]

    def near_term(self) -> Term | None:
        """A term that is right but for a few jobs, built by adding the best clause each time."""
        clauses = list(self._broad_clauses())
        narrowest = selected(clauses) & self._jobs
        if (
            _LEAST_FAILING * (narrowest & ~self._having).bit_count()
            > (1 - _LEAST_FAILING) * self._having.bit_count()
        ):
            return None  # Even all the clauses together select too many passing jobs.
        term: Term = ()
        for _ in range(_MOST_NEAR_CLAUSES):
            used = {clause.dimension.axis for clause in term}
            longer = [(*term, clause) for clause in clauses if clause.dimension.axis not in used]
            best = max(longer, key=lambda candidate: self.saving([candidate]), default=term)
            if term and self.saving([best]) <= self.saving([term]):
                break
            term = best
        inside = selected(term) & self._jobs
        failing = (inside & self._having).bit_count()
        if failing < max(_LEAST_COVERED * self._having.bit_count(), _LEAST_FAILING * inside.bit_count()):
            return None
        term = tuple(sorted(term, key=lambda clause: self._dimensions.index(clause.dimension)))
        return term if term and self.saving([term]) >= _NEAR_MARGIN else None

    def _broad_clauses(self) -> Iterator[Clause]:
        """For each dimension, the narrowest clauses that keep all failing jobs, or nearly all."""
        strays = (1 - _LEAST_COVERED) * self._having.bit_count()
        for dimension in self._dimensions:
            common = union(mask for mask in dimension.masks if (mask & self._having).bit_count() > strays)
            for kept in dict.fromkeys((dimension.stated & self._having, common & self._having)):
                if (self._having ^ kept).bit_count() <= strays:
                    yield dimension.tightest(kept)

    def _list_bits(self, jobs: int) -> float:
        return _subset_bits(jobs.bit_count(), (jobs & self._having).bit_count())

    def _term_bits(self, term: Term) -> float:
        """The bits to say whether another term follows, and this one's axes and values."""
        axes = len(self._dimensions)
        return 1 + log2(axes) + choice_bits(axes, len(term)) + sum(map(_clause_bits, term))


def is_settled(
    formula: Sequence[Term], dimensions: Sequence[Dimension], having: int, lacking: int, unfinished: int
) -> bool:
    """Whether every narrower or wider term that fits the finished jobs says the same of the unfinished ones.

    With gcc 9 failed, gcc 10 cancelled and clang passed, both `gcc 9` and `gcc` fit, so neither is settled.
    """
    groups = [selected(term) & having for term in formula]
    inside = union(map(selected, formula))
    if unfinished & inside & ~union(hull(dimensions, group) for group in groups):
        return False
    return all(
        hull(dimensions, group | job) & lacking & ~inside
        for job in members(unfinished & ~inside)
        for group in groups
    )
