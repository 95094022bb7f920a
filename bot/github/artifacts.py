"""Downloads a run's artifacts. Whoever opened the pull request chose their names and content."""

import re
import shutil
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Lock
from zipfile import BadZipFile, ZipFile

from msgspec import Struct

from bot.github import zips
from bot.github.api import Api, try_each
from bot.github.errors import GitHubError, Transient
from bot.github.payloads import Moment
from bot.model.run import Job, Run
from bot.text import clean_line, count, matches_glob

MAX_ARTIFACT_BYTES = 512 * zips.MIB
MAX_TOTAL_BYTES = 4096 * zips.MIB  # Of all artifacts, once unpacked.
MAX_TOTAL_FILES = 20_000
_MAX_DEPTH = 50
_THREADS = 8
_NAMED_PROBLEMS = 3
_WORD = re.compile(r"[a-z]+|\d+")
_UNSAFE_PART = re.compile(r"\.{0,2}|[A-Za-z]:.*")


class _Artifact(Struct, frozen=True):
    id: int
    name: str
    size_in_bytes: int = 0
    expired: bool = False
    created_at: Moment | None = None


class _Page(Struct, frozen=True):
    artifacts: list[_Artifact]


def download_artifacts(
    api: Api, repository: str, run: Run, globs: Sequence[str], into: Path
) -> tuple[list[Path], list[str]]:
    """The files, at `into/<artifact name>/<path>`, and notices on what was left out."""
    actions = f"/repos/{repository}/actions"
    try:
        listed = [
            each for page in api.pages(f"{actions}/runs/{run.id}/artifacts", _Page) for each in page.artifacts
        ]
    except GitHubError as error:
        return [], [f"The artifacts were not listed. {error}"]
    # Earlier attempts' artifacts stay listed under the same names.
    newest = {each.name: each for each in sorted(listed, key=_by_name_and_age)}
    matching = [each for name, each in newest.items() if any(matches_glob(name, glob) for glob in globs)]
    wanted = _without_stale(matching, run)
    results = try_each(_Downloader(api, actions, into).fetch, wanted, _THREADS)
    problems = [
        f"The artifact `{clean_line(artifact.name)}` was not read. {result}"
        for artifact, result in zip(wanted, results, strict=True)
        if isinstance(result, GitHubError)
    ]
    if len(problems) > _NAMED_PROBLEMS:
        problems[_NAMED_PROBLEMS:] = [
            f"{count(len(problems) - _NAMED_PROBLEMS, 'more artifact')} went unread."
        ]
    unmatched = [glob for glob in globs if not any(matches_glob(name, glob) for name in newest)]
    notices = [f"No artifact of this run matches `{clean_line(glob)}`." for glob in unmatched]
    if stale := len(matching) - len(wanted):
        notices.append(f"Left out: {count(stale, 'artifact')} from before a job was re-run.")
    return [file for result in results if isinstance(result, list) for file in result], notices + problems


def _by_name_and_age(artifact: _Artifact) -> tuple[str, float, int]:
    """Ids do not follow time."""
    return artifact.name, artifact.created_at.timestamp() if artifact.created_at else 0, artifact.id


def _without_stale(artifacts: list[_Artifact], run: Run) -> list[_Artifact]:
    """Drops those uploaded by an execution that a re-run replaced. GitHub does not name the uploader."""
    if not (run.earlier_jobs and (rerun_at := run.started_at)):
        return artifacts
    replaced = {job.id for job in run.earlier_jobs}
    uploaded_again = any(each.created_at and each.created_at >= rerun_at for each in artifacts)

    def is_stale(artifact: _Artifact) -> bool:
        by_replaced = [job.id in replaced for job in _likely_uploaders(artifact, run)]
        # Where it could be either, a re-run that uploaded nothing has probably left its old results.
        return any(by_replaced) and (all(by_replaced) or not uploaded_again)

    return [each for each in artifacts if (each.created_at or rerun_at) >= rerun_at or not is_stale(each)]


