"""Ranks the lines of a failed step, to find the reason that no reader recognised.

A line scores by its wording, less its distance from the next sign of failure. It loses most if
a success follows it first, and all if a passing log of the job prints it too.
"""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile
from math import log2
from textwrap import dedent

from msgspec import Struct
from msgspec.structs import replace

from bot.logs.cues import Cue, CueFinder
from bot.logs.line_kinds import (
    ERROR_MARK,
    LABELLED,
    LAST_WORDS,
    OF_FAILURE,
    SPECIFIC,
    VAGUE,
    Kind,
    Wording,
    bare_text,
    place_and_message,
    shape_of,
    wording_of,
)
from bot.logs.lines import Line
from bot.logs.paths import repository_path
from bot.logs.phrases import CONFIGURED, TEST_FAILED, VARIABLE
from bot.logs.state import ANNOTATION, one_line, quote
from bot.logs.windows import Windows
from bot.model.log import Cause, Finding, Log, Unexplained

_LEAST_SCORE, _FAIR_SCORE, _GOOD_SCORE = 1, 2.5, 3.5
_FEW_LINES = 3
_WORD = r"(?<!\S)[^\W\d_]++[.,:!]?(?!\S)"
_SENTENCE = 4  # Words. A shorter plain line counts only if it is new, or nearly all that the step said.
_DISTANCES = {
    Kind.PLAIN: 1,
    Kind.PROGRESS: 4,
    Kind.TOLERATED: 4,
    Kind.SUCCESS: 1,
}  # What a line of each kind adds.
_LISTED = 0.05  # An indented line, a path or the heading of such a list.
_IN_PARALLEL = 0.1  # Other work goes on long after one part has failed, so that distance counts less.
_DOUBLING = 0.6  # The penalty for twice the distance,
_SURVIVED = 5  # for a line that a success follows,
_MOVED_ON = 2.5  # for one that other work follows,
_AFTERMATH = 2  # and for one that follows an explained failure, or the start of a clean-up.
_TIE = 0.75  # Of lines that score this close, the first is the reason and the rest follow from it.
_CLOSE = 3
_MARGIN = 2  # By this much a later line must outscore a recognised error to replace it.
_REACH = 8  # The lines below the name of a failed test or task that are its output.
_MESSAGE_LINES = 3
_LINES_ABOVE = 4
_EXCERPT_LINES = 20
_RUNNER_UP_LINES = 4
_MOST_COMPARISONS = 2_000  # For one line, in a passing log.


class _Ranked(Struct):
    number: int
    raw: str
    wording: Wording
    strength: float = 0
    usual: bool = False  # A passing log prints it too.
    distance: float = 0  # From the next sign of failure, in ordinary lines.
    survived: bool = False  # A success follows it first.
    moved_on: bool = False  # Other work follows it first, and then another reason.
    announced: bool = False  # By a heading such as `What went wrong:`.
    aftermath: bool = False
    probe: bool = False  # A configuration was completed after it.

    @property
    def penalty(self) -> float:
        return (
            _DOUBLING * log2(1 + self.distance / 2)
            + max(_SURVIVED * self.survived, _MOVED_ON * self.moved_on)
            + _AFTERMATH * self.aftermath
        )

    @property
    def score(self) -> float:
        return self.strength - self.penalty

    @property
    def marked(self) -> bool:
        return self.raw.startswith(ERROR_MARK)


def rerank(log: Log, passing: Iterable[bytes]) -> Log:
    """The log, explained again in the light of a passing log of the same job."""
    return rerank_with(log, usual_lines([log], passing))


def usual_lines(logs: Iterable[Log], passing: Iterable[bytes]) -> frozenset[str]:
    """The shapes of those lines of the unexplained steps that the passing log prints too."""
    sought: dict[bytes, set[str]] = defaultdict(set)
    for step in (log.unexplained for log in logs if log.unexplained):
        for line in _rank(step.lines, ()):
            constant = max(re.split(VARIABLE, line.wording.text), key=len).strip()[:40]
            if (line.wording.kind in OF_FAILURE or line.score >= _LEAST_SCORE) and shape_of(constant):
                sought[constant.encode()].add(shape_of(line.wording.text))
    if not sought:
        return frozenset()
    finder = CueFinder([Cue(constant, constant) for constant in sought])
    comparisons = dict.fromkeys(sought, 0)
    usual: set[str] = set()
    for window in Windows(passing):
        for position, constant in finder.find(window.data, window.start, window.end):
            if comparisons[constant] < _MOST_COMPARISONS and not sought[constant] <= usual:
                comparisons[constant] += 1
                usual |= sought[constant] & {shape_of(bare_text(Line(window, position).text))}
    return frozenset(usual)


