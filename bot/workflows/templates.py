"""Reads unknown values back from a text that a template produced."""

import re
from itertools import groupby

from bot.text import MASK
from bot.workflows.expansion import ELLIPSIS
from bot.workflows.expressions import Unknown, pieces_of

_NEVER_EVALUATED = re.compile(r"\$\{\{|^(?:matrix|inputs)\.")


class Template:
    """Fixed texts with holes between them. Matching takes linear time."""

    def __init__(self, value: Unknown) -> None:
        self._texts = [""]
        self._keys: list[str | None] = []
        for is_text, run in groupby(pieces_of(value), lambda piece: isinstance(piece, str)):
            pieces = list(run)
            if is_text:
                self._texts[-1] = "".join(map(str, pieces))
            else:  # Holes that touch cannot be told apart.
                self._keys.append(getattr(pieces[0], "key", None) if len(pieces) == 1 else None)
                self._texts.append("")
        self._texts[0], self._texts[-1] = self._texts[0].lstrip(), self._texts[-1].rstrip()
        self.is_bare = not "".join(self._texts).strip()  # It matches any text.

    def read(self, text: str) -> dict[str, str] | None:
        """The matrix values that are the same however the text is divided. None if it does not fit."""
        text = text.strip()
        if text.endswith(ELLIPSIS):
            return self._read_cut(text.removesuffix(ELLIPSIS))
        earliest = _starts(self._texts, text)
        if earliest is None:
            # An empty value leaves a space at one end, which may have been trimmed.
            bare = [fixed.strip() for fixed in self._texts]
            return None if _starts(bare, text) is None else {}
        # A value is certain where matching from the left and from the right agree.
        mirrored = _starts([fixed[::-1] for fixed in reversed(self._texts)], text[::-1]) or []
        latest = [len(text) - at - len(fixed) for at, fixed in zip(mirrored[::-1], self._texts, strict=True)]
        settled = [at if at == other else None for at, other in zip(earliest, latest, strict=True)]
        return self._values(text, settled)

    def _read_cut(self, text: str) -> dict[str, str] | None:
        """Any hole may have run to the cut, so a cut text gives no value."""
        first = self._texts[0]
        return {} if text.startswith(first) or first.startswith(text) else None

    def _values(self, text: str, starts: list[int | None]) -> dict[str, str]:
        found: dict[str, set[str]] = {}
        for key, fixed, start, end in zip(self._keys, self._texts, starts, starts[1:], strict=False):
            if key and start is not None and end is not None:
                found.setdefault(key, set()).add(text[start + len(fixed) : end])
        values = {key: texts.pop() for key, texts in found.items() if len(texts) == 1}
        return {k: v for k, v in values.items() if MASK not in v and not _NEVER_EVALUATED.search(v)}


def _starts(texts: list[str], whole: str) -> list[int] | None:
    """The earliest place of each fixed text, the first and last being at the ends."""
    first, *middle, last = texts
    starts, position, end = [0], len(first), len(whole) - len(last)
    if position > end or not whole.startswith(first) or not whole.endswith(last):
        return None
    for text in middle:
        if (start := whole.find(text, position, end)) < 0:
            return None
        starts.append(start)
        position = start + len(text)
    return [*starts, end]
