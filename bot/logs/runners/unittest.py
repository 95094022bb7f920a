"""Python's unittest. Its totals count each failed subtest; here a test fails once."""

import re
from collections.abc import Iterable

from bot.logs.commands import with_operand
from bot.logs.invocation import FailureOutput, Span
from bot.logs.lines import Line
from bot.logs.printed import test_name, test_names
from bot.logs.regions import Region, at_line_start, where
from bot.logs.runners.base import BLOCK_LINES, StartedTests, TotalsRunner, texts, until
from bot.logs.tracebacks import CRASH_CUES, Crash, crash_at, last_exception
from bot.model.framework import Framework
from bot.model.log import Counts, Outcome

_OUTCOMES = {
    b"ok": Outcome.PASSED,
    b"expected failure": Outcome.PASSED,
    b"skipped": Outcome.SKIPPED,
    b"unexpected success": Outcome.FAILED,
}
_TEST = r"(test[^ \n]*+ \([^ \n)]++\))"
# A docstring takes a line of its own. The outcome is missing where the test printed something first.
_VERBOSE = _TEST.encode() + rb"(?:\n.*)? \.\.\.(?: (%b)(?=$| ['\"(]))?" % b"|".join(_OUTCOMES)
_RULE = "=" * 70
_UNDERLINE = "-" * 70
_HEADING = r"(FAIL|ERROR|UNEXPECTED SUCCESS)(?: \[[\d.]++s\])?: (\S++ \([^()]*+\)|.+)"
_REPORT_END = r"={70}$|Ran \d++ tests? in "
_RAN = r"Ran (\d{1,9}) tests? in (\d++\.\d++)s$"
_VERDICT = r"(?:OK|FAILED|NO TESTS RAN)(?: \(.*\))?$"
_FIXTURES = ("setUpClass ", "tearDownClass ", "setUpModule ", "tearDownModule ")


def _suite_of(name: str) -> str | None:
    """Names read `method (module.Class)`, or since Python 3.11 `method (module.Class.method)`."""
    return name.partition(" (")[2].partition(")")[0].removesuffix("." + name.partition(" ")[0]) or None


def _command(name: str) -> list[str] | None:
    if found := re.match(r"(\w++) \((\w[\w.]*+)\)", name):
        method, owner = found.groups()
        name = f"{owner.removesuffix('.' + method)}.{method}"
    return with_operand("python -m unittest", name)


UNITTEST = Framework("unittest", suite_of=_suite_of, command=_command)


class Unittest(TotalsRunner):
    framework = UNITTEST
    cues = (_RULE.encode() + b"\n", b" test in ", b" tests in ", *CRASH_CUES)
    bulk_cues = (b") ... ", b" ... ok\n")

    def reset(self) -> None:
        super().reset()
        self._starts = StartedTests(at_line_start(_TEST.encode()))
        self._started: set[str] = set()
        self._unended: bytes | None = None
        self._crash: FailureOutput | None = None

    def running(self) -> Iterable[FailureOutput]:
        if self._crash:
            yield self._crash
        elif self._unended:
            yield FailureOutput(
                test_name(self._unended), Span(self._starts.offsets()[self._unended]), "Still running"
            )

    def read_bulk(self, region: Region) -> None:
        region, verbose = region.with_line_above(_TEST), at_line_start(_VERBOSE)
        if not (first := region.first(verbose)):
            return
        self.ongoing(first.offset)
        self._starts.read(region)
        names, statuses = region.columns(verbose)
        self._started.update(test_names(names))
        self._unended = None if statuses[-1] else names[-1]
        names, statuses = where(statuses, [names, statuses])
        self.record(names, map(_OUTCOMES.__getitem__, statuses))

    def read_line(self, line: Line) -> None:
        if line.text.startswith(_RULE):
            if line.text == _RULE:  # Other runners draw longer ones.
                self._read_report(line)
        elif ran := re.match(_RAN, line.text):
            verdict = next(filter(re.compile(_VERDICT).match, line.after(20)), None)
            if verdict:
                totals = self._totals_from(int(ran[1]), verdict, self.ongoing(line.offset).failure_outputs)
                self.end_with_totals(line, totals, float(ran[2]))
        elif crash := crash_at(line, self.state.checkouts):
            self._read_crash(line, crash)

    def _read_crash(self, line: Line, crash: Crash) -> None:
        if not any(re.search(r"unittest.(?:main|runner)\.py$", file) for file, _ in crash.calls):
            return
        self.ongoing(line.offset)
        self.error(line, *crash.raised)
        if started := re.match(_TEST, line.text):
            self._crash = FailureOutput(test_name(started[0]), self.span(line, line))

    def _read_report(self, rule: Line) -> None:
        report = until(_REPORT_END, rule.following(BLOCK_LINES))
        first = texts(report[:4]) or [""]
        if not (re.match(_HEADING, first[0]) and (_UNDERLINE in first or first[0].startswith("UNEXPECTED"))):
            return
        self._unended = None
        # Unexpected successes share one rule.
        for line in report if report[0].text.startswith("UNEXPECTED") else report[:1]:
            if heading := re.match(_HEADING, line.text):
                self.fail(test_name(heading[2]), self.span(line, report[-1]), heading[1].capitalize())
        traceback = texts(until("Stdout:$|Stderr:$", iter(report)))
        if traceback[-2:] == ["", _UNDERLINE]:  # The rule above the totals.
            traceback.pop()
        if not self.state.overflows() and (raised := last_exception(traceback, self.state.checkouts)):
            self.error(report[0], *raised)
        elif _UNDERLINE in traceback[:-1]:  # An exception with no frames, as from a name that cannot load.
            self.error(report[0], traceback[traceback.index(_UNDERLINE) + 1] or traceback[0], None)

    def _totals_from(self, ran: int, verdict: str, failures: Iterable[FailureOutput]) -> Counts:
        stated = {word: int(number) for word, number in re.findall(r"(?:\(|, )([a-z ]++)=(\d{1,9})", verdict)}
        unexpected_passes, skipped = stated.get("unexpected successes", 0), stated.get("skipped", 0)
        broken = {failure.test for failure in failures if failure.status != "Unexpected success"}
        failed = (len(broken) or stated.get("failures", 0) + stated.get("errors", 0)) + unexpected_passes
        # A class's or module's fixture fails outside any test that ran.
        failed_in_run = failed - sum(name.startswith(_FIXTURES) for name in broken)
        ran = max(ran, len(self._started))  # Python 3.12.1 leaves skipped tests out.
        named_passes = list(self.outcomes.values()).count(Outcome.PASSED)  # A skipped class never ran.
        return Counts(max(ran - failed_in_run - skipped, named_passes), failed, skipped)
