"""Keeps the list of causes short, without ever hiding a new error behind an old one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from bot.analysis.causes.meaning import SYNTAX, meaning_of
from bot.analysis.causes.text import without_values
from bot.analysis.occurrences import Occurrence
from bot.analysis.suites import suite_of
from bot.model.diagnosis import Novelty
from bot.model.log import Cause, Finding
from bot.model.result import JobResult

_NEARBY_LINES = 3
# More causes than this in the very same jobs are a crowd, which nobody reads one by one.
_CROWD = 8
_MOST_CANDIDATES = 50
# A cause is excused only if each of its occurrences is.
_GRAVEST_FIRST = (Novelty.NEW, Novelty.UNKNOWN, Novelty.ON_BASE, Novelty.FLAKY)


def gravity(novelty: Novelty) -> int:
    """Lower is graver."""
    return _GRAVEST_FIRST.index(novelty)


class RootCause:
    def __init__(self, occurrences: Sequence[Occurrence], elsewhere: Sequence[JobResult] = ()) -> None:
        self.occurrences = occurrences
        self.elsewhere = elsewhere  # Jobs in which the same error is reported apart.
        self.finding = occurrences[0].finding
        self.blocking = occurrences[0].blocking
        self.jobs = frozenset(occurrence.result.job.id for occurrence in occurrences)
        self.novelty = min({occurrence.novelty for occurrence in occurrences}, key=gravity)
        self.folded: list[RootCause] = []

    def absorb(self, other: "RootCause") -> None:
        self.folded += [other, *other.folded]


def fold(errors: Iterable[RootCause]) -> list[RootCause]:
    causes = _without_follow_ons(errors)
    for likeness in (_message, _suite, lambda _: None):
        causes = _without_crowds(causes, likeness)
    return causes


def _without_follow_ons(errors: Iterable[RootCause]) -> list[RootCause]:
    causes = []
    # By job and unit: the errors that came first there.
    earlier: dict[Hashable, list[RootCause]] = defaultdict(list)
    for error in errors:
        if not _unit(error.finding):
            causes.append(error)
            continue
        units = list(dict.fromkeys((o.result.job.id, _unit(o.finding)) for o in error.occurrences))
        if first := next((c for c in earlier[units[0]][:_MOST_CANDIDATES] if _follows(error, c)), None):
            first.absorb(error)
            continue
        causes.append(error)
        for unit in units:
            earlier[unit].append(error)
    return causes


def _unit(finding: Finding) -> str | None:
    """Within which one error brings on others: a source file, or a program being linked."""
    return {Cause.COMPILE: finding.file, Cause.LINK: finding.target}.get(finding.cause)


def _follows(error: RootCause, first: RootCause) -> bool:
    if (error.novelty, error.blocking) != (first.novelty, first.blocking) or not error.jobs <= first.jobs:
        return False
    if error.jobs == first.jobs or error.finding.cause is Cause.LINK:
        return error.jobs == first.jobs
    # Each compiler stumbles on in its own way, so what follows may show in only some of the jobs.
    distance = (error.finding.line or 0) - (first.finding.line or 0)
    return 0 <= distance <= _NEARBY_LINES or meaning_of(error.finding.message).kind == SYNTAX


def _without_crowds(causes: list[RootCause], likeness: Callable[[RootCause], Hashable]) -> list[RootCause]:
    crowds = defaultdict(list)
    for cause in causes:
        crowds[cause.jobs, cause.finding.cause, cause.novelty, cause.blocking].append(cause)
    kept: list[RootCause] = []
    for crowd in crowds.values():
        firsts: dict[Hashable, RootCause] = {}
        for cause in crowd:
            first = firsts.setdefault(likeness(cause) if len(crowd) > _CROWD else cause, cause)
            if first is not cause:
                first.absorb(cause)
        kept += firsts.values()
    return kept


def _message(cause: RootCause) -> Hashable:
    return cause if cause.finding.generic else without_values(cause.finding.message)


def _suite(cause: RootCause) -> Hashable:
    finding = cause.finding
    return suite_of(finding.runner or "", finding.test) if finding.test else finding.file
