"""One line of a log, out of its frame and with a view of its neighbours."""

import re
from collections.abc import Iterator

from bot.logs.windows import Window

_EDGE_BYTES = 16 * 1024

_BOM = rb"\xef\xbb\xbf"
_STAMP = rb"(?:%b|)\d\d\d\d-\d\d-\d\dT[0-9:.]++Z ?+" % _BOM
_JOB_AND_STEP = rb"[^\t\n]{0,400}+\t[^\t\n]{0,400}+\t"  # gh run view --log
_SAVED = rb"(?>%b|%b%b|%b|)" % (_STAMP, _JOB_AND_STEP, _STAMP, _BOM)
_DOCKER = rb"(?>#\d{1,4} \d++\.\d++ |)"
# Every line of a bulk pattern passes through this, so it holds only what stands before ordinary output.
FRAME = _SAVED + _DOCKER

_CTEST_DEBUG = rb"[^ :\n]{0,200}cmCTest\w*+\.cxx:\d++ "
_WHOLE_FRAME = rb"%b(?P<marked>##\[error\])?%b(?:%b)?" % (_SAVED, _DOCKER, _CTEST_DEBUG)
_CHANNEL = rb"(?P<channel>\d{1,6}):(?: |(?=\n))"  # ctest --verbose
_PREFIX = re.compile(rb"%b(?:%b)?" % (_WHOLE_FRAME, _CHANNEL))
CHANNEL_PREFIX = _WHOLE_FRAME + _CHANNEL
_IN_CHANNEL = re.compile(CHANNEL_PREFIX)


class Line:
    """A line without its timestamp and other framing."""

    __slots__ = ("_end", "_start", "_text_start", "_window", "channel", "marked", "text")

    def __init__(self, window: Window, position: int) -> None:
        data = window.data
        self._window = window
        self._start = data.rfind(b"\n", 0, position) + 1
        self._end = end = data.index(b"\n", position) + 1
        prefix = _PREFIX.match(data, self._start)
        assert prefix, "every part of the prefix is optional"
        self._text_start = start = prefix.end()
        marked, channel = prefix.groups()
        # The runner showed it as an error. Problem matchers do that in passing steps too.
        self.marked = marked is not None
        # Parallel tests' lines interleave, each behind its test's number.
        self.channel = int(channel) if channel else None
        if end - start <= 2 * _EDGE_BYTES:
            self.text = _decode(data[start:end])
        else:  # Tools name a place at either end of a line.
            self.text = _decode(data[start : start + _EDGE_BYTES] + data[end - _EDGE_BYTES : end])

    @property
    def offset(self) -> int:
        return self._window.base + self._start

    @property
    def end(self) -> int:
        """The offset of the next line."""
        return self._window.base + self._end

    @property
    def whole_text(self) -> str:
        """`text` lacks the middle of a line over 32 KiB; this does not."""
        return _decode(self._window.data[self._text_start : self._end])

    @property
    def follows_a_channel(self) -> bool:
        """Whether the line above has a channel."""
        data = self._window.data
        return bool(_IN_CHANNEL.match(data, data.rfind(b"\n", 0, self._start - 1) + 1))

    def is_followed_by(self, pattern: re.Pattern[bytes]) -> bool:
        """Whether the next line matches, with its frame. It is far quicker than `following`."""
        return bool(pattern.match(self._window.data, self._end))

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
            if line._start == 1:
                return
            line = Line(self._window, line._start - 1)
            if self.channel in (None, line.channel):
                yield line

    def nearest_above(self, literal: bytes) -> "Line | None":
        """The last earlier line that holds the literal, as far back as the log is still held."""
        found = self._window.data.rfind(literal, 0, self._start)
        return Line(self._window, found + len(literal) - 1) if found >= 0 else None

    def after(self, limit: int = 200) -> Iterator[str]:
        return (line.text for line in self.following(limit))

    def before(self, limit: int = 200) -> Iterator[str]:
        return (line.text for line in self.preceding(limit))


def _decode(raw: bytes) -> str:
    return raw.decode("utf-8", "replace").rstrip()
