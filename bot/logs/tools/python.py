"""A Python script's uncaught exception. Scripts print tracebacks and carry on, so it is only a hint."""

import re

from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.state import Rank
from bot.logs.tools.network import is_network_error
from bot.logs.tools.places import unwrapped
from bot.logs.tracebacks import HEADER, uncaught_exception
from bot.model.log import Category

_ONLY_A_STATUS = r"CalledProcessError|^[\w.]++$"


class Python(Reader):
    name = "python"
    cues = (HEADER.encode(),)

    def read_line(self, line: Line) -> None:
        if unwrapped(line.text) != HEADER or self.state.overflows():
            return
        if not (found := uncaught_exception(line, self.state.checkouts)):
            return
        at, raised = found
        if not is_network_error(raised.message):
            self.state.add_error(
                at,
                Category.OTHER,
                raised.message,
                tool=self.name,
                file=raised.place.file,
                line=raised.place.line,
                excerpt=raised.excerpt,
                rank=Rank.HINT,
                generic=bool(re.search(_ONLY_A_STATUS, raised.message)),
            )
