"""The statistics of ccache 3 and 4 and of sccache. The last printed wins."""

import re

from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.model.log import CacheUse

# Each pattern captures the hits, in one or more parts, and then the misses.
_TABLES = (
    ("sccache", r"Cache hits ++(\d{1,9})\n(?>(?:Cache hits .*\n)*)Cache misses ++(\d{1,9})"),
    (
        "ccache",
        r"cache hit \(direct\) ++(\d{1,9})\ncache hit \(preprocessed\) ++(\d{1,9})\ncache miss ++(\d{1,9})",
    ),
    ("ccache", r"Hits: ++(\d{1,9}).*\n(?>(?:(?:Direct|Preprocessed):.*\n)*)Misses: ++(\d{1,9})"),
)
_TOTALS = ("Cacheable calls:", "Summary:")  # ccache 4 repeats its rows for each kind of storage.
_TABLE_LINES = 12


class Caches(Reader):
    name = "cache"
    cues = (b"Cache hits   ", b"cache hit (direct) ", b"  Hits:  ")

    def read_line(self, line: Line) -> None:
        if "Hits:" in line.text and not any(text.strip().startswith(_TOTALS) for text in line.before(1)):
            return
        table = "\n".join(text.strip() for text in (line.text, *line.after(_TABLE_LINES)))
        for tool, pattern in _TABLES:
            if found := re.match(pattern, table):
                *hits, misses = map(int, found.groups())
                self.state.cache = CacheUse(tool, sum(hits), misses)
