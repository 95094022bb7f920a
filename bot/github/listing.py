"""The pages of a job list as one list, without repeats."""

from collections.abc import Sequence

from msgspec import Raw, Struct, json, structs

from bot.github.payloads import JobPayload, JobsPage, decode

MAX_JOBS = 20_000  # Over all attempts.


class Listing(Struct, frozen=True):
    jobs: dict[int, JobPayload]
    raw: dict[int, Raw]  # As GitHub wrote them, so that the run can be saved.
    unlisted: int = 0
    notices: tuple[str, ...] = ()


def merge_pages(pages: Sequence[JobsPage], notices: tuple[str, ...] = ()) -> Listing:
    entries = [(decode(raw, JobPayload), raw) for page in pages for raw in page.jobs]
    jobs = {job.id: job for job, _ in entries}
    unlisted = max(max((page.total_count for page in pages), default=0) - len(jobs), 0)
    return Listing(jobs, {job.id: raw for job, raw in entries}, unlisted, notices)


def of_attempt(listing: Listing, attempt: int) -> Listing:
    """A job need not say which attempt it is of."""
    jobs, raw = dict(listing.jobs), dict(listing.raw)
    for job in listing.jobs.values():
        if job.run_attempt is None:
            jobs[job.id] = structs.replace(job, run_attempt=attempt)
            raw[job.id] = Raw(json.encode(decode(raw[job.id], dict) | {"run_attempt": attempt}))
    return structs.replace(listing, jobs=jobs, raw=raw)
