"""Chooses the lines of an error to quote."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import lru_cache
from itertools import accumulate

from bot.model.log import Finding
from bot.model.paths import RUNNER_WORKSPACE, is_in_repository
from bot.text import shorten

_EXCERPT_WIDTH = 300
_RECOGNISABLE = 60  # This much of a message is enough to find it.
_ABSOLUTE = r"(?<![^\s'\"(\[=>‘])(?:[A-Za-z]:)?[/\\]"
_FOLDER = re.compile(rf"{_ABSOLUTE}(?:[^\s:'\"]| (?=\w)){{0,200}}[/\\]\Z")
_PATH = re.compile(rf"{_ABSOLUTE}[\w.+@/\\-]++")
_WORD_EDGE = re.compile(r"\b")


@lru_cache(maxsize=4096)  # A report is written several times over, until it fits.
def excerpt(finding: Finding, most_lines: int) -> str:
    """The lines around the error. However few they are, the error itself is among them."""
    lines = [line.rstrip() for line in finding.excerpt.split("\n") if line.strip()]
    place = _lines_of(finding.message, lines)
    if finding.generic and not finding.guess and lines:
        lines = lines[-most_lines:]  # The end of the failed step says more than its exit code.
    elif not place:
        lines = [finding.message, *lines][:most_lines]
    elif len(place) > most_lines:
        lines = [finding.message]
    else:
        lead = most_lines > max(4, len(place))
        start = max(0, min(place.start - lead, len(lines) - most_lines))
        lines = lines[start : start + most_lines]
    return "\n".join(_narrow(_without_checkout(line, finding.file), finding.message) for line in lines)


def _lines_of(message: str, lines: Sequence[str]) -> range:
    """Where the message stands. It is one line, though the tool may have printed it as several."""
    sought = "".join(message.split())
    squeezed = ["".join(line.split()) for line in lines]
    if (start := "".join(squeezed).find(sought[:_RECOGNISABLE])) < 0:
        return range(0)
    ends = list(accumulate(map(len, squeezed)))
    return range(bisect_right(ends, start), min(bisect_left(ends, start + len(sought)) + 1, len(lines)))


def _without_checkout(line: str, file: str | None) -> str:
    """The folder that the runner happened to use would push the message out of view."""
    if file and is_in_repository(file):
        line = _without_folders_of(file, line)
    return _PATH.sub(lambda path: _relative(path[0]), line)


def _without_folders_of(file: str, line: str) -> str:
    """One pattern for each file would be shorter, but compiling it takes a millisecond."""
    slashed, kept, done, at = line.replace("\\", "/"), [], 0, 0
    while at := slashed.find(f"/{file}", at) + 1:
        if _WORD_EDGE.match(line, at + len(file)) and (folder := _FOLDER.search(line, done, at)):
            kept.append(line[done : folder.start()])
            done = at
    return "".join([*kept, line[done:]])


def _relative(path: str) -> str:
    workspace = re.match(f"{RUNNER_WORKSPACE}/(?=.)", path[:_EXCERPT_WIDTH].replace("\\", "/"))
    return path[workspace.end() :] if workspace else path


def _narrow(line: str, message: str) -> str:
    """A line too wide to show loses its start if that would push the error out of sight."""
    at = line.find(message[:_RECOGNISABLE])
    kept = "…" + line[at - 20 :] if len(line) > _EXCERPT_WIDTH and at > _EXCERPT_WIDTH // 2 else line
    return shorten(kept, _EXCERPT_WIDTH)
