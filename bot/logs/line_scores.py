"""Scores each line of a failed program's output as the reason for the failure.

A line's score is the strength of its wording, less penalties for what came before and after it.
"""

import re
from collections.abc import Collection, Sequence
from itertools import pairwise, takewhile
from math import log2

from msgspec import Struct
from msgspec.structs import replace

from bot.logs import phrases
from bot.logs.line_kinds import (
    ERROR_MARK,
    LABELLED,
    LAST_WORDS,
    SPECIFIC,
    VAGUE,
    Kind,
    Wording,
    shape_of,
    wording_of,
)

LEAST_SCORE, FAIR_SCORE, _GOOD_SCORE = 1, 2.5, 3.5
_TIE = 0.75  # Of lines that score this close, the first is the reason and the rest follow from it.

# Penalties.
_TWICE_THE_DISTANCE = 0.6
_SURVIVED = 5
_MOVED_ON = 2.5
_AFTERMATH, _CLEAN_UP = 2, 4

# What a line adds to the distance between an earlier one and the failure.
_DISTANCES = {Kind.PLAIN: 1, Kind.SUCCESS: 1, Kind.PROGRESS: 4, Kind.TOLERATED: 4}
_LISTED = 0.05  # An indented line, a path, the heading of such a list, or a usual line.
_IN_PARALLEL = 0.1  # Other work goes on long after one part has failed, so that distance counts less.

_FEW_LINES = 3
_REACH = 8  # The lines below the name of a failed test or task that are its output.
_SENTENCE = 4  # Words. A shorter plain line counts only if it is new, or nearly all that the step said.


class ScoredLine(Struct):
    number: int
    raw: str
    wording: Wording
    strength: float = 0
    usual: bool = False  # A passing log prints it too.
    distance: float = 0  # From the next sign of failure, in ordinary lines.
    survived: bool = False  # A success follows it first.
    moved_on: bool = False  # Other work follows it first, and then another reason.
    announced: bool = False  # By a heading such as `What went wrong:`.
    aftermath: float = 0  # The penalty for coming after a failure that gave its reason.
    probe: bool = False  # A configuration was completed after it.

    @property
    def penalty(self) -> float:
        return (
            _TWICE_THE_DISTANCE * log2(1 + self.distance / 2)
            + max(_SURVIVED * self.survived, _MOVED_ON * self.moved_on)
            + self.aftermath
        )

    @property
    def score(self) -> float:
        return self.strength - self.penalty

    @property
    def marked(self) -> bool:
        return self.raw.startswith(ERROR_MARK)


def likeliest_reason(output: Sequence[str]) -> str | None:
    """The reason that a few lines of a failed program give, if any does."""
    best = best_of(score_lines(tuple(enumerate(output)), None))
    return best.wording.text if best and best.wording.strength else None


def score_lines(numbered: Sequence[tuple[int, str]], usual: Collection[str] | None) -> list[ScoredLine]:
    """`usual` holds the shapes of a passing log's lines, and is None without one."""
    lines = [ScoredLine(number, raw, wording_of(raw)) for number, raw in numbered if raw.strip()]
    _read_in_context(lines)
    _read_above_wrappers(lines)
    brief = sum(line.wording.kind is not Kind.DETAIL for line in lines) <= _FEW_LINES
    for line in lines:
        if usual and shape_of(line.wording.text) in usual:
            line.usual = True
        elif line.wording.kind is not Kind.PLAIN:
            line.strength = line.wording.strength
        elif len(re.findall(phrases.WORD, line.wording.text)) >= (
            1 if brief or usual is not None else _SENTENCE
        ):
            line.strength = LAST_WORDS
    _note_aftermath(lines)
    _note_what_follows(lines)
    return lines


def _read_in_context(lines: Sequence[ScoredLine]) -> None:
    """A diff's lines are quoted source. The line below `Error:`, or below a traceback, is labelled by it."""
    in_hunk = in_traceback = announced = False
    for line in lines:
        wording = line.wording
        in_hunk = line.raw.startswith("@@ -") or (in_hunk and line.raw[0] in " +-\\")
        raised = in_traceback and re.match(r"[\w.]++: ", line.raw)
        in_traceback = line.raw.startswith("Traceback (") or (in_traceback and line.raw[0] == " ")
        if in_hunk or in_traceback:
            line.wording = Wording(Kind.DETAIL, wording.text)
        elif raised and wording.kind is not Kind.WRAPPER:
            line.wording = Wording(Kind.TROUBLE, wording.text, max(wording.strength, LABELLED))
        elif announced and wording.kind in (Kind.PLAIN, Kind.TROUBLE):
            line.announced = wording.kind is Kind.TROUBLE
            least = VAGUE if wording.kind is Kind.PLAIN else LABELLED
            line.wording = replace(wording, kind=Kind.TROUBLE, strength=max(wording.strength, least))
        if wording.kind is not Kind.DETAIL or not re.search(r"^\W*+$|\|", wording.text):
            announced = wording.heading and not in_hunk


