"""Every error that the report must account for, each with its job."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator

from msgspec import Struct

from bot.model.diagnosis import Novelty
from bot.model.framework import JUNIT
from bot.model.log import Cause, Finding, Outcome
from bot.model.result import JobResult
from bot.model.run import Status

# How CTest and Bazel report the tests of a build that failed.
_NEVER_BUILT = re.compile(r"not run|failed to build", re.IGNORECASE)
_INTERRUPTED = re.compile(r"Interrupt|Terminated|\bSIG(?:INT|TERM)\b|[Ss]ubprocess (?:killed|terminated)")
_EXTERNAL = (Cause.INFRA, Cause.TIMEOUT)


class Occurrence(Struct, frozen=True):
    """One error in one job."""

    result: JobResult
    finding: Finding
    blocking: bool
    novelty: Novelty = Novelty.UNKNOWN
    base: JobResult | None = None  # The base's job that has the same error.


def by_configuration(results: Iterable[JobResult]) -> dict[str, list[JobResult]]:
    found = defaultdict(list)
    for result in results:
        found[result.configuration].append(result)
    return dict(found)


def unique_pairs(ours: Iterable[JobResult], theirs: Iterable[JobResult]) -> list[tuple[JobResult, JobResult]]:
    """The same job in two runs. A name that either run repeats identifies nothing."""
    others = by_configuration(theirs)
    return [
        (results[0], others[configuration][0])
        for configuration, results in by_configuration(ours).items()
        if len(results) == 1 == len(others.get(configuration, ()))
    ]


def failed_steps(result: JobResult) -> tuple[str, ...]:
    return tuple(step.name for step in result.job.steps if step.status in (Status.FAILED, Status.CANCELLED))


def errors_of(result: JobResult) -> list[Finding]:
    """What went wrong in a job and stayed wrong. In a green job only failed tests count."""
    if result.job.status is Status.CANCELLED:
        return _printed_before_cancellation(result)
    if result.job.status is not Status.FAILED:
        return list(_test_findings(result, result.failed_tests)) if _ran_to_its_end(result) else []
    recovered = set(_flaky_tests(result))
    errors = [finding for finding in result.findings if finding.test not in recovered]
    if result.log.findings_cut:
        explained = {finding.test for finding in errors}
        errors += _test_findings(result, (test for test in result.failed_tests if test not in explained))
    if any(finding.cause in (Cause.COMPILE, Cause.LINK) for finding in errors):
        errors = [f for f in errors if f.cause is not Cause.TEST or not _NEVER_BUILT.match(f.message)]
    # Tests that passed in the end do not explain a red job.
    return errors or [Finding(Cause.OTHER, "The job failed", excerpt=result.log.tail, generic=True)]


def _printed_before_cancellation(result: JobResult) -> list[Finding]:
    """Not what the cancellation brought about itself, such as a killed compiler or an interrupted test."""
    tests = [f for f in _test_findings(result, result.failed_tests) if f.cause is Cause.TEST]
    others = [f for f in result.log.findings if not (f.test or f.generic) and f.cause not in _EXTERNAL]
    return [finding for finding in (*others, *tests) if not _INTERRUPTED.search(finding.message)]


def retried_tests(result: JobResult) -> Iterator[Occurrence]:
    if _ran_to_its_end(result):
        for finding in _test_findings(result, _flaky_tests(result)):
            yield Occurrence(result, finding, blocking=False, novelty=Novelty.FLAKY)


def _ran_to_its_end(result: JobResult) -> bool:
    return result.job.status in (Status.PASSED, Status.FAILED, Status.UNKNOWN)


def _flaky_tests(result: JobResult) -> list[str]:
    flaky = [name for run in result.log.test_runs for name in run.names_with(Outcome.FLAKY)]
    failed = set(result.failed_tests) if flaky else ()
    return [name for name in flaky if name not in failed]


def _test_findings(result: JobResult, tests: Iterable[str]) -> Iterator[Finding]:
    """The log's findings for these tests, and a bare one for each test that has none."""
    if not (wanted := dict.fromkeys(tests)):
        return
    found = [finding for finding in result.log.findings if finding.test in wanted]
    yield from found
    explained = {finding.test for finding in found}
    runs = result.log.test_runs
    framework = runs[0].framework if len({run.framework for run in runs}) == 1 else JUNIT
    for test in wanted:
        if test not in explained:
            yield Finding(Cause.TEST, "Failed", generic=True, test=test, framework=framework)
