"""Finds the lines of a failed step that a passing log prints too, and that are therefore no reason."""

import re
from collections import defaultdict
from collections.abc import Iterable

from bot.logs import phrases
from bot.logs.cues import Cue, CueFinder
from bot.logs.line_kinds import OF_FAILURE, bare_text, shape_of
from bot.logs.line_scores import LEAST_SCORE, score_lines
from bot.logs.lines import Line
from bot.logs.windows import Windows
from bot.model.log import Log

_LAST_LINES = 50  # All of these are sought, whatever their wording.
_MAX_COMPARISONS = 2_000  # For one line.


def usual_lines(logs: Iterable[Log], passing: Iterable[bytes]) -> frozenset[str]:
    """The shapes of those lines of the unexplained steps that the passing log prints too."""
    sought: dict[bytes, set[str]] = defaultdict(set)
    for step in (log.unexplained for log in logs if log.unexplained):
        for from_end, line in enumerate(reversed(score_lines(step.lines, ()))):
            constant = max(re.split(phrases.VARIABLE, line.text), key=len).strip()[:40]
            may_count = line.kind in OF_FAILURE or line.score >= LEAST_SCORE or from_end < _LAST_LINES
            if may_count and shape_of(constant):
                sought[constant.encode()].add(shape_of(line.text))
    if not sought:
        return frozenset()
    finder = CueFinder([Cue(constant, constant) for constant in sought])
    comparisons = dict.fromkeys(sought, 0)
    usual: set[str] = set()
    for window in Windows(passing):
        for position, constant in finder.find(window.data, window.start, window.end):
            if comparisons[constant] < _MAX_COMPARISONS and not sought[constant] <= usual:
                comparisons[constant] += 1
                usual |= sought[constant] & {shape_of(bare_text(Line(window, position).text))}
    return frozenset(usual)
