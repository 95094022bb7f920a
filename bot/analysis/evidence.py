"""What a job's log says about an error that another job has. `Evidence.reach` is the one answer to that."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from enum import Enum, auto
from functools import cached_property
from itertools import compress

from bot.analysis.causes.meaning import stops_the_compiler
from bot.analysis.fingerprints import Fingerprint, fingerprint, is_environmental, is_specific, stable_name
from bot.model.log import Category, Finding, LogState, Outcome, TestRun
from bot.model.paths import is_in_repository, same_file
from bot.model.result import JobResult, RunResult
from bot.model.run import Status

BUILD_PHASES = (Category.CONFIGURE, Category.COMPILE, Category.LINK)


class Reach(Enum):
    """How far a job got towards an error."""

    HAS = auto()  # It has that very error.
    PAST = auto()  # It got past that very file or test.
    ABSENT = auto()  # It ran its tests to the end, and has no such test.
    SHORT = auto()  # It stopped before the error could show, or skipped the test.
    UNKNOWN = auto()


class Evidence:
    """Answers for the errors of the runs that it is given."""

    def __init__(self, runs: Iterable[RunResult]) -> None:
        jobs = [job for run in runs for job in (*run.jobs_and_files, *run.earlier_jobs)]
        self._targets = {error.target for job in jobs for error in _all_errors(job)}
        tests = {e.test for job in jobs for e in (*job.errors, *job.retried) if e.test}
        self._tests = frozenset(map(stable_name, tests))
        self._names_vary = self._tests != tests
        self._by_column: dict[tuple[tuple[str, ...], bytes], frozenset[str]] = {}
        self._progress: dict[JobResult, _Progress] = {}

    def reach(self, job: JobResult, error: Finding, source: JobResult) -> Reach:
        """`source` is the job that has the error."""
        progress = self._of(job)
        if alike := progress.errors.get(fingerprint(error)):
            if any(same_file(error.file, other.file) for other in alike):
                return Reach.HAS
            if not is_in_repository(error.file or ""):
                return Reach.UNKNOWN  # It may be the same file in another checkout.
        if error.test:
            return progress.to_test(stable_name(error.test), self._of(source))
        return progress.to_error(error, source)

    def marks(self, job: JobResult) -> set[Hashable]:
        """The errors, files and targets in its log. Other errors with equal `outline` get one answer."""
        own = {mark for error in _all_errors(job) for mark in marks_of(error)}
        return own | (self._targets & job.log.built)

    def matches(self, job: JobResult, error: Finding) -> list[Finding]:
        """The job's errors that are this very error."""
        alike = self._of(job).errors.get(fingerprint(error), ())
        return [other for other in alike if same_file(error.file, other.file)]

    def passed_tests(self, job: JobResult) -> frozenset[str]:
        """The stable names of the tests that failed somewhere, and that this job shows only passing."""
        return self._of(job).passed

    def failed_invocations(self, job: JobResult, test: str) -> set[int]:
        """Positions among the job's test runs."""
        return self._of(job).failed.get(stable_name(test), set())

    def _of(self, job: JobResult) -> "_Progress":
        if job not in self._progress:
            passed = [self._passed(run) for run in job.log.test_runs]
            self._progress[job] = _Progress(
                job, passed[0] if len(passed) == 1 else frozenset().union(*passed)
            )
        return self._progress[job]

    def _passed(self, run: TestRun) -> frozenset[str]:
        """Most jobs have equal results, which are read once."""
        column = (run.names, run.outcomes)
        if column not in self._by_column:
            names = names_where(run, Outcome.PASSED, Outcome.FLAKY)
            self._by_column[column] = self._tests.intersection(
                map(stable_name, names) if self._names_vary else names
            )
        return self._by_column[column]


