"""Web pages that someone copied as text."""

import re

from bot.model.source import ParsedSource
from bot.sources.pages.explorer import read_explorer
from bot.sources.pages.usage import read_usage
from bot.text import clean

_PAGE_WORDS = re.compile(r"Run\stime|Target\sstatus:|Items\sper\spage")
_RUNNER_MARK = re.compile(r"##\[(?:group|error)\]|\d\d:\d\d\.\d{7}Z ")
_ODD_SPACES = str.maketrans(dict.fromkeys("\xa0\u2007\u2009\u202f", " ") | {"\u200b": ""})


def read_page(text: str) -> ParsedSource | None:
    """None unless the text is one of the known pages. A log that quotes a page is still a log."""
    if not _PAGE_WORDS.search(text) or _RUNNER_MARK.search(text):
        return None
    lines = [line for line in map(str.strip, clean(text).translate(_ODD_SPACES).split("\n")) if line]
    return read_usage(lines) or read_explorer(lines)
