"""What one job's log, or its XML reports, say. Every format gives these same records."""

from array import array
from enum import IntEnum, StrEnum

from msgspec import Struct, field

from bot.model.framework import JUNIT, Framework, Symptom

MAX_FINDINGS = 1_000  # For one log or file.
# How GitHub annotates a job that it stopped for its `timeout-minutes`.
JOB_TIME_LIMIT = "exceeded the maximum execution time"


class LogState(StrEnum):
    READ = "read"
    PARTIAL = "partial"  # Cut short, past a limit, or a parser crashed.
    UNREAD = "unread"  # Not fetched: the settings or the request budget ruled it out.
    UNAVAILABLE = "unavailable"  # Asked for, and not served.
    NONE = "none"  # The job never started, or the source has no logs.


class Category(StrEnum):
    NONE = "none"
    COMPILE = "compile"
    LINK = "link"
    CONFIGURE = "configure"
    TEST = "test"
    TIMEOUT = "timeout"
    INFRA = "infra"
    OTHER = "other"


class Outcome(IntEnum):
    PASSED = 0
    FAILED = 1
    SKIPPED = 2
    FLAKY = 3  # Failed, then passed on a retry.


class Ending(StrEnum):
    """How the log itself ends. It explains GitHub's conclusion and never overrules it."""

    CLEAN = "clean"  # The runner closed the log and no step failed.
    FAILED = "failed"  # The runner marked a step as failed.
    CANCELLED = "cancelled"
    ABRUPT = "abrupt"  # A runner's log that stops without its closing lines.
    BARE = "bare"  # Tools' output alone, with nothing from a runner.


class Counts(Struct, frozen=True):
    passed: int = 0
    failed: int = 0
    skipped: int = 0
    flaky: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(
            self.passed + other.passed,
            self.failed + other.failed,
            self.skipped + other.skipped,
            self.flaky + other.flaky,
        )

    @property
    def total(self) -> int:
        return self.passed + self.failed + self.skipped + self.flaky


class TestRun(Struct, frozen=True):
    """One invocation of an outermost test runner, in columns: a large run holds millions of results."""

    framework: Framework
    names: tuple[str, ...]
    outcomes: bytes  # An Outcome for each name.
    seconds: "array[float]"  # NaN where the runner gave no time.
    # Results that the runner counted without naming them, as quiet modes do with passes.
    unnamed: Counts = Counts()
    # False when the runner was stopped midway, so that its totals are unknown.
    finished: bool = True
    total_seconds: float | None = None
    # Read from an XML report, whose results a log may hold too.
    from_xml: bool = False
    # Tests that passed although the program that they started ran no case, as after a wrong filter.
    empty: tuple[str, ...] = ()

    @property
    def counts(self) -> Counts:
        return Counts(*map(self.outcomes.count, Outcome)) + self.unnamed

    def names_with(self, outcome: Outcome) -> list[str]:
        found, index = [], -1
        while (index := self.outcomes.find(outcome, index + 1)) >= 0:
            found.append(self.names[index])
        return found


