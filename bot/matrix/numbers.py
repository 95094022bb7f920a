"""Settles what a bare number means, by the values that its siblings have in the same place."""

import re
from collections import defaultdict
from collections.abc import Iterable

from bot.matrix.draft import Draft
from bot.matrix.versions import compiler_version, version_of

_COMPILER_RELEASES = {
    "gcc": re.compile(r"4\.\d(?:\.\d)?|(?:[4-9]|1[0-6])(?:\.[0-5x](?:\.\d)?)?"),
    "mingw": re.compile(r"(?:[4-9]|1[0-6])(?:\.\d){0,2}"),
    "clang": re.compile(r"3\.\d(?:\.\d)?|(?:[4-9]|1\d|2[0-4])(?:\.[01x](?:\.\d)?)?"),
}
_COUNTS = {"4", "8", "16"}  # Of threads or ranks.
_CUDA_RELEASE = re.compile(r"(?:(?:9|10)\.[0-2]|11\.[0-8]|1[2-4]\.\d)(?:\.\d)?")
_PYTHON_RELEASE = re.compile(r"(?:2\.7|3\.(?:[5-9]|1[0-5]|x))(?:\.[12]?\d)?t?")
_CMAKE_RELEASE = re.compile(r"[34]\.\d+(?:\.(?:\d+|x))?")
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
    if "cmake" in title and sum(_all_match(_CMAKE_RELEASE, numbers) for numbers in values) > 1:
        title = title.replace("cmake", "")  # The word explains only one of them.
    could_be_std = [all(version_of("std", number) for number in numbers) for numbers in values]
    shards = None
    for place, column in enumerate(columns):
        if is_sequence(values[place]):
            shards = max(values[place], key=int)
            continue
        std_follows = any(could_be_std[place + 1 :])
        axis = _axis_of(title, column, std_follows, _is_before_compiler(*column[0], place, len(columns)))
        counts_shards = shards and (axis is None or shards in values[place])
        shards = None
        for draft, number in () if counts_shards else column:
            if axis and (value := _value(axis, draft, number)):
                draft.axes.setdefault(axis, value)
                if axis == "os_version":
                    draft.axes.setdefault("os", "linux")
            else:
                draft.options.append(number)


def _is_before_compiler(draft: Draft, number: str, place: int, width: int) -> bool:
    """A version follows its compiler, as in `(12.1, gcc, 9)`, except in a tuple such as `(9, gcc)`."""
    is_exception = draft.early_numbers == width and number.isdigit()
    return place < draft.early_numbers and not is_exception


def is_sequence(numbers: set[str]) -> bool:
    """1, 2, 3 and so on, or from 0: the mark of shards."""
    return any(numbers == set(map(str, range(first, first + len(numbers)))) for first in (0, 1))


def _all_match(release: re.Pattern[str], numbers: set[str]) -> bool:
    return all(map(release.fullmatch, numbers))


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


def _axis_of(title: str, column: Column, std_follows: bool, before_compiler: bool) -> str | None:
    def fits(axis: str) -> bool:
        open_cells = [cell for cell in column if _lacks(cell[0], axis)]
        return 2 * len(open_cells) > len(column) and all(_value(axis, *cell) for cell in open_cells)

    numbers = {number for _, number in column}
    versions_compiler = not before_compiler and fits("compiler_version") and _are_releases(column)
    if (restated := _restated_axis(column)) and not (restated == "std" and versions_compiler):
        return restated
    if _all_match(_UBUNTU_RELEASE, numbers):
        return "os_version"
    context = " ".join([title, *column[0][0].words, *column[0][0].options])
    for axis, hint in _HINTS.items():
        if hint.search(context) and fits(axis) and (axis == "std" or any("." in n for n in numbers)):
            return axis
    if _OTHER_SUBJECT.search(title):
        return None
    # Of two possible standards the first is a compiler's version, or the standard of C.
    yields = std_follows and not before_compiler
    if fits("std") and not yields and not (versions_compiler and _favours_versions(column)):
        return "std"
    old_clang = versions_compiler and _all_match(_CLANG_3, numbers)
    if _all_match(_PYTHON_RELEASE, numbers) and fits("python") and not old_clang and "cmake" not in title:
        return "python"
    counts_or_dotted = numbers <= _COUNTS or not all(map(str.isdigit, numbers))
    if versions_compiler and not (counts_or_dotted and _shared_by_compilers(column)):
        return "compiler_version"
    has_cuda = all(draft.axes.get("os", "linux") in ("linux", "windows") for draft, _ in column)
    return "cuda" if has_cuda and _all_match(_CUDA_RELEASE, numbers) and fits("cuda") else None


def _are_releases(column: Column) -> bool:
    """There is no gcc 20 and no clang 12.4."""
    return all(
        release.fullmatch(number)
        for draft, number in column
        if _lacks(draft, "compiler_version") and (release := _COMPILER_RELEASES.get(draft.axes["compiler"]))
    )


def _favours_versions(column: Column) -> bool:
    """11, 14, 17 and 20 are both standards and versions of compilers."""
    if len({draft.axes.get("compiler") for draft, _ in column}) > 1:
        return not _shared_by_compilers(column)
    draft = column[0][0]
    compiler = draft.axes.get("compiler")
    if compiler == "msvc" or (compiler, draft.axes.get("os")) == ("clang", "macos"):
        return False  # These come with the runner.
    numbers = {number for _, number in column}
    return len(numbers) == 1 or numbers == {"11", "14"}


def _shared_by_compilers(column: Column) -> bool:
    """Several compilers come with the very same numbers."""
    by_compiler: defaultdict[str | None, set[str]] = defaultdict(set)
    for draft, number in column:
        by_compiler[draft.axes.get("compiler")].add(number)
    return len(by_compiler) > 1 and len(set(map(frozenset, by_compiler.values()))) == 1
