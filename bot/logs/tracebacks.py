"""Python's tracebacks and stack dumps, in the interpreter's own form and in pytest's."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile
from textwrap import dedent
from typing import NamedTuple

from bot.logs.lines import Line
from bot.logs.tools.places import Place, own_place, unwrapped

CRASH_CUES = (b"Fatal Python error: ", b"Windows fatal exception: ", b"+ Timeout +")

_FRAME = (
    r'(?:E?[ |]*+File "([^"]++)", line '  # The interpreter's.
    r"|file ([^,]++), line "  # A missing fixture's.
    r"|((?:[A-Za-z]:)?[^\s:]++):(?=\d++:(?: |$)))(\d{1,9})"
)
_CHAINED = ("The above exception was the direct cause", "During handling of the above exception")
HEADER = "Traceback (most recent call last):"
_EXCEPTION = r"[\w.]*(?:Error|Exception|Interrupt|Expired)(?:: |$)"
_GROUP_MEMBERS = r" *+\+-\+-"
_DOCTEST = ("Expected:", "Expected nothing", "UNEXPECTED EXCEPTION: ", "Differences (")
_CRASH = r"(?:Fatal Python error|Windows fatal exception): .*|(?<=\+ )Timeout(?= \+)"
_CRASHED_THREAD = r"Current thread |~++ Stack of MainThread"
_DUMPED_FRAME = r'  File "([^"]++)", line (\d{1,9}),? in (\S++)'
_EXCERPT_LINES = 14


class Raised(NamedTuple):
    message: str
    place: Place
    excerpt: Sequence[str]


class Crash(NamedTuple):
    raised: Raised
    calls: Sequence[tuple[str, str]]  # Files and functions, outermost first.


def last_exception(report: Sequence[str], checkouts: Sequence[str]) -> Raised | None:
    """The exception that ended a test, at the innermost frame that is the project's own."""
    report = list(takewhile(lambda text: not re.match(_GROUP_MEMBERS, text), report))
    start = max((index for index, text in enumerate(report) if text.startswith(_CHAINED)), default=-1) + 1
    report = [text.removeprefix("  | ") for text in report[start:]]
    at, lines = _exception_lines(report)
    if not (said := list(filter(None, map(str.strip, lines)))):
        return None
    if HEADER in said[:4]:  # A worker's exception, which its parent raises again with the whole traceback.
        below, raised = _exception_lines(dedent("\n".join(lines)).split("\n"))
        at, said = at + below, list(filter(None, map(str.strip, raised))) or said
    # Some libraries begin their message on the next line.
    message = " ".join(said[:4]) if said[0].endswith(":") else said[0]
    place = own_place(reversed(frames_in(report)), checkouts)
    return Raised(message, place, report[max(at - 3, 0) : at + _EXCERPT_LINES])


def uncaught_exception(header: Line, checkouts: Sequence[str]) -> tuple[Line, Raised] | None:
    """The exception that ends the traceback below this header, and its line. None if it led to another."""
    frames: list[str] = []
    for line in header.following():
        if not line.text.startswith(" ", len(header.text) - len(HEADER)):
            message = unwrapped(line.text)
            if not re.match(_EXCEPTION, message) or any(
                unwrapped(t).startswith(_CHAINED) for t in line.after(2)
            ):
                break
            places = frames_in([unwrapped(text) for text in frames])
            return line, Raised(message, own_place(reversed(places), checkouts), [*frames[-6:], line.text])
        frames.append(line.text)
    return None


def frames_in(report: Sequence[str]) -> list[Place]:
    """Outermost first."""
    found = filter(None, map(re.compile(_FRAME).match, report))
    return [Place(frame[1] or frame[2] or frame[3], int(frame[4])) for frame in found]


def crash_at(line: Line, checkouts: Sequence[str]) -> Crash | None:
    """From the stack that faulthandler or pytest-timeout dumps before the process dies."""
    if not (message := re.search(_CRASH, line.text)):
        return None
    printed = takewhile(lambda text: not re.search(_CRASH, text), line.after(500))
    dump = list(dropwhile(lambda text: not re.match(_CRASHED_THREAD, text), printed))
    stack = takewhile(lambda text: text.startswith("  "), dump[1:])
    frames = list(filter(None, map(re.compile(_DUMPED_FRAME).match, stack)))
    if not frames:
        return None
    if "most recent call first" in dump[0]:
        frames.reverse()
    place = own_place((Place(frame[1], int(frame[2])) for frame in reversed(frames)), checkouts)
    raised = Raised(message[0], place, [message[0], *dump[:_EXCERPT_LINES]])
    return Crash(raised, [(frame[1], frame[3]) for frame in frames])


def _exception_lines(report: Sequence[str]) -> tuple[int, Sequence[str]]:
    """Where the exception is told, and the lines that tell it."""
    if marked := [index for index, text in enumerate(report) if text.startswith("E  ")]:
        lines = [report[index][1:] for index in marked]
        quotes_source = lines[0].lstrip().startswith('File "')  # As a syntax error does first.
        return marked[0], lines[-1:] if quotes_source else lines
    if headers := [index for index, text in enumerate(report) if text.endswith(HEADER)]:
        unindented = (i for i in range(headers[-1] + 1, len(report)) if not report[i].startswith(" "))
        at = next(unindented, len(report))
    else:
        at = next((index for index, text in enumerate(report) if text.startswith(_DOCTEST)), len(report))
    return at, report[at:]
