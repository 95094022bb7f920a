"""The job that we run in. GitHub serves no log of it yet, so it is judged by its earlier steps."""

import re

from msgspec.structs import replace

from bot.model.run import Job, Status

_PREPARATION = re.compile(
    r"Set up (?:job|runner)|Initialize containers|(?:Build|Pull) \S+[@:]\S+|Pre .*"
    r"|Run (?:actions/(?:checkout|download-artifact)|step-security/harden-runner)@\S+"
    r"|(?i:check ?out\b.*|download .*artifacts?|harden (?:the )?runner.*)"
)
_REPORTING = re.compile(r"Run \S+/ci-verdict@\S+")
_WINDING_UP = re.compile(r"Post .*|Stop containers|Complete (?:job|runner)")


def only_reports(job: Job) -> bool:
    """Another job like ours. If each waited for the other, neither could pass."""
    work = [
        s.name for s in job.steps if not (_PREPARATION.fullmatch(s.name) or _WINDING_UP.fullmatch(s.name))
    ]
    return (
        job.status in (Status.RUNNING, Status.PASSED) and bool(work) and all(map(_REPORTING.fullmatch, work))
    )


def as_reported(job: Job, status_so_far: str, worked: bool = False) -> Job | None:
    """None when it did nothing but get ready for us. `status_so_far` is `job.status`, which never lags."""
    done = [step for step in job.steps if step.status in (Status.PASSED, Status.FAILED, Status.CANCELLED)]
    if status_so_far == "failure" or any(step.status is Status.FAILED for step in done):
        status = Status.FAILED
    elif not worked and all(_PREPARATION.fullmatch(step.name) for step in done):
        return None
    else:
        status = Status.CANCELLED if status_so_far == "cancelled" else Status.PASSED
    seconds = sum(step.seconds or 0 for step in done)
    return replace(job, status=status, steps=tuple(done), seconds=seconds, is_ours=True)
