"""Makes axes of whatever else varies between sibling names."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable

from bot.matrix.draft import Draft
from bot.matrix.numbers import Column, is_sequence
from bot.matrix.vocabulary import MAIN_AXES, SWITCHES

_ALWAYS_KEPT = MAIN_AXES | {"project", "stage"}
# A job whose name leaves out one of these still has it. Any other axis is then at its default.
_NEVER_DEFAULT = _ALWAYS_KEPT | {"os_version", "build_system", "gpu_arch", "xcode"}
_MOST_DEFAULTS = 20  # For one matrix, which keeps the work linear whatever the names hold.
_NUMBERED = re.compile(r"(.*\D)[-_ ](\d{1,3})")


def add_variants(drafts: Collection[Draft], named: set[str]) -> None:
    """`named` are the axes that the user asked for, which stay just as captured."""
    if "build_type" not in named:
        _drop_release_jobs(drafts)
    _drop_shard_suffixes(drafts)
    members = _matrix_members(drafts)
    for siblings in _groups(members, lambda draft: draft.project):
        _add_titles(siblings)
    for siblings in _groups(members, lambda draft: draft.matrix):
        _add_options(siblings)
        uses = Counter(axis for draft in siblings for axis in draft.axes if axis not in _NEVER_DEFAULT)
        _fill(siblings, [axis for axis, _ in uses.most_common(_MOST_DEFAULTS) if axis not in named])
    _fill(members, [axis for axis in ("variant", "sanitizer") if axis not in named])
    _drop_constants(drafts, kept=_ALWAYS_KEPT | named)


def _groups(drafts: Iterable[Draft], key: Callable[[Draft], Hashable]) -> Iterable[list[Draft]]:
    groups = defaultdict(list)
    for draft in drafts:
        groups[key(draft)].append(draft)
    return groups.values()


def _drop_release_jobs(drafts: Collection[Draft]) -> None:
    """`Create release` names no build type, unless the run has other build types."""
    if {draft.axes.get("build_type", "release") for draft in drafts} == {"release"}:
        for draft in drafts:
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
    """Leaves out lone jobs such as `pre-commit`, whose words are just their name."""

    def opening(draft: Draft) -> tuple[str | None, str | None]:
        return draft.project or next(iter(draft.words), None), draft.axes.get("stage")

    openings = Counter(map(opening, drafts))
    return [
        draft
        for draft in drafts
        if draft.matrix is not None or not MAIN_AXES.isdisjoint(draft.axes) or openings[opening(draft)] > 1
    ]


def _add_titles(siblings: list[Draft]) -> None:
    common = set(siblings[0].words).intersection(*(draft.words for draft in siblings))
    column = []
    for draft in siblings:
        if draft.project:
            draft.axes.setdefault("project", draft.project)
        if words := [word for word in dict.fromkeys(draft.words) if word not in common]:
            column.append((draft, " ".join(words)))
    _add_column("variant", column, siblings)


def _add_options(siblings: list[Draft]) -> None:
    """A tuple does not name its values, so they go by kind and place: `flag`, `option`, `option_2`."""
    for kind in sorted({_kind(value) for draft in siblings for value in draft.options}):
        rows = [(draft, [value for value in draft.options if _kind(value) == kind]) for draft in siblings]
        for place, column in _aligned(rows).items():
            _add_column(f"{kind}_{place}" if place > 1 else kind, column, siblings)


def _kind(value: str) -> str:
    return "flag" if value in SWITCHES else "number" if value.replace(".", "").isdigit() else "option"


def _aligned(rows: list[tuple[Draft, list[str]]]) -> dict[int, Column]:
    """GitHub drops empty values, so a short row's values go where the full rows have them."""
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
    return columns


def _add_column(axis: str, column: Column, siblings: list[Draft]) -> None:
    values = {value for _, value in column}
    if len(column) == len(siblings) > 1 and (len(values) == 1 or _is_serial(values, siblings)):
        return
    for draft, value in column:
        draft.axes.setdefault(axis, value)


def _is_serial(values: set[str], siblings: list[Draft]) -> bool:
    """Each job has a value of its own, although the other axes already tell the jobs apart."""
    return 3 < len(values) == len(siblings) == len({frozenset(draft.axes.items()) for draft in siblings})


def _fill(siblings: list[Draft], axes: list[str]) -> None:
    """What a cut name leaves out stays unknown."""
    for axis in axes:
        if any(axis in draft.axes for draft in siblings):
            for draft in siblings:
                if not draft.cut:
                    draft.axes.setdefault(axis, "none" if axis == "sanitizer" else "default")


def _drop_constants(drafts: Collection[Draft], kept: frozenset[str]) -> None:
    uses = Counter(item for draft in drafts for item in draft.axes.items())
    for (axis, _), jobs in uses.items():
        if jobs == len(drafts) and axis not in kept:
            for draft in drafts:
                del draft.axes[axis]
