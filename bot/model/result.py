"""A run with its names and logs read: what the analysis starts from, for head and base alike."""

from msgspec import Struct

from bot.model.log import Cause, Counts, Finding, Log
from bot.model.run import Job, Run

Axes = dict[str, str]


class JobResult(Struct, frozen=True):
    job: Job
    # Equal for the same job in another run of the workflow. Jobs that share a name share it.
    configuration: str
    axes: Axes
    log: Log
    # None when no runner ran, one was stopped midway, or the log was not read whole.
    tests: Counts | None = None
    failed_tests: tuple[str, ...] = ()
    # Root cause first. A failed job has at least one, generic if need be; any other job has none.
    findings: tuple[Finding, ...] = ()

    @property
    def cause(self) -> Cause:
        return self.findings[0].cause if self.findings else Cause.NONE


class RunResult(Struct, frozen=True):
    run: Run
    jobs: tuple[JobResult, ...]
    earlier_jobs: tuple[JobResult, ...] = ()
    # Files from `files` and `artifacts` that belong to no one job. They are no part of the job counts.
    files: tuple[JobResult, ...] = ()
