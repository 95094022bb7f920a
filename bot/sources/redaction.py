"""Takes secrets out of what is saved, since a saved run may be attached to a public bug report."""

import json
import re
from collections.abc import Iterator
from functools import cache

import hyperscan
import msgspec

from bot.text import redact

_MAX_LINE_BYTES = 16 * 1024 * 1024

# `redact` is too slow for whole logs. Every line that it would change holds one of these, in any case.
_HINTS = (
    rb"gh[pousr]_\w{20}",
    rb"github_pat_|glpat-|xox[abeprs]-|pypi-AgE|AIza|eyJ",
    rb"(?:AKIA|ASIA)\w{16}",
    rb"(?:hf|npm)_[a-z0-9]{30}",
    rb"(?:sig|signature|credential|token|jwt)=",
    rb": *(?:bearer|basic|token) ",
    rb"://[^\s/]+@",
)


def redact_log(chunks: Iterator[bytes], token: str | None) -> Iterator[bytes]:
    database = _database(token)
    scratch = hyperscan.Scratch(database)
    for block in _whole_lines(chunks):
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
    hints = [*_HINTS, re.escape(token).encode()] if token else list(_HINTS)
    database = hyperscan.Database()
    database.compile(hints, ids=list(range(len(hints))), flags=hyperscan.HS_FLAG_CASELESS)
    return database


def _note_end(hint: int, start: int, end: int, flags: int, ends: object) -> None:
    assert isinstance(ends, list)
    ends.append(end)


def _redact_bytes(line: bytes) -> bytes:
    return redact(line.decode(errors="surrogateescape")).encode(errors="surrogateescape")


def _whole_lines(chunks: Iterator[bytes]) -> Iterator[bytes]:
    pending = bytearray()
    for chunk in chunks:
        end = chunk.rfind(b"\n") + 1
        if end or len(pending) > _MAX_LINE_BYTES:
            yield bytes(pending) + chunk[:end]
            pending.clear()
        pending += chunk[end:]
    if pending:
        yield bytes(pending)
