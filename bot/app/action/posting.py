"""Posts the check, the status and the comment. Each may fail without costing the others."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from msgspec.structs import replace

from bot.analysis.verdict import conclusion_of
from bot.app.action.runner_files import Posted
from bot.app.settings import Inputs
from bot.github.check import Checks
from bot.github.comment import Thread
from bot.github.comment_search import CommentSearch
from bot.github.errors import Denied, GitHubError
from bot.github.pulls import get_pull
from bot.github.runs import GitHubRun
from bot.github.stamp import Superseded, stamp_of
from bot.github.status import post_status, refuse_if_superseded
from bot.github.writer import Writer
from bot.model.report import Conclusion, Report
from bot.render.check import render_check
from bot.render.comment import render_comment
from bot.render.document import Code, Heading, link, sentence
from bot.render.markdown import write_markdown

_READ_ONLY = (
    "Pull requests from forks and Dependabot get a read-only token. To post on those, run this step in a "
    "second workflow with `on: workflow_run`, which names this workflow and has `types: [completed]`."
)


def post(
    live: GitHubRun, report: Report, inputs: Inputs, workflow: str | None, comments: CommentSearch | None
) -> Posted:
    if (conclusion := conclusion_of(report, inputs.fail_on)) is None:
        return Posted(notices=["No job ran, so nothing was posted and an earlier result stands."])
    run, posted = report.run, Posted()
    writer, stamp = Writer(live.api, live.repository), stamp_of(run, inputs.check_name)
    superseded = False
    name = None

    @contextmanager
    def posting(what: str) -> Iterator[None]:
        nonlocal superseded
        try:
            yield
        except Superseded:
            superseded = True
            posted.notices.append(f"The {what} of a newer run is there already, and stays.")
        except GitHubError as error:
            posted.notices.append(f"The {what} was not posted. {error}")
            if isinstance(error, Denied) and run.event == "pull_request" and live.from_inside:
                posted.notices.append(_READ_ONLY)

    if (inputs.check or inputs.status) and run.head_sha:
        check, checks = render_check(report, conclusion), Checks(writer, run.head_sha, stamp)
        label = inputs.check_name or checks.workflow_label(run, workflow)
        delivered = False
        if inputs.check:
            name = inputs.check_name or f"CI verdict ({label})"
            with posting("check"):
                posted.check_url = checks.post(name, check, posted.notices)
                delivered = True
        if inputs.status and not superseded:
            with posting("status"):
                context, url = f"ci-verdict/{label}", posted.check_url
                if not url:
                    refuse_if_superseded(writer, run.head_sha, context, stamp)
                    url = run.url and f"{run.url}/attempts/{run.attempt}"
                post_status(writer, run.head_sha, context, check, url)
                delivered = True
        posted.unposted_check = None if delivered or superseded else check
    if comments and report.pull_request:
        told = replace(report, notices=(*posted.notices, *report.notices))
        # A newer commit that passed may have left no comment to show that this failure is over.
        stale = report.pull_request.head_sha != run.head_sha
        quiet = stale or conclusion in (Conclusion.SUCCESS, Conclusion.CANCELLED)
        only_edit = inputs.comment == "failures" and quiet
        with posting("comment"):
            thread, text = Thread(writer, comments), render_comment(told, posted.check_url or run.url)
            posted.comment_url = thread.post(text, only_edit)
            if thread.edited and run.event != "merge_group":
                with suppress(GitHubError):
                    _yield_to_newer_commit(writer, thread, comments, name, text)
    posted.notices = list(dict.fromkeys(posted.notices))
    return posted


def _yield_to_newer_commit(
    writer: Writer, thread: Thread, comments: CommentSearch, check_name: str | None, text: str
) -> None:
    """GitHub has no conditional edit, so ours may have landed on top of a newer commit's report.

    That report's check was posted before its comment, so the comment can be restored from the check.
    """
    head = get_pull(writer.api, writer.repository, comments.number).head_sha
    if head == comments.stamp.commit:
        return

    def restore() -> None:
        newer = Checks(writer, head, comments.stamp).newest(check_name) if check_name else None
        if newer and newer.stamp:
            heading = Heading(3, [newer.output.title or "", " · ", Code(head[:7])])
            summary = write_markdown([heading, sentence(link("Full report", newer.html_url))])
            thread.rewrite(summary, newer.stamp)
            raise Superseded

    restore()
    outdated = sentence("⏳ Outdated: the pull request has moved on to ", Code(head[:7]), ".")
    thread.rewrite(f"{write_markdown([outdated])}\n\n{text}", comments.stamp)
    restore()
