"""The step between parsing and analysis: it settles the facts about each job, once, for all later steps.

`files` joins files to their jobs, `results` merges logs with XML, `specs` finds each job in the workflow
file, `jobs` settles its status and errors, `roles` its role, and `pairing` finds it in earlier runs.
"""

import re
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from bot.analysis.resolve.files import attach_files
from bot.analysis.resolve.jobs import resolve_job
from bot.analysis.resolve.results import without_repeats
from bot.analysis.resolve.roles import with_roles
from bot.analysis.resolve.specs import find_specs, with_allowances
from bot.matrix import configurations, infer_axes
from bot.model.log import Log
from bot.model.result import JobResult, ParsedRun, RunResult
from bot.model.run import Job, Status


def resolve(parsed: ParsedRun, name_patterns: Sequence[re.Pattern[str]] = ()) -> RunResult:
    run = parsed.run
    logs, loose = attach_files(run.jobs, parsed.logs, parsed.files)
    executions = [*run.jobs, *run.earlier_jobs]
    specs, notices = find_specs(run, executions, logs)
    names = [job.name for job in executions]
    facts = zip(
        executions, specs, configurations(names), infer_axes(names, name_patterns, specs), strict=True
    )
    results = [
        replace(
            resolve_job(job, logs.get(job.id), configuration, axes, parsed.annotations.get(job.id, ())),
            workflow=run.workflow,
            spec=spec,
        )
        for job, spec, configuration, axes in facts
    ]
    jobs, earlier = with_allowances(results[: len(run.jobs)], run), tuple(results[len(run.jobs) :])
    files = tuple(_as_results(loose, jobs))
    # An XML report that was given as a source is a job of its own, and may repeat any log.
    reports = {job for job, log in parsed.logs.items() if any(each.from_xml for each in log.test_runs)}
    if unowned := [*(result for result in jobs if result.job.id in reports), *files]:
        others = [result for result in jobs if result.job.id not in reports]
        trimmed = without_repeats([result.log for result in others], [result.log for result in unowned])
        merged = {r: replace(r, log=log) for r, log in zip((*others, *unowned), trimmed, strict=True)}
        jobs, files = (tuple(map(merged.__getitem__, results)) for results in (jobs, files))
    run = replace(run, jobs=tuple(result.job for result in jobs)).with_notices(*notices)
    return with_roles(RunResult(run, jobs, earlier, files))


def _as_results(files: Mapping[str, Log], jobs: Sequence[JobResult]) -> Iterator[JobResult]:
    """A file's errors count as failures only in a run that failed. Its id is negative, unlike any job's."""
    failed = any(result.job.status is Status.FAILED and not result.job.allowed_to_fail for result in jobs)
    for number, (path, log) in enumerate(files.items(), 1):
        status = Status.FAILED if failed and log.findings else Status.PASSED
        yield resolve_job(Job(-number, path, status), log, path, {})
