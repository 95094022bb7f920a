"""What the base branch's runs show of an error: whether it comes and goes, and since when it fails."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter

from msgspec import Struct

from bot.analysis.causes.meaning import agree, meaning_of
from bot.analysis.evidence import Evidence, Reach
from bot.analysis.fingerprints import fingerprint, loose_fingerprint, same_details, values_of, without_values
from bot.analysis.resolve.pairing import namesakes
from bot.model.diagnosis import History, Pattern
from bot.model.log import Cause, Finding
from bot.model.paths import same_file
from bot.model.result import JobResult, Role, RunResult
from bot.model.run import Status

_MOST_LINKS = 5


class Sighting(Struct, frozen=True, eq=False):
    """An error in one job of an earlier run. Runs are numbered from the oldest."""

    run: int
    job: JobResult
    error: Finding
    replaced: bool  # A retry or a re-run came after it, on the same commit.


class Episode(Struct, frozen=True, order=True):
    """From a sighting to the next pass in its configuration. One on the same commit is half a run later."""

    passed: float
    failed: int


class Breakage(Struct, frozen=True):
    sightings: list[Sighting]
    is_over: bool


class Timeline:
    """Earlier runs of one workflow on one branch, indexed by error."""

    def __init__(self, newest_first: Sequence[RunResult], evidence: Evidence) -> None:
        self.runs = newest_first[::-1]
        self._evidence = evidence
        self._episodes: dict[Sighting, Episode | None] = {}
        self._erratic: dict[Finding, bool] = {}

    @cached_property
    def _by_error(self) -> dict[Hashable, list[Sighting]]:
        found = defaultdict(list)
        for number, run in enumerate(self.runs):
            for jobs, replaced in ((run.earlier_jobs, True), (run.jobs, False)):
                for job in (job for job in jobs if job.role is not Role.GATE):
                    for error in (*job.errors, *job.retried):
                        sighting = Sighting(number, job, error, replaced or error in job.retried)
                        found[_index_key(error)].append(sighting)
        return found

    def sightings(self, error: Finding) -> list[Sighting]:
        """Of this very error, or of the same assertion where its values differ every time."""
        similar = self._similar(error)
        varies = not all(is_same_error(similar[0].error, each.error) for each in similar)
        return similar if varies else [each for each in similar if is_same_error(error, each.error)]

    def comes_and_goes(self, error: Finding) -> bool:
        """Whether a pass proves nothing about it. A breakage that main had once and fixed does not count."""
        if error not in self._erratic:
            similar = self._similar(error)
            if len({each.run for each in similar}) > 1:  # Enough to tell whether its values vary.
                similar = self.sightings(error)
            episodes = self.count_episodes(similar)
            isolated = can_flake(error) and not is_steady(similar)
            self._erratic[error] = episodes > 1 or (episodes == 1 and isolated)
        return self._erratic[error]

    def count_episodes(self, sightings: Sequence[Sighting]) -> int:
        """How often the error came and then went."""
        return sum(breakage.is_over for breakage in self.breakages(sightings))

    def breakages(self, sightings: Sequence[Sighting]) -> list[Breakage]:
        """Each time that the error came. The sightings that no pass has followed are the last.

        Episodes that overlap are one breakage in several jobs, unless the error hops: it never stays in a
        job, and strikes one that had passed when the breakage began.
        """
        ended = [(episode, each) for each in sightings if (episode := self._episode(each))]
        never_stays = not _persists(sightings)
        found: list[Breakage] = []
        began, end = 0, -1.0
        for episode, each in sorted(ended, key=itemgetter(0)):
            hopped = never_stays and each.run > began and self._got_past(began, each.error, each.job)
            if episode.failed >= end or hopped:
                found.append(Breakage([], is_over=True))
                began, end = episode.failed, episode.passed
            found[-1].sightings.append(each)
        standing = [each for each in sightings if not self._episode(each)]
        return [*found, Breakage(standing, is_over=False)] if standing else found

    def failures_of_tests(self) -> Iterator[list[Sighting]]:
        """The sightings of each distinct error of a test."""
        for alike in self._by_error.values():
            left = set(alike)
            for first in (each for each in alike if each in left and each.error.test):
                same = [each for each in self.sightings(first.error) if each in left]
                left.difference_update(same)
                yield same

    def summarise(self, error: Finding, jobs: Sequence[JobResult], on_base: bool) -> History:
        """`jobs` are those that have the error now."""
        sightings = self.sightings(error)
        kind, since = None, None
        if on_base and (first := self._broken_since(sightings, error, jobs)) is not None:
            sightings = [each for each in sightings if each.run >= first]
            kind, since = Pattern.BROKEN, self.runs[first].run.head_sha
        elif can_flake(error) and self.count_episodes(sightings) > 1:
            standing = [each for each in sightings if not self._episode(each)]
            most_at_once = max(Counter(each.run for each in sightings).values())
            # A flake that now fails far more jobs than it ever did has become a real fault.
            worsened = len(jobs) > 2 * most_at_once + 2
            kind = None if worsened or _persists(standing) else Pattern.FLAKY
        by_run = {each.run: each.job.job.url for each in sightings}
        urls = [url for url in reversed(by_run.values()) if url]
        return History(kind, len(self.runs), len(by_run), since, (*urls[:-1][: _MOST_LINKS - 1], *urls[-1:]))

    def _similar(self, error: Finding) -> list[Sighting]:
        """The same error, or other values at the same line, or where the line was before it moved."""
        candidates = self._by_error.get(_index_key(error), ())
        by_line = defaultdict(set)
        for each in candidates if error.test else ():
            by_line[each.error.line].add(tuple(values_of(each.error)))
        lines = {error.line, *(line for line, seen in by_line.items() if _fits(values_of(error), seen))}
        return [each for each in candidates if each.error.line in lines or is_same_error(error, each.error)]

    def _episode(self, sighting: Sighting) -> Episode | None:
        """None while no pass has followed."""
        if sighting not in self._episodes:
            first = sighting.run + (not sighting.replaced)
            later = (
                n for n in range(first, len(self.runs)) if self._got_past(n, sighting.error, sighting.job)
            )
            passed = next(later, None)
            self._episodes[sighting] = (
                None if passed is None else Episode(max(passed, sighting.run + 0.5), sighting.run)
            )
        return self._episodes[sighting]

    def _got_past(self, number: int, error: Finding, job: JobResult) -> bool:
        run = self.runs[number]
        if not run.jobs:
            return run.run.status is Status.PASSED
        same = namesakes(job, run)
        return bool(same) and all(self._evidence.reach(each, error, job) is Reach.PAST for each in same)

    def _broken_since(
        self, sightings: list[Sighting], error: Finding, jobs: Sequence[JobResult]
    ) -> int | None:
        """The first run of an unbroken series that has the error, if the run before it got past the error."""
        by_run = defaultdict(list)
        for sighting in (each for each in sightings if not each.replaced):
            by_run[sighting.run].append(sighting.job)
        affected = {job.configuration: job for job in jobs}
        for number in reversed(range(len(self.runs))):
            having = {job.configuration: job for job in by_run.get(number, ())}
            if any(self._got_past(number, error, affected[name]) for name in affected.keys() - having.keys()):
                return number + 1 if number + 1 in by_run and number not in by_run else None
            affected |= having
        return None


def can_flake(error: Finding) -> bool:
    """The same code always gives the same compile or link error. Faults of the machine are told apart."""
    if error.cause in (Cause.COMPILE, Cause.CONFIGURE):
        return not error.file
    return error.cause not in (Cause.LINK, Cause.INFRA)


def is_steady(sightings: Sequence[Sighting]) -> bool:
    """Whether it struck as a real fault does: in several jobs of one run, or twice running in one job."""
    standing = [each for each in sightings if not each.replaced]
    return _persists(standing) or len({each.run for each in standing}) < len({each.job for each in standing})


def _fits(values: Sequence[str], seen: set[tuple[str, ...]]) -> bool:
    """Whether they differ from those seen only where those differ among themselves."""
    columns = zip(values, *seen, strict=False)
    return len(seen) > 1 and all(ours in theirs or len(set(theirs)) > 1 for ours, *theirs in columns)


def _persists(sightings: Sequence[Sighting]) -> bool:
    seen = {(each.run, each.job.configuration) for each in sightings}
    return any((run + 1, configuration) in seen for run, configuration in seen)


def is_same_error(one: Finding, other: Finding) -> bool:
    """Also where two compilers or linkers word it differently."""
    if fingerprint(one) != fingerprint(other):
        if not (_is_build_error(one) and _is_build_error(other)) or _index_key(one) != _index_key(other):
            return False
        ours, theirs = meaning_of(one.message), meaning_of(other.message)
        if not agree(ours, theirs, same_tool=False) or not (ours.subject or one.line == other.line):
            return False
    return same_file(one.file, other.file) and same_details(one, other)


def _index_key(error: Finding) -> Hashable:
    """Equal for errors that may be the same."""
    if not _is_build_error(error):
        return loose_fingerprint(error)
    meaning = meaning_of(error.message)
    gist = meaning.subject or meaning.warning or meaning.kind or without_values(error.message)
    return error.cause, error.file and error.file.rpartition("/")[2], gist


def _is_build_error(error: Finding) -> bool:
    return error.cause in (Cause.COMPILE, Cause.LINK) and not error.generic
