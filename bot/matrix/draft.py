"""What one job name says by itself, before its siblings are asked."""

import re

from msgspec import Struct

from bot.matrix.layout import read_level, split_levels
from bot.matrix.tokens import Reading, Token, read_field
from bot.matrix.vocabulary import NOT_PROJECTS, VAGUE

_LONGEST_NAME = 1000  # GitHub cuts each level of a name at 100 characters.
# The innermost workflow knows best what the job does; for other axes the first mention counts.
_LAST_MENTION_WINS = ("stage", "build_type")
_SUBJECT_THEN_VERSION = re.compile(r"(?i)\b(cuda|rocm|python|xcode), (?=\d+\.\d)")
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
                _add_title(draft, reading, opens_name=not callers and field is level.fields[0])
            elif reading.words and (is_news or not reading.tokens):  # Not `apt install g++-8` beside `g++-8`.
                draft.options.append(" ".join(reading.words))
        callers += text + " / "
    draft.axes = {axis: token.value for axis, token in chosen.items()}
    if compilers and chosen["compiler"].rank == VAGUE and draft.axes.get("os") == "macos":
        draft.words.append(draft.axes.pop("compiler"))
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


def _add_title(draft: Draft, reading: Reading, opens_name: bool) -> None:
    words = reading.words
    if opens_name and reading.leads and words[0] not in NOT_PROJECTS:
        draft.project, words = words[0], words[1:]
    draft.words += words


def _add_compiler_version(draft: Draft, mentions: list[Token]) -> None:
    compiler = draft.axes.get("compiler", "")
    for token in sorted(mentions, key=lambda token: -len(token.version or "")):  # The most exact first.
        if token.version and token.value in (compiler, _BUILT_ON.get(compiler)):
            draft.axes.setdefault("compiler_version", token.version)
        elif token.version:
            draft.words.append(token.value + token.version)  # The LLVM that gcc builds against.
