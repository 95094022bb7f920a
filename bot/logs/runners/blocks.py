"""Takes a failure's report from the lines around a cue."""

import re
from collections.abc import Iterable
from itertools import islice, takewhile

from bot.logs.lines import Line

BLOCK_LINES = 3_000  # How far one report is followed.


def until(pattern: str, lines: Iterable[Line]) -> list[Line]:
    """The lines before the first that matches."""
    ends = re.compile(pattern).match
    return list(takewhile(lambda line: not ends(line.text), lines))


def texts(lines: Iterable[Line]) -> list[str]:
    return [line.text for line in lines]


def joined(parts: Iterable[str], limit: int = 12) -> str:
    """One message from lines that a runner wrapped or indented."""
    return " ".join(islice(filter(None, map(str.strip, parts)), limit))
