"""The table of targets that closes `bazel test`, and what the rest of the console adds to it."""

import math
import re
from collections import defaultdict
from collections.abc import Iterator

from msgspec.structs import replace

from bot.logs.invocation import Invocation, test_name
from bot.logs.lines import Stretch
from bot.model.log import Case, Outcome, Target

UNBUILT = "FAILED TO BUILD"
CUES = (
    *(b"PASSED in ", b"FAILED in ", b"TIMEOUT in ", b"FLAKY, ", b"INCOMPLETE"),
    *(b"  PASSED\n", b"  FAILED\n", b" SKIPPED\n", b"NO STATUS", UNBUILT.encode()),
    *(b"Stats over ", b"    PASSED  ", b"    FAILED  "),
)

_OUTCOMES = {
    "PASSED": Outcome.PASSED,
    "FLAKY": Outcome.FLAKY,
    "SKIPPED": Outcome.SKIPPED,
    "NO STATUS": Outcome.SKIPPED,
}
# A target, or below it the number of its runs or one of its cases.
_ROW = re.compile(
    rb"([@/](?<![^ \n].)[^\s:]*+:\S++)(?: \((?!cached)[\w.-]++\))? ++(?:\((cached|\d++/\d++ cached)\) )?"
    rb"(PASSED|FLAKY|SKIPPED|NO STATUS|FAILED TO BUILD|FAILED|TIMEOUT|INCOMPLETE|REMOTE FAILURE)"
    rb"(?:(?:, failed)? in \d++ out of \d++)?(?: in (\d++\.\d)s)?\n"
    rb"|Stats over (\d++) runs"
    rb"|    (PASSED|FAILED|ERROR|SKIPPED) ++\.?(.+(?= \(\d++\.\ds\))|.*+)(?: \((\d++\.\d)s\))?"
)


class Table:
    def __init__(self) -> None:
        self.rows: list[Target] = []
        self.statuses: dict[str, str] = {}  # Bazel's last word on each target.
        self.shards: dict[str, int] = {}
        self._runs: dict[str, int] = {}
        self._cases: dict[str, dict[str, Case]] = defaultdict(dict)

    def read(self, stretch: Stretch) -> None:
        for label, cached, status, seconds, runs, case_status, case, case_seconds in stretch.findall(_ROW):
            if b"//" in label:
                row = Target(test_name(label), _outcome(status.decode()), _time(seconds), cached == b"cached")
                self.rows.append(row)
                self.statuses[row.label] = status.decode()
            elif self.rows and runs:
                self._runs[self.rows[-1].label] = int(runs)
            elif self.rows and case:
                found = Case(test_name(case), _outcome(case_status.decode()), _time(case_seconds))
                self._cases[self.rows[-1].label][found.name] = found

    def add_cases(self, label: str, shard: int | None, run: Invocation) -> None:
        for name, outcome, seconds in zip(run.names, run.outcomes, run.seconds, strict=True):
            known = None if math.isnan(seconds) else round(seconds, 3)
            self._cases[label][name] = Case(name, Outcome(outcome), known, shard)

    def targets(self) -> Iterator[Target]:
        """The rows, then the targets that failed on the way and that the table leaves out."""
        listed = {row.label for row in self.rows}
        others = [
            Target(label, _outcome(word)) for label, word in self.statuses.items() if label not in listed
        ]
        # A pass's runs are shards, unless `--runs_per_test` is in force: that multiplies every target's.
        once = any(row.seconds is not None and row.label not in self._runs for row in self.rows)
        for target in (*self.rows, *others):
            runs = self._runs.get(target.label) if once and target.outcome is Outcome.PASSED else None
            cases = tuple(self._cases[target.label].values())
            yield replace(target, shards=self.shards.get(target.label, runs), cases=cases)


def _outcome(status: str) -> Outcome:
    return _OUTCOMES.get(status, Outcome.FAILED)


def _time(printed: bytes) -> float | None:
    return float(printed) if printed else None
