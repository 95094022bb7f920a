"""Python's tracebacks, in the interpreter's own form and in pytest's."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from bot.logs.runners.tally import joined
from bot.logs.tools.places import Place, own_place

_FRAME = (
    r'(?:E?[ |]*+File "([^"]++)", line '  # The interpreter's.
    r"|file (\S++), line "  # A missing fixture's.
    r"|((?:[A-Za-z]:)?[^\s:]++):(?=\d++:(?: |$)))(\d{1,9})"
)
_CHAINED = ("The above exception was the direct cause", "During handling of the above exception")
_HEADER = "Traceback (most recent call last):"
_EXCERPT_LINES = 14


class Raised(NamedTuple):
    message: str
    place: Place
    excerpt: Sequence[str]


def last_exception(report: Sequence[str], checkouts: Sequence[str]) -> Raised | None:
    """The exception that ended a test, at the innermost frame that is the project's own."""
    start = max((index for index, text in enumerate(report) if text.startswith(_CHAINED)), default=-1) + 1
    report = report[start:]
    marked = [index for index, text in enumerate(report) if text.startswith("E  ")]
    if marked:
        at, lines = marked[0], [report[index][1:] for index in marked]
        if lines[0].lstrip().startswith('File "'):  # A syntax error quotes its line first.
            lines = lines[-1:]
    elif _HEADER in report:
        frames = range(len(report) - report[::-1].index(_HEADER), len(report))
        at = next((index for index in frames if not report[index].startswith(" ")), len(report) - 1)
        lines = list(report[at:])
    else:
        return None
    said = list(filter(None, map(str.strip, lines))) or [_HEADER]
    # Some libraries begin their message on the next line.
    message = joined(said, 3) if said[0].endswith(":") else said[0]
    place = own_place(reversed(frames_in(report)), checkouts)
    return Raised(message, place, report[max(at - 3, 0) : at + _EXCERPT_LINES])


def frames_in(report: Sequence[str]) -> list[Place]:
    """Outermost first."""
    found = filter(None, map(re.compile(_FRAME).match, report))
    return [Place(frame[1] or frame[2] or frame[3], int(frame[4])) for frame in found]
