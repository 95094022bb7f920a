"""A run on GitHub as a source of jobs and logs."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from msgspec import Raw, Struct, structs

from bot.errors import UserError
from bot.github.annotations import fetch_annotations
from bot.github.api import PAGE_SIZE, Api
from bot.github.attempts import Execution
from bot.github.convert import to_job, to_run, to_status, with_annotations, with_notices
from bot.github.errors import Denied, GitHubError
from bot.github.jobs import list_attempt, with_earlier_attempts
from bot.github.listing import Listing
from bot.github.logs import LogReader, Progress
from bot.github.own_job import OwnJob, find_own, with_own, without_own
from bot.github.payloads import AnnotationPayload, JobPayload, RunPayload, RunsPage, decode
from bot.github.pulls import find_pull, get_pull
from bot.github.urls import Link
from bot.model.run import Job, PullRequest, Run, Status
from bot.model.source import Consume, Fetched
from bot.text import clean_line

T = TypeVar("T")

_LONGEST_POLL = 30  # Times the first.
_NAMED_WORKFLOWS = 10
_EVENTS_OF_A_COMMIT = ("push", "pull_request", "pull_request_target")
_MOST_TELLING_FIRST = (
    Status.FAILED,
    Status.RUNNING,
    Status.PASSED,
    Status.CANCELLED,
    Status.UNKNOWN,
    Status.SKIPPED,
)


class LiveRun(Struct):
    api: Api
    repository: str
    run: Run
    own_job: Job | None  # Left out of `run`.
    from_inside: bool  # Also where our job could not be told from the others.
    payload: RunPayload
    raw_run: Raw
    listing: Listing
    raw_annotations: dict[int, list[Raw]]
    progress: Progress | None
    archives_tried: set[int] = set()  # By attempt. Each gets one try.

    def read_logs(self, jobs: Sequence[Job], consume: Consume[T], thrifty: bool = False) -> Fetched[T]:
        reader = LogReader(self.api, self.repository, self.run, consume, self.progress)
        reader.read_archives(jobs, list(self.listing.jobs.values()), self.archives_tried)
        return reader.read_rest(jobs, thrifty)


def open_run(
    api: Api,
    repository: str,
    run_id: int,
    *,
    attempt: int | None = None,
    own_job: OwnJob | None = None,
    wait_seconds: float = 0,
    not_awaited: Callable[[Job], bool] = lambda _: False,
    progress: Progress | None = None,
) -> LiveRun:
    if not re.fullmatch(r"[\w.-]+/[\w.-]+", repository):
        raise UserError(f"`{clean_line(repository)}` is not a repository. Write it as owner/name.")
    raw, payload = _get_attempt(api, f"/repos/{repository}/actions/runs/{run_id}", attempt, own_job)
    if api.saw_a_move:  # PyGithub would take the redirect of a write for its success.
        repository = payload.repository.full_name or repository
    actions = f"/repos/{repository}/actions"
    path = f"{actions}/runs/{run_id}"
    listing = with_own(api, actions, payload, list_attempt(api, path, payload.run_attempt, True), own_job)
    first, listing = (
        listing,
        _wait_for_jobs(api, actions, payload, listing, own_job, wait_seconds, not_awaited),
    )
    if listing is not first and own_job is None:  # The run may have ended meanwhile.
        with suppress(GitHubError):
            raw, payload = _get_attempt(api, path, payload.run_attempt, None)
    own = find_own(listing, own_job)
    listing = with_earlier_attempts(api, path, payload, listing)
    run = to_run(payload, without_own(listing, own), listing.unlisted)
    run = structs.replace(run, repository=run.repository or repository)
    raw_annotations, notices = fetch_annotations(api, repository, run)
    annotations = {key: [decode(a, AnnotationPayload) for a in each] for key, each in raw_annotations.items()}
    return LiveRun(
        api=api,
        repository=repository,
        run=with_notices(with_annotations(run, annotations), (*listing.notices, *notices)),
        own_job=to_job(Execution(own, own, payload.run_attempt)) if own else None,
        from_inside=own_job is not None,
        payload=payload,
        raw_run=raw,
        listing=listing,
        raw_annotations=raw_annotations,
        progress=progress,
    )


def open_link(
    api: Api, link: Link, progress: Progress | None = None, wait_seconds: float = 0
) -> tuple[LiveRun, PullRequest | None]:
    open_linked = partial(open_run, api, link.repository, progress=progress, wait_seconds=wait_seconds)
    if link.pull is not None:
        pull = get_pull(api, link.repository, link.pull)
        chosen, *others = _runs_of(api, link.repository, pull)
        live = open_linked(chosen.id)
        live.run = with_notices(live.run, [_name_others(others)] if others else [])
        return live, pull
    run_id, attempt = link.run_id, link.attempt
    if run_id is None:
        job = api.get(f"/repos/{link.repository}/actions/jobs/{link.job_id}", JobPayload, essential=True)
        run_id, attempt = job.run_id or 0, job.run_attempt
    live = open_linked(run_id, attempt=attempt)
    try:
        return live, find_pull(api, live)
    except GitHubError as error:
        live.run = with_notices(live.run, [f"The run's pull request was not found. {error}"])
        return live, None


def other_runs_of_commit(api: Api, run: Run) -> list[RunPayload]:
    """Of the same workflow and event, newest first. Other events' runs only happen to share a commit."""
    if not (run.workflow_id and run.head_sha and run.event in _EVENTS_OF_A_COMMIT):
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


