"""When two paths name one file, although each job has its own checkout."""

import re
from collections.abc import Iterable

# Absolute, or relative to some build folder: the log did not tell where the repository starts.
_UNROOTED = re.compile(r"[/~<]|[A-Za-z]:|\.\./")
_DEEPEST = 40


def is_in_repository(path: str) -> bool:
    parts = path.split("/")
    return not _UNROOTED.match(path) and "\\" not in path and not {"", ".", ".."}.intersection(parts)


def same_file(one: str | None, other: str | None) -> bool:
    """Strictly: `src/a.h` and `lib/src/a.h` are two files of one repository."""
    if not one or not other or one == other:
        return one == other
    short, long = sorted((one, other), key=len)
    return bool(_UNROOTED.match(long)) and "/" in short and long.endswith("/" + short)


def common_names(paths: Iterable[str]) -> dict[str, str]:
    """Loosely: one name for paths of which one ends the other, and for checkouts that end alike."""
    distinct = sorted(set(paths), key=lambda path: (bool(_UNROOTED.match(path)), -len(path), path))
    names: dict[str, str] = {}
    longest: dict[str, str] = {}
    for path in distinct:
        parts = path.split("/")[-_DEEPEST:]
        endings = ["/".join(parts[start:]) for start in range(len(parts))]
        if _UNROOTED.match(path):
            names[path] = next((names[end] for end in endings if end in names), "/".join(parts[-2:]))
        else:
            names[path] = longest.get(path, path)
            for ending in endings:
                longest.setdefault(ending, path)
    return names
