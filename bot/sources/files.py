"""Local files as one run. A log or XML report is a job. A page, an archive or gh's output has many."""

import re
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from io import BufferedReader
from itertools import chain
from pathlib import Path
from typing import TypeVar, cast

from msgspec.structs import replace

from bot.errors import UserError
from bot.logs.junit import read_junit
from bot.logs.scanner import scan
from bot.logs.user_patterns import ErrorPatterns
from bot.model.log import Category, Ending, Finding, Log, LogState, Outcome
from bot.model.run import Job, Run, Status
from bot.model.source import Consume, Fetched, ParsedSource
from bot.sources import unpack
from bot.sources.pages import read_page
from bot.sources.reports import read_all
from bot.sources.saved import RUN_FILES
from bot.sources.unpack import Chunks, Opener
from bot.text import clean_line

T = TypeVar("T")

STDIN = "-"

_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!--|!DOCTYPE (?!html)|testsuites?\b)")
# Build tools keep these for themselves: configure probes that may fail, and single tests' output.
_TOOLS_OWN_LOG = re.compile(
    r"(?:^|/)(?:CMakeFiles/|Testing/Temporary/|meson-logs/|test_attempts/|(?:config|test)\.log$)"
)


class _OneFile(ParsedSource, frozen=True):
    """A lone log can be read again, as the passing log of a comparison."""

    path: Path = Path()

    def read_logs(self, jobs: Sequence[Job], consume: Consume[T]) -> Fetched[T]:
        with _file_errors(clean_line(str(self.path))):
            return Fetched({j.id: consume(j, unpack.as_utf8(unpack.file_chunks(self.path))) for j in jobs})


def read_files(paths: Sequence[str], patterns: ErrorPatterns = ()) -> ParsedSource:
    """Takes files, folders and zips."""
    source = _joined(chain.from_iterable(read_all(partial(_read_path, patterns=patterns), paths, Path)))
    if len(paths) == len(source.logs) == 1 and (path := Path(paths[0])).is_file() and not unpack.is_zip(path):
        return _OneFile(source.run, source.logs, path)
    return source


def _joined(parts: Iterable[ParsedSource]) -> ParsedSource:
    """One run, its jobs numbered from 1."""
    jobs: list[Job] = []
    logs: dict[int, Log] = {}
    notices: list[str] = []
    for part in parts:
        notices += part.run.notices
        for job in part.run.jobs:
            jobs.append(replace(job, id=len(jobs) + 1))
            logs[len(jobs)] = part.logs.get(job.id) or Log(LogState.NONE)
    return ParsedSource(Run(tuple(jobs), notices=tuple(notices)), logs)


def read_file(path: str, name: str, patterns: ErrorPatterns) -> Log | ParsedSource:
    with _file_errors(name):
        return _parse(_chunks_of(path), name, patterns)


def status_of(log: Log) -> Status:
    """A file comes with no conclusion, so it gets the one that it shows beyond doubt."""
    if log.ending is Ending.CANCELLED:
        return Status.CANCELLED
    if log.ending is Ending.FAILED or any(
        Outcome.FAILED in run.outcomes or run.unnamed.failed for run in log.test_runs
    ):
        return Status.FAILED
    if any(target.outcome is Outcome.FAILED for target in log.targets):
        return Status.FAILED
    if log.ending is Ending.CLEAN:
        return Status.PASSED
    causes = {finding.category for finding in log.findings if not finding.generic}
    ran = log.targets or any(run.counts.total for run in log.test_runs)
    tested = ran and all(run.finished for run in log.test_runs)
    if causes - {Category.INFRA} or (causes and not tested):
        return Status.FAILED
    return Status.PASSED if tested and not log.findings and log.ending is Ending.BARE else Status.UNKNOWN


def _read_path(path: str, patterns: ErrorPatterns) -> list[ParsedSource]:
    name = "standard input" if path == STDIN else clean_line(path)
    if Path(path).name in RUN_FILES:
        raise UserError(f"{name} is one file of a saved run. Give the folder that holds it.")
    with _file_errors(name):
        if path == STDIN or not (Path(path).is_dir() or unpack.is_zip(Path(path))):
            return [_as_source(name, _parse(_chunks_of(path), name, patterns))]
        with unpack.files_in(Path(path)) as files:
            jobs = _scan_jobs(unpack.archived_jobs(files), patterns)
            if found := jobs or _read_folder(files, Path(name), patterns):
                return found
    problem = f"{name} holds no saved run (jobs.json), no log archive and no .xml or .log file."
    raise UserError(f"{problem} Save a run with `ci-verdict save URL DIR`.")


