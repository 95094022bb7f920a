"""Turns printed names and times into values. Hundreds of jobs print the same ones, so each is parsed once."""

import math
import sys
from array import array
from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from bot.text import clean_line

_MAX_CACHED = 1 << 15

Key = TypeVar("Key")
Value = TypeVar("Value")


class Memo(dict[Key, Value]):
    """A bounded cache to `map` a column through, three times as quick as `lru_cache`."""

    def __init__(self, compute: Callable[[Key], Value]) -> None:
        self._compute = compute

    def __missing__(self, key: Key) -> Value:
        if len(self) >= _MAX_CACHED:
            self.clear()
        value = self[key] = self._compute(key)
        return value

    def of(self, keys: Iterable[Key]) -> Iterator[Value]:
        return map(self.__getitem__, keys)


def clean_name(printed: bytes | str) -> str:
    return sys.intern(clean_line(printed if isinstance(printed, str) else printed.decode(errors="replace")))


_NAMES: Memo[bytes | str, str] = Memo(clean_name)
test_name, test_names = _NAMES.__getitem__, _NAMES.of


class Durations:
    """Turns a column of printed times into seconds."""

    def __init__(self, unit: float) -> None:
        self._packed: Memo[bytes | None, bytes] = Memo(
            lambda printed: array("f", [float(printed) * unit if printed else math.nan]).tobytes()
        )

    def of(self, printed: Iterable[bytes | None]) -> "array[float]":
        return array("f", b"".join(self._packed.of(printed)))


SECONDS, MILLISECONDS = Durations(1), Durations(0.001)
