"""Which objects a build finished before it stopped. Ninja names each when it ends; Make, when it begins."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from bot.model.log import Log

# On a terminal Ninja names an object when it begins too, but ends such a line with an escape sequence.
_FINISHED = re.compile(rb"\[\d{1,9}/\d{1,9}\] (?:Building|Compiling) \S{1,9} object ([^\s\x1b]{1,500})\r?\n")
_FAILED = re.compile(rb"FAILED: (?:\[code=\d{1,9}\] )?(?:\x1b\[0m)?([^\s\x1b]{1,500})")
_MOST_OBJECTS = 20_000
_LONGEST_LINE = 600


def with_built_objects(scan: Callable[[Iterable[bytes]], Log], chunks: Iterable[bytes]) -> Log:
    """Scans a log, and fills in `Log.built`. A job that passed needs none of it."""
    ended: set[bytes] = set()
    failed: set[bytes] = set()

    def watched() -> Iterator[bytes]:
        rest = b""
        for chunk in chunks:
            text = rest + chunk
            rest = text[-_LONGEST_LINE:]
            if len(ended) < _MOST_OBJECTS:
                ended.update(_FINISHED.findall(text))
            if ended:
                failed.update(ended.intersection(_FAILED.findall(text)))
            yield chunk

    log = scan(watched())
    # Jobs and runs repeat the same names, so one copy of each is kept.
    return replace(log, built=frozenset(sys.intern(name.decode(errors="replace")) for name in ended - failed))
