"""Posts the check run, the commit status and the comment, and never over a newer report's."""

import re
from collections.abc import Callable
from contextlib import suppress
from posixpath import basename
from typing import Any

from github.Repository import Repository
from msgspec import Struct
from msgspec.structs import replace

from bot.github.api import PAGE_SIZE
from bot.github.errors import Denied, GitHubError
from bot.github.payloads import RunsPage
from bot.github.pulls import get_pull
from bot.github.stamp import Comment, CommentSearch, Stamp, Superseded, User, read_stamp
from bot.github.writer import Writer, made_id
from bot.model.report import Annotation, Check, Conclusion
from bot.model.run import GATING_EVENTS, Run
from bot.text import clean_line, shorten

_TO_COMMENT = "pull-requests: write"
_MAX_DESCRIPTION = 140
_STATES = {
    Conclusion.SUCCESS: "success",
    Conclusion.NEUTRAL: "success",  # A required check accepts `neutral` too.
    Conclusion.FAILURE: "failure",
    Conclusion.CANCELLED: "error",
    Conclusion.ACTION_REQUIRED: "pending",
}


class _Output(Struct, frozen=True):
    title: str | None = None


class CheckRun(Struct, frozen=True):
    id: int
    name: str | None = None
    conclusion: str | None = None
    html_url: str | None = None
    external_id: str | None = None
    output: _Output = _Output()

    @property
    def stamp(self) -> Stamp | None:
        return read_stamp(self.external_id or "")

    def claims(self, stamp: Stamp) -> bool:
        """Whether it stands in for a report of this state that is still being made."""
        return bool(self.stamp and self.stamp.claim and self.stamp.state == stamp.state)


class _CheckPage(Struct, frozen=True):
    check_runs: list[CheckRun]


