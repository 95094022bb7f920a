"""Programs that die: C asserts, glog and Abseil checks, uncaught C++ exceptions, heap errors and signals."""

import re

from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.state import Rank
from bot.logs.tools.machine import is_exhaustion, lacks_gpu
from bot.logs.tools.places import quotes_source, unwrapped
from bot.model.log import Cause

_PLACE = r"(?P<file>(?:[A-Za-z]:)?[^:]{1,500}+):(?P<line>\d{1,9})"
_DEATHS = (
    # glibc, with the program's name first; CUDA, HIP and libstdc++ without.
    rf"(?:[^:]{{1,200}}+: )?{_PLACE}: .*?(?P<message>(?:Device-side a|A)ssertion [`'].* failed)",
    r"(?P<message>Assertion failed: .*?)(?:, function .*?)?, file (?P<file>.+), line (?P<line>\d{1,9})",
    r"(?P<message>Assertion failed: .*) \((?P<file>[^:]++): .*: (?P<line>\d{1,9})\)$",  # musl
    r"(?:F\d{4,8} [\d:. ]++|\[FATAL )?(?P<file>[^\s:\]]++):(?P<line>\d{1,9})\] (?P<message>Check failed: .*)",
    r"libc\+\+abi(?:\.dylib)?: (?P<message>terminating.*)",
    r".*: (?P<message>error while loading shared libraries: (?!libcuda\.so).*|symbol lookup error: .*)",
    r"(?:dyld(?:\[\d++\])?): (?P<message>(?:Library not loaded|Symbol not found): .*)",
)
_CORRUPTION = (
    "double free or corruption",
    "free(): invalid ",
    "free(): double free",
    "malloc(): ",
    "munmap_chunk(): invalid",
    "corrupted size vs. prev_size",
    "*** stack smashing detected",
    "*** buffer overflow detected",
    "pure virtual method called",
)
_SIGNALS = (
    *("Segmentation fault", "Bus error", "Illegal instruction", "Floating point exception"),
    *("Aborted", "Abort trap", "Trace/breakpoint trap", "Trace/BPT trap", "Killed"),
)
_SIGNAL = (
    r"(?:.*: line \d++: ++\d++ |\S++ \*\*\* \[.*\] )?"  # As bash and make report it.
    rf"((?:{'|'.join(_SIGNALS)})(?:: \d++)?)(?: *+\(core dumped\)|  |$| \S*/)"
)


class Crashes(Reader):
    name = "crash"
    cues = (
        *(b"Assertion `", b"Assertion '", b"Assertion failed: ", b"side assertion `", b"] Check failed: "),
        *(b"terminate called ", b"libc++abi", b"error while loading shared lib", b"symbol lookup error: "),
        *(b": Library not loaded: ", b": Symbol not found: "),
        *(phrase.encode() for phrase in (*_CORRUPTION, *_SIGNALS)),
    )

    def read_line(self, line: Line) -> None:
        text = unwrapped(line.text)
        if quotes_source(line.text) or self.state.overflows():
            return
        if text.startswith("terminate called "):
            self._read_exception(line, text)
        elif text.startswith(_CORRUPTION):
            self.state.add_error(line, Cause.TEST, text, tool=self.name, generic=True)
        elif signal := re.match(_SIGNAL, text):
            self.state.add_error(line, Cause.OTHER, signal[1], tool=self.name, rank=Rank.HINT, generic=True)
        elif found := next(filter(None, (re.match(pattern, text) for pattern in _DEATHS)), None):
            self._read_death(line, found.groupdict())

    def _read_death(self, line: Line, found: dict[str, str]) -> None:
        if lacks_gpu(line.text) or re.match(r"\S*clang\S*: ", line.text):  # The compiler's own assert.
            return
        number = int(found["line"]) if "line" in found else None
        self.state.add_error(
            line, Cause.TEST, found["message"], tool=self.name, file=found.get("file"), line=number
        )

    def _read_exception(self, line: Line, text: str) -> None:
        what = [later for later in line.after(2) if unwrapped(later).startswith("what():")][:1]
        message = " ".join([text, *map(unwrapped, what)])
        if not (lacks_gpu(message) or is_exhaustion(message)):
            excerpt = [line.text, *what]
            self.state.add_error(line, Cause.TEST, message, tool=self.name, excerpt=excerpt, generic=not what)
