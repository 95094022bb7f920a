"""Scores each line of a failed program's output as the reason for the failure.

A line's score is the strength of its wording, less three penalties: for its distance from the next sign of
failure, for work that went on after it, and for coming after a failure that already gave its reason.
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
    FAINT,
    LABELLED,
    SPECIFIC,
    VAGUE,
    WEAKEST,
    Kind,
    Wording,
    shape_of,
    wording_of,
)

LEAST_SCORE, FAIR_SCORE = 1, 2.5
_TIE = 0.75  # Of lines that score this close, the first is the reason and the rest follow from it.

# The penalty for each doubling of a line's distance, and what each later line adds to that distance.
_DOUBLED_DISTANCE = 0.6
_DISTANCES = {Kind.PLAIN: 1, Kind.SUCCESS: 1, Kind.PROGRESS: 4, Kind.COMMAND: 4, Kind.TOLERATED: 4}
_LISTED_DISTANCE = 0.05  # An indented line, a path, the heading of such a list, or a usual line.
_IN_PARALLEL = 0.1  # Other work goes on long after one part has failed, so that distance counts less.

# The penalty for a line that is followed by one of these before any sign of failure.
NEXT_COMMAND, SUCCEEDED = 3.5, 5
_WENT_ON = {Kind.PROGRESS: 3, Kind.COMMAND: NEXT_COMMAND, Kind.TOLERATED: 3, Kind.SUCCESS: SUCCEEDED}

# The penalties for following a reason and its wrapper, and for being part of a clean-up.
_AFTER_WRAPPER, _IN_CLEAN_UP = 2, 4

_FEW_LINES = 3
_ITEM_LINES = 8  # So many lines below the name of a failed test or task are its output.
_SENTENCE_WORDS = 4
_WRAPPED_CHARS = 60  # A line this long may have been broken to fit a terminal.


class ScoredLine(Struct):
    number: int
    raw: str
    wording: Wording
    usual: bool = False  # A passing log prints it too.
    probe: bool = False  # A configuration was completed after it.
    distance: float = 0  # From the next sign of failure, in ordinary lines.
    went_on: float = 0
    aftermath: float = 0

    @property
    def kind(self) -> Kind:
        return self.wording.kind

    @property
    def text(self) -> str:
        return self.wording.text

    @property
    def strength(self) -> float:
        return 0 if self.usual else self.wording.strength

    @property
    def penalty(self) -> float:
        return _DOUBLED_DISTANCE * log2(1 + self.distance / 2) + self.went_on + self.aftermath

    @property
    def score(self) -> float:
        return self.strength - self.penalty


def likeliest_reason(output: Sequence[str]) -> str | None:
    """The reason that a few lines of a failed program give, if any does."""
    lines = score_lines(tuple(enumerate(output)), None)
    best = best_of(lines)
    return whole_message(lines, best) if best and best.kind is not Kind.PLAIN else None


def score_lines(numbered: Sequence[tuple[int, str]], usual: Collection[str] | None) -> list[ScoredLine]:
    """`usual` holds the shapes of a passing log's lines, and is None without one."""
    lines = [ScoredLine(number, raw, wording_of(raw)) for number, raw in numbered if raw.strip()]
    if usual:
        for line in lines:
            line.usual = shape_of(line.text) in usual
    _read_blocks(lines)
    _read_above_wrappers(lines)
    _read_plain_lines(lines, compared=usual is not None)
    _note_aftermath(lines)
    _note_what_follows(lines)
    _note_failed_items(lines)
    return lines


def best_of(lines: Sequence[ScoredLine]) -> ScoredLine | None:
    likely = [line for line in lines if line.score >= LEAST_SCORE]
    likely = [line for line in likely if line.kind is not Kind.PLAIN] or likely
    top = max((line.score for line in likely), default=0)
    tied = (line for line in likely if line.score >= top - _TIE)
    best = min(tied, key=lambda line: (line.went_on, line.kind is not Kind.TROUBLE), default=None)
    # Of a run of errors, the first brings on the others.
    for line in reversed(likely):
        if best and line.number < best.number and line.strength >= max(best.strength - _TIE, SPECIFIC):
            if line.went_on or line.distance - best.distance > _FEW_LINES:
                break
            best = line
    return best


def whole_message(lines: Sequence[ScoredLine], first: ScoredLine) -> str:
    """The line, with those that complete it."""
    start = lines.index(first)
    pairs = pairwise(lines[start : start + _FEW_LINES])
    rest = (line.text.removeprefix("| ") for _, line in takewhile(lambda pair: _continues(*pair), pairs))
    return " ".join([first.text, *rest])


def _continues(above: ScoredLine, line: ScoredLine) -> bool:
    if line.kind not in (Kind.PLAIN, Kind.TROUBLE, Kind.FAILED_ITEM) or line.number > above.number + 2:
        return False
    in_margin = above.text[0] == line.text[0] == "|" != line.text[-1]  # As PowerShell prints its errors.
    wrapped = (
        len(above.text) >= _WRAPPED_CHARS and above.text[-1].isalnum() and re.match(r"[a-z]++ \D", line.raw)
    )
    return in_margin or bool(wrapped and line.kind is Kind.PLAIN) or above.text.endswith((":", ","))


