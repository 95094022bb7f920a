"""The JSON of `ci-verdict history`. It is a promise: fields may be added, never renamed or removed.

The records' docstrings become the descriptions in the published schema.
"""

from datetime import datetime
from typing import Any, Literal, TypeVar

import msgspec
from msgspec import Struct

from bot.model import trends as model
from bot.render.json_format import Category, Condition
from bot.render.json_report import condition_record
from bot.render.trends.sections import headline

T = TypeVar("T", bound=Struct)


class Run(Struct):
    """One run. It is whole if no job was cancelled, or skipped after a failure."""

    id: int | None
    url: str | None
    commit: str | None
    created_at: datetime | None
    red: bool
    whole: bool
    wall_seconds: float | None
    job_seconds: float | None
    queued_seconds: float | None
    billed_minutes: int | None
    cost_usd: float | None


class Job(Struct):
    """Its runs are those that it passed or failed. In only_failure of the red runs, it alone failed."""

    name: str
    runs: int
    failures: int
    failing_since: str | None
    only_failure: int
    median_seconds: float | None
    passed_on_rerun: int


class FlakyTest(Struct):
    """It failed in failures of the runs that got to it. In proofs of those, that commit then passed it."""

    name: str
    runs: int
    failures: int
    proofs: int
    lost_seconds: float
    jobs: list[str]
    condition: Condition | None
    url: str | None


class RecurringCause(Struct):
    """A root cause of several runs, with the first and last commit. Episodes are its streaks."""

    title: str
    cause: Category
    message: str
    runs: int
    episodes: int
    first: str | None
    last: str | None
    jobs: list[str]
    condition: Condition | None
    url: str | None


class Machine(Struct):
    """A runner that fails more than its share. The rate is that of the same jobs on other machines."""

    name: str
    jobs: int
    failures: int
    rate_elsewhere: float


class Slowdown(Struct):
    """Jobs that became slower at a commit. The times are sums of their medians."""

    commit: str | None
    run: int | None
    jobs: list[str]
    seconds_before: float
    seconds_after: float
    condition: Condition | None


class BackTest(Struct):
    """How advice from the older half of the runs does on the newer half. Missed runs are given by id."""

    runs: int
    red_runs: int
    caught: int
    missed: list[int | None]
    saved_share: float


class Advice(Struct):
    """The cheapest jobs found that cover the pairs and the real failures. Include is by job of the file."""

    keep: list[str]
    drop: list[str]
    saved_share: float
    seconds: float
    saved_seconds: float
    pairs: int | None
    failures: int
    failures_of_gone_jobs: int
    never_started_jobs: int
    include: dict[str, list[dict[str, Any]]]
    back_test: BackTest | None


class History(Struct):
    """A ci-verdict report on many runs of one workflow. Unknown is null. The timeline is oldest first."""

    schema_version: Literal[1]
    headline: str
    repository: str | None
    workflow: str | None
    branch: str | None
    runs: int
    red_runs: int
    unread_runs: int
    flaky_tests: list[FlakyTest]
    causes: list[RecurringCause]
    machines: list[Machine]
    slowdowns: list[Slowdown]
    advice: Advice
    notices: list[str]
    jobs: list[Job]
    timeline: list[Run]


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **msgspec.json.schema(History)}


def render_json(trends: model.Trends) -> str:
    runs = [figures.run for figures in trends.runs]
    history = History(
        schema_version=1,
        headline=headline(trends),
        repository=runs[-1].repository,
        workflow=runs[-1].workflow,
        branch=trends.branch,
        runs=len(runs),
        red_runs=sum(figures.is_red for figures in trends.runs),
        unread_runs=trends.unread_runs,
        flaky_tests=[
            _convert(test, FlakyTest, condition=condition_record(test.condition))
            for test in trends.flaky_tests
        ],
        causes=[
            _convert(
                cause,
                RecurringCause,
                title=str(cause.title),
                cause=cause.category,
                condition=condition_record(cause.condition),
                runs=len(cause.runs),
                first=runs[cause.runs[0]].head_sha,
                last=runs[cause.runs[-1]].head_sha,
            )
            for cause in trends.causes
        ],
        machines=[_convert(machine, Machine) for machine in trends.machines],
        slowdowns=[
            _convert(
                step,
                Slowdown,
                commit=runs[step.run].head_sha,
                run=runs[step.run].id,
                seconds_before=round(step.seconds_before, 1),
                seconds_after=round(step.seconds_after, 1),
                condition=condition_record(step.condition),
            )
            for step in trends.slowdowns
        ],
        advice=_advice(trends),
        notices=list(trends.notices),
        jobs=[
            _convert(job, Job, failing_since=None if job.red_since is None else runs[job.red_since].head_sha)
            for job in trends.jobs
        ],
        timeline=list(map(_run, trends.runs)),
    )
    return msgspec.json.format(msgspec.json.encode(history)).decode() + "\n"


def _convert(record: Struct, into: type[T], **others: object) -> T:
    """The fields that are not given are the record's own of the same name."""
    same = {name: getattr(record, name) for name in into.__struct_fields__ if name not in others}
    return into(**same, **others)


def _run(figures: model.RunFigures) -> Run:
    run = figures.run
    return _convert(
        figures,
        Run,
        id=run.id,
        url=run.url,
        commit=run.head_sha,
        created_at=run.created_at,
        red=figures.is_red,
        whole=figures.is_whole,
        cost_usd=figures.usd,
    )


def _advice(trends: model.Trends) -> Advice:
    advice, back_test = trends.advice, None
    if test := advice.back_test:
        missed = [trends.runs[number].run.id for number in test.missed]
        back_test = _convert(test, BackTest, caught=test.red_runs - len(missed), missed=missed)
    return _convert(
        advice,
        Advice,
        never_started_jobs=advice.never_started,
        include={key: list(map(msgspec.json.decode, entries)) for key, entries in advice.includes.items()},
        back_test=back_test,
    )
