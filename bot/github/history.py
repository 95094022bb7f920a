"""Lists a workflow's newest runs on a branch."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from bot.errors import UserError
from bot.github.api import Api
from bot.github.errors import Denied
from bot.github.payloads import RepositoryPayload, RunPayload, RunsPage
from bot.github.urls import WorkflowLink
from bot.model.run import ALL_BRANCHES
from bot.text import clean_line

_RAN = ("success", "failure", "timed_out", "cancelled", "startup_failure")
_MOST_PAGES = 10  # GitHub gives 1,000 results for a filter.


def list_runs(api: Api, link: WorkflowLink, branch: str | None, most: int) -> list[RunPayload]:
    """Those that ended, newest first."""
    branch = branch or link.branch or _default_branch(api, link.repository)
    params = {"exclude_pull_requests": "true"} | ({} if branch == ALL_BRANCHES else {"branch": branch})
    path = f"/repos/{link.repository}/actions/workflows/{link.workflow}/runs"

    def ended() -> Iterator[RunPayload]:
        seen = set()  # Pages shift when a run starts.
        for page in islice(api.pages(path, RunsPage, params, essential=True), _MOST_PAGES):
            for run in page.workflow_runs:
                if run.conclusion in _RAN and _is_on(run, branch) and run.id not in seen:
                    seen.add(run.id)
                    yield run

    if runs := list(islice(ended(), most)):
        return runs
    raise UserError(
        f"{link.workflow} has no finished run on {clean_line(branch)}. "
        f"Choose another branch with --branch, or all with --branch '{ALL_BRANCHES}'."
    )


def _default_branch(api: Api, repository: str) -> str:
    name = None
    with suppress(Denied):  # The list of runs will then say what is wrong.
        name = api.get(f"/repos/{repository}", RepositoryPayload, essential=True).default_branch
    return name or "main"


def _is_on(run: RunPayload, branch: str) -> bool:
    """GitHub's filter also lets through a fork's branch of that name."""
    origin = run.head_repository and run.head_repository.full_name
    return branch == ALL_BRANCHES or (
        run.head_branch == branch and origin in (None, run.repository.full_name)
    )
