"""Whether a build was configured before it stopped, and which objects it finished.

Ninja names each when it ends. Make names each when it begins, so there an object counts once its target is
built or has failed: Make waits for its running jobs before it gives up.
"""

import re
import sys
from collections.abc import Callable, Iterable, Iterator

from msgspec.structs import replace

from bot.model.log import Log

# On a terminal Ninja names an object when it begins too, but ends such a line with an escape sequence.
_FINISHED = re.compile(rb"\[\d{1,9}/\d{1,9}\] (?:Building|Compiling) \S{1,9} object ([^\s\x1b]{1,500})\r?\n")
_FAILED = re.compile(rb"FAILED: (?:\[code=\d{1,9}\] )?(?:\x1b\[0m)?([^\s\x1b]{1,500})")
_BEGUN = re.compile(
    rb"%\] (?:\x1b\[32m)?Building \S{1,9} object "
    rb"(\S{0,300}?CMakeFiles/([^\s/]{1,200})\.dir/[^\s\x1b]{1,300}+)"
)
_MAKE_FAILED = re.compile(rb"\*\*\* \[(?:\S{1,300}:\d{1,9}: )?(\S{1,500})\] ")
_TARGET_BUILT = re.compile(rb"Built target (\S{1,200})\s")
_TARGET_FAILED = re.compile(rb"CMakeFiles/([^\s/]{1,200})\.dir/all\] Error ")
_CONFIGURED = b"-- Build files have been written to: "
_MAX_OBJECTS = 20_000
_LONGEST_LINE = 600


def with_built_objects(scan: Callable[[Iterable[bytes]], Log], chunks: Iterable[bytes]) -> Log:
    """Scans a log, and fills in `Log.configured` and `Log.built`. A job that passed needs neither."""
    ended: set[bytes] = set()
    begun: dict[bytes, bytes] = {}  # Each object's target.
    ended_targets: set[bytes] = set()
    failed: set[bytes] = set()
    configured = False

    def watched() -> Iterator[bytes]:
        nonlocal configured
        rest = b""
        for chunk in chunks:
            text = rest + chunk
            rest = text[-_LONGEST_LINE:]
            configured = configured or _CONFIGURED in text
            if len(ended) + len(begun) < _MAX_OBJECTS and b" object " in text:
                ended.update(_FINISHED.findall(text))
                begun.update(_BEGUN.findall(text, 0, text.rfind(b"\n")))
            if ended:
                failed.update(ended.intersection(_FAILED.findall(text)))
            if begun:
                failed.update(begun.keys() & _MAKE_FAILED.findall(text))
                named = {*_TARGET_BUILT.findall(text), *_TARGET_FAILED.findall(text)}
                ended_targets.update(named and named.intersection(begun.values()))
            yield chunk

    log = scan(watched())
    ended.update(name for name, target in begun.items() if target in ended_targets)
    # Jobs and runs repeat the same names, so one copy of each is kept.
    built = frozenset(sys.intern(name.decode(errors="replace")) for name in ended - failed)
    return replace(log, configured=configured, built=built)
