"""Keeps a bounded part of the current step's output, in case the step fails.

Nothing is copied or looked at while a step is short. Of a long one, the head, the tail and the
surroundings of a few errors in between are kept.
"""

from bisect import bisect_right
from collections import Counter, deque
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import accumulate

from bot.logs import phrases
from bot.logs.cues import Cue, CueFinder
from bot.logs.line_kinds import ERROR_MARK, OF_FAILURE, clip, shape_of, wording_of
from bot.logs.lines import Line
from bot.logs.windows import Window
from bot.text import clean

# The scanner reports the first of each in a window, so they cost a green log next to nothing.
CUES = (b"error:", b"Error:", b"ERROR", b"fatal:", b"FAIL", b"panic:", b"Exception:", b"not found")

_TAIL_BYTES = 256 * 1024
_MAX_BYTES_A_LOG = 16 * 1024**2
_SAMPLE_BYTES = 4 * 1024
_MAX_SAMPLES = 100
_SHAPE_BYTES = 100  # So much of a line tells whether it was sampled before.

_HEAD_LINES = 20
_TAIL_LINES = 200
_MAX_HITS = 2_000  # Lines with a cue that are looked at: half from the start, and half from the end.
_MAX_CANDIDATES = 120
_MAX_REPEATS = 2
_LINES_BEFORE, _LINES_AFTER = 2, 12
_LEFT_OUT_LINES = 1_000  # Stands for the unknown number between two pieces.


class Recorder:
    def __init__(self) -> None:
        self._recent: deque[Window] = deque()
        self._cues: deque[int] = deque()
        self._samples: dict[bytes, Window] = {}
        self._start = self._bytes_kept = 0

    def begin_step(self, offset: int) -> None:
        self._start, self._samples = offset, {}

    def note_cue(self, offset: int) -> None:
        self._cues.append(offset)

    def add(self, window: Window) -> None:
        self._recent.append(window)
        while self._recent[0].base + self._recent[0].end < window.base + window.start - _TAIL_BYTES:
            self._sample(self._recent.popleft())

    def pieces(self, end: int) -> list[Window]:
        """What is kept of the step up to an offset, in order."""
        if self._bytes_kept > _MAX_BYTES_A_LOG:
            return []
        tail = (_cut(w, max(self._start - w.base, w.start), min(end - w.base, w.end)) for w in self._recent)
        pieces = [piece for piece in (*self._samples.values(), *tail) if piece.start < piece.end]
        self._bytes_kept += sum(piece.end for piece in pieces)
        return pieces

    def _sample(self, window: Window) -> None:
        start = self._start - window.base
        if window.start <= start < window.end:
            self._samples[b"\n"] = _cut(window, start, start + _SAMPLE_BYTES)
        while self._cues and (position := self._cues[0] - window.base) < window.end:
            self._cues.popleft()
            rest = window.data[position : position + _SHAPE_BYTES].partition(b"\n")[0]
            if position >= start and (shape := rest.translate(None, b"0123456789")) not in self._samples:
                if len(self._samples) == _MAX_SAMPLES:  # The first half stay, and the rest are the latest.
                    del self._samples[list(self._samples)[_MAX_SAMPLES // 2]]
                above = max(position - _SAMPLE_BYTES // 2, start, window.start)
                self._samples[shape] = _cut(window, above, position + _SAMPLE_BYTES)


def candidate_lines(pieces: Sequence[Window], errors: Sequence[int]) -> tuple[tuple[int, str], ...]:
    """The numbered lines that are worth ranking: both ends, and those with a cue among their neighbours.

    So are the lines at the offsets of `errors`, which readers recognised.
    """
    places: dict[int, tuple[Window, int]] = {}
    hits: list[int] = []
    recognised: list[int] = []
    number = read_to = 0
    for piece in pieces:
        number += _LEFT_OUT_LINES if piece.base + piece.start > read_to else 0
        skip = max(read_to - piece.base, piece.start)  # Samples may overlap.
        sizes = (len(line) + 1 for line in piece.data[skip:].split(b"\n")[:-1])
        starts = list(accumulate(sizes, initial=skip))[:-1]
        places.update(enumerate(((piece, start) for start in starts), number))
        found = _finder().find(piece.data.lower(), skip, piece.end)
        hits += dict.fromkeys(number + bisect_right(starts, position) - 1 for position, _ in found)
        inside = (offset - piece.base for offset in errors if skip <= offset - piece.base < piece.end)
        recognised += (number + bisect_right(starts, position) - 1 for position in inside)
        number, read_to = number + len(starts), max(read_to, piece.base + piece.end)

    def text(number: int) -> str:
        line = Line(*places[number])
        return ERROR_MARK * line.marked + line.text

    numbers = list(places)
    kept = {*numbers[:_HEAD_LINES], *numbers[-_TAIL_LINES:]}
    others = _ends([number for number in hits if number not in kept], _MAX_HITS)
    candidates = list(_distinct([(number, clip(text(number))) for number in others]))
    for number in (*recognised, *_ends(candidates, _MAX_CANDIDATES)):
        kept.update(range(number - _LINES_BEFORE, number + _LINES_AFTER + 1))
    return tuple((n, clip(clean(text(n)).replace("\n", " "))) for n in sorted(kept & places.keys()))


def _distinct(lines: Sequence[tuple[int, str]]) -> Iterator[int]:
    """Those that speak of trouble, but for a line's many repeats."""
    seen: Counter[str] = Counter()
    for number, text in lines:
        seen[shape := shape_of(text)] += 1
        if seen[shape] <= _MAX_REPEATS and wording_of(text).kind in OF_FAILURE:
            yield number


def _ends(numbers: list[int], most: int) -> list[int]:
    return numbers if len(numbers) <= most else numbers[: most // 2] + numbers[-most // 2 :]


def _cut(window: Window, start: int, end: int) -> Window:
    """A copy of the lines that `data[start:end]` touches, or of none if they are too long to keep."""
    first = window.data.rfind(b"\n", 0, start)
    last = window.data.find(b"\n", min(end, len(window.data)) - 1) + 1 if start < end else 0
    data = window.data[first:last] if first < last <= first + _MAX_BYTES_A_LOG else b"\n"
    return Window(data, 1, len(data), window.base + first)


@cache
def _finder() -> CueFinder[None]:
    return CueFinder([Cue(cue.encode(), None) for cue in phrases.CUES])
