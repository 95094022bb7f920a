"""Which objects a build finished before it stopped. Ninja names each when it ends; Make, when it begins."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from bot.model.log import Log

# On a terminal Ninja names an object when it begins too, but ends such a line with an escape sequence.
_FINISHED = re.compile(rb"\[\d{1,9}/\d{1,9}\] (?:Building|Compiling) \S{1,9} object ([^\s\x1b]{1,500})\r?\n")
_MOST_OBJECTS = 20_000
_LONGEST_LINE = 600


def with_built_objects(scan: Callable[[Iterable[bytes]], Log], chunks: Iterable[bytes]) -> Log:
    """Scans a log, and fills in `Log.built`. A job that passed needs none of it."""
    objects: set[bytes] = set()

    def watched() -> Iterator[bytes]:
        rest = b""
        for chunk in chunks:
            if len(objects) < _MOST_OBJECTS:
                objects.update(_FINISHED.findall(text := rest + chunk))
                rest = text[-_LONGEST_LINE:]
            yield chunk

    log = scan(watched())
    failed = {finding.target for finding in log.findings}
    # Jobs and runs repeat the same names, so one copy of each is kept.
    return replace(
        log, built=frozenset(sys.intern(name.decode(errors="replace")) for name in objects) - failed
    )
