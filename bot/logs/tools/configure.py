"""Configuration errors of Meson, gn and autoconf."""

import re

from bot.logs.lines import Line
from bot.logs.notes import Weight
from bot.logs.reader import Reader
from bot.logs.tools.network import network_trouble
from bot.logs.tools.places import unwrapped, with_following
from bot.model.log import Cause

_ERRORS = {
    "meson": r"(?P<file>[^|]*?meson(?:\.build|\.options|_options\.txt)):(?P<line>\d{1,9}):\d++: ERROR: (?P<message>.+)",
    "meson setup": r"ERROR: (?P<message>(?:Neither (?:source )?directory|Unknown (?:options?|compiler)|Value \").+)",
    "gn": r"ERROR at //(?P<file>[^:]++):(?P<line>\d{1,9}):\d++: (?P<message>.+)",
    "autoconf": r"configure: error: (?!in [`'])(?P<message>.+)",
}


class Configure(Reader):
    name = "configure"
    cues = (
        *(b"meson.build:", b"meson.options:", b"meson_options.txt:"),
        *(b"ERROR: Neither ", b"ERROR: Unknown ", b'ERROR: Value "', b"ERROR at //", b"configure: error: "),
    )

    def read_line(self, line: Line) -> None:
        for tool, pattern in _ERRORS.items():
            if found := re.match(pattern, unwrapped(line.text)):
                self._note(line, tool.split()[0], found.groupdict())

    def _note(self, line: Line, tool: str, found: dict[str, str]) -> None:
        message = found["message"]
        if re.search(r"could not get|Git command failed", message) and (
            trouble := next(filter(network_trouble, line.before(4)), None)
        ):
            excerpt = [trouble, line.text]
            self.notes.error(
                line, Cause.INFRA, f"{message} {trouble}", tool=tool, excerpt=excerpt, weight=Weight.HINT
            )
            return
        self.notes.error(
            line,
            Cause.CONFIGURE,
            message,
            tool=tool,
            file=found.get("file"),
            line=int(found["line"]) if "line" in found else None,
            excerpt=with_following(line, r"(?!##\[|A full log)\s*\S", 2),
        )
