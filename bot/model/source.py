"""What GitHub, a saved run and local files have in common."""

from collections.abc import Callable, Iterator, Sequence
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

from bot.model.log import LogState
from bot.model.run import Job, Run

T = TypeVar("T")

# Takes one log as chunks of bytes. It may run on any thread, and again from the start after a fault.
# The chunks raise that fault, so it must let their exceptions through.
Consume = Callable[[Job, Iterator[bytes]], T]


class Fetched(Struct, Generic[T], frozen=True):
    """By job id: what `consume` made of each log, or why there was none."""

    read: dict[int, T]
    missing: dict[int, LogState]
    notices: tuple[str, ...] = ()


class Source(Protocol):
    @property
    def run(self) -> Run: ...

    def read_logs(self, jobs: Sequence[Job], consume: Consume[T], thrifty: bool = False) -> Fetched[T]:
        """Read these jobs' logs. They come most important first, in case not all can be had.

        When thrifty, only a failed job's log is worth a request of its own. The others may be left out.
        """
