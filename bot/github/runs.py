"""Runs on GitHub: finding them, listing their jobs, and waiting for them."""

import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from typing import TypeVar

from msgspec import Raw, Struct
from msgspec.structs import replace

from bot.errors import UserError
from bot.github.api import PAGE_SIZE, Api, try_each
from bot.github.attempts import Execution
from bot.github.convert import to_job, to_run, with_annotations
from bot.github.errors import Denied, GitHubError
from bot.github.jobs import OwnJob, find_own, list_attempt, with_earlier_attempts, with_own, without_own
from bot.github.logs import ARCHIVE_ABOVE, Progress, read_archives
from bot.github.payloads import AnnotationPayload, JobPayload, Listing, RunPayload, RunsPage, decode
from bot.model.log import Log
from bot.model.run import Job, Run, Status
from bot.model.source import Consume, Fetched
from bot.text import clean_line, count

T = TypeVar("T")

MAX_CANCELLED = 20  # Jobs whose annotations are checked for a timeout.
MAX_UNEXPLAINED = 10  # Jobs whose annotations are checked for a lost runner.
_THREADS = 10
# Runs of these events repeat each other's work on a commit. Others, such as `schedule`, stand alone.
_REPEATED_EVENTS = ("push", "pull_request", "pull_request_target")


class GitHubRun(Struct, frozen=True, dict=True):
    """What GitHub has said of one attempt of a run. It is a `Source`."""

    api: Api
    repository: str
    payload: RunPayload
    listing: Listing
    own: OwnJob | None = None  # Set when we run inside it.
    raw: Raw | None = None  # The run as GitHub wrote it, unless it came from a list of runs.
    annotations: Mapping[int, list[Raw]] = {}  # By job id.
    notices: tuple[str, ...] = ()
    progress: Progress | None = None
    archive_above: int = ARCHIVE_ABOVE  # More logs than this come from the archive.

    @cached_property
    def run(self) -> Run:
        """Without our own job."""
        run = to_run(self.payload, without_own(self.listing, self._own_payload), self.listing.unlisted)
        notices = (*run.notices, *self.listing.notices, *self.notices)
        run = replace(run, repository=run.repository or self.repository, notices=notices)
        return _annotated(run, self.annotations)

    @property
    def logs(self) -> Mapping[int, Log]:
        return {}

    @property
    def own_job(self) -> Job | None:
        """None also where we run inside the run, but cannot tell our job from the others."""
        own = self._own_payload
        return to_job(Execution(own, own, self.payload.run_attempt)) if own else None

    @property
    def from_inside(self) -> bool:
        return self.own is not None

    @property
    def actions_path(self) -> str:
        return f"/repos/{self.repository}/actions"

    @property
    def path(self) -> str:
        return f"{self.actions_path}/runs/{self.payload.id}"

    @property
    def _own_payload(self) -> JobPayload | None:
        return find_own(self.listing, self.own)

    def read_logs(self, jobs: Sequence[Job], consume: Consume[T]) -> Fetched[T]:
        listed = list(self.listing.jobs.values())
        return read_archives(
            self.api, self.path, self.run, listed, jobs, consume, self.progress, self.archive_above
        )


def open_run(
    api: Api, repository: str, run_id: int, attempt: int | None = None, own: OwnJob | None = None
) -> GitHubRun:
    """With the jobs of one attempt, by default the newest."""
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
        raise UserError(f"`{clean_line(repository)}` is not a repository. Write it as owner/name.")
    raw, payload = _get_attempt(api, f"/repos/{repository}/actions/runs/{run_id}", attempt, own)
    if api.saw_a_move:  # PyGithub would take the redirect of a write for its success.
        repository = payload.repository.full_name or repository
    listing = _list_jobs(api, repository, payload, own, essential=True)
    return GitHubRun(api, repository, payload, listing, own, raw)


def open_listed(api: Api, repository: str, payload: RunPayload, essential: bool = False) -> GitHubRun:
    """A run from a list of runs. It takes one request fewer than `open_run`."""
    return GitHubRun(api, repository, payload, _list_jobs(api, repository, payload, None, essential))


def wait_for_jobs(live: GitHubRun, seconds: float, ignored: Callable[[Job], bool]) -> GitHubRun:
    """Polls ever more rarely, until the jobs end or the time or the requests run out."""
    api, first = live.api, live
    with suppress(GitHubError):
        for pause, is_last in api.timeouts.polls(seconds):
            run = live.run
            running = [job for job in run.jobs if job.status is Status.RUNNING and not ignored(job)]
            if not running and not (run.unlisted_jobs and run.status is Status.RUNNING):
                break
            api.idle(pause)
            # A long list takes many requests, so one of its jobs is watched instead.
            watch_one = running and len(live.listing.jobs) > PAGE_SIZE and not is_last
            if not watch_one or api.get(f"{live.actions_path}/jobs/{running[0].id}", JobPayload).conclusion:
                fresh = _list_jobs(api, live.repository, live.payload, live.own, essential=False)
                live = replace(live, listing=fresh) if len(fresh.jobs) >= len(live.listing.jobs) else live
    if live is not first and not live.from_inside:  # The run may have ended meanwhile.
        with suppress(GitHubError):
            raw, payload = _get_attempt(api, live.path, live.payload.run_attempt, None)
            return replace(live, raw=raw, payload=payload)
    return live


def add_earlier_attempts(live: GitHubRun) -> GitHubRun:
    if live.payload.run_attempt == 1:
        return live
    return replace(live, listing=with_earlier_attempts(live.api, live.path, live.payload, live.listing))


