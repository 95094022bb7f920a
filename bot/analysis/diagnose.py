"""What broke, where, and whose fault it is: the steps of the diagnosis in order."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from bot.analysis.causes.folding import ErrorGroup, fold, gravity
from bot.analysis.causes.merging import merge
from bot.analysis.evidence import Evidence
from bot.analysis.excuses import excused_jobs, untested_jobs
from bot.analysis.failures import describe, rerun_command
from bot.analysis.fixed import find_fixed
from bot.analysis.gaps import find_gaps
from bot.analysis.novelty import Judge, Occurrence
from bot.analysis.peers import Peers
from bot.analysis.resolve.pairing import Comparison, namesakes
from bot.model.diagnosis import Diagnosis, Failure, History, Novelty, Pattern
from bot.model.result import JobResult
from bot.model.run import PullRequest, Status


def diagnose(comparisons: Sequence[Comparison], pull: PullRequest | None) -> Diagnosis:
    evidence = Evidence(run for each in comparisons for run in (each.head, *each.earlier))
    judges = [Judge(comparison, evidence) for comparison in comparisons]
    judged = {occurrence: judge for judge in judges for occurrence in judge.occurrences()}
    occurrences = list(judged)
    jobs = [job for each in comparisons for job in each.head.jobs_and_files]
    failures = _failures(judged, Peers(jobs, evidence), pull) if occurrences else ()
    fixed = (describe(cause) for judge in judges for cause in find_fixed(judge, occurrences, evidence, pull))
    current = [each for each in comparisons if not each.has_outdated_base]
    return Diagnosis(
        failures=tuple(sorted(failures, key=_rank)),
        consequences=_consequences(jobs),
        excused_jobs=frozenset(job for each in current for job in excused_jobs(each.head, occurrences)),
        untested_jobs=untested_jobs(jobs),
        fixed=tuple(sorted(fixed, key=_rank)),
        gaps=find_gaps(comparisons),
    )


def _consequences(jobs: Sequence[JobResult]) -> tuple[int, ...]:
    """Skipped jobs are listed among the gaps, and a cancelled job with an error under its cause."""
    stopped = [result for result in jobs if result.is_consequence]
    gates = [result for result in stopped if result.job.status is Status.FAILED]
    cancelled = [result for result in stopped if result.job.status is Status.CANCELLED and not result.errors]
    return tuple(result.job.id for result in (*gates, *cancelled))


def _failures(
    judged: Mapping[Occurrence, Judge], peers: Peers, pull: PullRequest | None
) -> Iterator[Failure]:
    causes = fold(part for error in merge(list(judged)) for part in _split(error))
    suspects = peers.suspect_machines(causes)
    for cause in causes:
        judge = judged[cause.occurrences[0]]
        failure = replace(describe(cause, pull), history=_history(cause, judge))
        rerun = None
        if failure.may_be_chance or failure.novelty is Novelty.FLAKY:
            latest = namesakes(cause.results[0], judge.head)[-1]
            rerun = rerun_command(judge.head.run, None if cause.blocking else latest.job.id)
        yield replace(
            failure,
            condition=peers.condition(cause, failure.tests, failure.history),
            machine=cause.machine if cause.machine in suspects else None,
            rerun=rerun,
        )


def _history(cause: ErrorGroup, judge: Judge) -> History | None:
    if not judge.base:
        return None
    jobs = [o.result for o in cause.occurrences if o.run is judge.head.run]
    history = judge.timeline.summarise(cause.finding, jobs, cause.novelty is Novelty.ON_BASE)
    # A cause that is new in any job is more than the flake that it resembles.
    settled = history.kind is Pattern.FLAKY and cause.novelty in (Novelty.NEW, Novelty.ON_BASE)
    return replace(history, kind=None) if settled else history


def _split(error: Sequence[Occurrence]) -> Iterator[ErrorGroup]:
    """One error is reported apart where it blocks, where it does not, and where a retry got past it."""
    parts = defaultdict(list)
    for occurrence in error:
        parts[occurrence.blocking, occurrence.novelty is Novelty.FLAKY].append(occurrence)
    for part in parts.values():
        yield ErrorGroup(part, [o.result for other in parts.values() if other is not part for o in other])


def _rank(failure: Failure) -> tuple[object, ...]:
    """First what blocks, is the author's to fix and says how. Among those, what fails the most jobs."""
    return (
        not failure.blocking,
        gravity(failure.novelty) > gravity(Novelty.UNKNOWN),
        failure.may_be_chance,
        gravity(failure.novelty),
        failure.finding.generic and not failure.tests,
        not failure.touched,
        -len(failure.jobs),
    )
