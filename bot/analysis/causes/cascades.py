"""Tells the errors that a compiler reports only because of an earlier one from those that stand alone."""

from collections import defaultdict
from functools import lru_cache

from bot.analysis.causes.meaning import SYNTAX, UNDECLARED, meaning_of, words_of
from bot.model.log import Finding

_NEARBY_LINES = 3
_MOST_CASCADES = 12  # The latest ones of a unit, which bounds the time.


@lru_cache(maxsize=64)
def follow_ons(errors: tuple[Finding, ...]) -> dict[int, int]:
    """By position among one job's compile errors, as printed: the error that brought each follow-on about."""
    roots: dict[int, int] = {}
    by_unit: dict[str, list[_Cascade]] = defaultdict(list)
    for index, error in enumerate(errors):
        units = [unit for unit in (error.target, error.file) if unit]
        recent = (cascade for unit in units for cascade in by_unit[unit][: -_MOST_CASCADES - 1 : -1])
        if cascade := next((cascade for cascade in recent if cascade.explains(error)), None):
            roots[index] = cascade.root
            cascade.derailed |= meaning_of(error.message).kind == SYNTAX
        else:
            cascade = _Cascade(index)
            for unit in units:
                by_unit[unit].append(cascade)
        cascade.add(error)
    return roots


class _Cascade:
    """An error, and what has followed from it in its file or translation unit."""

    def __init__(self, root: int) -> None:
        self.root = root
        self.derailed = False  # The compiler no longer parses the code as it was meant.
        self._places: set[tuple[str | None, int]] = set()
        self._messages: set[tuple[str | None, str]] = set()
        self._code: set[str] = set()  # The words of the rejected lines: what those declare is now missing.

    def add(self, error: Finding) -> None:
        self._places.add((error.file, error.line or 0))
        self._messages.add((error.file, meaning_of(error.message).text))
        self._code |= words_of(
            " ".join(line for line in error.excerpt.split("\n") if error.message not in line)
        )

    def explains(self, error: Finding) -> bool:
        meaning = meaning_of(error.message)
        repeats = meaning.names and meaning.kind != SYNTAX and (error.file, meaning.text) in self._messages
        if repeats or self._is_within(0, error):
            return True
        if meaning.subject in self._code and (self.derailed or meaning.kind == UNDECLARED):
            return True
        if self._is_within(_NEARBY_LINES, error) and (self.derailed or meaning.kind == SYNTAX):
            return True
        return self.derailed and not meaning.subject

    def _is_within(self, lines: int, error: Finding) -> bool:
        return any((error.file, (error.line or 0) - back) in self._places for back in range(lines + 1))
