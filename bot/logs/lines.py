"""What a reader is handed: one line with a view of its neighbours, or a stretch of many."""

import re
from collections.abc import Iterator
from itertools import compress
from typing import Any

from msgspec import Struct

from bot.logs.windows import Window

_MAX_TEXT_BYTES = 32 * 1024

_STAMP = rb"(?:\xef\xbb\xbf)?\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(?:\.\d++)?Z ?"
_FRAME = (
    rb"(?:[^\t\n]{0,400}+\t[^\t\n]{0,400}+\t(?=%b))?" % _STAMP  # gh run view --log
    + rb"(?:%b|\xef\xbb\xbf)?" % _STAMP
    + rb"(?P<marked>##\[error\])?"
    + rb"(?:#\d{1,4} \d++\.\d++ )?"  # docker build
    + rb"(?:[^ :\n]{0,200}cmCTest\w*+\.cxx:\d++ )?"  # ctest --debug
)
_CHANNEL = rb"(?P<channel>\d{1,6}):(?: |(?=\n))"  # ctest --verbose
_PREFIX = re.compile(rb"%b(?:%b)?" % (_FRAME, _CHANNEL))
_CHANNEL_LINE = rb"\n%b%b.*" % (_FRAME, _CHANNEL)


class Line:
    """A line without its timestamp and other framing."""

    __slots__ = ("_end", "_prefix", "_start", "_window", "channel", "marked", "text")

    def __init__(self, window: Window, position: int) -> None:
        data = window.data
        self._window = window
        self._start = data.rfind(b"\n", 0, position) + 1
        self._end = data.index(b"\n", position) + 1
        prefix = _PREFIX.match(data, self._start)
        assert prefix, "every part of the prefix is optional"
        self._prefix = prefix
        # The runner showed it as an error. Problem matchers do that in passing steps too.
        self.marked = prefix["marked"] is not None
        # Parallel tests' lines interleave, each behind its test's number.
        self.channel = int(prefix["channel"]) if prefix["channel"] else None
        self.text = _decode(data[prefix.end() : min(self._end, prefix.end() + _MAX_TEXT_BYTES)])

    @property
    def offset(self) -> int:
        return self._window.base + self._start

    @property
    def end(self) -> int:
        """The offset of the next line."""
        return self._window.base + self._end

    @property
    def whole_text(self) -> str:
        """`text` stops after 32 KiB; this does not."""
        return _decode(self._window.data[self._prefix.end() : self._end])

    def following(self, limit: int = 200) -> Iterator["Line"]:
        """The next lines of the same channel, out of at most `limit`."""
        line, size = self, len(self._window.data)
        for _ in range(limit):
            if line._end == size:
                return
            line = Line(self._window, line._end)
            if self.channel in (None, line.channel):
                yield line

    def preceding(self, limit: int = 200) -> Iterator["Line"]:
        """The earlier lines of the same channel, nearest first."""
        line = self
        for _ in range(limit):
            if line._start == 0:
                return
            line = Line(self._window, line._start - 1)
            if self.channel in (None, line.channel):
                yield line

    def after(self, limit: int = 200) -> Iterator[str]:
        return (line.text for line in self.following(limit))

    def before(self, limit: int = 200) -> Iterator[str]:
        return (line.text for line in self.preceding(limit))


class Stretch(Struct, frozen=True):
    """Whole lines in bulk. They keep their timestamps, so a pattern cannot anchor at a line's start."""

    window: Window
    start: int
    end: int

    @property
    def offset(self) -> int:
        return self.window.base + self.start

    def findall(self, pattern: re.Pattern[bytes]) -> list[Any]:
        return pattern.findall(self.window.data, self.start, self.end)

    def columns(self, pattern: re.Pattern[bytes]) -> list[list[Any]]:
        """What each group matched, a list a group. A match without the first group is left out."""
        parts = pattern.split(memoryview(self.window.data)[self.start : self.end])
        columns = [parts[group :: pattern.groups + 1] for group in range(1, pattern.groups + 1)]
        return columns if all(columns[0]) else [list(compress(column, columns[0])) for column in columns]

    def cut(self, offset: int) -> tuple["Stretch", "Stretch"]:
        """What lies before a line's offset, and the rest."""
        middle = min(max(offset - self.window.base, self.start), self.end)
        return Stretch(self.window, self.start, middle), Stretch(self.window, middle, self.end)

    def from_last(self, literal: bytes) -> "Stretch":
        """From the last line that holds the literal, or all of it if none does."""
        data = self.window.data
        found = max(data.rfind(literal, self.start, self.end), self.start)
        return Stretch(self.window, data.rfind(b"\n", 0, found) + 1, self.end)

    def without_channels(self) -> "Stretch":
        """Only the lines of no channel. Their offsets are lost."""
        data = re.sub(_CHANNEL_LINE, b"", b"\n" + self.window.data[self.start : self.end])
        return Stretch(Window(data, 0, len(data), self.offset), 0, len(data))

    def lines(self, pattern: re.Pattern[bytes]) -> Iterator[Line]:
        """The lines that match: exact, and far slower than `findall`."""
        position = self.start
        while found := pattern.search(self.window.data, position, self.end):
            yield (line := Line(self.window, found.start()))
            position = line.end - self.window.base


def _decode(raw: bytes) -> str:
    return raw.decode(errors="replace").rstrip()
