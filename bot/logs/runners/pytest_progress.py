"""What pytest prints as it goes: a mark for each result, or with `-v` a line."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import compress

from bot.logs.invocation import Claim, Span
from bot.logs.lines import Line
from bot.logs.printed import SECONDS, test_name, test_names
from bot.logs.regions import Region, at_line_start
from bot.logs.runners.starts import Starts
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
    rb"(%b(?:\[.*\])??) (?:<- \S++ )?%b" % (_FUNCTION, _STATUS)
    + rb"(?: \(.*+| ++\[[ \d/%]++\]| ++\d[\w. ]*+)? *+$"
)
# xdist puts the outcome first, as the short summary does.
_STATUS_FIRST = rb"(?:\[gw\d++\] (?:\[[ \d/%%]++\] )?|(?=PASSED|RERUN))%b (%b(?:\[.*\])?)" % (
    _STATUS,
    _FUNCTION,
)
_STARTED = rb"([^\s:]+\.py::[^\s\[]++(?:\[(?:[^\]\n]*+\])+?(?= |$))?)"
_MARKS = rb"(?:[^\s:]++(?<=\.py) )?([.FEsxXRuy,-]++) ++\[ *+(\d++)%\]$"
_DURATION = rb"(\d++\.\d++)s call ++(.+)"


def first_result(region: Region) -> Line | None:
    """Where a run with no header, or an excerpt of one, begins."""
    return region.first(at_line_start(b"(?:%b|%b|%b)" % (_MARKS, _SERIAL, _STATUS_FIRST)))


class Progress:
    def __init__(self) -> None:
        self.outcomes: dict[str, Outcome] = {}  # The last word on each test.
        self.rerun: set[str] = set()
        self.seconds: dict[str, float] = {}
        self.marks = bytearray()
        self.marks_end: int | None = None  # Where they reached 100%.
        self._names: list[str] = []
        self._statuses: list[bytes] = []
        self._parallel = False
        self._starts = Starts(at_line_start(_STARTED))

    def read(self, region: Region, in_summary: bool) -> None:
        self._starts.read(region)
        said = len(self._names)
        self._record(*region.columns(at_line_start(_SERIAL)))
        self._parallel |= region.holds(b"[gw")
        if self._parallel or in_summary:
            self._record(*reversed(region.columns(at_line_start(_STATUS_FIRST))))
        if region.holds(b"s call "):
            seconds, names = region.columns(at_line_start(_DURATION))
            self.seconds.update(zip(test_names(names), SECONDS.of(seconds), strict=True))
        if len(self._names) == said:
            marks, percents = region.columns(at_line_start(_MARKS))
            self.marks += b"".join(marks)
            if b"100" in percents and (last := region.first(at_line_start(rb".* \[100%\]$"))):
                self.marks_end = last.end

    def once_passed(self, names: Collection[str]) -> set[str]:
        said = compress(zip(self._names, self._statuses, strict=True), map(names.__contains__, self._names))
        return {name for name, status in said if status == b"PASSED"} if names else set()

    def marked_totals(self) -> Counts:
        passed, failed, skipped = (sum(map(self.marks.count, marks)) for marks in (b".xX", b"FE", b"s"))
        return Counts(passed, failed, skipped)

    def passes_after_reruns(self) -> int:
        return len(re.findall(rb"R\.", self.marks))

    def running(self) -> Iterator[Claim]:
        """With `-s` the outcomes stand apart from the names, so a serial run has only its last test open."""
        started = list(self._starts.offsets().items())
        for printed, offset in started if self._parallel else started[-1:]:
            if self.outcomes.get(name := test_name(printed), Outcome.FLAKY) is Outcome.FLAKY:
                yield Claim(name, Span(offset), "Still running")

    def _record(self, printed: Sequence[bytes], statuses: Sequence[bytes]) -> None:
        names = list(test_names(printed))
        self.outcomes.update(zip(names, map(_OUTCOMES.__getitem__, statuses), strict=True))
        self._names += names
        self._statuses += statuses
        if b"RERUN" in statuses:
            self.rerun.update(compress(names, map(b"RERUN".__eq__, statuses)))
