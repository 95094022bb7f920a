"""Keeps one comment for each workflow on a pull request, edited in place."""

from contextlib import suppress

from github.Repository import Repository
from msgspec import Struct

from bot.github.errors import Denied, GitHubError
from bot.github.pulls import get_pull
from bot.github.stamp import Stamp, Superseded, read_stamp
from bot.github.writer import Writer

_PERMISSION = "pull-requests: write"


class _User(Struct, frozen=True):
    login: str


class _Comment(Struct, frozen=True):
    id: int
    html_url: str
    body: str | None = None
    user: _User | None = None

    @property
    def author(self) -> str | None:
        return self.user.login if self.user else None

    @property
    def stamp(self) -> Stamp | None:
        last_line = (self.body or "").rstrip().rpartition("\n")[2]
        return read_stamp(last_line.removeprefix("<!-- ").removesuffix(" -->"))


class Thread:
    """Anyone can paste our stamp, so a comment is ours only if its author is too."""

    def __init__(self, writer: Writer, number: int, stamp: Stamp, author: str) -> None:
        self._writer, self._number, self._stamp, self._author = writer, number, stamp, author

    def post(self, text: str, only_edit: bool) -> str | None:
        """The comment's address, or None if there was none to edit."""
        body = f"{text.rstrip()}\n\n<!-- {self._stamp} -->"
        stamped = self._stamped()
        if ours := [comment for comment in stamped if comment.author == self._author]:
            self._refuse_if_newer(ours)
            if self._edit(ours[0], body):
                self._delete(ours[1:])  # Parallel runs can each create one.
                return ours[0].html_url
        if only_edit:
            return None
        created = self._create(body, known={comment.id for comment in stamped})
        # A token with another identity shows whose it is only now.
        before = [c for c in stamped if c.author == created.author and c not in ours[:1]]
        try:
            self._refuse_if_newer(before)
        except Superseded:
            self._delete([created])
            raise
        self._delete(before)
        return created.html_url

    def _stamped(self) -> list[_Comment]:
        path = f"/repos/{self._writer.repository}/issues/{self._number}/comments"
        comments = self._writer.api.get_all(path, _Comment, essential=True)
        return [c for c in comments if c.author and c.stamp and c.stamp.key == self._stamp.key]

    def _refuse_if_newer(self, comments: list[_Comment]) -> None:
        for theirs in filter(None, (comment.stamp for comment in comments)):
            newer = theirs.is_newer_than(self._stamp)
            if theirs.commit != self._stamp.commit:
                # Run ids follow the commits, unless an older commit was run anew.
                with suppress(GitHubError):
                    head = get_pull(self._writer.api, self._writer.repository, self._number).head_sha
                    newer = newer or head == theirs.commit
            if newer:
                raise Superseded

    def _edit(self, comment: _Comment, body: str) -> bool:
        def edit(repository: Repository) -> None:
            repository.get_issue(self._number).get_comment(comment.id).edit(body)

        try:
            self._writer.repeatable(edit, "editing the comment", _PERMISSION)
        except Denied as error:
            if error.status == 404:  # Somebody has just deleted it.
                return False
            raise
        return True

    def _create(self, body: str, known: set[int]) -> _Comment:
        def create(repository: Repository) -> _Comment:
            made = repository.get_issue(self._number).create_comment(body)
            return _Comment(made.id, made.html_url, body, _User(made.user.login) if made.user else None)

        def find() -> _Comment | None:
            return next((c for c in self._stamped() if c.id not in known and c.stamp == self._stamp), None)

        return self._writer.create(create, find, "posting the comment", _PERMISSION)

    def _delete(self, comments: list[_Comment]) -> None:
        for comment in comments:

            def delete(repository: Repository, comment_id: int = comment.id) -> None:
                repository.get_issue(self._number).get_comment(comment_id).delete()

            with suppress(GitHubError):
                self._writer.repeatable(delete, "deleting a repeated comment", _PERMISSION)
