"""Files, targets and source lines as tools name them, and which line is the project's own.

Patterns in this package are plain strings, so that a green log never pays for compiling them.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from bot.logs.paths import is_absolute, repository_path
from bot.logs.phrases import MPI_RANK

# What outer tools put first: indents, numbers, clocks, tags and margins, and PowerShell a program's name.
_WRAPPING = (
    rf"^(?:\s*+(?:{MPI_RANK}|"
    r"\d++(?:>|:(?=/))|(?:\d++(?::\d\d)?\.\d++|\(\d\d:\d\d:\d\d\)|\[\w[\w .+-]{0,60}+\]"
    r"|[\w.+-]{1,60}+>|C/C\+\+:)(?: |$)|cargo:warning=|= note: |│|# \|"
    r"|(?:[\w-]*make|ninja|g\+\+|gcc|python|wsl)(?:\.exe)? : )){0,3}\s*+"
)
# An MSBuild that another one started names both projects, its own first.
_PROJECTS = r" \[([^\[\]]{1,500}+)(?<=proj)\](?: \[[^\[\]]{1,500}+\]){0,3}$"
_PLACE = r"((?:[A-Za-z]:)?[^:\t\"]{1,500}?)(?::(\d{1,9})(?::\d++)?|\((\d{1,9})(?>(?:,\d++)*)\) ?)(?=[:,]|$)"
C_EXTENSION = r"\.(?:cuh?|[ch](?:pp|xx|[ch])?|hip|in[cl])"
OBJECT_FILE = r"\.(?:o|obj|lo|[gp]ch|ddi)$"
MAKE = r"\S*make(?:\.exe)?(?:\[\d++\])?"  # As it names itself, with its depth.
# The files and targets with which configuration tests the compiler. Many are meant to fail.
PROBE = r"CMakeTmp|CMakeScratch|CompilerId|cmTC_|conftest\b|meson-private"
_QUOTED_SOURCE = r"\s*+(?:\d++|\+\+\+)? \|"


class Place(NamedTuple):
    file: str | None = None
    line: int | None = None


def unwrapped(text: str) -> str:
    """The line as the tool itself printed it."""
    if text.endswith("proj]"):
        text = re.sub(_PROJECTS, "", text)
    return re.sub(_WRAPPING, "", text, count=1)


def msbuild_project(text: str) -> str | None:
    found = re.search(_PROJECTS, text) if text.endswith("proj]") else None
    return re.split(r"[\\/]", found[1])[-1].rpartition(".")[0] if found else None


def leading_place(text: str) -> Place | None:
    """From `file:12:3: ...` or `file(12,3): ...`."""
    found = re.match(_PLACE, text)
    return Place(found[1], int(found[2] or found[3])) if found else None


def places_in(pattern: str, texts: Iterable[str]) -> Iterator[Place]:
    """For a pattern with the groups `file` and `line`."""
    for text in texts:
        if found := re.search(pattern, text):
            yield Place(found["file"], int(found["line"]))


def own_place(places: Iterable[Place], checkouts: Sequence[str]) -> Place:
    """The first in the repository, or else the first that may be."""
    doubtful = None
    for place in places:
        if path := place.file and repository_path(place.file, checkouts):
            if not is_absolute(path):
                return place
            doubtful = doubtful or place
    return doubtful or Place()


def quotes_source(text: str) -> bool:
    """A compiler is showing a line of code, which may say anything."""
    return bool(re.match(_QUOTED_SOURCE, text))
