"""Counts a result once, though both a log and an XML report hold it."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache

from bot.model.log import Counts, Log, Outcome, TestRun
from bot.model.result import JobResult

_FAILED_OR_NOT = bytes(code == Outcome.FAILED for code in range(256))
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
        self._quiet = Counter(_printed_outline(run) for run in runs if run.unnamed.total)
        self._targets = {name for run in runs if run.runner == "bazel" for name in run.names}
        self._named: Counter[tuple[str, int]] = Counter()
        for run in runs:
            self._named.update(_results(run))

    def beyond(self, report: TestRun, log: Log) -> Counts:
        """What this report adds."""
        if log.targets and all(target.label in self._targets for target in log.targets):
            return Counts()
        # A quiet runner names no passes, so the number of its tests is all there is to go by.
        if self._quiet and self._quiet[outline := _reported_outline(report)] > 0:
            self._quiet[outline] -= 1
            return Counts()
        added = Counter[int]()
        for result, outcome in zip(_results(report), report.outcomes, strict=True):
            if self._named[result] > 0:
                self._named[result] -= 1
            else:
                added[outcome] += 1
        return Counts(*(added[outcome] for outcome in Outcome))


def _results(run: TestRun) -> Iterable[tuple[str, int]]:
    """Names, and whether each failed. Reports and consoles differ on retries and expected failures."""
    return zip(map(plain_name, run.names), run.outcomes.translate(_FAILED_OR_NOT), strict=True)


def _printed_outline(run: TestRun) -> tuple[int, bool]:
    # doctest's report leaves skipped tests out.
    return run.counts.total - run.counts.skipped * (run.runner == "doctest"), run.counts.failed > 0


def _reported_outline(report: TestRun) -> tuple[int, bool]:
    """A report lists a test again for each section, and for an error in its teardown."""
    sections = report.runner in ("catch2", "doctest")
    tests = {name.partition("/")[0] for name in report.names} if sections else set(report.names)
    return len(tests), Outcome.FAILED in report.outcomes


@lru_cache(1 << 15)
def plain_name(name: str) -> str:
    """A console says `tests/test_io.py::test_read` where a report says `tests.test_io.test_read`."""
    return _SPELLING.sub("", name)
