"""The root causes of each run: those that come back, and those that a smaller matrix must still catch."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from bot.analysis.causes.folding import ErrorGroup, fold
from bot.analysis.causes.merging import merge
from bot.analysis.conditions import Matrix, Nature
from bot.analysis.conditions.formulas import mask_of
from bot.analysis.failures import describe
from bot.analysis.fingerprints import is_environmental
from bot.analysis.novelty import Occurrence
from bot.analysis.trends.flakes import Flakes
from bot.analysis.trends.jobs import blocking_failures
from bot.model.diagnosis import Condition
from bot.model.log import Finding
from bot.model.result import JobResult, Role, RunResult
from bot.model.run import Status
from bot.model.trends import RecurringCause


def recurring_causes(runs: Sequence[RunResult], flakes: Flakes) -> list[RecurringCause]:
    """Those of several runs, by how often they came back. Flaky tests have a list of their own."""
    run_of = {
        occurrence: number
        for number, run in reversed(list(enumerate(runs)))
        for cause in _root_causes(run, (*run.jobs, *run.earlier_jobs), flakes)
        for occurrence in cause.occurrences
    }
    found = []
    for occurrences in merge(list(run_of)):
        numbers = sorted({run_of[occurrence] for occurrence in occurrences})
        if len(numbers) > 1:
            newest = describe(ErrorGroup([each for each in occurrences if run_of[each] == numbers[-1]]))
            found.append(
                RecurringCause(
                    title=newest.title,
                    category=newest.finding.category,
                    message=newest.finding.message,
                    runs=tuple(numbers),
                    episodes=1 + sum(later > earlier + 1 for earlier, later in pairwise(numbers)),
                    jobs=tuple(dict.fromkeys(each.result.job.name for each in occurrences)),
                    condition=_condition(
                        {each.result.configuration for each in occurrences}, runs[numbers[-1]]
                    ),
                    url=newest.job_url,
                )
            )
    return sorted(found, key=lambda cause: (-cause.episodes, -len(cause.runs), -cause.runs[-1]))


def _condition(affected: set[str], run: RunResult) -> Condition | None:
    """Against the other jobs of the newest run that had it."""
    having = mask_of(each.configuration in affected for each in run.jobs)
    passed = mask_of(each.job.status is Status.PASSED for each in run.jobs)
    if having.bit_count() < max(len(affected), 2):
        return None
    unfinished = mask_of(each.job.status is not Status.PASSED for each in run.jobs) & ~having
    matrix = Matrix([each.axes for each in run.jobs])
    return matrix.condition(having, passed & ~having, unfinished, nature=Nature.UNKNOWN)


def real_failures(run: RunResult, flakes: Flakes) -> Iterator[frozenset[str]]:
    """Each failure, as the configurations that showed it. Flakes and faults of the machine do not count.

    Where a log is missing, nothing tells one cause from another, and the whole run is one failure.
    """
    failed = [job for job in blocking_failures(run) if job not in flakes.jobs]
    failed = [job for job in failed if not all(map(_is_fault_of_the_machine, job.errors))]
    if not all(job.has_whole_log for job in failed):
        yield frozenset(job.configuration for job in failed)
        return
    explained = [job for job in failed if any(error.test or not error.generic for error in job.errors)]
    for cause in _root_causes(run, explained, flakes):
        if not _is_fault_of_the_machine(cause.finding):
            yield frozenset(job.configuration for job in cause.results)
    if unexplained := set(failed).difference(explained):
        yield frozenset(job.configuration for job in unexplained)


def _is_fault_of_the_machine(error: Finding) -> bool:
    return is_environmental(error) and not error.generic


def _root_causes(run: RunResult, jobs: Sequence[JobResult], flakes: Flakes) -> list[ErrorGroup]:
    occurrences = [
        Occurrence(run.run, job, error, position)
        for job in jobs
        if job.role is not Role.GATE or not job.is_consequence
        for position, error in enumerate(job.errors)
        if not flakes.has(job, error)
    ]
    return fold(map(ErrorGroup, merge(occurrences)))