def rerank_with(log: Log, usual: Collection[str] | None) -> Log:
    """Puts the unexplained step's best line first, if that beats what the readers found.

    `usual` holds the shapes of a passing log's lines, and is None without one. The step is kept only
    while a passing log might change the outcome.
    """
    if not (step := log.unexplained):
        return log
    lines = _rank(step.lines, usual)
    best = _best(lines)
    known = [(finding, _line_of(finding, lines)) for finding in step.findings if not finding.generic]
    standing = [finding for finding, line in known if not _is_outranked(finding, line, best)]
    if best and any(line is best and f.cause is known[0][0].cause for f, line in known[1:]):
        standing = [finding for finding, _ in known]  # One tool went on from error to error.
    dropped = {id(finding) for finding, _ in known} - set(map(id, standing))
    if standing:
        findings = [finding for finding in step.findings if id(finding) not in dropped]
        doubtful = any(line and (line.distance > _FEW_LINES or line is not best) for _, line in known[:1])
    else:
        statuses = [finding for finding in step.findings if finding.generic] or [*filter(None, [step.status])]
        findings, doubtful = _guess(step, lines, best) if best else statuses, bool(lines)
    return replace(
        log,
        findings=(*findings, *step.later),
        findings_cut=log.findings_cut or bool(dropped),
        unexplained=step if doubtful else None,
    )


def likeliest_reason(output: Sequence[str]) -> str | None:
    """The reason that a few lines of a failed program give, if any does."""
    best = _best(_rank(tuple(enumerate(output)), None))
    return best.wording.text if best and best.wording.strength else None


def _guess(step: Unexplained, lines: Sequence[_Ranked], best: _Ranked) -> list[Finding]:
    # A reader may know what was being built, though not why that failed.
    frames = [finding for finding in step.findings if finding.generic or only_wraps(finding)]
    frame, *others = frames or [Finding(Cause.OTHER, "")]
    if frame.tool not in ("", ANNOTATION) and frame.message in best.raw:
        return frames
    file, number, message = place_and_message(_message(lines, best))
    if path := file and repository_path(file, step.checkouts):
        frame = replace(frame, file=path, line=max(number or 0, 1))
    elif frame.cause is Cause.OTHER:  # Or else the place is that of the call that failed.
        frame = replace(frame, file=None, line=None)
    guess = replace(frame, message=one_line(message), excerpt=_excerpt(lines, best), generic=True, guess=True)
    return [guess, *(other for other in others if other.target and other.target != frame.target)]


def _rank(numbered: Sequence[tuple[int, str]], usual: Collection[str] | None) -> list[_Ranked]:
    lines = [_Ranked(number, raw, wording_of(raw)) for number, raw in numbered if raw.strip()]
    _read_in_context(lines)
    brief = sum(line.wording.kind is not Kind.DETAIL for line in lines) <= _FEW_LINES
    for line in lines:
        if usual and shape_of(line.wording.text) in usual:
            line.usual = True
        elif line.wording.kind is not Kind.PLAIN:
            line.strength = line.wording.strength
        elif len(re.findall(_WORD, line.wording.text)) >= (1 if brief or usual is not None else _SENTENCE):
            line.strength = LAST_WORDS
    _note_aftermath(lines)
    _note_what_follows(lines)
    return lines


def _read_in_context(lines: Sequence[_Ranked]) -> None:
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


def _note_aftermath(lines: Sequence[_Ranked]) -> None:
    """A clean-up begins where it says so, or once a wrapper has closed a failure that gave its reason."""
    explained = aftermath = False
    for line in lines:
        kind = line.wording.kind
        if kind is Kind.CLEAN_UP or (kind is Kind.WRAPPER and explained):
            aftermath = True
        elif kind in (Kind.SUCCESS, Kind.FAILED_ITEM) or (
            kind is Kind.PROGRESS and not (explained and aftermath)
        ):
            explained = aftermath = False
        line.aftermath = aftermath and not (line.marked or line.announced)
        explained |= line.strength >= SPECIFIC


