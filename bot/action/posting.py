"""Posts the check and the comment. Either may fail without costing the other."""

from msgspec.structs import replace

from bot.action.runner_files import Posted
from bot.github.check import default_check_name, post_check
from bot.github.comment import Thread
from bot.github.errors import Denied, GitHubError
from bot.github.live import LiveRun
from bot.github.stamp import Superseded, stamp_of
from bot.github.writer import Writer
from bot.model.report import Conclusion, Report
from bot.render.check import render_check
from bot.render.comment import render_comment
from bot.settings import Inputs

_READ_ONLY = (
    "Pull requests from forks and Dependabot get a read-only token. To post on those, run this step in a "
    "second workflow with `on: workflow_run`, which names this workflow and has `types: [completed]`."
)


def post(
    live: LiveRun, report: Report, conclusion: Conclusion | None, inputs: Inputs, workflow: str | None
) -> Posted:
    if conclusion is None:
        return Posted(notices=["No job ran, so nothing was posted and an earlier result stands."])
    run, posted = report.run, Posted()
    writer, stamp = Writer(live.api, live.repository), stamp_of(run, inputs.check_name)

    def explain(what: str, error: GitHubError | Superseded) -> None:
        if isinstance(error, Superseded):
            posted.notices.append(f"The {what} of a newer run is there already, and stays.")
            return
        posted.notices.append(f"The {what} was not posted. {error}")
        if isinstance(error, Denied) and run.event == "pull_request" and live.own_job:
            posted.notices.append(_READ_ONLY)

    if inputs.check and run.head_sha:
        check = render_check(report, conclusion)
        try:
            name = inputs.check_name or default_check_name(live.api, live.repository, run, workflow)
            posted.check_url = post_check(writer, name, run.head_sha, stamp, check)
        except (GitHubError, Superseded) as error:
            explain("check", error)
            posted.unposted_check = check if isinstance(error, GitHubError) else None
    if inputs.comment != "off" and report.pull_request:
        told = replace(report, notices=(*posted.notices, *report.notices))
        only_edit = inputs.comment == "failures" and conclusion in (Conclusion.SUCCESS, Conclusion.CANCELLED)
        try:
            thread = Thread(writer, report.pull_request.number, stamp, inputs.comment_author)
            posted.comment_url = thread.post(render_comment(told, posted.check_url or run.url), only_edit)
        except (GitHubError, Superseded) as error:
            explain("comment", error)
    posted.notices = list(dict.fromkeys(posted.notices))
    return posted
