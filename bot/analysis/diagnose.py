"""What broke, where, and whose fault it is: the steps of the diagnosis in order."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from bot.analysis.causes import merge
from bot.analysis.causes.folding import RootCause, fold, gravity
from bot.analysis.excuses import excused_jobs, untested_jobs
from bot.analysis.failures import describe
from bot.analysis.gaps import find_gaps
from bot.analysis.novelty import identity, judge
from bot.analysis.occurrences import Occurrence, errors_of, unique_pairs
from bot.analysis.passes import Passes
from bot.analysis.peers import Peers
from bot.analysis.phases import got_past, stopped_before
from bot.analysis.reproduce import rerun_command
from bot.analysis.roles import failed_gates, stopped_by_fail_fast
from bot.model.diagnosis import Diagnosis, Failure, Novelty
from bot.model.log import Cause, LogState, Outcome
from bot.model.result import JobResult, RunResult
from bot.model.run import PullRequest, Status


def diagnose(head: RunResult, base: RunResult | None, pull: PullRequest | None) -> Diagnosis:
    passes = Passes(_troubled_tests([*head.jobs, *head.earlier_jobs, *(base.jobs if base else ())]))
    gates, stopped = failed_gates(head.jobs), stopped_by_fail_fast(head)
    ignored = {result.job.id for result in (*gates, *_earlier_gates(head))}
    occurrences = [o for o in judge(head, base, passes) if o.result.job.id not in ignored]
    return Diagnosis(
        failures=tuple(sorted(_failures(head, occurrences, passes, pull), key=_rank)),
        consequences=tuple(result.job.id for result in (*gates, *(r for r in stopped if not errors_of(r)))),
        excused_jobs=excused_jobs(head, occurrences, gates, stopped),
        untested_jobs=untested_jobs(head),
        fixed=tuple(sorted(_fixed(head, base, occurrences, passes), key=_rank)) if base else (),
        gaps=find_gaps(head, base),
    )


def _troubled_tests(results: Sequence[JobResult]) -> Iterator[str | None]:
    for result in results:
        yield from result.failed_tests
        yield from (finding.test for finding in result.findings)
        for run in result.log.test_runs:
            yield from run.names_with(Outcome.FLAKY)


def _earlier_gates(head: RunResult) -> list[JobResult]:
    attempts = defaultdict(list)
    for result in head.earlier_jobs:
        attempts[result.job.attempt].append(result)
    return [gate for results in attempts.values() for gate in failed_gates(results)]


def _failures(
    head: RunResult, occurrences: Sequence[Occurrence], passes: Passes, pull: PullRequest | None
) -> Iterator[Failure]:
    if not occurrences:
        return
    peers = Peers(head.jobs, passes)
    latest = {result.configuration: result.job.id for result in head.jobs}
    causes = fold(part for error in merge(occurrences) for part in _by_weight(error))
    suspects = peers.suspect_machines(causes)
    for cause in causes:
        failure = describe(cause, head.run, pull)
        rerun = None
        if cause.novelty is Novelty.FLAKY or cause.finding.cause is Cause.INFRA:
            rerun = rerun_command(
                head.run, None if cause.blocking else latest[cause.results[0].configuration]
            )
        machine = cause.machine if cause.machine in suspects else None
        yield replace(failure, condition=peers.condition(cause, failure.tests), machine=machine, rerun=rerun)


def _by_weight(error: Sequence[Occurrence]) -> Iterator[RootCause]:
    """One error is told apart where it blocks, where it does not, and where a retry got past it."""
    parts = defaultdict(list)
    for occurrence in error:
        parts[occurrence.blocking, occurrence.novelty is Novelty.FLAKY].append(occurrence)
    for part in parts.values():
        yield RootCause(part, [o.result for other in parts.values() if other is not part for o in other])


def _fixed(
    head: RunResult, base: RunResult, current: Sequence[Occurrence], passes: Passes
) -> Iterator[Failure]:
    """The base's errors that are nowhere in this run, and that each job which got that far is rid of."""
    gates = {gate.job.id for gate in failed_gates(base.jobs)}
    before = [
        Occurrence(result, finding, blocking=False)
        for result in base.jobs
        if result.job.status is Status.FAILED
        and result.log.state is LogState.READ
        and result.job.id not in gates
        for finding in errors_of(result)
        if finding.cause not in (Cause.INFRA, Cause.TIMEOUT)
    ]
    successors = {theirs.job.id: ours for ours, theirs in unique_pairs(head.jobs, base.jobs)}
    remaining = {identity(o.finding) for o in current if before and not o.finding.generic}
    cured, untried = set(), set()
    for o in before:
        now, finding = successors.get(o.result.job.id), o.finding
        if not now or identity(finding) in remaining:
            continue
        if passes.cleared(now, finding.test) or got_past(now, finding.cause):
            cured.add(id(o))
        elif stopped_before(now, finding.cause):
            untried.add(id(o))
    errors = merge([*(o for o in before if id(o) not in untried), *current]) if cured else []
    for cause in fold(RootCause(error) for error in errors if all(id(o) in cured for o in error)):
        yield describe(cause, base.run)


def _rank(failure: Failure) -> tuple[object, ...]:
    """First what blocks, is the author's to fix and says how; then by reach."""
    return (
        not failure.blocking,
        gravity(failure.novelty) > gravity(Novelty.UNKNOWN),
        failure.finding.cause is Cause.INFRA,
        gravity(failure.novelty),
        failure.finding.generic and not failure.tests,
        not failure.touched,
        -len(failure.jobs),
    )
