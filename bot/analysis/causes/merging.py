"""Merges the errors of many jobs into root causes."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator, Sequence

from bot.analysis.causes.meaning import ASSERTION, MISSING, Meaning, agree, meaning_of
from bot.analysis.fingerprints import details, without_particulars, without_values
from bot.analysis.novelty import Occurrence
from bot.model.diagnosis import Novelty
from bot.model.log import Category, Finding
from bot.model.paths import is_unrooted

# The lines with which any failed build ends.
_STATUS_LINE = re.compile(
    r"exit (?:code|status)|\*\*\*|build stopped|^\W*+(?:FAILED|Error)?\W*+$", re.IGNORECASE
)
_MOST_ERRORS_ON_A_LINE = 20
_DEEPEST_PATH = 40
_LINES_OF_A_STATEMENT = 6
_SHORTEST_NAME = 3  # Two files may each lack an `i` of their own.
_FAILS_TO_LOAD = re.compile(r"shared librar|shared object|not loaded|No module named")
# One helper checks every call of such an API, so only the code tells its errors apart.
_GPU_STATUS = re.compile(
    r"(?i:cuda|hip|nccl|cu(?:blas|dnn|fft|rand|solver|sparse))[ _]?(?i:error|success|status)"
)

_Place = tuple[str, int]
_Wording = tuple[Meaning, Hashable]  # With the compiler that gave it.


def merge(occurrences: Sequence[Occurrence]) -> list[list[Occurrence]]:
    """One list for each distinct error, in order of first sight."""
    places, names = _places(occurrences), _missing_names(occurrences)
    lines: dict[Hashable, _Line] = defaultdict(_Line)
    groups: list[list[Occurrence]] = []
    known: dict[Hashable, int] = {}
    for occurrence in occurrences:
        finding = occurrence.finding
        place = places.get((finding.file, finding.line))
        if place and finding.category is Category.COMPILE and not finding.generic:
            wording = (meaning_of(finding.message), _compiler(occurrence))
            keys: list[Hashable] = [(place, lines[place].error(wording))]
        else:
            keys = [(finding.category, key) for key in _keys(occurrence, place)]
        if occurrence in names:
            keys.append(names[occurrence])
        index = next((known[key] for key in keys if key in known), len(groups))
        if index == len(groups):
            groups.append([])
        groups[index].append(occurrence)
        for key in keys:
            known.setdefault(key, index)
    return groups


def _places(occurrences: Sequence[Occurrence]) -> dict[tuple[str | None, int | None], _Place]:
    """One place for all spellings of a file, and for the lines of one statement.

    Compilers differ on which line of a long assertion they name. So nearby lines are one place if they have
    the same error, and no job reports both.
    """
    files = _common_names(o.finding.file for o in occurrences if o.finding.file)
    by_place: dict[_Place, list[Occurrence]] = defaultdict(list)
    for occurrence in occurrences:
        if occurrence.finding.file:
            by_place[files[occurrence.finding.file], occurrence.finding.line or 0].append(occurrence)
    statement: dict[_Place, _Place] = {}
    for file, line in sorted(by_place):
        above = ((file, line - back) for back in range(1, _LINES_OF_A_STATEMENT))
        same = (p for p in above if p in by_place and _is_one_statement(by_place[p], by_place[file, line]))
        statement[file, line] = statement.get(next(same, (file, line)), (file, line))
    return {
        (o.finding.file, o.finding.line): statement[place] for place, found in by_place.items() for o in found
    }


def _is_one_statement(above: Sequence[Occurrence], below: Sequence[Occurrence]) -> bool:
    one, other = above[0].finding, below[0].finding
    if one.generic or one.category is not other.category or family(one) != family(other):
        return False
    if one.category is Category.COMPILE:
        ours, theirs = meaning_of(one.message), meaning_of(other.message)
        alike = ours.kind == theirs.kind == ASSERTION and agree(ours, theirs, same_tool=False)
    else:
        alike = without_values(one.message) == without_values(other.message)
    return alike and {o.result for o in above}.isdisjoint(o.result for o in below)


def _missing_names(occurrences: Sequence[Occurrence]) -> dict[Occurrence, Hashable]:
    """A renamed function, or a missing header or library, is one mistake wherever it shows.

    Just two places, each in jobs of its own, may as well be two mistakes.
    """
    by_name = defaultdict(list)
    for occurrence in occurrences:
        finding = occurrence.finding
        if finding.category is Category.COMPILE or (finding.test and _FAILS_TO_LOAD.search(finding.message)):
            meaning = meaning_of(finding.message)
            if meaning.kind in MISSING and len(meaning.subject or "") >= _SHORTEST_NAME:
                by_name[meaning.kind, meaning.subject, occurrence.novelty is Novelty.ON_BASE].append(
                    occurrence
                )
    return {
        occurrence: name
        for name, found in by_name.items()
        if len({o.result for o in found}) < len(found)
        or len({(o.finding.file, o.finding.test) for o in found}) > 2
        for occurrence in found
    }


def family(finding: Finding) -> tuple[str, ...]:
    """The test, and the case inside it, without their parameters."""
    return tuple(finding.framework.family_of(name) for name in (finding.test, finding.case) if name)


def _compiler(occurrence: Occurrence) -> Hashable:
    """Tells compilers apart by their style too, since a job may run two or name none."""
    finding, compiler = occurrence.finding, occurrence.result.axes.get("compiler")
    edg = '"' in finding.message and "'" not in finding.message
    numbered = finding.message[1:5].isdigit()  # As MSVC's are.
    return finding.tool, edg, compiler or (numbered, meaning_of(finding.message).phrase)


class _Line:
    """Numbers the distinct errors that compilers report at one source line."""

    def __init__(self) -> None:
        self._errors: list[set[_Wording]] = []
        self._by_text: dict[str, int] = {}

    def error(self, wording: _Wording) -> int:
        text = wording[0].text
        if text not in self._by_text:
            self._by_text[text] = next(self._agreeing(*wording), len(self._errors))
        if self._by_text[text] == len(self._errors):
            self._errors.append(set())
        self._errors[self._by_text[text]].add(wording)
        return self._by_text[text]

    def _agreeing(self, meaning: Meaning, tool: Hashable) -> Iterator[int]:
        for index, wordings in enumerate(self._errors[:_MOST_ERRORS_ON_A_LINE]):
            if all(agree(meaning, other, tool == other_tool) for other, other_tool in wordings):
                yield index


def _keys(occurrence: Occurrence, place: Hashable) -> list[Hashable]:
    """Errors that share any one of these are one."""
    finding = occurrence.finding
    if finding.category is Category.TEST and _GPU_STATUS.search(finding.message):
        return [(place or family(finding), without_particulars(finding.message), *details(finding))]
    if finding.category is Category.TEST and (test := family(finding)):
        message = without_values(finding.message)
        return [(place, test), (place, message)] if place and not finding.generic else [(test, message)]
    if finding.category is Category.TIMEOUT:
        return [(family(finding), without_values(finding.message))]
    if finding.category is Category.INFRA:  # Which file or address ran into it does not matter.
        return [without_values(" ".join(word for word in finding.message.split() if "/" not in word))]
    if finding.guess:
        return [without_values(finding.message)]
    if finding.generic:
        return [(finding.message, _context(occurrence))]
    if finding.category is Category.LINK and (meaning := meaning_of(finding.message)).subject:
        return [(meaning.kind, meaning.subject)]
    blur = without_values if finding.category is Category.CONFIGURE and place else without_particulars
    return [(place, blur(finding.message))]


def _context(occurrence: Occurrence) -> Hashable:
    """All that tells unexplained failures apart: the step, and its last line of output."""
    result = occurrence.result
    lines = (occurrence.finding.excerpt or result.log.tail).splitlines()
    last = next((line for line in reversed(lines) if not _STATUS_LINE.search(line)), "")
    steps = tuple(map(without_values, result.stopped_steps))
    return (steps, without_values(last)) if steps or last else result.job.id


def _common_names(paths: Iterable[str]) -> dict[str, str]:
    """One name for paths of which one ends the other, and for checkouts that end alike."""
    distinct = sorted(set(paths), key=lambda path: (is_unrooted(path), -len(path), path))
    names: dict[str, str] = {}
    longest: dict[str, str] = {}
    for path in distinct:
        parts = path.split("/")[-_DEEPEST_PATH:]
        endings = ["/".join(parts[start:]) for start in range(len(parts))]
        if is_unrooted(path):
            names[path] = next((names[end] for end in endings if end in names), "/".join(parts[-2:]))
        else:
            names[path] = longest.get(path, path)
            for ending in endings:
                longest.setdefault(ending, path)
    return names
