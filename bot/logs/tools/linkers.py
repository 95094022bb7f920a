"""Link errors that depend on the line above: references to symbols, and the driver's closing line."""

import re

from bot.logs.line_scores import likeliest_reason
from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.state import Rank
from bot.logs.tools.places import PROBE, msbuild_project, own_place, places_in, quotes_source, unwrapped
from bot.model.log import Category

_REFERENCES = (
    "undefined reference to ",
    "multiple definition of ",
    "relocation truncated to fit",
    "relocation R_",
)
_STATUSES = ("ld returned ", "linker command failed", "ld terminated with signal")
_PLACE = r"(?:^|: ?|\()(?P<file>(?:[A-Za-z]:)?[^:()]{1,500}+):(?P<line>\d{1,9})(?:[:)]|$)"
# An offset, or the temporary file that first defined a symbol.
_VARYING = r"\+0x[0-9a-f]++|; .*first defined here$"


class Linkers(Reader):
    name = "linker"
    cues = tuple(phrase.encode() for phrase in (*_REFERENCES, *_STATUSES))

    def read_line(self, line: Line) -> None:
        text = unwrapped(line.text)
        if quotes_source(line.text) or re.search(r"(?:^|: )(?:warning|note)\b", text):
            return
        if status := re.search(rf"(?:{'|'.join(_STATUSES)})(?!(?<=returned )\D).*", text):
            excerpt = [*reversed(list(line.before(3))), line.text]
            reason = likeliest_reason(excerpt[-2:-1])
            message = f"{status[0]}: {reason}" if reason else status[0]
            self.state.add_error(
                line, Category.LINK, message, tool=self.name, excerpt=excerpt, rank=Rank.HINT, generic=True
            )
        elif reference := re.search(rf"(?<=: )(?:{'|'.join(_REFERENCES)}).*", text):
            self._read_reference(line, text[: reference.start()], reference[0])

    def _read_reference(self, line: Line, origin: str, message: str) -> None:
        function = [text for text in line.before(1) if re.search(r"[Ii]n function .*:$", text)]
        excerpt = [*function, line.text]
        if self.state.overflows() or any(re.search(PROBE, text) for text in excerpt):
            return
        place = own_place(places_in(_PLACE, [origin]), self.state.checkouts)
        project = msbuild_project(line.text)
        self.state.add_error(
            line,
            Category.LINK,
            re.sub(_VARYING, "", message),
            tool=self.name,
            file=place.file,
            line=place.line,
            excerpt=excerpt,
            target=project,
            builder=project and "msbuild",
        )
