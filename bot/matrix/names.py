"""Reads what one job name states, without looking at the other jobs.

A name has a level for each workflow file, and a level has a title and a list of cells:
`caller / title (cell, cell) / inner job`.
"""

import re
from collections import Counter
from collections.abc import Container, Sequence
from functools import lru_cache
from itertools import takewhile

from msgspec import Struct

from bot.matrix.tokens import Reading, Token, read_field
from bot.matrix.vocabulary import FILLER, NOT_PROJECTS, VAGUE
from bot.model.axes import SWITCHES

# Generated workflows, such as CCCL's, number the jobs between a group and its `[configuration]`.
_SHORT_ID = re.compile(r" / [A-Za-z0-9]{1,3}(?= / \[)")
_EXPRESSION = re.compile(r"\$\{\{.*?(?:\}\}|$)|\b(?:matrix|inputs)\.[\w.-]+")
_WHOLE_CELL = re.compile(r"\D,[.…]+$")  # The cut fell between cells, unless in a list of numbers.
_WORD_PART = re.compile(r"[^-_]*+[-_]")
_ELLIPSIS = ("...", "…", "...)", "…)")
_FIELD_END = re.compile(r"([()\[\]]|, |; | [-–—•·|] )")
_WHOLE_TUPLE = re.compile(r"\((?>(?:[^().…]|\.(?!\.))*)\)")
_LONGEST_NAME = 1000  # GitHub cuts each level of a name at 100 characters.
# The innermost workflow knows best what the job does; for other axes the first mention counts.
_LAST_MENTION_WINS = ("stage", "build_type")
_SUBJECT_THEN_VERSION = re.compile(r"(?i)\b(cuda|rocm|python|xcode), (?=\d+\.\d)")
_WORD_END = re.compile(r"[-_:/.,]")
_NOT_WORD = re.compile(r"[\W_]")
_BUILT_ON = {"mingw": "gcc", "clang-cl": "clang", "apple-clang": "clang"}


class Draft(Struct, eq=False):
    """A job's axes so far, and the parts of its name that are not yet understood."""

    axes: dict[str, str] = {}
    # Bare numbers, by matrix. A matrix is known by the name up to its cells, which its jobs share.
    numbers: dict[str, list[str]] = {}
    words: list[str] = []  # From titles.
    options: list[str] = []  # From cells.
    project: str | None = None
    matrix: str | None = None  # The innermost one.
    numbers_before_compiler: int = 0
    cut: bool = False  # GitHub shortened the name.
    plain_arm: bool = False  # It says `arm`, without 32 or 64 bits.


class _Field(Struct, frozen=True):
    text: str
    # One of a list of values, as opposed to the job's title.
    is_cell: bool
    cut: bool


class _Level(Struct, frozen=True):
    """The part of a name that one workflow file gave."""

    head: str  # What precedes its cells, which the jobs of one matrix share.
    fields: tuple[_Field, ...]
    cut: bool


def configurations(names: Sequence[str]) -> list[str]:
    """For each name, a key that the same job has in another run too."""
    keys = {name: _SHORT_ID.sub("", name) for name in names}
    uses = Counter(keys.values())
    return [keys[name] if uses[keys[name]] == 1 else name for name in names]


def read_name(name: str, values: Sequence[str] = (), ignored: Container[str] = ()) -> Draft:
    """`values` are from the job's matrix, and come before what the name states. `ignored` are cells."""
    draft = Draft()
    chosen: dict[str, Token] = {}
    compilers: list[Token] = []
    for value in values:
        _choose(read_field(value).tokens, chosen, compilers, is_cell=True)
    callers = ""
    for text in _split_levels(_SUBJECT_THEN_VERSION.sub(r"\1 ", name[:_LONGEST_NAME])):
        level = _read_level(text)
        matrix = callers + level.head
        draft.cut |= level.cut
        for field in level.fields:
            reading = read_field("" if field.is_cell and field.text in ignored else field.text)
            is_new = _choose(reading.tokens, chosen, compilers, field.is_cell)
            if field.is_cell:
                draft.matrix = matrix
            if field.cut:
                continue
            if reading.numbers:
                draft.numbers.setdefault(matrix, []).extend(reading.numbers)
                draft.numbers_before_compiler += 0 if compilers else len(reading.numbers)
            if not field.is_cell:
                _add_title(draft, field.text, reading, opens_name=not callers and field is level.fields[0])
            elif is_new or not reading.tokens:  # `apt install g++-8` adds nothing to `g++-8`.
                _add_option(draft, field.text.lower(), reading)
        callers += text + " / "
    in_cells = {word for option in draft.options for word in read_field(option).words}
    draft.words = [word for word in draft.words if word not in in_cells]
    draft.axes = {axis: token.value for axis, token in chosen.items()}
    if compilers and chosen["compiler"].rank == VAGUE and draft.axes.get("os") == "macos":
        del draft.axes["compiler"]
        draft.axes.setdefault("arch", "amd64")
    draft.plain_arm = "arch" in chosen and chosen["arch"].rank == VAGUE
    _add_compiler_version(draft, compilers)
    return draft