class _Progress:
    """One job's errors and results, indexed."""

    def __init__(self, result: JobResult, passed: frozenset[str]) -> None:
        self.result = result
        self.passed = (
            passed.difference(map(stable_name, result.failed_tests)) if result.failed_tests else passed
        )

    @cached_property
    def errors(self) -> Mapping[Fingerprint, list[Finding]]:
        found = defaultdict(list)
        for error in _all_errors(self.result):
            found[fingerprint(error)].append(error)
        return found

    @cached_property
    def failed(self) -> Mapping[str, set[int]]:
        found: dict[str, set[int]] = {stable_name(test): set() for test in self.result.failed_tests}
        for index, run in enumerate(self.result.log.test_runs):
            for test in run.names_with(Outcome.FAILED):
                found.setdefault(stable_name(test), set()).add(index)
        return found

    @cached_property
    def _skipped(self) -> frozenset[str]:
        return frozenset(
            stable_name(test) for run in self.result.log.test_runs for test in run.names_with(Outcome.SKIPPED)
        )

    @cached_property
    def _by_test(self) -> Mapping[str | None, list[Finding]]:
        found = defaultdict(list)
        for error in self.result.errors:
            found[error.test and stable_name(error.test)].append(error)
        return found

    @cached_property
    def _by_unit(self) -> Mapping[tuple[Category, str], list[Finding]]:
        """By the file or target that it was working on."""
        found = defaultdict(list)
        for error in self._by_test.get(None, ()):
            for unit in filter(None, (error.file, error.target) if is_specific(error) else ()):
                found[error.category, unit].append(error)
        return found

    @cached_property
    def _categories(self) -> frozenset[Category]:
        return frozenset(error.category for error in self.result.errors)

    @cached_property
    def _shows_every_error(self) -> bool:
        """A step that was cancelled needs no error to explain it."""
        cancelled = self.result.job.status is Status.CANCELLED
        return self.result.log.state is LogState.READ if cancelled else self.result.has_whole_log

    @cached_property
    def _finished_phases(self) -> tuple[Category, ...]:
        """Those before its first build error or, without one, those that its log shows it left behind."""
        if failed := next((phase for phase in BUILD_PHASES if phase in self._categories), None):
            return BUILD_PHASES[: BUILD_PHASES.index(failed)]
        if self.result.log.test_runs or Category.TEST in self._categories:
            return BUILD_PHASES
        return (Category.CONFIGURE,) if self.result.log.configured else ()

    @cached_property
    def _short_or_unknown(self) -> Reach:
        """For an error that the job neither shows nor got past. An unexplained failure may be that error."""
        if self.result.job.status in (Status.CANCELLED, Status.SKIPPED):
            return Reach.SHORT
        unexplained = (
            error for error in self.result.errors if error.generic and error.category is Category.OTHER
        )
        explained = all(map(is_environmental, unexplained))
        whole = self.result.log.state is LogState.READ or Category.INFRA in self._categories
        return (
            Reach.SHORT if self.result.job.status is Status.FAILED and whole and explained else Reach.UNKNOWN
        )

    def to_test(self, test: str, source: "_Progress") -> Reach:
        if test in self.passed:
            return Reach.PAST
        if theirs := self._by_test.get(test):
            # The source has these errors too and more besides, so they do not hide the others.
            goes_on = all(is_specific(error) and fingerprint(error) in source.errors for error in theirs)
            return Reach.PAST if goes_on and self.result.has_whole_log else Reach.UNKNOWN
        if test in self.failed:
            return Reach.UNKNOWN
        if test in self._skipped or (self.result.tests and not self.result.tests.total):
            return Reach.SHORT
        if self._completed(source.result) or self._ran_as_many_tests(source.result):
            return Reach.PAST if may_hide_tests(self.result) else Reach.ABSENT
        return self._short_or_unknown

    def to_error(self, error: Finding, source: JobResult) -> Reach:
        if self._completed(source) or (
            error.category is Category.COMPILE and error.target in self.result.log.built
        ):
            return Reach.PAST
        if not self._shows_every_error or not is_specific(error) or self._never_began(source):
            return self._short_or_unknown
        if error.category in self._finished_phases:
            return Reach.PAST
        units = filter(None, (error.file, error.target))
        if beside := [other for unit in units for other in self._by_unit.get((error.category, unit), ())]:
            return Reach.SHORT if any(_hides(other, error) for other in beside) else Reach.PAST
        return self._short_or_unknown

    def _completed(self, source: JobResult) -> bool:
        """Whether it passed, or passed the steps in which the source stopped."""
        return self.result.job.status is Status.PASSED or self._steps_like(source) == {Status.PASSED}

    def _never_began(self, source: JobResult) -> bool:
        return self._steps_like(source) == {Status.SKIPPED}

    def _steps_like(self, source: JobResult) -> set[Status]:
        names = source.stopped_steps
        steps = [step for step in self.result.job.steps if step.name in names]
        return {step.status for step in steps} if {step.name for step in steps} == set(names) else set()

    def _ran_as_many_tests(self, source: JobResult) -> bool:
        """With fewer, it may have stopped at a failure of its own."""
        ours, theirs = self.result.tests, source.tests
        if not (ours and theirs and self.result.has_whole_log and self.result.job.status is Status.FAILED):
            return False
        invocations = len(self.result.log.test_runs) >= len(source.log.test_runs)
        return invocations and ours.total >= theirs.total


def _all_errors(job: JobResult) -> Iterable[Finding]:
    return (each for error in job.errors for each in (error, *error.others))


def marks_of(error: Finding) -> Iterable[Hashable]:
    """What `reach` looks up in a job, for an error outside any test."""
    return filter(None, (fingerprint(error), error.file, error.target))


def outline(error: Finding, source: JobResult) -> Hashable:
    """All else that `reach` considers for such an error."""
    return error.category, is_specific(error), source.stopped_steps


def _hides(earlier: Finding, error: Finding) -> bool:
    """Whether the tool would stop at `earlier`, and so never report `error` of the same file or target."""
    above = earlier.file == error.file and (error.line or 0) < (earlier.line or 0)
    return not above and (
        earlier.category in (Category.OTHER, Category.CONFIGURE) or stops_the_compiler(earlier.message)
    )


def may_hide_tests(result: JobResult) -> bool:
    """Whether a test may have run in this job although its log does not name it."""
    return result.log.state is not LogState.READ or any(map(hides_results, result.log.test_runs))


def hides_results(run: TestRun) -> bool:
    """Whether it may have run tests that it does not name."""
    return bool(run.unnamed.total - run.unnamed.skipped) or not run.finished


def names_where(run: TestRun, *outcomes: Outcome) -> Iterable[str]:
    """The names with these outcomes, without a Python step for each result."""
    return compress(run.names, run.outcomes.translate(bytes(code in outcomes for code in Outcome).ljust(256)))
