"""GNU ld, gold, mold, LLD, nvlink, and Apple's and Microsoft's linkers."""

import re

from bot.logs.lines import Line
from bot.logs.ranking import last_complaint
from bot.logs.reader import Reader
from bot.logs.state import Rank
from bot.logs.tools.machine import is_exhaustion
from bot.logs.tools.places import (
    msbuild_project,
    own_place,
    places_in,
    quotes_source,
    unwrapped,
    with_following,
)
from bot.model.log import Cause

_LINKER = (
    r"(?:(?:[A-Za-z]:)?[^:]{0,300}?[/\\-])?(?:ld(?:64)?(?:\.\w++)?|lld(?:-link)?|mold)(?:-\d++)?(?:\.exe)?"
)
_SYMBOL_TROUBLE = (
    "undefined reference to ",
    "multiple definition of ",
    "relocation truncated to fit",
    "can not be used when making a ",
    "defined in discarded section",
)
# GNU ld and Apple's label warnings, and leave errors bare.
_BARE_ERROR = (
    r"cannot (?:find|open)|unrecogni[sz]ed|unknown (?:option|argument)|(?:library|framework|file) .*not found"
    r"|.*(?:error adding symbols|file format not recognized|will not fit in region|final link failed)"
    r"|.*(?:is referenced by DSO|building for .*, but linking|is incompatible with \S+ output)"
)
_ERRORS = (
    rf"{_LINKER}: (?:fatal error|error|fatal): (?P<message>.+)",
    rf"{_LINKER}: (?!warning)(?P<message>(?:{_BARE_ERROR}).*)",
    r"(?:.*? )?(?:error|Fehler|erreur|errore) (?P<message>LNK\d{4} ?: .+)",
    r"(?:\w++ : )?nvlink (?:error|fatal) *+: (?P<message>.+)",
)
_REMARK = rf"{_LINKER}: ?(?!.*(?:[Ii]n function |skipping incompatible|symbols?\b.* for architecture))(\S.+)"
_APPLE_LIST = r"(?:ld: )?(Undefined symbols(?: for architecture \w++)?:|duplicate symbol .* in:)$"
_STATUS = r"ld returned \d+ exit status|linker command failed|ld terminated with signal"
_SUMMING_UP = r"LNK1120|LNK1169|final link failed|too many errors"
_PLACE = (
    r"(?:^|: ?|\(|referenced by |defined at )"
    r"(?P<file>(?:[A-Za-z]:)?[^:()]{1,500}+):(?P<line>\d{1,9})(?:[:)]|$)"
)
_OFFSET = r"\+0x[0-9a-f]++"
_DETAIL_LINES = 6


class Linkers(Reader):
    name = "linker"
    cues = (
        *(phrase.encode() for phrase in _SYMBOL_TROUBLE),
        *(
            b"ld: ",
            b"/ld:",
            b"ld.exe: ",
            b"ld.bfd: ",
            b"ld.gold: ",
            b"lld-link: ",
            b": error: undefined symbol",
        ),
        *(b" LNK1", b" LNK2", b"nvlink error", b"nvlink fatal", b"Undefined symbols", b"duplicate symbol "),
        *(b"ld returned ", b"linker command failed", b"ld terminated with signal"),
    )

    def read_line(self, line: Line) -> None:
        text = unwrapped(line.text)
        if quotes_source(line.text) or is_exhaustion(text) or re.search(r"(?:^|: )(?:warning|note)\b", text):
            return
        if status := re.search(f"(?:{_STATUS}).*", text):
            excerpt = [*reversed(list(line.before(3))), line.text]
            reason = last_complaint(excerpt[-2:-1])
            message = f"{status[0]}: {reason}" if reason else status[0]
            self.state.add_error(
                line, Cause.LINK, message, tool=self.name, excerpt=excerpt, rank=Rank.HINT, generic=True
            )
        elif symbol := re.search(rf"(?<=: )(?:{'|'.join(_SYMBOL_TROUBLE[:3])}|relocation R_).*", text):
            # Where else the symbol is defined, the linker may name by a temporary file.
            message = re.sub(r"; .*first defined here$", "", symbol[0])
            self._read_reference(line, text[: symbol.start()], message)
        elif listed := re.match(_APPLE_LIST, text):
            details = with_following(line, r"\s++\S", _DETAIL_LINES)
            first = unwrapped(details[1]) if details[1:] and "Undefined" in text else ""
            self._note(line, f"{listed[1]} {first}", details, [])
        elif found := next(filter(None, (re.match(pattern, text) for pattern in _ERRORS)), None):
            details = with_following(line, r"\s*+(?:\d++>)?>>> ", _DETAIL_LINES)
            self._note(line, found["message"], details, details[1:])
        elif remark := re.match(_REMARK, text):
            self.state.add_error(line, Cause.LINK, remark[1], tool=self.name, rank=Rank.HINT)

    def _read_reference(self, line: Line, origin: str, message: str) -> None:
        function = [text for text in line.before(1) if re.search(r"[Ii]n function .*:$", text)]
        self._note(line, message, [*function, line.text], [origin])

    def _note(self, line: Line, message: str, excerpt: list[str], origins: list[str]) -> None:
        if self.state.overflows() or any("cmTC_" in text for text in excerpt):  # CMake's probes
            return
        # LLD names a place twice, the second time with its folder.
        whole = [re.sub(r"\S+:\d+ \((?=.*:\d+\)$)", "(", text) for text in origins]
        place = own_place(places_in(_PLACE, whole), self.state.checkouts)
        sums_up = bool(re.search(_SUMMING_UP, message))
        project = msbuild_project(line.text)
        self.state.add_error(
            line,
            Cause.LINK,
            re.sub(_OFFSET, "", message),
            tool=self.name,
            file=place.file,
            line=place.line,
            excerpt=excerpt,
            rank=Rank.HINT if sums_up else Rank.ERROR,
            generic=sums_up,
            target=project,
            builder=project and "msbuild",
        )
