"""Posts the commit status. Unlike a check, it belongs to no suite, so the merge box always shows it."""

import re
from contextlib import suppress

from github.Repository import Repository
from msgspec import Struct

from bot.github.api import PAGE_SIZE
from bot.github.errors import GitHubError
from bot.github.stamp import Stamp, Superseded
from bot.github.writer import Writer, made_id
from bot.model.report import Check, Conclusion
from bot.text import shorten

_MAX_DESCRIPTION = 140
_STATES = {
    Conclusion.SUCCESS: "success",
    Conclusion.NEUTRAL: "success",  # A required check accepts `neutral` too.
    Conclusion.FAILURE: "failure",
    Conclusion.CANCELLED: "error",
    Conclusion.ACTION_REQUIRED: "pending",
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
