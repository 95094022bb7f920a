"""Explains a failed step by the best of its lines, where no reader did so beyond doubt."""

import re
from collections.abc import Collection, Mapping, Sequence
from math import inf
from textwrap import dedent

from msgspec.structs import replace

from bot.logs import phrases
from bot.logs.line_kinds import (
    LABELLED,
    SPECIFIC,
    VAGUE,
    Kind,
    place_and_message,
    shape_of,
    wording_of,
)
from bot.logs.line_scores import (
    FAIR_SCORE,
    NEXT_COMMAND,
    SUCCEEDED,
    ScoredLine,
    best_of,
    score_lines,
    whole_message,
)
from bot.logs.paths import repository_path
from bot.logs.state import ANNOTATION, one_line, quote
from bot.model.log import Category, Finding, Log, Unexplained

_MARGIN = 2  # By this much a later line must outscore a recognised error to replace it.
_NEAR_LINES = 3
_CLOSE = 3  # A line that scores this close to the best is shown too.
_EXCERPT_LINES, _LINES_ABOVE, _RUNNER_UP_LINES = 20, 4, 4


def rerank_with(log: Log, usual: Collection[str] | None) -> Log:
    """Puts the unexplained step's best line first, if that beats what the readers found.

    `usual` comes from `usual_lines`, and is None without a passing log. The step stays on the log
    only while a passing log might change the outcome.
    """
    if not (step := log.unexplained):
        return log
    lines = score_lines(step.lines, usual)
    best = best_of(lines)
    known = {finding: _line_of(finding, lines) for finding in step.findings if not finding.generic}
    passed_over = _passed_over(known, best)
    if kept := [line for finding, line in known.items() if finding not in passed_over]:
        findings = [finding for finding in step.findings if finding not in passed_over]
        doubtful = _has_later_error(kept, lines)
        if doubtful and all(line and line.went_on >= NEXT_COMMAND for line in kept):
            findings = [_as_guess(f, known[f], lines) if f in known else f for f in findings]
    else:
        statuses = [finding for finding in step.findings if finding.generic] or [*filter(None, [step.status])]
        findings, doubtful = _guess(step, lines, best) if best else statuses, bool(lines)
    return replace(
        log,
        findings=(*findings, *step.later),
        findings_cut=log.findings_cut or bool(passed_over),  # That it did no harm is a guess too.
        unexplained=step if doubtful else None,
    )


def is_wrapper(finding: Finding) -> bool:
    return wording_of(finding.message).kind is Kind.WRAPPER


def _line_of(finding: Finding, lines: Sequence[ScoredLine]) -> ScoredLine | None:
    """The best of the lines that hold a finding's message."""
    opening = finding.message[:60]
    holding = (line for line in lines if opening in line.raw)
    return max(holding, key=lambda line: (not (line.usual or line.probe), line.score), default=None)


def _passed_over(known: Mapping[Finding, ScoredLine | None], best: ScoredLine | None) -> set[Finding]:
    # A tool may go on from error to error, and then each of them stands.
    of_best = next((finding.category for finding, line in known.items() if best and line is best), None)
    return {
        finding
        for finding, line in known.items()
        if (line and (line.usual or (line.probe and finding.category is not Category.CONFIGURE)))
        or (finding.category is not of_best and _is_outranked(finding, line, best))
    }


def _has_later_error(recognised: Sequence[ScoredLine | None], lines: Sequence[ScoredLine]) -> bool:
    """Whether something else complained after the last recognised error."""
    last = max((line.number for line in recognised if line), default=inf)
    return any(line.number > last and line.score >= FAIR_SCORE for line in lines)


def _as_guess(finding: Finding, line: ScoredLine | None, lines: Sequence[ScoredLine]) -> Finding:
    """The script went on after this error, and then something else complained. Either may be the reason."""
    later = best_of(lines[lines.index(line) + 1 :]) if line else None
    shown = finding.excerpt.split("\n")[: _EXCERPT_LINES - 2] + (["…", later.raw] if later else [])
    return replace(finding, excerpt=quote(shown), generic=True, guess=True)


def _is_outranked(finding: Finding, line: ScoredLine | None, best: ScoredLine | None) -> bool:
    """Whether a recognised error only wraps the reason, or is one that the step got over."""
    if best is None or line is best:
        return False
    if is_wrapper(finding):
        just_above = line is not None and 0 < line.number - best.number <= _NEAR_LINES
        return best.strength >= (VAGUE if just_above else SPECIFIC) and best.kind is not Kind.WRAPPER
    if line is None or best.number < line.number:
        return False
    if finding.files:  # A linter's warning.
        return bool(line.went_on) or best.score >= LABELLED
    if finding.category is Category.OTHER:  # Scripts often go on after a package manager's error.
        return best.score >= LABELLED - line.penalty + (0 if line.went_on else _MARGIN)
    if line.went_on >= SUCCEEDED:
        return best.strength >= FAIR_SCORE
    # Scripts seldom get over a broken build or a crash, and a file that is missing later follows from it.
    is_independent = best.score >= SPECIFIC and not re.search(phrases.LACKING, best.text)
    return line.went_on >= NEXT_COMMAND and is_independent


def _guess(step: Unexplained, lines: Sequence[ScoredLine], best: ScoredLine) -> list[Finding]:
    # A reader may know what was being built, though not why that failed.
    frames = [finding for finding in step.findings if finding.generic or is_wrapper(finding)]
    frame, *others = frames or [Finding(Category.OTHER, "")]
    if frame.tool not in ("", ANNOTATION) and frame.message in best.raw:
        return frames
    file, number, message = place_and_message(whole_message(lines, best))
    if path := file and repository_path(file, step.checkouts):
        frame = replace(frame, file=path, line=max(number or 0, 1))
    elif frame.category is Category.OTHER:  # Or else the place is that of the call that failed.
        frame = replace(frame, file=None, line=None)
    guess = replace(frame, message=one_line(message), excerpt=_excerpt(lines, best), generic=True, guess=True)
    return [guess, *(other for other in others if other.target and other.target != frame.target)]


def _excerpt(lines: Sequence[ScoredLine], best: ScoredLine) -> str:
    """The line among its neighbours, and the runner-up if that stands elsewhere and came close."""
    lines = [line for line in lines if line is best or not re.match(r"##\[(?:end)?group", line.raw)]
    shown = _around(lines, best, _LINES_ABOVE, _EXCERPT_LINES)
    said = {shape_of(line.text) for line in shown}
    close = (line for line in lines if line.score >= best.score - _CLOSE and line.wording.strength >= VAGUE)
    parts = [shown]
    if second := best_of([line for line in close if shape_of(line.text) not in said]):
        shown = _around(lines, best, _LINES_ABOVE - 1, _EXCERPT_LINES - _RUNNER_UP_LINES - 1)
        other = [line for line in _around(lines, second, 0, _RUNNER_UP_LINES) if line not in shown]
        parts = sorted(filter(None, [shown, other]), key=lambda part: part[0].number)
    texts = ("\n".join(re.sub(r"^##\[\w++\]", "", line.raw) for line in part) for part in parts)
    return quote(["\n…\n".join(map(dedent, texts))])


def _around(lines: Sequence[ScoredLine], line: ScoredLine, above: int, most: int) -> list[ScoredLine]:
    """Where little follows the line, more of what led to it is shown."""
    near = [other for other in lines if abs(other.number - line.number) <= 2 * most]
    start = max(min(near.index(line) - above, len(near) - most), 0)
    shown = near[start : start + most]
    while shown[-1] is not line and shown[-1].kind is Kind.PROGRESS:
        shown.pop()
    return shown
