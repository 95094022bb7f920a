"""Streams job logs to a consumer: from the run's archive where that saves requests, else one by one."""

import os
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Generic, TypeVar
from zipfile import BadZipFile, ZipFile, ZipInfo

from bot.github import zips
from bot.github.api import Api, try_each
from bot.github.archive import match_logs
from bot.github.errors import Denied, GitHubError, OutOfRequests, Transient
from bot.github.payloads import JobPayload
from bot.model.log import LogState
from bot.model.run import Job, Run, Status
from bot.model.source import Consume, Fetched
from bot.text import count

T = TypeVar("T")
Progress = Callable[[int, int], None]

ARCHIVE_ABOVE = 25  # Logs.
MAX_ARCHIVE_BYTES = 2048 * zips.MIB
MAX_INFLATED_BYTES = 32 * 1024 * zips.MIB

_CONNECTIONS = 32  # They mostly wait for answers. GitHub allows 100.
_STREAMS = 6  # Consumers at once, each with its buffers.
_INFLATERS = min(os.cpu_count() or 1, 4)
_KEPT_FOR_RETRIES = 5
_LATE_LOG_RETRIES = 2
_JUST_FINISHED = timedelta(minutes=2)
_ABSENT: dict[int | None, str] = {404: "GitHub does not have", 410: "GitHub no longer keeps"}
_HALF_OF_THE_QUOTA = "Unless a job failed, its log is fetched only while half of the hourly quota is left."


