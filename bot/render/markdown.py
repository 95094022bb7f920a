"""Writes a document as GitHub's Markdown. All Markdown escaping is here.

A word that GitHub might act on goes into a code span. Unlike a backslash, that also stops mentions,
issue links, emoji and maths, and it reads well in e-mail, which shows the raw text.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from itertools import groupby
from urllib.parse import quote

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
)
from bot.text import shorten

_RISKY_WORD = re.compile(
    r"[\\`*\[\]{}~$@#]|<(?!=)|[^- ]>|(?<![^ ])\^|!(?![^ ])"
    r"|(?<![a-z0-9])_|_(?![a-z0-9])"  # Inside a word, an underscore is only an underscore.
    r"|&\w++;|:[\w+-]++:"  # Entities and emoji.
    r"|://|www\.|gh-\d|(?<![a-z0-9])[0-9a-f]{7,40}+(?![a-z0-9])",  # Addresses, issues and commits.
    re.ASCII | re.IGNORECASE,
)
_OPENS_A_BLOCK = re.compile(r"[-+>=|:]|\d+[.)]$")
_SPACE = re.compile(r"\s")
# GitHub's parser loses count of very long runs of backticks.
_TOO_MANY_BACKTICKS = re.compile(r"(`{40})`+")
_MOST_REMEMBERED = 1 << 14


def write_markdown(blocks: Iterable[Block], span_limit: int = 1000) -> str:
    """No span is written with more than `span_limit` characters."""
    writer = _writer(span_limit)
    parts: list[str] = []
    previous: Block | None = None
    for block in flatten(blocks):
        # A comment has few lines to spend, so blank ones go only where they help.
        hugs = isinstance(block, CodeBlock) and isinstance(previous, Paragraph)
        hugs |= isinstance(block, Paragraph) and isinstance(previous, Heading | CodeBlock)
        parts += ["\n" if hugs else "\n\n", writer.block(block)]
        previous = block
    return "".join(parts[1:])


class _Writer:
    def __init__(self, span_limit: int) -> None:
        self._span_limit = span_limit
        # The same jobs are linked from many causes, and a report is written several times until it fits.
        self._remembered = lru_cache(_MOST_REMEMBERED)(self._spans)

    def block(self, block: SimpleBlock) -> str:
        match block:
            case Heading(level, line):
                return f"{'#' * level} {self._inline(line)}"
            case Paragraph(lines):
                return "  \n".join(self._inline(line, starts_line=True) for line in lines)
            case Bullets(lines):
                return "\n".join(f"- {self._inline(line, starts_line=True)}" for line in lines)
            case CodeBlock(text, is_command):
                text, fence = _fence(text, shortest=3)
                return f"{fence}{'sh' if is_command else ''}\n{text}\n{fence}"
            case Table():
                return self._table(block)

    def _table(self, table: Table) -> str:
        rule = "|" + "---|" * (len(table.header) - table.numbers) + "--:|" * table.numbers
        text = "\n".join([self._row(table.header), rule, *map(self._row, table.rows)])
        if table.folded:
            return f"<details><summary>{table.summary}</summary>\n\n{text}\n\n</details>"
        return text

    def _row(self, cells: Iterable[Span]) -> str:
        # A pipe ends a cell even inside a code span.
        return "| " + " | ".join(self._inline([cell]).replace("|", r"\|") for cell in cells) + " |"

    def _inline(self, line: Line, starts_line: bool = False) -> str:
        return self._remembered(tuple(line), starts_line)

    def _spans(self, line: Iterable[Span], starts_line: bool) -> str:
        pieces: list[str | Code] = []
        # Neighbours are judged together: two harmless halves can make a mention.
        for is_text, spans in groupby(line, lambda span: isinstance(span, str)):
            if is_text:
                text = "".join(self._flat(str(span)) for span in spans)
                first = not pieces
                pieces += _guard(text.lstrip() if first else text, starts_line and first)
            else:
                pieces += map(self._marked, spans)
            pieces = [piece for piece in pieces if piece]
        return "".join(_close_code_spans(pieces)).strip()

    def _marked(self, span: Span) -> str | Code:
        match span:
            case Strong(text):
                return f"**{inner}**" if (inner := self._inline([text])) else ""
            case Link(label, url):
                if isinstance(label, str) and _RISKY_WORD.search(label):
                    label = Code(label)  # A name reads better whole than with some words as code.
                inner, address = self._inline([label]), quote(url, safe="%/:?#=&+,@")
                # At the start of a paragraph, `[a]:` defines a reference even from inside a code span.
                return f"([link]({address})) {inner}" if "]:" in inner else f"[{inner or 'link'}]({address})"
            case Code(text) if text.strip():
                return Code(self._flat(text))
        return ""

    def _flat(self, text: str) -> str:
        return _SPACE.sub(" ", shorten(text, self._span_limit))


_writer = cache(_Writer)


def _guard(text: str, starts_line: bool) -> Iterator[str | Code]:
    """The text, with each run of risky words as code."""

    def is_risky(numbered: tuple[int, str]) -> bool:
        index, word = numbered
        return bool(_RISKY_WORD.search(word) or (starts_line and not index and _OPENS_A_BLOCK.match(word)))

    if not _RISKY_WORD.search(text) and not starts_line:
        yield text  # Most text, and large tables depend on its speed.
        return
    for index, (risky, words) in enumerate(groupby(enumerate(text.split(" ")), is_risky)):
        run = " ".join(word for _, word in words)
        yield " " if index else ""
        if risky and run[-1] in ".,":
            yield from (Code(run[:-1]), run[-1])
        else:
            yield Code(run) if risky else run


def _close_code_spans(pieces: list[str | Code]) -> Iterator[str]:
    """Code spans that touch become one, or their backticks would run together."""
    for is_code, group in groupby(pieces, lambda piece: isinstance(piece, Code)):
        text = "".join(piece.text if isinstance(piece, Code) else piece for piece in group)
        if is_code:
            text, fence = _fence(text, shortest=1)
            padding = " " if text[0] in "` " or text[-1] in "` " else ""
            text = f"{fence}{padding}{text}{padding}{fence}"
        yield text


def _fence(text: str, shortest: int) -> tuple[str, str]:
    """The text, and a run of backticks that nothing in it can close."""
    if "`" not in text:
        return text, "`" * shortest
    text = _TOO_MANY_BACKTICKS.sub(r"\1…", text)
    longest = max(map(len, re.findall("`+", text)))
    return text, "`" * max(shortest, longest + 1)
