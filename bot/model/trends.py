"""What many runs of one workflow show. Runs are numbered from the oldest."""

from msgspec import Struct

from bot.model.diagnosis import Condition, Title
from bot.model.log import Category
from bot.model.run import Run, Status


class RunFigures(Struct, frozen=True):
    run: Run
    is_red: bool
    is_whole: bool  # It was not cut short, so its times compare with those of other runs.
    wall_seconds: float | None
    job_seconds: float | None
    queued_seconds: float | None
    billed_minutes: int | None
    usd: float | None


class Cell(Struct, frozen=True):
    """One job in one run."""

    status: Status
    is_flaky: bool  # It failed by chance, or passed only on a re-run or a retry.
    seconds: float | None
    url: str | None


class JobTrend(Struct, frozen=True):
    name: str
    cells: tuple[Cell | None, ...]  # For each run. None where the run has no such job.
    runs: int  # That it passed or failed.
    failures: int
    only_failure: int  # Runs in which no other job failed.
    passed_on_rerun: int
    red_since: int | None  # The first run of its present red streak.
    median_seconds: float | None


class FlakyTest(Struct, frozen=True):
    name: str
    runs: int  # That got to it.
    failures: int  # Runs in which it failed by chance.
    proofs: int  # Of those, the runs whose commit then passed it.
    lost_seconds: float
    jobs: tuple[str, ...]  # Those that it failed most come first.
    condition: Condition | None
    url: str | None  # Of its newest failure.


class RecurringCause(Struct, frozen=True):
    title: Title
    category: Category
    message: str
    runs: tuple[int, ...]
    episodes: int  # How often it came: the streaks among its runs.
    jobs: tuple[str, ...]
    condition: Condition | None
    url: str | None  # Of its newest failure.


class BadMachine(Struct, frozen=True):
    name: str
    jobs: int
    failures: int
    rate_elsewhere: float  # Of the same jobs on other machines.


class Slowdown(Struct, frozen=True):
    """Jobs that became slower at one run, and stayed so. The times are sums of their medians."""

    run: int
    jobs: tuple[str, ...]
    seconds_before: float
    seconds_after: float
    condition: Condition | None


class BackTest(Struct, frozen=True):
    """How advice from the older half of the runs would have done on the newer half."""

    runs: int
    red_runs: int
    missed: tuple[int, ...]
    saved_share: float


class Advice(Struct, frozen=True):
    keep: tuple[str, ...]
    drop: tuple[str, ...]
    seconds: float  # Of one run with all these jobs.
    saved_seconds: float
    pairs: int | None  # None without the pair rule.
    failures: int
    # Real failures that only jobs had which the workflow no longer runs.
    failures_of_gone_jobs: int
    never_started: int  # Jobs that are neither kept nor dropped, since nothing is known of them.
    knows_needs: bool  # The workflow file says which jobs need others.
    # By job of the workflow file with a static matrix that shrinks: the entries that stay, as JSON.
    includes: dict[str, tuple[str, ...]]
    back_test: BackTest | None = None

    @property
    def saved_share(self) -> float:
        return self.saved_seconds / self.seconds if self.seconds else 0


class Trends(Struct, frozen=True):
    runs: tuple[RunFigures, ...]
    branches: tuple[str, ...]
    unread_runs: int
    jobs: tuple[JobTrend, ...]  # Those that are red now come first, and then those that fail most.
    flaky_tests: tuple[FlakyTest, ...]  # Costliest first.
    causes: tuple[RecurringCause, ...]
    machines: tuple[BadMachine, ...]
    slowdowns: tuple[Slowdown, ...]
    advice: Advice
    notices: tuple[str, ...]

    @property
    def is_one_branch(self) -> bool:
        """Otherwise a job's newest failure is only that of some branch, and says nothing of the present."""
        return len(self.branches) < 2

    @property
    def branch(self) -> str | None:
        return self.branches[0] if len(self.branches) == 1 else None
