"""CMake's errors, placed at the innermost frame of the call stack that lies in the repository."""

import re
from collections.abc import Iterator
from itertools import chain, groupby

from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.state import Rank
from bot.logs.tools.network import is_network_error, last_download_error
from bot.logs.tools.places import Place, own_place, places_in, unwrapped
from bot.model.log import Category

_HEADER = (
    r"CMake (?:Deprecation )?Error ?(?:\(dev\) )?"
    r"(?:at (?P<at>.+?):(?P<line>\d{1,9})(?: \(\w++\))?|in (?P<in>.+))?:(?: (?P<text>.*)|$)"
)
_FRAME = r"^(?P<file>.+):(?P<line>\d{1,9}) \(\w++\)$"
_STACK = "Call Stack (most recent call first):"
# What FetchContent, ExternalProject, FindCUDA and vcpkg add after the error that matters.
_FOLLOW_ON = (
    r"(?:Build|CMake) step for \S+ failed|vcpkg install failed|not set, after EnableLanguage|Command failed: "
    r"|^Error generating "
)
_DOWNLOADING = r"(?i)download|clon(?:e|ing)|fetch|submodule|(?:vcpkg|conan) install failed"
# Advice, and logs that differ from run to run.
_BOILERPLATE = r" ++(?:Add the installation prefix|Possible reasons|It fails with|--- LOG BEGIN|Build flags:)"
_PARAGRAPHS = 3
_REACH = 300


class CMake(Reader):
    name = "cmake"
    cues = (b"CMake Error", b"CMake Deprecation Error", b"-- Configuring done")

    _read_to = 0
    _vcpkg_failed = False  # Its toolchain file then leaves CMake with no compiler or build program.
    _download_failed = False  # CMake's further errors follow from that.

    def read_line(self, line: Line) -> None:
        if "-- Configuring done" in line.text:
            self._download_failed = self._vcpkg_failed = False
            self.state.forget_hints(self.name)
        elif line.offset >= self._read_to and not self._download_failed:
            header = re.match(_HEADER, unwrapped(line.text))
            if header and not self.state.overflows():
                self._read_error(line, header)

    def _read_error(self, line: Line, header: re.Match[str]) -> None:
        block = list(_block(line))
        self._read_to = block[-1].end if block else line.end
        texts = [header["text"] or "", *(unwrapped(later.text) for later in block)]
        body = texts[: texts.index(_STACK)] if _STACK in texts else texts
        message = _summary(body)
        excerpt = [line.text, *(later.text for later in block if later.text)]
        if network_error := _download_error(line, body):
            self._download_failed = True
            excerpt = [network_error, *excerpt]
            message = (
                f"{_summary(body, 1)} {network_error}" if network_error not in _summary(body, 1) else message
            )
            self.state.add_error(
                line, Category.INFRA, message, tool=self.name, excerpt=excerpt, rank=Rank.HINT
            )
            return
        first = Place(header["at"] or header["in"], int(header["line"]) if header["line"] else None)
        frames: Iterator[Place] = chain([first], places_in(_FRAME, texts[len(body) :]))
        if "-subbuild/" in (first.file or "") or "-populate" in (first.file or ""):
            frames = places_in(_FRAME, map(unwrapped, line.after(_REACH)))  # The next error has the stack.
        place = own_place(frames, self.state.checkouts)
        follows = self._vcpkg_failed or bool(re.search(_FOLLOW_ON, message))
        self._vcpkg_failed |= message.startswith("vcpkg install failed")
        self.state.add_error(
            line,
            Category.CONFIGURE,
            message or "CMake Error",
            tool=self.name,
            file=place.file,
            line=place.line,
            excerpt=excerpt,
            rank=Rank.HINT if follows else Rank.ERROR,
            generic=follows or not message,
            end=self._read_to,
        )


def _block(header: Line) -> Iterator[Line]:
    """The lines indented under the header, and the call stack."""
    margin = _indent(header.text)
    in_stack = False
    for line in header.following(_REACH):
        if unwrapped(line.text) == _STACK:
            in_stack = True
        elif (_indent(line.text) <= margin) if unwrapped(line.text) else in_stack:
            return
        yield line


def _indent(text: str) -> int:
    return len(text) - len(unwrapped(text))


def _summary(body: list[str], paragraphs: int = _PARAGRAPHS) -> str:
    found = [" ".join(texts) for filled, texts in groupby(body, bool) if filled]
    paragraphs += " ".join(found[:paragraphs]).endswith(":")  # It announces the next.
    return re.split(_BOILERPLATE, " ".join(found[:paragraphs]), maxsplit=1)[0]


def _download_error(header: Line, body: list[str]) -> str | None:
    if not re.search(_DOWNLOADING, _summary(body)):
        return None
    return next(filter(is_network_error, body), None) or last_download_error(header)
