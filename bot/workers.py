"""Parses large inputs on several cores. Threads cannot, since expat and `re` hold Python's global lock."""

import atexit
import copyreg
import gc
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from bot.logs.runners import FRAMEWORKS
from bot.masking import keep_secret, known_secrets
from bot.model.framework import Framework

Item = TypeVar("Item")
T = TypeVar("T")

_CORES = min(os.cpu_count() or 1, 4)
_BATCHES = 16 * _CORES  # The results of one batch share their test names in memory.


def read_in_batches(read: Callable[[Sequence[Item]], list[T]], items: Sequence[Item]) -> Iterator[T]:
    """The results in order. `read` and its results travel by pickle. What a worker fails at is read here."""
    from concurrent.futures import ProcessPoolExecutor
    from multiprocessing import get_context

    if _CORES == 1:
        yield from read(items)
        return
    # Otherwise a worker would import from the current folder, which may hold a pull request's files.
    os.environ["PYTHONSAFEPATH"] = "1"
    # Forking is unsafe beside our other threads.
    pool = ProcessPoolExecutor(_CORES - 1, get_context("spawn"), _start_worker, (known_secrets(),))
    size = len(items) // _BATCHES + 1
    batches = [items[start : start + size] for start in range(0, len(items), size)]
    try:
        # The workers begin at the end. This process begins at the front, and takes what they have not begun.
        futures = [pool.submit(read, batch) for batch in reversed(batches)]
        for batch, future in zip(batches, reversed(futures), strict=True):
            yield from read(batch) if future.cancel() or future.exception() else future.result()
    finally:
        pool.shutdown(cancel_futures=True)


def tune_memory() -> None:
    """For each process that parses. Together these nearly halve the time for large logs."""
    # A report makes millions of objects and next to no cycles.
    gc.set_threshold(200_000, 50)
    # Once glibc has seen a block of this size freed, it reuses smaller ones instead of mapping each anew.
    bytes(2 * 1024**2)


def _start_worker(secrets: Sequence[str]) -> None:
    tune_memory()
    for secret in secrets:
        keep_secret(secret)
    atexit.register(os._exit, 0)  # The parent waits for our end, and tearing down takes 25 ms.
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
