"""GitHub's payloads as a `Run`. Live and saved runs both come through here."""

import re
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from functools import lru_cache

from msgspec import UNSET, structs

from bot.github.attempts import Execution, trace
from bot.github.payloads import AnnotationPayload, JobPayload, PullPayload, RunPayload, StepPayload
from bot.model.log import JOB_TIME_LIMIT
from bot.model.run import Job, PullRequest, Run, Status, Step
from bot.text import clean, clean_line, count

_STATUSES = {
    "success": Status.PASSED,
    "failure": Status.FAILED,
    "timed_out": Status.FAILED,
    "startup_failure": Status.FAILED,
    "cancelled": Status.CANCELLED,
    "skipped": Status.SKIPPED,
}
_BLOCKED = {"startup_failure", "action_required"}
_WAITING = ("queued", "waiting", "requested", "pending")
_MERGE_REF = re.compile(r"refs/pull/\d+/merge")

# Every job of a matrix repeats the same step names and labels.
_clean_repeated = lru_cache(maxsize=1024)(clean_line)


def to_run(run: RunPayload, jobs: Iterable[JobPayload], unlisted: int = 0) -> Run:
    executions = trace(run, (job for job in jobs if not _is_check_run(job)))
    failed_to_start = run.conclusion == "failure" and not executions.current and not unlisted
    return Run(
        jobs=tuple(map(to_job, executions.current)),
        earlier_jobs=tuple(job for job in map(to_job, executions.replaced) if job.started),
        unlisted_jobs=unlisted,
        id=run.id,
        attempt=run.run_attempt,
        status=to_status(run),
        blocked=failed_to_start or _is_blocked(run),
        url=_url(run.html_url),
        repository=_text(run.repository.full_name),
        repository_url=_url(run.repository.html_url),
        private=run.repository.private,
        workflow=_text(run.name),
        workflow_id=run.workflow_id,
        workflow_path=_text(run.path),
        event=_text(run.event),
        branch=_text(run.head_branch),
        head_sha=_text(run.head_sha),
        merge_sha=_merge_sha(run),
        head_repository=_text(run.head_repository.full_name) if run.head_repository else None,
        created_at=run.created_at,
        started_at=run.run_started_at or run.created_at,
        notices=(f"The job list is cut: it lacks {count(unlisted, 'job')} of this run.",) if unlisted else (),
    )


def to_outcome(run: RunPayload) -> Run:
    """The run as a list of runs gives it, without its jobs."""
    return structs.replace(to_run(run, ()), blocked=_is_blocked(run), outcome_only=True)


def to_job(execution: Execution) -> Job:
    job, started = execution.original, _started(execution.original)
    # A copy's `created_at` is that of the re-run, so it gives no queue time.
    queue_is_known = started and execution.attempt == (job.run_attempt or execution.attempt)
    return Job(
        id=execution.listed.id,
        name=clean_line(job.name),
        status=to_status(job),
        url=_url(execution.listed.html_url),
        started=started,
        seconds=_seconds(job.started_at, job.completed_at) if started else None,
        queued_seconds=_seconds(job.created_at, job.started_at) if queue_is_known else None,
        started_at=job.started_at if started else None,
        completed_at=_ended_at(job, started),
        attempt=execution.attempt,
        runner_name=_text(job.runner_name or None),
        labels=tuple(map(_clean_repeated, job.labels or ())),
        steps=tuple(map(_to_step, job.steps or ())),
        timed_out=job.conclusion == "timed_out",
        original_id=job.id if job.id != execution.listed.id else None,
    )


def to_status(payload: RunPayload | JobPayload | StepPayload) -> Status:
    if payload.conclusion:
        return _STATUSES.get(payload.conclusion, Status.UNKNOWN)
    return Status.RUNNING if payload.status in ("in_progress", *_WAITING) else Status.UNKNOWN


def to_pull(pull: PullPayload) -> PullRequest:
    return PullRequest(
        pull.number, clean_line(pull.head.sha), clean_line(pull.base.ref), clean_line(pull.base.sha)
    )


def with_annotations(run: Run, annotations: Mapping[int, Sequence[AnnotationPayload]]) -> Run:
    """Only an annotation tells a job that ran out of time from one that somebody cancelled."""

    def annotated(job: Job) -> Job:
        if job.id not in annotations:
            return job
        failures = (each.message for each in annotations[job.id] if each.annotation_level == "failure")
        job = structs.replace(job, annotations=tuple(map(clean, filter(None, failures))))
        stopped = job.status in (Status.CANCELLED, Status.FAILED)
        if stopped and any(JOB_TIME_LIMIT in message for message in job.annotations):
            return structs.replace(job, status=Status.FAILED, timed_out=True)
        return job

    jobs, earlier = (tuple(map(annotated, jobs)) for jobs in (run.jobs, run.earlier_jobs))
    return structs.replace(run, jobs=jobs, earlier_jobs=earlier)


def _is_blocked(run: RunPayload) -> bool:
    return run.status in _BLOCKED or run.conclusion in _BLOCKED


def _merge_sha(run: RunPayload) -> str | None:
    """A workflow that a pull request's run calls by its path comes from the test merge commit."""
    merges = {
        called.sha
        for called in run.referenced_workflows or ()
        if _MERGE_REF.fullmatch(called.ref or "")
        and called.path.startswith(f"{run.repository.full_name}/")
        and called.path.endswith(f"@{called.sha}")
    }
    return _text(merges.pop()) if len(merges) == 1 else None


def _is_check_run(job: JobPayload) -> bool:
    """A check run made through the API, such as our own, is listed among the jobs."""
    url = job.html_url or ""
    if (
        job.runner_name
        or job.steps
        or job.labels
        or not url.endswith(f"/runs/{job.id}")
        or "/actions/runs/" in url
    ):
        return False
    # On old servers, which have no `created_at`, real jobs that never started look the same.
    return job.created_at is not None or job.conclusion not in ("skipped", "cancelled")


def _started(job: JobPayload) -> bool:
    """`started_at` is no proof: GitHub sets it on jobs that are still queued."""
    if job.conclusion == "skipped" or (job.status in _WAITING and not job.conclusion):
        return False
    if job.steps is None and to_status(job) is Status.FAILED:
        return job.runner_name != ""
    if job.steps is None and job.runner_name is UNSET and job.started_at:
        return True
    return bool(job.runner_name or job.steps) or job.conclusion == "success"


def _to_step(step: StepPayload) -> Step:
    seconds = _seconds(step.started_at, step.completed_at)
    return Step(step.number, _clean_repeated(step.name), to_status(step), seconds)


def _seconds(start: datetime | None, end: datetime | None) -> float | None:
    return max((end - start).total_seconds(), 0.0) if start and end else None


def _ended_at(job: JobPayload, started: bool) -> datetime | None:
    """GitHub's `completed_at` can precede the job's other times."""
    times = (job.started_at, job.completed_at, None if started else job.created_at)
    return max(filter(None, times)) if job.completed_at else None


def _text(text: str | None) -> str | None:
    return clean_line(text) if text else None


def _url(url: str | None) -> str | None:
    return clean_line(url) if url and url.startswith(("https://", "http://")) else None
