"""Streams job logs to a consumer: from the run's archive where that saves requests, else one by one."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, TypeVar
from zipfile import BadZipFile

from bot.github import zips
from bot.github.api import Api, try_each
from bot.github.archive import match_logs, read_entries
from bot.github.errors import Denied, GitHubError, OutOfRequests, Transient
from bot.github.payloads import JobPayload
from bot.model.log import LogState
from bot.model.run import Job, Run, Status
from bot.model.source import Consume, Fetched
from bot.text import count
from bot.workers import read_in_batches

T = TypeVar("T")
Progress = Callable[[int, int], None]

ARCHIVE_ABOVE = 25  # Logs.
WORKERS_ABOVE = 100 * zips.MIB  # Less is read sooner than a worker starts.
MAX_ARCHIVE_BYTES = 2048 * zips.MIB
MAX_INFLATED_BYTES = 32 * 1024 * zips.MIB

_CONNECTIONS = 32  # They mostly wait for answers. GitHub allows 100.
_STREAMS = 6  # Consumers at once, each with its buffers.
_LATE_LOG_RETRIES = 2
_JUST_FINISHED = timedelta(minutes=2)
_ABSENT: dict[int | None, str] = {404: "GitHub does not have", 410: "GitHub no longer keeps"}

logger = logging.getLogger(__name__)


def read_archives(
    api: Api,
    run_path: str,
    run: Run,
    listed: Sequence[JobPayload],
    jobs: Sequence[Job],
    consume: Consume[T],
    progress: Progress | None,
    archive_above: int,
) -> Fetched[T]:
    """Tries the archive of each finished attempt that has many of these jobs. The rest are left pending."""
    served = [job for job in jobs if _may_have_a_log(job)]
    read: dict[int, T] = {}
    notices = []
    advance, ids = _counter(progress, len(served)), {job.id for job in listed}

    def read_archive(attempt: int, wanted: Sequence[Job]) -> None:
        with TemporaryDirectory() as folder:
            file = Path(folder, "logs.zip")
            keep = partial(zips.spool, path=file, max_bytes=MAX_ARCHIVE_BYTES, seconds=api.timeouts.archive)
            api.retry(partial(api.download_once, f"{run_path}/attempts/{attempt}/logs", keep), attempts=1)
            with zips.open_zip(file) as archive:
                entries = match_logs(archive, [j for j in listed if (j.run_attempt or attempt) == attempt])
            found = [(job, entry) for job in wanted if (entry := entries.get(job.original_id or job.id))]
            size = sum(entry.file_size for _, entry in found)
            zips.check_size(size, MAX_INFLATED_BYTES)
            read_some = partial(read_entries, file, consume)
            for job, result in (
                read_in_batches(read_some, found) if size > WORKERS_ABOVE else read_some(found)
            ):
                read[job] = result
                advance()

    for attempt in sorted({job.attempt for job in served}, reverse=True):
        wanted = [job for job in served if job.attempt == attempt and job.id in ids]
        if len(wanted) > archive_above and (attempt < run.attempt or run.status is not Status.RUNNING):
            try:
                read_archive(attempt, wanted)
            except zips.TooLarge as error:
                notices.append(f"The log archive was not used. {error}")
            except (GitHubError, BadZipFile, OSError) as error:
                logger.debug("The log archive of attempt %d was not read: %s", attempt, error)
    return Fetched(
        read={job.id: read[job.id] for job in served if job.id in read},
        missing={
            j.id: LogState.UNREAD if j.started else LogState.NONE for j in jobs if not _may_have_a_log(j)
        },
        pending=tuple(job for job in served if job.id not in read),
        notices=tuple(notices),
    )


def download_logs(
    api: Api,
    run: Run,
    jobs: Sequence[Job],
    consume: Consume[T],
    refused: Mapping[int, OutOfRequests],
    progress: Progress | None,
) -> Fetched[T]:
    """One request for each job, except for those that the plan `refused`."""
    wanted = [job for job in jobs if job.id not in refused]
    downloader = _Downloader(api, run, consume, _counter(progress, len(wanted)))
    try_each(downloader.read, wanted, _CONNECTIONS)
    errors = {**downloader.errors, **refused}
    return Fetched(
        read={job.id: downloader.logs[job.id] for job in jobs if job.id not in errors},
        missing={job.id: _state(job, errors[job.id]) for job in jobs if job.id in errors},
        notices=tuple(_explain([errors[job.id] for job in jobs if job.started and job.id in errors])),
    )


class _Downloader(Generic[T]):
    def __init__(self, api: Api, run: Run, consume: Consume[T], advance: Callable[[], None]) -> None:
        self._api, self._run, self._consume, self._advance = api, run, consume, advance
        self.logs: dict[int, T] = {}
        self.errors: dict[int, GitHubError] = {}
        self._denial: Denied | None = None
        self._streams = threading.Semaphore(_STREAMS)

    def read(self, job: Job) -> None:
        try:
            self.logs[job.id] = self._download(job)
        except GitHubError as error:
            if isinstance(error, Denied) and error.status == 403:
                self._denial = error
            self.errors[job.id] = type(error)(str(error), error.status)  # Without the frames and buffers.
        self._advance()

    def _download(self, job: Job) -> T:
        # After a 404, a copy's log may be under the original's id, and a fresh log may be on its way.
        ids = [job.id, job.original_id] if job.original_id else [job.id] * (1 + self._late_retries(job))

        def consume(chunks: Iterator[bytes]) -> T:
            start = next(chunks, b"")  # A connection that stalls or drips must not hold up the others.
            with self._streams:
                return self._consume(job, chain([start], chunks))

        def attempt() -> T:
            if self._denial and not self.logs:  # The token may read no log, so there is no use in asking.
                raise Denied(str(self._denial), self._denial.status)
            try:
                path = f"/repos/{self._run.repository}/actions/jobs/{ids[0]}/logs"
                return self._api.download_once(path, consume)
            except GitHubError as error:
                if error.status == 404 and len(ids) > 1:
                    del ids[0]
                    raise Transient(str(error), error.status) from None
                raise

        return self._api.retry(attempt)

    def _late_retries(self, job: Job) -> int:
        recent = job.completed_at is not None and datetime.now(UTC) - job.completed_at < _JUST_FINISHED
        return _LATE_LOG_RETRIES if job.started and (recent or self._run.status is Status.RUNNING) else 0


def _may_have_a_log(job: Job) -> bool:
    """A failed job is asked about even if GitHub names no runner for it."""
    return job.status is Status.FAILED or (job.started and job.status is not Status.RUNNING)


def _state(job: Job, error: GitHubError) -> LogState:
    if not job.started:
        return LogState.NONE
    return LogState.UNREAD if isinstance(error, OutOfRequests) else LogState.UNAVAILABLE


def _counter(progress: Progress | None, total: int) -> Callable[[], None]:
    """A function that any thread calls when it has finished one log."""
    lock, done = threading.Lock(), iter(range(1, total + 1))

    def advance() -> None:
        if progress:
            with lock:
                progress(next(done), total)

    return advance


def _explain(errors: Sequence[GitHubError]) -> list[str]:
    """One notice for each kind of reason."""
    kinds: defaultdict[object, list[GitHubError]] = defaultdict(list)
    for error in errors:
        kinds[error.status if error.status in _ABSENT else type(error)].append(error)
    return [_notice(len(same), same[0]) for same in kinds.values()]


def _notice(jobs: int, error: GitHubError) -> str:
    logs, were, them = ("log", "was", "it") if jobs == 1 else ("logs", "were", "them")
    reason = f"{_ABSENT[error.status]} {them}." if error.status in _ABSENT else error
    return f"The {logs} of {count(jobs, 'job')} {were} not read. {reason}"
