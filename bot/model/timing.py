"""Where the time and the money went."""

from msgspec import Struct

from bot.model.diagnosis import Condition
from bot.model.log import CacheUse


class Share(Struct, frozen=True):
    """Time summed over the jobs, steps or tests that have one name."""

    name: str
    seconds: float
    count: int


class RunnerCost(Struct, frozen=True):
    label: str
    jobs: int
    minutes: int
    usd: float | None  # None where the label has no price.


class Cost(Struct, frozen=True):
    billed_minutes: int | None = None
    usd: float | None = None  # At list price, for the priced jobs.
    unpriced_jobs: int = 0
    free: bool = False  # A public repository, and every priced job on a standard runner.
    by_runner: tuple[RunnerCost, ...] = ()


class SlowerJob(Struct, frozen=True):
    job: int
    seconds: float
    base_seconds: float


class Slowdown(Struct, frozen=True):
    """Jobs that became slower together."""

    jobs: tuple[SlowerJob, ...]
    ratio: float
    condition: Condition | None = None
    cache: CacheUse | None = None
    base_cache: CacheUse | None = None


class SlowerTest(Struct, frozen=True):
    """Its times are means over `jobs`."""

    name: str
    seconds: float
    base_seconds: float
    jobs: tuple[int, ...]
    condition: Condition | None = None


class Sharding(Struct, frozen=True):
    target: str
    job: int
    seconds: tuple[tuple[int, float], ...]  # Shard and its time, slowest first.
    mean_seconds: float


class Span(Struct, frozen=True):
    """When one execution was queued, started and ended, in seconds on the run's own clock."""

    job: int
    queued: float
    started: float
    ended: float


class Timing(Struct, frozen=True):
    timeline: tuple[Span, ...] = ()  # Earlier attempts included.
    wall_seconds: float | None = None
    base_wall_seconds: float | None = None
    job_seconds: float | None = None
    queued_seconds: float | None = None
    peak_parallelism: int | None = None
    last_jobs: tuple[int, ...] = ()  # The last to finish comes first.
    # The chain of `needs` that decided the wall time, from its first job to the last to finish.
    critical_path: tuple[int, ...] = ()
    # Largest first. A `compiler_version` is named with its compiler: "gcc 12".
    by_axis: tuple[tuple[str, tuple[Share, ...]], ...] = ()
    by_step: tuple[Share, ...] = ()
    # These three do not overlap: an execution that a re-run replaced counts as repeated only.
    failed_seconds: float = 0
    cancelled_seconds: float = 0
    repeated_seconds: float = 0
    cost: Cost = Cost()
    slowdowns: tuple[Slowdown, ...] = ()
    slower_tests: tuple[SlowerTest, ...] = ()
    cache: CacheUse | None = None
    base_cache: CacheUse | None = None
    test_seconds: float | None = None
    slowest_tests: tuple[Share, ...] = ()
    slowest_suites: tuple[Share, ...] = ()
    shardings: tuple[Sharding, ...] = ()
