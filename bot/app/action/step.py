"""The workflow step, from its inputs to its exit status."""

import threading
from contextlib import suppress
from importlib import import_module

from bot.app.action.own_job import is_called_by_a_matrix
from bot.app.action.runner_files import Posted, deliver
from bot.app.action.subject import open_run, own_job_alone, read_event, whole_run
from bot.app.fetch import fetch
from bot.app.pipeline import make_report
from bot.app.plan import Plan
from bot.app.settings import Access, Inputs, Workflow, load
from bot.errors import UserError
from bot.github.api import Api
from bot.github.errors import GitHubError
from bot.github.payloads import Event
from bot.github.retry import Timeouts
from bot.github.runs import GitHubRun
from bot.github.stamp import CommentSearch, stamp_of
from bot.model.report import Report, Topic
from bot.model.run import PullRequest, Run


def run_action() -> int:
    inputs, workflow, access = load(Inputs), load(Workflow), load(Access)
    if not (token := inputs.github_token or access.token):
        raise UserError(
            "The input `github_token` is empty. Leave it out, or set it to `${{ github.token }}`."
        )
    event = read_event(workflow.event_path)
    with Api(access.api_url, token, inputs.max_requests, Timeouts().scaled(access.patience)) as api:
        plan = Plan(api, inputs)
        if inputs.workflows:
            from bot.app.action.all_workflows import report_on_workflows

            report, posted = report_on_workflows(plan, inputs, workflow, event)
        else:
            report, posted = _report_on_one_run(plan, inputs, workflow, event)
    deliver(report.with_notices(Topic.POSTING, posted.notices), inputs, workflow, posted)
    return 1 if posted.fails_our_job else 0


def _report_on_one_run(plan: Plan, inputs: Inputs, workflow: Workflow, event: Event) -> tuple[Report, Posted]:
    loading = threading.Thread(target=_load_slow_libraries)
    loading.start()
    live = open_run(plan, inputs, workflow, event)
    if _is_in_a_matrix(live, inputs):
        return make_report(fetch([own_job_alone(live, inputs, workflow)], inputs), inputs), Posted()
    subject, pull = whole_run(plan, live, inputs, workflow, event)
    comments = _search_for_comment(plan, subject.run, pull, inputs)
    report = make_report(fetch([subject], inputs, plan, pull), inputs)
    loading.join()

    from bot.app.action.posting import post
    from bot.app.action.rerun import rerun_failed_jobs

    if inputs.rerun == "auto":
        report = report.with_notices(Topic.RERUN, rerun_failed_jobs([live], report))
    triggering = None if inputs.run_id else event.workflow_name
    name = workflow.workflow if live.from_inside else triggering
    return report, post(plan, live, report, inputs, name, comments)


def _load_slow_libraries() -> None:
    """PyGithub and PyYAML take a fifth of a second, so they load while we wait for GitHub."""
    import_module("bot.app.action.posting")
    import_module("bot.workflows.matching")


def _is_in_a_matrix(live: GitHubRun, inputs: Inputs) -> bool:
    own, names = live.own_job, [job.name for job in live.listing.jobs.values()]
    return inputs.job_total > 1 or (own is not None and is_called_by_a_matrix(own.name, names))


def _search_for_comment(
    plan: Plan, run: Run, pull: PullRequest | None, inputs: Inputs
) -> CommentSearch | None:
    """A long discussion takes more requests than are kept for posting, so the search may begin early."""
    if inputs.comment == "off" or not pull:
        return None
    stamp = stamp_of(run, inputs.check_name)
    search = CommentSearch(plan.api, run.repository or "", pull.number, stamp, inputs.comment_author)
    if plan.logs_may_use_up_requests(run):
        with suppress(GitHubError):
            search.look(essential=False)
    return search
