"""Zip files from GitHub: spooled to disk, inflated by isal, and never trusted about their size."""

import io
import math
import struct
import time
from collections.abc import Iterator
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile, ZipInfo

from isal import isal_zlib

from bot.github.errors import GitHubError

MIB = 1024 * 1024
_MAX_DIRECTORY_BYTES = 16 * MIB  # About 100,000 entries.
_LOCAL_HEADER = struct.Struct("<26xHH")  # It ends with the lengths of the name and of the extra field.
_READ_BYTES = 64 * 1024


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
    """`ZipFile` takes in the whole directory with one read, however many entries it has."""

    def read(self, size: int | None = -1, /) -> bytes:
        if (size or 0) > _MAX_DIRECTORY_BYTES:
            raise BadZipFile("it has too many entries")
        return super().read(size)


def list_files(path: Path) -> list[ZipInfo]:
    try:
        with _BoundedReader(io.FileIO(path)) as file, ZipFile(file) as archive:
            return [entry for entry in archive.infolist() if entry.filename and not entry.is_dir()]
    except (ValueError, NotImplementedError) as error:
        raise BadZipFile("its directory is damaged") from error


def inflate(path: Path, entry: ZipInfo, chunk_bytes: int = MIB) -> Iterator[bytes]:
    """Raises `BadZipFile` unless the content has just the size and checksum that the directory states."""
    size = checksum = 0
    try:
        for chunk in _content(path, entry, chunk_bytes):
            size, checksum = size + len(chunk), isal_zlib.crc32(chunk, checksum)
            if size > entry.file_size:
                break
            yield chunk
    except (isal_zlib.error, struct.error) as error:  # type: ignore[misc]
        raise BadZipFile("an entry is damaged") from error
    if (size, checksum) != (entry.file_size, entry.CRC):
        raise BadZipFile("an entry is damaged")


def _content(path: Path, entry: ZipInfo, chunk_bytes: int) -> Iterator[bytes]:
    if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
        raise BadZipFile("an entry is packed in an unknown way")
    if not 0 <= entry.header_offset < path.stat().st_size:
        raise BadZipFile("an entry lies outside the file")
    inflater = isal_zlib.decompressobj(-isal_zlib.MAX_WBITS)
    with path.open("rb") as file:
        file.seek(entry.header_offset)
        file.seek(sum(_LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))), io.SEEK_CUR)
        left = entry.compress_size
        while packed := file.read(min(left, _READ_BYTES)):
            left -= len(packed)
            if entry.compress_type == ZIP_STORED:
                yield packed
                continue
            while not inflater.eof and (chunk := inflater.decompress(packed, chunk_bytes)):
                yield chunk
                packed = inflater.unconsumed_tail
