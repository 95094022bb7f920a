"""Merges test results, so that one that both a log and an XML report hold counts once."""

import re
from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import compress

from msgspec.structs import replace

from bot.model.framework import JUNIT
from bot.model.log import Counts, Log, Outcome, TestRun

_FAILED_OR_NOT = bytes(code == Outcome.FAILED for code in range(256))
_SEPARATORS = re.compile(r"\.py\b|[./:]")


@lru_cache(1 << 15)
def plain_name(name: str) -> str:
    """A console says `tests/test_io.py::test_read` where a report says `tests.test_io.test_read`."""
    return _SEPARATORS.sub("", name)


def without_repeats(logs: Sequence[Log], files: Sequence[Log]) -> list[Log]:
    """The logs and then the files, whose XML reports keep only what no console output shows."""
    console = _Console([*logs, *files])
    added = [[console.beyond(run, file) if run.from_xml else run for run in file.test_runs] for file in files]
    runs = [*(log.test_runs for log in logs), *added]
    return [
        replace(log, test_runs=tuple(console.completed.get(id(run), run) for run in own if run))
        for log, own in zip((*logs, *files), runs, strict=True)
    ]


class _Console:
    """The results that logs printed. Each can stand for one result in a report."""

    def __init__(self, logs: Sequence[Log]) -> None:
        printed = [(run, log) for log in logs for run in log.test_runs if not run.from_xml]
        reported = any(run.from_xml for log in logs for run in log.test_runs)
        self._targets = {target.label for _, log in printed for target in log.targets if not target.cases}
        every = [run for log in logs for run in log.test_runs]
        self._outer = [run for run in every if run.framework.runs_programs and run.counts.total]
        self._not_inner = {JUNIT, *(run.framework for run, _ in printed)}
        self._named: Counter[tuple[str, int]] = Counter()
        # A quiet runner names no passes, so its totals are all that a report can be matched by.
        self._quiet: dict[tuple[int, bool], list[TestRun]] = defaultdict(list)
        # By the identity of a quiet run: the same with the names and times that its report adds.
        self.completed: dict[int, TestRun] = {}
        for run, _ in printed if reported else ():
            self._named.update(_results(run))
            if run.unnamed.total:
                self._quiet[_printed_totals(run)].append(run)

    def beyond(self, report: TestRun, file: Log) -> TestRun | None:
        """What this report adds, if anything."""
        if not report.names:
            return None if self._named or self._quiet else report
        if file.targets and all(target.label in self._targets for target in file.targets):
            return None
        if self._is_inner(report) and not file.targets:
            return None
        if self._quiet and (alike := self._quiet.get(_reported_totals(report))):
            self.completed[id(alike[-1])] = _with_names_from(report, alike[-1])
            alike.pop()
            return None
        return _not_among(self._named, report) if self._named else report

    def _is_inner(self, report: TestRun) -> bool:
        """Whether a program that an outer runner started wrote it. One run by itself shows in a log."""
        if report.framework.runs_programs or report.framework in self._not_inner:
            return False
        failed = Outcome.FAILED in report.outcomes
        return any(run.counts.failed or not failed for run in self._outer)


def _not_among(known: Counter[tuple[str, int]], run: TestRun) -> TestRun | None:
    """The run's other results. It uses up those of `known` that it repeats."""
    kept = []
    for result in _results(run):
        kept.append(known[result] <= 0)
        known[result] -= not kept[-1]
    if all(kept) or not any(kept):
        return run if any(kept) else None
    return replace(
        run,
        names=tuple(compress(run.names, kept)),
        outcomes=bytes(compress(run.outcomes, kept)),
        seconds=array("f", compress(run.seconds, kept)),
        total_seconds=None,
    )


def _with_names_from(report: TestRun, quiet: TestRun) -> TestRun:
    """The console's totals stand, so the report's names are taken only where they add up to them."""
    rest = _not_among(Counter(_results(quiet)), report)
    if rest is None or rest.counts != quiet.unnamed:
        return quiet
    return replace(
        quiet,
        names=quiet.names + rest.names,
        outcomes=quiet.outcomes + rest.outcomes,
        seconds=quiet.seconds + rest.seconds,
        unnamed=Counts(),
    )


def _results(run: TestRun) -> Iterable[tuple[str, int]]:
    """Names, and whether each failed. Reports and consoles differ on retries and expected failures."""
    return zip(map(plain_name, run.names), run.outcomes.translate(_FAILED_OR_NOT), strict=True)


def _printed_totals(run: TestRun) -> tuple[int, bool]:
    unlisted = 0 if run.framework.xml_lists_skipped else run.counts.skipped
    return run.counts.total - unlisted, run.counts.failed > 0


def _reported_totals(report: TestRun) -> tuple[int, bool]:
    """A report can list a test again for each section, and for an error in its teardown."""
    return len(set(map(report.framework.test_of_entry, report.names))), Outcome.FAILED in report.outcomes