def _get_attempt(api: Api, path: str, attempt: int | None, own_job: OwnJob | None) -> tuple[Raw, RunPayload]:
    raw, newest = _get_run(api, path)
    attempt = attempt or max(newest.run_attempt, own_job.attempt if own_job else 1)
    if attempt == newest.run_attempt:
        return raw, newest
    if own_job:  # GitHub's answer lags: we are running in that attempt.
        return raw, structs.replace(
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


def _wait_for_jobs(
    api: Api,
    actions: str,
    run: RunPayload,
    listing: Listing,
    own_job: OwnJob | None,
    seconds: float,
    not_awaited: Callable[[Job], bool],
) -> Listing:
    """Spends a quarter of the budget at most: it looks ever more rarely, and at one job of a long list."""
    deadline, pause, floor = time.monotonic() + seconds, api.timeouts.poll, api.budget.spare * 3 // 4
    with suppress(GitHubError):
        while (left := deadline - time.monotonic()) > 0 and api.budget.spare > floor:
            own = find_own(listing, own_job)
            unfinished = [j for j in listing.jobs.values() if j is not own and to_status(j) is Status.RUNNING]
            running = [job.id for job in to_run(run, unfinished).jobs if not not_awaited(job)]
            if not running and not (listing.unlisted and to_status(run) is Status.RUNNING):
                break
            api.idle(min(pause, left))
            if running and len(listing.jobs) > PAGE_SIZE and pause < left:
                changed = api.get(f"{actions}/jobs/{running[0]}", JobPayload).conclusion is not None
            else:
                changed = True
            if changed:
                fresh = list_attempt(api, f"{actions}/runs/{run.id}", run.run_attempt, essential=False)
                fresh = with_own(api, actions, run, fresh, own_job)
                listing = fresh if len(fresh.jobs) >= len(listing.jobs) else listing
            pause = min(pause * 2, api.timeouts.poll * _LONGEST_POLL)
    return listing


def _runs_of(api: Api, repository: str, pull: PullRequest) -> list[RunPayload]:
    """The newest run of each workflow on the head commit: failed ones first, then the longest."""
    params = {"head_sha": pull.head_sha, "per_page": str(PAGE_SIZE), "exclude_pull_requests": "true"}
    runs = api.get(f"/repos/{repository}/actions/runs", RunsPage, params, essential=True).workflow_runs
    # A label or an edit often starts a run that skips everything. It does not replace a real one.
    runs.sort(key=lambda run: (run.conclusion != "skipped", run.id))
    newest = {(run.workflow_id, run.event): run for run in runs if run.head_sha == pull.head_sha}
    if not newest:
        problem = f"Pull request {pull.number} has no workflow run on its head commit {pull.head_sha[:7]}."
        raise UserError(f"{problem} Wait for one to start, or give the URL of a run.")

    def rank(run: RunPayload) -> tuple[int, float]:
        seconds = (
            (run.updated_at - run.created_at).total_seconds() if run.updated_at and run.created_at else 0
        )
        return _MOST_TELLING_FIRST.index(to_status(run)), -seconds

    return sorted(newest.values(), key=rank)


def _name_others(runs: Sequence[RunPayload]) -> str:
    named = [f"{clean_line(run.name or '')} ({to_status(run)}, run {run.id})" for run in runs]
    more = f" and {len(runs) - _NAMED_WORKFLOWS} more" if len(runs) > _NAMED_WORKFLOWS else ""
    return f"Left out are this commit's other runs: {', '.join(named[:_NAMED_WORKFLOWS])}{more}."