class Checks:
    """One commit's check runs. Only the newest of a name counts, so no two workflows may share a name."""

    def __init__(self, writer: Writer, commit: str, stamp: Stamp, can_look: Callable[[], bool]) -> None:
        self._writer, self._commit, self._stamp, self._can_look = writer, commit, stamp, can_look
        self._before: dict[str, list[CheckRun]] = {}

    def workflow_label(self, run: Run, workflow: str | None) -> str:
        """The workflow's name, and its file too if another workflow has that name on this commit."""
        title = shorten(clean_line(workflow or run.workflow or "workflow"), 100)
        event = f", {run.event}" if run.event and run.event not in GATING_EVENTS else ""
        plain = f"{title}{event}"
        holders = {check.stamp.key for check in self._listed_before(f"CI verdict ({plain})") if check.stamp}
        if holders == {self._stamp.key} or not (holders or self._has_older_namesake(run)):
            return plain
        return f"{title}, {basename(run.workflow_path or str(run.workflow_id))}{event}"

    def ours(self, name: str) -> list[CheckRun]:
        """Those with our key as GitHub has them now, newest first."""
        self._before[name] = listed = self._list(name)
        ours = (each for each in listed if each.stamp and each.stamp.key == self._stamp.key)
        return sorted(ours, key=lambda each: -each.id)

    def claim(self, name: str, check: Check, reporter: int) -> None:
        """Posts a short check which tells other reporters that the run `reporter` will complete it."""
        self._create(name, check, replace(self._stamp, claim=reporter))

    def post(self, name: str, check: Check, notices: list[str]) -> str | None:
        """The check's URL. One invalid annotation makes GitHub refuse the whole request."""
        newest = max(self._unless_superseded(self._listed_before(name)), key=lambda c: c.id, default=None)
        if newest and newest.claims(self._stamp) and newest.conclusion == check.conclusion:
            with suppress(GitHubError):
                return self._complete(newest, name, check)
        try:
            return self._create(name, check, self._stamp)
        except GitHubError as error:
            if error.status != 422 or not check.annotations:
                raise
            url = self._create(name, replace(check, annotations=()), self._stamp)
            notices.append(f"The check has no annotations. {error}")
            return url

    def _create(self, name: str, check: Check, stamp: Stamp) -> str | None:
        """It is created completed, since GitHub may refuse to change a status or a conclusion later."""
        known = {each.id for each in self._unless_superseded(self._listed_before(name))}

        def create(repository: Repository) -> CheckRun:
            made = repository.create_check_run(
                name,
                self._commit,
                external_id=str(stamp),
                status="completed",
                conclusion=check.conclusion.value,
                output=_output(check),
            )
            return CheckRun(made_id(made), html_url=made.html_url)

        def is_new_one(each: CheckRun) -> bool:
            alike = each.stamp in (None, stamp) and each.conclusion in (None, check.conclusion)
            return alike and each.id not in known

        def find() -> CheckRun | None:
            return next(filter(is_new_one, self._unless_superseded(self._list(name))), None)

        return self._writer.create(create, find, "posting the check", "checks: write").html_url

    def _complete(self, claim: CheckRun, name: str, check: Check) -> str | None:
        """An update adds to the annotations, so it is no more repeatable than a creation."""

        def update(repository: Repository) -> CheckRun:
            repository.get_check_run(claim.id).edit(external_id=str(self._stamp), output=_output(check))
            return claim

        def find() -> CheckRun | None:
            return next((c for c in self._list(name) if (c.id, c.stamp) == (claim.id, self._stamp)), None)

        return self._writer.create(update, find, "completing the check", "checks: write").html_url

    def _list(self, name: str) -> list[CheckRun]:
        path = f"/repos/{self._writer.repository}/commits/{self._commit}/check-runs"
        params: dict[str, str | int] = {"check_name": name, "filter": "all", "per_page": PAGE_SIZE}
        listed = self._writer.api.get(path, _CheckPage, params, essential=True).check_runs
        return [check for check in listed if check.name in (None, name)]

    def _listed_before(self, name: str) -> list[CheckRun]:
        if name not in self._before:
            self._before[name] = []
            with suppress(GitHubError):  # Better a check that may be out of date than none.
                self._before[name] = self._list(name) if self._can_look() else []
        return self._before[name]

    def _unless_superseded(self, checks: list[CheckRun]) -> list[CheckRun]:
        stamps = (check.stamp for check in checks)
        if any(each and each.key == self._stamp.key and each.is_newer_than(self._stamp) for each in stamps):
            raise Superseded
        return checks

    def _has_older_namesake(self, run: Run) -> bool:
        path = f"/repos/{self._writer.repository}/actions/runs"
        params: dict[str, str | int] = {"head_sha": self._commit, "per_page": PAGE_SIZE}
        with suppress(GitHubError):
            if run.workflow_id and self._can_look():
                runs = self._writer.api.get(path, RunsPage, params, essential=True).workflow_runs
                alike = (each for each in runs if (each.name, each.head_sha) == (run.workflow, self._commit))
                return any((each.workflow_id or run.workflow_id) < run.workflow_id for each in alike)
        return False


def _output(check: Check) -> dict[str, Any]:
    annotations = [_annotation(annotation) for annotation in check.annotations]
    return {"title": check.title, "summary": check.summary, "annotations": annotations}


def _annotation(annotation: Annotation) -> dict[str, str | int]:
    return {
        "path": annotation.path,
        "start_line": annotation.line,
        "end_line": annotation.line,
        "annotation_level": annotation.level,
        "title": annotation.title,
        "message": annotation.message,
    }


class _Status(Struct, frozen=True):
    context: str
    target_url: str | None = None


def post_status(writer: Writer, commit: str, context: str, check: Check, url: str | None) -> None:
    """The newest status of a context replaces the others, so repeating the request does no harm."""
    # GitHub refuses characters above U+FFFF here.
    description = shorten(re.sub("[^\0-\uffff]", "\ufffd", check.title), _MAX_DESCRIPTION)
    fields = {"context": context, "description": description} | ({"target_url": url} if url else {})

    def create(repository: Repository) -> int:
        return made_id(repository.get_commit(commit).create_status(_STATES[check.conclusion], **fields))

    writer.repeatable(create, "posting the status", "statuses: write")


def refuse_if_superseded(writer: Writer, commit: str, context: str, stamp: Stamp) -> None:
    """Raises `Superseded` if the status links to a later run or attempt."""
    path = f"/repos/{writer.repository}/commits/{commit}/statuses"
    with suppress(GitHubError):
        for status in writer.api.get(path, list[_Status], {"per_page": PAGE_SIZE}, essential=True):
            run = re.search(r"/actions/runs/(\d{1,19})/attempts/(\d{1,9})$", status.target_url or "")
            if (
                run
                and status.context == context
                and (int(run[1]), int(run[2])) > (stamp.run_id, stamp.attempt)
            ):
                raise Superseded


