"""Keeps one comment for each workflow on a pull request, edited in place."""

from contextlib import suppress

from github.Repository import Repository

from bot.github.comment_search import Comment, CommentSearch, User
from bot.github.errors import Denied, GitHubError
from bot.github.pulls import get_pull
from bot.github.stamp import Stamp, Superseded
from bot.github.writer import Writer, made_id

_PERMISSION = "pull-requests: write"


class Thread:
    """Anyone can paste our stamp, so a comment is ours only if its author is too."""

    def __init__(self, writer: Writer, search: CommentSearch) -> None:
        self._writer, self._search = writer, search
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
        ours = [comment for comment in self._search.look() if comment.author == self._search.author]
        if any(map(self._is_newer, ours)):
            raise Superseded
        return ours

    def _is_newer(self, comment: Comment) -> bool:
        theirs = comment.stamp or self._stamp
        if theirs.commit != self._stamp.commit and not theirs.is_newer_than(self._stamp):
            # Run ids follow the commits, unless an older commit was run anew.
            with suppress(GitHubError):
                if self._writer.api.budget.left > 1:
                    pull = get_pull(self._writer.api, self._writer.repository, self._number)
                    return pull.head_sha == theirs.commit
        return theirs.is_newer_than(self._stamp)

    def _edit(self, comment: Comment, body: str) -> bool:
        def edit(repository: Repository) -> None:
            repository.get_issue(self._number).get_comment(comment.id).edit(body)

        try:
            self._writer.repeatable(edit, "editing the comment", _PERMISSION, recheck=self._ours)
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

        created = self._writer.create(create, find, "posting the comment", _PERMISSION)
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
                self._writer.repeatable(delete, "deleting a repeated comment", _PERMISSION)


def _stamped(text: str, stamp: Stamp) -> str:
    return f"{text.rstrip()}\n\n<!-- {stamp} -->"


def _rank(comment: Comment) -> tuple[int, int, int]:
    """The newest report first, and of equals the comment that was there first."""
    stamp = comment.stamp
    return (stamp.run_id, stamp.attempt, -comment.id) if stamp else (0, 0, 0)
