"""The one record that every output is rendered from, and what a check run is made of."""

from collections.abc import Iterable
from enum import IntEnum, StrEnum, auto

from msgspec import Struct
from msgspec.structs import replace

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

    @property
    def is_unread(self) -> bool:
        """The workflow ran, and only its outcome is known."""
        return self.run.outcome_only and self.run.status is not Status.SKIPPED


class Topic(IntEnum):
    """What a notice is about. A report lists its notices in this order."""

    ADVICE = auto()  # On how the action is set up.
    POSTING = auto()
    RERUN = auto()
    CONCLUSION = auto()  # Why the check ends as it does.
    EVIDENCE = auto()  # What could not be fetched or read.


class Notice(Struct, frozen=True):
    """A remark for the reader. No decision rests on its text."""

    topic: Topic
    text: str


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
    notices: tuple[Notice, ...] = ()

    @property
    def unread_runs(self) -> list[RunOutcome]:
        return [outcome for outcome in self.runs if outcome.is_unread]

    def with_notices(self, topic: Topic, texts: Iterable[str]) -> "Report":
        notices = dict.fromkeys([*self.notices, *(Notice(topic, text) for text in texts)])
        return replace(self, notices=tuple(sorted(notices, key=lambda notice: notice.topic)))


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
