"""Local files: each log or XML report is one job, and a pasted page is the jobs that it lists."""

import codecs
import json
import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain
from pathlib import Path

from msgspec.structs import replace

from bot.errors import UserError
from bot.logs.junit import read_junit
from bot.logs.scanner import scan
from bot.model.log import Cause, Ending, Log, LogState, Outcome
from bot.model.run import Job, Run, Status
from bot.model.source import ParsedSource
from bot.sources.pages import read_page
from bot.text import clean_line

STDIN = "-"

_CHUNK_BYTES = 512 * 1024
_MAX_PASTE_BYTES = 2 * 1024**2
_XML = re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:\?xml|!--|!DOCTYPE (?!html)|testsuites?\b)")
_PACKED = (b"PK\x03\x04", b"\x1f\x8b")


def read_files(paths: Sequence[str]) -> ParsedSource:
    """Several files as one run, its jobs numbered from 1."""
    jobs: list[Job] = []
    logs: dict[int, Log] = {}
    notices: list[str] = []
    for path in paths:
        page = _as_page(path)
        notices += page.run.notices
        for job in page.run.jobs:
            jobs.append(replace(job, id=len(jobs) + 1))
            logs[len(jobs)] = page.logs.get(job.id) or Log(LogState.NONE)
    return ParsedSource(Run(tuple(jobs), notices=tuple(notices)), logs)


def read_file(path: str, name: str) -> Log | ParsedSource:
    try:
        with nullcontext(sys.stdin.buffer) if path == STDIN else Path(path).open("rb") as file:
            head = file.read(_MAX_PASTE_BYTES)
            return _read(head, iter(partial(file.read, _CHUNK_BYTES), b""), name)
    except FileNotFoundError:
        raise UserError(f"There is no file {name}. Give a file, a saved run, or a run's URL.") from None
    except OSError as error:
        raise UserError(f"Cannot read {name}: {error.strerror}.") from None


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
    causes = {finding.cause for finding in log.findings if not finding.generic}
    ran = log.targets or any(run.counts.total for run in log.test_runs)
    tested = ran and all(run.finished for run in log.test_runs)
    if causes - {Cause.INFRA} or (causes and not tested):
        return Status.FAILED
    return Status.PASSED if tested and not log.findings and log.ending is Ending.BARE else Status.UNKNOWN


def _as_page(path: str) -> ParsedSource:
    name = "standard input" if path == STDIN else clean_line(path)
    content = read_file(path, name)
    if isinstance(content, ParsedSource):
        return content
    job = Job(1, name, status_of(content))
    empty = not (content.test_runs or content.findings or content.selection or content.targets)
    unknown = empty and job.status is Status.UNKNOWN
    notices = (f"No test result, error or known page was recognised in {name}.",) if unknown else ()
    return ParsedSource(Run((job,), notices=notices), {1: content})


def _read(head: bytes, rest: Iterator[bytes], name: str) -> Log | ParsedSource:
    if not head.strip():
        raise UserError(f"{name} is empty. Give a log, a JUnit XML report, or a pasted page.")
    if head.startswith(_PACKED):
        raise UserError(f"{name} is an archive. Unpack it and give the files inside.")
    encoding = json.detect_encoding(head)  # PowerShell's `>` writes UTF-16.
    text = head.decode(encoding, errors="replace")
    chunks = chain([head], rest)
    if name.lower().endswith(".xml") or _XML.match(text[:1000].encode()):
        return read_junit(chunks, name)
    if len(head) < _MAX_PASTE_BYTES:
        # Copying from a terminal or a browser pads lines, and turns spaces into non-breaking ones.
        text = "\n".join(line.rstrip(" \r") for line in text.replace("\xa0", " ").split("\n"))
        return read_page(text) or scan([text.encode()])
    if encoding.startswith("utf-8"):
        return scan(chunks)
    return scan(map(str.encode, codecs.iterdecode(chunks, encoding, errors="replace")))
