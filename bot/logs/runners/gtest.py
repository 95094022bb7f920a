"""GoogleTest and GoogleMock: plain, brief, sharded or repeated, in GCC's or MSVC's style.

The iterations of `--gtest_repeat`, and the copies that MPI ranks print, count once: as failed if any failed.
Brief mode does not mark iterations, so there they add up.
"""

import math
import re
from collections.abc import Iterable, Iterator
from itertools import dropwhile, takewhile
from operator import not_

from bot.logs.invocation import OPEN, FailureOutput, Invocation, Span
from bot.logs.lines import Line
from bot.logs.phrases import MPI_RANK
from bot.logs.printed import MILLISECONDS, test_name, test_names
from bot.logs.regions import Region
from bot.logs.runners.base import BLOCK_LINES, Runner
from bot.logs.runners.ctest import CTest
from bot.logs.runners.dialect import XmlDialect
from bot.logs.tools.places import Place
from bot.model.framework import TEST_PROGRAM, Framework
from bot.model.log import Category, Counts, Outcome

_RUN = "[ RUN      ] "
_STARTED = re.compile(re.escape(_RUN.encode()))
_UNFAILED = re.compile(rb"\[  (     OK|SKIPPED) \] (?!\d++ test)(.+(?= \(\d++ ms\))|.++)(?: \((\d++) ms\))?")
_OUTCOMES = {b"     OK": Outcome.PASSED, b"SKIPPED": Outcome.SKIPPED}

_BANNER = re.compile(r"\[={10}\] (?:(Running \d+ test)|(\d+) tests? from .{0,40} ran\.(?: \((\d+) ms)?)")
_COUNT = re.compile(r"\[  (PASSED |SKIPPED|FAILED ) \] (\d+) tests?(?:[.,]|$)")
_FAILED = re.compile(r"\[  FAILED  \] ([^\s,.]++\.[^\s,]++)")
_TIME = re.compile(r" \((\d+) ms\)$")
_DISABLED = re.compile(r"YOU HAVE (\d+) DISABLED TEST")
_REPEAT = re.compile(r"Repeating all tests \(iteration (\d+)\)")
_FAILURE = re.compile(r"(?::(\d++)|unknown file): Failure$|(?:\((\d++)\)|unknown file): error: (.*)")
_HALTED = re.compile(r": (?:Skipped$|Failure$|error: )")
_LEAKED_MOCK = re.compile(r"[:(](\d++)\)?: ERROR: (this mock object .*)")
_MPI_RANKS = r"\b(?:mpirun|mpiexec|srun)\b.{0,200}? --?(?:np?|ntasks)[ =](\d{1,6})\b"
_OUTPUT_LINES = 20


GTEST = Framework(
    "gtest",
    # Its filters have no escapes, but `?` matches the characters that they reserve.
    command=lambda name: [TEST_PROGRAM, "--gtest_filter=" + re.sub(r"[-:*]", "?", name)],
)

_EXPECTATION = re.compile(r"[:(](\d++)\)?: (?:tried expectation #\d+: )?EXPECT_CALL\(")
_ABSOLUTE = re.compile(r" *+(?:/|[A-Za-z]:[\\/])")
_DETAIL = re.compile(r"\s+\S|(?:Expected|Actual|Which is|To be equal to)\b|.{0,200} evaluates to ")
_LOGGED = re.compile(r"\d:\d\d:\d\d|^\[|^==|^(?:Google Test|Stack) trace:")
# After a crash, the next line is CTest's.
_NEXT_REPORT = re.compile(r"\[[ A-Z=-]{10}\] (?<!DEATH   \] )|: Failure$|##\[" f"|^(?:{CTest.own_line})")


_XML = XmlDialect(
    lambda first: (
        first.root.get("name") == "AllTests"
        or first.case.get("result") in ("completed", "skipped", "suppressed")
    ),
    as_console=lambda text: text.replace("\n", ": Failure\n", 1),
)


