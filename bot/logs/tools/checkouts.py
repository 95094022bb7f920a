"""Where the repository lies on the runner: as actions/checkout says, or as the build tools suggest."""

import posixpath
import re

from bot.logs.lines import Line
from bot.logs.paths import normalised, repository_path, workspace_name
from bot.logs.reader import Reader
from bot.logs.state import ScanState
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
                _learn(self.state, stated[1])
        elif suggested := re.search(_SUGGESTED, line.text):
            _suggest(self.state, suggested[suggested.lastindex or 0])


def learn_from_object(state: ScanState, source: str, target: str) -> None:
    """CMake names an object after its source: `lib/CMakeFiles/x.dir/a.cpp.o` is from `lib/a.cpp`."""
    if found := re.fullmatch(r"(.*?)CMakeFiles/[^/]++/(.+)\.o(?:bj)?", normalised(target)):
        relative = "/" + posixpath.normpath(found[1] + found[2].replace("__/", "../"))
        if (path := normalised(source)).endswith(relative):
            _suggest(state, path.removesuffix(relative) or "/")


def _suggest(state: ScanState, folder: str) -> None:
    """Only for a folder that nothing better accounts for."""
    file = f"{normalised(folder)}/file"
    mounted_here = not workspace_name(folder) and not any(
        file.startswith(f"{known}/") for known in state.checkouts
    )
    if mounted_here and file.count("/") > 1 and folder != "/tmp" and repository_path(file):
        _learn(state, folder)


def _learn(state: ScanState, folder: str) -> None:
    folder = normalised(clean_line(folder))
    if folder not in state.checkouts and len(state.checkouts) < _MAX_CHECKOUTS:
        state.checkouts.append(folder)
