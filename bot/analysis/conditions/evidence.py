"""Tells a pattern from chance by description length.

Any set of jobs can be named by a formula. A formula explains the set only if it takes fewer bits
to write than the plain list of those jobs, and random sets almost never allow that.
"""

from collections.abc import Iterator, Sequence
from math import factorial, lgamma, log, log2

from bot.analysis.conditions.space import Dimension, Term, Test, selected, union

# Bits that a doubtful formula, and an inexact one, must save.
# Each one halves the share of random sets that get through.
_DOUBT_MARGIN = 4
_NEAR_MARGIN = 10
_FEW_JOBS = 2  # A term that so few jobs bear out is easily chance.
# A formula with exceptions must still be mostly right, in both directions.
_LEAST_COVERED = 0.9
_LEAST_FAILING = 0.75
_MOST_NEAR_TESTS = 3


def _choice_bits(total: int, chosen: int) -> float:
    return (lgamma(total + 1) - lgamma(chosen + 1) - lgamma(total - chosen + 1)) / log(2)


def _subset_bits(total: int, chosen: int) -> float:
    """To say how many, and then which."""
    return log2(total + 1) + _choice_bits(total, chosen)


def _test_bits(test: Test) -> float:
    values = len(test.dimension.values)
    if test.is_range:
        return log2(max(values * (values + 1) / 2 - 1, 1))
    return log2(max(values - 1, 1)) + _choice_bits(values, len(test.positions))


class Evidence:
    def __init__(self, dimensions: Sequence[Dimension], having: int, lacking: int, erratic: bool) -> None:
        self._erratic = erratic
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
        """One value or range is worth saying, and often two: a small matrix could never prove even that."""
        tests = [test for term in exact for test in term]
        if len(tests) == 1 and tests[0].is_simple:
            return True
        plain = all(test.is_plain for test in tests) and not self._erratic
        if plain and len(tests) == len(exact) == 2 < self._having.bit_count():
            return True
        thin = any((selected(term) & self._having).bit_count() <= _FEW_JOBS for term in exact)
        doubtful = self._erratic or (thin and (len(exact) > 1 or not plain))
        return self.saving(exact) > (_DOUBT_MARGIN if doubtful else 0)

    def near_term(self) -> Term | None:
        """A conjunction that is right but for a few jobs, grown one best test at a time."""
        tests = list(self._broad_tests())
        term: Term = ()
        for _ in range(_MOST_NEAR_TESTS):
            used = {test.dimension.axis for test in term}
            longer = [(*term, test) for test in tests if test.dimension.axis not in used]
            best = max(longer, key=lambda candidate: self.saving([candidate]), default=term)
            if term and self.saving([best]) <= self.saving([term]):
                break
            term = best
        inside = selected(term) & self._jobs
        failing = (inside & self._having).bit_count()
        if failing < max(_LEAST_COVERED * self._having.bit_count(), _LEAST_FAILING * inside.bit_count()):
            return None
        term = tuple(sorted(term, key=lambda test: self._dimensions.index(test.dimension)))
        return term if term and self.saving([term]) >= _NEAR_MARGIN else None

    def _broad_tests(self) -> Iterator[Test]:
        """For each dimension, the tests that keep nearly all failing jobs, with or without strays."""
        strays = (1 - _LEAST_COVERED) * self._having.bit_count()
        for dimension in self._dimensions:
            common = union(mask for mask in dimension.masks if (mask & self._having).bit_count() > strays)
            for kept in dict.fromkeys((dimension.stated & self._having, common & self._having)):
                if (self._having ^ kept).bit_count() <= strays:
                    yield dimension.tightest(kept)

    def _list_bits(self, jobs: int) -> float:
        return _subset_bits(jobs.bit_count(), (jobs & self._having).bit_count())

    def _term_bits(self, term: Term) -> float:
        """Whether another term follows, how many axes it tests, which, and for what values."""
        axes = len(self._dimensions)
        return 1 + log2(axes) + _choice_bits(axes, len(term)) + sum(map(_test_bits, term))
