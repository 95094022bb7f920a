"""A run kept in a folder as GitHub's own payloads.

run.json                     the run; without it, the jobs say what they can
jobs.json                    a list-jobs response, or its pages in an array or one after another
logs/<job id>.log            or .log.gz
annotations/<job id>.json    optional
workflows/<file name>        optional: the workflow file that ran, and those that it calls
"""

import codecs
import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import msgspec

from bot.errors import UserError
from bot.github.convert import to_run, with_annotations
from bot.github.payloads import (
    MAX_JOBS,
    AnnotationPayload,
    JobsPage,
    Listing,
    RepositoryPayload,
    RunPayload,
    decode,
    merge_pages,
)
from bot.masking import MASK, redact
from bot.model.log import Log, LogState
from bot.model.run import MAX_WORKFLOW_BYTES, Job, Status
from bot.model.source import Consume, Fetched
from bot.sources.redaction import redact_json, redact_log
from bot.sources.unpack import as_utf8, file_chunks
from bot.text import clean_line, count

if TYPE_CHECKING:
    from bot.github.runs import GitHubRun

RUN_FILES = ("jobs.json", "run.json")
T = TypeVar("T")

MAX_JSON_BYTES = 256 * 1024 * 1024
_MOST_WORKFLOWS = 200  # A run has at most 51, but a user may copy a whole folder in.
_THREADS = min(os.cpu_count() or 1, 4)
_SAVE_AGAIN = "Save the run again with `ci-verdict save URL DIR`."


class SavedRun:
    def __init__(self, folder: Path | str) -> None:
        self._folder = folder = Path(folder)
        listing = _read_listing(folder / "jobs.json")
        run_file = folder / "run.json"
        payload = _read(run_file, RunPayload) if run_file.exists() else _run_of_jobs(listing)
        annotations = {
            int(file.stem): _read(file, list[AnnotationPayload])
            for file in folder.glob("annotations/*.json")
            if file.stem.isdecimal()
        }
        run = with_annotations(to_run(payload, listing.jobs.values(), listing.unlisted), annotations)
        self.run = msgspec.structs.replace(run, id=run.id or None, workflow_files=_read_workflows(folder))
        self.logs: dict[int, Log] = {}

    def read_logs(self, jobs: Sequence[Job], consume: Consume[T]) -> Fetched[T]:
        read: dict[int, T] = {}

        def read_one(job: Job) -> None:
            if found := saved_log(self._folder, job):
                with _file_errors("read"):
                    read[job.id] = consume(job, as_utf8(file_chunks(found)))

        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(read_one, jobs))
        missing = {job.id: _why_absent(job) for job in jobs if job.id not in read}
        lacking = sum(state is LogState.UNAVAILABLE for state in missing.values())
        logs = "log" if lacking == 1 else "logs"
        notices = (f"The saved run lacks the {logs} of {count(lacking, 'job')}.",) if lacking else ()
        return Fetched({job.id: read[job.id] for job in jobs if job.id in read}, missing, notices=notices)


class JoinedRuns:
    """Saved runs of one workflow and commit, as one source. The first is the run that counts."""

    def __init__(self, saved: Sequence[SavedRun]) -> None:
        self._saved, self.run, self.logs = saved, saved[0].run, saved[0].logs

    def read_logs(self, jobs: Sequence[Job], consume: Consume[T]) -> Fetched[T]:
        joined: Fetched[T] = Fetched({}, {})
        for saved in self._saved:
            ids = {job.id for job in (*saved.run.jobs, *saved.run.earlier_jobs)}
            part = saved.read_logs([job for job in jobs if job.id in ids], consume)
            notices = (*joined.notices, *part.notices)
            joined = Fetched(joined.read | part.read, joined.missing | part.missing, notices=notices)
        return joined


def is_saved_run(folder: Path | str) -> bool:
    return any(Path(folder, part).exists() for part in RUN_FILES)


def saved_runs_in(folder: Path | str) -> list[Path]:
    """The folder itself if it is a saved run, or else those in it, newest first by `created_at`."""
    if is_saved_run(folder):
        return [Path(folder)]
    if not Path(folder).is_dir():
        return []
    with _file_errors("read"):
        found = [each for each in Path(folder).iterdir() if is_saved_run(each)]
    return sorted(found, key=lambda each: (_created_at(each), each.name), reverse=True)


def _created_at(folder: Path) -> float:
    """Without run.json, that of its first job. 0 where it cannot be read."""
    with suppress(UserError):
        if (folder / "run.json").exists() and (created := _read(folder / "run.json", RunPayload).created_at):
            return created.timestamp()
        times = (
            job.created_at or job.started_at for job in _read_listing(folder / "jobs.json").jobs.values()
        )
        return min((time.timestamp() for time in times if time), default=0)
    return 0


def folders_for(folder: Path, run_ids: Sequence[int]) -> list[Path]:
    """A folder in this one for each run. It may hold an earlier copy of them, and nothing else."""
    folders = [folder / str(run_id) for run_id in run_ids]
    with _file_errors("write"):
        if folder.exists() and not set(folder.iterdir()) <= set(folders):
            raise UserError(f"`{folder}` holds something other than these runs. Give a new or empty folder.")
    return folders


def save_payloads(live: "GitHubRun", folder: Path) -> None:
    """All but the logs. Into a new or empty folder, or over an earlier copy of the same run."""

    def save_json(name: str, value: object) -> None:
        _write(folder / name, [redact_json(value)])

    with _file_errors("write"):
        _refuse_other_content(folder, live.payload.id)
    save_json("run.json", live.raw or live.payload)
    jobs = list(live.listing.raw.values())
    save_json("jobs.json", {"total_count": len(jobs) + live.listing.unlisted, "jobs": jobs})
    for job_id, annotations in live.annotations.items():
        save_json(f"annotations/{job_id}.json", annotations)