class GoogleTest(Runner):
    framework = GTEST
    xml = _XML
    cues = (
        b"Running main() from ",
        b"Repeating all tests (iteration ",
        b"[==========] ",
        b"[  PASSED  ] ",
        b"[  FAILED  ] ",
        b" DISABLED TEST",
        b": Failure\n",
        b"): error: ",
        b"unknown file: error: ",
        b"ERROR: this mock object",
    )
    bulk_cues = (_RUN.encode(), b"[       OK ] ", b"[  SKIPPED ] ")

    _latest: Invocation | None = None
    _launch: int | None = None  # Where the program started. Brief mode prints no opening line.
    _repeating = False
    _ranks = 0  # How many copies of each program this step starts, once known.
    _running: Line | None = None
    _unowned_failure: Span | None = None  # The first failure outside any test.

    def begin(self, offset: int) -> Invocation:
        start = offset if self._launch is None else self._launch
        self._latest = super().begin(start)
        self._launch = None
        self._opening: tuple[str, str] | None = None
        self._summaries_due = 1
        self._rounds = 1
        self._skipped_all = False
        self._failed: set[str] = set()
        self._assertions: dict[str, Span] = {}  # Each test's first, in case its closing line is lost.
        self._output_start = start
        self._stated = Counts()
        return self._latest

    def read_line(self, line: Line) -> None:
        text = line.text
        if banner := _BANNER.search(text):
            if banner[1]:
                self._read_opening(line, text[banner.start() :])
            else:
                self._read_summary(line, int(banner[2]), banner[3])
        elif "[  PASSED  ] " in text:
            if not (self._latest and (self._opening or self._latest.finished)):  # An excerpt with no banner.
                self._read_counts(line)
        elif "Running main() from " in text:
            self._launch = line.offset
        elif failed := _FAILED.search(text):
            self._read_result(line, test_name(failed[1]))
        elif failure := _FAILURE.search(text):
            self._read_failure(line, failure)
        elif repeat := _REPEAT.search(text):
            self._repeating = repeat[1] != "1"
        elif (disabled := _DISABLED.search(text)) and self._latest and not self.current:
            self._latest.apply_totals(self._stated + Counts(skipped=int(disabled[1])))
        elif leak := _LEAKED_MOCK.search(text):
            file, number = _place_of(leak)
            self.state.add_error(line, Category.TEST, leak[2], tool=self.name, file=file, line=number)

    def read_bulk(self, region: Region) -> None:
        if not self.current:
            return
        statuses, names, times = region.columns(_UNFAILED)
        self.current.extend(test_names(names), map(_OUTCOMES.__getitem__, statuses), MILLISECONDS.of(times))
        last_test = region.from_last(_RUN.encode())
        if last_test.first(_UNFAILED):
            self._running = None
        else:
            self._running = last_test.first(_STARTED) or self._running

    def close(self, invocation: Invocation) -> None:
        if self._rounds > 1:
            invocation.merge_attempts(invocation.names, pass_after_failure=Outcome.FAILED)
        if self._unowned_failure:
            invocation.setup_failures = [self._unowned_failure]
        if invocation.finished:
            if self._rounds > 1:  # The summary tells of one round, and the test may have failed in another.
                elsewhere = max(len(self._failed) - self._stated.failed, 0)
                self._stated += Counts(passed=-elsewhere, failed=elsewhere)
            invocation.apply_totals(self._stated)
        elif self._running:
            name = _started_test(self._running)
            self._assertions.pop(name, None)
            unmarked = takewhile(lambda line: not line.marked, self._running.following(_OUTPUT_LINES))
            output = _until_next_report(line.text for line in unmarked)
            invocation.failure_outputs.append(
                FailureOutput(name, Span(self._running.end), "Did not finish", output)
            )
        invocation.failure_outputs += (
            FailureOutput(name, span) for name, span in self._assertions.items() if name not in self._failed
        )
        self._running = self._unowned_failure = None

    def _read_opening(self, line: Line, banner: str) -> None:
        set_up = list(_through(line.after(_OUTPUT_LINES), _RUN, "] Global test environment tear-down"))
        opening = banner, set_up[-1] if set_up else ""
        if self.current and opening == self._opening:  # Another MPI rank.
            self._summaries_due += 1
            self._rounds += 1
        elif self._latest and not self.current and (self._repeating or self._is_next_rank(opening)):
            self.current = self._latest
            self.current.span.end, self.current.finished, self.current.unnamed = OPEN, False, Counts()
            self._summaries_due = 1
            self._rounds += 1
        else:
            self.finish(line.offset)
            self._launch = self._unowned_failure = None
            self.begin(line.offset)
            self._opening = opening
            self._ranks = self._ranks or self.number_in_command(line, _MPI_RANKS) or 1
            self._skipped_all = "tear-down" in opening[1] and any(map(_HALTED.search, set_up))
        self._repeating, self._launch = False, None

    def _is_next_rank(self, opening: tuple[str, str]) -> bool:
        """Ranks may print in turn, and then look like separate runs."""
        return opening == self._opening and self._rounds < self._ranks

    def _read_summary(self, line: Line, ran: int, milliseconds: str | None) -> None:
        invocation = self.ongoing(line.offset)
        self._summaries_due -= 1
        if self._summaries_due:
            return
        counts = _counts(_closing_lines(line, 3))
        if "PASSED " not in counts:
            self.finish(line.end)
            return
        passed, skipped = counts["PASSED "], counts.get("SKIPPED", invocation.named.skipped)
        if self._skipped_all:  # GoogleTest calls them passed, although none ran.
            passed, skipped = 0, passed + skipped
        self._stated = Counts(passed, ran - passed - skipped, skipped)
        if self._rounds == 1 and invocation.named.failed > self._stated.failed:
            listed = map(_FAILED.search, _closing_lines(line, BLOCK_LINES))
            invocation.drop_failures_except({test_name(found[1]) for found in listed if found})
        if milliseconds:
            invocation.total_seconds = (invocation.total_seconds or 0) + int(milliseconds) / 1000
        self.complete(line.end)

    def _read_counts(self, line: Line) -> None:
        counts = _counts([line.text, *_closing_lines(line, BLOCK_LINES)])
        if "PASSED " in counts:
            self.ongoing(line.offset)
            self._stated = Counts(*(counts.get(word, 0) for word in ("PASSED ", "FAILED ", "SKIPPED")))
            self.complete(line.end)

    def _read_result(self, line: Line, name: str) -> None:
        time = _TIME.search(line.text)
        if self._latest and not (self.current or time):  # The closing list may name what an excerpt lacks.
            if self._latest.unnamed.failed and name not in self._failed:
                self._failed.add(name)
                self._latest.add(name, Outcome.FAILED)
                self._latest.unnamed += Counts(failed=-1)
            return
        invocation = self.ongoing(line.offset)
        invocation.add(name, Outcome.FAILED, int(time[1]) / 1000 if time else math.nan)
        if self._running:
            self._output_start = self._running.end
        elif self._unowned_failure:
            self._output_start, self._unowned_failure = self._unowned_failure.start, None
        if name not in self._failed:
            self._failed.add(name)
            invocation.failure_outputs.append(
                FailureOutput(name, Span(self._output_start, line.offset, self.channel))
            )
        self._output_start, self._running = line.end, None

    def _read_failure(self, line: Line, failure: re.Match[str]) -> None:
        if failure[3] is not None and not self.current:  # MSVC's style is also that of nvcc's errors.
            return
        if not self.current and self._launch is None:
            self._launch = line.offset
        if self._running:
            self._assertions.setdefault(
                _started_test(self._running), Span(line.offset, line.end, self.channel)
            )
        elif not self._unowned_failure:
            self._unowned_failure = Span(line.offset, line.end, self.channel)
        report = [] if self.state.full else _until_next_report(line.after(_OUTPUT_LINES))
        unlabelled = [re.sub(rf"^(?:{MPI_RANK}) ?", "", text) for text in report]
        place = _place_of(failure, unlabelled)
        self.state.add_error(
            line,
            Category.TEST,
            _message_of([failure[3] or "", *unlabelled]),
            tool=self.name,
            file=place.file,
            line=place.line,
            excerpt=[line.text, *report],
        )


