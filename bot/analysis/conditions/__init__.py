"""The shortest description, over the axes, of the jobs that have some trait."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache

from bot.analysis.conditions import wording
from bot.analysis.conditions.evidence import Evidence
from bot.analysis.conditions.exact import ExactSearch
from bot.analysis.conditions.space import Dimension, Term, Test, dimensions_of, selected, union
from bot.model.diagnosis import Condition
from bot.model.result import Axes

EVERYWHERE = "every configuration"
# Where a longer exact formula spells out one stray job, a short inexact one says more.
_MOST_TRUSTED_TESTS = 4
_MOST_PASSING_TERMS = 2


def find_condition(having: Sequence[Axes], lacking: Sequence[Axes]) -> Condition | None:
    """What separates jobs with a trait from comparable jobs without it. None if they are scattered."""
    first, everyone = (1 << len(having)) - 1, (1 << len(having) + len(lacking)) - 1
    return Matrix([*having, *lacking]).condition(first, everyone ^ first)


class Matrix:
    """Configurations indexed once, for many questions. Sets of them are ints: bit `i` is the `i`th."""

    def __init__(self, configurations: Sequence[Axes]) -> None:
        self._dimensions = dimensions_of(configurations)
        self.condition = cache(self._condition)  # Many causes share their jobs.

    def _condition(
        self,
        having: int,
        lacking: int,
        untold: int = 0,
        ignored: frozenset[str] = frozenset(),
        erratic: bool = False,
    ) -> Condition | None:
        """`untold` jobs are comparable but gave no evidence. An `erratic` trait often comes by chance."""
        count, jobs = having.bit_count(), having | lacking
        if not having or not lacking:
            return Condition(EVERYWHERE, True, ({},), count, count) if count > 1 else None
        dimensions = [d for d in self._dimensions if d.axis not in ignored and _varies(d, jobs)]
        formula = _best_formula(dimensions, having, lacking, erratic)
        if not formula:
            return None
        matching = union(map(selected, formula)) & jobs
        return Condition(
            text=wording.formula_text(formula, dimensions, jobs),
            exact=matching == having,
            any_of=wording.any_of(formula),
            failing=(matching & having).bit_count(),
            matching=matching.bit_count(),
            passing_text=self._passing_text(formula, lacking & ~matching, matching | having | untold),
        )

    def _passing_text(self, formula: Sequence[Term], passing: int, others: int) -> str | None:
        """Covers all the passing jobs and none of the others: by values, then by terms, then by count."""
        dimensions = [d for d in self._dimensions if _varies(d, passing | others)]
        values = wording.clear_values(formula, dimensions, passing, others)
        rest = passing & ~union(test.jobs for test in values)
        formulas = ExactSearch(dimensions, rest, others).shortest(_MOST_PASSING_TERMS) if rest else []
        terms = min(map(_merged, formulas), key=_clumsiness, default=[])
        return wording.passing_text(values, terms, 0 if terms else rest.bit_count())


def _varies(dimension: Dimension, jobs: int) -> bool:
    return bool(dimension.stated & jobs) and all(jobs & ~mask for mask in dimension.masks)


def _clumsiness(formula: Sequence[Term]) -> tuple[int, int]:
    return sum(map(len, formula)), sum(test.is_vague for term in formula for test in term)


def _best_formula(dimensions: Sequence[Dimension], having: int, lacking: int, erratic: bool) -> list[Term]:
    evidence = Evidence(dimensions, having, lacking, erratic)
    shortest = (_merged(_trimmed(f, having)) for f in ExactSearch(dimensions, having, lacking).shortest())
    exact = min(
        filter(evidence.supports, shortest),
        key=lambda formula: (_clumsiness(formula), -evidence.saving(formula)),
        default=[],
    )
    has_stray = any((selected(term) & having).bit_count() == 1 for term in exact)
    if exact and not (has_stray and sum(map(len, exact)) > _MOST_TRUSTED_TESTS):
        return exact
    near = evidence.near_term()
    return [_opened(near)] if near else exact


def _trimmed(formula: Sequence[Term], having: int) -> Iterator[Term]:
    """Drops the values that a simpler term already accounts for."""
    for term in sorted(formula, key=len):
        own = selected(term) & having
        having ^= own
        if own:
            yield tuple(test if test.is_range else test.dimension.tightest(own) for test in term)


def _merged(formula: Iterable[Term]) -> list[Term]:
    """Joins terms that differ on one axis only, opens their ranges, and puts the widest first."""
    terms: list[Term] = []
    for term in formula:
        for index, other in enumerate(terms):
            if [t.dimension for t in term] == [t.dimension for t in other] and len({*term} - {*other}) == 1:
                terms[index] = tuple(
                    Test(ours.dimension, tuple(sorted({*ours.positions, *theirs.positions})))
                    for ours, theirs in zip(term, other, strict=True)
                )
                break
        else:
            terms.append(term)
    return sorted(map(_opened, terms), key=lambda term: -selected(term).bit_count())


def _opened(term: Term) -> Term:
    """Runs a range out to one end where that adds no job, since `≤ 8` reads better than `7 or 8`."""
    tests = list(term)
    for index, test in enumerate(term):
        first, last, size = test.positions[0], test.positions[-1], len(test.dimension.values)
        if test.is_range and 0 < first < last < size - 1:
            for positions in (range(last + 1), range(first, size)):
                wider = [*tests[:index], Test(test.dimension, tuple(positions)), *tests[index + 1 :]]
                if selected(wider) == selected(tests):
                    tests = wider
                    break
    return tuple(tests)
