"""Runs downloads side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from bot.github.errors import GitHubError

Item = TypeVar("Item")
T = TypeVar("T")


def try_each(action: Callable[[Item], T], items: Sequence[Item], threads: int) -> list[T | GitHubError]:
    """Started and returned in order. An item that GitHub refuses gives its error and spares the others."""

    def attempt(item: Item) -> T | GitHubError:
        try:
            return action(item)
        except GitHubError as error:
            # Its traceback would keep the frames of a download alive, buffers and all.
            error.__context__ = None
            return error.with_traceback(None)

    if len(items) <= 1:
        return list(map(attempt, items))
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(attempt, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
