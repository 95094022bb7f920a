"""When a path lies in the repository, and when two paths name one file."""

import re

# Where a runner checks a repository out. The name comes twice, as in `/home/runner/work/fmt/fmt`.
RUNNER_WORKSPACE = r".*?/(?:work|_work|__w|a)/([^/]++)/\1"
# Absolute, or relative to some build folder: the log did not show where the repository starts.
_UNROOTED = re.compile(r"[/~<]|[A-Za-z]:|\.\./")


def is_unrooted(path: str) -> bool:
    return bool(_UNROOTED.match(path))


def is_in_repository(path: str) -> bool:
    return not is_unrooted(path) and "\\" not in path and not {"", ".", ".."}.intersection(path.split("/"))


def same_file(one: str | None, other: str | None) -> bool:
    """Strict: `src/a.h` and `lib/src/a.h` are two files of one repository."""
    if not one or not other or one == other:
        return one == other
    short, long = sorted((one, other), key=len)
    return is_unrooted(long) and "/" in short and long.endswith("/" + short)
