"""Reads many files, and gives XML reports to other cores where that pays."""

import os
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TypeVar

from bot.workers import read_in_batches

Item = TypeVar("Item")
T = TypeVar("T")

LEAST_BYTES = 32 * 1024**2  # Below this, starting the workers takes longer than reading.


def read_all(read: Callable[[Item], T], items: Sequence[Item], path_of: Callable[[Item], Path]) -> list[T]:
    """`read` of each item, in order."""
    sizes = [_xml_bytes(path_of(item)) for item in items]
    # The largest file takes as long either way.
    if sum(sizes) - max(sizes, default=0) < LEAST_BYTES:
        return _read_each(read, items)
    reports = [item for item, size in zip(items, sizes, strict=True) if size]
    results = iter(list(read_in_batches(partial(_read_each, read), reports)))
    return [next(results) if size else read(item) for item, size in zip(items, sizes, strict=True)]


def _xml_bytes(path: Path) -> int:
    return path.stat().st_size if path.suffix == ".xml" and os.path.isfile(path) else 0


def _read_each(read: Callable[[Item], T], items: Sequence[Item]) -> list[T]:
    return list(map(read, items))
