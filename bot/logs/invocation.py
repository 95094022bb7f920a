"""One run of a test runner, while its results come in."""

import math
import sys
from array import array
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import TypeVar

from msgspec import Struct

from bot.model.log import Counts, Outcome, TestRun
from bot.text import clean_line

OPEN = sys.maxsize  # The end of what has not ended yet.
NAME_CACHE_SIZE = 1 << 15

Key = TypeVar("Key")
Value = TypeVar("Value")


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
    def __init__(self, runner: str, start: int, channel: int | None, wraps: bool) -> None:
        self.runner = runner
        self.wraps = wraps
        self.span = Span(start, channel=channel)
        # Where tests' own output stands. A runner that also builds narrows this down.
        self.outputs = [self.span]
        self.claims: list[Claim] = []
        # Where it failed outside any test, as in a suite's set-up.
        self.faults: list[Span] = []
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
        self.names, self.outcomes, self.seconds = [], bytearray(), array("f")
        self.extend(*zip(*merged.values(), strict=True))

    @property
    def named(self) -> Counts:
        return Counts(*map(self.outcomes.count, Outcome))

    def settle(self, stated: Counts) -> None:
        """Results that only the summary knows count as unnamed. Any that it denies leave totals unknown."""
        named = self.named
        missing = (
            stated.passed - named.passed - named.flaky,
            stated.failed - named.failed,
            stated.skipped - named.skipped,
        )
        if min(missing) < 0:
            self.finished = False
        else:
            self.unnamed = Counts(*missing)

    def to_record(self) -> TestRun:
        return TestRun(
            self.runner,
            tuple(self.names),
            bytes(self.outcomes),
            self.seconds,
            self.unnamed,
            self.finished,
            self.total_seconds,
        )


@lru_cache(NAME_CACHE_SIZE)
def test_name(printed: bytes | str) -> str:
    """One shared, clean string for a name that hundreds of jobs print."""
    return sys.intern(clean_line(printed if isinstance(printed, str) else printed.decode(errors="replace")))


class Memo(dict[Key, Value]):
    """A bounded cache to `map` a column through, three times as quick as `lru_cache`."""

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Value:
        if len(self) >= NAME_CACHE_SIZE:
            self.clear()
        value = self[key] = self._compute(key)
        return value

    def of(self, keys: Iterable[Key]) -> Iterator[Value]:
        return map(self.__getitem__, keys)


class Durations:
    """Turns a column of printed times into seconds. They repeat, so each is parsed once."""

    def __init__(self, unit: float = 1) -> None:
        self._packed: Memo[bytes | None, bytes] = Memo(
            lambda printed: array("f", [float(printed) * unit if printed else math.nan]).tobytes()
        )

    def of(self, printed: Iterable[bytes | None]) -> "array[float]":
        return array("f", b"".join(self._packed.of(printed)))
