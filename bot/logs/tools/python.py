"""A Python script's uncaught exception. Scripts print tracebacks and carry on, so it is only a hint."""

import re

from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.state import Rank
from bot.logs.tools.network import network_trouble
from bot.logs.tools.places import own_place, places_in, unwrapped
from bot.model.log import Cause

_HEADER = "Traceback (most recent call last):"
_FRAME = r'File "(?P<file>[^"]++)", line (?P<line>\d{1,9})'
_EXCEPTION = r"[\w.]*(?:Error|Exception|Interrupt|Expired)(?:: |$)"
_CHAINED = ("During handling of the above", "The above exception was")
_ONLY_A_STATUS = r"CalledProcessError|^[\w.]++$"


class Python(Reader):
    name = "python"
    cues = (_HEADER.encode(),)

    def read_line(self, line: Line) -> None:
        if unwrapped(line.text) != _HEADER or self.state.overflows():
            return
        frames: list[str] = []
        for later in line.following():
            if not later.text.startswith(" ", len(line.text) - len(_HEADER)):
                self._read_exception(later, frames)
                return
            frames.append(later.text)

    def _read_exception(self, line: Line, frames: list[str]) -> None:
        message = unwrapped(line.text)
        chained = any(unwrapped(text).startswith(_CHAINED) for text in line.after(2))
        if re.match(_EXCEPTION, message) and not (chained or network_trouble(message)):
            place = own_place(places_in(_FRAME, reversed(frames)), self.state.checkouts)
            self.state.add_error(
                line,
                Cause.OTHER,
                message,
                tool=self.name,
                file=place.file,
                line=place.line,
                excerpt=[*frames[-6:], line.text],
                rank=Rank.HINT,
                generic=bool(re.search(_ONLY_A_STATUS, message)),
            )
