"""pytest at any verbosity and traceback style, with xdist, reruns, subtests and pytest-timeout.

Its totals count reports. Here a test counts once: as failed if its teardown or a subtest did.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import compress, repeat
from operator import is_

from bot.logs.commands import with_operand
from bot.logs.invocation import Claim, Invocation
from bot.logs.lines import Line
from bot.logs.paths import is_absolute, repository_path
from bot.logs.printed import test_name
from bot.logs.regions import Region, at_line_start
from bot.logs.runners.blocks import BLOCK_LINES, texts, until
from bot.logs.runners.pytest_failures import Report, owners, rebuilt_id, split_entry
from bot.logs.runners.pytest_progress import Progress, first_result
from bot.logs.runners.tally import Tally, add_up
from bot.logs.runners.tracebacks import CRASH_CUES, Crash, crash_at, frames_in, last_exception
from bot.logs.tools.places import Place, leading_place
from bot.model.framework import Framework
from bot.model.log import Counts, Outcome

_OPENING = "test session starts"
_SUMMARY = "short test summary info"
_RERUNS = "rerun test summary info"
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


class Pytest(Tally):
    framework = PYTEST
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
        self._progress = Progress()
        self._section = ""
        self._has_header = False
        self._folder = ""
        self._reports: list[Report] = []
        self._entries: list[tuple[str | None, str]] = []  # The short summary's words and ids.
        self._one_liners: dict[str, Place | None] = {}
        self._crash: Claim | None = None
        self._read_to = 0

    def running(self) -> Iterable[Claim]:
        named = list(self._progress.running())
        if named and self._crash:  # The stack gives no class or parameters.
            return [Claim(named[-1].test, self._crash.span)]
        return [self._crash] if self._crash else named

    def read_bulk(self, region: Region) -> None:
        if not self.current and (first := first_result(region)):
            self.begin(first.offset)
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
        self._reports.append(Report(title, self.span(header, lines[-1]), file, traceback[:20]))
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
            self._crash = Claim(test_name(name), self.span(line, line))
            invocation.claims.append(self._crash)  # Under xdist the run goes on, and reports this test.

    def _read_totals(self, line: Line, words: str, seconds: float) -> None:
        counted = (part.partition(" ") for part in words.split(", "))
        stated = add_up(((word, number) for number, _, word in counted if number.isdigit()), _WORDS)
        # Other tools close with a count of errors or warnings in these words too.
        if self.current or re.search("^=|passed|failed|skipped|deselected|no tests ran", line.text):
            self.ongoing(line.offset)
            if stated.failed and not self._entries:  # An excerpt, or a run inside `ctest -V`.
                for earlier in reversed(until(rf"(?!{_ENTRY}|!!!)", line.preceding(BLOCK_LINES))):
                    self._read_entry(earlier)
            self.conclude(line, self._count_tests(stated), seconds)

    def _count_tests(self, reports: Counts) -> Counts:
        """Name the failures, then turn pytest's count of reports into one of tests."""
        progress = self._progress
        failures = compress(progress.outcomes, map(is_, progress.outcomes.values(), repeat(Outcome.FAILED)))
        self.failed |= dict.fromkeys(failures)
        phases = self._claim_reports(max(reports.failed, len(self._reports) * (not reports.failed)))
        outright = {name for word, name in self._entries if word == "FAILED"} | phases["call"]
        in_subtests = {name for word, name in self._entries if not word} | phases["subtest"]
        also_passed = (phases["teardown"] | in_subtests | progress.once_passed(self.failed)) - outright
        repeats = max(len(self._entries), len(self._reports), len(self.failed)) - len(self.failed)
        failed = max(reports.failed - repeats, len(self.failed))

        mended = (
            progress.rerun - self.failed.keys() - {name.removeprefix(self._folder) for name in self.failed}
        )
        interleaved = any(text.startswith("[gw") for report in self._reports for text in report.output[:1])
        flaky = len(mended) if progress.rerun or interleaved else progress.passes_after_reruns()
        self.outcomes = progress.outcomes | dict.fromkeys(mended, Outcome.FLAKY)
        self.seconds = progress.seconds
        return Counts(max(reports.passed - len(also_passed) - flaky, 0), failed, reports.skipped, flaky)

    def _claim_reports(self, most_failures: int) -> dict[str, set[str]]:
        """Give each report to its test. Returns the tests that failed in each phase."""
        phases: dict[str, set[str]] = defaultdict(set)
        for report, owner in owners(self._reports, list(self.failed)):
            if owner or len(self.failed) < most_failures:
                name = owner or rebuilt_id(report)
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