def add_annotations(live: GitHubRun, max_requests: int) -> GitHubRun:
    """For jobs that their logs may not explain. Only an annotation tells of a timeout or a lost runner."""
    run = live.run
    cancelled = _longest_cancelled(run.jobs)
    unexplained = [job for job in run.jobs if job.status is Status.FAILED and not _has_failed_step(job)]
    longest = [*cancelled, *_longest_cancelled(run.earlier_jobs)]
    if not (unexplained or longest):
        return live
    jobs = [*unexplained[:MAX_UNEXPLAINED], *longest[:MAX_CANCELLED]][:max_requests]
    results = _get_annotations(live.api, live.repository, jobs)
    found = {job_id: result for job_id, result in results.items() if not isinstance(result, GitHubError)}
    notices = []
    if unchecked := sum(job.id not in found for job in cancelled):
        notices.append(
            f"{count(unchecked, 'cancelled job')} of {len(cancelled):,} went unchecked for a timeout."
        )
    if errors := [result for result in results.values() if isinstance(result, GitHubError)]:
        notices.append(f"GitHub's annotations on {count(len(errors), 'job')} were not read. {errors[0]}")
    return replace(live, annotations=found, notices=(*live.notices, *notices))


def annotate_lost_logs(api: Api, run: Run, jobs: Sequence[Job], max_requests: int) -> Run:
    """For failed jobs whose logs turned out lost or cut short, as when the runner's disk fills up."""
    wanted = [job for job in jobs if _has_failed_step(job)]  # `add_annotations` has asked about the others.
    results = _get_annotations(api, run.repository or "", wanted[: min(max_requests, MAX_UNEXPLAINED)])
    return _annotated(run, {job: each for job, each in results.items() if not isinstance(each, GitHubError)})


def run_of_job(api: Api, repository: str, job_id: int) -> tuple[int, int | None]:
    """Its id and attempt."""
    job = api.get(f"/repos/{repository}/actions/jobs/{job_id}", JobPayload, essential=True)
    return job.run_id or 0, job.run_attempt


def other_runs_of_commit(api: Api, run: Run) -> list[RunPayload]:
    """Of the same workflow and event, newest first."""
    if not (run.workflow_id and run.head_sha and run.event in _REPEATED_EVENTS):
        return []
    params = {"head_sha": run.head_sha, "per_page": str(PAGE_SIZE), "exclude_pull_requests": "true"}
    page = api.get(f"/repos/{run.repository}/actions/workflows/{run.workflow_id}/runs", RunsPage, params)
    return [
        each
        for each in page.workflow_runs
        if each.id != run.id
        and (each.event, each.head_sha) == (run.event, run.head_sha)
        and each.workflow_id in (None, run.workflow_id)
        and each.conclusion != "skipped"
    ]


def is_newest(live: GitHubRun) -> bool:
    """Whether the workflow has no later run or attempt for this branch and event."""
    run = live.payload
    params = {"branch": run.head_branch or "", "event": run.event or "", "exclude_pull_requests": "true"}
    path = f"{live.actions_path}/workflows/{run.workflow_id}/runs"
    return not any(
        (each.id, each.run_attempt) > (run.id, run.run_attempt)
        and (each.head_branch, each.event) == (run.head_branch, run.event)
        and _head_repository(each) == _head_repository(run)
        and each.conclusion != "skipped"
        for each in live.api.get(path, RunsPage, params, essential=True).workflow_runs
    )


def _head_repository(run: RunPayload) -> str | None:
    return run.head_repository.full_name if run.head_repository else None


def _get_attempt(api: Api, path: str, attempt: int | None, own: OwnJob | None) -> tuple[Raw, RunPayload]:
    raw, newest = _get_run(api, path)
    attempt = attempt or max(newest.run_attempt, own.attempt if own else 1)
    if attempt == newest.run_attempt:
        return raw, newest
    if own:  # GitHub's answer lags: we are running in that attempt.
        return raw, replace(
            newest, run_attempt=attempt, status="in_progress", conclusion=None, run_started_at=None
        )
    return _get_run(api, f"{path}/attempts/{attempt}")


def _get_run(api: Api, path: str) -> tuple[Raw, RunPayload]:
    try:
        raw = api.get(path, Raw, essential=True)
        return raw, decode(raw, RunPayload)
    except Denied as error:
        raise Denied(f"The run could not be opened. {error}", error.status) from None
    except ValueError:
        raise GitHubError("GitHub's reply is not a workflow run. Check GITHUB_API_URL.") from None


def _list_jobs(api: Api, repository: str, run: RunPayload, own: OwnJob | None, essential: bool) -> Listing:
    actions = f"/repos/{repository}/actions"
    listing = list_attempt(api, f"{actions}/runs/{run.id}", run.run_attempt, essential)
    return with_own(api, actions, run, listing, own)


def _longest_cancelled(jobs: Sequence[Job]) -> list[Job]:
    cancelled = (job for job in jobs if job.status is Status.CANCELLED and job.started)
    return sorted(cancelled, key=lambda job: -(job.seconds or 0))


def _has_failed_step(job: Job) -> bool:
    return any(step.status is Status.FAILED for step in job.steps)


def _get_annotations(api: Api, repository: str, jobs: Sequence[Job]) -> dict[int, list[Raw] | GitHubError]:
    def get(job: Job) -> list[Raw]:
        path = f"/repos/{repository}/check-runs/{job.original_id or job.id}/annotations"
        return api.get(path, list[Raw], {"per_page": PAGE_SIZE})

    return dict(zip((job.id for job in jobs), try_each(get, jobs, _THREADS), strict=True))


def _annotated(run: Run, raw: Mapping[int, Sequence[Raw]]) -> Run:
    return with_annotations(
        run, {job: [decode(a, AnnotationPayload) for a in each] for job, each in raw.items()}
    )
