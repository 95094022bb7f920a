"""Puts a formula into words, and into the `any_of` form that programs read."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from bot.analysis.conditions.formulas import COMPILER, VERSION, Clause, Dimension, Term, selected
from bot.model.axes import UNSET, value_label
from bot.text import count

_MOST_LISTED = 6
# Their values are words from job names, such as `lint` or `compilers`, which read badly as bare words.
_KINDS_OF_JOB = ("stage", "project")
_LONG_CLAUSE = 28


def any_of(formula: Sequence[Term]) -> tuple[dict[str, tuple[str, ...]], ...]:
    return tuple(dict(pair for clause in term for pair in _axis_values(clause)) for term in formula)


def formula_text(formula: Sequence[Term], dimensions: Sequence[Dimension], jobs: int) -> str:
    terms = [_term_text(term, dimensions, jobs) for term in formula]
    return ("; or " if any("," in term for term in terms) else ", or ").join(terms)


def most_telling(term: Term, dimensions: Sequence[Dimension], jobs: int) -> Term:
    """Replaces a long clause, such as an install command, by a shorter one that selects the same jobs."""
    for clause in term:
        if len(_clause_text(clause)) > _LONG_CLAUSE:
            best = min(
                [clause, *_twins(clause, term, dimensions, jobs)], key=lambda each: len(_clause_text(each))
            )
            term = tuple(best if each is clause else each for each in term)
    return term


def passing_values(
    formula: Sequence[Term], dimensions: Sequence[Dimension], passing: int, others: int
) -> list[Clause]:
    """The values, on the formula's own axes, that only passing jobs have."""
    tested = {clause.dimension for term in formula for clause in term}
    versioned = any(dimension.compiler for dimension in tested)
    clauses = [
        Clause(dimension, tuple(sorted({*dimension.positions(passing)} - {*dimension.positions(others)})))
        for dimension in sorted(dimensions, key=lambda d: (d.axis != VERSION, d.axis != COMPILER))
        if dimension in tested or (versioned and dimension.axis == COMPILER)
    ]
    return [clause for clause in clauses if 0 < len(_phrases(clause)) <= _MOST_LISTED]


def passing_text(values: Sequence[Clause], terms: Sequence[Term], more_jobs: int) -> str | None:
    phrases = [phrase for clause in values for phrase in _phrases(clause)]
    phrases += [count(more_jobs, "other job")] if more_jobs else []
    parts = [_listed(phrases, "and")] if phrases else []
    parts += [_term_text(term, (), 0) for term in terms]
    return ", and on ".join(filter(None, [", on ".join(parts[:-1]), *parts[-1:]])) or None


def _axis_values(clause: Clause) -> Iterator[tuple[str, tuple[str, ...]]]:
    if clause.dimension.compiler:
        yield COMPILER, (clause.dimension.compiler,)
    yield clause.dimension.axis, clause.values


def _term_text(term: Term, dimensions: Sequence[Dimension], jobs: int) -> str:
    """`gcc 12 with C++20 in “test” jobs`. A comma or an "either" shows how far each "or" reaches."""

    def text_of(clause: Clause) -> str:
        text = _clause_text(clause)
        twins = [_clause_text(twin) for twin in _twins(clause, term, dimensions, jobs)]
        twins = [twin for twin in twins if not _repeats(text, twin)][:_MOST_LISTED]
        return f"{text} (same jobs as {_listed(twins, 'and')})" if twins else text

    def has_choice(clause: Clause) -> bool:
        return len(_phrases(clause)) > 1

    first, *others = sorted(term, key=_is_kind_of_job)
    values = [("either " if has_choice(c) else "") + text_of(c) for c in others if not _is_kind_of_job(c)]
    rest = [f"with {_listed(values, 'and')}"] if values else []
    rest += [f"in {text_of(clause)}" for clause in others if _is_kind_of_job(clause)]
    return " ".join([text_of(first) + ("," if rest and has_choice(first) else ""), *rest])


def _repeats(one: str, other: str) -> bool:
    """As `workflow Windows` repeats `windows`, and `tag nvhpc26.1` repeats `nvhpc 26.1`."""
    short, long = sorted(("".join(filter(str.isalnum, text.lower())) for text in (one, other)), key=len)
    return long.endswith(short)


def _is_kind_of_job(clause: Clause) -> bool:
    return clause.dimension.axis in _KINDS_OF_JOB


def _twins(clause: Clause, term: Term, dimensions: Sequence[Dimension], jobs: int) -> Iterator[Clause]:
    """Clauses on other axes that select the same jobs as this one, so that either may be the reason."""
    chosen = selected(term) & jobs
    context = selected(other for other in term if other is not clause) & jobs
    named = {axis for other in term for axis, _ in _axis_values(other)}
    for dimension in dimensions:
        axis = COMPILER if dimension.axis == VERSION else dimension.axis
        if axis not in named and not chosen & ~dimension.stated:
            twin = dimension.tightest(chosen)
            as_plain = not twin.is_vague and (twin.is_simple or len(twin.values) <= len(clause.values))
            if as_plain and twin.jobs & context == chosen:
                named.add(axis)
                yield twin


def _clause_text(clause: Clause) -> str:
    return _listed(_phrases(clause), "or")


def _phrases(clause: Clause) -> list[str]:
    """One phrase for each range, and for each value that is in none."""
    dimension = clause.dimension
    if not dimension.ordered:
        return [_label(dimension, value) for value in clause.values]
    runs = groupby(enumerate(clause.positions), key=lambda pair: pair[1] - pair[0])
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
    if dimension.axis in _KINDS_OF_JOB and value != UNSET:
        return f"“{value}” jobs"
    label = value_label(dimension.axis, value)
    return f"{dimension.axis} {value}" if label == value and dimension.ordered else label


def _listed(phrases: Sequence[str], word: str) -> str:
    *others, last = phrases
    return f"{', '.join(others)} {word} {last}" if others else last
