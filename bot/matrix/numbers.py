"""Settles what a bare number means, by the values that its siblings have in the same place."""

import re
from collections import defaultdict
from collections.abc import Iterable

from bot.matrix.draft import Draft
from bot.matrix.versions import compiler_version, version_of

_NEWEST_GCC = 16
_CUDA_RELEASE = re.compile(r"(?:(?:9|10)\.[0-2]|11\.[0-8]|1[2-4]\.\d)(?:\.\d)?")
_PYTHON_RELEASE = re.compile(r"(?:2\.7|3\.(?:[5-9]|1\d|x))(?:\.\d+)?t?")
_CLANG_3 = re.compile(r"3\.\d")
_UBUNTU_RELEASE = re.compile(r"[123]\d\.04")
_HINTS = {
    "std": re.compile(r"standard|std|dialect"),
    "cuda": re.compile(r"cuda|nvcc|ctk"),
    "rocm": re.compile(r"rocm|\bhip"),
    "python": re.compile(r"python|\bpy\b"),
    "xcode": re.compile(r"xcode"),
}
_OTHER_SUBJECT = re.compile(r"\b(?:java|jdk|node|nodejs|postgres\w*|pg|ruby|perl|php|go|dotnet|qt|boost)\b")

Column = list[tuple[Draft, str]]


def settle_numbers(drafts: Iterable[Draft]) -> None:
    """Moves each bare number to an axis, or to the options. Shard numbers go nowhere."""
    matrices: defaultdict[tuple[str, int], list[Draft]] = defaultdict(list)
    for draft in drafts:
        for matrix, numbers in draft.numbers.items():
            # GitHub drops empty values, so places agree only between tuples with as many numbers.
            matrices[matrix, len(numbers)].append(draft)
    for (matrix, width), siblings in matrices.items():
        columns = [[(draft, draft.numbers[matrix][place]) for draft in siblings] for place in range(width)]
        _settle_matrix(matrix.lower().replace("_", " "), columns)


def _settle_matrix(title: str, columns: list[Column]) -> None:
    values = [{number for _, number in column} for column in columns]
    could_be_std = [all(version_of("std", number) for number in numbers) for numbers in values]
    shards = None
    for place, column in enumerate(columns):
        if is_sequence(values[place]):
            shards = max(values[place], key=int)
            continue
        std_follows = any(could_be_std[place + 1 :])
        # In `(12.1, gcc, 9)` the version is the number after the compiler.
        version_follows = place < column[0][0].early_numbers < len(columns)
        axis = _restated_axis(column) or _axis_of(title, column, values[place], std_follows, version_follows)
        counts_shards = shards and (axis is None or shards in values[place])
        shards = None
        for draft, number in () if counts_shards else column:
            if axis and (value := _value(axis, draft, number)):
                draft.axes.setdefault(axis, value)
            else:
                draft.options.append(number)


def is_sequence(numbers: set[str]) -> bool:
    """1, 2, 3 and so on, or from 0: the mark of shards."""
    return any(numbers == set(map(str, range(first, first + len(numbers)))) for first in (0, 1))


def _lacks(draft: Draft, axis: str) -> bool:
    return axis not in draft.axes and (axis != "compiler_version" or "compiler" in draft.axes)


def _value(axis: str, draft: Draft, number: str) -> str | None:
    if axis == "compiler_version":
        return compiler_version(draft.axes["compiler"], number) if "compiler" in draft.axes else None
    return f"ubuntu-{number}" if axis == "os_version" else version_of(axis, number)


def _restated_axis(column: Column) -> str | None:
    """The axis whose value the names also give with a label."""
    for axis in ("std", "cuda", "compiler_version", "python", "rocm"):
        stated = [draft.axes[axis] == number for draft, number in column if axis in draft.axes]
        if stated and all(stated):
            return axis
    return None


def _axis_of(
    title: str, column: Column, numbers: set[str], std_follows: bool, version_follows: bool
) -> str | None:
    def fits(axis: str) -> bool:
        open_cells = [cell for cell in column if _lacks(cell[0], axis)]
        return 2 * len(open_cells) > len(column) and all(_value(axis, *cell) for cell in open_cells)

    def all_match(release: re.Pattern[str]) -> bool:
        return all(map(release.fullmatch, numbers))

    if all_match(_UBUNTU_RELEASE):
        return "os_version"
    context = " ".join([title, *column[0][0].words])
    for axis, hint in _HINTS.items():
        if hint.search(context) and fits(axis) and (axis == "std" or any("." in n for n in numbers)):
            return axis
    if _OTHER_SUBJECT.search(title):
        return None
    versions_compiler = not version_follows and fits("compiler_version")
    if fits("std") and not (versions_compiler and (std_follows or not _reads_as_std(column, numbers))):
        return "std"
    old_clang = versions_compiler and all(draft.axes.get("compiler") == "clang" for draft, _ in column)
    old_clang = old_clang and all_match(_CLANG_3)
    if all_match(_PYTHON_RELEASE) and fits("python") and not old_clang and "cmake" not in title:
        return "python"
    if versions_compiler and not _shared_by_compilers(column):
        return "compiler_version"
    has_cuda = all(draft.axes.get("os", "linux") in ("linux", "windows") for draft, _ in column)
    return "cuda" if has_cuda and all_match(_CUDA_RELEASE) and fits("cuda") else None


def _reads_as_std(column: Column, numbers: set[str]) -> bool:
    """11, 14, 17 and 20 are versions of compilers too."""
    return (
        len(numbers) > 2
        or _shared_by_compilers(column)
        or any(
            not number.isdigit() or (draft.axes.get("compiler") != "clang" and int(number) > _NEWEST_GCC)
            for draft, number in column
        )
    )


def _shared_by_compilers(column: Column) -> bool:
    """Several compilers come with the very same numbers, so these are not their versions."""
    by_compiler: defaultdict[str | None, set[str]] = defaultdict(set)
    for draft, number in column:
        by_compiler[draft.axes.get("compiler")].add(number)
    return len(by_compiler) > 1 and len(set(map(frozenset, by_compiler.values()))) == 1
