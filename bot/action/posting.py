"""Posts the check and the comment. Either may fail without costing the other."""

from msgspec.structs import replace

from bot.action.runner_files import Posted
from bot.analysis.verdict import conclusion_of
from bot.github.check import Checks
from bot.github.comment import Thread
from bot.github.comment_search import CommentSearch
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
    live: LiveRun, report: Report, inputs: Inputs, workflow: str | None, comments: CommentSearch | None
) -> Posted:
    if (conclusion := conclusion_of(report, inputs.fail_on)) is None:
        return Posted(notices=["No job ran, so nothing was posted and an earlier result stands."])
    run, posted = report.run, Posted()
    writer, stamp = Writer(live.api, live.repository), stamp_of(run, inputs.check_name)

    def explain(what: str, error: GitHubError | Superseded) -> None:
        if isinstance(error, Superseded):
            posted.notices.append(f"The {what} of a newer run is there already, and stays.")
            return
        posted.notices.append(f"The {what} was not posted. {error}")
        if isinstance(error, Denied) and run.event == "pull_request" and live.from_inside:
            posted.notices.append(_READ_ONLY)

    if inputs.check and run.head_sha:
        check = render_check(report, conclusion)
        try:
            checks = Checks(writer, run.head_sha, stamp)
            posted.check_url = checks.post(inputs.check_name or checks.default_name(run, workflow), check)
        except (GitHubError, Superseded) as error:
            explain("check", error)
            posted.unposted_check = check if isinstance(error, GitHubError) else None
    if comments and report.pull_request:
        told = replace(report, notices=(*posted.notices, *report.notices))
        # A newer commit that passed may have left no comment to show that this failure is over.
        stale = report.pull_request.head_sha != run.head_sha
        quiet = stale or conclusion in (Conclusion.SUCCESS, Conclusion.CANCELLED)
        only_edit = inputs.comment == "failures" and quiet
        try:
            thread = Thread(writer, comments)
            posted.comment_url = thread.post(render_comment(told, posted.check_url or run.url), only_edit)
        except (GitHubError, Superseded) as error:
            explain("comment", error)
    posted.notices = list(dict.fromkeys(posted.notices))
    return posted
