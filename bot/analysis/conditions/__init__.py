"""The shortest description, over the matrix's axes, of the jobs that have some failure or slowdown."""

from collections.abc import Iterator, Sequence
from functools import cache

from bot.analysis.conditions import wording
from bot.analysis.conditions.formulas import Dimension, Term, dimensions_of, selected, union
from bot.analysis.conditions.search import MOST_TERMS, ExactSearch, opened
from bot.analysis.conditions.significance import Nature, Significance, is_settled
from bot.model.diagnosis import Condition
from bot.model.result import Axes

__all__ = ["EVERYWHERE", "Matrix", "Nature"]

EVERYWHERE = "every configuration"
# An exact formula longer than this, with a term for just one job, loses to a short one with an exception.
_MOST_TRUSTED_CLAUSES = 4
_MOST_PASSING_TERMS = 2


class Matrix:
    """A run's configurations, indexed once. A set of them is an int, in which bit `i` is the `i`th."""

    def __init__(self, configurations: Sequence[Axes]) -> None:
        self.dimensions = dimensions_of(configurations)
        self.condition = cache(self._condition)  # Many causes share their jobs.

    def _condition(
        self,
        having: int,
        lacking: int,
        unfinished: int = 0,
        exempt: int = 0,
        ignored: frozenset[str] = frozenset(),
        nature: Nature = Nature.REPEATABLE,
    ) -> Condition | None:
        """What separates the jobs `having` a failure from comparable jobs `lacking` it, if they settle that.

        `unfinished` jobs stopped before they could show it. `exempt` jobs could never have it, such as
        those that do not run the test. The `ignored` axes are left out.
        """
        count, jobs = having.bit_count(), having | lacking
        if not having or (count == 1 and not lacking):
            return None
        usable = [dimension for dimension in self.dimensions if dimension.axis not in ignored]
        dimensions = [dimension for dimension in usable if dimension.varies(jobs)]
        formula = _best_formula(dimensions, having, lacking, nature) if lacking else [()]
        if not formula or not is_settled(formula, usable, having, lacking, unfinished):
            return None
        if not lacking:
            return Condition(EVERYWHERE, True, ({},), count, count)
        formula = [wording.most_telling(term, dimensions, jobs) for term in formula]
        matching = union(map(selected, formula)) & jobs
        not_passing = matching | having | unfinished | exempt
        return Condition(
            text=wording.formula_text(formula, dimensions, jobs),
            exact=matching == having,
            any_of=wording.any_of(formula),
            failing=(matching & having).bit_count(),
            matching=matching.bit_count(),
            passing_text=self._passing_text(formula, lacking & ~matching, not_passing),
        )

    def _passing_text(self, formula: Sequence[Term], passing: int, others: int) -> str | None:
        """Names just the passing jobs: by values where it can, then by terms, and it counts the rest."""
        dimensions = [dimension for dimension in self.dimensions if dimension.varies(passing | others)]
        values = wording.passing_values(formula, dimensions, passing, others)
        rest = passing & ~union(clause.jobs for clause in values)
        formulas = ExactSearch(dimensions, rest, others).shortest(_MOST_PASSING_TERMS) if rest else []
        terms = min(formulas, key=_complexity, default=[])
        return wording.passing_text(values, terms, 0 if terms else rest.bit_count())


def _complexity(formula: Sequence[Term]) -> tuple[int, int]:
    return sum(map(len, formula)), sum(clause.is_vague for term in formula for clause in term)


def _best_formula(dimensions: Sequence[Dimension], having: int, lacking: int, nature: Nature) -> list[Term]:
    evidence = Significance(dimensions, having, lacking, nature)
    # Where chance may be at work, a term must rest on three jobs on average. That ends most searches early.
    most_terms = (
        MOST_TERMS if nature is Nature.REPEATABLE else min(max(having.bit_count() // 3, 1), MOST_TERMS)
    )
    supported = list(filter(evidence.supports, ExactSearch(dimensions, having, lacking).shortest(most_terms)))
    # A list of values can be shorter than "gcc 15", which names two axes, and yet prove nothing.
    versions = (clause for each in dimensions if each.compiler for clause in each.plain_clauses())
    plain: Iterator[list[Term]] = (
        [(clause,)] for clause in versions if clause.jobs & (having | lacking) == having
    )
    exact: list[Term] = min(
        supported or filter(evidence.supports, plain),
        key=lambda formula: (_complexity(formula), -evidence.saving(formula)),
        default=[],
    )
    has_stray = any((selected(term) & having).bit_count() == 1 for term in exact)
    if exact and not (has_stray and sum(map(len, exact)) > _MOST_TRUSTED_CLAUSES):
        return exact
    near = evidence.near_term()
    return [opened(near)] if near else exact