def _choose(tokens: list[Token], chosen: dict[str, Token], compilers: list[Token], is_cell: bool) -> bool:
    """Keeps the best token of each axis. Returns whether any of these tokens was kept."""
    is_new = False
    for token in tokens:
        axis = token.axis
        if axis == "compiler":
            compilers.append(token)
        best = chosen.get(axis)
        if (
            best is None
            or token.rank > best.rank
            or (axis in _LAST_MENTION_WINS and token.rank == best.rank and not (is_cell and axis == "stage"))
        ):
            chosen[axis] = token
            is_new = True
    return is_new


def _add_title(draft: Draft, text: str, reading: Reading, opens_name: bool) -> None:
    """The unknown words that open a name are its project: `tt-train` in `tt-train-unit-tests`."""
    opening = _WORD_END.split(text.lower().partition(" ")[0]) if opens_name else []
    project = list(takewhile(lambda word: word in reading.words and word not in NOT_PROJECTS, opening))
    if project:
        draft.project = "-".join(project)
    draft.words += [word for word in reading.words if word not in project]


def _add_option(draft: Draft, cell: str, reading: Reading) -> None:
    """A cell that is wholly unknown keeps its spelling, so that the reader finds it in the name."""
    option = " ".join(reading.words)
    if cell in FILLER or (option and _NOT_WORD.sub("", option) == _NOT_WORD.sub("", cell)):
        option = cell
    if option in SWITCHES or (option and option not in draft.options):
        draft.options.append(option)


def _add_compiler_version(draft: Draft, mentions: list[Token]) -> None:
    compiler = draft.axes.get("compiler", "")
    for token in sorted(mentions, key=_exactness, reverse=True):
        if token.version and token.value in (compiler, _BUILT_ON.get(compiler)):
            draft.axes.setdefault("compiler_version", token.version)
        elif token.version:
            draft.words.append(token.value + token.version)  # Such as the LLVM that a gcc job builds against.


def _exactness(token: Token) -> tuple[int, int]:
    """Where a name gives several versions of a compiler, 14.3 is preferred to 2022, and 2022 to 17."""
    version = token.version or ""
    return version.count("."), len(version)


def _split_levels(name: str) -> list[str]:
    name = _EXPRESSION.sub("?", _SHORT_ID.sub("", name))
    return _WHOLE_TUPLE.sub(lambda found: found[0].replace(" / ", ", "), name).split(" / ")


@lru_cache(maxsize=4096)
def _read_level(text: str) -> _Level:
    cut = text.endswith(_ELLIPSIS)
    pieces = _FIELD_END.split(_without_cut_word(text) if cut else text)
    fields, depth, listed = [], 0, False
    for piece, end in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        if piece := piece.strip():
            fields.append(_Field(piece, is_cell=depth > 0 or listed, cut=cut and not end))
        depth += (end == "(") - (end == ")")
        listed = len(end) > 1
    return _Level(text.partition("(")[0] if "(" in text else "", tuple(fields), cut)


def _without_cut_word(text: str) -> str:
    """`gcc-1...` may have been gcc 10 or 12, and `x86_...` need not be x86, so both parts go."""
    if _WHOLE_CELL.search(text):
        return text.rstrip(".…") + " "
    word_start = max(text.rfind(" "), text.rfind("(")) + 1
    return text[:word_start] + "".join(_WORD_PART.findall(text, word_start)[:-1])
