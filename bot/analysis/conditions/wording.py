"""Puts a formula into words, and into the `any_of` form that programs read."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from bot.analysis.conditions.formulas import COMPILER, VERSION, Clause, Dimension, Term, selected
from bot.model.axes import MAIN_AXES, SWITCHES, UNSET, AxisTopic, topic_of, value_label
from bot.text import count

_MOST_LISTED = 6
# Their values are words from job names, such as `lint` or `compilers`, which read badly as bare words.
_KINDS_OF_JOB = ("stage", "project")
_LONG_CLAUSE = 28
# They say where a job is defined, and are no reason for a failure.
_PLACES_OF_JOB = ("workflow", "job")
_VERSIONS_OF = {VERSION: COMPILER, "os_version": "os"}


def any_of(formula: Sequence[Term]) -> tuple[dict[str, tuple[str, ...]], ...]:
    return tuple(dict(pair for clause in term for pair in _axis_values(clause)) for term in formula)


def formula_text(formula: Sequence[Term], dimensions: Sequence[Dimension], jobs: int) -> str:
    terms = [_term_text(term, dimensions, jobs) for term in formula]
    return f"{_separator(terms)} or ".join(terms)


def most_telling(term: Term, dimensions: Sequence[Dimension], jobs: int) -> Term:
    """Replaces each clause by the likeliest reason among those that select the same jobs."""
    for clause in term:
        twins = (twin for twin in _twins(clause, term, dimensions, jobs) if _may_replace(twin, clause))
        best = min([clause, *twins], key=lambda each: _dullness(each, jobs))
        term = tuple(best if each is clause else each for each in term)
    return term


def _may_replace(twin: Clause, clause: Clause) -> bool:
    is_as_narrow = len(twin.values) <= len(clause.values) and twin.dimension.axis not in _PLACES_OF_JOB
    return is_as_narrow or len(_clause_text(clause)) > _LONG_CLAUSE


def _topic(clause: Clause) -> AxisTopic:
    return topic_of(clause.dimension.axis, clause.dimension.values)


def _dullness(clause: Clause, jobs: int) -> tuple[int, ...]:
    dimension, topic = clause.dimension, _topic(clause)
    # Such as the `release` of one job's name, where no other job states a build type.
    is_lone = len(dimension.positions(jobs)) == 1 and not dimension.compiler
    is_long = len(_clause_text(clause)) > _LONG_CLAUSE
    is_weak = is_lone or UNSET in clause.values
    return topic >= AxisTopic.LABEL, is_long, is_weak, topic, dimension.axis not in MAIN_AXES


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
    """`gcc 12 and clang, and on msvc with C++20`. Where the parts have commas, semicolons divide them."""
    phrases = [phrase for clause in values for phrase in _phrases(clause)]
    phrases += [count(more_jobs, "other job")] if more_jobs else []
    parts = [_listed(phrases, "and")] if phrases else []
    parts += [_term_text(term, (), 0) for term in terms]
    comma = _separator(parts)
    return f"{comma} and on ".join(filter(None, [f"{comma} on ".join(parts[:-1]), *parts[-1:]])) or None


def _separator(parts: Sequence[str]) -> str:
    return ";" if any("," in part for part in parts) else ","


def _axis_values(clause: Clause) -> Iterator[tuple[str, tuple[str, ...]]]:
    if clause.dimension.compiler:
        yield COMPILER, (clause.dimension.compiler,)
    yield clause.dimension.axis, clause.values


def _term_text(term: Term, dimensions: Sequence[Dimension], jobs: int) -> str:
    """`gcc 12 with C++20 in “test” jobs`. A comma or an "either" shows how far each "or" reaches."""

    def text_of(clause: Clause) -> str:
        text = _clause_text(clause)
        twins = _alternatives(clause, list(_twins(clause, term, dimensions, jobs)))
        return f"{text} (same jobs as {_listed(twins, 'and')})" if twins else text

    def has_choice(clause: Clause) -> bool:
        return len(_phrases(clause)) > 1

    first, *others = sorted(term, key=_is_kind_of_job)
    values = [("either " if has_choice(c) else "") + text_of(c) for c in others if not _is_kind_of_job(c)]
    rest = [f"with {_listed(values, 'and')}"] if values else []
    rest += [f"in {text_of(clause)}" for clause in others if _is_kind_of_job(clause)]
    return " ".join([text_of(first) + ("," if rest and has_choice(first) else ""), *rest])


def _alternatives(clause: Clause, twins: list[Clause]) -> list[str]:
    """The twins that name another possible reason, each once."""
    kept, reasons = [clause], [twin for twin in twins if _topic(twin) < AxisTopic.LABEL]
    for twin in [twin for twin in reasons if twin.dimension.axis not in _PLACES_OF_JOB] or reasons:
        if not any(_repeats(twin, other) for other in kept):
            kept.append(twin)
    return list(map(_clause_text, kept[1 : _MOST_LISTED + 1]))


def _repeats(one: Clause, other: Clause) -> bool:
    """As `workflow Windows` repeats `windows`, and `cxx g++-12` repeats `gcc 12`."""
    ours, theirs = sorted((one, other), key=lambda clause: not _is_ours(clause))
    if _is_ours(ours) and not _is_ours(theirs) and SWITCHES.isdisjoint(map(str.lower, ours.values)):
        whole = (rf"(?i)(?<![\d.]){re.escape(value)}(?![\d.])" for value in ours.values)
        return all(re.search(pattern, " ".join(theirs.values)) for pattern in whole)
    texts = ("".join(filter(str.isalnum, _clause_text(clause).lower())) for clause in (one, other))
    short, long = sorted(texts, key=len)
    return long.endswith(short) or (len(one.values) > 1 and one.values == other.values)


def _is_ours(clause: Clause) -> bool:
    return clause.dimension.axis in MAIN_AXES or clause.dimension.axis in _VERSIONS_OF


def _is_kind_of_job(clause: Clause) -> bool:
    return clause.dimension.axis in _KINDS_OF_JOB


def _twins(clause: Clause, term: Term, dimensions: Sequence[Dimension], jobs: int) -> Iterator[Clause]:
    """Clauses on other axes that select the same jobs as this one, so that either may be the reason."""
    chosen = selected(term) & jobs
    context = selected(other for other in term if other is not clause) & jobs
    named = {_VERSIONS_OF.get(other.dimension.axis, other.dimension.axis) for other in term}
    for dimension in dimensions:
        axis = _VERSIONS_OF.get(dimension.axis, dimension.axis)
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
    if not dimension.ordered:
        return value_label(dimension.axis, value)
    # A range such as `≥ 4` is labelled as one of its numbers would be.
    number = dimension.values[0]
    before, found, after = value_label(dimension.axis, number).rpartition(number)
    return f"{before}{value}{after}" if before and found else f"{dimension.axis} {value}"


def _listed(phrases: Sequence[str], word: str) -> str:
    """A comma keeps the "or" of `C++17 or later` apart from the list's own word."""
    *others, last = phrases
    comma = "," if any(" or " in phrase for phrase in phrases) else ""
    return f"{', '.join(others)}{comma} {word} {last}" if others else last
