"""What a log format implements."""

from typing import ClassVar

from bot.logs.invocation import Invocation
from bot.logs.lines import Line
from bot.logs.regions import Region
from bot.logs.state import ScanState
from bot.model.framework import Framework


class Reader:
    """Reads one format. An instance lives for one step, and sees the lines of one channel."""

    name: ClassVar[str]
    # A line that holds one of these literals goes to `read_line`. They should be rare in a green log.
    cues: ClassVar[tuple[bytes, ...]] = ()
    # Where one of these is near, the lines between the cues go to `read_bulk`, in order with them.
    bulk_cues: ClassVar[tuple[bytes, ...]] = ()
    # Where one of these is near, the output lost its line breaks in a paste, and goes through `mend`
    # and then to `read_bulk`.
    mend_cues: ClassVar[tuple[bytes, ...]] = ()

    def __init__(self, state: ScanState, channel: int | None) -> None:
        self.state = state
        self.channel = channel

    def read_line(self, line: Line) -> None:
        raise NotImplementedError

    def read_bulk(self, region: Region) -> None:
        raise NotImplementedError

    @staticmethod
    def mend(data: bytes) -> bytes:
        """Turn spaces back into line feeds. Every byte keeps its place."""
        raise NotImplementedError

    def finish(self, offset: int) -> None:
        """The step or the log ends here."""


class Runner(Reader):
    """Reads a test runner: a series of invocations."""

    framework: ClassVar[Framework]
    # It starts other programs, so runners seen inside it are its tests' own, even if it never ends.
    wraps: ClassVar[bool] = False

    current: Invocation | None = None

    def __init_subclass__(cls) -> None:
        if hasattr(cls, "framework"):
            cls.name = cls.framework.name

    def begin(self, offset: int) -> Invocation:
        self.finish(offset)
        self.current = Invocation(self.framework, offset, self.channel, self.wraps)
        self.state.invocations.append(self.current)
        return self.current

    def ongoing(self, offset: int) -> Invocation:
        """The open invocation. An excerpt may lack the opening line, so one begins here if need be."""
        return self.current or self.begin(offset)

    def complete(self, offset: int) -> None:
        """The runner printed its closing line."""
        self.ongoing(offset).finished = True
        self.finish(offset)

    def finish(self, offset: int) -> None:
        if self.current:
            self.close(self.current)
            for span in (self.current.span, *self.current.outputs, *(c.span for c in self.current.claims)):
                span.end = min(span.end, offset)
            self.current = None

    def close(self, invocation: Invocation) -> None:
        """Last touches, such as claiming the output of the test that was running in an unfinished one."""
