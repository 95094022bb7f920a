"""Finds the comments on a pull request that carry our stamp."""

from msgspec import Struct

from bot.github.api import Api
from bot.github.stamp import Stamp, read_stamp


class User(Struct, frozen=True):
    login: str


class Comment(Struct, frozen=True):
    id: int
    html_url: str | None = None
    body: str | None = None
    user: User | None = None

    @property
    def author(self) -> str | None:
        return self.user.login if self.user else None

    @property
    def stamp(self) -> Stamp | None:
        last_line = (self.body or "").rstrip().rpartition("\n")[2]
        return read_stamp(last_line.removeprefix("<!-- ").removesuffix(" -->"))


class CommentSearch:
    """Comments are listed oldest first, so each new look can begin at the page where the last one ended."""

    def __init__(self, api: Api, repository: str, number: int, stamp: Stamp, author: str) -> None:
        self.number, self.stamp, self.author = number, stamp, author
        self._api, self._path = api, f"/repos/{repository}/issues/{number}/comments"
        self._page = 1
        self.seen: dict[int, Comment] = {}

    def look(self, essential: bool = True) -> list[Comment]:
        """All seen so far with our workflow's stamp. It ends at the first page that has one by our author."""
        pages = self._api.pages(self._path, list[Comment], {"page": self._page}, essential)
        for number, page in enumerate(pages, self._page):
            stamped = {c.id: c for c in page if c.author and c.stamp and c.stamp.key == self.stamp.key}
            self._page, self.seen = number, self.seen | stamped
            if any(comment.author == self.author for comment in stamped.values()):
                break
        return list(self.seen.values())
