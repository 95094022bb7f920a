"""What the base branch's runs show of an error: whether it comes and goes, and since when it fails."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from functools import cached_property
from operator import itemgetter

from msgspec import Struct

from bot.analysis.causes.meaning import agree, meaning_of
from bot.analysis.evidence import Evidence, Reach
from bot.analysis.fingerprints import (
    fingerprint,
    is_specific,
    loose_fingerprint,
    same_details,
    values_of,
    without_values,
)
from bot.analysis.resolve.pairing import namesakes
from bot.model.diagnosis import History, Pattern
from bot.model.log import Category, Finding, LogState
from bot.model.paths import same_file
from bot.model.result import JobResult, Role, RunResult
from bot.model.run import Status

_MOST_LINKS = 5


class PastError(Struct, frozen=True, eq=False):
    """An error in one job of an earlier run. Runs are numbered from the oldest."""

    run: int
    job: JobResult
    error: Finding
    replaced: bool  # A retry or a re-run came after it, on the same commit.


class Episode(Struct, frozen=True, order=True):
    """From an error to the next pass in its configuration, as run numbers.

    A pass on the same commit, in a retry or a re-run, counts as half a run later.
    """

    passed: float
    failed: int


class Breakage(Struct, frozen=True):
    past_errors: list[PastError]
    is_over: bool


class Timeline:
    """Earlier runs of one workflow on one branch, indexed by error."""

    def __init__(self, newest_first: Sequence[RunResult], evidence: Evidence) -> None:
        self.runs = newest_first[::-1]
        self._evidence = evidence
        self._next_passes: dict[Hashable, dict[int, int | None]] = defaultdict(dict)
        self._comes_and_goes: dict[Finding, bool] = {}

    @cached_property
    def _by_error(self) -> dict[Hashable, list[PastError]]:
        found = defaultdict(list)
        for number, run in enumerate(self.runs):
            for jobs, replaced in ((run.earlier_jobs, True), (run.jobs, False)):
                for job in (job for job in jobs if job.role is not Role.GATE):
                    for error in (*job.errors, *job.retried):
                        past = PastError(number, job, error, replaced or error in job.retried)
                        found[_index_key(error)].append(past)
        return found

    def past_errors(self, error: Finding) -> list[PastError]:
        """Of this very error, or of the same assertion where its values differ every time."""
        similar = self._similar(error)
        varies = not all(is_same_error(similar[0].error, each.error) for each in similar)
        return similar if varies else [each for each in similar if is_same_error(error, each.error)]

    def on_newest_run(self, error: Finding) -> list[PastError]:
        return [each for each in self.past_errors(error) if each.run == len(self.runs) - 1]

    def comes_and_goes(self, error: Finding) -> bool:
        """Whether a pass proves nothing about it. A breakage that main had once and fixed does not count."""
        if error not in self._comes_and_goes:
            similar = self._similar(error)
            if len({each.run for each in similar}) > 1:  # Enough to tell whether its values vary.
                similar = self.past_errors(error)
            episodes = self._count_episodes(similar)
            isolated = can_flake(error) and not is_steady(similar)
            self._comes_and_goes[error] = episodes > 1 or (episodes == 1 and isolated)
        return self._comes_and_goes[error]

    def breakages(self, past_errors: Sequence[PastError]) -> list[Breakage]:
        """Each time that the error came. Those that no pass has followed are the last.

        Episodes that overlap are one breakage in several jobs. The exception is an error that never fails
        a job twice in a row: when it strikes a job that had passed as the breakage began, it has come again.
        """
        ended = [(episode, each) for each in past_errors if (episode := self._episode(each))]
        never_stays = not _twice_running(past_errors)
        found: list[Breakage] = []
        began, end = 0, -1.0
        for episode, each in sorted(ended, key=itemgetter(0)):
            hopped = never_stays and each.run > began and self._got_past(began, each.error, each.job)
            if episode.failed >= end or hopped:
                found.append(Breakage([], is_over=True))
                began, end = episode.failed, episode.passed
            found[-1].past_errors.append(each)
        standing = [each for each in past_errors if not self._episode(each)]
        return [*found, Breakage(standing, is_over=False)] if standing else found

    def failures_of_tests(self) -> Iterator[list[PastError]]:
        """The failures of tests, grouped by their error."""
        for alike in self._by_error.values():
            left = set(alike)
            for first in (each for each in alike if each in left and each.error.test):
                same = [each for each in self.past_errors(first.error) if each in left]
                left.difference_update(same)
                yield same

    def summarise(self, error: Finding, jobs: Sequence[JobResult], on_base: bool) -> History:
        """`jobs` are those that have the error now."""
        past_errors = self.past_errors(error)
        kind, since = None, None
        if on_base and (first := self._broken_since(past_errors, error, jobs)) is not None:
            past_errors = [each for each in past_errors if each.run >= first]
            kind, since = Pattern.BROKEN, self.runs[first].run.head_sha
        elif can_flake(error) and self._count_episodes(past_errors) > 1:
            kind = None if self._outgrew_chance(past_errors, error, jobs) else Pattern.FLAKY
        by_run = {each.run: each.job.job.url for each in past_errors}
        urls = [url for url in reversed(by_run.values()) if url]
        return History(kind, len(self.runs), len(by_run), since, (*urls[:-1][: _MOST_LINKS - 1], *urls[-1:]))

    def _outgrew_chance(
        self, past_errors: Sequence[PastError], error: Finding, jobs: Sequence[JobResult]
    ) -> bool:
        """Whether a flake has become a real fault: it stays in these jobs, or fails more than it ever did."""
        stuck = _twice_running([each for each in past_errors if not self._episode(each)])
        if 2 * sum(job.configuration in stuck for job in jobs) > len(jobs):
            return True
        by_run = Counter(each.run for each in past_errors)
        most_at_once = max(count + _unread_failures(self.runs[run]) for run, count in by_run.items())
        # A bare status may be another fault in the same test, so it gets no margin.
        return len(jobs) > (2 * most_at_once + 2 if is_specific(error) else most_at_once)

    def _count_episodes(self, past_errors: Sequence[PastError]) -> int:
        """How often the error came and then went."""
        return sum(breakage.is_over for breakage in self.breakages(past_errors))

    def _similar(self, error: Finding) -> list[PastError]:
        """The same error, or other values at the same line, or where the line was before it moved."""
        candidates = self._by_error.get(_index_key(error), ())
        by_line = defaultdict(set)
        for each in candidates if error.test else ():
            by_line[each.error.line].add(tuple(values_of(each.error)))
        lines = {line for line, seen in by_line.items() if _within_variation(values_of(error), seen)}
        return [
            each
            for each in candidates
            if each.error.line == error.line
            or (each.error.line in lines and same_details(error, each.error, without_values))
            or is_same_error(error, each.error)
        ]

    def _episode(self, past: PastError) -> Episode | None:
        """None while no pass has followed."""
        passed = self._next_pass(past, past.run + (not past.replaced))
        return None if passed is None else Episode(max(passed, past.run + 0.5), past.run)

    def _next_pass(self, past: PastError, first: int) -> int | None:
        """The failures of a streak share the answer, so that a long streak takes linear time."""
        error, job = past.error, past.job
        known = self._next_passes[
            job.configuration, job.stopped_steps, fingerprint(error), error.file, error.line
        ]
        last = first
        while last < len(self.runs) and last not in known and not self._got_past(last, error, job):
            last += 1
        passed = known.get(last, last if last < len(self.runs) else None)
        known.update(dict.fromkeys(range(first, last + 1), passed))
        return passed

    def _got_past(self, number: int, error: Finding, job: JobResult) -> bool:
        run = self.runs[number]
        if not run.jobs:
            return run.run.status is Status.PASSED
        same = namesakes(job, run)
        return bool(same) and all(self._evidence.reach(each, error, job) is Reach.PAST for each in same)

    def _broken_since(
        self, past_errors: list[PastError], error: Finding, jobs: Sequence[JobResult]
    ) -> int | None:
        """The first run of an unbroken series that has the error, if the run before it got past the error."""
        by_run = defaultdict(list)
        for past in (each for each in past_errors if not each.replaced):
            by_run[past.run].append(past.job)
        affected = {job.configuration: job for job in jobs}
        for number in reversed(range(len(self.runs))):
            having = {job.configuration: job for job in by_run.get(number, ())}
            if any(self._got_past(number, error, affected[name]) for name in affected.keys() - having.keys()):
                return number + 1 if number + 1 in by_run and number not in by_run else None
            affected |= having
        return None


def can_flake(error: Finding) -> bool:
    """The same code always gives the same compile or link error. Faults of the machine are told apart."""
    if error.category in (Category.COMPILE, Category.CONFIGURE):
        return not error.file
    return error.category not in (Category.LINK, Category.INFRA)


def is_steady(past_errors: Sequence[PastError]) -> bool:
    """Whether it struck as a real fault does: in several jobs of one run, or twice running in one job."""
    standing = [each for each in past_errors if not each.replaced]
    runs, jobs = {each.run for each in standing}, {each.job for each in standing}
    return len(jobs) > len(runs) or bool(_twice_running(standing))


def _within_variation(values: Sequence[str], seen: set[tuple[str, ...]]) -> bool:
    """Whether they differ from those seen only where those differ among themselves."""
    columns = zip(values, *seen, strict=False)
    return len(seen) > 1 and all(ours in theirs or len(set(theirs)) > 1 for ours, *theirs in columns)


def _unread_failures(run: RunResult) -> int:
    return sum(job.job.status is Status.FAILED and job.log.state is LogState.UNREAD for job in run.jobs)


def _twice_running(past_errors: Sequence[PastError]) -> set[str]:
    """The configurations that have the error in two runs in a row."""
    seen = {(each.run, each.job.configuration) for each in past_errors}
    return {configuration for run, configuration in seen if (run + 1, configuration) in seen}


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
    return error.category, error.file and error.file.rpartition("/")[2], gist


def _is_build_error(error: Finding) -> bool:
    return error.category in (Category.COMPILE, Category.LINK) and not error.generic
