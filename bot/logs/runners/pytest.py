"""pytest at any verbosity and traceback style, with xdist, reruns, subtests and pytest-timeout.

Its totals count reports. Here a test counts once: as failed if its teardown or a subtest did.
"""

import math
import re
from collections import defaultdict, deque
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import accumulate, compress, repeat, takewhile
from operator import is_
from typing import NamedTuple

from bot.logs.commands import with_operand
from bot.logs.invocation import FailureOutput, Invocation, Span
from bot.logs.lines import Line
from bot.logs.paths import is_absolute, repository_path
from bot.logs.printed import SECONDS, test_name, test_names
from bot.logs.regions import Region, at_line_start
from bot.logs.runners.base import BLOCK_LINES, StartedTests, TotalsRunner, add_up, texts, until
from bot.logs.runners.dialect import XmlDialect
from bot.logs.tools.places import Place, leading_place
from bot.logs.tracebacks import CRASH_CUES, Crash, crash_at, frames_in, last_exception
from bot.model.framework import Framework
from bot.model.log import Counts, Outcome

_OPENING = "test session starts"
_SUMMARY = "short test summary info"
_RERUNS = "rerun test summary info"
_RERUN_LIMIT = r"--reruns[ =](\d{1,6})\b"
_CONFTEST = "ImportError while loading conftest "
_SECTIONS = (
    *(_OPENING, _SUMMARY, "FAILURES", "ERRORS", "PASSES", "XPASSES", "XFAILURES", "RERUNS"),
    *("warnings summary", _RERUNS),
)
_BANNER = rf"=++ ({'|'.join(_SECTIONS)}) =++$"
_TITLE = r"(?=.{39})_++ (?!_ )(.+) _++$"
_TOTALS = (
    r"(?:=++ )?((?>(?:\d{1,9} [a-z][a-z -]{0,30}+, )*)\d{1,9} (?:subtests )?[a-z-]++|no tests ran)"
    r" in (\d++\.\d++)(?:s| seconds)(?: \([^()]*+\))?(?: =++)?$"
)
_ONLY_COLLECTED = r"=++ (?:[\d/]++|no) tests? collected(?: \([^()]*+\))? in "
_WORDS = {
    Outcome.PASSED: ("passed", "xfailed", "xpassed"),
    Outcome.FAILED: ("failed", "error", "errors"),
    Outcome.SKIPPED: ("skipped",),
}
_SUBTEST = r"SUBFAIL.{0,500}?|[(\[].{0,500}? SUBFAIL"
_ENTRY = rf"(?:(FAILED|ERROR) |(?:{_SUBTEST}) (?=[^\s:]++::))(\S.*)"


PYTEST = Framework("pytest", command=lambda name: with_operand("pytest", name, "-@"))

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

_PHASE = r"ERROR (?:at (setup|teardown) of|(collect)ing) "


def _id_in_xml(classname: str, name: str) -> str:
    if not classname:  # A file that could not be collected.
        return name.replace(".", "/") + ".py"
    parts = classname.split(".")
    classes = len(list(takewhile(lambda part: part[:1].isupper(), reversed(parts[1:]))))
    module = len(parts) - classes
    return "::".join(["/".join(parts[:module]) + ".py", *parts[module:], name])


_XML = XmlDialect(
    lambda first: first.suite.get("name") == "pytest" or first.root.get("name") == "pytest tests",
    _id_in_xml,
    message_in=lambda text: next(iter(re.findall(r"(?m)^E   +(\S.*)", text)), None),
    skipped_means=lambda skipped: (
        Outcome.PASSED if skipped.get("type") == "pytest.xfail" else Outcome.SKIPPED
    ),
    lists_attempts=True,
    place_comes_last=True,
)


