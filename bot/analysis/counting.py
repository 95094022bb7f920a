"""Counts a result once, though both a log and an XML report hold it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from bot.model.log import Counts, Log, Outcome, TestRun
from bot.model.result import JobResult

_SPELLING = re.compile(r"\.py\b|[./:]")


def total_tests(results: Sequence[JobResult]) -> Counts | None:
    """None when no job's totals are known."""
    logs = [result.log for result in results if result.tests is not None]
    return count_once(logs) if logs else None


def count_once(logs: Sequence[Log]) -> Counts:
    printed = [run for log in logs for run in log.test_runs if not run.from_xml]
    reports = [(run, log) for log in logs for run in log.test_runs if run.from_xml]
    total = sum((run.counts for run in printed), Counts())
    if not (printed and reports):
        return sum((run.counts for run, _ in reports), total)
    unmatched = _Printed(printed)
    return sum((unmatched.beyond(run, log) for run, log in reports), total)


class _Printed:
    """The logs' results. Each can stand for one result in a report."""

    def __init__(self, runs: Sequence[TestRun]) -> None:
        self._quiet = Counter(_settled(run.counts) for run in runs if run.unnamed.total)
        self._targets = {name for run in runs if run.runner == "bazel" for name in run.names}
        self._named: Counter[tuple[str, int]] = Counter()
        for run in runs:
            self._named.update(_results(run))

    def beyond(self, report: TestRun, log: Log) -> Counts:
        """What this report adds."""
        if log.targets and all(target.label in self._targets for target in log.targets):
            return Counts()
        # A quiet runner names no passes, so its totals are all there is to go by.
        if self._quiet[totals := _settled(report.counts)] > 0:
            self._quiet[totals] -= 1
            return Counts()
        added = Counter[int]()
        for result, outcome in zip(_results(report), report.outcomes, strict=True):
            if self._named[result] > 0:
                self._named[result] -= 1
            else:
                added[outcome] += 1
        return Counts(*(added[outcome] for outcome in Outcome))


def _results(run: TestRun) -> Iterable[tuple[str, int]]:
    # Most reports keep only a test's last attempt.
    outcomes = run.outcomes.replace(bytes([Outcome.FLAKY]), bytes([Outcome.PASSED]))
    return zip(map(plain_name, run.names), outcomes, strict=True)


def _settled(counts: Counts) -> Counts:
    return Counts(counts.passed + counts.flaky, counts.failed, counts.skipped)


@lru_cache(1 << 15)
def plain_name(name: str) -> str:
    """A console says `tests/test_io.py::test_read` where a report says `tests.test_io.test_read`."""
    return _SPELLING.sub("", name)
