"""Compilers' errors that name no source line: bad options, ptxas, the assembler, and their own crashes."""

import re
from itertools import takewhile

from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.state import Rank
from bot.logs.tools.machine import is_exhaustion
from bot.logs.tools.places import Place, leading_place, unwrapped
from bot.model.log import Cause

_DRIVER = (
    r"(?:(?:[A-Za-z]:)?[^:]{0,200}?[/\\-])?"
    r"(?:g?cc|[cg]\+\+|cc1(?:plus)?|lto1|(?:amd)?clang\d*+(?:\+\+|-cl)?|hipcc|ic[px]x?c?|nvc\+\+|gfortran"
    r"|s?ccache)(?:-[\d.]++)?(?:\.exe)?|<command[- ]line>"
)
_ERRORS = (
    rf"(?:{_DRIVER}) ?: (?:fatal error|error|(?=internal compiler error))(?: ?: )?(?P<message>.+)",
    r"(?:\w++ : )?(?:nvcc|ptxas|fatbinary|cicc)(?: .{1,500}?, line \d++;)? (?:error|fatal) *+: "
    r"(?P<message>.+)",
    r"(?:cl|c1|c1xx|CL) ?: .{1,100}? (?P<message>(?<=error )[CD]\d{4} ?:.+)",
    r"\S*\bas(?:\.exe)?: (?P<message>.*(?:too many sections|string table overflow).*)",
    # Clang's own, where it has no place to name.
    r"(?:fatal )?error: (?P<message>(?:error in backend|unknown (?:warning option|target|argument)"
    r"|invalid value '|unable to open output file|cannot find (?:ROCm|libdevice|CUDA)|PCH file"
    r"|.*\[-Werror[,\]]).*)",
)
_LINKING = r"linker|-link command|\bl?ld\b|\.(?:a|o|so|lib|obj|dylib)(?:'$|: No such file)"
_AFTERMATH = r"(?:linker|frontend) command failed|Compiler killed"
_ONLY_A_STATUS = r"command failed|unable to execute|died (?:due to|with)|signal|Segmentation|aborted due to"
_SERVER_LOST = r"receive data from server|reading compile response from server"  # sccache's
_CRASH = "PLEASE submit a bug report"
_DUMP_LINES = 300


class Drivers(Reader):
    name = "compiler driver"
    cues = (
        *(b"error: ", b"error : ", b"error   : ", b"fatal : ", b"fatal   : "),
        *(
            b" error D8",
            b": fatal error C",
            b": too many sections",
            b": string table overflow",
            _CRASH.encode(),
        ),
    )

    def read_line(self, line: Line) -> None:
        text = unwrapped(line.text)
        if text.startswith(_CRASH) and not self.state.overflows():
            self._read_crash(line)
        found = next(filter(None, (re.match(pattern, text) for pattern in _ERRORS)), None)
        if found and not (is_exhaustion(text) or re.search(_AFTERMATH, found["message"])):
            self._read_error(line, found["message"], cached="ccache" in text[: found.start("message")])

    def _read_error(self, line: Line, message: str, *, cached: bool) -> None:
        generic = bool(re.search(_ONLY_A_STATUS, message))
        below = next(line.after(1), "")  # Says which command it was, or why it failed.
        if cached and re.search(_SERVER_LOST, below):
            cause, message = Cause.INFRA, f"{message}: {below.rpartition(': ')[2]}"
        elif re.search(_LINKING, f"{message} {below}" if "unable to execute" in message else message):
            cause = Cause.LINK
        else:
            cause = Cause.COMPILE
        rank = Rank.HINT if cached else Rank.ERROR
        self.state.add_error(line, cause, message, tool=self.name, generic=generic, rank=rank)

    def _read_crash(self, line: Line) -> None:
        """Every program built on LLVM prints this; only a compiler's crash is a build error."""
        dump = list(takewhile(lambda text: _CRASH not in text, map(unwrapped, line.after(_DUMP_LINES))))
        status = next((text for text in dump if "frontend command failed" in text), None)
        if not status:
            return
        steps = [text for text in dump[: dump.index(status)] if re.match(r"[1-9]\.\s", text)]
        place = next(filter(None, (leading_place(text[2:].lstrip()) for text in steps)), Place())
        self.state.add_error(
            line,
            Cause.COMPILE,
            status.partition("error: ")[2],
            tool=self.name,
            file=place.file,
            line=place.line,
            excerpt=[*steps, status],
            generic=True,
        )