def _note_what_follows(lines: Sequence[_Ranked]) -> None:
    """How much went on between each line and the next sign of failure, and whether it went well."""
    distance = best_later = 0.0
    survived = moved_on = superseded = configured = False
    for index in reversed(range(len(lines))):
        line, kind = lines[index], lines[index].wording.kind
        # A wrapper proves a failure, which does not count if things went well until another one.
        test_failed = kind is Kind.FAILED_ITEM or (kind is Kind.TROUBLE and re.search(TEST_FAILED, line.raw))
        if not line.usual and (test_failed or (kind is Kind.WRAPPER and not superseded)):
            distance, survived, moved_on = distance * _IN_PARALLEL, False, False
        line.distance = distance * (_IN_PARALLEL if line.marked or test_failed else 1)
        line.survived, line.moved_on, line.probe = survived, moved_on, configured
        best_later = max(best_later, line.score)
        moved_on |= kind is Kind.PROGRESS and best_later >= _FAIR_SCORE
        moved_on |= kind is Kind.TOLERATED and best_later >= _LEAST_SCORE
        if kind is Kind.SUCCESS:
            survived = True
            configured |= bool(re.search(CONFIGURED, line.wording.text))
            superseded |= configured or best_later >= _GOOD_SCORE
        listed = kind is Kind.PLAIN and re.match(r"\s|\S*[/\\]|.*:$", line.raw)
        distance += _LISTED if listed else _DISTANCES.get(kind, 0)
        distance += max(line.number - lines[index - 1].number - _REACH, 0) / 2 if index else 0
    for index, name in enumerate(lines):
        if name.wording.kind is Kind.FAILED_ITEM and not name.usual:
            below = lines[index + 1 : index + 1 + _REACH]
            for line in takewhile(lambda line: line.wording.kind is not Kind.SUCCESS, below):
                line.distance = min(line.distance, name.distance)
                line.survived = line.moved_on = False


def _best(lines: Sequence[_Ranked]) -> _Ranked | None:
    likely = [line for line in lines if line.score >= _LEAST_SCORE]
    likely = [line for line in likely if line.wording.kind is not Kind.PLAIN] or likely
    top = max((line.score for line in likely), default=0)
    tied = (line for line in likely if line.score >= top - _TIE)
    best = min(tied, key=lambda line: line.wording.kind is not Kind.TROUBLE, default=None)
    # Of a run of errors, the first brings on the others.
    for line in reversed(likely):
        if best and line.number < best.number and line.strength >= max(best.strength - _TIE, SPECIFIC):
            if line.survived or line.moved_on or line.distance - best.distance > _FEW_LINES:
                break
            best = line
    return best


def _line_of(finding: Finding, lines: Sequence[_Ranked]) -> _Ranked | None:
    """The best of the lines that hold a finding's message."""
    opening = finding.message[:60]
    holding = (line for line in lines if opening in line.raw)
    return max(holding, key=lambda line: (not (line.usual or line.probe), line.score), default=None)


def only_wraps(finding: Finding) -> bool:
    return wording_of(finding.message).kind is Kind.WRAPPER


def _is_outranked(finding: Finding, line: _Ranked | None, best: _Ranked | None) -> bool:
    """Whether a recognised error only wraps the reason, or is one that the step got over."""
    if line and (line.usual or (line.probe and finding.cause is not Cause.CONFIGURE)):
        return True
    if best is None or line is best:
        return False
    if only_wraps(finding):
        return best.strength >= SPECIFIC
    if line is None or best.number < line.number:
        return False
    return best.score >= LABELLED - line.penalty + _MARGIN or (line.survived and best.strength >= _FAIR_SCORE)


def _message(lines: Sequence[_Ranked], best: _Ranked) -> str:
    """The line, with those that complete it."""
    parts = [best.wording.text]
    index = lines.index(best)
    for above, line in zip(lines[index:], lines[index + 1 : index + _MESSAGE_LINES], strict=False):
        if line.wording.kind not in (Kind.PLAIN, Kind.TROUBLE) or line.number > above.number + 2:
            break
        wrapped = above.wording.text[0] == line.wording.text[0] == "|" != line.wording.text[-1]
        if not (wrapped or above.wording.text.endswith((":", ","))):
            break
        parts.append(line.wording.text.removeprefix("| "))
    return " ".join(parts)


def _excerpt(lines: Sequence[_Ranked], best: _Ranked) -> str:
    """The line among its neighbours, and the runner-up if that stands elsewhere and came close."""
    lines = [line for line in lines if line is best or not re.match(r"##\[(?:end)?group", line.raw)]
    shown = _around(lines, best, _LINES_ABOVE, _EXCERPT_LINES)
    said = {shape_of(line.wording.text) for line in shown}
    close = (line for line in lines if line.score >= best.score - _CLOSE and line.wording.strength >= VAGUE)
    parts = [shown]
    if second := _best([line for line in close if shape_of(line.wording.text) not in said]):
        shown = _around(lines, best, _LINES_ABOVE - 1, _EXCERPT_LINES - _RUNNER_UP_LINES - 1)
        other = [line for line in _around(lines, second, 0, _RUNNER_UP_LINES) if line not in shown]
        parts = sorted([shown, other], key=lambda part: part[0].number)
    texts = ("\n".join(re.sub(r"^##\[\w++\]", "", line.raw) for line in part) for part in parts)
    return quote(["\n…\n".join(map(dedent, texts))])


def _around(lines: Sequence[_Ranked], line: _Ranked, above: int, most: int) -> list[_Ranked]:
    """Where little follows the line, more of what led to it is shown."""
    near = [other for other in lines if abs(other.number - line.number) <= 2 * most]
    start = max(min(near.index(line) - above, len(near) - most), 0)
    return near[start : start + most]
