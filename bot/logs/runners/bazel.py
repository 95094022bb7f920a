"""`bazel test`: each target is a test, with the cases that its output or a detailed summary shows.

Bazel's own errors and its compilers' are read by the tools' modules.
"""

import math
import re
from bisect import bisect_left
from itertools import takewhile
from operator import attrgetter

from bot.logs.commands import bazel_command
from bot.logs.invocation import OPEN, Claim, Invocation, Span
from bot.logs.lines import Line
from bot.logs.printed import test_name
from bot.logs.reader import Runner
from bot.logs.regions import Region
from bot.logs.runners import bazel_table
from bot.logs.state import ScanState
from bot.model.framework import Framework, Symptom, same_name
from bot.model.log import Counts, Outcome

_LABEL = (
    r"(?P<label>(?:@[^\s/]*+)?//[^\s:;]*+:[^\s:;]++)(?: \(shard (?P<shard>\d{1,6}) of (?P<shards>\d{1,6}))?"
)
_OUTPUT = re.compile(rf"={{20}} Test output for {_LABEL}")
_OUTPUT_END = "=" * 80
_VERDICT = re.compile(rf" *+(?P<status>FAIL|FAILED|TIMEOUT|FLAKY): {_LABEL}")
_TESTING = re.compile(rf"Testing {_LABEL}.{{0,40}}; \d+s")
_PROGRESS = re.compile(r"\[[\d,]++ / [\d,]++\]")
_SUMMARY = re.compile(r" *+(?:Executed \d+ out of \d+ tests?: |Finished with (?=\d+ passing and))(.*)")
_TALLIES = (r"(?:tests? )?pass", "fail", r"w\w++ skipped|out of date")
_CLOCK = re.compile(r"(?<=^-- Test timed out) at .*")
_OUTPUT_LINES = 60


BAZEL = Framework(
    "bazel",
    suite_of=lambda label: label.partition(":")[0],
    family_of=same_name,
    command=lambda label: bazel_command("test", label),
    symptoms={"timeout": Symptom.TIMED_OUT, "failed to build": Symptom.NOT_BUILT},
)


class Bazel(Runner):
    framework = BAZEL
    wraps = True
    cues = (
        *(b"INFO: Analyzed ", b"Streamed test output requested"),
        *(b"Build did NOT complete", b"ERROR: build interrupted"),
        *(b"= Test output for ", b"=" * 40 + b"\n", b"Testing //", b"Testing @"),
        *(b"FAIL: //", b"FAILED: //", b"TIMEOUT: //", b"FLAKY: //"),
        *(b"FAIL: @", b"FAILED: @", b"TIMEOUT: @", b"FLAKY: @"),
        *(b"Executed ", b" tests up to date, "),
    )
    bulk_cues = bazel_table.CUES

    def __init__(self, state: ScanState, channel: int | None) -> None:
        super().__init__(state, channel)
        self._reset()

    def _reset(self) -> None:
        self._streamed = self._build_failed = self._interrupted = False
        self._verdict_end = 0
        self._progress: Line | None = None
        self._blocks: list[tuple[str, int | None, Span]] = []
        self._table = bazel_table.Table()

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
        for label in invocation.to_record().names_with(Outcome.FAILED):
            unbuilt = self._table.statuses[label] == bazel_table.UNBUILT
            invocation.claims.append(Claim(label, Span(OPEN), unbuilt=unbuilt))
        for claim in invocation.claims:
            claim.status = self._table.statuses[claim.test]
        if self._progress and not invocation.finished:
            invocation.claims += [
                Claim(label, Span(OPEN), "Still running") for label in _running(self._progress)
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
            invocation.claims.append(Claim(label, span, output=[_CLOCK.sub("", text) for text in output]))

    def _read_verdict(self, line: Line, verdict: re.Match[str]) -> None:
        invocation, label = self.ongoing(line.offset), self._label(verdict)
        if self._table.statuses.get(label) != "TIMEOUT":
            self._table.statuses[label] = "FAILED" if verdict["status"] == "FAIL" else verdict["status"]
        if self._streamed:
            start = max(self._verdict_end, invocation.span.start)
            earlier = takewhile(lambda other: other.offset > start, line.preceding(_OUTPUT_LINES))
            output = [other.text for other in earlier if not _PROGRESS.match(other.text)][::-1]
            invocation.claims.append(Claim(label, Span(start, line.offset, self.channel), output=output))
            self._verdict_end = line.end - 1

    def _read_summary(self, line: Line, tallies: str) -> None:
        invocation = self.ongoing(line.offset)
        invocation.finished = not self._interrupted
        self.finish(line.end)
        found = (re.findall(rf"\b(\d++) (?:{words})", tallies) for words in _TALLIES)
        passed, failed, skipped = (sum(map(int, numbers)) for numbers in found)
        flaky = invocation.named.flaky  # Bazel counts them as passed.
        invocation.settle(Counts(max(passed - flaky, 0), failed, skipped, flaky))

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