class Comments:
    """Keeps one comment for each key on a pull request, edited in place."""

    def __init__(self, writer: Writer, search: CommentSearch, can_look: Callable[[], bool]) -> None:
        self._writer, self._search, self._can_look = writer, search, can_look
        self._number, self._stamp = search.number, search.stamp
        self.edited: Comment | None = None

    def post(self, text: str, only_edit: bool) -> str | None:
        """The comment's address, or None if there was none to edit."""
        body = _stamped(text, self._stamp)
        if (ours := self._ours()) and self._edit(kept := max(ours, key=_rank), body):
            self.edited = kept
            self._delete([comment for comment in ours if comment is not kept])
            return kept.html_url
        return None if only_edit else self._create(body, gone={kept.id} if ours else set()).html_url

    def rewrite(self, text: str, stamp: Stamp) -> None:
        """Replace the text of the comment that `post` edited."""
        if self.edited:
            self._edit(self.edited, _stamped(text, stamp))

    def _ours(self) -> list[Comment]:
        ours = self._search.ours()
        if any(map(self._is_newer, ours)):
            raise Superseded
        return ours

    def _is_newer(self, comment: Comment) -> bool:
        theirs = comment.stamp or self._stamp
        # With `workflows`, only the pull request's head commit is ever reported in the comment.
        if theirs.commit != self._stamp.commit and not (
            self._stamp.state or theirs.is_newer_than(self._stamp)
        ):
            # Run ids follow the commits, unless an older commit was run anew.
            with suppress(GitHubError):
                if self._can_look():
                    pull = get_pull(self._writer.api, self._writer.repository, self._number)
                    return pull.head_sha == theirs.commit
        return theirs.is_newer_than(self._stamp)

    def _edit(self, comment: Comment, body: str) -> bool:
        def edit(repository: Repository) -> None:
            repository.get_issue(self._number).get_comment(comment.id).edit(body)

        try:
            self._writer.repeatable(edit, "editing the comment", _TO_COMMENT, recheck=self._ours)
        except Denied as error:
            if error.status == 404:  # Somebody has just deleted it.
                return False
            raise
        return True

    def _create(self, body: str, gone: set[int]) -> Comment:
        """Parallel reports can each create one, so each looks again, and all keep the same."""
        known = set(self._search.seen)

        def create(repository: Repository) -> Comment:
            made = repository.get_issue(self._number).create_comment(body)
            return Comment(made_id(made), made.html_url, body, User(made.user.login) if made.user else None)

        def find() -> Comment | None:
            return next(
                (c for c in self._search.look() if c.id not in known and c.stamp == self._stamp), None
            )

        created = self._writer.create(create, find, "posting the comment", _TO_COMMENT)
        with suppress(GitHubError):
            self._search.look()
        # A token with another identity shows whose it is only now.
        ours = (comment for comment in self._search.seen.values() if comment.author == created.author)
        others = [comment for comment in ours if comment.id not in {created.id, *gone}]
        if any(map(self._is_newer, others)):
            self._delete([created])
            raise Superseded
        kept = max([created, *(c for c in others if c.id not in known and c.stamp == self._stamp)], key=_rank)
        self._delete([comment for comment in (created, *others) if comment is not kept])
        return kept

    def _delete(self, comments: list[Comment]) -> None:
        for comment in comments:

            def delete(repository: Repository, comment_id: int = comment.id) -> None:
                repository.get_issue(self._number).get_comment(comment_id).delete()

            with suppress(GitHubError):
                self._writer.repeatable(delete, "deleting a repeated comment", _TO_COMMENT)


def _stamped(text: str, stamp: Stamp) -> str:
    return f"{text.rstrip()}\n\n<!-- {stamp} -->"


def _rank(comment: Comment) -> tuple[int, int, int]:
    """The newest report ranks highest. Among equals, the oldest comment does."""
    stamp = comment.stamp
    return (stamp.run_id, stamp.attempt, -comment.id) if stamp else (0, 0, 0)