class Pytest(TotalsRunner):
    framework = PYTEST
    xml = _XML
    cues = (
        *(f"= {section} =".encode() for section in _SECTIONS),
        *(b"__\n", b" _\n", b"s ===", b") ===", b"no tests ran in "),
        *(b"passed in ", b"failed in ", b"skipped in ", b"deselected in ", b"rerun in "),
        *(b" error in ", b" errors in ", b" warning in ", b" warnings in "),
        *(_CONFTEST.encode(), *CRASH_CUES),
    )
    bulk_cues = (b".py::", b"%]\n", _SUMMARY.encode())

    def reset(self) -> None:
        super().reset()
        self._progress = _Progress()
        self._section = ""
        self._has_header = False
        self._rerun_limit: int | None = None
        self._folder = ""
        self._reports: list[_Report] = []
        self._entries: list[tuple[str | None, str]] = []  # The short summary's words and ids.
        self._one_liners: dict[str, Place | None] = {}
        self._crash: FailureOutput | None = None
        self._read_to = 0

    def running(self) -> Iterable[FailureOutput]:
        named = list(self._progress.running())
        if named and self._crash:  # The stack gives no class or parameters.
            return [FailureOutput(named[-1].test, self._crash.span)]
        return [self._crash] if self._crash else named

    def read_bulk(self, region: Region) -> None:
        if not self.current and (first := _first_result(region)):
            self.begin(first.offset)
            self._rerun_limit = self.number_in_command(first, _RERUN_LIMIT)
        if self._section == _SUMMARY:
            for line in region.lines(at_line_start(_ENTRY.encode())):
                self._read_entry(line)
        # The list of reruns repeats what `-v` said, with ids that may start at another folder.
        if self.current and not (self._section == _RERUNS and self._progress.rerun):
            self._progress.read(region, in_summary=bool(self._section))

    def read_line(self, line: Line) -> None:
        text = line.text
        if line.offset < self._read_to:
            return
        if totals := re.match(_TOTALS, text):
            self._read_totals(line, totals[1], float(totals[2]))
        elif re.match(_ONLY_COLLECTED, text) and self.current:
            self.state.invocations.remove(self.current)
            self.finish(line.offset)
        elif banner := re.match(_BANNER, text):
            self._read_banner(line, banner[1])
        elif self._section in ("FAILURES", "ERRORS") and (title := re.match(_TITLE, text)):
            self._read_report(line, title[1])
        elif self._section == _SUMMARY:
            self._read_entry(line)
        elif text.startswith(_CONFTEST):
            traceback = texts(until(f"{_CONFTEST}|##\\[", line.following()))
            if raised := last_exception(traceback, self.state.checkouts):
                self.error(line, *raised)
        elif crash := crash_at(line, self.state.checkouts):
            self._read_crash(line, crash)

    def close(self, invocation: Invocation) -> None:
        if not self.totals:
            marks_end = None if self._has_header else self._progress.marks_end
            totals = self._count_tests(self._progress.marked_totals())
            if marks_end:  # `-qq` prints no totals.
                invocation.span.end = max(marks_end, self._read_to)
                self.totals = totals
        super().close(invocation)

    def _read_banner(self, line: Line, section: str) -> None:
        if section == _OPENING:
            self.begin(line.offset)
            self._has_header = True
            self._rerun_limit = self.number_in_command(line, _RERUN_LIMIT)
            roots = (re.match(r"rootdir: ([^,]++)", text) for text in line.after(12))
            root = next(
                (repository_path(f"{root[1]}/-", self.state.checkouts) for root in roots if root), None
            )
            self._folder = root[:-1] if root and not is_absolute(root) else ""
            return
        self.ongoing(line.offset)
        self._section = section
        if section == "FAILURES":  # `--tb=line` gives no titles.
            for text in texts(until(f"{_TITLE}|{_BANNER}", line.following(BLOCK_LINES))):
                if one_liner := re.match(r"\S+\.py:\d++: ", text):
                    self._one_liners.setdefault(text[one_liner.end() :], leading_place(text))

    def _read_report(self, header: Line, title: str) -> None:
        lines = [header, *_report_after(header)]
        self._read_to = lines[-1].end
        traceback = texts(until(r"-{3,}+ .+ -++$", iter(lines[1:])))
        file = next((self._as_in_ids(frame.file) for frame in frames_in(traceback) if frame.file), None)
        self._reports.append(_Report(title, self.span(header, lines[-1]), file, traceback[:20]))
        if not self.state.overflows() and (raised := last_exception(traceback, self.state.checkouts)):
            self.error(header, raised.message, self._from_root(raised.place), raised.excerpt)

    def _read_entry(self, line: Line) -> None:
        if not (entry := re.match(_ENTRY, line.text)):
            return
        name, message = split_entry(entry[2])
        self._entries.append((entry[1], name))
        self._read_to = line.end
        self.fail(name, self.span(line, line))
        if message and not self.state.overflows():
            start = message.removesuffix("...")
            whole = next((said for said in self._one_liners if said.startswith(start)), message)
            # A message cut to the terminal's width may hide what sets it apart.
            self.error(line, whole, self._one_liners.get(whole), generic=whole.endswith("..."))

    def _read_crash(self, line: Line, crash: Crash) -> None:
        if not any("_pytest" in file for file, _ in crash.calls):
            return
        invocation = self.ongoing(line.offset)
        self.error(line, *crash.raised)
        tests = (f"{self._as_in_ids(file)}::{call}" for file, call in crash.calls if call.startswith("test"))
        started = re.match(r"[^\s:]++::[^\s\[]++(?:\[.*\])?", line.text)
        if name := started[0] if started else next(tests, None):
            self._crash = FailureOutput(test_name(name), self.span(line, line))
            # Under xdist the run goes on, and reports this test.
            invocation.failure_outputs.append(self._crash)

    def _read_totals(self, line: Line, words: str, seconds: float) -> None:
        counted = (part.partition(" ") for part in words.split(", "))
        stated = add_up(((word, number) for number, _, word in counted if number.isdigit()), _WORDS)
        # Other tools close with a count of errors or warnings in these words too.
        if self.current or re.search("^=|passed|failed|skipped|deselected|no tests ran", line.text):
            self.ongoing(line.offset)
            if stated.failed and not self._entries:  # An excerpt, or a run inside `ctest -V`.
                for earlier in reversed(until(rf"(?!{_ENTRY}|!!!)", line.preceding(BLOCK_LINES))):
                    self._read_entry(earlier)
            self.end_with_totals(line, self._count_tests(stated), seconds)

    def _count_tests(self, reports: Counts) -> Counts:
        """Name the failures, then turn pytest's count of reports into one of tests."""
        progress = self._progress
        failures = compress(progress.outcomes, map(is_, progress.outcomes.values(), repeat(Outcome.FAILED)))
        self.failed |= dict.fromkeys(failures)
        phases = self._assign_reports(max(reports.failed, len(self._reports) * (not reports.failed)))
        outright = {name for word, name in self._entries if word == "FAILED"} | phases["call"]
        in_subtests = {name for word, name in self._entries if not word} | phases["subtest"]
        also_passed = (phases["teardown"] | in_subtests | progress.once_passed(self.failed)) - outright
        repeats = max(len(self._entries), len(self._reports), len(self.failed)) - len(self.failed)
        failed = max(reports.failed - repeats, len(self.failed))

        recovered = (
            progress.rerun - self.failed.keys() - {name.removeprefix(self._folder) for name in self.failed}
        )
        interleaved = any(text.startswith("[gw") for report in self._reports for text in report.output[:1])
        flaky = (
            len(recovered)
            if progress.rerun
            else progress.passes_after_reruns(failed, interleaved, self._rerun_limit)
        )
        self.outcomes = progress.outcomes | dict.fromkeys(recovered, Outcome.FLAKY)
        self.seconds = progress.seconds
        return Counts(max(reports.passed - len(also_passed) - flaky, 0), failed, reports.skipped, flaky)

    def _assign_reports(self, most_failures: int) -> dict[str, set[str]]:
        """Give each report to its test. Returns the tests that failed in each phase."""
        phases: dict[str, set[str]] = defaultdict(set)
        for report, owner in _owners(self._reports, list(self.failed)):
            if owner or len(self.failed) < most_failures:
                name = owner or _rebuilt_id(report)
                self.fail(name, report.span, output=report.output)
                phases[report.phase].add(name)
        return phases

    def _as_in_ids(self, file: str) -> str:
        return (is_absolute(file) and repository_path(file, self.state.checkouts)) or file

    def _from_root(self, place: Place) -> Place:
        """Paths start at the working folder: the repository's root, or else most likely pytest's own."""
        file = place.file
        if not file or is_absolute(file) or file.replace("\\", "/").startswith((self._folder, "..")):
            return place
        return Place(self._folder + file, place.line)


