"""The text around CTest's result lines: a test's own output, and what follows the summary."""

import re
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from bot.logs.invocation import OPEN
from bot.logs.lines import Line
from bot.logs.printed import test_name

OPENING = re.compile(r"(?:\d+>)? *(?:Test|Memory check) project ")
SUMMARY = re.compile(r"\d% tests passed(?:, (\d+) tests? failed)? out of (\d++)(?!,)")
MSBUILD_NODE = re.compile(r"^\d+>")

_OWN_TEXT = re.compile(
    r" *+(?:Start +\d+: |test \d+$|(?:\d+/\d+ )?(?:Test|MemCheck) +#\d+: |\d+% tests passed|##\["
    r"|The following tests passed:)"
)
_TOTAL_TIME = re.compile(r"Total Test time \(real\) = +(\d+(?:\.\d+)?) sec")
_LISTED = re.compile(r"(?:\d+>)?\s*+(\d++) - (.+) \(([^()]++)\)[^()]*+$")
_OUTPUT_LINES = 60
_LISTED_LINES = 2_000


def total_seconds(summary: Line) -> float | None:
    times = filter(None, map(_TOTAL_TIME.search, _closing_lines(summary)))
    return next((float(found[1]) for found in times), None)


def listed(heading: Line) -> list[tuple[int, str, str]]:
    """The number, name and status of each test in the closing lists."""
    rows = filter(None, map(_LISTED.match, _closing_lines(heading)))
    return [(int(row[1]), test_name(row[2]), row[3]) for row in rows]


def output_before(result: Line) -> list[str]:
    return _test_output(result.before(_OUTPUT_LINES))[::-1]


def output_after(result: Line) -> list[str]:
    return _test_output(result.after(_OUTPUT_LINES))


def verbose_output(result: Line, number: int) -> list[str]:
    earlier = takewhile(lambda line: line.channel is not None, result.preceding(_OUTPUT_LINES))
    own = (line.text for line in earlier if line.channel == number)
    return list(takewhile(lambda text: not text.startswith("Test timeout computed"), own))[::-1]


def end_of_killed_output(first: Line) -> int:
    """CTest puts a blank line between a test's output and its own next line."""
    pairs = pairwise(first.following(_LISTED_LINES))
    return next((line.offset for blank, line in pairs if not blank.text and _OWN_TEXT.match(line.text)), OPEN)


def _test_output(lines: Iterable[str]) -> list[str]:
    bare = (MSBUILD_NODE.sub("", text) for text in lines)
    output = list(takewhile(lambda text: not _OWN_TEXT.match(text), bare))
    return output if any(output) else []


def _closing_lines(summary: Line) -> Iterator[str]:
    return takewhile(
        lambda text: not (OPENING.match(text) or SUMMARY.search(text)), summary.after(_LISTED_LINES)
    )
