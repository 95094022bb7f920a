"""`bazel test`: each target is a test, with the cases that its output or a detailed summary shows.

Bazel's own errors and its compilers' are read by the tools' modules.
"""

import math
import re
from bisect import bisect_left
from collections import defaultdict
from itertools import takewhile

from msgspec.structs import replace

from bot.logs.invocation import OPEN, Claim, Invocation, Span, test_name
from bot.logs.lines import Line, Stretch
from bot.logs.notes import Notes
from bot.logs.reader import Runner
from bot.model.log import Case, Counts, Outcome, Target

_UNBUILT = "FAILED TO BUILD"
_OUTCOMES = {
    "PASSED": Outcome.PASSED,
    "FLAKY": Outcome.FLAKY,
    "SKIPPED": Outcome.SKIPPED,
    "NO STATUS": Outcome.SKIPPED,
}
_ROW = re.compile(
    rb"([@/](?<![^ \n].)[^\s:]*+:\S++)(?: \([\w.-]++\))? ++(?:\((cached|\d++/\d++ cached)\) )?"
    rb"(PASSED|FLAKY|SKIPPED|NO STATUS|FAILED TO BUILD|FAILED|TIMEOUT|INCOMPLETE|REMOTE FAILURE)"
    rb"(?:(?:, failed)? in \d++ out of \d++)?(?: in (\d++\.\d)s)?\n"
    rb"|Stats over (\d++) runs"
    rb"|    (PASSED|FAILED|ERROR|SKIPPED) ++\.?(.+(?= \(\d++\.\ds\))|.*+)(?: \((\d++\.\d)s\))?"
)
_LABEL = (
    r"(?P<label>(?:@[^\s/]*+)?//[^\s:;]*+:[^\s:;]++)(?: \(shard (?P<shard>\d{1,6}) of (?P<shards>\d{1,6}))?"
)
_OUTPUT = re.compile(rf"={{20}} Test output for {_LABEL}")
_OUTPUT_END = "=" * 80
_VERDICT = re.compile(rf" *+(?P<status>FAIL|FAILED|TIMEOUT|FLAKY): {_LABEL}")
_TESTING = re.compile(rf"Testing {_LABEL}.{{0,40}}; \d+s")
_PROGRESS = re.compile(r"\[[\d,]++ / [\d,]++\]")
_SUMMARY = re.compile(r" *+(?:Executed \d+ out of \d+ tests?:|Finished with \d+ passing and)(.*)")
_TALLY = re.compile(r"(?<!\d)(\d++) (?:(tests? pass)|(fail)|(w\w++ skipped|out of date))")
_UP_TO_DATE = re.compile(r"Finished with (\d+) passing")
_CLOCK = re.compile(r"(?<=^-- Test timed out) at .*")
_OUTPUT_LINES = 60


