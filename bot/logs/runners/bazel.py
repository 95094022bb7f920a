"""`bazel test`: each target is a test, with the cases that its output or a detailed summary shows.

Bazel's own errors and its compilers' are read by the tools' modules.
"""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from itertools import filterfalse, repeat, takewhile
from operator import attrgetter

from msgspec.structs import replace

from bot.logs.commands import bazel_command
from bot.logs.invocation import OPEN, FailureOutput, Invocation, Span
from bot.logs.lines import Line
from bot.logs.printed import Memo, test_name, test_names
from bot.logs.regions import Region, at_line_start, where
from bot.logs.runners.base import Runner
from bot.logs.runners.dialect import XmlDialect, name_alone
from bot.logs.state import ScanState
from bot.model.framework import Framework, Symptom, same_name
from bot.model.log import Case, Counts, Outcome, Target

_LABEL = (
    r"(?P<label>(?:@[^\s/]*+)?//[^\s:;]*+:[^\s:;]++)(?: \(shard (?P<shard>\d{1,6}) of (?P<shards>\d{1,6}))?"
)
_OUTPUT = re.compile(rf"={{20}} Test output for {_LABEL}")
_OUTPUT_END = "=" * 80
_VERDICT = re.compile(rf" *+(?P<status>FAIL|FAILED|TIMEOUT|FLAKY): {_LABEL}")
_TESTING = re.compile(rf"Testing {_LABEL}.{{0,40}}; \d+s")
_PROGRESS = re.compile(r"\[[\d,]++ / [\d,]++\]")
_SUMMARY = re.compile(r" *+(?:Executed \d+ out of \d+ tests?: |Finished with (?=\d+ passing and))(.*)")
_COUNT_WORDS = (r"(?:tests? )?pass", "fail", r"w\w++ skipped|out of date")
_CLOCK = re.compile(r"(?<=^-- Test timed out) at .*")
_OUTPUT_LINES = 60


BAZEL = Framework(
    "bazel",
    runs_programs=True,
    suite_of=lambda label: label.partition(":")[0],
    family_of=same_name,
    command=lambda label: bazel_command("test", label),
    symptoms={"timeout": Symptom.TIMED_OUT, "failed to build": Symptom.NOT_BUILT},
)

_UNBUILT = "FAILED TO BUILD"
_TABLE_CUES = (
    *(b"PASSED in ", b"FAILED in ", b"TIMEOUT in ", b"FLAKY, ", b"INCOMPLETE"),
    *(b"  PASSED\n", b"  FAILED\n", b" SKIPPED\n", b"NO STATUS", _UNBUILT.encode()),
    *(b"Stats over ", b"    PASSED  ", b"    FAILED  "),
)

_OUTCOMES = {
    "PASSED": Outcome.PASSED,
    "FLAKY": Outcome.FLAKY,
    "SKIPPED": Outcome.SKIPPED,
    "NO STATUS": Outcome.SKIPPED,
}
_DETAILS = rb"Stats over (\d++) runs|(PASSED|FAILED|ERROR|SKIPPED) ++\.?(.+(?= \(\d++\.\ds\))|.*+)"
# A target, or below it the number of its runs or one of its cases. Either may follow a clock.
_ROW = (
    rb"(?:[^\s@/]{1,40}+ |) *+(?:((?:@[^\s/]*+|)//[!-9;-\xff]*+:[!-\xff]++)(?: \((?!cached)[\w.-]++\)|) ++"
    rb"(?:\((?:(cached)|\d++/\d++ cached)\) |)"
    rb"(PASSED|FLAKY|SKIPPED|NO STATUS|FAILED TO BUILD|FAILED|TIMEOUT|INCOMPLETE|REMOTE FAILURE)"
    rb"(?:(?:, failed|) in \d++ out of \d++|)(?: in (\d++\.\d)s|)$"
    rb"|(?<=  )(?:%b(?: \((\d++\.\d)s\))?))" % _DETAILS
)
_TIMES: Memo[bytes | None, float | None] = Memo(lambda printed: float(printed) if printed else None)
_WORDS: Memo[bytes, str] = Memo(bytes.decode)


# For a test that writes no XML itself, Bazel writes one case that is named after the binary.
_XML = XmlDialect(
    lambda first: "duration" in first.case and first.case.get("name") == first.suite.get("name"),
    name_alone,
    status_only=True,
    output_after_case=True,
)


