"""The stamp that marks a comment or check as ours, and the search for comments that carry it."""

import hashlib
import re

from msgspec import Struct

from bot.github.api import Api
from bot.model.run import Run

_STAMP = re.compile(
    r"ci-verdict (\w+) run=(\d{1,19}) attempt=(\d{1,9}) commit=(\w*)"
    r"(?: workflow=(\d{1,19}))?(?: state=(\w+))?(?: claim=(\d{1,19}))?"
)


class Superseded(Exception):
    """A newer run's or attempt's report is there already."""


class Stamp(Struct, frozen=True):
    key: str  # Reports with the same key replace each other.
    run_id: int
    attempt: int
    commit: str
    workflow: int = 0
    # With `workflows`: a digest of the state of the commit's runs that the report describes.
    state: str = ""
    # On a check that is posted ahead of its report: the id of the run that is making that report.
    claim: int = 0

    def __str__(self) -> str:
        optional = {"workflow": self.workflow, "state": self.state, "claim": self.claim}
        rest = "".join(f" {name}={value}" for name, value in optional.items() if value)
        return f"ci-verdict {self.key} run={self.run_id} attempt={self.attempt} commit={self.commit}{rest}"

    def is_newer_than(self, other: "Stamp") -> bool:
        return (self.run_id, self.attempt) > (other.run_id, other.attempt)


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:12]


def stamp_of(run: Run, check_name: str | None) -> Stamp:
    """Each workflow and event has its own key, and so has a step that names its check."""
    key = digest(run.workflow_id or run.workflow_path, run.event, check_name)
    run_id, attempt = run.newest or (run.id or 0, run.attempt)
    return Stamp(key, run_id, attempt, re.sub(r"\W", "", run.head_sha or ""), run.workflow_id or 0)


def read_stamp(text: str) -> Stamp | None:
    if not (found := _STAMP.fullmatch(text)):
        return None
    key, run_id, attempt, commit, workflow, state, claim = found.groups("")
    return Stamp(key, int(run_id), int(attempt), commit, int(workflow or 0), state, int(claim or 0))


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
        self.workflows: set[int] = set()  # Those that have a comment of their own.

    def look(self, essential: bool = True) -> list[Comment]:
        """All seen so far with our key. It ends at the first page that has one by our author."""
        pages = self._api.pages(self._path, list[Comment], {"page": self._page}, essential)
        for number, page in enumerate(pages, self._page):
            stamps = {comment: stamp for comment in page if comment.author and (stamp := comment.stamp)}
            keyed = {comment.id: comment for comment, stamp in stamps.items() if stamp.key == self.stamp.key}
            self._page, self.seen = number, self.seen | keyed
            self.workflows |= {
                s.workflow for c, s in stamps.items() if s.workflow and c.author == self.author
            }
            if any(comment.author == self.author for comment in keyed.values()):
                break
        return list(self.seen.values())

    def ours(self) -> list[Comment]:
        """Anyone can paste our stamp, so a comment is ours only if its author is too."""
        return [comment for comment in self.look() if comment.author == self.author]
