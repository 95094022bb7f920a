"""The fetch stage for many runs: their jobs first, then failed jobs' logs, and then a share of the others."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from msgspec import Struct
from msgspec.structs import replace

from bot.app.fetch import FetchedRun, log_parser, with_logs
from bot.app.scope import in_scope, logs_to_read
from bot.app.settings import HistoryOptions
from bot.errors import UserError
from bot.github.urls import WorkflowLink
from bot.logs.scanner import scan
from bot.logs.user_patterns import ErrorPatterns
from bot.model.log import Log
from bot.model.run import Job, Status
from bot.model.source import Fetched, Source
from bot.text import count

if TYPE_CHECKING:  # Its libraries load only when GitHub is asked.
    from bot.app.plan import Plan

Track = Callable[[Sequence[Any], str], Iterable[Any]]  # Shows the progress of a loop.

_RUNS_AT_ONCE = 8
# Logs of jobs that did not fail are most of the bytes, and add only retries and a cancelled job's errors.
_BYTES_OF_OTHER_LOGS = 200_000_000
_BYTES_FOR_A_LOG = 100_000  # Added to each, since even a short log takes time to fetch.


class Opened(Struct, frozen=True):
    sources: Sequence[Source]  # Newest first, and at least one.
    unread: Sequence[UserError] = ()  # Why, for each run that could not be opened.
    notices: Sequence[str] = ()


def open_workflow(plan: "Plan", link: WorkflowLink, options: HistoryOptions, track: Track) -> Opened:
    """When the requests run out, it is the older runs that go unread."""
    listed = plan.list_runs(link, options.branch, options.runs)
    batches = [listed[:1], *(listed[n : n + _RUNS_AT_ONCE] for n in range(1, len(listed), _RUNS_AT_ONCE))]
    with plan.for_job_lists():
        results = [
            result
            for batch in track(batches, "Listing jobs")
            for result in plan.open_past(link.repository, batch)
        ]
    unread = [each for each in results if isinstance(each, UserError)]
    if len(unread) == len(results):
        raise unread[0]
    return Opened([each for each in results if not isinstance(each, UserError)], unread)


def fetch_history(
    opened: Opened, options: HistoryOptions, plan: "Plan | None", track: Track
) -> tuple[list[FetchedRun], list[str]]:
    """The runs, newest first, and notices."""
    reader = _Reader(options, plan)
    runs = [FetchedRun(s, in_scope(s.run, options), log_parser(options), s.logs) for s in opened.sources]
    runs[1:] = map(_without_needless_files, runs[1:])
    if plan:
        runs[0] = replace(runs[0], run=plan.with_workflow_files(runs[0].source, runs[0].run, None))
    if options.logs != "none":
        runs = [reader.with_logs(run, failed=True) for run in track(runs, "Reading failed jobs' logs")]
    if options.logs == "auto":
        runs = [reader.with_logs(run, failed=False) for run in track(runs, "Reading other logs")]
    notices = [f"{count(len(opened.unread), 'run')} could not be read. {e}" for e in opened.unread[:1]]
    return runs, [*notices, *opened.notices, *_merged_notices(runs), *reader.notices]


def _without_needless_files(fetched: FetchedRun) -> FetchedRun:
    """Workflow files are slow to match. In an older run, they only tell a failure from its consequences."""
    if all(job.status is Status.PASSED for job in (*fetched.run.jobs, *fetched.run.earlier_jobs)):
        return replace(fetched, run=replace(fetched.run, workflow_files={}))
    return fetched


class _Reader:
    def __init__(self, options: HistoryOptions, plan: "Plan | None") -> None:
        self._options, self._plan = options, plan
        self._other_bytes = 0  # In the logs of jobs that did not fail.
        self.notices: tuple[str, ...] = ()

    def with_logs(self, fetched: FetchedRun, failed: bool) -> FetchedRun:
        """Reads the logs of its failed jobs, or else of all the others."""
        jobs = [
            job
            for job in logs_to_read(fetched.run, "auto")
            if (job.status is Status.FAILED) is failed and job.id not in fetched.logs
        ]
        if not jobs:
            return fetched
        if not (failed or self._options.all_logs) and self._other_bytes > _BYTES_OF_OTHER_LOGS:
            self.notices = ("Only the newest runs had all their logs read. Add --all-logs for the others.",)
            return fetched
        parse = partial(_scan_and_measure, self._options.error_patterns)
        if self._plan:
            new = self._plan.read_logs(fetched.source, jobs, parse)
        else:  # The report counts the logs that a folder lacks, over all runs.
            new = replace(fetched.source.read_logs(jobs, parse), notices=())
        if not failed:
            self._other_bytes += sum(size + _BYTES_FOR_A_LOG for _, size in new.read.values())
        logs = {job: log for job, (log, _) in new.read.items()}
        return with_logs(fetched, Fetched(logs, new.missing, notices=new.notices), pending=())


def _scan_and_measure(patterns: ErrorPatterns, _: Job, chunks: Iterator[bytes]) -> tuple[Log, int]:
    """The log and its bytes. It keeps no state, since it may run in a worker."""
    size = 0

    def counted() -> Iterator[bytes]:
        nonlocal size
        for chunk in chunks:
            size += len(chunk)
            yield chunk

    return scan(counted(), patterns), size


def _merged_notices(runs: Sequence[FetchedRun]) -> Iterator[str]:
    """The runs' own notices. Those that differ only in numbers and plurals are given once."""
    alike: dict[str, dict[int, str]] = defaultdict(dict)
    for number, fetched in enumerate(runs):
        for notice in (*fetched.run.notices, *(n for log in fetched.logs.values() for n in log.notices)):
            alike[re.sub(r"\d[\d,]*|s\b|\b(?:was|were|it|them)\b", "", notice)].setdefault(number, notice)
    for notices in alike.values():
        (number, notice), *others = notices.items()
        where = f"In run {runs[number].run.id or number + 1}"
        where += f", and likewise in {count(len(others), 'other')}" if others else ""
        yield f"{where}: {notice}" if len(runs) > 1 else notice
