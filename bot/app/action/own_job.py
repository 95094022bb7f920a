"""The job that we run in. GitHub serves no log of it yet, so it is judged by its earlier steps."""

import re
from collections.abc import Sequence

from msgspec.structs import replace

from bot.app.scope import PREPARATION, reporting_steps, work_steps
from bot.model.run import Job, Status

_MATRIX_CALLER = re.compile(r" \(.*?(?:\)|\.\.\.) / ")


def as_reported(job: Job, status_so_far: str, worked: bool = False) -> Job | None:
    """None when it did nothing but report. `status_so_far` is `job.status`, which never lags."""
    ours = reporting_steps(job)
    ended = (Status.PASSED, Status.FAILED, Status.CANCELLED)
    done = [step for step in job.steps if step.status in ended and step not in ours]
    # A step of ours fails when it stands in for a check that it could not post.
    we_failed = any(step.status is Status.FAILED for step in ours) or (len(ours) > 1 and not work_steps(job))
    if (status_so_far == "failure" and not we_failed) or any(step.status is Status.FAILED for step in done):
        status = Status.FAILED
    elif not worked and all(PREPARATION.fullmatch(step.name) for step in done):
        return None
    else:
        status = Status.CANCELLED if status_so_far == "cancelled" else Status.PASSED
    seconds = sum(step.seconds or 0 for step in done)
    return replace(job, status=status, steps=tuple(done), seconds=seconds, is_ours=True)


def is_called_by_a_matrix(job: str, names: Sequence[str]) -> bool:
    """`strategy.job-total` is 1 in a called workflow, but its jobs are named `caller (values) / callee`."""
    for leg in _MATRIX_CALLER.finditer(job):
        caller, this_leg = job[: leg.start() + 2], job[: leg.end()]
        legs = (name for name in names if name.startswith(caller) and _MATRIX_CALLER.match(name, leg.start()))
        if any(not name.startswith(this_leg) for name in legs):
            return True
    return False
