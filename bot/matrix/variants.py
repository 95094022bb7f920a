"""Makes axes of whatever else varies between sibling names."""

from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable

from bot.matrix.draft import Draft
from bot.matrix.vocabulary import MAIN_AXES, SWITCHES

_ALWAYS_KEPT = MAIN_AXES | {"project", "stage"}
# A name that leaves these out is without them, whereas one that names no compiler still has one.
_UNSAID = {"variant": "default", "sanitizer": "none"}


def add_variants(drafts: Collection[Draft], named: set[str]) -> None:
    """`named` are the axes that the user asked for, which stay even where they do not vary."""
    if "build_type" not in named:
        _drop_release_jobs(drafts)
    members = _matrix_members(drafts)
    for siblings in _groups(members, lambda draft: draft.project):
        _add_titles(siblings)
    for siblings in _groups((draft for draft in drafts if draft.options), lambda draft: draft.matrix):
        _add_options(siblings)
    _fill_unsaid(members)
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
            if not draft.matrix and len(MAIN_AXES.intersection(draft.axes)) == 1:
                draft.axes.pop("build_type", None)


def _matrix_members(drafts: Collection[Draft]) -> list[Draft]:
    """Leaves out lone jobs such as `pre-commit`, whose words are just their name."""

    def opening(draft: Draft) -> tuple[str | None, str | None]:
        return draft.project or next(iter(draft.words), None), draft.axes.get("stage")

    openings = Counter(map(opening, drafts))
    return [
        draft
        for draft in drafts
        if draft.matrix or not MAIN_AXES.isdisjoint(draft.axes) or openings[opening(draft)] > 1
    ]


def _add_titles(siblings: list[Draft]) -> None:
    common = set(siblings[0].words).intersection(*(draft.words for draft in siblings))
    for draft in siblings:
        if draft.project:
            draft.axes.setdefault("project", draft.project)
        if not draft.cut and (words := [word for word in dict.fromkeys(draft.words) if word not in common]):
            draft.axes.setdefault("variant", " ".join(words))


def _add_options(siblings: list[Draft]) -> None:
    """A tuple does not name its values, so they are numbered: `flag`, `flag_2`, `option`, `option_2`."""
    columns: defaultdict[str, list[tuple[Draft, str]]] = defaultdict(list)
    for draft in siblings:
        seen = {"flag": 0, "option": 0}
        for value in draft.options:
            kind = "flag" if value in SWITCHES else "option"
            seen[kind] += 1
            columns[kind if seen[kind] == 1 else f"{kind}_{seen[kind]}"].append((draft, value))
    for axis, column in columns.items():
        if not _is_serial(column):
            for draft, value in column:
                draft.axes.setdefault(axis, value)


def _is_serial(column: list[tuple[Draft, str]]) -> bool:
    """Each job has a value of its own, although the other axes already tell the jobs apart."""
    values = {value for _, value in column}
    return len(values) == len(column) > 3 and len(column) == len(
        {frozenset(draft.axes.items()) for draft, _ in column}
    )


def _fill_unsaid(members: list[Draft]) -> None:
    for axis, value in _UNSAID.items():
        if any(axis in draft.axes for draft in members):
            for draft in members:
                if not draft.cut:
                    draft.axes.setdefault(axis, value)


def _drop_constants(drafts: Collection[Draft], kept: frozenset[str]) -> None:
    """An axis that a single job has, or lacks, still varies."""
    uses = Counter(item for draft in drafts for item in draft.axes.items())
    for (axis, _), jobs in uses.items():
        if jobs == len(drafts) and axis not in kept:
            for draft in drafts:
                del draft.axes[axis]
