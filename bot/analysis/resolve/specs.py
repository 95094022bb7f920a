"""Finds each job in the run's workflow files, and settles which jobs `continue-on-error` lets fail."""

from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from bot.model.log import Log
from bot.model.result import JobResult
from bot.model.run import Job, Run, Status
from bot.model.spec import JobSpec


def find_specs(
    run: Run, jobs: Sequence[Job], logs: Mapping[int, Log]
) -> tuple[list[JobSpec | None], list[str]]:
    """A spec or None for each job, and notices on the files that could not be used."""
    if not run.workflow_files:
        return [None] * len(jobs), []
    from bot.workflows.matching import Workflow  # It loads the YAML library.

    workflow = Workflow(run)
    specs = [
        workflow.spec(job, log.inputs, log.configure) if (log := logs.get(job.id)) else workflow.spec(job)
        for job in jobs
    ]
    return specs, workflow.notices


def with_allowances(results: Sequence[JobResult], run: Run) -> tuple[JobResult, ...]:
    """GitHub's conclusion on the run comes before the file, which may not be the very one that ran."""
    stopped = {result for result in results if result.job.status in (Status.FAILED, Status.CANCELLED)}
    allowed = {result for result in results if result.spec and result.spec.continue_on_error}
    if run.status is Status.PASSED:  # Only `continue-on-error` lets GitHub pass a run with such jobs.
        allowed |= stopped
    elif run.status is Status.FAILED and stopped <= allowed:
        allowed -= stopped
    return tuple(replace(r, job=replace(r.job, allowed_to_fail=True)) if r in allowed else r for r in results)
