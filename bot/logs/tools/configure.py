"""Configuration errors of Meson, gn and autoconf."""

import re

from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.state import Rank
from bot.logs.tools.network import last_fetch_trouble, network_trouble
from bot.logs.tools.places import unwrapped, with_following
from bot.model.log import Cause

_PLACE = r":(?P<line>\d{1,9}):\d++: "
_ERRORS = (
    ("meson", rf"(?P<file>[^|]*?meson(?:\.build|\.options|_options\.txt)){_PLACE}ERROR: (?P<message>.+)"),
    ("meson", r'ERROR: (?P<message>(?:Neither (?:source )?directory|Unknown (?:option|compiler)|Value ").+)'),
    ("gn", rf"ERROR at //(?P<file>[^:]++){_PLACE}(?P<message>.+)"),
    ("gn", r"ERROR (?P<message>(?:Unresolved dependencies|Can't find source root|The default build).+)"),
    ("autoconf", r"configure: error: (?!in [`'])(?P<message>.+)"),
)


class Configure(Reader):
    name = "configure"
    cues = (
        *(b"meson.build:", b"meson.options:", b"meson_options.txt:"),
        *(
            b"ERROR: Neither ",
            b"ERROR: Unknown ",
            b'ERROR: Value "',
            b"ERROR at //",
            b"ERROR Unresolved dep",
            b"ERROR Can't find source",
            b"ERROR The default build",
            b"configure: error: ",
        ),
    )

    def read_line(self, line: Line) -> None:
        for tool, pattern in _ERRORS:
            if found := re.match(pattern, unwrapped(line.text)):
                self._note(line, tool, found.groupdict())

    def _note(self, line: Line, tool: str, found: dict[str, str]) -> None:
        message = found["message"]
        if trouble := _network_trouble(line, message):
            excerpt = [trouble, line.text]
            self.state.add_error(
                line, Cause.INFRA, f"{message} {trouble}", tool=tool, excerpt=excerpt, rank=Rank.HINT
            )
            return
        self.state.add_error(
            line,
            Cause.CONFIGURE,
            message,
            tool=tool,
            file=found.get("file"),
            line=int(found["line"]) if "line" in found else None,
            excerpt=with_following(line, r"(?!##\[|A full log)\s*\S", 2),
        )


def _network_trouble(line: Line, message: str) -> str | None:
    """Meson fetches subprojects."""
    if message.startswith("Git command failed"):
        return last_fetch_trouble(line)
    return next(filter(network_trouble, line.before(4)), None) if "could not get" in message else None
