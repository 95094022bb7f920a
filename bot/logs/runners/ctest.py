"""CTest: a line for each result, with a failed test's output after it, or before it when verbose."""

import math
import re
from collections import deque
from functools import lru_cache
from itertools import takewhile

from bot.logs.invocation import NAME_CACHE_SIZE, OPEN, Claim, Invocation, Span, test_name
from bot.logs.lines import Line, Stretch
from bot.logs.reader import Runner
from bot.model.log import Outcome

_OUTCOMES = {
    b"Passed": Outcome.PASSED,
    b"Skipped": Outcome.SKIPPED,
    b"Not Run (Disabled)": Outcome.SKIPPED,
}
# The last branch takes a line that is no such result whole, so that no line is searched twice.
_UNFAILED = re.compile(
    rb"#(?:(\d++: .+)\.[ *]++(%b) ++(\d++\.\d++) sec|\d++: .*)" % b"|".join(map(re.escape, _OUTCOMES))
)
_FAILED = re.compile(r" *(?:\d+/\d+ )?(?:Test|MemCheck) +#(\d+): (.+?) \.{3,}+(?! +Passed)(.*)")
_SECONDS = re.compile(r"\b(\d++\.\d++) sec$")
_START = re.compile(rb"Start +(\d++): (.*)")
_OWN_LINE = re.compile(rb"Start +\d++: |(?:Test|MemCheck) +#\d++: ")
_OWN_TEXT = re.compile(r" *(?:Start +\d+: |test \d+$|(?:\d+/\d+ )?Test +#\d+: |\d+% tests passed|##\[)")
_SUMMARY = re.compile(r"\d+% tests passed")
_TOTAL_TIME = re.compile(r"Total Test time \(real\) = +([\d.]+) sec")
_LOST_BREAK = re.compile(
    rb"(?<=\S) (?= *+(?:Start +\d++: |\d++/\d++ Test +#\d|\d++% tests passed|Total Test time))"
)
_OUTPUT_LINES = 60
_REMEMBERED_STRETCHES = 6


class CTest(Runner):
    name = "ctest"
    wraps = True
    cues = (
        b"Test project ",
        b"% tests passed",
        b"No tests were found!!!",
        b"***Failed",
        b"***Exception",
        b"***Timeout",
        *(b"***Not Run  ", b"***Not Run 0"),
        b".Exit code 0x",
    )
    bulk_cues = (b"...   Passed ", b"... Passed ", b"...***", b"    Start ")
    mend_cues = (b" sec Start ", b" sec     Start ", b" sec       Start ")

    def begin(self, offset: int) -> Invocation:
        invocation = super().begin(offset)
        self._keys: list[bytes] = []
        self._recent: deque[Stretch] = deque(maxlen=_REMEMBERED_STRETCHES)
        return invocation

    @staticmethod
    def mend(data: bytes) -> bytes:
        return _LOST_BREAK.sub(b"\n", data)

    def read_line(self, line: Line) -> None:
        text = line.text.lstrip()
        if text.startswith("Test project "):
            self.begin(line.offset)
        elif text.startswith("No tests were found!!!"):
            self.complete(line.end)
        elif _SUMMARY.match(text):
            times = (found[1] for found in map(_TOTAL_TIME.search, line.after()) if found)
            self.ongoing(line.offset).total_seconds = next(map(float, times), None)
            self.complete(line.offset)
        elif failed := _FAILED.match(text):
            self._read_failure(line, int(failed[1]), test_name(failed[2]), failed[3])

    def read_bulk(self, stretch: Stretch) -> None:
        results = [result for result in stretch.findall(_UNFAILED) if result[0]]
        if not (results or self.current):
            return
        invocation = self.ongoing(stretch.offset)
        self._recent.append(stretch)
        if self._printing_output() and (own := next(stretch.lines(_OWN_LINE), None)):
            self._end_output(own.offset)
        if results:
            keys, statuses, seconds = zip(*results, strict=True)
            invocation.extend(map(_name, keys), map(_OUTCOMES.__getitem__, statuses), map(float, seconds))
            self._keys += keys

    def close(self, invocation: Invocation) -> None:
        if invocation.finished and not invocation.claims and len(set(self._keys)) == len(self._keys):
            return
        numbers = [key.partition(b":")[0] for key in self._keys]
        invocation.merge_attempts(numbers)
        if not invocation.finished:
            self._claim_running_tests(invocation, set(numbers))

    def _read_failure(self, line: Line, number: int, name: str, rest: str) -> None:
        invocation = self.ongoing(line.offset)
        self._end_output(line.offset)
        if not rest.endswith(" sec"):  # Windows ends an exit code with a line break.
            rest += " " + next(line.after(), "")
        seconds = _SECONDS.search(rest)
        invocation.add(name, Outcome.FAILED, float(seconds[1]) if seconds else math.nan)
        self._keys.append(b"%d" % number)
        status = " ".join(_SECONDS.sub("", rest).replace("***", " ").split()).removesuffix(" Exception:")
        output = list(takewhile(lambda text: not _OWN_TEXT.match(text), line.after(_OUTPUT_LINES)))
        if status == "Not Run":
            output = list(takewhile(lambda text: not _OWN_TEXT.match(text), line.before(_OUTPUT_LINES)))[::-1]
        invocation.claims.append(Claim(name, Span(invocation.span.start, line.offset, number), status))
        invocation.claims.append(Claim(name, Span(line.end), status, output))

    def _printing_output(self) -> bool:
        return bool(self.current and self.current.claims and self.current.claims[-1].span.end == OPEN)

    def _end_output(self, offset: int) -> None:
        if self.current and self._printing_output():
            self.current.claims[-1].span.end = offset

    def _claim_running_tests(self, invocation: Invocation, ended: set[bytes]) -> None:
        for stretch in self._recent:
            for number, name in stretch.findall(_START):
                if number not in ended:
                    span = Span(invocation.span.start, channel=int(number))
                    invocation.claims.append(Claim(test_name(name), span, "Still running"))


@lru_cache(NAME_CACHE_SIZE)
def _name(numbered: bytes) -> str:
    """From `12: name ....`."""
    return test_name(numbered.partition(b": ")[2].rstrip(b".")[:-1])
