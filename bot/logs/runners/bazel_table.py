"""The table of targets that closes `bazel test`, and what the rest of the console adds to it."""

import math
from collections import defaultdict
from itertools import filterfalse, repeat
from operator import attrgetter

from msgspec.structs import replace

from bot.logs.invocation import Invocation
from bot.logs.printed import Memo, test_name, test_names
from bot.logs.regions import Region, at_line_start, where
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


class Table:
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
