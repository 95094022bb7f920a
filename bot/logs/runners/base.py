"""What the readers of test runners share.

Most of their patterns are plain strings, so that a log pays only for compiling those of the runners it holds.
"""

import math
import re
from array import array
from collections import Counter, deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import islice, repeat, takewhile
from typing import ClassVar

from bot.logs.invocation import OPEN, FailureOutput, Invocation, Span
from bot.logs.lines import Line
from bot.logs.printed import SECONDS, test_names
from bot.logs.reader import Reader
from bot.logs.regions import Pattern, Region
from bot.logs.runners.dialect import XmlDialect
from bot.logs.state import Rank, ScanState
from bot.logs.tools.places import Place
from bot.model.framework import Framework
from bot.model.log import Category, Counts, Outcome

DURATION_CUES = tuple(b"%d s: " % digit for digit in range(10))  # As in `0.012 s: name`.
_ECHO_LINES = 40
_LINES_BEFORE_A_CRASH = 20
_UNKNOWN = array("f", [math.nan])

_UNSEARCHED_BYTES = 2 * 1024**2

BLOCK_LINES = 3_000  # How far one report is followed.


class Runner(Reader):
    """Reads a test runner: a series of invocations."""

    framework: ClassVar[Framework]
    xml: ClassVar[XmlDialect | None] = None  # If it writes JUnit XML in a way of its own.
    # For one that starts other programs, a pattern for its own lines: their excerpts end before one.
    own_line: ClassVar[str | None] = None

    current: Invocation | None = None

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "framework"):
            cls.name = cls.framework.name

    def begin(self, offset: int) -> Invocation:
        self.finish(offset)
        self.current = Invocation(self.framework, offset, self.channel, self.own_line)
        self.state.invocations.append(self.current)
        return self.current

    def ongoing(self, offset: int) -> Invocation:
        """The open invocation. An excerpt may lack the opening line, so one begins here if need be."""
        return self.current or self.begin(offset)

    def complete(self, offset: int) -> None:
        """The runner printed its closing line."""
        self.ongoing(offset).finished = True
        self.finish(offset)

    def finish(self, offset: int) -> None:
        if self.current:
            self.close(self.current)
            for span in (
                self.current.span,
                *self.current.outputs,
                *(c.span for c in self.current.failure_outputs),
            ):
                span.end = min(span.end, offset)
            self.current = None

    def number_in_command(self, first: Line, pattern: str) -> int | None:
        """An option's value, from the echo of the step's script just above the runner's first line."""
        if self.channel is not None:
            return None
        step_start = self.state.steps[-1].start
        echo = takewhile(lambda line: line.offset >= step_start, first.preceding(_ECHO_LINES))
        return next((int(found[1]) for line in echo if (found := re.search(pattern, line.text))), None)

    def close(self, invocation: Invocation) -> None:
        """Called once at the invocation's end, whether or not the runner finished."""


