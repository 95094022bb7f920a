"""Finds each job's log in a run's archive, which has no manifest and names no job ids.

File names lose some characters, are cut, and are numbered where they collide. A log counts as a job's only
if no other log could be that job's and no other job could be that log's.
"""

import re
from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import TypeVar
from zipfile import BadZipFile, ZipFile, ZipInfo

from bot.github import zips
from bot.github.payloads import JobPayload
from bot.model.run import Job
from bot.model.source import Consume

T = TypeVar("T")

_WHOLE_JOB = re.compile(r"-?\d+_([^/]*)\.txt")
_COLLISION_NUMBER = re.compile(r" \(\d+\)$")
_UNSTABLE = re.compile(r"""[\s/\\:_"<>|*?]""")  # Dropped or replaced in file names.
_STATED_NAME = re.compile(rb"Z Complete job name: ([^\r\n]*)\r?\n")
_SET_UP_BYTES = 16 * 1024
_CUT_UNITS = 88  # Names are cut at 90 UTF-16 units, and then trimmed.


def match_logs(archive: ZipFile, jobs: Iterable[JobPayload]) -> dict[int, ZipInfo]:
    """By job id. `jobs` must be all that the attempt lists, not only those whose logs are wanted."""
    names = _Names(jobs)
    claims: Counter[int] = Counter()
    matched = {}
    for entry in zips.list_files(archive):
        if whole_job := _WHOLE_JOB.fullmatch(entry.filename):
            candidates = names.candidates(whole_job[1], _stated_name(archive, entry))
            claims.update(candidates)
            if len(candidates) == 1 and entry.file_size:
                matched[candidates.pop()] = entry
    return {job_id: entry for job_id, entry in matched.items() if claims[job_id] == 1}


def read_entries(
    file: Path, consume: Consume[T], entries: Sequence[tuple[Job, ZipInfo]]
) -> list[tuple[int, T]]:
    """Each job's id and result. A damaged entry is left out."""
    read = []
    with zips.open_zip(file) as archive:
        for job, entry in entries:
            with suppress(BadZipFile):
                read.append((job.id, consume(job, zips.read(archive, entry))))
    return read


class _Names:
    def __init__(self, jobs: Iterable[JobPayload]) -> None:
        self._ids: defaultdict[str, set[int]] = defaultdict(set)
        for job in jobs:
            self._ids[job.name].add(job.id)
        self._sorted = sorted((_stable(name), name) for name in self._ids)

    def candidates(self, file_name: str, stated_name: str | None) -> set[int]:
        unnumbered = _COLLISION_NUMBER.sub("", file_name)
        if stated_name and stated_name in self._ids:
            agrees = _stable(stated_name).startswith(_stable(unnumbered))
            return set(self._ids[stated_name]) if agrees else set()
        return self._written_as(file_name) | self._written_as(unnumbered)

    def _written_as(self, file_name: str) -> set[int]:
        stable, may_be_cut = _stable(file_name), len(file_name.encode("utf-16-le")) >= 2 * _CUT_UNITS
        start = bisect_left(self._sorted, (stable,))
        end = bisect_left(self._sorted, (stable + ("\U0010ffff" if may_be_cut else "\0"),))
        return {job_id for _, name in self._sorted[start:end] for job_id in self._ids[name]}


def _stable(name: str) -> str:
    return _UNSTABLE.sub("", name)


def _stated_name(archive: ZipFile, entry: ZipInfo) -> str | None:
    try:
        found = _STATED_NAME.search(next(zips.read(archive, entry, _SET_UP_BYTES), b""))
    except BadZipFile:
        return None
    return found[1].decode(errors="replace") if found else None
