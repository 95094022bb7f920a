"""Paths as tools print them, made relative to the repository."""

import posixpath
import re
from collections.abc import Sequence
from functools import lru_cache

from bot.model.paths import RUNNER_WORKSPACE

# Where runners, Bazel, pip and conda put the sources.
_WORKSPACE = (
    rf"(?:{RUNNER_WORKSPACE}|/github/workspace|.*?/execroot/[^/]++|/proc/self/cwd"
    r"|.*?/pip-req-build-[^/]++|.*?/conda-bld/[^/]++/work|\$SRC_DIR)/"
)
# Where containers usually mount them, for a log that says no better.
_MOUNT = r"/(?:var/lib/jenkins/workspace|workspace|project|repo|source|src|code|work|app|io)/"
_DEPENDENCY = (
    r"(?:^|/)(?:(?:site|dist)-packages|_deps|vcpkg_installed|vcpkg/(?:installed|buildtrees|scripts)"
    r"|\.conan2?|\.pixi|\.cache|\.cargo|cpm[-_]cache"
    r"|(?i:(?:mini|ana)conda3?|miniforge3?|micromamba)/envs"
    r"|include/c\+\+|lib/(?:gcc|clang|python3[.\d]*+)|libsanitizer|compiler-rt/lib"
    r"|share/cmake(?:-[\d.]++)?)/|^[<{]"
)
_BAZEL_DEPENDENCY = r"(?:^|/execroot/[^/]++/|^/proc/self/cwd/)(?:bazel-out/[^/]++/bin/)?external/"
_SYSTEM = (
    r"^/(?:usr/(?!(?:local/)?src/)|lib(?:32|64)?/|Applications/|Library/|nix/store/|snap/"
    r"|opt/(?:rocm|cuda|intel|nvidia|homebrew|hostedtoolcache|conda|rh/))"
    r"|(?i:/Program Files|/PROGRA~|/hostedtoolcache/|/Microsoft Visual Studio/|/msys64/)|/_bazel_"
)
_LONGEST_PATH = 1_000


def normalised(path: str) -> str:
    path = posixpath.normpath(path.replace("\\", "/"))
    return path[0].upper() + path[1:] if path[1:2] == ":" else path


def is_absolute(path: str) -> bool:
    return path.startswith("/") or path[1:2] == ":"


def workspace_name(path: str) -> str | None:
    """The repository's name, which a runner's workspace repeats: `work/name/name`."""
    found = re.match(_WORKSPACE, normalised(path)[:_LONGEST_PATH] + "/")
    return found[1] if found else None


def repository_path(path: str, checkouts: Sequence[str] = ()) -> str | None:
    """None for a system or third-party file. A path under no known checkout stays absolute."""
    return _relative(path, tuple(checkouts)) if len(path) <= _LONGEST_PATH else None


@lru_cache(maxsize=4096)  # Many errors and jobs name the same files.
def _relative(path: str, checkouts: tuple[str, ...]) -> str | None:
    path = normalised(path)
    if re.search(_BAZEL_DEPENDENCY, path):
        return None
    if checkout := next((folder for folder in checkouts if _holds(folder, path)), None):
        path = path[len(checkout) + 1 :]
    elif root := re.match(_WORKSPACE, path) or re.match(_MOUNT, path):
        path = path[root.end() :]
    elif re.search(_SYSTEM, re.sub(r"^(?>(?:\.\./)+)(?=usr/|opt/)", "/", path)):
        return None
    path = re.sub(r"^(?>(?:\.\./)+)", "", path)
    return None if re.search(_DEPENDENCY, path) else path


def _holds(folder: str, path: str) -> bool:
    # Windows tools disagree on case.
    return path[: len(folder) + 1].lower() == f"{folder}/".lower()
