"""Decides, error by error and configuration by configuration, whose fault a failure is.

A false excuse costs more than a missed one, so whatever is not proved is `unknown`.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

from bot.analysis.causes.paths import is_in_repository, same_file
from bot.analysis.causes.text import without_noise
from bot.analysis.occurrences import Occurrence, by_configuration, errors_of, retried_tests
from bot.analysis.passes import Passes
from bot.analysis.phases import PHASES, is_whole
from bot.model.diagnosis import Novelty
from bot.model.log import Cause, Finding, Outcome
from bot.model.result import JobResult, RunResult
from bot.model.run import Status

# Where test frameworks print the values, and compilers the source line, below the message.
_VALUES = re.compile(
    r"^[ \t]*+(?:(?:Which is|Actual|Expected|values):|E {3}|with expansion:\n)(.*)", re.MULTILINE
)
# A test with no framework gives only a status and a line of its output, which may yet say what went wrong.
_OWN_COMPLAINT = re.compile(
    r"Failed: .*?(?:\.[ch]\w{0,2}[:(]\d|(?i:assertion(?: failed)?: \S|\bexpected:? \S))"
)
_SOURCE_LINE = re.compile(r"^ *+(\d{1,9}) \| (.*)", re.MULTILINE)

_Identity = tuple[object, ...]


def judge(head: RunResult, base: RunResult | None, passes: Passes) -> Iterator[Occurrence]:
    """Every error of the run, earlier attempts included, with its novelty."""
    current = by_configuration(head.jobs)
    on_base = by_configuration(base.jobs if base else ())
    for result in head.jobs:
        if errors := errors_of(result):
            namesakes = on_base.get(result.configuration, [])
            repeated = len(current[result.configuration]) > 1 or len(namesakes) > 1
            yield from _against_base(result, errors, namesakes, repeated, passes)
        yield from retried_tests(result)
    for result in head.earlier_jobs:
        if result.job.status is Status.FAILED and result.configuration in current:
            yield from _against_rerun(result, current[result.configuration], passes)


def _against_rerun(result: JobResult, later: Sequence[JobResult], passes: Passes) -> Iterator[Occurrence]:
    """A failure that the re-run still has, or never reached, is left to the re-run to tell."""
    green = all(other.job.status is Status.PASSED for other in later)
    for finding in errors_of(result):
        if len(later) == 1 and passes.cleared(later[0], finding.test, same_commit=True):
            yield Occurrence(result, finding, blocking=False, novelty=Novelty.FLAKY)
        elif green:
            yield Occurrence(result, finding, blocking=False)


def _against_base(
    result: JobResult, errors: list[Finding], namesakes: Sequence[JobResult], repeated: bool, passes: Passes
) -> Iterator[Occurrence]:
    red = result.job.status in (Status.FAILED, Status.CANCELLED)
    blocking = red and not result.job.allowed_to_fail
    if red and namesakes and all(other.job.status is Status.PASSED for other in namesakes):
        yield from (Occurrence(result, finding, blocking, _new(finding)) for finding in errors)
    elif repeated or not namesakes or not _can_testify(namesakes[0]):
        yield from (Occurrence(result, finding, blocking) for finding in errors)
    else:
        comparison = _Comparison(errors, namesakes[0], passes)
        for finding in errors:
            novelty = comparison.novelty(finding)
            if novelty is Novelty.ON_BASE and finding.test:
                ours, theirs = (_failed_invocations(each, finding.test) for each in (result, namesakes[0]))
                if theirs and not ours <= theirs:
                    novelty = Novelty.NEW if len(ours) > len(theirs) else Novelty.UNKNOWN
            yield Occurrence(
                result, finding, blocking, novelty, namesakes[0] if novelty is Novelty.ON_BASE else None
            )


def _failed_invocations(result: JobResult, test: str) -> set[int]:
    return {n for n, run in enumerate(result.log.test_runs) if test in run.names_with(Outcome.FAILED)}


def _new(finding: Finding) -> Novelty:
    """A green base does not make a lost runner or a full disk this change's doing."""
    return Novelty.UNKNOWN if finding.cause is Cause.INFRA else Novelty.NEW


