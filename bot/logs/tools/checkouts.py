"""Where the repository lies on the runner: as actions/checkout says, or as the build tools suggest."""

import posixpath
import re

from bot.logs.lines import Line
from bot.logs.notes import Notes
from bot.logs.paths import normalised, repository_path, workspace_name
from bot.logs.reader import Reader
from bot.text import clean_line

_STATED = r"Working directory is '(.+)'$"
_SUGGESTED = (
    r"(?:Build files have been written to:|Test project) (.+?)[/\\](?:_?build|cmake-build|out\b)"
    r"|Source dir: (.+)|Reading rc options for '\w++' from (.+)/\.bazelrc"
)
_MAX_CHECKOUTS = 20


class Checkouts(Reader):
    name = "checkout"
    cues = (
        *(b"Working directory is '", b"Build files have been written to: ", b"Test project "),
        *(b"Source dir: ", b"Reading rc options for '"),
    )

    def read_line(self, line: Line) -> None:
        if stated := re.match(_STATED, line.text):
            synced = [
                text.rpartition("/")[2] for text in line.before(4) if text.startswith("Syncing repository")
            ]
            # A workflow may check out other repositories beside or inside its own.
            if workspace_name(stated[1]) in (*synced, None) or not synced:
                _learn(self.notes, stated[1])
        elif suggested := re.search(_SUGGESTED, line.text):
            _suggest(self.notes, suggested[suggested.lastindex or 0])


def learn_from_object(notes: Notes, source: str, target: str) -> None:
    """CMake names an object after its source: `lib/CMakeFiles/x.dir/a.cpp.o` is from `lib/a.cpp`."""
    if found := re.fullmatch(r"(.*?)CMakeFiles/[^/]++/(.+)\.o(?:bj)?", normalised(target)):
        relative = "/" + posixpath.normpath(found[1] + found[2].replace("__/", "../"))
        if (path := normalised(source)).endswith(relative):
            _suggest(notes, path.removesuffix(relative) or "/")


def _suggest(notes: Notes, folder: str) -> None:
    """Only for a folder that nothing better accounts for."""
    file = f"{normalised(folder)}/file"
    mounted_here = not workspace_name(folder) and not any(
        file.startswith(f"{known}/") for known in notes.checkouts
    )
    if mounted_here and file.count("/") > 1 and folder != "/tmp" and repository_path(file):
        _learn(notes, folder)


def _learn(notes: Notes, folder: str) -> None:
    folder = normalised(clean_line(folder))
    if folder not in notes.checkouts and len(notes.checkouts) < _MAX_CHECKOUTS:
        notes.checkouts.append(folder)
