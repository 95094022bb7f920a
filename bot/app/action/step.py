"""The workflow step, from its inputs to its exit status."""

import threading
from contextlib import suppress
from functools import partial
from importlib import import_module

from msgspec.structs import replace

from bot.app.action.own_job import is_called_by_a_matrix
from bot.app.action.runner_files import deliver
from bot.app.action.subject import open_subject, report_own_job
from bot.app.pipeline import make_report
from bot.app.settings import Access, Inputs, Workflow, load
from bot.errors import UserError
from bot.github.api import Api
from bot.github.comment_search import CommentSearch
from bot.github.errors import GitHubError
from bot.github.events import read_event, triggering_workflow
from bot.github.live import LiveRun
from bot.github.logs import ARCHIVE_ABOVE
from bot.github.retry import Timeouts
from bot.github.stamp import stamp_of
from bot.model.run import PullRequest, Status

_FEW_REQUESTS = 10


def run_action() -> int:
    inputs, workflow, access = load(Inputs), load(Workflow), load(Access)
    if not (token := inputs.github_token or access.token):
        raise UserError(
            "The input `github_token` is empty. Leave it out, or set it to `${{ github.token }}`."
        )
    event = read_event(workflow.event_path)
    with Api(access.api_url, token, inputs.max_requests, Timeouts().scaled(access.patience)) as api:
        if inputs.job_total > 1:
            deliver(report_own_job(api, inputs, workflow), inputs, workflow)
            return 0
        # PyGithub takes a fifth of a second to load, which the wait for GitHub's answers hides.
        loading = threading.Thread(target=import_module, args=("bot.app.action.posting",))
        loading.start()
        live, gatherer = open_subject(api, inputs, workflow, event)
        if live.own_job and is_called_by_a_matrix(
            live.own_job.name, [j.name for j in live.listing.jobs.values()]
        ):
            deliver(report_own_job(api, inputs, workflow), inputs, workflow)
            return 0
        comments = _search_for_comment(live, gatherer.pull, inputs)
        report = make_report(live, partial(gatherer.from_github, live), inputs)
        loading.join()

        from bot.app.action.posting import post

        triggering = None if inputs.run_id else triggering_workflow(event)
        posted = post(live, report, inputs, workflow.workflow if live.from_inside else triggering, comments)
    deliver(replace(report, notices=(*posted.notices, *report.notices)), inputs, workflow, posted)
    return 1 if posted.fails_our_job else 0


def _search_for_comment(live: LiveRun, pull: PullRequest | None, inputs: Inputs) -> CommentSearch | None:
    """A long discussion takes more requests than are kept back, so we look before logs can use them up."""
    if inputs.comment == "off" or not pull:
        return None
    stamp = stamp_of(live.run, inputs.check_name)
    search = CommentSearch(live.api, live.repository, pull.number, stamp, inputs.comment_author)
    logs = len(live.run.jobs) if live.run.status is Status.RUNNING else min(len(live.run.jobs), ARCHIVE_ABOVE)
    if _FEW_REQUESTS < live.api.budget.spare < 2 * logs:  # The base has as many.
        with suppress(GitHubError):
            search.look(essential=False)
    return search
