"""Which tests a runner started. That matters only if it is stopped, so the search is put off."""

from collections import Counter, deque

from bot.logs.invocation import OPEN
from bot.logs.regions import Pattern, Region

_UNSEARCHED_BYTES = 2 * 1024**2


class Starts:
    def __init__(self, pattern: Pattern) -> None:
        """The pattern's one group is the test, as printed."""
        self._pattern = pattern
        self._counts: Counter[bytes] = Counter()
        self._unsearched: deque[Region] = deque()

    def read(self, region: Region) -> None:
        self._unsearched.append(region)
        while self._unsearched[0].offset < region.offset - _UNSEARCHED_BYTES:
            self._counts.update(self._unsearched.popleft().columns(self._pattern)[0])

    def counted(self) -> Counter[bytes]:
        """How often each test started, in order of their first starts."""
        counts = self._counts.copy()
        for region in self._unsearched:
            counts.update(region.columns(self._pattern)[0])
        return counts

    def offsets(self) -> dict[bytes, int]:
        """Where each test last started. For one of long ago, as far back as the log is still held."""
        offsets = dict.fromkeys(self._counts, self._unsearched[0].offset if self._unsearched else OPEN)
        for region in self._unsearched:
            for found in self._pattern.finditer(region.window.data, region.start - 1, region.end):
                offsets[found[1]] = region.window.base + found.start() + 1
        return offsets
