"""The step between parsing and analysis: it settles the facts about each job, once, for all later steps.

`files` joins files to their jobs, `results` merges logs with XML, `jobs` settles each job's status and
errors, `roles` its role, and `pairing` finds it in earlier runs.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from bot.analysis.resolve.files import attach_files
from bot.analysis.resolve.jobs import resolve_job
from bot.analysis.resolve.results import without_repeats
from bot.analysis.resolve.roles import with_roles
from bot.matrix import configurations, infer_axes
from bot.model.log import Log
from bot.model.result import Axes, JobResult, ParsedRun, RunResult
from bot.model.run import Job, Run, Status


def resolve(parsed: ParsedRun, name_patterns: Sequence[re.Pattern[str]] = ()) -> RunResult:
    run = parsed.run
    logs, loose = attach_files(run.jobs, parsed.logs, parsed.files)
    known = _configurations(run, name_patterns)

    def resolved(job: Job) -> JobResult:
        result = resolve_job(job, logs.get(job.id), *known[job.name], parsed.annotations.get(job.id, ()))
        return replace(result, workflow=run.workflow)

    jobs = tuple(resolved(_with_continue_on_error(job, run)) for job in run.jobs)
    files = tuple(_as_results(loose, jobs))
    # An XML report that was given as a source is a job of its own, and may repeat any log.
    reports = {job for job, log in parsed.logs.items() if any(each.from_xml for each in log.test_runs)}
    if unowned := [*(result for result in jobs if result.job.id in reports), *files]:
        others = [result for result in jobs if result.job.id not in reports]
        trimmed = without_repeats([result.log for result in others], [result.log for result in unowned])
        merged = {r: replace(r, log=log) for r, log in zip((*others, *unowned), trimmed, strict=True)}
        jobs, files = (tuple(map(merged.__getitem__, results)) for results in (jobs, files))
    run = replace(run, jobs=tuple(result.job for result in jobs))
    return with_roles(RunResult(run, jobs, tuple(map(resolved, run.earlier_jobs)), files))


def _configurations(run: Run, name_patterns: Sequence[re.Pattern[str]]) -> dict[str, tuple[str, Axes]]:
    """Each job name's configuration and axes."""
    names = [job.name for job in run.jobs]
    current = set(names)
    names += dict.fromkeys(job.name for job in run.earlier_jobs if job.name not in current)
    facts = zip(configurations(names), infer_axes(names, name_patterns), strict=True)
    return dict(zip(names, facts, strict=True))


def _with_continue_on_error(job: Job, run: Run) -> Job:
    """Only `continue-on-error` lets GitHub pass a run in which a job failed or ran out of time."""
    allowed = run.status is Status.PASSED and job.status in (Status.FAILED, Status.CANCELLED)
    return replace(job, allowed_to_fail=True) if allowed else job


def _as_results(files: Mapping[str, Log], jobs: Sequence[JobResult]) -> Iterator[JobResult]:
    """A file's errors count as failures only in a run that failed. Its id is negative, unlike any job's."""
    failed = any(result.job.status is Status.FAILED and not result.job.allowed_to_fail for result in jobs)
    for number, (path, log) in enumerate(files.items(), 1):
        status = Status.FAILED if failed and log.findings else Status.PASSED
        yield resolve_job(Job(-number, path, status), log, path, {})
