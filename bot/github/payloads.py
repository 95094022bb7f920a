"""The parts of GitHub's JSON that we use. Old servers and saved runs lack many fields."""

import json
from collections.abc import Sequence
from datetime import datetime
from typing import Annotated, TypeVar

import msgspec
from msgspec import UNSET, Meta, Raw, Struct, UnsetType

T = TypeVar("T")
Moment = Annotated[datetime, Meta(tz=True)]

MAX_JOBS = 20_000  # Over all attempts of a run.


class RepositoryPayload(Struct, frozen=True):
    id: int | None = None
    full_name: str | None = None
    html_url: str | None = None
    private: bool | None = None
    default_branch: str | None = None


class BranchPayload(Struct, frozen=True):
    sha: str = ""
    ref: str = ""
    repo: RepositoryPayload | None = None


class PullPayload(Struct, frozen=True):
    number: int
    head: BranchPayload = BranchPayload()
    base: BranchPayload = BranchPayload()
    merge_commit_sha: str | None = None
    state: str = "open"  # A run lists only open ones, and does not say so.


class FilePayload(Struct, frozen=True):
    filename: str
    patch: str | None = None  # Absent for a binary file or a large change.


class CalledWorkflowPayload(Struct, frozen=True):
    path: str = ""
    sha: str = ""
    ref: str | None = None


class RunPayload(Struct, frozen=True):
    id: int
    name: str | None = None
    display_title: str | None = None
    path: str | None = None
    workflow_id: int | None = None
    run_attempt: int = 1
    event: str | None = None
    status: str | None = None
    conclusion: str | None = None
    head_branch: str | None = None
    head_sha: str | None = None
    html_url: str | None = None
    created_at: Moment | None = None
    updated_at: Moment | None = None
    run_started_at: Moment | None = None
    repository: RepositoryPayload = RepositoryPayload()
    head_repository: RepositoryPayload | None = None
    pull_requests: tuple[PullPayload, ...] | None = None
    referenced_workflows: tuple[CalledWorkflowPayload, ...] | None = None

    @property
    def has_ended(self) -> bool:
        return self.conclusion is not None or self.status == "completed"


class RunsPage(Struct, frozen=True):
    workflow_runs: list[RunPayload]


class StepPayload(Struct, frozen=True):
    number: int = 1
    name: str = ""
    status: str | None = None
    conclusion: str | None = None
    started_at: Moment | None = None
    completed_at: Moment | None = None


class JobPayload(Struct, frozen=True):
    id: int
    name: str
    status: str | None = None
    conclusion: str | None = None
    run_id: int | None = None
    run_attempt: int | None = None
    workflow_name: str | None = None
    head_branch: str | None = None
    head_sha: str | None = None
    html_url: str | None = None
    created_at: Moment | None = None
    started_at: Moment | None = None
    completed_at: Moment | None = None
    runner_name: str | UnsetType | None = UNSET
    labels: tuple[str, ...] | None = None
    steps: tuple[StepPayload, ...] | None = None


class JobsPage(Struct, frozen=True):
    jobs: list[Raw]
    total_count: int = 0


class AnnotationPayload(Struct, frozen=True):
    message: str | None = None
    annotation_level: str | None = "failure"


class _WorkflowPayload(Struct, frozen=True):
    name: str | None = None


class _TriggerPayload(RunPayload, frozen=True):
    run_attempt: int = 0  # An event that names no attempt is about the newest.


class Event(Struct, frozen=True):
    """The event that started our workflow."""

    pull_request: PullPayload | None = None
    action: str | None = None
    repository: RepositoryPayload = RepositoryPayload()
    workflow_run: _TriggerPayload | None = None
    workflow: _WorkflowPayload | str | None = None  # `workflow_dispatch` gives a path here.

    @property
    def workflow_name(self) -> str | None:
        """Of the triggering workflow. A run's own name follows `run-name`, which can change with each run."""
        return self.workflow.name if isinstance(self.workflow, _WorkflowPayload) else None


class Listing(Struct, frozen=True):
    """A run's jobs by id."""

    jobs: dict[int, JobPayload]
    raw: dict[int, Raw]  # As GitHub wrote them, so that the run can be saved.
    unlisted: int = 0
    notices: tuple[str, ...] = ()


def merge_pages(pages: Sequence[JobsPage], notices: tuple[str, ...] = ()) -> Listing:
    """Pages can shift while they are read, so a job may be on two of them."""
    entries = [(decode(raw, JobPayload), raw) for page in pages for raw in page.jobs]
    jobs = {job.id: job for job, _ in entries}
    unlisted = max(max((page.total_count for page in pages), default=0) - len(jobs), 0)
    return Listing(jobs, {job.id: raw for job, raw in entries}, unlisted, notices)


def decode(content: bytes | Raw, into: type[T]) -> T:
    """Raises `msgspec.DecodeError`, or its subclass `ValidationError` for JSON of another shape."""
    try:
        return msgspec.json.decode(content, type=into)
    except msgspec.ValidationError:
        raise
    except (ValueError, RecursionError) as error:
        # GitHub cuts long names by UTF-16 units, which can leave half a character. Only `json` accepts that.
        try:
            mended = json.dumps(json.loads(bytes(content)), ensure_ascii=False).encode(errors="replace")
        except (ValueError, RecursionError):
            raise msgspec.DecodeError(str(error)) from None
        return msgspec.json.decode(mended, type=into)
