"""Posts the check, the status and the comment. Each may fail without costing the others."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from bot.analysis.verdict import conclusion_of
from bot.app.action.runner_files import Posted
from bot.app.plan import Plan
from bot.app.settings import Inputs
from bot.github.errors import Denied, GitHubError
from bot.github.publishing import Checks, Comments, post_status, refuse_if_superseded
from bot.github.pulls import get_pull
from bot.github.runs import GitHubRun
from bot.github.stamp import CommentSearch, Stamp, Superseded, stamp_of
from bot.github.writer import Writer
from bot.model.report import Check, Conclusion, Report, Topic
from bot.render.check import render_check
from bot.render.comment import render_comment
from bot.render.document import Code, Heading, link, sentence
from bot.render.markdown import write_markdown

NOTHING_RAN = "No job ran, so nothing was posted and an earlier result stands."
_READ_ONLY = (
    "Pull requests from forks and Dependabot get a read-only token. To post on those, run this step in a "
    "second workflow with `on: workflow_run`, which names this workflow and has `types: [completed]`."
)
_SEVERAL_COMMENTS = (
    "Several workflows each comment on this pull request. For one comment and one check, use the input "
    '`workflows` in a workflow with `on: workflow_run`. See "Many workflows" in our docs/recipes.md.'
)


class Publisher:
    """Posts one report's parts. What became of them is in `posted`."""

    def __init__(
        self,
        plan: Plan,
        repository: str,
        stamp: Stamp,
        inputs: Inputs,
        posted: Posted,
        may_be_read_only: bool = False,
    ) -> None:
        self._writer, self._can_look = Writer(plan.api, repository), plan.can_look_before_posting
        self._stamp, self._inputs, self.posted = stamp, inputs, posted
        self._may_be_read_only = may_be_read_only
        self._superseded = False
        self.checks = Checks(self._writer, stamp.commit, stamp, self._can_look)

    def starts_a_comment(self, conclusion: Conclusion, stale: bool = False) -> bool:
        """A newer commit that passed may have left no comment to show that a `stale` failure is over."""
        quiet = stale or conclusion in (Conclusion.SUCCESS, Conclusion.CANCELLED)
        return self._inputs.comment != "failures" or not quiet

    def post_verdict(self, check: Check, name: str | None, context: str, run_url: str | None) -> None:
        """The check, unless it has no `name`, and the status if that is wanted."""
        posted, stamp, delivered = self.posted, self._stamp, False
        if name:
            with self._noting("check"):
                posted.check_url = self.checks.post(name, check, posted.notices)
                delivered = True
        if self._inputs.status and not self._superseded:
            with self._noting("status"):
                if not (posted.check_url or stamp.state):
                    refuse_if_superseded(self._writer, stamp.commit, context, stamp)
                post_status(self._writer, stamp.commit, context, check, posted.check_url or run_url)
                delivered = True
        if name or self._inputs.status:
            posted.unposted_check = None if delivered or self._superseded or posted.check_url else check

    def post_comment(self, search: CommentSearch, report: Report, only_edit: bool) -> tuple[Comments, str]:
        """Returns what is needed to rewrite it."""
        told = report.with_notices(Topic.POSTING, self.posted.notices)
        comments = Comments(self._writer, search, self._can_look)
        text = render_comment(told, self.posted.check_url or report.run.url)
        with self._noting("comment"):
            self.posted.comment_url = comments.post(text, only_edit)
        return comments, text

    def yield_to_newer_commit(self, comments: Comments, text: str, number: int, name: str | None) -> None:
        """GitHub has no conditional edit, so ours may have landed on top of a newer commit's report.

        That report's check was posted before its comment, so the verdict can be restored from the check.
        """

        def restore(head: str) -> None:
            for newer in Checks(self._writer, head, self._stamp, self._can_look).ours(name) if name else ():
                heading = Heading(3, [newer.output.title or "", " · ", Code(head[:7])])
                summary = write_markdown([heading, sentence(link("Full report", newer.html_url))])
                comments.rewrite(summary, newer.stamp or self._stamp)
                raise Superseded

        with self._noting("comment"), suppress(GitHubError):
            head = get_pull(self._writer.api, self._writer.repository, number).head_sha
            if head != self._stamp.commit:
                restore(head)
                outdated = sentence("⏳ Outdated: the pull request has moved on to ", Code(head[:7]), ".")
                comments.rewrite(f"{write_markdown([outdated])}\n\n{text}", self._stamp)
                restore(head)

    @contextmanager
    def _noting(self, what: str) -> Iterator[None]:
        """Turns a failure to post into a notice."""
        notices = []
        try:
            yield
        except Superseded:
            self._superseded = True
            notices.append(f"The {what} of a newer run is there already, and stays.")
        except GitHubError as error:
            notices.append(f"The {what} was not posted. {error}")
            if isinstance(error, Denied) and self._may_be_read_only:
                notices.append(_READ_ONLY)
        self.posted.notices += [notice for notice in notices if notice not in self.posted.notices]


def post(
    plan: Plan,
    live: GitHubRun,
    report: Report,
    inputs: Inputs,
    workflow: str | None,
    search: CommentSearch | None,
) -> Posted:
    """The report on one workflow's run."""
    if (conclusion := conclusion_of(report, inputs.fail_on)) is None:
        return Posted(notices=[NOTHING_RAN])
    run, posted, name = report.run, Posted(), None
    stamp, may_be_read_only = (
        stamp_of(run, inputs.check_name),
        run.event == "pull_request" and live.from_inside,
    )
    publisher = Publisher(plan, live.repository, stamp, inputs, posted, may_be_read_only)
    if (inputs.check or inputs.status) and run.head_sha:
        label = inputs.check_name or publisher.checks.workflow_label(run, workflow)
        name = inputs.check_name or f"CI verdict ({label})" if inputs.check else None
        url = run.url and f"{run.url}/attempts/{run.attempt}"
        publisher.post_verdict(render_check(report, conclusion), name, f"ci-verdict/{label}", url)
    if search and report.pull_request:
        stale = report.pull_request.head_sha != run.head_sha
        only_edit = not publisher.starts_a_comment(conclusion, stale)
        comments, text = publisher.post_comment(search, report, only_edit)
        if comments.edited and run.event != "merge_group":
            publisher.yield_to_newer_commit(comments, text, search.number, name)
        if search.workflows - {stamp.workflow}:
            posted.tip = _SEVERAL_COMMENTS
    return posted