def _report_after(header: Line) -> Iterator[Line]:
    """A failed test's captured output may hold a whole run of another pytest."""
    ends = re.compile(rf"{_TITLE}|{_BANNER}|{_TOTALS}|=++ slowest |##\[").match
    captured = nested = False
    for line in header.following(BLOCK_LINES):
        captured |= "- Captured " in line.text
        if nested or (captured and f"= {_OPENING} =" in line.text):
            nested = not re.match(_TOTALS, line.text)
        elif ends(line.text):
            return
        yield line


def _first_result(region: Region) -> Line | None:
    """Where a run with no header, or an excerpt of one, begins."""
    return region.first(at_line_start(b"(?:%b|%b|%b)" % (_MARKS, _SERIAL, _STATUS_FIRST)))


class _Progress:
    """What pytest prints as it goes: a mark for each result, or with `-v` a line."""

    def __init__(self) -> None:
        self.outcomes: dict[str, Outcome] = {}  # The last word on each test.
        self.rerun: set[str] = set()
        self.seconds: dict[str, float] = {}
        self.marks = bytearray()
        self.marks_end: int | None = None  # Where they reached 100%.
        self._names: list[str] = []
        self._statuses: list[bytes] = []
        self._parallel = False
        self._starts = StartedTests(at_line_start(_STARTED))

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

    def passes_after_reruns(self, failed: int, interleaved: bool, limit: int | None) -> int:
        """Under xdist the workers' marks mingle, so this is the least number that explains the reruns."""
        if not interleaved:
            return len(re.findall(rb"R\.", self.marks))
        if limit:  # Each test that stayed failed used up its reruns.
            return math.ceil(max(self.marks.count(b"R") - failed * limit, 0) / limit)
        return int(self.marks.rfind(b"R") > max(map(self.marks.rfind, b"FE")))

    def running(self) -> Iterator[FailureOutput]:
        """With `-s` the outcomes stand apart from the names, so a serial run has only its last test open."""
        started = list(self._starts.offsets().items())
        for printed, offset in started if self._parallel else started[-1:]:
            if self.outcomes.get(name := test_name(printed), Outcome.FLAKY) is Outcome.FLAKY:
                yield FailureOutput(name, Span(offset), "Still running")

    def _record(self, printed: Sequence[bytes], statuses: Sequence[bytes]) -> None:
        names = list(test_names(printed))
        self.outcomes.update(zip(names, map(_OUTCOMES.__getitem__, statuses), strict=True))
        self._names += names
        self._statuses += statuses
        if b"RERUN" in statuses:
            self.rerun.update(compress(names, map(b"RERUN".__eq__, statuses)))