class Bazel(Runner):
    name = "bazel"
    wraps = True
    cues = (
        *(b"INFO: Analyzed ", b"Streamed test output requested"),
        *(b"Build did NOT complete", b"ERROR: build interrupted"),
        *(b"= Test output for ", b"=" * 40 + b"\n", b"Testing //", b"Testing @"),
        *(
            b"%b: %b" % (word, root)
            for word in (b"FAIL", b"FAILED", b"TIMEOUT", b"FLAKY")
            for root in (b"//", b"@")
        ),
        *(b"Executed ", b" tests up to date, "),
    )
    bulk_cues = (
        *(
            b"PASSED in ",
            b"FAILED in ",
            b"TIMEOUT in ",
            b"FLAKY, ",
            b"  PASSED\n",
            b"  FAILED\n",
            b" SKIPPED\n",
        ),
        *(b"NO STATUS", b"FAILED TO BUILD", b"INCOMPLETE", b"Stats over ", b"    PASSED  ", b"    FAILED  "),
    )

    def __init__(self, notes: Notes, channel: int | None) -> None:
        super().__init__(notes, channel)
        self._reset()

    def _reset(self) -> None:
        self._streamed = self._build_failed = self._interrupted = False
        self._verdict_end = 0
        self._progress: Line | None = None
        self._blocks: list[tuple[str, int | None, Span]] = []
        self._verdicts: dict[str, str] = {}
        self._rows: list[tuple[Target, str]] = []
        self._runs: dict[str, int] = {}
        self._shards: dict[str, int] = {}
        self._cases: dict[str, dict[str, Case]] = defaultdict(dict)

    def begin(self, offset: int) -> Invocation:
        invocation = super().begin(offset)
        invocation.outputs = []
        self._first_inner = len(self.notes.invocations)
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

    def read_bulk(self, stretch: Stretch) -> None:
        if self._in_output():
            return
        for label, cached, status, seconds, runs, case_status, case, case_seconds in stretch.findall(_ROW):
            if b"//" in label:
                self.ongoing(stretch.offset)
                word = status.decode()
                self._rows.append(
                    (Target(test_name(label), _outcome(word), _time(seconds), cached == b"cached"), word)
                )
            elif self._rows and runs:
                self._runs[self._rows[-1][0].label] = int(runs)
            elif self._rows and case:
                found = Case(test_name(case), _outcome(case_status.decode()), _time(case_seconds))
                self._cases[self._rows[-1][0].label][found.name] = found

    def close(self, invocation: Invocation) -> None:
        listed = {target.label for target, _ in self._rows}
        unlisted = ((label, word) for label, word in self._verdicts.items() if label not in listed)
        self._rows += [(Target(label, _outcome(word)), word) for label, word in unlisted]
        inner = self.notes.invocations[self._first_inner :]
        self._collect_cases(inner)
        if self._streamed:  # Nothing sets tests' output apart from a compiler's.
            invocation.outputs += [run.span for run in inner] if self._build_failed else [invocation.span]
        # Runs are shards unless `--runs_per_test` is in force, and that would multiply every target's.
        once = any(target.seconds is not None and target.label not in self._runs for target, _ in self._rows)
        for target, word in self._rows:
            label = target.label
            invocation.add(label, target.outcome, math.nan if target.seconds is None else target.seconds)
            shards = self._shards.get(label) or (self._runs.get(label) if once and word == "PASSED" else None)
            self.notes.targets.append(
                replace(target, shards=shards, cases=tuple(self._cases[label].values()))
            )
        self._claim_failures(invocation)
        self._reset()

    def _in_output(self) -> bool:
        return bool(self._blocks) and self._blocks[-1][2].end == OPEN

    def _label(self, found: re.Match[str]) -> str:
        label = test_name(found["label"])
        if found["shards"]:
            self._shards[label] = int(found["shards"])
        return label

    def _read_output(self, line: Line, header: re.Match[str]) -> None:
        invocation = self.ongoing(line.offset)
        if self._in_output():
            self._blocks[-1][2].end = line.offset
        label, span = self._label(header), Span(line.end, channel=self.channel)
        self._blocks.append((label, int(header["shard"]) if header["shard"] else None, span))
        invocation.outputs.append(span)
        if label in self._verdicts:
            output = takewhile(lambda text: not text.endswith(_OUTPUT_END), line.after(_OUTPUT_LINES))
            invocation.claims.append(Claim(label, span, output=[_CLOCK.sub("", text) for text in output]))

    def _read_verdict(self, line: Line, verdict: re.Match[str]) -> None:
        invocation, label = self.ongoing(line.offset), self._label(verdict)
        if self._verdicts.get(label) != "TIMEOUT":
            self._verdicts[label] = "FAILED" if verdict["status"] == "FAIL" else verdict["status"]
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
        counts = [0, 0, 0]
        if up_to_date := _UP_TO_DATE.search(line.text):
            counts[0] = int(up_to_date[1])
        for tally in _TALLY.finditer(tallies):
            counts[(tally.lastindex or 0) - 2] += int(tally[1])
        invocation.settle(Counts(*counts))

    def _collect_cases(self, inner: list[Invocation]) -> None:
        inner.sort(key=lambda run: run.span.start)
        starts = [run.span.start for run in inner]
        for label, shard, span in self._blocks:
            for run in inner[bisect_left(starts, span.start) : bisect_left(starts, span.end)]:
                self._cases[label] |= {
                    name: Case(
                        name, Outcome(outcome), None if math.isnan(seconds) else round(seconds, 3), shard
                    )
                    for name, outcome, seconds in zip(run.names, run.outcomes, run.seconds, strict=True)
                }

    def _claim_failures(self, invocation: Invocation) -> None:
        nowhere = Span(OPEN)
        words = {target.label: word for target, word in self._rows if target.outcome is Outcome.FAILED}
        invocation.claims += [
            Claim(label, nowhere, unbuilt=word == _UNBUILT) for label, word in words.items()
        ]
        for claim in invocation.claims:
            claim.status = words.get(claim.test, claim.status)
        if not invocation.finished and self._progress:
            invocation.claims += [
                Claim(label, nowhere, "Still running") for label in _running(self._progress)
            ]


def _running(progress: Line) -> list[str]:
    """The tests in the progress report that ends at this line, unless a later report has none."""
    if any(map(_PROGRESS.match, progress.after())):
        return []
    report = [progress.text]
    if progress.text.startswith(" "):
        report += takewhile(lambda text: text.startswith(" "), progress.before())
    return [test_name(found["label"]) for found in map(_TESTING.search, reversed(report)) if found]


def _outcome(word: str) -> Outcome:
    return _OUTCOMES.get(word, Outcome.FAILED)


def _time(printed: bytes) -> float | None:
    return float(printed) if printed else None
