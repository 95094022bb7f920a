"""What pytest prints as it goes: a mark for each result, or with `-v` a line."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import compress

from bot.logs.invocation import Claim, Span, test_name
from bot.logs.lines import Line, Stretch
from bot.logs.runners.tally import at_line_start, columns, first_line
from bot.model.log import Counts, Outcome

_OUTCOMES = {
    **dict.fromkeys((b"PASSED", b"XFAIL", b"XPASS"), Outcome.PASSED),
    **dict.fromkeys((b"FAILED", b"ERROR"), Outcome.FAILED),
    b"SKIPPED": Outcome.SKIPPED,
    b"RERUN": Outcome.FLAKY,
}
_STATUS = b"(%b)" % b"|".join(_OUTCOMES)
_FUNCTION = rb"[^\s:]++::[^\s\[]++"
_SERIAL = (
    rb"(%b(?:\[.{0,1000}?\])??) (?:<- \S++ )?%b" % (_FUNCTION, _STATUS)
    + rb"(?: \(.*+| ++\[[ \d/%]++\]| ++\d[\w. ]*+)? *+$"
)
# xdist puts the outcome first, as the short summary does.
_STATUS_FIRST = rb"(?:\[gw\d++\] (?:\[[ \d/%%]++\] )?|(?=PASSED|RERUN))%b (%b(?:\[.*\])?)" % (
    _STATUS,
    _FUNCTION,
)
_STARTED = rb"([^\s:]+\.py::[^\s\[]++(?:\[.{0,1000}?\](?= |$))?)"
_MARKS = rb"(?:[^\s:]++(?<=\.py) )?([.FEsxXRuy,-]++) ++\[ *+(\d++)%\]$"
_DURATION = rb"(\d++\.\d++)s call ++(.+)"
_REMEMBERED_STRETCHES = 6


def first_result(stretch: Stretch) -> Line | None:
    """Where a run with no header, or an excerpt of one, begins."""
    return next(stretch.lines(at_line_start(b"(?:%b|%b|%b)" % (_MARKS, _SERIAL, _STATUS_FIRST))), None)


class Progress:
    def __init__(self) -> None:
        self.outcomes: dict[str, Outcome] = {}  # The last word on each test.
        self.passed: set[str] = set()
        self.rerun: set[str] = set()
        self.seconds: dict[str, float] = {}
        self.marks = bytearray()
        self.marks_end: int | None = None  # Where they reached 100%.
        self._parallel = False
        self._recent: deque[Stretch] = deque(maxlen=_REMEMBERED_STRETCHES)

    def read(self, stretch: Stretch) -> None:
        self._recent.append(stretch)
        if found := columns(stretch, _SERIAL, b"::"):
            self._record(*found)
        if found := columns(stretch, _STATUS_FIRST, b"::"):
            self._parallel = True
            self._record(*reversed(found))
        if found := columns(stretch, _DURATION, b"s call "):
            self.seconds.update(zip(map(test_name, found[1]), map(float, found[0]), strict=True))
        if found := columns(stretch, _MARKS):
            self.marks += b"".join(found[0])
            if b"100" in found[1]:
                self.marks_end = first_line(stretch, rb".* \[100%\]$").end

    def marked_totals(self) -> Counts:
        passed, failed, skipped = (sum(map(self.marks.count, marks)) for marks in (b".xX", b"FE", b"s"))
        return Counts(passed, failed, skipped)

    def passes_after_reruns(self) -> int:
        return len(re.findall(rb"R\.", self.marks))

    def running(self) -> Iterator[Claim]:
        """With `-s` the outcomes stand apart from the names, so a serial run has only its last test open."""
        started = {
            name: stretch for stretch in self._recent for name in stretch.findall(at_line_start(_STARTED))
        }
        printed = list(started) if self._parallel else list(started)[-1:]
        for name in printed:
            if self.outcomes.get(test_name(name), Outcome.FLAKY) is Outcome.FLAKY:
                start = first_line(started[name], re.escape(name)).offset
                yield Claim(test_name(name), Span(start), "Still running")

    def _record(self, printed: Sequence[bytes], statuses: Sequence[bytes]) -> None:
        names = list(map(test_name, printed))
        self.outcomes.update(zip(names, map(_OUTCOMES.__getitem__, statuses), strict=True))
        self.passed.update(compress(names, map(b"PASSED".__eq__, statuses)))
        self.rerun.update(compress(names, map(b"RERUN".__eq__, statuses)))