class Finding(Struct, frozen=True):
    """One error in one job."""

    category: Category
    # One line in the tool's own words, without the location or an `error:` label.
    message: str
    # The project's own line to fix, with `/` and relative to the repository where the log allows.
    file: str | None = None
    line: int | None = None
    excerpt: str = ""
    tool: str = ""
    # Only a status (an exit code, `Failed`, `Timeout`): two such errors may well differ.
    generic: bool = False
    # No reader knew the error, and this line of the step ranked first. A guess is generic too.
    guess: bool = False
    # The failed or running test that it belongs to, as the outermost runner names it.
    test: str | None = None
    framework: Framework = JUNIT
    # The case inside that test, where one runner ran another.
    case: str | None = None
    # What was being built, and by which of ninja, make, bazel or msbuild.
    target: str | None = None
    builder: str | None = None
    # The words of a command that builds the target again.
    build_command: tuple[str, ...] = ()
    # The same for running just the failed case, where the log names its program.
    case_command: tuple[str, ...] = ()
    # Further errors that this one stands for: its test's later assertions, and failures that the runner
    # may or may not have expected. It is an old error only if they all are.
    others: tuple["Finding", ...] = ()
    # A linter's errors are one finding: all their files, and the words of the command that fixes them.
    files: tuple[str, ...] = ()
    fix: tuple[str, ...] = ()
    # The project's files and lines that instantiated the template with the error, innermost first.
    origins: tuple[tuple[str, int], ...] = ()

    @property
    def symptom(self) -> Symptom:
        """A generic finding's message begins with its runner's status."""
        status = self.message.lower() if self.generic else ""
        known = self.framework.symptoms.items()
        return next((symptom for start, symptom in known if status.startswith(start)), Symptom.FAILED)

    @property
    def command(self) -> tuple[str, ...]:
        """The words of a command that reproduces it from the build folder, if there is one."""
        if self.test and (self.category in (Category.TEST, Category.TIMEOUT) or not self.builder):
            return self.case_command or tuple(self.framework.command(self.test) or ())
        return self.build_command


class Case(Struct, frozen=True):
    name: str
    outcome: Outcome | None  # None where a pasted page does not say.
    seconds: float | None = None
    shard: int | None = None
    parameters: str | None = None


class Target(Struct, frozen=True):
    """A Bazel test target."""

    label: str
    outcome: Outcome
    seconds: float | None = None
    cached: bool = False
    shards: int | None = None
    cases: tuple[Case, ...] = ()


class Selection(Struct, frozen=True):
    """The tests that `gn analyze` chose for a change."""

    status: str
    changed_files: int | None = None
    changed_folders: tuple[tuple[str, int], ...] = ()  # Top folder and its files, most first.
    compile_targets: tuple[str, ...] = ()
    test_targets: tuple[str, ...] = ()
    run_all: bool = False
    run_all_reason: str | None = None


class CacheUse(Struct, frozen=True):
    tool: str  # ccache or sccache
    hits: int
    misses: int


class Unexplained(Struct, frozen=True):
    """A failed step that no reader explained beyond doubt, kept to be ranked again beside a passing log."""

    lines: tuple[tuple[int, str], ...]  # Part of its output, numbered.
    findings: tuple[Finding, ...]  # What the readers made of it.
    status: Finding | None  # How it ended, for when no line gives a reason.
    later: tuple[Finding, ...]  # The findings of the other steps.
    checkouts: tuple[str, ...]


class Log(Struct, frozen=True):
    state: LogState
    ending: Ending = Ending.BARE
    test_runs: tuple[TestRun, ...] = ()
    # What would explain a failure of this job, the root cause first. Each failed test has one.
    findings: tuple[Finding, ...] = ()
    # Some errors were not kept, so `findings` cannot vouch that nothing else went wrong.
    findings_cut: bool = False
    # It was read only in part because of a limit or fault of ours, or because its file is cut short.
    cut: bool = False
    # The last lines of the failed step, for when nothing was recognised.
    tail: str = ""
    targets: tuple[Target, ...] = ()
    selection: Selection | None = None
    # Axes that the log states: compiler, compiler_version, cuda.
    toolchain: dict[str, str] = field(default_factory=dict)
    # In a job that did not pass: the objects that Ninja or Make finished, named as in `Finding.target`.
    built: frozenset[str] = frozenset()
    configured: bool = False  # In such a job: CMake wrote its build files.
    # The inputs of the reusable workflow that the job is in.
    inputs: dict[str, str] = field(default_factory=dict)
    # The commands that last configured the build before the job failed, with their variables.
    configure: str | None = None
    cache: CacheUse | None = None
    notices: tuple[str, ...] = ()
    unexplained: Unexplained | None = None
