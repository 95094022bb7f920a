"""`ci-verdict action`: report on a workflow run from inside GitHub Actions, and post the result."""

import threading
from functools import partial
from importlib import import_module

from msgspec.structs import replace

from bot.action.own_job import as_reported
from bot.action.runner_files import deliver
from bot.analysis.verdict import conclusion_of
from bot.errors import UserError
from bot.github.api import Api
from bot.github.convert import to_pull
from bot.github.events import Event, read_event, triggering_workflow
from bot.github.live import LiveRun, OwnJob, open_run
from bot.github.pulls import find_pull
from bot.github.retry import Patience
from bot.model.report import Report
from bot.model.run import Job, Run, Status
from bot.pipeline import make_report
from bot.settings import Access, Inputs, Workflow, load
from bot.sources.pages import Page
from bot.surroundings import Gatherer

_IN_A_MATRIX = (
    "This step is inside a matrix job, so it reports on that job alone and posts nothing. "
    "For one comment on the whole run, add it to a last job that needs the others."
)


def run_action() -> int:
    inputs, workflow, access = load(Inputs), load(Workflow), load(Access)
    if not (token := inputs.github_token or access.token):
        raise UserError(
            "The input `github_token` is empty. Leave it out, or set it to `${{ github.token }}`."
        )
    event = read_event(workflow.event_path)
    with Api(access.api_url, token, inputs.max_requests, Patience().scaled(access.patience)) as api:
        if inputs.job_total > 1:
            deliver(_report_own_job(api, inputs, workflow), inputs, workflow)
            return 0
        # PyGithub takes a fifth of a second to load, which the wait for GitHub's answers hides.
        loading = threading.Thread(target=import_module, args=("bot.action.posting",))
        loading.start()
        live, report = _report_run(api, inputs, workflow, event)
        loading.join()

        from bot.action.posting import post

        own_run = live.run.id == workflow.run_id
        name = workflow.workflow if own_run else triggering_workflow(event) if not inputs.run_id else None
        posted = post(live, report, conclusion_of(report, inputs.fail_on), inputs, name)
    deliver(replace(report, notices=(*posted.notices, *report.notices)), inputs, workflow, posted)
    return 1 if posted.fails_our_job else 0


def _report_run(api: Api, inputs: Inputs, workflow: Workflow, event: Event) -> tuple[LiveRun, Report]:
    triggering = event.workflow_run if workflow.event_name == "workflow_run" and not inputs.run_id else None
    run_id = inputs.run_id or (triggering.id if triggering else workflow.run_id)
    own_run = run_id == workflow.run_id
    live = open_run(
        api,
        workflow.repository,
        run_id,
        attempt=triggering.run_attempt if triggering else None,
        own_job=OwnJob(inputs.job_id, workflow.runner_name) if own_run else None,
        wait_seconds=inputs.wait_seconds,
    )
    own_job = live.own_job and as_reported(live.own_job, inputs.job_status)
    if own_job:
        live.run = replace(live.run, jobs=(*live.run.jobs, own_job))
    gatherer = Gatherer(inputs)
    gatherer.from_workspace(workflow.workspace, own_job)
    if own_run and event.pull_request:
        gatherer.pull = to_pull(event.pull_request)
        live.run = replace(live.run, head_sha=gatherer.pull.head_sha)
    else:
        with gatherer.optional("The run's pull request was not found."):
            gatherer.pull = find_pull(api, live)
    return live, make_report(live, partial(gatherer.from_github, live), inputs)


def _report_own_job(api: Api, inputs: Inputs, workflow: Workflow) -> Report:
    live = open_run(
        api, workflow.repository, workflow.run_id, own_job=OwnJob(inputs.job_id, workflow.runner_name)
    )
    own = live.own_job or Job(inputs.job_id or 1, "This job", Status.RUNNING)
    job = as_reported(own, inputs.job_status) or own
    gatherer = Gatherer(inputs)
    gatherer.from_workspace(workflow.workspace, job)
    run: Run = replace(live.run, jobs=(job,), earlier_jobs=(), unlisted_jobs=0, notices=(_IN_A_MATRIX,))
    return make_report(Page(run, {}), gatherer.gathered, inputs)