def _can_testify(base: JobResult) -> bool:
    return base.job.status in (Status.PASSED, Status.FAILED) and is_whole(base)


class _Comparison:
    """One job's errors against those of the same job on the base."""

    def __init__(self, errors: Sequence[Finding], base: JobResult, passes: Passes) -> None:
        theirs = errors_of(base)
        self._ours = _by_identity(errors)
        self._theirs = _by_identity(theirs)
        self._passed = passes.seen(base)
        self._green = base.job.status is Status.PASSED
        self._vague_tests = {finding.test for finding in theirs if not _is_telling(finding)}
        # How far it got. A job that was stopped, or failed for no known reason, may hide anything.
        reached = [PHASES[f.cause] for f in theirs if _is_telling(f) or f.cause is Cause.TEST]
        stopped = any(finding.cause not in PHASES for finding in theirs)
        self._phase = -1 if stopped else max(reached, default=-1)
        self._failed_tests = {finding.test for finding in theirs}

    def novelty(self, finding: Finding) -> Novelty:
        if finding.test in self._passed:
            return _new(finding)
        if finding.test and finding.test in self._vague_tests:
            return Novelty.UNKNOWN
        if not _is_telling(finding):
            if finding.cause is not Cause.TEST or finding.test in self._failed_tests:
                return Novelty.UNKNOWN
        elif theirs := _matches(finding, self._theirs):
            return _among_equals(finding, _matches(finding, self._ours), theirs)
        elif identity(finding) in self._theirs and not is_in_repository(finding.file or ""):
            return Novelty.UNKNOWN  # A namesake of the file, or the file itself in another checkout.
        return Novelty.NEW if self._green or self._phase >= PHASES[finding.cause] else Novelty.UNKNOWN


def _among_equals(finding: Finding, ours: Sequence[Finding], theirs: Sequence[Finding]) -> Novelty:
    """The message is on the base. Its line may have moved, but it may not have multiplied."""
    their_lines = {other.line for other in theirs}
    if finding.line not in their_lines and len({other.line for other in ours}) > len(their_lines):
        return Novelty.NEW
    details = _details(finding)
    # Only a log's first errors have excerpts.
    same = any(not (finding.excerpt and other.excerpt) or details == _details(other) for other in theirs)
    return Novelty.ON_BASE if same else Novelty.UNKNOWN


def _is_telling(finding: Finding) -> bool:
    """Two timeouts or two lost runners are worded alike whatever caused them."""
    return finding.cause in PHASES and (not finding.generic or bool(_OWN_COMPLAINT.match(finding.message)))


def _by_identity(findings: Sequence[Finding]) -> dict[_Identity, list[Finding]]:
    found = defaultdict(list)
    for finding in filter(_is_telling, findings):
        found[identity(finding)].append(finding)
    return found


def identity(finding: Finding) -> _Identity:
    """What stays the same when an error's line moves."""
    name = finding.file and finding.file.rpartition("/")[2]
    return finding.cause, finding.test, finding.case, name, without_noise(finding.message)


def _matches(finding: Finding, known: dict[_Identity, list[Finding]]) -> list[Finding]:
    return [other for other in known.get(identity(finding), ()) if same_file(finding.file, other.file)]


@lru_cache(maxsize=1024)
def _details(finding: Finding) -> list[str]:
    """What the excerpt adds to the message: a test's output or values, or the offending code."""
    if finding.generic:
        return [without_noise(finding.excerpt)]
    if finding.cause is Cause.TEST:
        return [without_noise(text) for text in _VALUES.findall(finding.excerpt)]
    lines = _SOURCE_LINE.findall(finding.excerpt)
    return [without_noise(code) for number, code in lines if int(number) == finding.line][:1]