def _read_above_wrappers(lines: Sequence[ScoredLine]) -> None:
    """A heading over a wrapper is part of it, and a plain sentence there is the failed program's last."""
    for line, below in pairwise(lines):
        text = line.wording.text
        if below.wording.kind is not Kind.WRAPPER:
            continue
        if text.endswith(":") and below.raw[0].isspace() and not re.search(phrases.SPECIFIC, text):
            line.wording = Wording(Kind.WRAPPER, text)
        elif line.wording.kind is Kind.PLAIN and len(re.findall(phrases.WORD, text)) >= _SENTENCE:
            line.wording = Wording(Kind.TROUBLE, text, VAGUE - 1)


def _note_aftermath(lines: Sequence[ScoredLine]) -> None:
    """Once a failure has given its reason, a wrapper closes it, or a clean-up begins."""
    strongest = aftermath = 0.0
    for line in lines:
        kind = line.wording.kind
        if kind is Kind.CLEAN_UP and strongest >= VAGUE:
            aftermath = _CLEAN_UP
        elif kind is Kind.WRAPPER and strongest >= SPECIFIC:
            aftermath = max(aftermath, _AFTERMATH)
        elif kind in (Kind.SUCCESS, Kind.FAILED_ITEM) or (kind is Kind.PROGRESS and aftermath != _AFTERMATH):
            strongest = aftermath = 0
        line.aftermath = 0 if line.marked or line.announced else aftermath
        strongest = max(strongest, line.strength)


def _note_what_follows(lines: Sequence[ScoredLine]) -> None:
    """How much went on between each line and the next sign of failure, and whether it went well."""
    distance = best_later = 0.0
    survived = moved_on = superseded = configured = False
    for index in reversed(range(len(lines))):
        line, kind = lines[index], lines[index].wording.kind
        # A wrapper proves a failure, which does not count if things went well until another one.
        test_failed = kind is Kind.FAILED_ITEM or (
            kind is Kind.TROUBLE and re.search(phrases.TEST_FAILED, line.raw)
        )
        if not line.usual and (test_failed or (kind is Kind.WRAPPER and not superseded)):
            distance, survived, moved_on = distance * _IN_PARALLEL, False, False
            distance = distance if best_later >= FAIR_SCORE else min(distance, _FEW_LINES)
        line.distance = distance * (_IN_PARALLEL if line.raw.startswith("##[") or test_failed else 1)
        line.survived, line.moved_on, line.probe = survived, moved_on, configured
        best_later = max(best_later, line.score)
        moved_on |= kind is Kind.PROGRESS and best_later >= FAIR_SCORE
        moved_on |= kind is Kind.TOLERATED and best_later >= LEAST_SCORE
        if kind is Kind.SUCCESS:
            survived = True
            configured |= bool(re.search(phrases.CONFIGURED, line.wording.text))
            superseded |= configured or best_later >= _GOOD_SCORE
        listed = kind is Kind.PLAIN and (line.usual or re.match(r"\s|\S*[/\\]|.*:$", line.raw))
        distance += _LISTED if listed else _DISTANCES.get(kind, 0)
        distance += max(line.number - lines[index - 1].number - _REACH, 0) / 2 if index else 0
    for index, name in enumerate(lines):
        if name.wording.kind is Kind.FAILED_ITEM and not name.usual:
            below = lines[index + 1 : index + 1 + _REACH]
            for line in takewhile(lambda line: line.wording.kind is not Kind.SUCCESS, below):
                line.distance = min(line.distance, name.distance)
                line.survived = line.moved_on = False


def best_of(lines: Sequence[ScoredLine]) -> ScoredLine | None:
    likely = [line for line in lines if line.score >= LEAST_SCORE]
    likely = [line for line in likely if line.wording.kind is not Kind.PLAIN] or likely
    top = max((line.score for line in likely), default=0)
    tied = (line for line in likely if line.score >= top - _TIE)
    best = min(tied, key=lambda line: (line.moved_on, line.wording.kind is not Kind.TROUBLE), default=None)
    # Of a run of errors, the first brings on the others.
    for line in reversed(likely):
        if best and line.number < best.number and line.strength >= max(best.strength - _TIE, SPECIFIC):
            if line.survived or line.moved_on or line.distance - best.distance > _FEW_LINES:
                break
            best = line
    return best
