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


class FailureOutput(Struct):
    """Where a failed or interrupted test's output is. Errors found there belong to that test."""

    test: str
    span: Span
    # Shown when no error was recognised there: the runner's word for it, and some of the output.
    status: str = "Failed"
    lines: Sequence[str] = ()
    unbuilt: bool = False  # It never ran, so the build's error explains it.


class Invocation:
    def __init__(self, framework: Framework, start: int, channel: int | None, own_line: str | None) -> None:
        self.framework = framework
        self.runs_programs = own_line is not None
        self.own_line = own_line
        self.span = Span(start, channel=channel)
        # Where tests' own output stands. A runner that also builds narrows this down.
        self.outputs = [self.span]
        self.failure_outputs: list[FailureOutput] = []
        # Where it failed outside any test, as in a suite's set-up.
        self.setup_failures: list[Span] = []
        # Tests that printed a failure, and that only a guess counts among the expected failures.
        self.maybe_expected: list[str] = []
        self.folder: str | None = None  # Where it ran, if it says.
        self.programs: dict[str, str] = {}  # Of failed tests, from that folder.
        self.empty: list[str] = []
        # It only ran an earlier invocation's failed tests again, and its results are counted there.
        self.is_retry = False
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

    def merge_attempts(self, keys: Sequence[Hashable], pass_after_failure: Outcome = Outcome.FLAKY) -> None:
        """Results with the same key are attempts at one test, and the last one counts."""
        if len(set(keys)) == len(keys):
            return
        merged: dict[Hashable, tuple[str, int, float]] = {}
        for key, name, outcome, seconds in zip(keys, self.names, self.outcomes, self.seconds, strict=True):
            had_failed = key in merged and merged[key][1] in (Outcome.FAILED, Outcome.FLAKY)
            merged[key] = (
                name,
                pass_after_failure if had_failed and outcome == Outcome.PASSED else outcome,
                seconds,
            )
        self._replace(*zip(*merged.values(), strict=True))

    @property
    def named(self) -> Counts:
        return Counts(*map(self.outcomes.count, Outcome))

    def names_with(self, outcome: Outcome) -> list[str]:
        return (
            list(compress(self.names, map(outcome.__eq__, self.outcomes))) if outcome in self.outcomes else []
        )

    def apply_totals(self, stated: Counts) -> None:
        """Make the results agree with the runner's own totals. Those that it did not name become unnamed.

        If we saw more passes or skips than it states, some were a test's output, so all lose their names.
        If we saw more failures, or the totals contradict themselves, the run counts as unfinished.
        """
        pairs = zip(Outcome, astuple(self.named), astuple(stated), strict=True)
        excess = {outcome for outcome, seen, number in pairs if seen > number}
        if Outcome.FAILED in excess or min(astuple(stated)) < 0:
            self.finished = False
            return
        if excess:
            self._keep([outcome not in excess for outcome in self.outcomes])
        self.unnamed = Counts(*map(operator.sub, astuple(stated), astuple(self.named)))

    def drop_failures_except(self, listed: Collection[str]) -> None:
        """A failure that the runner's closing list lacks was only a line in some test's output."""
        results = zip(self.names, self.outcomes, strict=True)
        self._keep([outcome != Outcome.FAILED or name in listed for name, outcome in results])

    def _keep(self, kept: Sequence[bool]) -> None:
        self._replace(compress(self.names, kept), compress(self.outcomes, kept), compress(self.seconds, kept))

    def _replace(self, names: Iterable[str], outcomes: Iterable[int], seconds: Iterable[float]) -> None:
        self.names, self.outcomes, self.seconds = list(names), bytearray(outcomes), array("f", seconds)

    def to_record(self) -> TestRun:
        if self.is_retry:
            return TestRun(self.framework, (), b"", array("f"), total_seconds=self.total_seconds)
        return TestRun(
            self.framework,
            tuple(self.names),
            bytes(self.outcomes),
            self.seconds,
            self.unnamed,
            self.finished,
            self.total_seconds,
            empty=tuple(self.empty),
        )
