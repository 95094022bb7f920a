"""Writes HTML. A plain `str` is always escaped; only `Markup`, which is made here, goes in as it is."""

from collections.abc import Iterable
from html import escape
from itertools import groupby

from msgspec.structs import replace

from bot.render.document import (
    Block,
    Bullets,
    Card,
    Code,
    CodeBlock,
    Heading,
    Line,
    Link,
    Paragraph,
    Span,
    Strong,
    Table,
)

_LONGEST_OPEN_TABLE_OF_A_CARD = 3


class Markup(str):
    __slots__ = ()


def text(*parts: str | None) -> Markup:
    return Markup("".join(part if isinstance(part, Markup) else escape(part) for part in parts if part))


def tag(name: str, *children: str | None, **attributes: str | None) -> Markup:
    """Write `class_` for `class` and `aria_label` for `aria-label`. None leaves an attribute out."""
    written = "".join(
        f' {key.rstrip("_").replace("_", "-")}="{escape(value)}"'
        for key, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{name}{written}>{text(*children)}</{name}>")


def write_blocks(blocks: Iterable[Block]) -> Markup:
    """Tables that follow each other stand side by side, where there is room."""
    written: list[Markup] = []
    for are_tables, group in groupby(blocks, lambda block: isinstance(block, Table)):
        parts = list(map(_block, group))
        written += [tag("div", *parts, class_="panels")] if are_tables and len(parts) > 1 else parts
    return text(*written)


def write_line(line: Line) -> Markup:
    return text(*map(_span, line))


def _block(block: Block) -> Markup:
    match block:
        case Heading(_, line):
            return tag("h3", write_line(line))
        case Paragraph(lines):
            return text(*(tag("p", write_line(line)) for line in lines))
        case Bullets(lines):
            is_labelled = all(isinstance(line[0], Strong) for line in lines)
            items = (tag("li", write_line(line)) for line in lines)
            return tag("ul", *items, class_="facts" if is_labelled else None)
        case CodeBlock(code):
            return tag("pre", tag("code", code), class_="command" if block.is_command else None)
        case Table():
            return _table(block)
        case Card(build, urgent):
            return tag(
                "article", write_blocks(map(_folded, build())), class_="failed" if urgent else "excused"
            )


def _folded(block: Block) -> Block:
    """A card folds even short tables, so that the next card is in sight."""
    is_long = isinstance(block, Table) and len(block.rows) > _LONGEST_OPEN_TABLE_OF_A_CARD
    return replace(block, folded=True) if is_long else block


def _table(table: Table) -> Markup:
    kinds = ["text"] * (len(table.header) - table.numbers) + ["number"] * table.numbers

    def row(name: str, cells: Iterable[Span]) -> Markup:
        return tag("tr", *(tag(name, _span(c), class_=kind) for c, kind in zip(cells, kinds, strict=True)))

    rows = tag("tbody", *(row("td", cells) for cells in table.rows))
    drawn = tag("table", tag("thead", row("th", table.header)), rows, class_="rows")
    if table.folded:
        return tag("details", tag("summary", table.summary), drawn)
    return drawn


def _span(span: Span) -> Markup:
    match span:
        case Link(label, url):
            return tag("a", _span(label), href=url)
        case Code(words):
            return tag("code", words)
        case Strong(words):
            return tag("strong", words)
        case _:
            return text(span)
