"""Tells failures by chance from real ones, and ranks flaky tests by the runner time that they cost."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from math import isfinite

from bot.analysis.conditions import Matrix, Nature
from bot.analysis.conditions.formulas import mask_of
from bot.analysis.evidence import Evidence, Reach
from bot.analysis.fingerprints import stable_name
from bot.analysis.history import PastError, Timeline, can_flake
from bot.analysis.resolve.pairing import namesakes
from bot.analysis.trends.jobs import blocking_failures
from bot.model.diagnosis import Condition
from bot.model.log import Finding
from bot.model.result import JobResult, RunResult
from bot.model.run import Status
from bot.model.trends import FlakyTest

_LASTING_RUNS = 3  # An error that stays for this many runs is a real one, even in a flaky test.
_FEWEST_ONE_OFFS = 2  # Failures that lasted a single run.


class Flakes:
    def __init__(self, runs: Sequence[RunResult], is_one_branch: bool) -> None:
        """Across branches a later pass says nothing, so only a pass on the same commit counts then."""
        self._runs, self._evidence, self._is_one_branch = runs, Evidence(runs), is_one_branch
        self._timeline = Timeline(runs[::-1], self._evidence)
        self._of_commit: dict[Hashable, list[int]] = defaultdict(list)
        for number in range(len(runs)):
            self._of_commit[self._commit(number)].append(number)
        self._by_test: dict[str, list[PastError]] = defaultdict(list)
        for past_errors in self._timeline.failures_of_tests():
            for past in self._by_chance(past_errors):
                self._by_test[stable_name(past.error.test or "")].append(past)
        self._errors = {(each.job, each.error) for found in self._by_test.values() for each in found}
        # The executions that failed, or had to retry a test, only by chance.
        self.jobs = {
            job
            for number, run in enumerate(runs)
            for job in (*run.jobs, *run.earlier_jobs)
            if self._flaked(number, job)
        }

    def has(self, job: JobResult, error: Finding) -> bool:
        """Whether this is a failure by chance of a flaky test."""
        return (job, error) in self._errors

    def tests(self, present: Sequence[JobResult]) -> list[FlakyTest]:
        lost, matrix = self._lost_seconds(), Matrix([job.axes for job in present])
        tests = []
        for test, past_errors in self._by_test.items():
            newest = max(past_errors, key=lambda each: each.run)
            affected = {each.job.configuration: each for each in past_errors}
            failures = {each.run for each in past_errors}
            passes = (n for n in range(len(self._runs)) if any(self._passed(n, p) for p in affected.values()))
            jobs = Counter(job.job.name for job in dict.fromkeys(each.job for each in past_errors))
            tests.append(
                FlakyTest(
                    name=test,
                    runs=len(failures.union(passes)),
                    failures=len(failures),
                    proofs=len({each.run for each in past_errors if self._is_proved(each)}),
                    lost_seconds=lost[test],
                    jobs=tuple(name for name, _ in jobs.most_common()),
                    condition=self._condition(test, set(affected), present, matrix),
                    url=newest.job.job.url,
                )
            )
        return sorted(tests, key=lambda test: (-test.lost_seconds, -test.failures, test.name))

    def _by_chance(self, past_errors: Sequence[PastError]) -> list[PastError]:
        """One error's flaky occurrences. A commit both had it and passed, or it twice lasted one run."""
        proved = dict.fromkeys(filter(self._is_proved, past_errors))
        if not (self._is_one_branch and can_flake(past_errors[0].error)):
            return list(proved)
        ever_affected = len({each.job.configuration for each in past_errors})
        one_offs, brief = 0, []
        for breakage in self._timeline.breakages([each for each in past_errors if each not in proved]):
            runs = {each.run for each in breakage.past_errors}
            affected = len({each.job.configuration for each in breakage.past_errors})
            # Chance picks other jobs each time. A real fault fails the same jobs all at once.
            if len(runs) < _LASTING_RUNS and (affected == 1 or 2 * affected < ever_affected):
                one_offs += len(runs) == 1 and breakage.is_over
                brief += breakage.past_errors
        return [*proved, *brief] if proved or one_offs >= _FEWEST_ONE_OFFS else []

    def _is_proved(self, past: PastError) -> bool:
        """Whether a retry, a re-run or another run of the same commit got past it afterwards."""
        if past.error in past.job.retried:
            return True
        return any(self._passed(n, past) for n in self._later_tries(past.run, past.replaced))

    def _passed(self, number: int, past: PastError) -> bool:
        same = namesakes(past.job, self._runs[number])
        return bool(same) and all(
            self._evidence.reach(job, past.error, past.job) is Reach.PAST for job in same
        )

    def _flaked(self, number: int, job: JobResult) -> bool:
        if job.job.status is Status.PASSED:
            return bool(job.retried)
        if job.job.status is not Status.FAILED or job.is_consequence:
            return False
        for later in self._later_tries(number, is_replaced=job.job.attempt < self._runs[number].run.attempt):
            if {each.job.status for each in namesakes(job, self._runs[later])} == {Status.PASSED}:
                return True
        return all(self.has(job, error) for error in job.errors)

    def _later_tries(self, number: int, is_replaced: bool) -> Iterator[int]:
        """The runs that tried the same commit afterwards. After a re-run, the run itself is the first."""
        return (n for n in self._of_commit[self._commit(number)] if n >= number + (not is_replaced))

    def _commit(self, number: int) -> Hashable:
        """A pull request's runs test a merge, which changes with the base."""
        run = self._runs[number].run
        is_known = run.head_sha and not (run.event or "").startswith("pull_request")
        return (run.head_sha, run.event) if is_known else number

    def _lost_seconds(self) -> dict[str, float]:
        """A job that only flakes failed is lost whole, with the jobs that fail-fast then cancelled.

        A retry costs the test's own time. Tests that fail a job together share its time.
        """
        tests_of: dict[JobResult, set[str]] = defaultdict(set)
        for test, past_errors in self._by_test.items():
            for past in past_errors:
                tests_of[past.job].add(test)
        lost: dict[str, float] = defaultdict(float)

        def share(seconds: float, tests: set[str]) -> None:
            for test in tests:
                lost[test] += seconds / len(tests)

        for job, tests in tests_of.items():
            if job.job.status is Status.FAILED and job in self.jobs:
                share(job.job.seconds or 0, {stable_name(e.test or "") for e in job.errors} & tests)
            for test in {error.test for error in job.retried if error.test}:
                lost[stable_name(test)] += _seconds_of_test(job, test)
        for run in self._runs:
            for attempt, failed in ((run.jobs, blocking_failures(run)), *_earlier_attempts(run)):
                if failed and self.jobs.issuperset(failed):
                    stopped = (r for r in attempt if r.is_consequence and r.job.status is Status.CANCELLED)
                    seconds = sum(result.job.seconds or 0 for result in stopped)
                    share(seconds, {test for job in failed for test in tests_of.get(job, ())})
        return lost

    def _condition(
        self, test: str, affected: set[str], present: Sequence[JobResult], matrix: Matrix
    ) -> Condition | None:
        """Against the jobs whose logs show the test pass, and that it never failed."""

        def passes(job: JobResult) -> bool:
            results = (r for run in reversed(self._runs) for r in namesakes(job, run) if r.log.test_runs)
            newest = next(results, None)
            return newest is not None and test in self._evidence.passed_tests(newest)

        having = mask_of(job.configuration in affected for job in present)
        lacking = mask_of(job.configuration not in affected and passes(job) for job in present)
        unknown = mask_of(job.configuration not in affected for job in present) & ~lacking
        return matrix.condition(having, lacking, 0, unknown, nature=Nature.RANDOM) if lacking else None


def _earlier_attempts(run: RunResult) -> Iterator[tuple[list[JobResult], list[JobResult]]]:
    """The jobs of each, and those that failed it."""
    for attempt in {result.job.attempt for result in run.earlier_jobs}:
        jobs = [result for result in run.earlier_jobs if result.job.attempt == attempt]
        yield jobs, blocking_failures(RunResult(run.run, tuple(jobs)))


def _seconds_of_test(job: JobResult, test: str) -> float:
    times = (run.seconds[run.names.index(test)] for run in job.log.test_runs if test in run.names)
    return next(filter(isfinite, times), 0)
