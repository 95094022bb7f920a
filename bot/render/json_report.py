"""Maps a report onto the public JSON format."""

from collections.abc import Iterable
from typing import TypeVar, cast

import msgspec

from bot.model.diagnosis import Condition, Failure
from bot.model.log import Finding, Selection, Target
from bot.model.report import Report
from bot.model.result import JobResult
from bot.model.run import Run
from bot.model.timing import Sharding
from bot.render import json_format as public
from bot.render import wording

T = TypeVar("T")


def render_json(report: Report) -> str:
    return msgspec.json.format(msgspec.json.encode(_report(report))).decode() + "\n"


def _same_fields(record: object, kind: type[T]) -> T:
    """For records whose public fields have the model's names. A rename in the model fails here."""
    return msgspec.convert(record, kind, from_attributes=True)


def _each(records: Iterable[object], kind: type[T]) -> list[T]:
    return [_same_fields(record, kind) for record in records]


def _report(report: Report) -> public.Report:
    diagnosis, timing = report.diagnosis, report.timing
    return public.Report(
        schema_version=1,
        verdict=report.verdict.value,
        headline=wording.headline(report),
        run=_run(report.run),
        base=_run(report.base) if report.base else None,
        pull_request=report.pull_request.number if report.pull_request else None,
        totals=_totals(report),
        failures=list(map(_failure, diagnosis.failures)),
        consequences=list(diagnosis.consequences),
        fixed=list(map(_failure, diagnosis.fixed)),
        skipped_suites=_each(diagnosis.gaps.skipped_suites, public.SkippedSuite),
        gaps=_same_fields(diagnosis.gaps, public.Gaps),
        targets=list(map(_target, report.targets)),
        shardings=list(map(_sharding, timing.shardings)),
        selection=_selection(report.selection) if report.selection else None,
        slower=[
            public.SlowerJob(
                slower.job, slower.seconds, slower.base_seconds, condition_record(slowdown.condition)
            )
            for slowdown in timing.slowdowns
            for slower in slowdown.jobs
        ],
        slower_tests=_each(timing.slower_tests, public.SlowerTest),
        slowest_tests=_each(timing.slowest_tests, public.Time),
        time_by_axis={axis: _each(shares, public.Time) for axis, shares in timing.by_axis},
        notices=[notice.text for notice in report.notices],
        jobs=list(map(_job, report.jobs)),
        earlier_jobs=list(map(_job, report.earlier_jobs)),
        files=list(map(_job, report.files)),
    )


def _run(run: Run) -> public.Run:
    return public.Run(
        run.id, run.attempt, run.url, run.repository, run.workflow, run.event, run.branch, run.head_sha
    )


def _totals(report: Report) -> public.Totals:
    timing = report.timing
    by_status = {status.value: jobs for status, jobs in report.job_counts.items()}
    return public.Totals(
        jobs=public.JobCounts(total=len(report.jobs), **by_status),
        tests=_same_fields(report.tests, public.TestCounts) if report.tests else None,
        job_seconds=timing.job_seconds,
        wall_seconds=timing.wall_seconds,
        billed_minutes=timing.cost.billed_minutes,
        cost_usd=timing.cost.usd,
        unpriced_jobs=timing.cost.unpriced_jobs,
        unlisted_jobs=report.run.unlisted_jobs,
        queued_seconds=timing.queued_seconds,
        test_seconds=timing.test_seconds,
        peak_parallelism=timing.peak_parallelism,
    )


def _job(result: JobResult) -> public.Job:
    job = result.job
    return public.Job(
        id=job.id,
        name=job.name,
        status=job.status.value,
        seconds=job.seconds,
        axes=result.axes,
        log=result.log.state.value,
        tests=_same_fields(result.tests, public.TestCounts) if result.tests else None,
        failed_tests=list(result.failed_tests),
        cause=result.category.value,
        error=_error(result.findings[0]) if result.findings else None,
        url=job.url,
        attempt=job.attempt,
        queued_seconds=job.queued_seconds,
        allowed_to_fail=job.allowed_to_fail,
        matrix=result.spec.matrix if result.spec else None,
        workflow=result.workflow,
    )


def _error(finding: Finding) -> public.Error:
    return public.Error(finding.file, finding.line, finding.message, finding.guess)


def condition_record(condition: Condition | None) -> public.Condition | None:
    return _same_fields(condition, public.Condition) if condition else None


def _failure(failure: Failure) -> public.Failure:
    return public.Failure(
        cause=failure.finding.category.value,
        title=str(failure.title),
        jobs=list(failure.jobs),
        novelty=failure.novelty.value,
        condition=condition_record(failure.condition),
        error=_error(failure.finding),
        excerpt=failure.finding.excerpt,
        tests=list(failure.tests),
        more_errors=failure.more_errors,
        blocking=failure.blocking,
        machine=failure.machine,
        touched=failure.touched,
        source_url=failure.source_url,
        reproduce=failure.reproduce,
        rerun=failure.rerun,
        files=list(failure.finding.files),
        fix=failure.fix,
        setup=_same_fields(failure.setup, public.Setup) if failure.setup else None,
        history=_same_fields(failure.history, public.History) if failure.history else None,
    )


def _target(target: Target) -> public.Target:
    status = cast(public.Outcome, target.outcome.name.lower())
    # Bazel's own output names a target without its cases.
    cases = len(target.cases) or None
    return public.Target(target.label, status, cases, target.shards, target.seconds, target.cached)


def _sharding(sharding: Sharding) -> public.Sharding:
    return public.Sharding(sharding.target, sharding.job, *sharding.seconds[0], sharding.mean_seconds)


def _selection(selection: Selection) -> public.Selection:
    return public.Selection(
        status=selection.status,
        changed_files=selection.changed_files,
        test_targets=list(selection.test_targets),
        run_all=selection.run_all,
        run_all_reason=selection.run_all_reason,
        compile_targets=list(selection.compile_targets),
        changed_folders=dict(selection.changed_folders),
    )
