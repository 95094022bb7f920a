"""A workflow run as its source describes it, before any log is read."""

import re
from datetime import datetime
from enum import StrEnum

from msgspec import Struct
from msgspec.structs import replace

# GitHub's own limits.
MAX_WORKFLOW_FILES = 51
MAX_WORKFLOW_BYTES = 1 << 20

ALL_BRANCHES = "*"  # Git allows no branch of this name.

# The events whose runs decide whether a pull request may merge.
GATING_EVENTS = ("merge_group", "pull_request", "pull_request_target")


class Status(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    SKIPPED = "skipped"
    RUNNING = "running"
    UNKNOWN = "unknown"


class Step(Struct, frozen=True):
    number: int
    name: str
    status: Status
    seconds: float | None = None


class Job(Struct, frozen=True):
    id: int
    name: str
    status: Status
    url: str | None = None
    # False when it never had a runner: it has no log and took no time.
    started: bool = True
    # Time on a runner, never negative. None while it runs, or if it never started.
    seconds: float | None = None
    queued_seconds: float | None = None
    started_at: datetime | None = None
    # For a job that never started, when it was skipped or cancelled.
    completed_at: datetime | None = None
    # The attempt that really ran it, also where a later attempt lists a copy.
    attempt: int = 1
    runner_name: str | None = None
    labels: tuple[str, ...] = ()
    steps: tuple[Step, ...] = ()
    # GitHub stopped it for running out of time. Its status is then FAILED.
    timed_out: bool = False
    # Messages of GitHub's own failure annotations, where they were fetched.
    annotations: tuple[str, ...] = ()
    allowed_to_fail: bool = False
    # The job that we run in. GitHub serves no log of it yet.
    is_ours: bool = False
    # Where `id` is that of a copy: the id under which the job ran.
    original_id: int | None = None


class Run(Struct, frozen=True):
    """Files and pasted pages give a run with jobs and little else."""

    jobs: tuple[Job, ...]
    # Executions that a re-run replaced. Copies of jobs that were not re-run are not among them.
    earlier_jobs: tuple[Job, ...] = ()
    # Jobs that GitHub counts but did not list.
    unlisted_jobs: int = 0
    id: int | None = None
    attempt: int = 1
    status: Status = Status.UNKNOWN
    # The workflow could not start, or waits for approval.
    blocked: bool = False
    # Its jobs were not asked for, so its status is all that is known.
    outcome_only: bool = False
    url: str | None = None
    repository: str | None = None  # owner/name
    repository_url: str | None = None
    private: bool | None = None
    workflow: str | None = None
    workflow_id: int | None = None
    workflow_path: str | None = None
    # The text of that file and of those that it calls, by file name. Empty where none was asked for.
    workflow_files: dict[str, str] = {}
    event: str | None = None
    branch: str | None = None
    head_sha: str | None = None
    # For a pull request, the merge commit that was tested, where GitHub says.
    merge_sha: str | None = None
    head_repository: str | None = None
    created_at: datetime | None = None
    # When the newest attempt began.
    started_at: datetime | None = None
    # Where it includes what stands of the commit's other runs: the id and attempt of the newest of them all.
    newest: tuple[int, int] | None = None
    # Of a base: the branch may have fixed its failures before the commit that was tested.
    outdated: bool = False
    notices: tuple[str, ...] = ()

    @property
    def workflow_key(self) -> int | str | None:
        """Equal for runs of one workflow."""
        return self.workflow_id or self.workflow_path or self.workflow

    def with_notices(self, *notices: str) -> "Run":
        return replace(self, notices=(*self.notices, *notices))


class PullRequest(Struct, frozen=True):
    number: int
    head_sha: str
    base_branch: str
    base_sha: str
    # None where they were not fetched.
    changed_files: frozenset[str] | None = None
    patches: dict[str, str] = {}  # Each file's hunks, as in a unified diff.

    def adds_line(self, file: str, line: int) -> bool:
        number = 0
        for text in self.patches.get(file, "").split("\n"):
            if hunk := re.match(r"@@ \S+ \+(\d{1,9})", text):
                number = int(hunk[1]) - 1
            elif not text.startswith(("-", "\\")):
                number += 1
                if number == line:
                    return text.startswith("+")
        return False

    def changes_workflow(self, run: Run) -> bool | None:
        """Whether it edits the run's workflow file or one that it calls. None if that is unknown."""
        if self.changed_files is None:
            return None
        paths = {run.workflow_path, *(f".github/workflows/{name}" for name in run.workflow_files)}
        return not self.changed_files.isdisjoint(paths)
