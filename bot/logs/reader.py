"""What a log format implements."""

from typing import ClassVar

from bot.logs.lines import Line
from bot.logs.regions import Region
from bot.logs.state import ScanState


class Reader:
    """Reads one format. An instance lives for one step, and sees the lines of one channel."""

    name: ClassVar[str]
    # A line that holds one of these literals goes to `read_line`. They should be rare in a green log.
    cues: ClassVar[tuple[bytes, ...]] = ()
    # Where one of these is near, the lines between the cues go to `read_bulk`, in order with them.
    bulk_cues: ClassVar[tuple[bytes, ...]] = ()
    # Where one of these is near, the output lost its line breaks in a paste, and goes through `split_lines`
    # and then to `read_bulk`.
    joined_line_cues: ClassVar[tuple[bytes, ...]] = ()

    def __init__(self, state: ScanState, channel: int | None) -> None:
        self.state = state
        self.channel = channel

    def read_line(self, line: Line) -> None:
        raise NotImplementedError

    def read_bulk(self, region: Region) -> None:
        raise NotImplementedError

    @staticmethod
    def split_lines(data: bytes) -> bytes:
        """Turn spaces back into line feeds. Every byte keeps its place."""
        raise NotImplementedError

    def finish(self, offset: int) -> None:
        """The step or the log ends here."""