def _read_folder(files: Mapping[str, Opener], folder: Path, patterns: ErrorPatterns) -> list[ParsedSource]:
    """Its XML reports, with the logs that show a failure that they lack. Without reports, all its logs."""
    read = partial(_read_member, files, folder, patterns)
    reports = read_all(read, [path for path in files if path.endswith((".xml", ".xml.gz"))], folder.joinpath)
    logs = [path for path in files if path.endswith((".log", ".log.gz")) and next(files[path](), b"").strip()]
    if not reports:
        return [read(path) for path in logs]
    failed = [log for path in logs if not _TOOLS_OWN_LOG.search(path) and _failures(log := read(path))]
    tests = {name for report in reports for f in _failures(report) for name in (f.test, f.case) if name}
    return reports + [
        log for log in failed if any(tests.isdisjoint((f.test, f.case)) for f in _failures(log))
    ]


def _read_member(
    files: Mapping[str, Opener], folder: Path, patterns: ErrorPatterns, path: str
) -> ParsedSource:
    name = clean_line(str(folder / path))
    return _as_source(name, _parse(files[path](), name, patterns))


def _failures(source: ParsedSource) -> list[Finding]:
    failed = (source.logs.get(job.id) for job in source.run.jobs if job.status is Status.FAILED)
    return [finding for log in failed if log for finding in log.findings]


def _scan_jobs(jobs: Iterable[tuple[str, Chunks]], patterns: ErrorPatterns) -> list[ParsedSource]:
    return [_as_source(clean_line(name), scan(chunks, patterns)) for name, chunks in jobs]


def _as_source(name: str, content: Log | ParsedSource) -> ParsedSource:
    if isinstance(content, ParsedSource):
        return content
    job = Job(1, name, status_of(content))
    empty = not (content.test_runs or content.findings or content.selection or content.targets)
    unknown = empty and job.status is Status.UNKNOWN
    notices = (f"No test result, error or known page was recognised in {name}.",) if unknown else ()
    return ParsedSource(Run((job,), notices=notices), {1: content})


def _chunks_of(path: str) -> Chunks:
    if path == STDIN:
        return unpack.read_chunks(cast(BufferedReader, sys.stdin.buffer))
    return unpack.file_chunks(Path(path))


def _parse(saved: Chunks, name: str, patterns: ErrorPatterns) -> Log | ParsedSource:
    chunks = unpack.as_utf8(saved)
    head = next(chunks, b"")
    second = next(chunks, b"")
    whole = chain([head, second], chunks)
    if not head.strip():
        raise UserError(f"{name} is empty. Give a log, a JUnit XML report, or a pasted page.")
    if head.startswith(unpack.ZIP_MAGIC):
        raise UserError(f"{name} is an archive. Unpack it and give the files inside.")
    if name.lower().endswith((".xml", ".xml.gz")) or _XML.match(head[:1000]):
        return read_junit(whole, name, patterns)
    if second:  # Too long to be a paste.
        return _scan_output(head, whole, patterns)
    # Copying from a terminal or a browser pads lines, and turns spaces into non-breaking ones.
    text = head.decode("utf-8-sig", errors="replace").replace("\xa0", " ")
    text = "\n".join(line.rstrip(" \r") for line in text.split("\n"))
    return read_page(text) or _scan_output(data := text.encode(), iter([data]), patterns)


def _scan_output(head: bytes, whole: Chunks, patterns: ErrorPatterns) -> Log | ParsedSource:
    if unpack.is_gh_output(head):
        return _joined(_scan_jobs(unpack.gh_jobs(whole), patterns))
    return scan(whole, patterns)


@contextmanager
def _file_errors(name: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise UserError(f"There is no file {name}. Give a file, a saved run, or a run's URL.") from None
    except OSError as error:
        raise UserError(f"Cannot read {name}: {error.strerror}.") from None
