"""The one record that every output is rendered from, and what a check run is made of."""

from enum import StrEnum

from msgspec import Struct

from bot.model.diagnosis import Diagnosis
from bot.model.log import Counts, Selection, Target
from bot.model.result import JobResult
from bot.model.run import PullRequest, Run, Status
from bot.model.timing import Timing


class Verdict(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    CANCELLED = "cancelled"
    RUNNING = "running"
    UNKNOWN = "unknown"


class RunOutcome(Struct, frozen=True):
    """One workflow's part in a report."""

    run: Run
    verdict: Verdict
    base: Run | None = None
    # GitHub failed the run and lists no failed job, as when a matrix or a called workflow could not start.
    failed_outside_its_jobs: bool = False


class Report(Struct, frozen=True):
    verdict: Verdict
    run: Run  # Of several runs, the first that has the report's verdict.
    jobs: tuple[JobResult, ...]
    job_counts: dict[Status, int]  # Has every status.
    tests: Counts | None
    diagnosis: Diagnosis
    timing: Timing
    # Executions that a re-run replaced; a flaky failure's job ids point here.
    earlier_jobs: tuple[JobResult, ...] = ()
    # Files that belong to no one job; a failure's job ids can point here too.
    files: tuple[JobResult, ...] = ()
    base: Run | None = None  # Of `run`.
    runs: tuple[RunOutcome, ...] = ()  # One for each workflow.
    pull_request: PullRequest | None = None
    targets: tuple[Target, ...] = ()
    selection: Selection | None = None
    lacks_required_tests: bool = False
    # Plain sentences on whatever limited this report.
    notices: tuple[str, ...] = ()


class Conclusion(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    NEUTRAL = "neutral"
    CANCELLED = "cancelled"
    ACTION_REQUIRED = "action_required"


class Annotation(Struct, frozen=True):
    path: str
    line: int
    level: str  # failure, warning or notice
    title: str
    message: str


class Check(Struct, frozen=True):
    conclusion: Conclusion
    title: str
    summary: str
    annotations: tuple[Annotation, ...] = ()
