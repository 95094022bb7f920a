"""Reads the address of a run, a job, a pull request or a workflow, as a browser or the API gives it."""

import re
from urllib.parse import parse_qs

from msgspec import Struct

_ID = r"\d{1,19}"
_REPOSITORY = (
    r"(?:https?://(?:[^/@\s]*@)?(?:www\.)?(?P<host>[^/\s]+)|(?:www\.)?github\.com)"
    r"(?:(?:/api/v3)?/repos)?/(?P<repository>[\w.-]+/[\w.-]+)/"
)
_WORKFLOW = re.compile(
    rf"{_REPOSITORY}(?:actions|blob/\S+/\.github)/workflows/(?P<workflow>[\w%+-][\w.%+-]*)(?:/runs)?/?(?:[?#]\S*)?",
    re.ASCII | re.IGNORECASE,
)
_LINK = re.compile(
    rf"{_REPOSITORY}(?:actions/runs/(?P<run_id>{_ID})(?:/attempts/(?P<attempt>{_ID}))?"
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


class WorkflowLink(Struct, frozen=True):
    host: str
    repository: str
    workflow: str  # Its file name or id.
    branch: str | None  # From the filter of GitHub's page.


def parse_url(text: str) -> Link | None:
    found = _LINK.fullmatch(text.strip())
    if not found:
        return None
    numbers = {name: int(found[name]) for name in ("run_id", "attempt", "job_id", "pull") if found[name]}
    return Link(_host(found), found["repository"], **numbers)


def parse_workflow_url(text: str) -> WorkflowLink | None:
    found = _WORKFLOW.fullmatch(text.strip())
    if not found:
        return None
    query = parse_qs(text.strip().partition("#")[0].partition("?")[2])
    branch = re.search(r"\bbranch:(\S+)", " ".join(query.get("query", ())))
    return WorkflowLink(_host(found), found["repository"], found["workflow"], branch[1] if branch else None)


def _host(found: re.Match[str]) -> str:
    return (found["host"] or "github.com").lower().removeprefix("api.")
