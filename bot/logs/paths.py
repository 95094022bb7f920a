"""Paths as tools print them, made relative to the repository."""

import posixpath
import re
from collections.abc import Sequence

_CHECKOUT = re.compile(r"(?:.*?/(?:work|_work|__w|a)/([^/]+)/\1|/github/workspace|.*?/execroot/[^/]+)/")
_FOREIGN = re.compile(
    r"^/(?:usr/(?!src/)|lib|opt/(?:rocm|cuda|intel|homebrew|hostedtoolcache)|Applications/|Library/)"
    r"|/Program Files|/site-packages/|/_deps/|/vcpkg_installed/|/\.conan2?/|(?:^|/)external/|^<"
)


def repository_path(path: str, checkouts: Sequence[str] = ()) -> str | None:
    """None for a system or third-party file. A path under no known checkout stays absolute."""
    path = posixpath.normpath(path.replace("\\", "/"))
    if _FOREIGN.search(path):
        return None
    for checkout in checkouts:
        if path.startswith(checkout + "/"):
            return path[len(checkout) + 1 :]
    if known := _CHECKOUT.match(path):
        return path[known.end() :]
    return re.sub(r"^(?:\.\./)+", "", path)
