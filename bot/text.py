"""Makes other people's text safe to show: no secrets, no terminal controls.

Text passes through `clean` where it enters a record, before anything cuts or escapes it,
because half a token or an escaped one can no longer be recognised.
"""

import re
from fnmatch import fnmatchcase

from bot.masking import MASK, keep_secret, redact

__all__ = [
    "ESCAPE_SEQUENCE",
    "MASK",
    "clean",
    "clean_line",
    "count",
    "keep_secret",
    "matches_glob",
    "shorten",
]

ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\([0-B])")
_LINE_BREAK = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")


def clean(text: str) -> str:
    """Printable text without secrets. Line feeds and tabs stay."""
    if not text.isprintable():
        text = _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", ESCAPE_SEQUENCE.sub("", text)))
    return redact(text)


def clean_line(text: str) -> str:
    return clean(text).replace("\n", " ").strip()


def matches_glob(name: str, glob: str) -> bool:
    """Brackets match a set of characters and also themselves, since names often hold them."""
    return fnmatchcase(name, glob) or fnmatchcase(name, glob.replace("[", "[[]"))


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 job`, `1,200 jobs`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