class LogReader(Generic[T]):
    """Serves one call of `read_logs`."""

    def __init__(
        self, api: Api, repository: str, run: Run, consume: Consume[T], progress: Progress | None
    ) -> None:
        self._api, self._run, self._consume, self._progress = api, run, consume, progress
        self._actions = f"/repos/{repository}/actions"
        self._read: dict[int, T] = {}
        self._errors: dict[int, GitHubError] = {}
        self._notices: list[str] = []
        self._total = 0
        self._has_failure = any(job.status is Status.FAILED for job in run.jobs)
        self._denial: Denied | None = None
        self._lock, self._streams = threading.Lock(), threading.Semaphore(_STREAMS)

    def read_archives(self, jobs: Sequence[Job], listed: Sequence[JobPayload], tried: set[int]) -> None:
        served = _served(jobs)
        self._total = len(served)
        for attempt in sorted({job.attempt for job in served} - tried, reverse=True):
            wanted = [job for job in served if job.attempt == attempt]
            finished = attempt < self._run.attempt or self._run.status is not Status.RUNNING
            if finished and len(wanted) > ARCHIVE_ABOVE:
                tried.add(attempt)
                namesakes = [job for job in listed if (job.run_attempt or attempt) == attempt]
                self._read_archive(attempt, wanted, namesakes)

    def read_rest(self, jobs: Sequence[Job], thrifty: bool) -> Fetched[T]:
        if thrifty:
            jobs = [job for job in jobs if job.id in self._read or self._may_show_an_error(job)]
        served = _served(jobs)
        affordable = self._affordable([job for job in served if job.id not in self._read])
        try_each(self._read_by_id, affordable, _CONNECTIONS)
        errors = [self._errors[job.id] for job in served if job.started and job.id in self._errors]
        return Fetched(
            read={job.id: self._read[job.id] for job in jobs if job.id in self._read},
            missing={job.id: self._state(job) for job in jobs if job.id not in self._read},
            notices=(*self._notices, *_explain(errors)),
        )

    def _may_show_an_error(self, job: Job) -> bool:
        return job.status is Status.FAILED or (job.status is Status.CANCELLED and self._has_failure)

    def _state(self, job: Job) -> LogState:
        if not job.started:
            return LogState.NONE
        asked = job.id in self._errors and not isinstance(self._errors[job.id], OutOfRequests)
        return LogState.UNAVAILABLE if asked else LogState.UNREAD

    def _finished_one(self) -> None:
        if self._progress:
            with self._lock:
                self._progress(len(self._read) + len(self._errors), self._total)

    def _read_archive(self, attempt: int, jobs: Sequence[Job], listed: Sequence[JobPayload]) -> None:
        """Whatever goes wrong here, the logs can still be fetched by id."""
        path = f"{self._actions}/runs/{self._run.id}/attempts/{attempt}/logs"
        try:
            with TemporaryDirectory() as folder:
                file, seconds = Path(folder, "logs.zip"), self._api.timeouts.archive
                keep = partial(zips.spool, path=file, max_bytes=MAX_ARCHIVE_BYTES, seconds=seconds)
                self._api.retry(partial(self._api.download_once, path, keep), attempts=1)
                with zips.open_zip(file) as archive:
                    entries = match_logs(archive, listed)
                    found = [
                        (job, entry) for job in jobs if (entry := entries.get(job.original_id or job.id))
                    ]
                    zips.check_size(sum(entry.file_size for _, entry in found), MAX_INFLATED_BYTES)
                    try_each(lambda pair: self._read_entry(archive, *pair), found, _INFLATERS)
        except zips.TooLarge as error:
            self._notices.append(f"The log archive was not used. {error}")
        except (GitHubError, BadZipFile, OSError):
            return

    def _read_entry(self, archive: ZipFile, job: Job, entry: ZipInfo) -> None:
        with suppress(BadZipFile):
            self._read[job.id] = self._consume(job, zips.read(archive, entry))
            self._finished_one()

    def _affordable(self, jobs: Sequence[Job]) -> list[Job]:
        """Decided beforehand, so that a race between threads cannot cost a failed job its log."""
        budget = self._api.budget
        failed = [job for job in jobs if self._may_show_an_error(job)]
        others = [job for job in jobs if not self._may_show_an_error(job)]
        by_budget = max(budget.spare - len(failed) - min(len(failed), _KEPT_FOR_RETRIES), 0)
        by_quota = max(budget.above_half - len(failed), 0)
        reason = OutOfRequests(_HALF_OF_THE_QUOTA) if by_quota < by_budget else budget.exhausted()
        self._errors |= {job.id: budget.exhausted() for job in failed[budget.spare :]}
        self._errors |= {job.id: reason for job in others[min(by_budget, by_quota) :]}
        self._finished_one()
        return [job for job in jobs if job.id not in self._errors]

    def _read_by_id(self, job: Job) -> None:
        try:
            self._read[job.id] = self._download(job)
        except GitHubError as error:
            if isinstance(error, Denied) and error.status == 403:
                self._denial = error
            self._errors[job.id] = type(error)(str(error), error.status)  # Without the frames and buffers.
        self._finished_one()

    def _download(self, job: Job) -> T:
        # After a 404, a copy's log may be under the original's id, and a fresh log may be on its way.
        ids = [job.id, job.original_id] if job.original_id else [job.id] * (1 + self._late_retries(job))

        def consume(chunks: Iterator[bytes]) -> T:
            start = next(chunks, b"")  # A connection that stalls or drips must not hold up the others.
            with self._streams:
                return self._consume(job, chain([start], chunks))

        def attempt() -> T:
            if self._denial and not self._read:
                raise Denied(str(self._denial), self._denial.status)
            try:
                return self._api.download_once(f"{self._actions}/jobs/{ids[0]}/logs", consume)
            except GitHubError as error:
                if error.status == 404 and len(ids) > 1:
                    del ids[0]
                    raise Transient(str(error), error.status) from None
                raise

        return self._api.retry(attempt)

    def _late_retries(self, job: Job) -> int:
        recent = job.completed_at is not None and datetime.now(UTC) - job.completed_at < _JUST_FINISHED
        return _LATE_LOG_RETRIES if job.started and (recent or self._run.status is Status.RUNNING) else 0


def _served(jobs: Sequence[Job]) -> list[Job]:
    """A failed job is asked about even if GitHub names no runner for it."""
    return [j for j in jobs if j.status is Status.FAILED or (j.started and j.status is not Status.RUNNING)]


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
