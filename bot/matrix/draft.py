"""What one job name says by itself, before its siblings are asked."""

import re
from itertools import takewhile

from msgspec import Struct

from bot.matrix.layout import read_level, split_levels
from bot.matrix.tokens import Reading, Token, read_field
from bot.matrix.vocabulary import FILLER, NOT_PROJECTS, SWITCHES, VAGUE

_LONGEST_NAME = 1000  # GitHub cuts each level of a name at 100 characters.
# The innermost workflow knows best what the job does; for other axes the first mention counts.
_LAST_MENTION_WINS = ("stage", "build_type")
_SUBJECT_THEN_VERSION = re.compile(r"(?i)\b(cuda|rocm|python|xcode), (?=\d+\.\d)")
_WORD_END = re.compile(r"[-_:/.,]")
_NOT_WORD = re.compile(r"[\W_]")
_BUILT_ON = {"mingw": "gcc", "clang-cl": "clang", "apple-clang": "clang"}


class Draft(Struct):
    axes: dict[str, str]
    # By matrix: the name up to its tuple, which siblings share.
    numbers: dict[str, list[str]]
    words: list[str]  # Of the title, not understood.
    options: list[str]  # Cells of the tuple, not understood.
    project: str | None = None
    matrix: str | None = None  # Of its last tuple.
    early_numbers: int = 0  # How many come before any compiler.
    cut: bool = False
    plain_arm: bool = False  # It does not say 32 or 64 bits.


def read_name(name: str) -> Draft:
    draft = Draft({}, {}, [], [])
    chosen: dict[str, Token] = {}
    compilers: list[Token] = []
    callers = ""
    for text in split_levels(_SUBJECT_THEN_VERSION.sub(r"\1 ", name[:_LONGEST_NAME])):
        level = read_level(text)
        matrix = callers + level.head
        draft.cut |= level.cut
        for field in level.fields:
            reading = read_field(field.text)
            is_news = _choose(reading.tokens, chosen, compilers, field.is_cell)
            if field.is_cell:
                draft.matrix = matrix
            if field.cut:
                continue
            if reading.numbers:
                draft.numbers.setdefault(matrix, []).extend(reading.numbers)
                draft.early_numbers += 0 if compilers else len(reading.numbers)
            if not field.is_cell:
                _add_title(draft, field.text, reading, opens_name=not callers and field is level.fields[0])
            elif is_news or not reading.tokens:  # Not `apt install g++-8` beside `g++-8`.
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
    """Keeps the best token of each axis, and tells whether any of these was one."""
    is_news = False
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
            is_news = True
    return is_news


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
            draft.words.append(token.value + token.version)  # The LLVM that gcc builds against.


def _exactness(token: Token) -> tuple[int, int]:
    """Of one compiler's versions, 14.3 says more than 2022, and that more than 17."""
    version = token.version or ""
    return version.count("."), len(version)
