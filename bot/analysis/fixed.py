"""The base's failures that this change has fixed."""

from collections.abc import Iterator, Sequence, Set

from bot.analysis.causes.folding import ErrorGroup, fold
from bot.analysis.causes.merging import merge
from bot.analysis.conditions.formulas import dimensions_of, hull, mask_of
from bot.analysis.evidence import Evidence, Reach
from bot.analysis.fingerprints import fingerprint, is_environmental, is_specific
from bot.analysis.history import can_flake, is_steady
from bot.analysis.novelty import Judge, Occurrence
from bot.analysis.resolve.pairing import counterpart
from bot.model.log import Category
from bot.model.result import JobResult, RunResult
from bot.model.run import PullRequest, Status


def find_fixed(
    judge: Judge, current: Sequence[Occurrence], evidence: Evidence, pull: PullRequest | None
) -> list[ErrorGroup]:
    """Errors that are nowhere in this run, and that each job which came that far got past."""
    base = judge.base
    if not base or not (before := list(_failures_of(base))):
        return []
    remaining = {fingerprint(occurrence.finding) for occurrence in current if is_specific(occurrence.finding)}
    reaches = {
        o: evidence.reach(ours, o.finding, o.result)
        for o in before
        if (ours := counterpart(o.result, base, judge.head)) and fingerprint(o.finding) not in remaining
    }
    if Reach.PAST not in reaches.values():
        return []
    groups = merge([*(o for o in before if reaches.get(o) is not Reach.SHORT), *current])
    cured = (group for group in groups if all(reaches.get(o) is Reach.PAST for o in group))
    return fold(
        ErrorGroup(group) for group in cured if _was_a_real_fault(group[0], base, judge, evidence, pull)
    )


def _failures_of(base: RunResult) -> Iterator[Occurrence]:
    for result in base.jobs:
        if result.job.status in (Status.FAILED, Status.CANCELLED) and not (
            result.findings and result.is_consequence
        ):
            for position, error in enumerate(result.errors):
                of_the_code = error.category is not Category.TIMEOUT and not is_environmental(error)
                # A cancelled job may name a failed test, and be stopped before it says why.
                if of_the_code and (
                    is_specific(error) or (error.test and result.job.status is Status.FAILED)
                ):
                    yield Occurrence(base.run, result, error, position)


def _was_a_real_fault(
    occurrence: Occurrence, base: RunResult, judge: Judge, evidence: Evidence, pull: PullRequest | None
) -> bool:
    """As opposed to a flake or a fault of the machine, which would have gone by itself."""
    error = occurrence.finding
    if judge.timeline.comes_and_goes(error):
        return False
    if not can_flake(error) or (pull and error.file in (pull.changed_files or ())):
        return True
    past_errors = judge.timeline.past_errors(error)
    runs = len({each.run for each in past_errors})
    reaches = [evidence.reach(job, error, occurrence.result) for job in base.jobs]
    if Reach.PAST in reaches:
        if runs == 1:
            return _follows_the_matrix(base, {each.job for each in past_errors}, reaches)
        # In a small matrix, a flake often strikes the same job twice in a row.
        return is_steady(past_errors) and len(past_errors) > 2
    if is_steady(past_errors) or runs > 2:
        return True
    # One failure is no evidence, unless no other job could have added any.
    others = (job for job in base.jobs if job is not occurrence.result)
    return bool(error.test or error.file) and all(job.job.status is not Status.CANCELLED for job in others)


def _follows_the_matrix(run: RunResult, failing: Set[JobResult], reaches: Sequence[Reach]) -> bool:
    """Whether several jobs fail, and not as chance would scatter them among the passing ones."""
    having = mask_of(job in failing for job in run.jobs)
    passing = mask_of(reach is Reach.PAST for reach in reaches) & ~having
    return having.bit_count() > 1 and (
        having.bit_count() >= passing.bit_count()
        or not hull(dimensions_of([job.axes for job in run.jobs]), having) & passing
    )
