"""Cuts a stream of bytes into line-aligned windows, without colour or carriage returns."""

import re
from collections.abc import Iterable, Iterator

from msgspec import Struct

from bot.text import ESCAPE_SEQUENCE

MAX_LOG_BYTES = 4 * 1024**3
MAX_LINE_BYTES = 16 * 1024**2

_BLOCK_BYTES = 512 * 1024
_CONTEXT_BYTES = 128 * 1024  # How far a reader is sure to see around a line.

_COLOUR = re.compile(ESCAPE_SEQUENCE.pattern.encode())


class Window(Struct, frozen=True):
    """`data[start:end]` is new; what lies around it is context. `base` is data's offset in the log.

    The data opens with a line feed, so that every line has one before it.
    """

    data: bytes
    start: int
    end: int
    base: int


class Windows:
    """Iterate once. Afterwards the flags say which limits were hit."""

    def __init__(self, chunks: Iterable[bytes]) -> None:
        self._chunks = chunks
        self.line_was_cut = False
        self.log_was_cut = False

    def __iter__(self) -> Iterator[Window]:
        data, start, base = b"\n", 1, -1
        for parts in self._blocks():
            end = data.rfind(b"\n", start, max(len(data) - _CONTEXT_BYTES, 0)) + 1
            passed = 0
            if end:
                yield Window(data, start, end, base)
                passed = data.rfind(b"\n", 0, max(end - _CONTEXT_BYTES, 1))
                start, base = end - passed, base + passed
            kept = len(data) - passed
            data = plain(b"".join([memoryview(data)[passed:], *parts]), kept)
        yield Window(data, start, len(data), base)

    def _blocks(self) -> Iterator[list[bytes | memoryview]]:
        """Whole lines, about a block at a time. Its parts are joined later, to copy them only once."""
        pending: list[bytes | memoryview] = []
        size = total = line_size = 0
        for chunk in self._chunks:
            if (total := total + len(chunk)) > MAX_LOG_BYTES:
                self.log_was_cut = True
                break
            if (line_end := chunk.find(b"\n")) < 0:
                line_end = len(chunk)
            if line_size + line_end > MAX_LINE_BYTES:
                self.line_was_cut = True
                chunk = chunk[: MAX_LINE_BYTES - line_size] + chunk[line_end:]
            last_start = chunk.rfind(b"\n") + 1
            line_size = len(chunk) - last_start + (0 if last_start else line_size)
            size += len(chunk)
            if size >= _BLOCK_BYTES and last_start:
                yield [*pending, memoryview(chunk)[:last_start]]
                pending, size = [chunk[last_start:]], line_size
            else:
                pending.append(chunk)
        if size:
            yield [*pending, b"" if pending[-1][-1:] == b"\n" else b"\n"]


def plain(block: bytes, start: int = 0) -> bytes:
    """Whole lines, without colour or carriage returns. What lies before `start` is plain already."""
    if block.find(b"\r", start) >= 0:
        block = block.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    if (first := block.find(b"\x1b", start)) >= 0:
        # Most logs have colour only in a step's header, so the regex gets just that part.
        last = block.find(b"\n", block.rfind(b"\x1b"))
        view = memoryview(block)
        block = b"".join([view[:first], _COLOUR.sub(b"", view[first:last]), view[last:]])
    return block
