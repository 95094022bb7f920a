"""Zip files from GitHub: spooled to disk, and read within limits."""

import io
import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from isal import isal_zlib

from bot.github.errors import GitHubError

MIB = 1024 * 1024
_MAX_DIRECTORY_BYTES = 16 * MIB  # About 100,000 entries.
_READ_BYTES = 64 * 1024
# What `zipfile` raises, besides `BadZipFile`, on a damaged or encrypted file.
_DAMAGE = (ValueError, NotImplementedError, RuntimeError, EOFError, OSError)


class TooLarge(GitHubError):
    pass


def check_size(size: int, limit: int) -> None:
    if size > limit:
        raise TooLarge(f"Its size is past the limit of {limit // MIB:,} MiB.")


def spool(chunks: Iterator[bytes], path: Path, max_bytes: int, seconds: float = math.inf) -> None:
    deadline = time.monotonic() + seconds
    with path.open("wb") as file:
        for chunk in chunks:
            file.write(chunk)
            check_size(file.tell(), max_bytes)
            if time.monotonic() > deadline:
                raise GitHubError("The download took too long.")


class _BoundedReader(io.BufferedReader):
    """`ZipFile` loads the whole directory with one read, however many entries it has."""

    def read(self, size: int | None = -1, /) -> bytes:
        if (size or 0) > _MAX_DIRECTORY_BYTES:
            raise BadZipFile("it has too many entries")
        return super().read(size)


@contextmanager
def open_zip(path: Path) -> Iterator[ZipFile]:
    with _BoundedReader(io.FileIO(path)) as file:
        try:
            archive = ZipFile(file)
        except _DAMAGE as error:
            raise BadZipFile("its directory is damaged") from error
        with archive:
            yield archive


def list_files(archive: ZipFile) -> list[ZipInfo]:
    return [entry for entry in archive.infolist() if entry.filename and not entry.is_dir()]


def read(archive: ZipFile, entry: ZipInfo, chunk_bytes: int = MIB) -> Iterator[bytes]:
    """Raises `BadZipFile` unless the content has just the size and checksum that the directory states."""
    size = checksum = 0
    try:
        for chunk in _inflate(archive, entry, chunk_bytes):
            size, checksum = size + len(chunk), isal_zlib.crc32(chunk, checksum)
            if size > entry.file_size:
                break
            yield chunk
    except (*_DAMAGE, isal_zlib.error) as error:  # type: ignore[misc]
        raise BadZipFile("an entry is damaged") from error
    if (size, checksum) != (entry.file_size, entry.CRC):
        raise BadZipFile("an entry is damaged")


def _inflate(archive: ZipFile, entry: ZipInfo, chunk_bytes: int) -> Iterator[bytes]:
    """Opens the entry as if it were stored, since isal inflates three times as fast as `zipfile` does."""
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile("an entry is packed in an unknown way")
    stored = ZipInfo(entry.orig_filename)
    stored.header_offset = entry.header_offset
    stored.file_size = stored.compress_size = entry.compress_size
    inflater = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
    with archive.open(stored) as file:
        while packed := file.read(_READ_BYTES):
            if entry.compress_type == ZIP_STORED:
                yield packed
                continue
            while not inflater.eof and (chunk := inflater.decompress(packed, chunk_bytes)):
                yield chunk
                packed = inflater.unconsumed_tail
