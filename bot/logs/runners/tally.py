"""The common part of runners that close with totals, and name only some of their tests on the way.

Their patterns are plain strings, so that a log pays only for compiling those of the runners it holds.
"""

import math
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import compress, islice, repeat, takewhile
from typing import Any

from msgspec.structs import astuple

from bot.logs.invocation import Claim, Invocation, Span, test_name
from bot.logs.lines import Line, Stretch
from bot.logs.notes import Notes, Weight
from bot.logs.reader import Runner
from bot.logs.tools.places import Place
from bot.model.log import Cause, Counts, Outcome

DURATION_CUES = tuple(b"%d s: " % digit for digit in range(10))  # As in `0.012 s: name`.
BLOCK_LINES = 3_000  # How far one failure's report is followed.
# A line's framing, for bulk patterns. It leaves out `ctest -V`'s numbers: those lines are a test's own.
_STAMP = rb"[^ \n]{19,40}+(?<=Z) "
_FRAMING = rb"(?:%b|[^\t\n]*+\t[^\t\n]*+\t%b)?+(?:#\d++ [\d.]++ )?+" % (_STAMP, _STAMP)

_LINES_BEFORE_A_CRASH = 20


class Tally(Runner):
    """Named results gather by name; what the closing totals hold beyond them is counted as unnamed."""

    def __init__(self, notes: Notes, channel: int | None) -> None:
        super().__init__(notes, channel)
        self.reset()

    def reset(self) -> None:
        """Start afresh for the next invocation."""
        self.outcomes: dict[str, Outcome] = {}
        self.failed: dict[str, None] = {}  # An ordered set, which overrules `outcomes`.
        self.seconds: dict[str, float] = {}
        self._totals = Counts()

    def running(self) -> Iterable[Claim]:
        """The tests that an unfinished invocation had started and not ended."""
        return ()

    def record(self, printed: Sequence[bytes], outcomes: Iterable[Outcome] = repeat(Outcome.PASSED)) -> None:
        self.outcomes.update(zip(map(test_name, printed), outcomes, strict=False))

    def record_times(self, printed: Sequence[bytes], seconds: Sequence[bytes]) -> None:
        self.seconds.update(zip(map(test_name, printed), map(float, seconds), strict=True))

    def span(self, first: Line, last: Line) -> Span:
        return Span(first.offset, last.end, self.channel)

    def crash_span(self, header: Line, last: Line) -> Span:
        """A failed `assert` or an uncaught exception speaks before the runner reports the signal."""
        claims = self.ongoing(header.offset).claims
        start = max(claims[-1].span.end if claims else 0, self.notes.steps[-1].start)
        earlier = (line.offset for line in header.preceding(_LINES_BEFORE_A_CRASH) if line.offset >= start)
        return Span(min(earlier, default=header.offset), last.end, self.channel)

    def fail(self, name: str, span: Span, status: str = "Failed", output: Sequence[str] = ()) -> None:
        self.failed[name] = None
        self.ongoing(span.start).claims.append(Claim(name, span, status, output))

    def error(
        self, at: Line, message: str, place: Place | None, excerpt: Iterable[str] = (), generic: bool = False
    ) -> None:
        file, line = place or Place()
        self.notes.error(
            at, Cause.TEST, message, tool=self.name, file=file, line=line, excerpt=excerpt, generic=generic
        )

    def conclude(self, line: Line, totals: Counts | None, seconds: float | None = None) -> None:
        """At the closing summary. Without totals, it did not say how many tests passed."""
        invocation = self.ongoing(line.offset)
        invocation.total_seconds = seconds
        if totals is not None:
            self.settle(invocation, totals)
        if self._totals.failed and not self.failed:
            self.notes.error(
                line, Cause.TEST, line.text.strip("= "), tool=self.name, weight=Weight.HINT, generic=True
            )
        self.finish(line.offset)

    def settle(self, invocation: Invocation, totals: Counts) -> None:
        invocation.finished, self._totals = True, totals

    def close(self, invocation: Invocation) -> None:
        running = [] if invocation.finished else list(self.running())
        invocation.claims += running
        nameless = not self._totals.total or (self._totals.failed and not self.failed)
        if nameless and not (running or self.wraps):  # No test can own the error, so let it stand alone.
            invocation.outputs = [claim.span for claim in invocation.claims]
        results = self.outcomes | dict.fromkeys(self.failed, Outcome.FAILED)
        for claim in running:
            results.pop(claim.test, None)
        if invocation.finished:
            results, invocation.unnamed = _within(results, self._totals)
        invocation.extend(results, results.values(), map(self.seconds.get, results, repeat(math.nan)))
        self.reset()


def _within(results: dict[str, Outcome], totals: Counts) -> tuple[dict[str, Outcome], Counts]:
    """The totals rule. Where more names were seen than tests passed, some were not tests, so none is kept."""
    named, stated = Counter(results.values()), astuple(totals)
    trusted = {outcome for outcome in Outcome if named[outcome] <= stated[outcome]} | {Outcome.FAILED}
    kept = dict(compress(results.items(), map(trusted.__contains__, results.values())))
    return kept, Counts(*(max(stated[each] - named[each] * (each in trusted), 0) for each in Outcome))


def at_line_start(pattern: bytes) -> re.Pattern[bytes]:
    return re.compile(b"(?m)^" + _FRAMING + pattern)


def columns(stretch: Stretch, pattern: bytes, hint: bytes = b"") -> list[tuple[Any, ...]]:
    """For each group of the pattern, its values on the lines that match, all of which hold the hint."""
    data, start, end = stretch.window.data, stretch.start, stretch.end
    if data.find(hint, start, end) < 0:
        return []
    # A literal line feed is found several times quicker than `^`.
    found = re.findall(b"(?m)\n" + _FRAMING + pattern, b"\n" + data[start:end])
    return list(zip(*found, strict=True))


def first_line(stretch: Stretch, pattern: bytes) -> Line:
    return next(stretch.lines(at_line_start(pattern)))


def until(pattern: str, lines: Iterator[Line]) -> list[Line]:
    """The lines before the first that matches."""
    ends = re.compile(pattern).match
    return list(takewhile(lambda line: not ends(line.text), lines))


def texts(lines: Iterable[Line]) -> list[str]:
    return [line.text for line in lines]


def joined(parts: Iterable[str], limit: int = 12) -> str:
    """One message from lines that a runner wrapped or indented."""
    return " ".join(islice(filter(None, map(str.strip, parts)), limit))


def add_up(numbers: Iterable[tuple[str, str]], words: Mapping[Outcome, Collection[str]]) -> Counts:
    """Totals from pairs of a runner's word and its number. Other words are not counted."""
    stated = {word: int(number) for word, number in numbers}
    return Counts(*(sum(stated.get(word, 0) for word in words.get(outcome, ())) for outcome in Outcome))
