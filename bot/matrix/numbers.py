"""Guesses what a bare number in a name means, from the numbers that the matrix's other jobs have there."""

import re
from collections import defaultdict
from collections.abc import Iterable

from bot.matrix.names import Draft
from bot.matrix.vocabulary import compiler_version, is_release, version_of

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
        title = title.replace("cmake", "")  # Only one of the columns can be CMake's version.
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
    """In `(12.1, gcc, 9)` the 12.1 is not gcc's version. In `(9, gcc)`, with nothing after, the 9 may be."""
    may_be_version = draft.numbers_before_compiler == width and number.isdigit()
    return place < draft.numbers_before_compiler and not may_be_version


def is_sequence(numbers: set[str]) -> bool:
    """Whether they count up from 0 or 1, as shards do."""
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
    """The axis that these numbers repeat, as in `C++17 (17)`."""
    for axis in ("std", "cuda", "compiler_version", "python", "rocm", "xcode"):
        stated = [draft.axes[axis] == number for draft, number in column if axis in draft.axes]
        if stated and all(stated):
            return axis
    return None


def _axis_of(title: str, column: Column, std_follows: bool, before_compiler: bool) -> str | None:
    def fits(axis: str) -> bool:
        open_cells = [cell for cell in column if _lacks(cell[0], axis)]
        return 2 * len(open_cells) > len(column) and all(_value(axis, *cell) for cell in open_cells)

    numbers = {number for _, number in column}
    could_be_version = not before_compiler and fits("compiler_version") and _are_releases(column)
    if (restated := _restated_axis(column)) and not (restated == "std" and could_be_version):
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
    is_first_of_two = std_follows and not before_compiler
    if fits("std") and not is_first_of_two and not (could_be_version and _favours_versions(column)):
        return "std"
    old_clang = could_be_version and _all_match(_CLANG_3, numbers)
    if _all_match(_PYTHON_RELEASE, numbers) and fits("python") and not old_clang and "cmake" not in title:
        return "python"
    counts_or_dotted = numbers <= _COUNTS or not all(map(str.isdigit, numbers))
    if could_be_version and not (counts_or_dotted and _shared_by_compilers(column)):
        return "compiler_version"
    has_cuda = all(draft.axes.get("os", "linux") in ("linux", "windows") for draft, _ in column)
    return "cuda" if has_cuda and _all_match(_CUDA_RELEASE, numbers) and fits("cuda") else None


def _are_releases(column: Column) -> bool:
    unversioned = (cell for cell in column if _lacks(cell[0], "compiler_version"))
    return all(is_release(draft.axes["compiler"], number) for draft, number in unversioned)


def _favours_versions(column: Column) -> bool:
    """Whether numbers such as 11, 14, 17 and 20 are more likely a compiler's versions than standards."""
    if len({draft.axes.get("compiler") for draft, _ in column}) > 1:
        return not _shared_by_compilers(column)
    draft = column[0][0]
    compiler = draft.axes.get("compiler")
    if compiler == "msvc" or (compiler, draft.axes.get("os")) == ("clang", "macos"):
        return False  # The runner's image decides their version.
    numbers = {number for _, number in column}
    return len(numbers) == 1 or numbers == {"11", "14"}


def _shared_by_compilers(column: Column) -> bool:
    """Whether several compilers have the same numbers, which are then unlikely to be their versions."""
    by_compiler: defaultdict[str | None, set[str]] = defaultdict(set)
    for draft, number in column:
        by_compiler[draft.axes.get("compiler")].add(number)
    return len(by_compiler) > 1 and len(set(map(frozenset, by_compiler.values()))) == 1
