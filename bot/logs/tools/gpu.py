"""Compute Sanitizer's reports, and the CUDA and HIP errors that programs print from their check macros."""

import re
from itertools import takewhile

from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.tools.machine import lacks_gpu
from bot.logs.tools.places import own_place, places_in, quotes_source, unwrapped
from bot.model.log import Cause

_MARGIN = "========= "
_REPORTS = (
    *("Invalid __", "Uninitialized __", "Program hit ", "Leaked ", "Barrier error", "Error: Race reported"),
    *("Error: Potential ", "Malloc/Free error", "Out-of-range ", "Misaligned ", "Illegal instruction"),
    *("Stack overflow", "Hardware exception", "Host API ", "Warp "),
)
_FRAME = r" (?:in|at) (?P<file>(?:[A-Za-z]:)?(?>(?:(?! in )[^:]){1,500})):(?P<line>\d{1,9})"
_CALL_ERRORS = (
    *(
        "CUDA error",
        "CUDA Error",
        "Cuda error",
        "CUDA ERROR",
        "CUDA failure",
        "Cuda failure",
        "CUDA Runtime Error",
    ),
    *(
        "HIP error",
        "HIP Error",
        "GPUassert: ",
        "cudaError",
        "hipError",
        "CUDA_ERROR_",
        "Memory access fault by GPU",
    ),
    *(
        "an illegal memory access was encountered",
        "device-side assert triggered",
        "no kernel image is available",
    ),
    *("unspecified launch failure", "invalid device function", "invalid configuration argument"),
    *("too many resources requested for launch", "PTX was compiled with an unsupported toolchain"),
)
# Code, a name, a remark, another tool's message, or no error at all.
_NO_FAILURE = (
    r"(?:cuda|hip)Error(?:_t|s?\b)|(?i:warning|\bnote:|no error|skip)|(?:cuda|hip)Success\)?$|[;{]$"
    r"|^\+|^\[ *(?:\d+[/%]|RUN|OK|FAILED)|Test +#\d|^Start +\d|^\d+ - |^\S++$|PASS"
    r"|what\(\):|Assertion [`']|terminat(?:e called|ing)|[\d)] ?: (?:fatal )?error"
)
_CALL_PLACE = (
    r"(?<![\w./\\+-])(?P<file>(?:[A-Za-z]:)?[\w./\\+-]{1,500}\.(?:cuh?|[ch](?:pp|xx|c)?|hip))"
    r"(?:[:( ]|['\"]?,? (?:at |in |on )?line:? )(?P<line>\d{1,9})"
)
_VARYING = r" (?:at )?0x[0-9a-f]{6,}+|\+0x[0-9a-f]++"
_REACH = 60
_SHOWN_LINES = 5


class Gpu(Reader):
    name = "gpu"
    cues = (
        *(f"{_MARGIN}{report}".encode() for report in _REPORTS),
        *(error.encode() for error in _CALL_ERRORS),
    )

    def read_line(self, line: Line) -> None:
        text = unwrapped(line.text)
        if lacks_gpu(text) or quotes_source(line.text) or self.state.overflows():
            return
        if text.startswith(_MARGIN):
            if text.removeprefix(_MARGIN).startswith(_REPORTS):
                self._read_report(line, text.removeprefix(_MARGIN))
        elif not re.search(_NO_FAILURE, text):
            place = own_place(places_in(_CALL_PLACE, [text]), self.state.checkouts)
            self.state.add_error(
                line, Cause.TEST, text, tool="cuda", file=place.file, line=place.line, generic=not place.file
            )

    def _read_report(self, line: Line, message: str) -> None:
        details = list(takewhile(lambda text: unwrapped(text).startswith(f"{_MARGIN} "), line.after(_REACH)))
        place = own_place(places_in(_FRAME, [message, *details]), self.state.checkouts)
        self.state.add_error(
            line,
            Cause.TEST,
            re.sub(_VARYING, "", message).removeprefix("Error: "),
            tool="compute-sanitizer",
            file=place.file,
            line=place.line,
            excerpt=[line.text, *details[:_SHOWN_LINES]],
            generic=not place.file,
        )
