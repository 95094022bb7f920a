"""The job that we run in. GitHub serves no log of it yet, so it is judged by its earlier steps."""

import re

from msgspec.structs import replace

from bot.model.run import Job, Status

_PREPARATION = re.compile(
    r"Set up (?:job|runner)|Initialize containers|(?:Build|Pull) \S+[@:]\S+|Pre .*"
    r"|Run (?:actions/(?:checkout|download-artifact)|step-security/harden-runner)@\S+"
    r"|(?i:check ?out\b.*|download .*artifacts?|harden (?:the )?runner.*)"
)


def as_reported(job: Job, status_so_far: str) -> Job | None:
    """None when it did nothing but get ready for us. `status_so_far` is `job.status`, which never lags."""
    done = [step for step in job.steps if step.status in (Status.PASSED, Status.FAILED, Status.CANCELLED)]
    if status_so_far == "failure" or any(step.status is Status.FAILED for step in done):
        status = Status.FAILED
    elif all(_PREPARATION.fullmatch(step.name) for step in done):
        return None
    else:
        status = Status.CANCELLED if status_so_far == "cancelled" else Status.PASSED
    seconds = sum(step.seconds or 0 for step in done)
    return replace(job, status=status, steps=tuple(done), seconds=seconds, is_ours=True)
