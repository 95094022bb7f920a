"""Puts a formula into words, and into the `any_of` form that programs read."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from bot.analysis.conditions.space import COMPILER, VERSION, Dimension, Term, Test, selected
from bot.matrix.values import value_label
from bot.text import count

_MOST_LISTED = 6


def any_of(formula: Sequence[Term]) -> tuple[dict[str, tuple[str, ...]], ...]:
    return tuple(dict(pair for test in term for pair in _axis_values(test)) for term in formula)


def formula_text(formula: Sequence[Term], dimensions: Sequence[Dimension], jobs: int) -> str:
    return ", or ".join(_term_text(term, dimensions, jobs) for term in formula)


def clear_values(
    formula: Sequence[Term], dimensions: Sequence[Dimension], passing: int, others: int
) -> list[Test]:
    """The values, on the formula's own axes, that only passing jobs have."""
    tested = {test.dimension for term in formula for test in term}
    versioned = any(dimension.compiler for dimension in tested)
    tests = [
        Test(dimension, tuple(sorted({*dimension.positions(passing)} - {*dimension.positions(others)})))
        for dimension in sorted(dimensions, key=lambda d: (d.axis != VERSION, d.axis != COMPILER))
        if dimension in tested or (versioned and dimension.axis == COMPILER)
    ]
    return [test for test in tests if 0 < len(_phrases(test)) <= _MOST_LISTED]


def passing_text(values: Sequence[Test], terms: Sequence[Term], more_jobs: int) -> str | None:
    phrases = [phrase for test in values for phrase in _phrases(test)]
    phrases += [count(more_jobs, "other job")] if more_jobs else []
    parts = [_listed(phrases, "and")] if phrases else []
    return ", and on ".join([*parts, *(_term_text(term, (), 0) for term in terms)]) or None


def _axis_values(test: Test) -> Iterator[tuple[str, tuple[str, ...]]]:
    if test.dimension.compiler:
        yield COMPILER, (test.dimension.compiler,)
    yield test.dimension.axis, test.values


def _term_text(term: Term, dimensions: Sequence[Dimension], jobs: int) -> str:
    parts = []
    for test in term:
        text = _test_text(test)
        if twins := [_test_text(twin) for twin in _twins(test, term, dimensions, jobs)]:
            text += f" (same jobs as {_listed(twins[:_MOST_LISTED], 'and')})"
        parts.append(text)
    first, *others = parts
    return f"{first} with {_listed(others, 'and')}" if others else first


def _twins(test: Test, term: Term, dimensions: Sequence[Dimension], jobs: int) -> Iterator[Test]:
    """Tests on other axes that could stand in for this one: the matrix cannot tell which matters."""
    chosen = selected(term) & jobs
    context = selected(other for other in term if other is not test) & jobs
    named = {axis for other in term for axis, _ in _axis_values(other)}
    for dimension in dimensions:
        axis = COMPILER if dimension.axis == VERSION else dimension.axis
        if axis not in named and not chosen & ~dimension.stated:
            twin = dimension.tightest(chosen)
            as_plain = not twin.is_vague and (twin.is_simple or len(twin.values) <= len(test.values))
            if as_plain and twin.jobs & context == chosen:
                named.add(axis)
                yield twin


def _test_text(test: Test) -> str:
    return _listed(_phrases(test), "or")


def _phrases(test: Test) -> list[str]:
    """One phrase for each range, and for each value that is in none."""
    dimension = test.dimension
    if not dimension.ordered:
        return [_label(dimension, value) for value in test.values]
    runs = groupby(enumerate(test.positions), key=lambda pair: pair[1] - pair[0])
    return [
        _label(dimension, text)
        for _, run in runs
        for text in _run_texts(dimension, [dimension.values[position] for _, position in run])
    ]


def _run_texts(dimension: Dimension, values: list[str]) -> list[str]:
    from_first, to_last = values[0] == dimension.values[0], values[-1] == dimension.values[-1]
    if len(values) > 1 and from_first != to_last:
        bound, sign, word = (values[-1], "≤", "earlier") if from_first else (values[0], "≥", "later")
        return [f"{bound} or {word}" if dimension.axis == "std" else f"{sign} {bound}"]
    return [f"{values[0]} to {values[-1]}"] if len(values) > 2 else values


def _label(dimension: Dimension, value: str) -> str:
    if dimension.compiler:
        return f"{dimension.compiler} {value}"
    if value == "default":
        return f"the default {dimension.axis}"
    label = value_label(dimension.axis, value)
    return f"{dimension.axis} {value}" if label == value and dimension.ordered else label


def _listed(phrases: Sequence[str], word: str) -> str:
    *others, last = phrases
    return f"{', '.join(others)} {word} {last}" if others else last