class Bazel(Runner):
    framework = BAZEL
    xml = _XML
    own_line = f"{_OUTPUT_END}$"
    cues = (
        *(b"INFO: Analyzed ", b"Streamed test output requested"),
        *(b"Build did NOT complete", b"ERROR: build interrupted"),
        *(b"= Test output for ", b"=" * 40 + b"\n", b"Testing //", b"Testing @"),
        *(b"FAIL: //", b"FAILED: //", b"TIMEOUT: //", b"FLAKY: //"),
        *(b"FAIL: @", b"FAILED: @", b"TIMEOUT: @", b"FLAKY: @"),
        *(b"Executed ", b" tests up to date, "),
    )
    bulk_cues = _TABLE_CUES

    def __init__(self, state: ScanState, channel: int | None) -> None:
        super().__init__(state, channel)
        self._reset()

    def _reset(self) -> None:
        self._streamed = self._build_failed = self._interrupted = False
        self._verdict_end = 0
        self._progress: Line | None = None
        self._blocks: list[tuple[str, int | None, Span]] = []
        self._table = _Table()

    def begin(self, offset: int) -> Invocation:
        invocation = super().begin(offset)
        invocation.outputs = []
        self._first_inner = len(self.state.invocations)
        return invocation

    def read_line(self, line: Line) -> None:
        text = line.text
        if header := _OUTPUT.search(text):
            self._read_output(line, header)
        elif text.endswith(_OUTPUT_END) and not text.endswith("=" + _OUTPUT_END):
            if self._blocks:  # A test may print such a rule too, so the last one counts.
                self._blocks[-1][2].end = line.end
        elif self._in_output():
            return
        elif verdict := _VERDICT.match(text):
            self._read_verdict(line, verdict)
        elif _TESTING.search(text):
            self.ongoing(line.offset)
            self._progress = line
        elif summary := _SUMMARY.match(text):
            self._read_summary(line, summary[1])
        elif self._streamed and "INFO: Analyzed " in text:
            self.ongoing(line.offset)
        else:
            self._build_failed |= "Build did NOT complete" in text
            self._streamed |= "Streamed test output requested" in text
            self._interrupted |= "ERROR: build interrupted" in text

    def read_bulk(self, region: Region) -> None:
        if not self._in_output():
            self._table.read(region)
            if self._table.rows:
                self.ongoing(region.offset)

    def close(self, invocation: Invocation) -> None:
        inner = self.state.invocations[self._first_inner :]
        self._collect_cases(inner)
        if self._streamed:  # Nothing sets tests' output apart from a compiler's.
            invocation.outputs += [run.span for run in inner] if self._build_failed else [invocation.span]
        self.state.targets += (targets := self._table.targets())
        invocation.extend(
            map(attrgetter("label"), targets),
            map(attrgetter("outcome"), targets),
            [math.nan if target.seconds is None else target.seconds for target in targets],
        )
        for label in invocation.names_with(Outcome.FAILED):
            unbuilt = self._table.statuses[label] == _UNBUILT
            invocation.failure_outputs.append(FailureOutput(label, Span(OPEN), unbuilt=unbuilt))
        for failure in invocation.failure_outputs:
            failure.status = self._table.statuses[failure.test]
        if self._progress and not invocation.finished:
            invocation.failure_outputs += [
                FailureOutput(label, Span(OPEN), "Still running") for label in _running(self._progress)
            ]
        self._reset()

    def _in_output(self) -> bool:
        return bool(self._blocks) and self._blocks[-1][2].end == OPEN

    def _label(self, found: re.Match[str]) -> str:
        label = test_name(found["label"])
        if found["shards"]:
            self._table.shards[label] = int(found["shards"])
        return label

    def _read_output(self, line: Line, header: re.Match[str]) -> None:
        invocation = self.ongoing(line.offset)
        if self._in_output():
            self._blocks[-1][2].end = line.offset
        label, span = self._label(header), Span(line.end, channel=self.channel)
        self._blocks.append((label, int(header["shard"]) if header["shard"] else None, span))
        invocation.outputs.append(span)
        if label in self._table.statuses:
            output = takewhile(lambda text: not text.endswith(_OUTPUT_END), line.after(_OUTPUT_LINES))
            invocation.failure_outputs.append(
                FailureOutput(label, span, lines=[_CLOCK.sub("", text) for text in output])
            )

    def _read_verdict(self, line: Line, verdict: re.Match[str]) -> None:
        invocation, label = self.ongoing(line.offset), self._label(verdict)
        if self._table.statuses.get(label) != "TIMEOUT":
            self._table.statuses[label] = "FAILED" if verdict["status"] == "FAIL" else verdict["status"]
        if self._streamed:
            start = max(self._verdict_end, invocation.span.start)
            earlier = takewhile(lambda other: other.offset > start, line.preceding(_OUTPUT_LINES))
            output = [other.text for other in earlier if not _PROGRESS.match(other.text)][::-1]
            invocation.failure_outputs.append(
                FailureOutput(label, Span(start, line.offset, self.channel), lines=output)
            )
            self._verdict_end = line.end - 1

    def _read_summary(self, line: Line, counts: str) -> None:
        invocation = self.ongoing(line.offset)
        invocation.finished = not self._interrupted
        self.finish(line.end)
        found = (re.findall(rf"\b(\d++) (?:{words})", counts) for words in _COUNT_WORDS)
        passed, failed, skipped = (sum(map(int, numbers)) for numbers in found)
        flaky = invocation.named.flaky  # Bazel counts them as passed.
        invocation.apply_totals(Counts(max(passed - flaky, 0), failed, skipped, flaky))

    def _collect_cases(self, inner: list[Invocation]) -> None:
        inner.sort(key=lambda run: run.span.start)
        starts = [run.span.start for run in inner]
        for label, shard, span in self._blocks:
            for run in inner[bisect_left(starts, span.start) : bisect_left(starts, span.end)]:
                self._table.add_cases(label, shard, run)


