"""Many lines at once, for the results that are too many to look at one by one."""

import re
from collections.abc import Iterable, Iterator
from itertools import compress
from typing import Any

from msgspec import Struct

from bot.logs.lines import CHANNEL_PREFIX, FRAME, Line
from bot.logs.windows import Window

Pattern = re.Pattern[bytes]
Columns = list[list[Any]]


class Region(Struct, frozen=True):
    """Whole lines, still in their frames: only `at_line_start` anchors a pattern."""

    window: Window
    start: int
    end: int

    @property
    def offset(self) -> int:
        return self.window.base + self.start

    def holds(self, literal: bytes) -> bool:
        return self.window.data.find(literal, self.start, self.end) >= 0

    def columns(self, pattern: Pattern) -> Columns:
        """What each group matched, a list a group."""
        parts = pattern.split(self._view())
        return [parts[group :: pattern.groups + 1] for group in range(1, pattern.groups + 1)]

    def lines(self, pattern: Pattern) -> Iterator[Line]:
        """The lines that match: exact, and far slower than `columns`."""
        position = self.start
        while found := pattern.search(self.window.data, position - 1, self.end):
            yield (line := Line(self.window, found.start() + 1))
            position = line.end - self.window.base

    def first(self, pattern: Pattern) -> Line | None:
        return next(self.lines(pattern), None)

    def cut(self, offset: int) -> tuple["Region", "Region"]:
        """What lies before a line's offset, and the rest."""
        middle = min(max(offset - self.window.base, self.start), self.end)
        return Region(self.window, self.start, middle), Region(self.window, middle, self.end)

    def from_last(self, literal: bytes) -> "Region":
        """From the last line that holds the literal, or all of it if none does."""
        data = self.window.data
        found = max(data.rfind(literal, self.start, self.end), self.start)
        return Region(self.window, data.rfind(b"\n", 0, found) + 1, self.end)

    def with_line_above(self, pattern: str) -> "Region":
        """For a result of two lines, which a window's edge may part."""
        above = next(Line(self.window, self.start).preceding(1), None)
        if above and re.fullmatch(pattern, above.text):
            return Region(self.window, above.offset - self.window.base, self.end)
        return self

    def without_channels(self) -> "Region":
        """Only the lines of no channel. Their offsets are lost."""
        data = re.sub(rb"\n%b.*" % CHANNEL_PREFIX, b"", self._view())
        return Region(Window(data, 1, len(data), self.offset - 1), 1, len(data))

    def _view(self) -> memoryview:
        return memoryview(self.window.data)[self.start - 1 : self.end]


def at_line_start(pattern: bytes) -> Pattern:
    """It never matches behind `ctest -V`'s numbers: those lines are a test's own."""
    # A literal line feed is found several times quicker than `^`.
    return re.compile(b"(?m)\n" + FRAME + pattern)


def where(selectors: Iterable[object], columns: Columns) -> Columns:
    """Only the rows whose selector is true."""
    kept = list(selectors)
    return columns if all(kept) else [list(compress(column, kept)) for column in columns]
