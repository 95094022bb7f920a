"""Keeps the list of causes short, without ever hiding a new error behind an old one."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence

from bot.analysis.causes.cascades import follow_ons
from bot.analysis.fingerprints import without_values
from bot.analysis.novelty import Occurrence
from bot.model.diagnosis import Novelty
from bot.model.log import Category
from bot.model.result import JobResult

# More causes than this in the very same jobs are a crowd, which nobody reads one by one.
_CROWD = 100
# A cause is excused only if each of its occurrences is.
_GRAVEST_FIRST = (Novelty.NEW, Novelty.UNKNOWN, Novelty.ON_BASE, Novelty.FLAKY)


def gravity(novelty: Novelty) -> int:
    """Lower is graver."""
    return _GRAVEST_FIRST.index(novelty)


class ErrorGroup:
    def __init__(self, occurrences: Sequence[Occurrence], elsewhere: Sequence[JobResult] = ()) -> None:
        self.occurrences = occurrences
        self.elsewhere = elsewhere  # Jobs in which the same error is reported apart.
        self.finding = occurrences[0].finding
        self.blocking = occurrences[0].blocking
        self.jobs = frozenset(occurrence.result.job.id for occurrence in occurrences)
        self.results = list({o.result.job.id: o.result for o in occurrences}.values())
        machines = {result.job.runner_name for result in self.results}
        self.machine = machines.pop() if len(machines) == 1 else None  # Where all its jobs ran.
        self.novelty = min({occurrence.novelty for occurrence in occurrences}, key=gravity)
        self.folded: list[ErrorGroup] = []

    def absorb(self, other: "ErrorGroup") -> None:
        self.folded += [other, *other.folded]


def fold(errors: Iterable[ErrorGroup]) -> list[ErrorGroup]:
    causes = _without_follow_ons(list(errors))
    for likeness in (_message, _suite, lambda _: None):
        causes = _without_crowds(causes, likeness)
    return causes


def _without_follow_ons(errors: Sequence[ErrorGroup]) -> list[ErrorGroup]:
    """An error folds only if it follows from another in every job that has it."""
    leaders = _leaders(errors)
    heads: dict[ErrorGroup, ErrorGroup] = {}
    for error in errors:
        found = [leaders.get(occurrence) for occurrence in error.occurrences]
        # Compilers may report in different orders, so only an error already seen can lead.
        first = heads.get(found[0]) if found[0] and all(found) else None
        if first and _belongs_with(error, first):
            first.absorb(error)
            heads[error] = first
        else:
            heads[error] = error
    return [error for error in errors if heads[error] is error]


def _leaders(errors: Sequence[ErrorGroup]) -> dict[Occurrence, ErrorGroup]:
    """For each occurrence, the error of its job that brought it about."""
    compiling: dict[JobResult, list[tuple[Occurrence, ErrorGroup]]] = defaultdict(list)
    programs: dict[Hashable, ErrorGroup] = {}
    leaders = {}
    for error in errors:
        for occurrence in error.occurrences:
            job, finding = occurrence.result, occurrence.finding
            if finding.category is Category.COMPILE:
                compiling[job].append((occurrence, error))
            elif finding.category is Category.LINK and finding.target:  # One missing library, many symbols.
                leaders[occurrence] = programs.setdefault((job, finding.target, error.jobs), error)
    for found in (found for found in compiling.values() if len(found) > 1):
        found.sort(key=lambda pair: pair[0].position)
        for index, root in follow_ons(tuple(occurrence.finding for occurrence, _ in found)).items():
            leaders[found[index][0]] = found[root][1]
    return leaders


def _belongs_with(error: ErrorGroup, first: ErrorGroup) -> bool:
    return (error.novelty, error.blocking) == (first.novelty, first.blocking) and error.jobs <= first.jobs


def _without_crowds(causes: list[ErrorGroup], likeness: Callable[[ErrorGroup], Hashable]) -> list[ErrorGroup]:
    crowds = defaultdict(list)
    for cause in causes:
        crowds[cause.jobs, cause.finding.category, cause.novelty, cause.blocking].append(cause)
    kept: list[ErrorGroup] = []
    for crowd in crowds.values():
        firsts: dict[Hashable, ErrorGroup] = {}
        for cause in crowd:
            first = firsts.setdefault(likeness(cause) if len(crowd) > _CROWD else cause, cause)
            if first is not cause:
                first.absorb(cause)
        kept += firsts.values()
    return kept


def _message(cause: ErrorGroup) -> Hashable:
    return cause if cause.finding.generic else without_values(cause.finding.message)


def _suite(cause: ErrorGroup) -> Hashable:
    finding = cause.finding
    return finding.framework.suite_of(finding.test) if finding.test else finding.file
