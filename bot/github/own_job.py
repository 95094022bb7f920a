"""Finds the job that we run in among the run's jobs."""

from contextlib import suppress

from msgspec import Raw, Struct, structs

from bot.github.api import Api
from bot.github.errors import GitHubError
from bot.github.listing import Listing
from bot.github.payloads import JobPayload, RunPayload, decode


class OwnJob(Struct, frozen=True):
    """How to recognise it. Not every edition of GitHub tells us its id."""

    id: int | None = None
    runner_name: str | None = None
    key: str | None = None  # In the workflow file. It is the job's name unless it was given one.
    attempt: int = 1


def find_own(listing: Listing, own: OwnJob | None) -> JobPayload | None:
    if own is None:
        return None
    if own.id in listing.jobs:
        return listing.jobs[own.id]
    unfinished = [job for job in listing.jobs.values() if not job.conclusion and job.status != "completed"]
    ours = [job for job in unfinished if own.runner_name and job.runner_name == own.runner_name]
    if len(ours) != 1:
        possible = ours or [job for job in unfinished if not (own.runner_name and job.runner_name)]
        ours = [job for job in possible if job.name.rpartition(" / ")[2].lower() == (own.key or "").lower()]
    return ours[0] if len(ours) == 1 else None


def with_own(api: Api, actions: str, run: RunPayload, listing: Listing, own: OwnJob | None) -> Listing:
    """A list that lags can lack our job. If GitHub knows it by id, it is one of those that are missing."""
    if own and own.id and own.id not in listing.jobs:
        with suppress(GitHubError, ValueError):
            raw = api.get(f"{actions}/jobs/{own.id}", Raw)
            job = decode(raw, JobPayload)
            if job.run_id == run.id and job.run_attempt in (None, run.run_attempt):
                jobs, raws = listing.jobs | {job.id: job}, listing.raw | {job.id: raw}
                return structs.replace(listing, jobs=jobs, raw=raws, unlisted=max(listing.unlisted - 1, 0))
    return listing


def without_own(listing: Listing, own: JobPayload | None) -> list[JobPayload]:
    """Earlier executions of our job are known by name, unless another job shares it."""
    others = [job for job in listing.jobs.values() if job is not own]
    if own is None or any(job.name == own.name and job.run_attempt == own.run_attempt for job in others):
        return others
    ended = {job.run_attempt: job.completed_at for job in others if job.name == own.name}
    names_now = {job.name for job in others if job.run_attempt == own.run_attempt}

    def waits_for_us(job: JobPayload) -> bool:
        """It is not listed yet, and its last result is about to be replaced."""
        end = ended.get(job.run_attempt)
        return bool(end and job.created_at and job.started_at and end <= min(job.created_at, job.started_at))

    return [
        job for job in others if job.name != own.name and (job.name in names_now or not waits_for_us(job))
    ]
