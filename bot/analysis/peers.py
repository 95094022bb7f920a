"""Sets a cause's jobs against the comparable jobs that do not have it."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from functools import partial

from msgspec import Struct
from msgspec.structs import replace

from bot.analysis.causes.folding import ErrorGroup
from bot.analysis.conditions import EVERYWHERE, Matrix, Nature
from bot.analysis.conditions.formulas import mask_of, members, union
from bot.analysis.evidence import BUILD_PHASES, Evidence, Reach, marks_of, may_hide_tests, outline
from bot.analysis.fingerprints import is_environmental, stable_name
from bot.analysis.history import can_flake
from bot.model.axes import NO_SANITIZER, UNSET
from bot.model.diagnosis import Condition, History, Novelty, Pattern
from bot.model.log import Category
from bot.model.result import JobResult, Role
from bot.model.run import Status

# Any job has these, also one that builds nothing.
_COMMON_AXES = frozenset({"os", "arch", "stage", "job"})
# GitHub gives these names to one new machine after another.
HOSTED_RUNNER = re.compile(r"GitHub Actions \d+|Hosted Agent")
_LONG_HISTORY = 10  # Runs
_STOPPED = (Status.FAILED, Status.CANCELLED)


class _Kind(Struct, frozen=True):
    """The work that a job seems to do, for when no workflow file says which jobs are comparable."""

    role: str | None
    axes: frozenset[str]
    os: str | None
    all_unset: bool  # It has its axes only because other jobs state them.

    def is_evidence_for(self, failing: "_Kind") -> bool:
        axes = frozenset() if self.all_unset and not failing.axes <= self.axes else self.axes
        if self.role != failing.role:
            roles = {self.role, failing.role}
            return None in roles and not roles & {Role.GATE, Role.CHORE} and bool(axes & failing.axes)
        # A job with no axes beside jobs that have them does other work, unless it is another platform's.
        return bool(axes) or not failing.axes or self.os not in (None, failing.os)


def _logged_axes(result: JobResult) -> set[str]:
    """Those that only the log tells."""
    name = result.job.name.lower()
    return {
        a for a, value in result.log.toolchain.items() if result.axes.get(a) == value and value not in name
    }


def _nature(cause: ErrorGroup, history: History | None) -> Nature:
    flaky = cause.novelty is Novelty.FLAKY or (history and history.kind is Pattern.FLAKY)
    if flaky or is_environmental(cause.finding) or cause.finding.category is Category.TIMEOUT:
        return Nature.RANDOM
    if not can_flake(cause.finding):
        return Nature.REPEATABLE
    # A flake that strikes two jobs at once would have come and gone on main.
    if history and len(cause.jobs) > 1:
        never_seen = not history.failures and history.runs >= _LONG_HISTORY
        if never_seen or (history.failures > 1 and cause.novelty is Novelty.ON_BASE):
            return Nature.REPEATABLE
    return Nature.UNKNOWN


class Peers:
    """Sets of jobs are ints here, as in `Matrix`."""

    def __init__(self, jobs: Sequence[JobResult], evidence: Evidence) -> None:
        self._matrix = Matrix([result.axes for result in jobs])
        self._by_id = {result.job.id: index for index, result in enumerate(jobs)}
        self._by_configuration = {result.configuration: index for index, result in enumerate(jobs)}
        self._jobs = jobs
        self._families: dict[tuple[str | None, str] | None, int] = defaultdict(int)
        self._kinds: dict[_Kind, int] = defaultdict(int)
        self._machines: dict[str | None, int] = defaultdict(int)
        self._passed_tests: dict[frozenset[str], int] = defaultdict(int)
        self._stating: dict[str, int] = defaultdict(int)  # By axis: the jobs that have it.
        self._logged: dict[str, int] = defaultdict(int)  # Those of them in which only the log tells it.
        self._evidence = evidence
        self._marked: dict[Hashable, int] = defaultdict(int)
        # By an error's outline: the jobs that have been asked about one, and those that got past it.
        self._answers: dict[Hashable, tuple[int, int]] = {}
        self._green = mask_of(result.job.status is Status.PASSED for result in jobs)
        self._cancelled = mask_of(result.job.status is Status.CANCELLED for result in jobs)
        self._stopped = 0  # Jobs that started, and then failed or were cancelled.
        self._quiet = 0  # Finished jobs that may pass a test without naming it.
        for index, result in enumerate(jobs):
            bit = 1 << index
            logged = _logged_axes(result)
            for axis in result.axes:
                self._stating[axis] |= bit
            for axis in logged:
                self._logged[axis] |= bit
            axes = frozenset(result.axes) - _COMMON_AXES - logged
            all_unset = all(result.axes[axis] in (UNSET, NO_SANITIZER) for axis in axes)
            role = result.axes.get("stage") if result.role is Role.WORK else result.role
            kind = _Kind(role, axes, result.axes.get("os"), all_unset)
            self._kinds[kind] |= bit
            self._families[(result.workflow, result.family) if result.spec else None] |= bit
            self._machines[result.job.runner_name] |= bit
            if result.job.status in (Status.PASSED, Status.FAILED):
                self._passed_tests[evidence.passed_tests(result)] |= bit
                self._quiet |= bit if may_hide_tests(result) else 0
            if result.job.status in _STOPPED and result.job.started:
                self._stopped |= bit
                for mark in evidence.marks(result):
                    self._marked[mark] |= bit

    def condition(self, cause: ErrorGroup, tests: Sequence[str], history: History | None) -> Condition | None:
        """Jobs that have the error elsewhere, such as green ones that retried it, are no evidence."""
        having = self._mask(cause.results)
        alike, family = self._alike(having), self._family(having)
        if family & ~having:
            found = self._condition(cause, tests, history, family, among=family)
            return found and self._confined(found, having, alike & ~family & self._green)
        # The other jobs of the file say something of an error only if they do the same work.
        if family and cause.finding.category not in (*BUILD_PHASES, Category.TEST):
            return self._condition(cause, tests, history, family, among=family)
        return self._condition(cause, tests, history, alike | family, among=-1)

    def _condition(
        self, cause: ErrorGroup, tests: Sequence[str], history: History | None, alike: int, among: int
    ) -> Condition | None:
        """`among` are the jobs whose passing of the same test counts, alike or not."""
        kind, having = cause.finding.category, self._mask(cause.results)
        got_past = self._got_past(cause, alike & ~having)
        lacking = alike & (self._green | got_past)
        passing = self._green
        if kind is Category.TEST and tests:
            names = set(map(stable_name, tests))
            shown = union(jobs for passed, jobs in self._passed_tests.items() if not passed.isdisjoint(names))
            passing = (shown & among | alike & self._green & self._quiet | got_past) & ~having
            lacking = passing or lacking  # Where no log shows the test pass, green jobs are all there is.
        lacking &= ~having & ~self._mask(cause.elsewhere)
        # Failed jobs' logs are read first, so a compiler known only from them would seem to be at fault.
        biased = {
            axis for axis, jobs in self._logged.items() if jobs & having and lacking & ~self._stating[axis]
        }
        undecided = alike & ~having & ~lacking
        exempt = undecided & (self._green | self._mask(cause.elsewhere))
        condition = self._matrix.condition(
            having, lacking, undecided & ~exempt, exempt, frozenset(biased), _nature(cause, history)
        )
        if not condition:
            return None
        return replace(
            condition,
            text=f"{EVERYWHERE} that got this far" if not lacking and undecided else condition.text,
            others_pass=not lacking & ~passing,
            cancelled=(undecided & self._cancelled).bit_count(),
        )

    def _confined(self, condition: Condition, having: int, outsiders: int) -> Condition:
        """Names the jobs of the file that it was found in, if it also fits passing jobs outside them."""
        others = (self._result(job).axes for job in members(outsiders))
        if not any(all(axes.get(a) in term[a] for a in term) for axes in others for term in condition.any_of):
            return condition
        specs = (self._result(job).spec for job in members(having))
        keys = tuple(dict.fromkeys(spec.key for spec in specs if spec))
        return replace(
            condition,
            text=f"{condition.text}, in {'jobs' if keys[1:] else 'job'} {', '.join(keys)}",
            any_of=tuple({"job": keys} | term for term in condition.any_of),
        )

    def suspect_machines(self, causes: Iterable[ErrorGroup]) -> set[str]:
        """Those that failed more jobs than they passed, from causes that no other machine had."""
        confined: dict[str, int] = defaultdict(int)
        for cause in causes:
            if cause.machine and not HOSTED_RUNNER.fullmatch(cause.machine):
                confined[cause.machine] |= self._mask(cause.results)
        return {name for name, failed in confined.items() if self._stands_out(name, failed)}

    def _got_past(self, cause: ErrorGroup, candidates: int) -> int:
        """The jobs that did not pass, but got past this build error, or past this test without naming it."""
        if cause.finding.category is Category.TEST and cause.finding.test and len(cause.jobs) > 1:
            candidates &= self._quiet
        elif cause.finding.category not in BUILD_PHASES:
            return 0
        error, source, candidates = cause.finding, cause.results[0], candidates & self._stopped

        def past(jobs: int) -> int:
            reach = partial(self._evidence.reach, error=error, source=source)
            return union(job for job in members(jobs) if reach(self._result(job)) is Reach.PAST)

        # Asking every job about every cause would take quadratic time. Most give the same answer to all.
        concerned = -1 if error.test else union(self._marked.get(mark, 0) for mark in marks_of(error))
        others, key = candidates & ~concerned, outline(error, source)
        asked, got_past = self._answers.get(key, (0, 0))
        got_past |= past(others & ~asked)
        self._answers[key] = asked | others, got_past
        return past(candidates & concerned) | others & got_past

    def _stands_out(self, machine: str, failed: int) -> bool:
        passed = self._alike(failed) & self._green
        here = passed & self._machines[machine]
        return passed != here and failed.bit_count() > max(here.bit_count(), 1)

    def _result(self, job: int) -> JobResult:
        return self._jobs[job.bit_length() - 1]

    def _mask(self, results: Iterable[JobResult]) -> int:
        """An earlier attempt of a job stands where the job does."""
        return union(1 << self._by_id.get(r.job.id, self._by_configuration[r.configuration]) for r in results)

    def _family(self, having: int) -> int:
        """All that the same jobs of the workflow file made. Empty if that is unknown for any of these."""
        if having & self._families[None]:
            return 0
        return union(jobs for jobs in self._families.values() if jobs & having)

    def _alike(self, having: int) -> int:
        failing = [kind for kind, jobs in self._kinds.items() if jobs & having]
        return union(jobs for kind, jobs in self._kinds.items() if any(map(kind.is_evidence_for, failing)))