def save_workflows(files: Mapping[str, str], folder: Path) -> None:
    for name, text in files.items():
        # In YAML, a value that begins with our usual mask would be an alias.
        masked = MASK.join(redact(part).replace(MASK, "MASKED") for part in text.split(MASK))
        _write(folder / "workflows" / name, [masked.encode(errors="replace")])


def save_log(folder: Path, token: str | None, job: Job, chunks: Iterator[bytes]) -> None:
    _write(_log_file(folder, job.id), redact_log(chunks, token))


def saved_log(folder: Path, job: Job) -> Path | None:
    plain = [_log_file(folder, job_id) for job_id in (job.id, job.original_id) if job_id]
    files = (each for file in plain for each in (file, file.with_suffix(".log.gz")))
    return next(filter(Path.is_file, files), None)


def _log_file(folder: Path, job_id: int) -> Path:
    return folder / "logs" / f"{job_id}.log"


def _why_absent(job: Job) -> LogState:
    if not job.started:
        return LogState.NONE
    return LogState.UNREAD if job.status is Status.RUNNING else LogState.UNAVAILABLE


def _read_workflows(folder: Path) -> dict[str, str]:
    """A file that is too large is cut just past the limit, and one that cannot be read is left out."""
    root, files = folder / "workflows", {}
    for file in sorted(filter(Path.is_file, root.rglob("*.y*ml")))[:_MOST_WORKFLOWS]:
        with suppress(OSError), file.open("rb") as opened:
            files[file.relative_to(root).as_posix()] = opened.read(MAX_WORKFLOW_BYTES + 1).decode(
                errors="replace"
            )
    return files


def _read_listing(file: Path) -> Listing:
    if not file.is_file():
        raise UserError(f"`{file.parent}` is not a saved run: it has no jobs.json. {_SAVE_AGAIN}")
    content: JobsPage | list[JobsPage] = _read(file, JobsPage | list[JobsPage])  # type: ignore[arg-type]
    pages = content if isinstance(content, list) else [content]
    if sum(len(page.jobs) for page in pages) > MAX_JOBS:
        raise UserError(f"`{file}` lists more than the limit of {MAX_JOBS:,} jobs. Save fewer attempts.")
    with _json_errors(file):
        return merge_pages(pages)


def _run_of_jobs(listing: Listing) -> RunPayload:
    newest = max(listing.jobs.values(), key=lambda job: job.run_attempt or 1, default=None)
    if newest is None:
        return RunPayload(id=0)
    repository_url, is_job_page, _ = (newest.html_url or "").partition("/actions/runs/")
    repository = RepositoryPayload(
        full_name="/".join(repository_url.split("/")[-2:]), html_url=repository_url
    )
    return RunPayload(
        id=newest.run_id or 0,
        name=newest.workflow_name,
        run_attempt=newest.run_attempt or 1,
        head_branch=newest.head_branch,
        head_sha=newest.head_sha,
        html_url=f"{repository_url}/actions/runs/{newest.run_id}" if is_job_page else None,
        repository=repository if is_job_page else RepositoryPayload(),
    )


def _read(file: Path, into: type[T]) -> T:
    with _file_errors("read"), _json_errors(file):
        if not file.is_file() or file.stat().st_size > MAX_JSON_BYTES:
            raise UserError(f"`{file}` is not a file of at most {MAX_JSON_BYTES >> 20} MiB. {_SAVE_AGAIN}")
        return decode(_as_one_document(b"".join(as_utf8(iter([file.read_bytes()])))), into)


def _as_one_document(data: bytes) -> bytes:
    """`gh api --paginate` prints one page after another. Neither seam can occur inside a JSON string."""
    data = re.sub(rb'\]\s*+\[(?=\s*+\{\s*+"\w)', b",", data.removeprefix(codecs.BOM_UTF8))
    pages, seams = re.subn(rb'\}\s*+\{(?=\s*+"(?:total_count|jobs)")', b"},{", data)
    return b"[%b]" % pages if seams else data


def _refuse_other_content(folder: Path, run_id: int) -> None:
    if not folder.exists() or not any(folder.iterdir()):
        return
    with suppress(UserError):
        if _read(folder / "run.json", RunPayload).id == run_id:
            return
    raise UserError(f"`{folder}` holds something other than this run. Give a new or empty folder.")


def _write(file: Path, chunks: Iterable[bytes]) -> None:
    """All or nothing: half a log would read like that of a runner that died."""
    unfinished = file.with_suffix(".part")
    with _file_errors("write"):
        file.parent.mkdir(parents=True, exist_ok=True)
        try:
            with unfinished.open("wb") as output:
                output.writelines(chunks)
            unfinished.replace(file)
        finally:
            unfinished.unlink(missing_ok=True)


@contextmanager
def _json_errors(file: Path) -> Iterator[None]:
    try:
        yield
    except msgspec.DecodeError as error:
        raise UserError(
            f"`{file}` is not as GitHub writes it: {clean_line(str(error))}. {_SAVE_AGAIN}"
        ) from None


@contextmanager
def _file_errors(verb: str) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        problem = f"Cannot {verb} `{error.filename or 'the saved run'}`: {error.strerror}."
        raise UserError(f"{problem} Check the path, its permissions and the free space.") from None