class TotalsRunner(Runner):
    """For a runner that ends with totals and names only some tests. The rest are counted as unnamed."""

    def __init__(self, state: ScanState, channel: int | None) -> None:
        super().__init__(state, channel)
        self.reset()

    def reset(self) -> None:
        """Start afresh for the next invocation."""
        self.outcomes: dict[str, Outcome] = {}
        self.failed: dict[str, None] = {}  # An ordered set, which overrules `outcomes`.
        self.seconds: dict[str, float] = {}
        self.totals: Counts | None = None
        self._guessed: list[str] = []

    def running(self) -> Iterable[FailureOutput]:
        """The tests that an unfinished invocation had started and not ended."""
        return ()

    def record(self, printed: Sequence[bytes], outcomes: Iterable[Outcome] = repeat(Outcome.PASSED)) -> None:
        self.outcomes.update(zip(test_names(printed), outcomes, strict=False))

    def record_times(self, printed: Sequence[bytes], seconds: Sequence[bytes]) -> None:
        self.seconds.update(zip(test_names(printed), SECONDS.of(seconds), strict=True))

    def span(self, first: Line, last: Line) -> Span:
        return Span(first.offset, last.end, self.channel)

    def crash_span(self, header: Line, last: Line) -> Span:
        """Includes the lines above, where a failed `assert` or an uncaught exception prints its message."""
        failures = self.ongoing(header.offset).failure_outputs
        start = max(failures[-1].span.end if failures else 0, self.state.steps[-1].start)
        earlier = (line.offset for line in header.preceding(_LINES_BEFORE_A_CRASH) if line.offset >= start)
        return Span(min(earlier, default=header.offset), last.end, self.channel)

    def fail(self, name: str, span: Span, status: str = "Failed", output: Sequence[str] = ()) -> None:
        self.failed[name] = None
        self.ongoing(span.start).failure_outputs.append(FailureOutput(name, span, status, output))

    def guess_expected(self, names: Iterable[str]) -> None:
        """Count these failures as expected. Their errors are kept, in case the guess is wrong."""
        for name in names:
            del self.failed[name]
            self._guessed.append(name)

    def error(
        self, at: Line, message: str, place: Place | None, excerpt: Iterable[str] = (), generic: bool = False
    ) -> None:
        file, line = place or Place()
        self.state.add_error(
            at, Category.TEST, message, tool=self.name, file=file, line=line, excerpt=excerpt, generic=generic
        )

    def end_with_totals(self, line: Line, totals: Counts | None, seconds: float | None = None) -> None:
        """At the closing summary. Without totals, it did not say how many tests passed."""
        self.ongoing(line.offset).total_seconds = seconds
        self.totals = totals
        if totals and totals.failed and not self.failed:
            self.state.add_error(
                line, Category.TEST, line.text.strip("= "), tool=self.name, rank=Rank.HINT, generic=True
            )
        self.finish(line.offset)

    def close(self, invocation: Invocation) -> None:
        totals = self.totals
        running = [] if totals else list(self.running())
        invocation.failure_outputs += running
        nameless = not (totals and totals.total) or (totals.failed and not self.failed)
        # No test can own the error, so let it stand alone.
        if nameless and not (running or invocation.runs_programs):
            invocation.outputs = [failure.span for failure in invocation.failure_outputs]
        results = self.outcomes
        if self.failed or (totals and totals.failed):
            invocation.maybe_expected = [name for name in self._guessed if name not in self.failed]
            for name in invocation.maybe_expected:
                results.pop(name, None)
        results |= dict.fromkeys(self.failed, Outcome.FAILED)
        for failure in running:
            results.pop(failure.test, None)
        times = map(self.seconds.get, results, repeat(math.nan))
        invocation.extend(results, results.values(), times if self.seconds else _UNKNOWN * len(results))
        if totals:
            invocation.finished = True
            invocation.apply_totals(totals)
        self.reset()


def add_up(numbers: Iterable[tuple[str, str]], words: Mapping[Outcome, Collection[str]]) -> Counts:
    """Totals from pairs of a runner's word and its number. Other words are not counted."""
    stated = {word: int(number) for word, number in numbers}
    return Counts(*(sum(stated.get(word, 0) for word in words.get(outcome, ())) for outcome in Outcome))


class StartedTests:
    """Which tests a runner started. Only a stopped run needs that, so the search is put off."""

    def __init__(self, pattern: Pattern) -> None:
        """The pattern's one group is the test, as printed."""
        self._pattern = pattern
        self._counts: Counter[bytes] = Counter()
        self._unsearched: deque[Region] = deque()

    def read(self, region: Region) -> None:
        self._unsearched.append(region)
        while self._unsearched[0].offset < region.offset - _UNSEARCHED_BYTES:
            self._counts.update(self._unsearched.popleft().columns(self._pattern)[0])

    def counted(self) -> Counter[bytes]:
        """How often each test started, in order of their first starts."""
        counts = self._counts.copy()
        for region in self._unsearched:
            counts.update(region.columns(self._pattern)[0])
        return counts

    def offsets(self) -> dict[bytes, int]:
        """Where each test last started. For one of long ago, as far back as the log is still held."""
        offsets = dict.fromkeys(self._counts, self._unsearched[0].offset if self._unsearched else OPEN)
        for region in self._unsearched:
            for found in self._pattern.finditer(region.window.data, region.start - 1, region.end):
                offsets[found[1]] = region.window.base + found.start() + 1
        return offsets


def until(pattern: str, lines: Iterable[Line]) -> list[Line]:
    """The lines before the first that matches."""
    ends = re.compile(pattern).match
    return list(takewhile(lambda line: not ends(line.text), lines))


def texts(lines: Iterable[Line]) -> list[str]:
    return [line.text for line in lines]


def joined(parts: Iterable[str], limit: int = 12) -> str:
    """One message from lines that a runner wrapped or indented."""
    return " ".join(islice(filter(None, map(str.strip, parts)), limit))
