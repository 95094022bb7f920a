"""The fetch stage: everything that a report is made from, in order of importance.

Requests can run out at any point. A part that cannot be had costs a notice, and not the report.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from bot.app.scope import has_failure, in_scope, jobs_with_errors, logs_to_read
from bot.app.settings import Options
from bot.github.errors import GitHubError
from bot.logs.scanner import scan
from bot.model.log import Log
from bot.model.result import File
from bot.model.run import Job, PullRequest, Run
from bot.model.source import Fetched, Source

if TYPE_CHECKING:  # Its libraries load only when GitHub is asked.
    from bot.app.plan import Plan


class Subject(Struct, frozen=True):
    """A run to report on."""

    source: Source
    # The source's run, with whatever the caller knows besides, such as our own job.
    run: Run
    files: tuple[File, ...] = ()
    # The base, if the user named one or wants none. None lets the plan look for it.
    base: Sequence[Source] | None = ()


class FetchedRun(Struct, frozen=True):
    source: Source
    run: Run  # In scope. Its notices include those on its logs and files.
    logs: Mapping[int, Log] = {}  # By job id.
    pending: tuple[Job, ...] = ()  # Their logs are still to be downloaded.
    files: tuple[File, ...] = ()


class Evidence(Struct, frozen=True):
    runs: Sequence[FetchedRun]  # Of the head commit.
    earlier: Sequence[FetchedRun]  # Of the base branch. Each workflow's are newest first.
    pull: PullRequest | None
    notices: Sequence[str]


def fetch(
    subjects: Sequence[Subject], options: Options, plan: "Plan | None" = None, pull: PullRequest | None = None
) -> Evidence:
    """Without a plan, nothing is asked of GitHub."""
    notices: list[str] = []

    @contextmanager
    def optional(loss: str) -> Iterator[None]:
        try:
            yield
        except GitHubError as error:
            notices.append(f"{loss} {error}")

    # The logs that may show the change's errors.
    heads = [replace(_read(s.source, s.run, options), files=s.files) for s in subjects]
    heads = [_download_errors(head, plan) for head in heads]

    # The base, the changed files and the artifacts.
    found: list[Sequence[Source]] = []
    for subject, head in zip(subjects, heads, strict=True):
        found.append(subject.base or ())
        if plan and subject.base is None:
            with optional("Nothing was compared with the base."):
                base, older = plan.open_base(head.run, pull)
                found[-1] = [base] if base else []
                notices += older.notices
    if plan and pull and (failed := next((h.run for h in heads if has_failure(h.run)), None)):
        with optional("The pull request's changed files are unknown."):
            pull = plan.with_changed_files(failed.repository or "", pull)
    if plan and options.artifacts:
        heads = [_with_artifacts(head, plan) for head in heads]

    # The logs that may show the base's errors.
    bases = [_download_errors(_read(s, s.run, options), plan) for sources in found for s in sources]

    # All other logs, for their tests and times.
    heads = [_download(head, head.pending, plan) for head in heads]
    bases = [_download(base, base.pending, plan) for base in bases]
    notices += [f"On the base: {notice}" for base in bases for notice in base.run.notices]
    return Evidence(heads, bases, pull, notices)


def _read(source: Source, run: Run, options: Options) -> FetchedRun:
    """With the logs that cost no request of their own."""
    run = in_scope(run, options)
    fetched = source.read_logs(logs_to_read(run, options.logs), _scan)
    return _with_logs(FetchedRun(source, run), fetched, fetched.pending)


def _download_errors(fetched: FetchedRun, plan: "Plan | None") -> FetchedRun:
    ids = {job.id for job in jobs_with_errors(fetched.run)}
    return _download(fetched, [job for job in fetched.pending if job.id in ids], plan)


def _download(fetched: FetchedRun, jobs: Sequence[Job], plan: "Plan | None") -> FetchedRun:
    if not (plan and jobs):
        return fetched
    ids = {job.id for job in jobs}
    pending = tuple(job for job in fetched.pending if job.id not in ids)
    return _with_logs(fetched, plan.download_logs(fetched.run, jobs, _scan), pending)


def _with_logs(fetched: FetchedRun, new: Fetched[Log], pending: tuple[Job, ...]) -> FetchedRun:
    logs = {**fetched.logs, **new.read, **new.parsed, **{job: Log(why) for job, why in new.missing.items()}}
    return replace(fetched, run=fetched.run.with_notices(*new.notices), logs=logs, pending=pending)


def _with_artifacts(head: FetchedRun, plan: "Plan") -> FetchedRun:
    logs, notices = plan.read_artifacts(head.run)
    files = (File(path, log) for path, log in logs.items())
    return replace(head, run=head.run.with_notices(*notices), files=(*head.files, *files))


def _scan(_: Job, chunks: Iterator[bytes]) -> Log:
    return scan(chunks)
