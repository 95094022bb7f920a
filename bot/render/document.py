"""A small neutral document. Sections build one; only the writers know Markdown, HTML or the terminal.

A `str` is always plain text, so nothing that a section quotes can become markup.
"""

import re
from collections.abc import Callable, Iterable, Iterator

from msgspec import Struct

from bot.text import count

_WEB_ADDRESS = re.compile(r"https?://[!-~]{1,600}")


class Code(Struct, frozen=True):
    text: str


class Strong(Struct, frozen=True):
    """Stands between spaces or punctuation."""

    text: str


class Link(Struct, frozen=True):
    label: str | Code
    url: str
    # The label says nothing alone, so a medium without links prints the address too.
    is_pointer: bool = False


Span = str | Code | Strong | Link
Line = list[Span]


class Heading(Struct, frozen=True):
    level: int
    line: Line


class Paragraph(Struct, frozen=True):
    lines: list[Line]


class Bullets(Struct, frozen=True):
    lines: list[Line]


class CodeBlock(Struct, frozen=True):
    text: str
    is_command: bool = False


class Table(Struct, frozen=True):
    header: list[str]
    rows: list[list[Span]]
    # How many of the last columns hold numbers, and so align to the right.
    numbers: int = 0
    # Starts closed, where the medium can do that.
    folded: bool = False
    noun: str = "row"  # What one row is. It must be our own words, since writers do not escape it.

    @property
    def summary(self) -> str:
        """What stands for it while it is folded."""
        return count(len(self.rows), self.noun)


SimpleBlock = Heading | Paragraph | Bullets | CodeBlock | Table


class Card(Struct, frozen=True):
    """The blocks of one cause. The explorer frames them, and a report that is cut drops them together."""

    # There may be thousands of cards and room for few, so each is built only when it is written.
    build: Callable[[], list["Block"]]
    urgent: bool


Block = SimpleBlock | Card


def flatten(blocks: Iterable[Block]) -> Iterator[SimpleBlock]:
    for block in blocks:
        yield from flatten(block.build()) if isinstance(block, Card) else [block]


def link(label: str | Code, url: str | None, is_pointer: bool = False) -> Span:
    """The label alone, unless the address is on the web."""
    return Link(label, url, is_pointer) if url and _WEB_ADDRESS.fullmatch(url) else label


def sentence(*spans: Span) -> Paragraph:
    return Paragraph([list(spans)])


def join(parts: Iterable[Line], separator: str = " · ") -> Line:
    """Empty parts are left out."""
    return [span for part in parts if part for span in (separator, *part)][1:]


def bullets(lines: list[Line]) -> list[Block]:
    return [Bullets(lines)] if lines else []


def titled(title: str, blocks: list[Block], level: int = 3) -> list[Block]:
    """A section, or nothing when there is nothing to say."""
    return [Heading(level, [title]), *blocks] if blocks else []
