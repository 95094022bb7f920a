"""Finds every format's cues in one native pass."""

import threading
from collections.abc import Sequence
from typing import Generic, TypeVar

import hyperscan
from msgspec import Struct

Owner = TypeVar("Owner")


class Cue(Struct, Generic[Owner], frozen=True):
    literal: bytes
    owner: Owner
    once: bool = False  # Only whether it occurs matters.


class CueFinder(Generic[Owner]):
    def __init__(self, cues: Sequence[Cue[Owner]]) -> None:
        self._owners = [cue.owner for cue in cues]
        # Block mode also builds an engine for tiny inputs, which takes 0.1 s and 55 MiB.
        self._database = hyperscan.Database(mode=hyperscan.HS_MODE_VECTORED)
        self._database.compile(
            expressions=[cue.literal for cue in cues],
            ids=list(range(len(cues))),
            flags=[hyperscan.HS_FLAG_SINGLEMATCH if cue.once else 0 for cue in cues],
            literal=True,
        )
        self._thread = threading.local()

    def find(self, data: bytes, start: int, end: int) -> list[tuple[int, Owner]]:
        """Each match's last byte, in order, with its owner."""
        if not hasattr(self._thread, "scratch"):
            self._thread.scratch = hyperscan.Scratch(self._database)
        found: list[tuple[int, Owner]] = []

        def keep(cue: int, _start: int, stop: int, _flags: int, _context: object) -> None:
            found.append((start + stop - 1, self._owners[cue]))

        if start < end:
            blocks = [memoryview(data)[start:end]]
            self._database.scan(blocks, match_event_handler=keep, scratch=self._thread.scratch)  # type: ignore[type-var]
        return found
