"""The message and the source line of a GoogleTest or GoogleMock failure."""

import re
from collections.abc import Iterable
from itertools import dropwhile, takewhile
from operator import not_

from bot.logs.tools.places import Place

_EXPECTATION = re.compile(r"[:(](\d++)\)?: (?:tried expectation #\d+: )?EXPECT_CALL\(")
_ABSOLUTE = re.compile(r" *+(?:/|[A-Za-z]:[\\/])")
_DETAIL = re.compile(r"\s+\S|(?:Expected|Actual|Which is|To be equal to)\b|.{0,200} evaluates to ")
_LOGGED = re.compile(r"\d:\d\d:\d\d|^\[|^==|^(?:Google Test|Stack) trace:")
_NEXT_REPORT = re.compile(r"\[[ A-Z=-]{10}\] (?<!DEATH   \] )|: Failure$|##\[")


def until_next_report(lines: Iterable[str]) -> list[str]:
    return list(takewhile(lambda text: not _NEXT_REPORT.search(text), lines))


def message_of(report: list[str]) -> str:
    """The assertion's own lines and its streamed message. More may be logging, which differs between runs."""
    first, *rest = list(dropwhile(not_, report)) or ["Failed"]
    details = list(takewhile(_DETAIL.match, filter(None, rest)))
    streamed = [text for text in rest[len(details) :][:1] if text not in details and not _LOGGED.search(text)]
    return " ".join(filter(None, map(str.strip, (first, *details, *streamed))))


def place_of(failure: re.Match[str], report: Iterable[str] = ()) -> Place:
    """From a match whose first two groups may hold the line. An unexpected call names its expectation."""
    for found in filter(None, (failure, *map(_EXPECTATION.search, report))):
        if number := next(filter(None, found.groups()[:2]), None):
            return Place(_path(found), int(number))
    return Place()


def _path(place: re.Match[str]) -> str:
    """What stands before a line number, less any output that did not end its line."""
    text = place.string[: place.start()]
    return text.strip() if _ABSOLUTE.match(text) else text.rpartition(" ")[2].rpartition("...")[2]
