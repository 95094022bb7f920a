"""Lists a run's jobs, and finds our own among them. Jobs that the list lacks are counted."""

from contextlib import suppress

import msgspec
from msgspec import Raw, Struct, json, structs

from bot.github.api import PAGE_SIZE, Api, Params, try_each
from bot.github.attempts import is_copy
from bot.github.errors import Denied, GitHubError, Transient
from bot.github.payloads import MAX_JOBS, JobPayload, JobsPage, Listing, RunPayload, decode, merge_pages
from bot.text import clean_line

MAX_EARLIER_ATTEMPTS = 5
_SMALLER_PAGE = {100: 50, 50: 25}  # Each divides the one before, so offsets stay aligned.
_THREADS = 6  # Pages are slow to make, and GitHub limits the time that it spends on us.


def list_attempt(api: Api, run_path: str, attempt: int, essential: bool, limit: int = MAX_JOBS) -> Listing:
    """Raises only if not even the first page can be had."""
    try:
        listing = _Lister(api, f"{run_path}/attempts/{attempt}/jobs", {}).read(essential, limit)
        return _of_attempt(listing, attempt)
    except Denied as error:
        if error.status != 404:
            raise
    return _Lister(api, f"{run_path}/jobs", {"filter": "all"}).read(essential, limit)


def with_earlier_attempts(api: Api, run_path: str, run: RunPayload, newest: Listing) -> Listing:
    jobs, raw, unlisted, notices = newest.jobs, newest.raw, newest.unlisted, newest.notices
    # Without copies, the list may hold only the jobs that ran again. The verdict needs the others too.
    is_complete = any(is_copy(run, job) for job in jobs.values())
    oldest = run.run_attempt - MAX_EARLIER_ATTEMPTS
    for attempt in range(run.run_attempt - 1, 0, -1):
        if attempt < oldest and (is_complete or attempt > 1):  # Only the first is sure to have every job.
            continue
        try:
            earlier = list_attempt(api, run_path, attempt, essential=False, limit=MAX_JOBS - len(jobs))
        except GitHubError as error:
            notices += (f"The jobs of attempt {attempt} were not listed. {error}",)
            return Listing(jobs, raw, unlisted or int(not is_complete), notices)
        jobs, raw = earlier.jobs | jobs, earlier.raw | raw
        if earlier.unlisted:
            notices += (f"The job list of attempt {attempt} is cut.", *earlier.notices)
            unlisted += 0 if is_complete else earlier.unlisted
        is_complete |= any(is_copy(run, job) for job in earlier.jobs.values())
    if oldest > 2 or (oldest == 2 and is_complete):
        notices += (f"Not all attempts before attempt {oldest} were read.",)
    return Listing(jobs, raw, unlisted, notices)


class OwnJob(Struct, frozen=True):
    """How to recognise the job that we run in. Not every edition of GitHub tells us its id."""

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
    """Adds our job to a list that lags and lacks it."""
    if own and own.id and own.id not in listing.jobs:
        with suppress(GitHubError, ValueError):
            raw = api.get(f"{actions}/jobs/{own.id}", Raw)
            job = decode(raw, JobPayload)
            if job.run_id == run.id and job.run_attempt in (None, run.run_attempt):
                jobs, raws = listing.jobs | {job.id: job}, listing.raw | {job.id: raw}
                return structs.replace(listing, jobs=jobs, raw=raws, unlisted=max(listing.unlisted - 1, 0))
    return listing


def without_own(listing: Listing, own: JobPayload | None) -> list[JobPayload]:
    """Also drops its executions in earlier attempts. They are known by name, if that is unique."""
    others = [job for job in listing.jobs.values() if job is not own]
    if own is None or any(job.name == own.name and job.run_attempt == own.run_attempt for job in others):
        return others
    ended = {job.run_attempt: job.completed_at for job in others if job.name == own.name}
    names_now = {job.name for job in others if job.run_attempt == own.run_attempt}

    def waits_for_us(job: JobPayload) -> bool:
        """Such a job is not listed in this attempt yet, and its old result is about to be replaced."""
        end = ended.get(job.run_attempt)
        return bool(end and job.created_at and job.started_at and end <= min(job.created_at, job.started_at))

    return [
        job for job in others if job.name != own.name and (job.name in names_now or not waits_for_us(job))
    ]


class _Page(Struct, frozen=True):
    content: JobsPage
    size: int
    has_next: bool


class _Lister:
    def __init__(self, api: Api, path: str, params: Params) -> None:
        self._api, self._path, self._params = api, path, params
        self._size = PAGE_SIZE

    def read(self, essential: bool, limit: int) -> Listing:
        first = self._page(0, PAGE_SIZE, essential)
        pages, total, size = [first.content], first.content.total_count, first.size
        notices = [f"At most {MAX_JOBS:,} jobs of a run are listed."] if total > limit else []
        if len(first.content.jobs) < size:  # It is the last page, or this server's pages are smaller.
            size, total = len(first.content.jobs) or 1, total * first.has_next
        end = min(max(total, size + first.has_next), limit)
        wanted = _spans(size, end, size)
        while wanted:
            results = try_each(lambda span: self._page(*span, essential=False), wanted, _THREADS)
            rest = []
            for (offset, asked), page in zip(wanted, results, strict=True):
                if isinstance(page, GitHubError):
                    notices.append(str(page))
                    continue
                pages.append(page.content)
                after = offset + page.size
                rest += _spans(after, min(offset + asked, end), page.size)
                if page.has_next and page.content.jobs and end <= after < limit:  # The count was too low.
                    rest.append((after, page.size))
            wanted = rest
        try:
            return merge_pages(pages, tuple(dict.fromkeys(notices)))
        except msgspec.DecodeError as error:
            raise GitHubError(f"GitHub listed a job of an unknown shape: {clean_line(str(error))}.") from None

    def _page(self, offset: int, largest: int, essential: bool) -> _Page:
        """The page that begins at this offset. It shrinks when GitHub cannot make it."""

        def attempt() -> _Page:
            size = self._size if largest % self._size == 0 else largest
            params = {**self._params, "per_page": size, "page": offset // size + 1}
            try:
                content, following = self._api.get_once(self._path, JobsPage, params, essential)
            except Transient as error:
                if error.retry_after is None:
                    self._size = min(self._size, _SMALLER_PAGE.get(size, PAGE_SIZE))
                raise
            return _Page(content, size, following is not None)

        return self._api.retry(attempt, essential)


def _spans(start: int, end: int, size: int) -> list[tuple[int, int]]:
    return [(offset, size) for offset in range(start, end, size)]


def _of_attempt(listing: Listing, attempt: int) -> Listing:
    """Fills in `run_attempt`, which GitHub may leave out."""
    jobs, raw = dict(listing.jobs), dict(listing.raw)
    for job in listing.jobs.values():
        if job.run_attempt is None:
            jobs[job.id] = structs.replace(job, run_attempt=attempt)
            raw[job.id] = Raw(json.encode(decode(raw[job.id], dict) | {"run_attempt": attempt}))
    return structs.replace(listing, jobs=jobs, raw=raw)
