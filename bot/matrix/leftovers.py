"""Makes axes of the words and numbers that vary between names and that nothing explains.

Such an axis has no name, so it is called by its values: `“mpi”/“serial”`.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable

from bot.matrix.names import Draft
from bot.matrix.numbers import Column, is_sequence
from bot.matrix.vocabulary import ALWAYS_KEPT
from bot.model.axes import MAIN_AXES, NO_SANITIZER, SWITCHES, UNSET, unnamed_axis

# A job has a value for these even where its name gives none. Any other axis is then unset.
_NEVER_UNSET = ALWAYS_KEPT | {"os_version", "build_system", "gpu_arch", "xcode"}
# Limits for one matrix, which keep the work linear whatever the names hold.
_MOST_UNSET = 20
_MOST_COLUMNS = 12
_NUMBERED = re.compile(r"(.*\D)[-_ ](\d{1,3})")


def add_leftovers(drafts: Collection[Draft], named: set[str]) -> None:
    """`named` are the axes of the user's patterns, which stay as they were captured."""
    if "build_type" not in named:
        _drop_release_jobs(drafts)
    _drop_shard_suffixes(drafts)
    members = _matrix_members(drafts)
    titles = [
        cell for siblings in _groups(members, lambda draft: draft.project) for cell in _titles(siblings)
    ]
    title_axis = _add_axis(titles)
    matrices = _groups(members, lambda draft: draft.matrix)
    for column in _joined(column for siblings in matrices for column in _option_columns(siblings)):
        _add_axis(column)
    for siblings in matrices:
        uses = Counter(axis for draft in siblings for axis in draft.axes if axis not in _NEVER_UNSET)
        _fill(siblings, [axis for axis, _ in uses.most_common(_MOST_UNSET) if axis not in named])
    _fill(members, [axis for axis in (title_axis, "sanitizer") if axis not in named])


def _groups(drafts: Iterable[Draft], key: Callable[[Draft], Hashable]) -> Iterable[list[Draft]]:
    groups = defaultdict(list)
    for draft in drafts:
        groups[key(draft)].append(draft)
    return groups.values()


def _drop_release_jobs(drafts: Collection[Draft]) -> None:
    """`Create release` names no build type, unless jobs like it have other build types."""
    for alike in _groups(drafts, lambda draft: (draft.project, draft.axes.get("stage") == "deploy")):
        if {draft.axes.get("build_type", "release") for draft in alike} == {"release"}:
            for draft in alike:
                if draft.matrix is None and len(MAIN_AXES.intersection(draft.axes)) == 1:
                    draft.axes.pop("build_type", None)


def _drop_shard_suffixes(drafts: Collection[Draft]) -> None:
    """`unit-1`, `unit-2` and `unit-3` are all `unit`."""
    words = {word for draft in drafts for word in (*draft.words, *draft.options, draft.project or "")}
    numbered: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for found in filter(None, map(_NUMBERED.fullmatch, words)):
        numbered[found[1]][found[0]] = found[2]
    stems = {
        word: stem
        for stem, numbers in numbered.items()
        if len(numbers) > 1 and is_sequence(set(numbers.values()))
        for word in numbers
    }
    for draft in drafts if stems else ():
        draft.words = [stems.get(word, word) for word in draft.words]
        draft.options = [stems.get(word, word) for word in draft.options]
        draft.project = draft.project and stems.get(draft.project, draft.project)


def _matrix_members(drafts: Collection[Draft]) -> list[Draft]:
    """Leaves out lone jobs such as `pre-commit`, and linters, whose words are just their name."""

    def opening(draft: Draft) -> tuple[str | None, str | None]:
        return draft.project or next(iter(draft.words), None), draft.axes.get("stage")

    openings = Counter(opening(draft) for draft in drafts if draft.axes.get("stage") not in ("lint", "docs"))
    return [
        draft
        for draft in drafts
        if draft.matrix is not None or not MAIN_AXES.isdisjoint(draft.axes) or openings[opening(draft)] > 1
    ]


