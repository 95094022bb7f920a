"""The common part of runners that close with totals, and name only some of their tests on the way.

Their patterns are plain strings, so that a log pays only for compiling those of the runners it holds.
"""

import math
from array import array
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import repeat

from bot.logs.invocation import Claim, Invocation, Span
from bot.logs.lines import Line
from bot.logs.printed import SECONDS, test_names
from bot.logs.reader import Runner
from bot.logs.state import Rank, ScanState
from bot.logs.tools.places import Place
from bot.model.log import Cause, Counts, Outcome

DURATION_CUES = tuple(b"%d s: " % digit for digit in range(10))  # As in `0.012 s: name`.
_LINES_BEFORE_A_CRASH = 20
_UNKNOWN = array("f", [math.nan])


class Tally(Runner):
    """Named results gather by name; what the closing totals hold beyond them is counted as unnamed."""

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

    def running(self) -> Iterable[Claim]:
        """The tests that an unfinished invocation had started and not ended."""
        return ()

    def record(self, printed: Sequence[bytes], outcomes: Iterable[Outcome] = repeat(Outcome.PASSED)) -> None:
        self.outcomes.update(zip(test_names(printed), outcomes, strict=False))

    def record_times(self, printed: Sequence[bytes], seconds: Sequence[bytes]) -> None:
        self.seconds.update(zip(test_names(printed), SECONDS.of(seconds), strict=True))

    def span(self, first: Line, last: Line) -> Span:
        return Span(first.offset, last.end, self.channel)

    def crash_span(self, header: Line, last: Line) -> Span:
        """A failed `assert` or an uncaught exception speaks before the runner reports the signal."""
        claims = self.ongoing(header.offset).claims
        start = max(claims[-1].span.end if claims else 0, self.state.steps[-1].start)
        earlier = (line.offset for line in header.preceding(_LINES_BEFORE_A_CRASH) if line.offset >= start)
        return Span(min(earlier, default=header.offset), last.end, self.channel)

    def fail(self, name: str, span: Span, status: str = "Failed", output: Sequence[str] = ()) -> None:
        self.failed[name] = None
        self.ongoing(span.start).claims.append(Claim(name, span, status, output))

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
            at, Cause.TEST, message, tool=self.name, file=file, line=line, excerpt=excerpt, generic=generic
        )

    def conclude(self, line: Line, totals: Counts | None, seconds: float | None = None) -> None:
        """At the closing summary. Without totals, it did not say how many tests passed."""
        self.ongoing(line.offset).total_seconds = seconds
        self.totals = totals
        if totals and totals.failed and not self.failed:
            self.state.add_error(
                line, Cause.TEST, line.text.strip("= "), tool=self.name, rank=Rank.HINT, generic=True
            )
        self.finish(line.offset)

    def close(self, invocation: Invocation) -> None:
        totals = self.totals
        running = [] if totals else list(self.running())
        invocation.claims += running
        nameless = not (totals and totals.total) or (totals.failed and not self.failed)
        if nameless and not (running or self.wraps):  # No test can own the error, so let it stand alone.
            invocation.outputs = [claim.span for claim in invocation.claims]
        results = self.outcomes
        if self.failed or (totals and totals.failed):
            invocation.maybe_expected = [name for name in self._guessed if name not in self.failed]
            for name in invocation.maybe_expected:
                results.pop(name, None)
        results |= dict.fromkeys(self.failed, Outcome.FAILED)
        for claim in running:
            results.pop(claim.test, None)
        times = map(self.seconds.get, results, repeat(math.nan))
        invocation.extend(results, results.values(), times if self.seconds else _UNKNOWN * len(results))
        if totals:
            invocation.finished = True
            invocation.settle(totals)
        self.reset()


def add_up(numbers: Iterable[tuple[str, str]], words: Mapping[Outcome, Collection[str]]) -> Counts:
    """Totals from pairs of a runner's word and its number. Other words are not counted."""
    stated = {word: int(number) for word, number in numbers}
    return Counts(*(sum(stated.get(word, 0) for word in words.get(outcome, ())) for outcome in Outcome))
