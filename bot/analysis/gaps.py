"""What was not tested. It works on distinct columns with set operations, never result by result."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import chain

from bot.analysis.evidence import hides_results, may_hide_tests, names_where
from bot.analysis.fingerprints import without_addresses
from bot.analysis.resolve.pairing import Comparison, namesakes
from bot.model.diagnosis import Gaps, SkippedSuite
from bot.model.framework import Framework
from bot.model.log import LogState, Outcome, TestRun
from bot.model.result import JobResult
from bot.model.run import Status

_RAN = (Outcome.PASSED, Outcome.FAILED, Outcome.FLAKY)

_Pair = tuple[JobResult, JobResult]


def find_gaps(comparisons: Sequence[Comparison]) -> Gaps:
    jobs = [job for each in comparisons for job in each.head.jobs_and_files]
    base_jobs = [job for each in comparisons if each.base for job in each.base.jobs]
    suites = _skipped_suites(jobs)
    base_suites = _skipped_suites(base_jobs) if suites else {}
    pairs = [
        pair
        for each in comparisons
        for pair in each.pairs(each.base)
        if all(map(_is_finished_and_read, pair))
    ]
    changed = list(_distinct(pair for pair in pairs if _columns(pair[0]) != _columns(pair[1])))
    return Gaps(
        skipped_suites=tuple(
            SkippedSuite(name, tests, on_base=name in base_suites)
            for name, tests in sorted(suites.items(), key=lambda item: (-item[1], item[0]))
        ),
        newly_skipped_tests=_newly_skipped(changed),
        gone_tests=_gone(changed, jobs, pairs),
        empty_tests=tuple(sorted(_empty_tests(jobs) - _empty_tests(base_jobs))),
        empty_jobs=_ids(jobs, _is_empty),
        never_started_jobs=_ids(jobs, _never_started),
        jobs_also_on_base=frozenset(job for each in comparisons for job in _also_on_base(each)),
        unread_jobs=_ids(jobs, _is_unread),
    )


def _also_on_base(comparison: Comparison) -> Iterable[int]:
    for result in comparison.head.jobs:
        for gap in (_is_empty, _never_started):
            theirs = namesakes(result, comparison.base) if comparison.base and gap(result) else []
            if theirs and all(map(gap, theirs)):
                yield result.job.id


def _ids(results: Sequence[JobResult], gap: Callable[[JobResult], bool]) -> tuple[int, ...]:
    return tuple(result.job.id for result in results if gap(result))


def _empty_tests(results: Iterable[JobResult]) -> set[str]:
    return {test for result in results for run in result.log.test_runs for test in run.empty}


def _is_empty(result: JobResult) -> bool:
    found_none = result.tests is not None and not result.tests.total
    return found_none and result.job.status is Status.PASSED and result.log.state is LogState.READ


def _never_started(result: JobResult) -> bool:
    status = result.job.status
    return status is Status.SKIPPED or (
        not result.job.started and status not in (Status.RUNNING, Status.PASSED)
    )


def _is_unread(result: JobResult) -> bool:
    unread = result.log.state in (LogState.PARTIAL, LogState.UNREAD, LogState.UNAVAILABLE)
    return unread and not _never_started(result)


def _skipped_suites(results: Sequence[JobResult]) -> Counter[str]:
    """Suites of which nothing ran in any job, with their number of distinct tests."""
    runs = [run for result in results for run in result.log.test_runs]
    # A runner that passes tests without naming them may have run any suite.
    quiet = {run.framework for run in runs if run.unnamed.total and hides_results(run)}
    skipped = _names_by_runner([r for r in runs if r.finished and r.framework not in quiet], Outcome.SKIPPED)
    if not skipped:
        return Counter()
    alive = {
        runner.suite_of(name) for runner, names in _names_by_runner(runs, *_RAN).items() for name in names
    }
    suites = {name: runner.suite_of(name) for runner, names in skipped.items() for name in names}
    return Counter(suite for suite in suites.values() if suite and suite not in alive)


def _names_by_runner(runs: Iterable[TestRun], *outcomes: Outcome) -> dict[Framework, set[str]]:
    having = (run for run in runs if any(outcome in run.outcomes for outcome in outcomes))
    names: dict[Framework, set[str]] = defaultdict(set)
    for run in {(run.framework, run.names, run.outcomes): run for run in having}.values():
        names[run.framework].update(names_where(run, *outcomes))
    return names


def _is_finished_and_read(result: JobResult) -> bool:
    return result.job.status in (Status.PASSED, Status.FAILED) and result.log.state is LogState.READ


def _columns(result: JobResult) -> tuple[tuple[tuple[str, ...], bytes], ...]:
    return tuple((run.names, run.outcomes) for run in result.log.test_runs)


def _distinct(pairs: Iterable[_Pair]) -> Iterable[_Pair]:
    return {
        (_columns(ours), _columns(theirs), _lists_every_test(ours)): (ours, theirs) for ours, theirs in pairs
    }.values()


def _lists_every_test(result: JobResult) -> bool:
    """A red job may have stopped before some runner began."""
    unnamed = any(run.unnamed.total for run in result.log.test_runs)
    return result.job.status is Status.PASSED and not may_hide_tests(result) and not unnamed


def _names(result: JobResult, *outcomes: Outcome) -> Iterable[str]:
    """With these outcomes, or with any."""
    return chain(*(names_where(run, *outcomes) if outcomes else run.names for run in result.log.test_runs))


def _newly_skipped(pairs: Sequence[_Pair]) -> tuple[str, ...]:
    found: set[str] = set()
    for ours, theirs in pairs:
        skipped = set(_names(ours, Outcome.SKIPPED)).difference(_names(theirs, Outcome.SKIPPED), found)
        if skipped := skipped and skipped.intersection(_names(theirs, *_RAN)):
            found |= skipped.difference(_names(ours, *_RAN))
    return tuple(sorted(found))


def _gone(changed: Sequence[_Pair], results: Sequence[JobResult], pairs: Sequence[_Pair]) -> tuple[str, ...]:
    """Tests that left a job and came to no other, as they would when shards are redistributed."""
    left: set[str] = set()
    came: set[str] = set()
    for ours, theirs in changed:
        if [run.names for run in ours.log.test_runs] != [run.names for run in theirs.log.test_runs]:
            now = set(_names(ours))
            changes = now.symmetric_difference(_names(theirs))
            came |= changes & now
            left |= changes - now if _lists_every_test(ours) else set()
    paired = {ours.job.id for ours, _ in pairs}
    unpaired = (run.names for r in results if left and r.job.id not in paired for run in r.log.test_runs)
    # A name that prints an address differs in every run.
    present = set(map(without_addresses, came))
    return tuple(sorted(n for n in left.difference(*set(unpaired)) if without_addresses(n) not in present))
