"""The shortest description, over the axes, of the jobs that have some trait."""

from collections.abc import Container, Iterable, Iterator, Sequence

from bot.analysis.conditions import wording
from bot.analysis.conditions.evidence import Evidence
from bot.analysis.conditions.exact import ExactSearch
from bot.analysis.conditions.space import Dimension, Term, Test, dimensions_of, selected, union
from bot.model.diagnosis import Condition
from bot.model.result import Axes

EVERYWHERE = "every configuration"
# Where a longer exact formula spells out one stray job, a short inexact one says more.
_MOST_TRUSTED_TESTS = 4


def find_condition(having: Sequence[Axes], lacking: Sequence[Axes]) -> Condition | None:
    """What separates jobs with a trait from comparable jobs without it. None if they are scattered."""
    first, everyone = (1 << len(having)) - 1, (1 << len(having) + len(lacking)) - 1
    return Matrix([*having, *lacking]).condition(first, everyone ^ first)


class Matrix:
    """Configurations indexed once, for many questions. Sets of them are ints: bit `i` is the `i`th."""

    def __init__(self, configurations: Sequence[Axes]) -> None:
        self._dimensions = dimensions_of(configurations)

    def condition(self, having: int, lacking: int, ignored: Container[str] = ()) -> Condition | None:
        count, jobs = having.bit_count(), having | lacking
        if not having or not lacking:
            return Condition(EVERYWHERE, True, ({},), count, count) if count > 1 else None
        dimensions = [d for d in self._dimensions if d.axis not in ignored and _varies(d, jobs)]
        formula = _best_formula(dimensions, having, lacking)
        if not formula:
            return None
        formula = [_opened(term) for term in formula]
        matching = union(map(selected, formula)) & jobs
        return Condition(
            text=wording.formula_text(formula, dimensions, jobs),
            exact=matching == having,
            any_of=wording.any_of(formula),
            failing=(matching & having).bit_count(),
            matching=matching.bit_count(),
            passing_text=wording.passing_text(formula, dimensions, having, lacking),
        )


def _varies(dimension: Dimension, jobs: int) -> bool:
    return bool(dimension.stated & jobs) and all(jobs & ~mask for mask in dimension.masks)


def _best_formula(dimensions: Sequence[Dimension], having: int, lacking: int) -> list[Term]:
    evidence = Evidence(dimensions, having, lacking)
    shortest = (_merged(_trimmed(f, having)) for f in ExactSearch(dimensions, having, lacking).shortest())
    exact = min(
        filter(evidence.supports, shortest),
        key=lambda formula: (
            sum(map(len, formula)),
            sum(test.is_vague for term in formula for test in term),
            -evidence.saving(formula),
        ),
        default=[],
    )
    has_stray = any((selected(term) & having).bit_count() == 1 for term in exact)
    if exact and not (has_stray and sum(map(len, exact)) > _MOST_TRUSTED_TESTS):
        return exact
    near = evidence.near_term()
    return [near] if near else exact


def _trimmed(formula: Sequence[Term], having: int) -> Iterator[Term]:
    """Drops the values that a simpler term already accounts for."""
    for term in sorted(formula, key=len):
        own = selected(term) & having
        having ^= own
        if own:
            yield tuple(test if test.is_range else test.dimension.tightest(own) for test in term)


def _merged(formula: Iterable[Term]) -> list[Term]:
    """Joins terms that differ on one axis only, and puts the widest first."""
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
    return sorted(terms, key=lambda term: -selected(term).bit_count())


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
