"""What GitHub, saved runs, files and pasted pages have in common."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Generic, Protocol, TypeVar

from msgspec import Struct

from bot.model.log import Log, LogState
from bot.model.run import Job, Run

T = TypeVar("T")

# Takes one log as chunks of bytes. It may run on any thread, and again from the start after a fault.
# The chunks raise that fault, so it must let their exceptions through.
Consume = Callable[[Job, Iterator[bytes]], T]


class Fetched(Struct, Generic[T], frozen=True):
    """The outcome of reading logs, by job id."""

    read: dict[int, T] = {}  # What `consume` returned.
    missing: dict[int, LogState] = {}  # Why there is no log.
    pending: tuple[Job, ...] = ()  # Each of these costs a request, so the plan decides on them.
    notices: tuple[str, ...] = ()


class Source(Protocol):
    @property
    def run(self) -> Run: ...

    @property
    def logs(self) -> Mapping[int, Log]:
        """By job id, those that are parsed already. Files and pages are, to learn what their jobs did."""

    def read_logs(self, jobs: Sequence[Job], consume: Consume[T]) -> Fetched[T]:
        """Read those of these jobs' logs that cost no request of their own."""


class ParsedSource(Struct, frozen=True):
    """A source that is wholly in memory, such as a pasted page."""

    run: Run
    logs: dict[int, Log] = {}  # By job id.

    def read_logs(self, jobs: Sequence[Job], consume: Consume[T]) -> Fetched[T]:
        return Fetched()
