"""How far a job got. One that stopped in some phase says nothing about the errors of a later one."""

from bot.model.log import Cause, LogState
from bot.model.result import JobResult
from bot.model.run import Status

PHASES = {Cause.OTHER: 0, Cause.CONFIGURE: 1, Cause.COMPILE: 2, Cause.LINK: 3, Cause.TEST: 4}
BUILDING = (Cause.CONFIGURE, Cause.COMPILE, Cause.LINK)


def is_whole(result: JobResult) -> bool:
    """Whether the findings can vouch that nothing else went wrong."""
    return result.log.state is LogState.READ and not result.log.findings_cut


def got_past(result: JobResult, cause: Cause) -> bool:
    """Whether a red job shows that it has no build error of this kind: it failed only later."""
    stop = _stopped_in(result)
    return cause in BUILDING and stop is not None and stop > PHASES[cause]


def stopped_before(result: JobResult, cause: Cause) -> bool:
    """Whether the job never came to where an error of this kind would show."""
    if result.job.status in (Status.CANCELLED, Status.SKIPPED):
        return True
    stop = _stopped_in(result)
    return stop is not None and stop < PHASES[cause]


def _stopped_in(result: JobResult) -> int | None:
    """The first phase with an error. None if the job is not red, or its log does not tell."""
    if result.job.status is not Status.FAILED or not is_whole(result):
        return None
    phases = [PHASES[finding.cause] for finding in result.findings if finding.cause in BUILDING]
    tested = result.log.test_runs or any(finding.cause is Cause.TEST for finding in result.findings)
    return min(phases, default=PHASES[Cause.TEST] if tested else None)
