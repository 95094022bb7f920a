"""Which jobs passed the tests that failed somewhere."""

from collections.abc import Iterable
from itertools import compress

from bot.model.log import LogState, Outcome, TestRun
from bot.model.result import JobResult
from bot.model.run import Status


def names_where(run: TestRun, *outcomes: Outcome) -> Iterable[str]:
    """Without a Python step for each result."""
    return compress(run.names, run.outcomes.translate(bytes(code in outcomes for code in Outcome).ljust(256)))


def hides_results(run: TestRun) -> bool:
    """Whether it may have run tests that it does not name."""
    return bool(run.unnamed.total - run.unnamed.skipped) or not run.finished


class Passes:
    """Answers for a few tests of interest. Most jobs have equal columns, which are read once."""

    def __init__(self, tests: Iterable[str | None]) -> None:
        self._tests = frozenset(filter(None, tests))
        self._by_column: dict[tuple[tuple[str, ...], bytes], frozenset[str]] = {}
        self._by_job: dict[int, frozenset[str]] = {}

    def seen(self, result: JobResult) -> frozenset[str]:
        """Those that the log shows passing, and never failing."""
        if id(result) not in self._by_job:
            runs = [self._passed(run) for run in result.log.test_runs]
            passed = runs[0] if len(runs) == 1 else frozenset[str]().union(*runs)
            self._by_job[id(result)] = (
                passed.difference(result.failed_tests) if result.failed_tests else passed
            )
        return self._by_job[id(result)]

    def cleared(self, result: JobResult, test: str | None, same_commit: bool = False) -> bool:
        """Whether the job passed this test. A green job did, unless its log shows it skipped or removed."""
        if test in self.seen(result):
            return True
        if result.job.status is not Status.PASSED or test in result.failed_tests:
            return False
        silent = names_too_few(result) or not result.log.test_runs
        return test is None or ((silent or same_commit) and not _skips(result, test))

    def _passed(self, run: TestRun) -> frozenset[str]:
        column = (run.names, run.outcomes)
        if column not in self._by_column:
            self._by_column[column] = self._tests.intersection(
                names_where(run, Outcome.PASSED, Outcome.FLAKY)
            )
        return self._by_column[column]


def names_too_few(result: JobResult) -> bool:
    """Whether a test may have run in this job although the log does not name it."""
    return result.log.state is not LogState.READ or any(map(hides_results, result.log.test_runs))


def _skips(result: JobResult, test: str) -> bool:
    return any(test in names_where(run, Outcome.SKIPPED) for run in result.log.test_runs)