def _read_blocks(lines: Sequence[ScoredLine]) -> None:
    """A diff's lines are quoted source. The line below `Error:`, or below a traceback, is labelled by it."""
    in_hunk = in_traceback = under_heading = False
    for line in lines:
        wording = line.wording
        in_hunk = line.raw.startswith("@@ -") or (in_hunk and line.raw[0] in " +-\\")
        raised = in_traceback and re.match(r"[\w.]++: ", line.raw)
        in_traceback = line.raw.startswith("Traceback (") or (in_traceback and line.raw[0] == " ")
        if in_hunk or in_traceback:
            line.wording = Wording(Kind.DETAIL, line.text)
        elif raised and line.kind is not Kind.WRAPPER:
            line.wording = Wording(Kind.TROUBLE, line.text, max(wording.strength, LABELLED))
        elif under_heading and line.kind in (Kind.PLAIN, Kind.TROUBLE):
            least = VAGUE if wording.strength < VAGUE else LABELLED
            line.wording = Wording(Kind.TROUBLE, line.text, max(wording.strength, least))
        if wording.kind is not Kind.DETAIL or not re.search(r"^\W*+$|\|", line.text):  # Not a rule or margin.
            under_heading = wording.heading and not in_hunk


def _read_above_wrappers(lines: Sequence[ScoredLine]) -> None:
    """A heading above a wrapper belongs to it. A plain sentence there is the failed program's last line."""
    for line, below in pairwise(lines):
        if below.kind is not Kind.WRAPPER:
            continue
        if line.text.endswith(":") and below.raw[0].isspace() and not re.search(phrases.SPECIFIC, line.text):
            line.wording = Wording(Kind.WRAPPER, line.text)
        elif line.kind is Kind.PLAIN and _words(line) > 1:
            line.wording = Wording(Kind.TROUBLE, line.text, FAINT)


def _read_plain_lines(lines: Sequence[ScoredLine], compared: bool) -> None:
    """A plain sentence may be the reason. So may one word, in a short step or beside a passing log."""
    brief = sum(line.kind is not Kind.DETAIL for line in lines) <= _FEW_LINES
    for line in lines:
        if line.kind is Kind.PLAIN and _words(line) >= (1 if brief or compared else _SENTENCE_WORDS):
            line.wording = replace(line.wording, strength=WEAKEST)


def _words(line: ScoredLine) -> int:
    return len(re.findall(phrases.WORD, line.text))


def _note_aftermath(lines: Sequence[ScoredLine]) -> None:
    """Once a failure has given its reason, a wrapper closes it, or a clean-up begins."""
    strongest = aftermath = 0.0
    for line in lines:
        if line.kind is Kind.CLEAN_UP and strongest >= FAINT:
            aftermath = _IN_CLEAN_UP
        elif line.wording.heading or line.kind in (Kind.SUCCESS, Kind.FAILED_ITEM):
            strongest = aftermath = 0
        elif line.kind is Kind.WRAPPER and strongest >= SPECIFIC:
            aftermath = max(aftermath, _AFTER_WRAPPER)
        elif line.kind is Kind.PROGRESS and aftermath != _AFTER_WRAPPER:
            strongest = aftermath = 0
        line.aftermath = 0 if line.raw.startswith(ERROR_MARK) else aftermath
        strongest = max(strongest, line.strength)


def _note_what_follows(lines: Sequence[ScoredLine]) -> None:
    """How much went on between each line and the next sign of failure, and whether it went well."""
    distance = went_on = best_later = 0.0
    recovered = configured = False
    for index in reversed(range(len(lines))):
        line = lines[index]
        test_failed = line.kind is Kind.FAILED_ITEM or (
            line.kind is Kind.TROUBLE and re.search(phrases.TEST_FAILED, line.raw)
        )
        # A wrapper proves a failure, which does not count if things went well until another one.
        if not line.usual and (test_failed or (line.kind is Kind.WRAPPER and not recovered)):
            distance, went_on = distance * _IN_PARALLEL, 0
            if best_later < FAIR_SCORE:  # Nothing later explains the failure, so this is where it happened.
                distance = min(distance, _FEW_LINES)
        line.distance = distance * (_IN_PARALLEL if line.raw.startswith("##[") else 1)
        line.went_on, line.probe = went_on, configured
        if line.aftermath == _IN_CLEAN_UP:
            continue
        best_later = max(best_later, line.score)
        # Progress may be that of a parallel job, so it counts only beside a good reason further on.
        needed = FAIR_SCORE if line.kind is Kind.PROGRESS else LEAST_SCORE
        if line.kind is Kind.SUCCESS or best_later >= needed:
            went_on = max(went_on, _WENT_ON.get(line.kind, 0))
        if line.kind is Kind.SUCCESS:
            configured |= bool(re.search(phrases.CONFIGURED, line.text))
            recovered |= configured or best_later > VAGUE
        listed = line.kind is Kind.PLAIN and (line.usual or re.match(r"\s|\S*[/\\]|.*:$", line.raw))
        distance += _LISTED_DISTANCE if listed else _DISTANCES.get(line.kind, 0)
        left_out = line.number - lines[index - 1].number - _ITEM_LINES if index else 0
        distance += max(left_out, 0) / 2


def _note_failed_items(lines: Sequence[ScoredLine]) -> None:
    """What a failed test or task printed is as near to the failure as its name."""
    for index, name in enumerate(lines):
        if name.kind is Kind.FAILED_ITEM and not name.usual:
            below = lines[index + 1 : index + 1 + _ITEM_LINES]
            for line in takewhile(lambda line: line.kind is not Kind.SUCCESS, below):
                line.distance, line.went_on = min(line.distance, name.distance), 0