class _Report(NamedTuple):
    """One titled part of the FAILURES or ERRORS section."""

    title: str
    span: Span
    file: str | None  # Of its outermost frame.
    output: Sequence[str]

    @property
    def phase(self) -> str:
        found = re.match(_PHASE, self.title)
        if found:
            return found[1] or found[2]
        return "call" if _without_subtest(self.headline) == self.headline else "subtest"

    @property
    def headline(self) -> str:
        return re.sub(rf"^(?:{_PHASE}|\[doctest\] )", "", self.title)


def split_entry(entry: str) -> tuple[str, str]:
    """A short summary's `id - message`. Parameters may hold ` - ` too, inside their brackets."""
    parts = entry.split(" - ")
    depths = accumulate(part.count("[") - part.count("]") for part in parts)
    cut = next((index for index, depth in enumerate(depths, 1) if depth == 0), 1)
    return test_name(" - ".join(parts[:cut])), " - ".join(parts[cut:])


def _owners(reports: Iterable[_Report], failed: Iterable[str]) -> Iterator[tuple[_Report, str | None]]:
    """Each report with its test. A title lacks the file, so tests that share one are taken in order."""
    by_headline: dict[str, deque[str]] = defaultdict(deque)
    for name in failed:
        by_headline[_headline(name)].append(name)
    for report in reports:
        title = report.headline
        names = by_headline[title] or by_headline[_without_subtest(title)]
        yield report, names[0] if names else None
        names.rotate(-1)


def _rebuilt_id(report: _Report) -> str:
    """For a run whose `-r` flags leave failures out of the short summary."""
    if report.phase == "collect" or not report.file:
        return test_name(report.headline)
    path, bracket, parameters = _without_subtest(report.headline).partition("[")
    return test_name(f"{report.file}::{path.replace('.', '::')}{bracket}{parameters}")


def _without_subtest(headline: str) -> str:
    """`test_a [label] (i=1)` is a subtest of `test_a`."""
    return re.sub(r"^([^\s\[]++(?:\[.{0,500}?\])?) [(\[].*", r"\1", headline)


def _headline(name: str) -> str:
    path, bracket, parameters = (name.partition("::")[2] or name).partition("[")
    return path.replace("::", ".") + bracket + parameters
