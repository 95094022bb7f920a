"""Decides, for each error in each job, whether the change brought it.

A false excuse costs more than a missed one, so whatever is not proved is `unknown`.
"""

from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from bot.analysis.evidence import Evidence, Reach
from bot.analysis.fingerprints import is_environmental, is_specific, loose_fingerprint, same_details
from bot.analysis.history import Timeline, can_flake, is_same_error
from bot.analysis.resolve.pairing import Comparison, counterpart, namesakes
from bot.model.diagnosis import Novelty
from bot.model.log import Finding
from bot.model.result import JobResult, Role, RunResult
from bot.model.run import Run, Status

_CLEAR = (Reach.PAST, Reach.ABSENT)  # The job came that far, and does not have the error.


class Occurrence(Struct, frozen=True, eq=False):
    """One error in one job."""

    run: Run
    result: JobResult
    finding: Finding
    position: int  # Among the job's errors.
    blocking: bool = False
    novelty: Novelty = Novelty.UNKNOWN
    base: JobResult | None = None  # A job of the base that has the same error.


class Judge:
    """Gives the errors of one run their novelty."""

    def __init__(self, comparison: Comparison, evidence: Evidence) -> None:
        self.head, self.base = comparison.head, comparison.base
        self.timeline = Timeline(comparison.earlier, evidence)
        self._evidence = evidence
        self._recovered = [*self._retried(), *self._replaced()]
        self._proved_flaky = {
            loose_fingerprint(o.finding) for o in self._recovered if o.novelty is Novelty.FLAKY
        }
        self._moved: dict[Finding, bool] = {}

    def occurrences(self) -> Iterator[Occurrence]:
        """Every error of the run, earlier attempts included. A gate has none of its own."""
        for result in self.head.jobs_and_files:
            if result.role is Role.GATE and result.is_consequence:
                continue
            blocking = (
                result.job.status in (Status.FAILED, Status.CANCELLED) and not result.job.allowed_to_fail
            )
            for position, error in enumerate(result.errors):
                occurrence = Occurrence(self.head.run, result, error, position, blocking)
                yield self._against(self.base, occurrence) if self.base else occurrence
        yield from self._recovered

    def _retried(self) -> Iterator[Occurrence]:
        for result in self.head.jobs_and_files:
            for position, error in enumerate(result.retried):
                yield Occurrence(self.head.run, result, error, position, novelty=Novelty.FLAKY)

    def _replaced(self) -> Iterator[Occurrence]:
        """Errors of earlier attempts. The re-run speaks for those that it still has or never reached."""
        for result in self.head.earlier_jobs:
            later = namesakes(result, self.head)
            if not later or result.job.status is not Status.FAILED or result.is_consequence:
                continue
            for position, error in enumerate(result.errors):
                occurrence = Occurrence(self.head.run, result, error, position)
                if len(later) == 1 and self._evidence.reach(later[0], error, result) in _CLEAR:
                    yield replace(occurrence, novelty=Novelty.FLAKY)
                elif all(other.job.status is Status.PASSED for other in later):
                    yield occurrence

    def _against(self, base: RunResult, occurrence: Occurrence) -> Occurrence:
        result, error = occurrence.result, occurrence.finding
        reaches = [self._evidence.reach(other, error, result) for other in namesakes(result, base)]
        if reaches and all(reach in _CLEAR for reach in reaches):
            return (
                occurrence if self._may_be_chance(base, error) else replace(occurrence, novelty=Novelty.NEW)
            )
        same = counterpart(result, self.head, base)
        if not same or not is_specific(error):
            return occurrence
        if reaches == [Reach.HAS]:
            occurrence = self._against_its_match(occurrence, same)
        elif reaches == [Reach.SHORT] and (other := self._elsewhere_on(base, error)):
            occurrence = replace(occurrence, novelty=Novelty.ON_BASE, base=other)
        if occurrence.novelty is Novelty.ON_BASE and can_flake(error) and self.timeline.comes_and_goes(error):
            return replace(occurrence, novelty=Novelty.UNKNOWN, base=None)
        return occurrence

    def _may_be_chance(self, base: RunResult, error: Finding) -> bool:
        """Whether the base may have passed by luck."""
        if is_environmental(error) or self.timeline.comes_and_goes(error):
            return True
        return can_flake(error) and (
            loose_fingerprint(error) in self._proved_flaky or self._has_moved(base, error)
        )

    def _has_moved(self, base: RunResult, error: Finding) -> bool:
        """Whether the base has it in a job that gets past it here, as happens with a flaky test."""
        if error not in self._moved:
            self._moved[error] = any(
                self._evidence.reach(ours, past.error, past.job) is Reach.PAST
                for past in self.timeline.on_newest_run(error)
                if (ours := counterpart(past.job, base, self.head))
            )
        return self._moved[error]

    def _elsewhere_on(self, base: RunResult, error: Finding) -> JobResult | None:
        """Another job of the base that has it, unless that may have been chance."""
        if can_flake(error) and self._has_moved(base, error):
            return None
        standing = (past for past in self.timeline.on_newest_run(error) if not past.replaced)
        return next((past.job for past in standing if is_same_error(error, past.error)), None)

    def _against_its_match(self, occurrence: Occurrence, base: JobResult) -> Occurrence:
        """The same job of the base has this message. Its line may have moved, but it may not have spread."""
        result, error = occurrence.result, occurrence.finding
        turned_red = base.job.status is Status.PASSED and result.job.status is not Status.PASSED
        if turned_red or (not base.has_whole_log and base.job.status is not Status.CANCELLED):
            return occurrence
        if self._has_spread(error, result, base):
            return replace(occurrence, novelty=Novelty.NEW)
        if error.test:
            here, there = (self._evidence.failed_invocations(job, error.test) for job in (result, base))
            if there and not here <= there:
                repeated = len(result.log.test_runs) == len(base.log.test_runs)
                return replace(occurrence, novelty=Novelty.NEW) if repeated else occurrence
        if not self._is_known(error, base):
            return occurrence
        further = (
            o for o in error.others if not self._is_known(o, base) or self._has_spread(o, result, base)
        )
        if unknown := next(further, None):
            return replace(occurrence, finding=_in_place_of(error, unknown))
        return replace(occurrence, novelty=Novelty.ON_BASE, base=base)

    def _has_spread(self, error: Finding, result: JobResult, base: JobResult) -> bool:
        """Whether the message is on more lines than on the base, and this is one that the base lacks."""
        ours, theirs = ({each.line for each in self._evidence.matches(job, error)} for job in (result, base))
        return error.line not in theirs and len(ours) > len(theirs)

    def _is_known(self, error: Finding, job: JobResult) -> bool:
        return any(same_details(error, other) for other in self._evidence.matches(job, error))


def _in_place_of(error: Finding, other: Finding) -> Finding:
    """Under another runner, the outer test is the one that failed. A linter's files stay listed."""
    other = replace(other, files=error.files, fix=error.fix)
    return replace(other, test=error.test, framework=error.framework) if error.case else other
