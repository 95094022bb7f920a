"""Reads the address of a run, a job or a pull request, as a browser or the API gives it."""

import re

from msgspec import Struct

_ID = r"\d{1,19}"
_LINK = re.compile(
    r"(?:https?://(?:[^/@\s]*@)?(?:www\.)?(?P<host>[^/\s]+)|(?:www\.)?github\.com)"
    r"(?:(?:/api/v3)?/repos)?/(?P<repository>[\w.-]+/[\w.-]+)/"
    rf"(?:actions/runs/(?P<run_id>{_ID})(?:/attempts/(?P<attempt>{_ID}))?"
    rf"|(?:actions/jobs|runs|check-runs|commit/\w+/checks)/(?P<job_id>{_ID})"
    rf"|pulls?/(?P<pull>{_ID})(?:\.diff|\.patch)?)"
    r"(?:[/?#]\S*)?",
    re.ASCII | re.IGNORECASE,
)


class Link(Struct, frozen=True):
    """Exactly one of `run_id`, `job_id` and `pull` is set. A job's page that names its run gives the run."""

    host: str
    repository: str
    run_id: int | None = None
    attempt: int | None = None
    job_id: int | None = None
    pull: int | None = None


def parse_url(text: str) -> Link | None:
    found = _LINK.fullmatch(text.strip())
    if not found:
        return None
    numbers = {name: int(found[name]) for name in ("run_id", "attempt", "job_id", "pull") if found[name]}
    return Link((found["host"] or "github.com").lower().removeprefix("api."), found["repository"], **numbers)
