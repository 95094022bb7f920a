"""Takes out of a message what differs between two sightings of one error, in three degrees."""

import re
from functools import lru_cache

_QUOTES = str.maketrans('‘’“”`"', "''''''")
_NOISE = re.compile(
    r"\b0x[0-9a-fA-F]{9,16}\b|\b0000[0-9A-F]{12}\b"  # Addresses. Shorter numbers may be values.
    r"|==\d{1,9}==|\b(?:pid|PID|tid)[= :]{1,2}\d++|\bthread T\d++"
    r"|/(?:tmp|var/folders)/[^\s:'\"]++"
    r"|(?<=\.)(?P<suffix>[ch](?:pp|xx|c|h)?|cuh?|py|txt|cmake)(?::\d++(?::\d++)?|\(\d++(?:,\d++)?\))"
)
_ASIDE = re.compile(r"\b0x[0-9a-fA-F]{7,8}\b| \[-[Wf][^\]\s]*+\]| \(first use in this function\)")
_FOLDERS = re.compile(r"(?<![\w./\\:-])(?:[A-Za-z]:)?[/\\](?>(?:[\w.+@-]++[/\\]++)+)")
_ARGUMENTS = re.compile(r"(?<=\w)<[^<>]*+>| ?\[with [^\[\]]*+\]| ?\{aka [^{}]*+\}| ?\(aka '[^']*+'\)")
_NUMBER = re.compile(r"-?\b(?:0x[0-9a-fA-F]++|[0-9a-f]{12,}+|\d++(?>(?:\.\d++)*)(?:e[+-]?\d++)?)")
_LONGEST = 2_000
_DEEPEST = 12


@lru_cache(maxsize=4096)
def without_noise(message: str) -> str:
    """Without addresses, process ids, temporary files, line numbers and hints. Values and types stay."""
    text = _NOISE.sub(lambda found: found["suffix"] or "#", message.partition("; did you mean ")[0])
    return " ".join(text.translate(_QUOTES).split())


@lru_cache(maxsize=4096)
def without_particulars(message: str) -> str:
    """Nor folders, flags and template arguments."""
    text = _FOLDERS.sub("", _ASIDE.sub("", without_noise(message[:_LONGEST])))
    for _ in range(_DEEPEST):
        text, found = _ARGUMENTS.subn("", text.replace(" >", ">"))
        if not found:
            break
    return text


def without_values(message: str) -> str:
    """Nor numbers."""
    return _NUMBER.sub("#", without_particulars(message))
