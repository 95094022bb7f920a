"""Lists a run's jobs. The list may be long, slow, lagging or shifting, and whatever it lacks is counted."""

import msgspec

from bot.github.api import Api, Params
from bot.github.attempts import is_copy
from bot.github.errors import Denied, GitHubError, Transient
from bot.github.listing import MAX_JOBS, Listing, merge_pages
from bot.github.payloads import JobsPage, RunPayload
from bot.github.threads import try_each
from bot.text import clean_line

MAX_EARLIER_ATTEMPTS = 5
_PAGE_SIZES = (100, 50, 25)  # Each divides the one before, so offsets stay aligned.
_THREADS = 6  # Pages are slow to make, and GitHub limits the time that it spends on us.


def list_attempt(api: Api, run_path: str, attempt: int, essential: bool, limit: int = MAX_JOBS) -> Listing:
    """Raises only if not even the first page can be had."""
    try:
        return _Lister(api, f"{run_path}/attempts/{attempt}/jobs", {}).read(essential, limit)
    except Denied as error:
        if error.status != 404:
            raise
    return _Lister(api, f"{run_path}/jobs", {"filter": "all"}).read(essential, limit)


def with_earlier_attempts(api: Api, run_path: str, run: RunPayload, newest: Listing) -> Listing:
    jobs, raw, unlisted, notices = newest.jobs, newest.raw, newest.unlisted, newest.notices
    # Without copies, the list may hold only the jobs that ran again. The verdict needs the others too.
    stands_alone = any(is_copy(run, job) for job in jobs.values())
    for attempt in range(run.run_attempt - 1, 0, -1)[:MAX_EARLIER_ATTEMPTS]:
        try:
            earlier = list_attempt(api, run_path, attempt, essential=False, limit=MAX_JOBS - len(jobs))
        except GitHubError as error:
            notices += (f"The jobs of attempt {attempt} were not listed. {error}",)
            return Listing(jobs, raw, unlisted or int(not stands_alone), notices)
        jobs, raw = earlier.jobs | jobs, earlier.raw | raw
        if earlier.unlisted:
            notices += (f"The job list of attempt {attempt} is cut.", *earlier.notices)
            unlisted += 0 if stands_alone else earlier.unlisted
        stands_alone |= any(is_copy(run, job) for job in earlier.jobs.values())
    if run.run_attempt - 1 > MAX_EARLIER_ATTEMPTS:
        notices += (f"Attempts before attempt {run.run_attempt - MAX_EARLIER_ATTEMPTS} were not read.",)
    return Listing(jobs, raw, unlisted, notices)


class _Lister:
    def __init__(self, api: Api, path: str, params: Params) -> None:
        self._api, self._path, self._params = api, path, params
        self._size = _PAGE_SIZES[0]

    def read(self, essential: bool, limit: int) -> Listing:
        first, size = self._page(0, _PAGE_SIZES[0], essential)
        pages = [first]
        notices = [f"At most {MAX_JOBS:,} jobs of a run are listed."] if first.total_count > limit else []
        wanted = _spans(size, min(first.total_count, limit), size)
        while wanted:
            results = try_each(lambda span: self._page(*span, essential=False), wanted, _THREADS)
            rest = []
            for (offset, asked), result in zip(wanted, results, strict=True):
                if isinstance(result, GitHubError):
                    notices.append(str(result))
                else:
                    page, size = result
                    pages.append(page)
                    rest += _spans(offset + size, min(offset + asked, first.total_count), size)
            wanted = rest
        try:
            return merge_pages(pages, tuple(dict.fromkeys(notices)))
        except msgspec.DecodeError as error:
            raise GitHubError(f"GitHub listed a job of an unknown shape: {clean_line(str(error))}.") from None

    def _page(self, offset: int, largest: int, essential: bool) -> tuple[JobsPage, int]:
        """The page that begins at this offset, and its size, which shrinks when GitHub cannot make it."""

        def attempt() -> tuple[JobsPage, int]:
            size = min(self._size, largest)
            params = {**self._params, "per_page": size, "page": offset // size + 1}
            try:
                return self._api.get_once(self._path, JobsPage, params, essential)[0], size
            except Transient as error:
                if (error.status or 0) >= 500:
                    self._size = min(self._size, max(size // 2, _PAGE_SIZES[-1]))
                raise

        return self._api.retry(attempt, essential)


def _spans(start: int, end: int, size: int) -> list[tuple[int, int]]:
    return [(offset, size) for offset in range(start, end, size)]
