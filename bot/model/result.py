"""A run with its logs: as the parsers leave it, and as `analysis.resolve` settles it."""

import re
from collections import defaultdict
from collections.abc import Mapping
from enum import StrEnum
from functools import cached_property

from msgspec import Struct

from bot.model.log import Category, Counts, Finding, Log, LogState
from bot.model.run import Job, Run, Status
from bot.model.spec import JobSpec

Axes = dict[str, str]

_MATRIX_VALUES = re.compile(r" \([^/]*")


class File(Struct, frozen=True):
    """A log or XML report from `files` or `artifacts`."""

    path: str
    log: Log
    job: int | None = None  # The job that wrote it, where that is known beforehand.


class ParsedRun(Struct, frozen=True):
    run: Run
    # By job id. A job that is missing here was not read.
    logs: Mapping[int, Log] = {}
    files: tuple[File, ...] = ()
    # By job id: the errors in GitHub's annotations on the job.
    annotations: Mapping[int, tuple[Finding, ...]] = {}


class Role(StrEnum):
    WORK = "work"
    CHORE = "chore"  # Lint, format, documentation and the like.
    GATE = "gate"  # It only reports whether other jobs passed.


class JobResult(Struct, frozen=True, eq=False):
    """One execution of a job. Results compare by identity, since job ids can repeat between sources."""

    job: Job
    # Equal for the same job in another run of the workflow. Jobs that share a name share it.
    configuration: str
    axes: Axes
    # Joined with the job's files. Its test runs hold each result once.
    log: Log
    # None when no runner ran, one was stopped midway, or the log was not read whole.
    tests: Counts | None = None
    failed_tests: tuple[str, ...] = ()
    # What explains a failed job, root cause first. It has at least one, and any other job has none.
    findings: tuple[Finding, ...] = ()
    # What went wrong and stayed wrong, also in a job that passed or was cancelled.
    errors: tuple[Finding, ...] = ()
    # The errors of tests that then passed on a retry.
    retried: tuple[Finding, ...] = ()
    role: Role = Role.WORK
    # It failed, was cancelled or was skipped only because another job failed.
    is_consequence: bool = False
    workflow: str | None = None
    spec: JobSpec | None = None

    @property
    def family(self) -> str:
        """Equal for the jobs that one job of the workflow file made. Without the file, it is a guess."""
        return self.spec.family if self.spec else _MATRIX_VALUES.sub("", self.job.name)

    @property
    def category(self) -> Category:
        return self.findings[0].category if self.findings else Category.NONE

    @property
    def cut_short(self) -> bool:
        """Its time is not that of its configuration. A failed job counts too: it stops at the error."""
        return self.job.status not in (Status.PASSED, Status.UNKNOWN) or not self.job.started

    @property
    def has_whole_log(self) -> bool:
        """Whether its errors are all that went wrong."""
        return self.log.state is LogState.READ and not self.log.findings_cut

    @property
    def stopped_steps(self) -> tuple[str, ...]:
        """The names of the steps in which it failed or was cancelled."""
        return tuple(s.name for s in self.job.steps if s.status in (Status.FAILED, Status.CANCELLED))


class RunResult(Struct, frozen=True, eq=False, dict=True):
    run: Run
    jobs: tuple[JobResult, ...]
    # Executions that a re-run replaced.
    earlier_jobs: tuple[JobResult, ...] = ()
    # Files that belong to no one job. They are no part of the job counts.
    files: tuple[JobResult, ...] = ()

    @property
    def jobs_and_files(self) -> tuple[JobResult, ...]:
        return *self.jobs, *self.files

    @cached_property
    def by_configuration(self) -> Mapping[str, list[JobResult]]:
        found = defaultdict(list)
        for result in self.jobs_and_files:
            found[result.configuration].append(result)
        return dict(found)
