"""Makes axes of whatever else varies between sibling names."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable

from bot.matrix.draft import Draft
from bot.matrix.numbers import is_sequence
from bot.matrix.options import add_options, tells_apart
from bot.matrix.vocabulary import MAIN_AXES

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
    matrices = _groups(members, lambda draft: draft.matrix)
    add_options(matrices)
    for siblings in matrices:
        uses = Counter(axis for draft in siblings for axis in draft.axes if axis not in _NEVER_DEFAULT)
        _fill(siblings, [axis for axis, _ in uses.most_common(_MOST_DEFAULTS) if axis not in named])
    _fill(members, [axis for axis in ("variant", "sanitizer") if axis not in named])
    if "os_version" not in named:
        _drop_only_os_versions(drafts)
    _drop_constants(drafts, kept=_ALWAYS_KEPT | named)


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


def _add_titles(siblings: list[Draft]) -> None:
    common = set(siblings[0].words).intersection(*(draft.words for draft in siblings))
    column = []
    for draft in siblings:
        if draft.project:
            draft.axes.setdefault("project", draft.project)
        if words := [word for word in dict.fromkeys(draft.words) if word not in common]:
            column.append((draft, " ".join(words)))
    for draft, variant in column if tells_apart(column, siblings) else ():
        draft.axes.setdefault("variant", variant)


def _fill(siblings: list[Draft], axes: list[str]) -> None:
    """What a cut name leaves out stays unknown."""
    for axis in axes:
        if any(axis in draft.axes for draft in siblings):
            for draft in siblings:
                if not draft.cut:
                    draft.axes.setdefault(axis, "none" if axis == "sanitizer" else "default")


def _drop_only_os_versions(drafts: Collection[Draft]) -> None:
    """With one version of each system, the version tells no more than `os`."""
    versions = {
        (draft.axes.get("os"), draft.axes["os_version"]) for draft in drafts if "os_version" in draft.axes
    }
    if len(versions) == len(dict(versions)):
        for draft in drafts:
            draft.axes.pop("os_version", None)


def _drop_constants(drafts: Collection[Draft], kept: frozenset[str]) -> None:
    uses = Counter(item for draft in drafts for item in draft.axes.items())
    for (axis, _), jobs in uses.items():
        if jobs == len(drafts) and axis not in kept:
            for draft in drafts:
                del draft.axes[axis]