def _started_test(line: Line) -> str:
    return test_name(line.text.rpartition(_RUN)[2])


def _closing_lines(summary: Line, limit: int) -> Iterator[str]:
    return takewhile(lambda text: not _BANNER.search(text), summary.after(limit))


def _counts(lines: Iterable[str]) -> dict[str, int]:
    """The first number under each word."""
    return {found[1]: int(found[2]) for found in map(_COUNT.search, reversed(list(lines))) if found}


def _through(lines: Iterable[str], *marks: str) -> Iterator[str]:
    """Up to the first line with one of the marks, which is given from that mark on."""
    for text in lines:
        if mark := next((mark for mark in marks if mark in text), None):
            yield text[text.index(mark) :]
            return
        yield text


def _until_next_report(lines: Iterable[str]) -> list[str]:
    return list(takewhile(lambda text: not _NEXT_REPORT.search(text), lines))


def _message_of(report: list[str]) -> str:
    """The assertion's own lines and its streamed message. More may be logging, which differs between runs."""
    first, *rest = list(dropwhile(not_, report)) or ["Failed"]
    details = list(takewhile(_DETAIL.match, filter(None, rest)))
    streamed = [text for text in rest[len(details) :][:1] if text not in details and not _LOGGED.search(text)]
    return " ".join(filter(None, map(str.strip, (first, *details, *streamed))))


def _place_of(failure: re.Match[str], report: Iterable[str] = ()) -> Place:
    """From a match whose first two groups may hold the line. An unexpected call names its expectation."""
    for found in filter(None, (failure, *map(_EXPECTATION.search, report))):
        if number := next(filter(None, found.groups()[:2]), None):
            return Place(_path(found), int(number))
    return Place()


def _path(place: re.Match[str]) -> str:
    """What stands before a line number, less any output that did not end its line."""
    text = re.sub(rf"^(?:{MPI_RANK})", "", place.string[: place.start()])
    return text.strip() if _ABSOLUTE.match(text) else text.rpartition(" ")[2].rpartition("...")[2]
