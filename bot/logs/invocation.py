"""One run of a test runner, while its results come in."""

import math
import operator
import sys
from array import array
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import compress

from msgspec import Struct
from msgspec.structs import astuple

from bot.model.framework import Framework
from bot.model.log import Counts, Outcome, TestRun

OPEN = sys.maxsize  # The end of what has not ended yet.


class Span(Struct):
    """A part of the log. With a channel, only that channel's lines belong to it."""

    start: int
    end: int = OPEN
    channel: int | None = None

    def holds(self, offset: int, channel: int | None) -> bool:
        return self.start <= offset < self.end and self.channel in (None, channel)


class Claim(Struct):
    """Where a failed or interrupted test's output is. Errors seen there are that test's."""

    test: str
    span: Span
    # Shown when no error was recognised there: the runner's word for it, and some of the output.
    status: str = "Failed"
    output: Sequence[str] = ()
    unbuilt: bool = False  # It never ran, so the build's error explains it.


class Invocation:
    def __init__(self, framework: Framework, start: int, channel: int | None, wraps: bool) -> None:
        self.framework = framework
        self.wraps = wraps
        self.span = Span(start, channel=channel)
        # Where tests' own output stands. A runner that also builds narrows this down.
        self.outputs = [self.span]
        self.claims: list[Claim] = []
        # Where it failed outside any test, as in a suite's set-up.
        self.faults: list[Span] = []
        # Tests that printed a failure, and that only a guess counts among the expected failures.
        self.maybe_expected: list[str] = []
        self.names: list[str] = []
        self.outcomes = bytearray()
        self.seconds = array("f")
        self.unnamed = Counts()
        self.finished = False
        self.total_seconds: float | None = None

    def add(self, name: str, outcome: Outcome, seconds: float = math.nan) -> None:
        self.extend([name], [outcome], [seconds])

    def extend(self, names: Iterable[str], outcomes: Iterable[int], seconds: Iterable[float]) -> None:
        """Names come from `test_name`."""
        self.names += names
        self.outcomes += bytes(outcomes)
        self.seconds.extend(seconds)

    def merge_attempts(self, keys: Sequence[Hashable], mended: Outcome = Outcome.FLAKY) -> None:
        """Results with one key are attempts at one test. The last counts, as `mended` after a failure."""
        if len(set(keys)) == len(keys):
            return
        merged: dict[Hashable, tuple[str, int, float]] = {}
        for key, name, outcome, seconds in zip(keys, self.names, self.outcomes, self.seconds, strict=True):
            had_failed = key in merged and merged[key][1] in (Outcome.FAILED, Outcome.FLAKY)
            merged[key] = (name, mended if had_failed and outcome == Outcome.PASSED else outcome, seconds)
        self._replace(*zip(*merged.values(), strict=True))

    @property
    def named(self) -> Counts:
        return Counts(*map(self.outcomes.count, Outcome))

    def settle(self, stated: Counts) -> None:
        """The closing summary rules. Results that only it knows count as unnamed.

        Where more passes or skips were seen than it states, some were no tests, so none keeps its name.
        A failure is never explained away like that: one too many leaves the totals unknown, as does a
        summary that contradicts itself.
        """
        pairs = zip(Outcome, astuple(self.named), astuple(stated), strict=True)
        denied = {outcome for outcome, seen, number in pairs if seen > number}
        if Outcome.FAILED in denied or min(astuple(stated)) < 0:
            self.finished = False
            return
        if denied:
            self._keep([outcome not in denied for outcome in self.outcomes])
        self.unnamed = Counts(*map(operator.sub, astuple(stated), astuple(self.named)))

    def drop_failures_except(self, listed: Collection[str]) -> None:
        """What the runner's closing list lacks was a line that some test printed."""
        results = zip(self.names, self.outcomes, strict=True)
        self._keep([outcome != Outcome.FAILED or name in listed for name, outcome in results])

    def _keep(self, kept: Sequence[bool]) -> None:
        self._replace(compress(self.names, kept), compress(self.outcomes, kept), compress(self.seconds, kept))

    def _replace(self, names: Iterable[str], outcomes: Iterable[int], seconds: Iterable[float]) -> None:
        self.names, self.outcomes, self.seconds = list(names), bytearray(outcomes), array("f", seconds)

    def to_record(self) -> TestRun:
        return TestRun(
            self.framework,
            tuple(self.names),
            bytes(self.outcomes),
            self.seconds,
            self.unnamed,
            self.finished,
            self.total_seconds,
        )
