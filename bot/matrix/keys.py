"""Makes axes of a job's true matrix values and inputs, as its workflow file gives them.

A key gives our axes where its values or its name say so: `cxx: g++-12` is gcc 12. It also stays an axis
under its own name, unless those axes say all of it, or a more telling key divides the jobs in the same way.
"""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Mapping, Sequence

from msgspec import Struct

from bot.matrix.names import Draft
from bot.matrix.tokens import read_field
from bot.matrix.vocabulary import PLAIN_KEYS, WORDS, compiler_version, is_release, version_of
from bot.model.axes import MAIN_AXES, UNSET, AxisTopic, is_unnamed, topic_of

Values = Mapping[str, str]
Cells = list[str | None]  # One key's value in each job. None where it is unknown.

_MOST_KEYS = 30
_LONGEST_READ = 100
_SEPARATORS = re.compile(r"[-_. ]")
# Keys whose numbers are versions of one of our axes. They are matched without separators.
_VERSION_KEYS = {
    axis: re.compile(rf"(?:{words})(?:ver|version)?")
    for axis, words in {
        "std": r"(?:cmake)?(?:cxx|cpp|c\+\+)?(?:std|standard|dialect)|std(?:cxx|cpp)|cxx|cpp",
        "cuda": r"(?:cuda|ctk|nvcc)(?:toolkit)?",
        "rocm": "rocm|hip",
        "python": "py|python",
    }.items()
}
_COMPILER_KEY = re.compile(r"(gcc|gxx|clang|msvc|vs|nvhpc|icpx|emscripten)(?:ver|version)?")
_COMPILER_VERSION_KEY = re.compile(r"(?:compiler|cc|cxx|toolchain)?(?:ver|version)|compiler")
# Those of our axes that one key can spell out.
_OUR_GROUPS = (
    *((axis,) for axis in sorted(MAIN_AXES | {"gpu_arch"})),
    ("compiler", "compiler_version"),
    ("os", "os_version"),
)
_FROM_VALUES = frozenset(axis for group in _OUR_GROUPS for axis in group)
_LONG_VALUE = 40
_GROUPING_KEYS = ("config", "cfg", "setup", "env", "build")  # `config.version` is no version of a config.


class Member(Struct, frozen=True):
    """One of the jobs that a job of the file made."""

    draft: Draft
    values: Values
    complete: bool  # A key that it lacks is unset, and not unknown.


def stated_values(values: Values) -> list[str]:
    """The values to read like words of a name: those that we understand whole, and those of known keys."""
    return [
        text
        for key, text in values.items()
        if len(text) <= _LONGEST_READ
        and (not read_field(text).words or PLAIN_KEYS.fullmatch(key.lower().rpartition(".")[2]))
    ]


def chore_values(values: Values) -> set[str]:
    """Such as packages to install. `gcc-multilib` there does not make gcc the compiler."""
    return {text for key, text in values.items() if topic_of(key, [text]) is AxisTopic.CHORES}


def add_versions(members: Sequence[Member]) -> None:
    """Reads the numbers that their key explains, as in `cxx_standard: 17` and `gcc: 12`."""
    columns = _columns(members)
    # A bare `version` needs the compiler, which another key may give.
    for key in sorted(columns, key=lambda key: bool(_COMPILER_VERSION_KEY.fullmatch(_subject(key)))):
        cells = [(m.draft, m.values[key].lower()) for m in members if m.values.get(key)]
        numbers = [(draft, text) for draft, text in cells if text[0].isdigit()]
        for draft, axes in _versions(_subject(key), numbers):
            draft.axes |= axes


def add_keys(members: Sequence[Member], named: set[str]) -> None:
    """Adds the keys that vary and say something new. `named` are the axes of the user's patterns."""
    columns = {key: cells for key, cells in _columns(members).items() if len(set(cells) - {None}) > 1}
    drafts = [member.draft for member in members]
    for key, cells in columns.items():
        if (axis := key.lower().rpartition(".")[2]) in MAIN_AXES:  # Such as a compiler that we do not know.
            for draft, value in zip(drafts, cells, strict=True):
                if value and value != UNSET:
                    draft.axes.setdefault(axis, value)
    columns = {key: cells for key, cells in columns.items() if not _only_names_jobs(cells, members)}
    groups = [*_OUR_GROUPS, *((axis,) for axis in named)]
    ours = {key for key, cells in columns.items() if any(_is_spelt_out(cells, g, drafts) for g in groups)}
    kept: dict[str, Cells] = {}
    for key in sorted(columns, key=lambda key: (_preference(key, columns[key]), key not in ours)):
        cells = columns[key]
        # Our axes have no value for a job that lacks their key, so only another key can name that job.
        rivals = (kept[other] for other in kept if other not in ours or not _fills_in(cells, kept[other]))
        if not _has_twin(cells, rivals):
            kept[key] = cells
    _drop_guesses(members, columns, named)
    for key in (key for key in columns if key in kept and key not in ours):
        axis = f"matrix.{key}" if key in _FROM_VALUES or key in named else key
        for draft, value in zip(drafts, kept[key], strict=True):
            if value:
                draft.axes[axis] = value


