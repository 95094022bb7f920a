"""What broke, in which configurations, whether it is new, and what went untested."""

from enum import StrEnum

from msgspec import Struct

from bot.model.log import Category, Finding


class Novelty(StrEnum):
    NEW = "new"
    ON_BASE = "on-base"
    FLAKY = "flaky"
    UNKNOWN = "unknown"


class Condition(Struct, frozen=True):
    text: str  # "gcc ≤ 8 with C++11", "every configuration"
    exact: bool
    # A union of conjunctions; each lists the values that an axis may take.
    any_of: tuple[dict[str, tuple[str, ...]], ...]
    # Of the comparable jobs that match, how many have this failure.
    failing: int
    matching: int
    # The comparable jobs outside the condition that lack the failure: "gcc ≥ 9, clang, and C++14 or later".
    passing_text: str | None = None
    others_pass: bool = True  # False if some of those got past this error and then failed.
    cancelled: int = 0  # Comparable jobs that were cancelled before they could show it.


class Pattern(StrEnum):
    FLAKY = "flaky"
    BROKEN = "broken"


class History(Struct, frozen=True):
    """What the base branch's earlier runs show of one error."""

    kind: Pattern | None
    runs: int  # How many were consulted.
    failures: int  # How many of them have the error. Where it is broken, those since it broke.
    since: str | None = None  # The commit that broke it.
    urls: tuple[str, ...] = ()  # Jobs that have it, newest first.


class Title(Struct, frozen=True):
    """Plain text that stands alone, such as "Compile error in cub/util_type.cuh:212"."""

    before: str
    subject: str = ""  # Quoted from the log: a test, a message or a place.
    after: str = ""
    is_place: bool = False

    def __str__(self) -> str:
        return self.before + self.subject + self.after


class Setup(Struct, frozen=True):
    """How a job was set up. All but `build` is quoted from its log or workflow file: the author's text."""

    container: str | None
    runner: tuple[str, ...]  # Its labels.
    configure: str | None
    build: str | None = None  # Our command to run between `configure` and a test.


class Failure(Struct, frozen=True):
    """One root cause."""

    title: Title
    finding: Finding  # As the quickest failing job printed it.
    jobs: tuple[int, ...]  # Quickest first.
    novelty: Novelty = Novelty.UNKNOWN
    condition: Condition | None = None
    tests: tuple[str, ...] = ()
    # Every job ran on this one machine, while the rest of the run did not.
    machine: str | None = None
    # False when the verdict does not rest on it: a re-run passed, or its jobs are green or allowed to fail.
    blocking: bool = True
    source_url: str | None = None
    job_url: str | None = None  # The failed step of the quickest job.
    base_job_url: str | None = None
    touched: bool | None = None  # The pull request changed the error's file.
    setup: Setup | None = None  # Of the quickest job.
    reproduce: str | None = None
    rerun: str | None = None
    # Other errors folded into this one: those that follow from it, or that crowd the very same jobs.
    more_errors: int = 0
    history: History | None = None
    fix: str | None = None  # The command that fixes a linter's errors.
    # For an error in a template: its `file:line`, and that of a line that instantiated it.
    template: tuple[str, str] | None = None

    @property
    def is_known_flake(self) -> bool:
        """By the base branch's history. One that has passed on a retry here is plainly flaky instead."""
        comes_and_goes = self.history is not None and self.history.kind is Pattern.FLAKY
        return comes_and_goes and self.novelty is Novelty.UNKNOWN

    @property
    def may_be_chance(self) -> bool:
        """Whether a re-run may well pass, though none has yet."""
        return self.is_known_flake or self.finding.category is Category.INFRA


class SkippedSuite(Struct, frozen=True):
    name: str
    tests: int
    on_base: bool = False


class Gaps(Struct, frozen=True):
    """What was not tested. Tests are named once, however many jobs have them."""

    skipped_suites: tuple[SkippedSuite, ...] = ()  # Largest first.
    newly_skipped_tests: tuple[str, ...] = ()
    gone_tests: tuple[str, ...] = ()
    # They passed, and their programs ran no case. Those that are the same on the base are left out.
    empty_tests: tuple[str, ...] = ()
    # Green jobs whose runner found no tests.
    empty_jobs: tuple[int, ...] = ()
    never_started_jobs: tuple[int, ...] = ()
    # Those of the two above that are the same on the base.
    jobs_also_on_base: frozenset[int] = frozenset()
    # Jobs that ran and whose log was not read whole.
    unread_jobs: tuple[int, ...] = ()


class Diagnosis(Struct, frozen=True):
    failures: tuple[Failure, ...] = ()  # What to read first comes first.
    # Jobs that failed or were stopped only because others failed: gates and fail-fast.
    consequences: tuple[int, ...] = ()
    # Jobs with errors that `fail_on: new` excuses.
    excused_jobs: frozenset[int] = frozenset()
    # Jobs that were cancelled, or skipped after a failure. They keep `fail_on: new` from excusing the run.
    untested_jobs: tuple[int, ...] = ()
    # The base's failures that this run no longer has. Their job ids are the base's.
    fixed: tuple[Failure, ...] = ()
    gaps: Gaps = Gaps()
