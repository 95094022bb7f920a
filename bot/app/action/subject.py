"""What the step reports on: which run, with or without our own job, and for which pull request."""

from contextlib import suppress
from pathlib import Path

import msgspec
from msgspec.structs import replace

from bot.app.action.own_job import as_reported
from bot.app.fetch import Subject
from bot.app.plan import Plan
from bot.app.scope import only_reports
from bot.app.settings import Inputs, Workflow
from bot.errors import UserError
from bot.github.convert import to_pull
from bot.github.errors import GitHubError
from bot.github.jobs import OwnJob
from bot.github.payloads import Event, decode
from bot.github.pulls import head_commit
from bot.github.runs import GitHubRun
from bot.model.result import File
from bot.model.run import Job, PullRequest, Run, Status
from bot.model.source import ParsedSource
from bot.sources.workspace import Folders, find_files, read_each
from bot.text import clean_line

_IN_A_MATRIX = (
    "This step is inside a matrix job, so it reports on that job alone and posts nothing. "
    "For one comment on the whole run, add it to a last job that needs the others."
)
_UNFINISHED = "The run has not finished, and GitHub does not list jobs that still wait for others."
_UNRECOGNISED = (
    "This step's own job was not recognised, and may be among the unfinished. Add it to `exclude_jobs`."
)


def read_event(path: Path) -> Event:
    try:
        return decode(path.read_bytes(), Event)
    except OSError as error:
        problem = f"cannot be read ({error.strerror})"
    except msgspec.DecodeError as error:
        problem = f"is not a GitHub event ({clean_line(str(error))})"
    raise UserError(f"The file in GITHUB_EVENT_PATH {problem}. Run `ci-verdict action` as a workflow step.")


def open_run(plan: Plan, inputs: Inputs, workflow: Workflow, event: Event) -> GitHubRun:
    """The run in `run_id`, else the one that triggered ours, else ours."""
    own = OwnJob(inputs.job_id, workflow.runner_name, workflow.job, workflow.run_attempt)
    repository, wait = workflow.repository, inputs.wait_seconds
    if inputs.job_total > 1:
        return plan.open_run(repository, workflow.run_id, own=own)
    if trigger := _trigger(inputs, workflow, event):
        return plan.open_run(repository, *trigger, wait_seconds=wait)
    run_id = inputs.run_id or workflow.run_id
    return plan.open_run(
        repository, run_id, own=own if run_id == workflow.run_id else None, wait_seconds=wait
    )


def whole_run(
    plan: Plan, live: GitHubRun, inputs: Inputs, workflow: Workflow, event: Event
) -> tuple[Subject, PullRequest | None]:
    pull: PullRequest | None
    if live.from_inside and event.pull_request:
        pull = to_pull(event.pull_request)
        merge_sha = workflow.sha if workflow.event_name == "pull_request" else None
        run = replace(live.run, head_sha=pull.head_sha or live.run.head_sha, merge_sha=merge_sha)
    else:
        live, pull = plan.find_pull(live)
        run = live.run
        with suppress(GitHubError):
            run = replace(run, head_sha=head_commit(plan.api, run, pull)) if pull else run
    completed = _trigger(inputs, workflow, event) and event.action == "completed"
    if live.from_inside:
        run = _with_own_job(run, live, inputs)
    elif run.status is Status.RUNNING and not completed:
        run = replace(run, unlisted_jobs=run.unlisted_jobs or 1).with_notices(_UNFINISHED)
    subject = Subject(live, plan.with_other_runs(live, run), base=() if inputs.base == "off" else None)
    return _with_files(subject, next((job for job in run.jobs if job.is_ours), None), inputs, workflow), pull


def own_job_alone(live: GitHubRun, inputs: Inputs, workflow: Workflow) -> Subject:
    own = _own_job(live, inputs)
    job = as_reported(own, inputs.job_status) or replace(own, is_ours=True)
    run = replace(live.run, jobs=(job,), earlier_jobs=(), unlisted_jobs=0, notices=(_IN_A_MATRIX,))
    return _with_files(Subject(ParsedSource(run), run), job, inputs, workflow)


def _trigger(inputs: Inputs, workflow: Workflow, event: Event) -> tuple[int, int | None] | None:
    """Under `workflow_run`, the id and attempt of the run that started ours."""
    run = event.workflow_run if workflow.event_name == "workflow_run" and not inputs.run_id else None
    return (run.id, run.run_attempt or None) if run else None


def _own_job(live: GitHubRun, inputs: Inputs) -> Job:
    """A placeholder where GitHub does not list it, since the runner still tells us whether it failed."""
    return live.own_job or Job(inputs.job_id or 1, "This job", Status.RUNNING)


def _with_own_job(run: Run, live: GitHubRun, inputs: Inputs) -> Run:
    """Adds our job if it did other work."""
    others = [job for job in run.jobs if not only_reports(job)]
    if not (live.own_job or inputs.job_id) and any(job.status is Status.RUNNING for job in others):
        run = run.with_notices(_UNRECOGNISED)
    job = _own_job(live, inputs)
    # Where no steps are listed, `files` in the run's only job shows that it did work.
    worked = {"files", "job_status"} <= inputs.model_fields_set and not (job.steps or others)
    own = as_reported(job, inputs.job_status, worked)
    return replace(run, jobs=(*others, own), status=Status.RUNNING) if own else run


def _with_files(subject: Subject, owner: Job | None, inputs: Inputs, workflow: Workflow) -> Subject:
    folders = Folders(workflow.workspace, workflow.runner_temp, workflow.repository)
    paths, notices = find_files(folders, inputs.files)
    logs, unread = read_each(paths, inputs.error_patterns)
    files = tuple(File(path, log, owner.id if owner else None) for path, log in logs.items())
    return replace(subject, run=subject.run.with_notices(*notices, *unread), files=files)