def _titles(siblings: list[Draft]) -> Column:
    """The words of each job's title that the other jobs of its project do not all have."""
    common = set(siblings[0].words).intersection(*(draft.words for draft in siblings))
    column = []
    for draft in siblings:
        if draft.project:
            draft.axes.setdefault("project", draft.project)
        if words := [word for word in dict.fromkeys(draft.words) if word not in common]:
            column.append((draft, " ".join(words)))
    return column if _tells_apart(column, siblings) else []


def _option_columns(siblings: list[Draft]) -> list[Column]:
    words, numbers, switches = (_columns(kind, siblings) for kind in ("word", "number", "switch"))
    # `ON` adds nothing to the `perf` that it always comes with.
    switches = [column for column in switches if not any(_decides(other, column) for other in words)]
    # A quoted `ON` or `8` would not say which of two columns is meant.
    uses = Counter(value for column in numbers + switches for value in {value for _, value in column})
    return words + [column for column in numbers + switches if all(uses[value] == 1 for _, value in column)]


def _joined(columns: Iterable[Column]) -> list[Column]:
    """Columns of different matrices that share a value are one axis."""
    joined: list[dict[Draft, str]] = []
    by_value: dict[str, dict[Draft, str]] = {}
    for column in columns:
        axis = next((by_value[value] for _, value in column if value in by_value), None)
        if axis is None or any(draft in axis for draft, _ in column):
            joined.append(axis := {})
        for draft, value in column:
            axis[draft] = value
            by_value.setdefault(value, axis)
    return [list(axis.items()) for axis in joined]


def _add_axis(column: Column) -> str:
    axis = unnamed_axis({value for _, value in column})
    for draft, value in column:
        draft.axes.setdefault(axis, value)
    return axis


def _tells_apart(column: Column, siblings: list[Draft]) -> bool:
    """False if all jobs have one value, or if each has its own and other axes already tell them apart."""
    values = {value for _, value in column}
    if len(column) < len(siblings) or len(siblings) == 1:
        return True
    distinct = {frozenset(draft.axes.items()) for draft in siblings}
    is_redundant = 3 < len(values) == len(siblings) == len(distinct)
    return len(values) > 1 and not is_redundant


def _kind(value: str) -> str:
    return "switch" if value in SWITCHES else "number" if value.replace(".", "").isdigit() else "word"


def _columns(kind: str, siblings: list[Draft]) -> list[Column]:
    """GitHub drops empty values, so a short row's values go where the full rows have them."""
    rows = [(draft, [value for value in draft.options if _kind(value) == kind]) for draft in siblings]
    columns: defaultdict[int, Column] = defaultdict(list)
    width = max(len(values) for _, values in rows)
    usual: dict[str, int] = {}
    for draft, values in sorted(rows, key=lambda row: -len(row[1])):
        place = 0
        for index, value in enumerate(values, 1):
            last_possible = width - len(values) + index
            place = min(max(usual.get(value, 0), place + 1), last_possible)
            usual.setdefault(value, place)
            columns[place].append((draft, value))
    return [column for column in columns.values() if _tells_apart(column, siblings)][:_MOST_COLUMNS]


def _decides(words: Column, switches: Column) -> bool:
    """Whether each word always comes with the same switch."""
    word_of = dict(words)
    pairs = {(word_of.get(draft), switch) for draft, switch in switches}
    return len(pairs) == len(dict(pairs)) and len(words) == len(switches)


def _fill(siblings: list[Draft], axes: list[str]) -> None:
    """Marks these axes as unset where a job lacks them, unless its name was cut."""
    for axis in axes:
        if any(axis in draft.axes for draft in siblings):
            for draft in siblings:
                if not draft.cut:
                    draft.axes.setdefault(axis, NO_SANITIZER if axis == "sanitizer" else UNSET)
