"""The punctuation of a job name: `caller / job (cell, cell) / inner job`."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from msgspec import Struct

# Generated workflows, such as CCCL's, number the jobs between a group and its `[configuration]`.
_SHORT_ID = re.compile(r" / [A-Za-z0-9]{1,3}(?= / \[)")
_EXPRESSION = re.compile(r"\$\{\{.*?(?:\}\}|$)|\b(?:matrix|inputs)\.[\w.-]+")
_WHOLE_CELL = re.compile(r"\D,[.…]+$")  # After a digit the comma may be a list's.
_WORD_PART = re.compile(r"[^-_]*+[-_]")
_ELLIPSIS = ("...", "…", "...)", "…)")
_FIELD_END = re.compile(r"([()\[\]]|, |; | [-–—•·|] )")
_WHOLE_TUPLE = re.compile(r"\((?>(?:[^().…]|\.(?!\.))*)\)")


class Field(Struct, frozen=True):
    text: str
    # One of a list of values, as opposed to the job's title.
    is_cell: bool
    cut: bool


class Level(Struct, frozen=True):
    """The part of a name that one workflow file gave."""

    head: str  # What precedes its tuple, which the jobs of one matrix share.
    fields: tuple[Field, ...]
    cut: bool


def configurations(names: Sequence[str]) -> list[str]:
    """For each name, a key that the same job has in another run too."""
    keys = {name: _SHORT_ID.sub("", name) for name in names}
    uses = Counter(keys.values())
    return [keys[name] if uses[keys[name]] == 1 else name for name in names]


def split_levels(name: str) -> list[str]:
    name = _EXPRESSION.sub("?", _SHORT_ID.sub("", name))
    return _WHOLE_TUPLE.sub(lambda found: found[0].replace(" / ", ", "), name).split(" / ")


@lru_cache(maxsize=4096)
def read_level(text: str) -> Level:
    cut = text.endswith(_ELLIPSIS)
    pieces = _FIELD_END.split(_without_cut_word(text) if cut else text)
    fields, depth, listed = [], 0, False
    for piece, end in zip(pieces[::2], [*pieces[1::2], ""], strict=True):
        if piece := piece.strip():
            fields.append(Field(piece, is_cell=depth > 0 or listed, cut=cut and not end))
        depth += (end == "(") - (end == ")")
        listed = len(end) > 1
    return Level(text.partition("(")[0] if "(" in text else "", tuple(fields), cut)


def _without_cut_word(text: str) -> str:
    """`gcc-1...` may have been gcc 10 or 12, and `x86_...` need not be x86, so both parts go."""
    if _WHOLE_CELL.search(text):
        return text.rstrip(".…") + " "
    word_start = max(text.rfind(" "), text.rfind("(")) + 1
    return text[:word_start] + "".join(_WORD_PART.findall(text, word_start)[:-1])
