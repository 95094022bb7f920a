"""Takes secrets out of what is saved, since a saved run may be attached to a public bug report.

`redact` is too slow for whole logs, so Hyperscan picks out the lines that may hold a secret.
"""

import json
import re
from collections.abc import Iterator
from functools import cache

import hyperscan
import msgspec

from bot.masking import KEY_HINT, line_filters, redact
from bot.text import ESCAPE_SEQUENCE

_BLOCK_BYTES = 256 * 1024
_MAX_KEY_BYTES = 64 * 1024
_MAX_LINE_BYTES = 16 * 1024 * 1024


def redact_log(chunks: Iterator[bytes], token: str | None) -> Iterator[bytes]:
    database = _database(token)
    scratch = hyperscan.Scratch(database)
    for block in _blocks(chunks):
        if KEY_HINT.upper().encode() in block:
            yield _redact_bytes(block)
            continue
        ends: list[int] = []
        database.scan(block, _note_end, context=ends, scratch=scratch)
        done = 0
        for end in sorted(ends):
            if end > done:
                start = block.rfind(b"\n", 0, end - 1) + 1
                yield block[done:start]
                done = block.find(b"\n", end - 1) + 1 or len(block)
                yield _redact_bytes(block[start:done])
        yield block[done:]


def redact_json(value: object) -> bytes:
    """String by string: redacting the JSON text itself could break its quoting."""
    redact_once = cache(redact)

    def walk(item: object) -> object:
        if isinstance(item, dict):
            return {key: walk(each) for key, each in item.items()}
        if isinstance(item, list):
            return [walk(each) for each in item]
        return redact_once(item) if isinstance(item, str) else item

    return json.dumps(walk(json.loads(msgspec.json.encode(value)))).encode()


@cache
def _database(token: str | None) -> hyperscan.Database:
    hints = [pattern.encode() for pattern in (*line_filters(), token and re.escape(token)) if pattern]
    database = hyperscan.Database()
    database.compile(hints, ids=list(range(len(hints))), flags=hyperscan.HS_FLAG_CASELESS)
    return database


def _note_end(hint: int, start: int, end: int, flags: int, ends: object) -> None:
    assert isinstance(ends, list)
    ends.append(end)


def _redact_bytes(lines: bytes) -> bytes:
    """Colour can part a name from its value, so text with a secret loses its colour too."""
    plain = ESCAPE_SEQUENCE.sub("", lines.decode(errors="surrogateescape"))
    masked = redact(plain)
    return lines if masked == plain else masked.encode(errors="surrogateescape")


def _blocks(chunks: Iterator[bytes]) -> Iterator[bytes]:
    """Whole lines, never cut inside a private key."""
    pending = bytearray()
    for chunk in chunks:
        pending += chunk
        if len(pending) >= _BLOCK_BYTES and (b"\n" in chunk or len(pending) > _MAX_LINE_BYTES):
            end = pending.rfind(b"\n") + 1 or len(pending)
            if (key := pending.rfind(b"-----BEGIN ", max(end - _MAX_KEY_BYTES, 0), end)) >= 0:
                end = pending.rfind(b"\n", 0, key) + 1 or end
            yield bytes(pending[:end])
            del pending[:end]
    if pending:
        yield bytes(pending)
