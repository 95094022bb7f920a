"""The JSON report's public shape. It is a promise: fields may be added, never renamed or removed.

These records are apart from the internal model, so that the model can change freely.
Their docstrings become the descriptions in the published schema.
"""

from typing import Any, Literal

import msgspec
from msgspec import Struct

Verdict = Literal["passed", "failed", "cancelled", "running", "unknown"]
Status = Literal["passed", "failed", "cancelled", "skipped", "running", "unknown"]
LogState = Literal["read", "partial", "unread", "unavailable", "none"]
Category = Literal["none", "compile", "link", "configure", "test", "timeout", "infra", "other"]
Novelty = Literal["new", "on-base", "flaky", "unknown"]
Outcome = Literal["passed", "failed", "skipped", "flaky"]


class Run(Struct):
    """A workflow run. Files and pasted pages give few of these."""

    id: int | None
    attempt: int
    url: str | None
    repository: str | None
    workflow: str | None
    event: str | None
    branch: str | None
    commit: str | None


class JobCounts(Struct):
    """The listed jobs by status. The six statuses add up to the total."""

    total: int
    passed: int
    failed: int
    cancelled: int
    skipped: int
    running: int
    unknown: int


class TestCounts(Struct):
    """Results of the outermost test runner. A flaky test failed, then passed on a retry."""

    passed: int
    failed: int
    skipped: int
    flaky: int


class Totals(Struct):
    """Sums over the run. The cost is at list price, even where the run was free, and omits unpriced jobs."""

    jobs: JobCounts
    tests: TestCounts | None
    job_seconds: float | None
    wall_seconds: float | None
    billed_minutes: int | None
    cost_usd: float | None
    unpriced_jobs: int
    unlisted_jobs: int
    queued_seconds: float | None
    test_seconds: float | None
    peak_parallelism: int | None


class Error(Struct):
    """An error, at the project's own line. The file is relative to the repository where the log allows."""

    file: str | None
    line: int | None
    message: str
    guess: bool


class Job(Struct):
    """One job. Its error is the root cause, and is null unless it failed."""

    id: int
    name: str
    status: Status
    seconds: float | None
    axes: dict[str, str]
    log: LogState
    tests: TestCounts | None
    failed_tests: list[str]
    cause: Category
    error: Error | None
    url: str | None
    attempt: int
    queued_seconds: float | None
    allowed_to_fail: bool
    matrix: dict[str, str] | None
    workflow: str | None


class Condition(Struct):
    """A job matches when, for one entry of any_of, its value on each axis is among those listed."""

    text: str
    exact: bool
    any_of: list[dict[str, list[str]]]
    failing: int
    matching: int
    cancelled: int


class History(Struct):
    """What the base branch's earlier runs show of a failure. Since is the commit that broke it."""

    kind: Literal["flaky", "broken"] | None
    runs: int
    failures: int
    since: str | None


class Setup(Struct):
    """How a failure's quickest job was set up, quoted from its log or workflow file. Do not run it unread."""

    container: str | None
    runner: list[str]
    configure: str | None
    build: str | None


class Failure(Struct):
    """One root cause, with its quickest job first. The verdict rests only on blocking ones."""

    cause: Category
    title: str
    jobs: list[int]
    novelty: Novelty
    condition: Condition | None
    error: Error
    excerpt: str
    tests: list[str]
    more_errors: int
    blocking: bool
    machine: str | None
    touched: bool | None
    source_url: str | None
    reproduce: str | None
    rerun: str | None
    files: list[str]
    fix: str | None
    history: History | None
    setup: Setup | None


class SkippedSuite(Struct):
    """A suite in which nothing ran. Its tests are counted once, however many jobs have them."""

    name: str
    tests: int
    on_base: bool


class Gaps(Struct):
    """What else went untested: tests by name, against the base, and jobs by id."""

    newly_skipped_tests: list[str]
    gone_tests: list[str]
    empty_tests: list[str]
    empty_jobs: list[int]
    never_started_jobs: list[int]
    unread_jobs: list[int]


class Target(Struct):
    """A Bazel test target, with its counts of cases and shards."""

    label: str
    status: Outcome
    cases: int | None
    shards: int | None
    seconds: float | None
    cached: bool


class Selection(Struct):
    """The tests that gn analyze chose. With run_all, that choice was overruled."""

    status: str
    changed_files: int | None
    test_targets: list[str]
    run_all: bool
    run_all_reason: str | None
    compile_targets: list[str]
    changed_folders: dict[str, int]


class SlowerJob(Struct):
    """A job that became slower, with others. Its base_seconds is its usual time on the base branch."""

    job: int
    seconds: float
    base_seconds: float
    condition: Condition | None


class SlowerTest(Struct):
    """A test that became slower than on the base."""

    name: str
    seconds: float
    base_seconds: float
    jobs: list[int]


class Time(Struct):
    """Seconds summed over the count of jobs or results that have this name."""

    name: str
    seconds: float
    count: int


class Sharding(Struct):
    """A sharded target's slowest shard against the mean."""

    target: str
    job: int
    slowest_shard: int
    slowest_seconds: float
    mean_seconds: float


class Report(Struct):
    """A ci-verdict report. Unknown is null, never zero."""

    schema_version: Literal[1]
    verdict: Verdict
    headline: str
    run: Run
    base: Run | None
    pull_request: int | None
    totals: Totals
    failures: list[Failure]
    consequences: list[int]
    fixed: list[Failure]
    skipped_suites: list[SkippedSuite]
    gaps: Gaps
    targets: list[Target]
    shardings: list[Sharding]
    selection: Selection | None
    slower: list[SlowerJob]
    slower_tests: list[SlowerTest]
    slowest_tests: list[Time]
    time_by_axis: dict[str, list[Time]]
    notices: list[str]
    jobs: list[Job]
    earlier_jobs: list[Job]
    files: list[Job]


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(Report)}
