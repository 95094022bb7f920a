"""Undoes the ways in which people save logs: gzip, UTF-16, zips, folders and `gh run view --log`."""

import codecs
import gzip
import json
import re
import zlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from io import BufferedReader
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path, PurePosixPath
from zipfile import BadZipFile

from bot.errors import UserError
from bot.github import zips
from bot.logs.windows import plain
from bot.text import clean_line

CHUNK_BYTES = 2 * 1024**2

Chunks = Iterator[bytes]
Opener = Callable[[], Chunks]

_GZIP = b"\x1f\x8b"
ZIP_MAGIC = b"PK\x03\x04"
_STAMP = rb"(?:\xef\xbb\xbf)?\d{4}-\d\d-\d\dT[\d:.]++Z"
_NUMBERED_LOG = re.compile(r"(-?\d{1,12})_(.+)\.txt")
_GH_PREFIX = rb"([^\t\n]{1,400}+)\t[^\t\n]{0,400}+\t"
_FIRST_LINE_BYTES = 2_000
_JOB_OPENING = b"Z Current runner version: "
_GH_COLOUR = rb"\^\[\[[\d;]*+[mK]"  # gh prints the escape character as `^[`.


def read_chunks(file: BufferedReader) -> Chunks:
    """The file's bytes, inflated if it is gzipped."""
    source = gzip.GzipFile(fileobj=file) if file.peek(2).startswith(_GZIP) else file
    try:
        yield from iter(partial(source.read, CHUNK_BYTES), b"")
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise UserError(f"{clean_line(str(file.name))} is a damaged gzip file. Save it again.") from None


def file_chunks(path: Path) -> Chunks:
    with path.open("rb") as file:
        yield from read_chunks(file)


def as_utf8(chunks: Chunks) -> Chunks:
    """PowerShell's `>` writes UTF-16."""
    head = next(chunks, b"")
    encoding, whole = json.detect_encoding(head), chain([head], chunks)
    if encoding.startswith("utf-8"):
        return whole
    return map(str.encode, codecs.iterdecode(whole, encoding, errors="replace"))


def is_zip(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(ZIP_MAGIC)) == ZIP_MAGIC


@contextmanager
def files_in(path: Path) -> Iterator[dict[str, Opener]]:
    """Of a folder or a zip, by their paths inside it."""
    if path.is_dir():
        files = filter(Path.is_file, sorted(path.rglob("*")))
        yield {file.relative_to(path).as_posix(): partial(file_chunks, file) for file in files}
        return
    try:
        with zips.open_zip(path) as archive:
            entries = sorted(zips.list_files(archive), key=lambda entry: entry.filename)
            yield {entry.filename: partial(zips.read, archive, entry, CHUNK_BYTES) for entry in entries}
    except BadZipFile:
        raise UserError(f"{clean_line(str(path))} is a damaged zip file. Download it again.") from None


def archived_jobs(files: Mapping[str, Opener]) -> Iterator[tuple[str, Chunks]]:
    """Each job's name and log, if these are the files of GitHub's log archive.

    `<n>_<job>.txt` holds a whole job, and `<job>/<n>_<step>.txt` one of its steps. Either may be missing.
    """
    folders: dict[PurePosixPath, list[tuple[int, str, Opener]]] = defaultdict(list)
    for name, opener in files.items():
        path = PurePosixPath(name)
        if (found := _NUMBERED_LOG.fullmatch(path.name)) and re.match(_STAMP, next(opener(), b"")):
            folders[path.parent].append((int(found[1]), found[2], opener))
    whole_jobs = {folder / title for folder, logs in folders.items() for _, title, _ in logs}
    for folder, logs in folders.items():
        logs.sort(key=itemgetter(0))
        if folder in whole_jobs:
            continue
        if logs[0][1] == "Set up job":
            yield folder.name, chain.from_iterable(_ending_its_line(opener()) for _, _, opener in logs)
        else:
            yield from ((title, opener()) for _, title, opener in logs)


def _ending_its_line(chunks: Chunks) -> Chunks:
    last = b"\n"
    for last in chunks:
        yield last
    if not last.endswith(b"\n"):
        yield b"\n"


def is_gh_output(head: bytes) -> bool:
    return bool(re.match(_GH_PREFIX + _STAMP, _without_colour(head[:_FIRST_LINE_BYTES] + b"\n")))


def gh_jobs(chunks: Chunks) -> Iterator[tuple[str, Chunks]]:
    """`gh run view --log` prints one job after another, each line behind its job's and its step's name."""
    for (_, name), pieces in groupby(_gh_pieces(chunks), key=itemgetter(0)):
        yield name.decode("utf-8-sig", errors="replace"), map(itemgetter(1), pieces)


def _gh_pieces(chunks: Chunks) -> Iterator[tuple[tuple[int, bytes], bytes]]:
    """Lines without their prefix, many at a time, with their job's number and name."""
    number, name, opened = 0, b"", False
    for block in map(_without_colour, _whole_lines(chunks)):
        start = 0
        while start < len(block):
            if (prefix := re.compile(_GH_PREFIX).match(block, start)) and prefix[1] != name:
                number, name, opened = number + 1, prefix[1], False
            first_end = block.find(b"\n", start) + 1 or len(block)
            if block.find(_JOB_OPENING, start, first_end) >= 0:
                number, opened = number + opened, True  # Jobs may share a name.
            other = re.compile(rb"\n(?!%b\t)(?=%b)" % (re.escape(name), _GH_PREFIX)).search(block, start)
            end = other.start() + 1 if other else len(block)
            if (opening := block.find(_JOB_OPENING, first_end, end)) >= 0:
                end = block.rfind(b"\n", 0, opening) + 1
            lines = re.sub(rb"\n%b" % _GH_PREFIX, b"\n", b"\n" + block[start:end])[1:]
            yield (number, name), lines
            start = end


def _without_colour(lines: bytes) -> bytes:
    return re.sub(_GH_COLOUR, b"", plain(lines))


def _whole_lines(chunks: Iterable[bytes]) -> Chunks:
    rest = b""
    for chunk in chunks:
        data = rest + chunk
        # A last carriage return may be half of a CRLF.
        end = data.rfind(b"\n") + 1 or data.rfind(b"\r", 0, -1) + 1 or len(data) * (len(data) >= CHUNK_BYTES)
        yield data[:end]
        rest = data[end:]
    yield rest