def _running(progress: Line) -> list[str]:
    """The tests in the progress report that ends at this line, unless a later report has none."""
    if any(map(_PROGRESS.match, progress.after())):
        return []
    report = [progress.text]
    if progress.text.startswith(" "):
        report += takewhile(lambda text: text.startswith(" "), progress.before())
    return [test_name(found["label"]) for found in map(_TESTING.search, reversed(report)) if found]


class _Table:
    """The table of targets that closes `bazel test`, and what the rest of the console adds to it."""

    def __init__(self) -> None:
        self.rows: list[Target] = []
        self.statuses: dict[str, str] = {}  # Bazel's last word on each target.
        self.shards: dict[str, int] = {}
        self._runs: dict[str, int] = {}
        self._cases: dict[str, dict[str, Case]] = defaultdict(dict)

    def read(self, region: Region) -> None:
        columns = region.columns(at_line_start(_ROW))
        if not all(columns[0]):
            self._read_details(columns[0], *columns[4:])
        printed, cached, statuses, seconds = where(columns[0], columns[:4])
        labels, words = list(test_names(printed)), list(_WORDS.of(statuses))
        outcomes = map(_OUTCOMES.get, words, repeat(Outcome.FAILED))
        self.rows += map(Target, labels, outcomes, _TIMES.of(seconds), map(bool, cached))
        self.statuses.update(zip(labels, words, strict=True))

    def add_cases(self, label: str, shard: int | None, run: Invocation) -> None:
        for name, outcome, seconds in zip(run.names, run.outcomes, run.seconds, strict=True):
            known = None if math.isnan(seconds) else round(seconds, 3)
            self._cases[label][name] = Case(name, Outcome(outcome), known, shard)

    def targets(self) -> list[Target]:
        """The rows, then the targets that failed on the way and that the table leaves out."""
        listed = set(map(attrgetter("label"), self.rows))
        unlisted = filterfalse(listed.__contains__, self.statuses)
        targets = [*self.rows, *(Target(label, _outcome(self.statuses[label])) for label in unlisted)]
        if not (detailed := {*self.shards, *self._runs, *self._cases}):
            return targets
        # A pass's runs are shards, unless `--runs_per_test` is in force: that multiplies every target's.
        once = any(row.seconds is not None and row.label not in self._runs for row in self.rows)
        return [self._with_details(each, once) if each.label in detailed else each for each in targets]

    def _with_details(self, target: Target, runs_are_shards: bool) -> Target:
        runs = self._runs.get(target.label) if runs_are_shards and target.outcome is Outcome.PASSED else None
        cases = tuple(self._cases[target.label].values())
        return replace(target, shards=self.shards.get(target.label, runs), cases=cases)

    def _read_details(self, *columns: list[bytes]) -> None:
        label = self.rows[-1].label if self.rows else None
        for printed, runs, status, case, seconds in zip(*columns, strict=True):
            if printed:
                label = test_name(printed)
            elif label and runs:
                self._runs[label] = int(runs)
            elif label and case:
                name = test_name(case)
                self._cases[label][name] = Case(name, _outcome(status.decode()), _TIMES[seconds])


def _outcome(status: str) -> Outcome:
    return _OUTCOMES.get(status, Outcome.FAILED)
