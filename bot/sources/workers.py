"""Reads many XML reports on several cores. Threads cannot, since expat holds Python's global lock."""

import copyreg
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from bot.logs.runners import FRAMEWORKS
from bot.masking import keep_secret, known_secrets
from bot.model.framework import Framework

Item = TypeVar("Item")
T = TypeVar("T")

LEAST_BYTES = 32 * 1024**2  # Below this, starting the workers takes longer than reading.
_CORES = min(os.cpu_count() or 1, 4)
_BATCHES = 16 * _CORES  # The files of one batch share their test names in memory.


def read_all(read: Callable[[Item], T], items: Sequence[Item], path_of: Callable[[Item], Path]) -> list[T]:
    """`read` of each item, in order. XML files may go to workers, so `read` and its result must pickle."""
    sizes = [_xml_bytes(path_of(item)) for item in items]
    reports = [item for item, size in zip(items, sizes, strict=True) if size]
    # The largest file takes as long either way.
    if sum(sizes) - max(sizes, default=0) < LEAST_BYTES or _CORES == 1:
        return list(map(read, items))
    with _map_in_workers(read, reports) as results:
        return [next(results) if size else read(item) for item, size in zip(items, sizes, strict=True)]


def _xml_bytes(path: Path) -> int:
    return path.stat().st_size if path.suffix == ".xml" and os.path.isfile(path) else 0


@contextmanager
def _map_in_workers(read: Callable[[Item], T], items: Sequence[Item]) -> Iterator[Iterator[T]]:
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    # Otherwise a worker would import from the current folder, which may hold a pull request's files.
    os.environ["PYTHONSAFEPATH"] = "1"
    # Forking is unsafe beside our other threads.
    pool = ProcessPoolExecutor(_CORES - 1, get_context("spawn"), _start_worker, (known_secrets(),))
    size = len(items) // _BATCHES + 1
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    try:
        # The workers begin at the end. This process begins at the front, and takes what they have not begun.
        futures = [pool.submit(_read_batch, read, batch) for batch in reversed(batches)]
        yield (
            result
            for batch, future in zip(batches, reversed(futures), strict=True)
            for result in (map(read, batch) if future.cancel() else future.result())
        )
    finally:
        pool.shutdown(cancel_futures=True)


def _read_batch(read: Callable[[Item], T], batch: Sequence[Item]) -> list[T]:
    return list(map(read, batch))


def _start_worker(secrets: Sequence[str]) -> None:
    for secret in secrets:
        keep_secret(secret)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    from multiprocessing import parent_process

    if parent := parent_process():
        parent.join()
        os._exit(1)


def _framework(name: str) -> Framework:
    return FRAMEWORKS[name]


# Frameworks compare by identity, so they travel by name.
copyreg.pickle(Framework, lambda framework: (_framework, (framework.name,)))
