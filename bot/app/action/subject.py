"""What the step reports on: which run, with or without our own job, and for which pull request."""

from contextlib import suppress

from msgspec.structs import replace

from bot.app.action.own_job import as_reported
from bot.app.pipeline import make_report
from bot.app.same_commit import with_standing_jobs
from bot.app.scope import in_scope, matcher, only_reports
from bot.app.settings import Inputs, Workflow
from bot.app.surroundings import Gatherer
from bot.github.api import Api
from bot.github.convert import to_pull, with_notices
from bot.github.errors import GitHubError
from bot.github.events import Event
from bot.github.live import LiveRun, open_run, other_runs_of_commit
from bot.github.own_job import OwnJob
from bot.github.pulls import find_pull, tested_commit
from bot.model.report import Report
from bot.model.run import Job, Run, Status
from bot.sources.pages import Page
from bot.sources.workspace import Folders

_IN_A_MATRIX = (
    "This step is inside a matrix job, so it reports on that job alone and posts nothing. "
    "For one comment on the whole run, add it to a last job that needs the others."
)
_UNFINISHED = "The run has not finished, and GitHub does not list jobs that still wait for others."
_UNRECOGNISED = (
    "This step's own job was not recognised, and may be among the unfinished. Add it to `exclude_jobs`."
)


def open_subject(api: Api, inputs: Inputs, workflow: Workflow, event: Event) -> tuple[LiveRun, Gatherer]:
    triggering = event.workflow_run if workflow.event_name == "workflow_run" and not inputs.run_id else None
    run_id = inputs.run_id or (triggering.id if triggering else workflow.run_id)
    excluded = matcher(inputs.exclude_jobs)
    live = open_run(
        api,
        workflow.repository,
        run_id,
        attempt=triggering.run_attempt if triggering else None,
        own_job=_own_job(inputs, workflow) if run_id == workflow.run_id and not triggering else None,
        wait_seconds=inputs.wait_seconds,
        not_awaited=lambda job: excluded(job) or only_reports(job),
    )
    own_job = _add_own_job(live, inputs) if live.from_inside else None
    live.run = _with_other_runs(api, live, inputs)
    if live.run.status is Status.RUNNING and not (
        live.from_inside or (triggering and event.action == "completed")
    ):
        live.run = with_notices(replace(live.run, unlisted_jobs=live.run.unlisted_jobs or 1), [_UNFINISHED])
    gatherer = Gatherer(inputs)
    gatherer.from_workspace(_folders(workflow), own_job)
    if live.from_inside and event.pull_request:
        gatherer.pull = to_pull(event.pull_request)
        merge_sha = workflow.sha if workflow.event_name == "pull_request" else None
        live.run = replace(
            live.run, head_sha=gatherer.pull.head_sha or live.run.head_sha, merge_sha=merge_sha
        )
        return live, gatherer
    with gatherer.optional("The run's pull request was not found."):
        gatherer.pull = find_pull(api, live)
    with suppress(GitHubError):
        if gatherer.pull:
            live.run = replace(live.run, head_sha=tested_commit(api, live.run, gatherer.pull))
    return live, gatherer


def report_own_job(api: Api, inputs: Inputs, workflow: Workflow) -> Report:
    live = open_run(api, workflow.repository, workflow.run_id, own_job=_own_job(inputs, workflow))
    own = _listed_or_made_up(live, inputs)
    job = as_reported(own, inputs.job_status) or own
    gatherer = Gatherer(inputs)
    gatherer.from_workspace(_folders(workflow), job)
    run: Run = replace(live.run, jobs=(job,), earlier_jobs=(), unlisted_jobs=0, notices=(_IN_A_MATRIX,))
    return make_report(Page(run, {}), gatherer.gathered, inputs)


def _with_other_runs(api: Api, live: LiveRun, inputs: Inputs) -> Run:
    run = in_scope(live.run, inputs.exclude_jobs, inputs.allow_failure)
    ours = live.own_job.name if live.own_job and not any(job.is_ours for job in run.jobs) else None
    try:
        listed = other_runs_of_commit(api, run)
        if all(each.conclusion == "success" and each.id < (run.id or 0) for each in listed):
            return run
        others = [open_run(api, live.repository, each.id).run for each in listed]
    except GitHubError as error:
        return with_notices(run, [f"This commit's other runs were not read. {error}"])
    others = [replace(other, jobs=tuple(job for job in other.jobs if job.name != ours)) for other in others]
    return with_standing_jobs(run, [in_scope(o, inputs.exclude_jobs, inputs.allow_failure) for o in others])


def _folders(workflow: Workflow) -> Folders:
    return Folders(workflow.workspace, workflow.runner_temp, workflow.repository)


def _own_job(inputs: Inputs, workflow: Workflow) -> OwnJob:
    return OwnJob(inputs.job_id, workflow.runner_name, workflow.job, workflow.run_attempt)


def _listed_or_made_up(live: LiveRun, inputs: Inputs) -> Job:
    """The runner knows that our job failed even when GitHub does not list it."""
    return live.own_job or Job(inputs.job_id or 1, "This job", Status.RUNNING)


def _add_own_job(live: LiveRun, inputs: Inputs) -> Job | None:
    """Puts it in the run if it did other work."""
    others = tuple(job for job in live.run.jobs if not only_reports(job))
    job = _listed_or_made_up(live, inputs)
    # With no steps to go by, the files of a run's only job show that it worked, and the runner says how well.
    worked = {"files", "job_status"} <= inputs.model_fields_set and not (job.steps or others)
    own = as_reported(job, inputs.job_status, worked)
    live.run = replace(live.run, jobs=(*others, own), status=Status.RUNNING) if own else live.run
    if not (live.own_job or inputs.job_id) and any(job.status is Status.RUNNING for job in others):
        live.run = with_notices(live.run, [_UNRECOGNISED])
    return own
