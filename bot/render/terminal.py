"""The full report for a terminal. Rich is given only `Text`, so it reads no markup in what we quote."""

import io
from collections.abc import Iterable
from textwrap import indent

from rich import box
from rich.console import Console
from rich.padding import Padding
from rich.style import Style
from rich.table import Table as RichTable
from rich.text import Text

from bot.model.report import Report
from bot.render.commands import defuse
from bot.render.document import (
    Block,
    Bullets,
    Code,
    CodeBlock,
    Heading,
    Line,
    Link,
    Paragraph,
    SimpleBlock,
    Span,
    Strong,
    Table,
    flatten,
    titled,
)
from bot.render.sections import SECTIONS
from bot.render.sections.opening import opening, provenance
from bot.render.view import Limits, View
from bot.text import shorten

_LABEL_WIDTH = 10
_CELL_WIDTH = 10
_LONGEST_SPAN = 1000
_BLOCKS_ON_A_SCREEN = 12


def render_terminal(report: Report, width: int, colour: bool) -> str:
    columns = max(1, min(10, (width - _LABEL_WIDTH) // _CELL_WIDTH))
    view = View(report, Limits(items=50, jobs=20, excerpt_lines=20, grid_rows=30, grid_columns=columns))
    body = [block for section in SECTIONS for block in titled(section.title, section.blocks(view))]
    return write_terminal([*opening(view, level=2), *provenance(report), *body], width, colour)


def write_terminal(document: Iterable[Block], width: int, colour: bool) -> str:
    blocks = list(flatten(document))
    if len(blocks) > _BLOCKS_ON_A_SCREEN:
        blocks.append(blocks[0])  # By then the verdict has scrolled away.
    output = io.StringIO()
    console = Console(
        file=output,
        width=width,
        height=25,  # Without a height, rich ignores the width on a dumb terminal.
        color_system="standard" if colour else None,
        force_terminal=colour,
        legacy_windows=False,
    )
    for previous, block in zip([None, *blocks], blocks, strict=False):
        if previous and not isinstance(previous, Heading) and not isinstance(block, CodeBlock):
            console.print()
        _print(console, block)
    return defuse("".join(line.rstrip() + "\n" for line in output.getvalue().splitlines()))


def _print(console: Console, block: SimpleBlock) -> None:
    match block:
        case Heading(level, line):
            console.print(_text(line, "bold underline" if level == 3 else "bold"))
        case Paragraph(lines):
            console.print(*map(_text, lines), sep="\n")
        case Bullets(lines):
            bullets = RichTable.grid(padding=(0, 1))
            bullets.add_column()
            bullets.add_column(overflow="fold")
            for line in lines:
                bullets.add_row(Text("•"), _text(line))
            console.print(bullets)
        case CodeBlock(text, is_command=True):
            # The terminal wraps it, so that it can be copied in one piece.
            console.print(Text(indent(text, "    "), "cyan"), soft_wrap=True)
        case CodeBlock(text):
            console.print(Padding.indent(Text(defuse(text), "yellow"), 4))
        case Table():
            console.print(_table(block))


def _table(table: Table) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, title in enumerate(table.header):
        is_number = index >= len(table.header) - table.numbers
        drawn.add_column(_text([title]), justify="right" if is_number else "left", overflow="fold")
    for row in table.rows:
        drawn.add_row(*(_text([cell]) for cell in row))
    return drawn


def _text(line: Line, style: str = "") -> Text:
    return Text.assemble(*map(_span, line), style=style)


def _span(span: Span) -> Text:
    match span:
        case Link(label, url, is_pointer):
            text = _span(label) + (f": {url}" if is_pointer else "")
            text.stylize(Style(link=url))
            return text
        case Code(words):
            return Text(shorten(words, _LONGEST_SPAN), "cyan")
        case Strong(words):
            return Text(shorten(words, _LONGEST_SPAN), "bold")
        case _:
            return Text(shorten(span, _LONGEST_SPAN))