def _columns(members: Sequence[Member]) -> dict[str, Cells]:
    keys = list(dict.fromkeys(key for member in members for key in member.values))[:_MOST_KEYS]
    return {
        key: [(m.values.get(key) or UNSET) if m.complete or key in m.values else None for m in members]
        for key in keys
    }


def _subject(key: str) -> str:
    """The last part of a nested key, or its last two for `cuda.version`, without separators."""
    *parents, last = key.lower().split(".")
    if last in ("ver", "version") and parents and parents[-1] not in _GROUPING_KEYS:
        last = parents[-1] + last
    return _SEPARATORS.sub("", last)


def _versions(subject: str, cells: list[tuple[Draft, str]]) -> list[tuple[Draft, dict[str, str]]]:
    """The axes that these numbers give each job, if all of them fit."""
    for axis, pattern in _VERSION_KEYS.items():
        if pattern.fullmatch(subject) and all(version_of(axis, text) for _, text in cells):
            return [(draft, {axis: version_of(axis, text) or text}) for draft, text in cells]
    if named := _COMPILER_KEY.fullmatch(subject):
        compiler = WORDS[named[1]].value
        cells = [cell for cell in cells if cell[0].axes.get("compiler", compiler) == compiler]
        found = [(draft, compiler, text) for draft, text in cells]
    elif _COMPILER_VERSION_KEY.fullmatch(subject):
        found = [(draft, draft.axes["compiler"], text) for draft, text in cells if "compiler" in draft.axes]
    else:
        return []
    if not all(
        compiler_version(compiler, text) and is_release(compiler, text) for _, compiler, text in found
    ):
        return []
    return [
        (draft, {"compiler": compiler, "compiler_version": draft.axes.get("compiler_version", text)})
        for draft, compiler, text in found
    ]


def _preference(key: str, cells: Cells) -> tuple[AxisTopic, bool]:
    """A sort key that puts the most telling of several keys first. Ties keep the file's order."""
    values = [value for value in cells if value]
    return topic_of(key, values), any(len(value) > _LONG_VALUE for value in values)


def _move_together(pairs: Iterable[tuple[Hashable, Hashable]]) -> bool:
    """Whether each side's value decides the other's."""
    distinct = set(pairs)
    return len(distinct) == len({left for left, _ in distinct}) == len({right for _, right in distinct})


def _has_twin(cells: Cells, others: Iterable[Cells]) -> bool:
    return any(_move_together(zip(cells, other, strict=True)) for other in others)


def _fills_in(cells: Cells, other: Cells) -> bool:
    """Whether it has a value for a job in which the other key is unset."""
    return any(theirs == UNSET != own for own, theirs in zip(cells, other, strict=True))


def _is_spelt_out(cells: Cells, group: tuple[str, ...], drafts: Sequence[Draft]) -> bool:
    """Whether these axes of ours come from the key's values, and can say all that it says."""
    pairs = set()
    for value, draft in zip(cells, drafts, strict=True):
        ours = tuple(draft.axes.get(axis) for axis in group)
        if value and ours[0]:
            pairs.add((value, ours))
        elif value and (value != UNSET or group[0] == "os"):  # Every job gets an `os` later, from its runner.
            return False
    # `g++` cannot be named beside `g++-12`, since "gcc" means both.
    versioned = {(ours[0], ours[-1] is None) for _, ours in pairs}
    is_source = any(_states(value, group, ours) for value, ours in pairs)
    return is_source and len(versioned) == len(dict(versioned)) and _move_together(pairs)


def _states(value: str, group: tuple[str, ...], ours: tuple[str | None, ...]) -> bool:
    """Whether the value itself gives one of these axes, and does not merely vary with it."""
    text = value[:_LONGEST_READ]
    is_version = any(each and each.lower().endswith(text.lower()) for each in ours)
    return is_version or any(token.axis in group for token in read_field(text).tokens)


def _only_names_jobs(cells: Cells, members: Sequence[Member]) -> bool:
    """A generated matrix often has just a `name`, whose parts say more than the whole."""
    is_unique = len(set(cells)) == len(cells)
    return is_unique and all(not m.complete and len(m.values) == 1 and m.draft.axes for m in members)


def _drop_guesses(members: Sequence[Member], keys: Mapping[str, Cells], named: set[str]) -> None:
    """Removes the other axes that names gave, where the keys say the same."""
    is_static = any(member.complete for member in members)
    uses = Counter(axis for member in members for axis in member.draft.axes)
    for axis in uses.keys() - _FROM_VALUES - named:
        cells = [member.draft.axes.get(axis) for member in members]
        says_nothing = is_static if len(set(cells)) > 1 else bool(keys) and is_unnamed(axis)
        if says_nothing or axis in keys or _has_twin(cells, keys.values()):
            for member in members:
                member.draft.axes.pop(axis, None)