def _likely_uploaders(artifact: _Artifact, run: Run) -> list[Job]:
    """Of the jobs that had started: those still running at the time, and then those named most like it."""
    words, at = set(_WORD.findall(artifact.name.lower())), artifact.created_at
    scores = [
        ((at <= (job.completed_at or at), len(words.intersection(_WORD.findall(job.name.lower())))), job)
        for job in (*run.jobs, *run.earlier_jobs)
        if at and job.started and job.started_at and job.started_at <= at
    ]
    best = max((score for score, _ in scores), default=None)
    return [job for score, job in scores if score == best]


class _Downloader:
    def __init__(self, api: Api, actions: str, into: Path) -> None:
        self._api, self._actions, self._into = api, actions, into
        self._bytes = self._files = 0
        self._lock = Lock()

    def fetch(self, artifact: _Artifact) -> list[Path]:
        if artifact.expired:
            raise GitHubError("It has expired.")
        zips.check_size(artifact.size_in_bytes, MAX_ARTIFACT_BYTES)
        try:
            with TemporaryDirectory() as scratch:
                return self._api.retry(partial(self._fetch_once, artifact, Path(scratch, "download")))
        except BadZipFile as error:
            raise GitHubError(f"Its zip file cannot be used: {clean_line(str(error))}.") from None
        except OSError as error:
            raise GitHubError(f"It could not be unpacked: {error.strerror}.") from None

    def _fetch_once(self, artifact: _Artifact, download: Path) -> list[Path]:
        folder = _below(self._into, artifact.name)
        keep = partial(zips.spool, path=download, max_bytes=MAX_ARTIFACT_BYTES)
        self._api.download_once(f"{self._actions}/artifacts/{artifact.id}/zip", keep)
        with download.open("rb") as file:
            is_zip = file.read(4) in (b"PK\x03\x04", b"PK\x05\x06")
        if not is_zip:
            return self._place(download, folder)
        try:
            with zips.open_zip(download) as archive:
                return self._unpack(archive, folder)
        except BadZipFile:
            if download.stat().st_size < artifact.size_in_bytes:
                raise Transient("Its download was cut short.") from None
            raise

    def _place(self, download: Path, folder: Path) -> list[Path]:
        """An upload that was not zipped is one file, named like its artifact."""
        self._make_room(download.stat().st_size, 1)
        folder.mkdir(parents=True, exist_ok=True)
        return [Path(shutil.move(download, folder / folder.name))]

    def _unpack(self, archive: ZipFile, folder: Path) -> list[Path]:
        entries = {_below(folder, entry.filename): entry for entry in zips.list_files(archive)}
        self._make_room(sum(entry.file_size for entry in entries.values()), len(entries))
        try:
            for target, entry in entries.items():
                target.parent.mkdir(parents=True, exist_ok=True)
                with target.open("wb") as file:  # A link in the zip becomes a plain file.
                    file.writelines(zips.read(archive, entry))
        except (BadZipFile, OSError):
            shutil.rmtree(folder, ignore_errors=True)
            raise
        return sorted(entries)

    def _make_room(self, size: int, files: int) -> None:
        with self._lock:
            if self._bytes + size > MAX_TOTAL_BYTES or self._files + files > MAX_TOTAL_FILES:
                limit = f"{MAX_TOTAL_BYTES // zips.MIB:,} MiB or {MAX_TOTAL_FILES:,} files"
                raise GitHubError(f"Unpacked, the artifacts would pass the limit of {limit}.")
            self._bytes, self._files = self._bytes + size, self._files + files


def _below(folder: Path, name: str) -> Path:
    """Parts that would lead out of the folder are dropped, as unzip does."""
    parts = [part for part in re.split(r"[/\\]", clean_line(name)) if not _UNSAFE_PART.fullmatch(part)]
    return folder.joinpath(*parts[-_MAX_DEPTH:] or ["_"])
