"""Lists a commit's runs, of all workflows."""

from collections.abc import Iterable
from contextlib import suppress

from msgspec import Struct
from msgspec.structs import replace

from bot.github.api import PAGE_SIZE, Api
from bot.github.errors import GitHubError, OutOfRequests
from bot.github.payloads import RunPayload, RunsPage
from bot.model.run import GATING_EVENTS

# Runs of other events, such as `schedule`, only happen to carry the default branch's commit.
EVENTS_OF_A_COMMIT = (*GATING_EVENTS, "push", "workflow_dispatch", "dynamic")


class _Workflow(Struct, frozen=True):
    id: int
    name: str | None = None


class _WorkflowsPage(Struct, frozen=True):
    workflows: list[_Workflow]


def list_runs(
    api: Api, repository: str, commit: str, event: str | None = None, essential: bool = True
) -> dict[int, RunPayload]:
    """By id."""
    params = {"head_sha": commit} | ({"event": event} if event else {})
    pages = api.pages(f"/repos/{repository}/actions/runs", RunsPage, params, essential)
    return _of_commit((run for page in pages for run in page.workflow_runs), commit, event)


def wait_for_runs(api: Api, repository: str, commit: str, seconds: float) -> dict[int, RunPayload]:
    """Polls ever more rarely, until the runs end or the time or the requests run out."""
    listed = list_runs(api, repository, commit)
    with suppress(OutOfRequests):
        for pause, _ in api.timeouts.polls(seconds):
            if all(run.has_ended for run in listed.values()):
                break
            api.idle(pause)
            listed = list_runs(api, repository, commit, essential=False)
    return listed


def list_recent_runs(api: Api, repository: str, commit: str, event: str | None) -> dict[int, RunPayload]:
    """Those among the repository's newest. A list with no filter does not depend on GitHub's search index."""
    page = api.get(f"/repos/{repository}/actions/runs", RunsPage, {"per_page": PAGE_SIZE}, essential=True)
    return _of_commit(page.workflow_runs, commit, event)


def get_run(api: Api, repository: str, run_id: int) -> RunPayload:
    return api.get(f"/repos/{repository}/actions/runs/{run_id}", RunPayload, essential=True)


def with_workflow_names(api: Api, repository: str, runs: dict[int, RunPayload]) -> dict[int, RunPayload]:
    """`run-name` replaces both a run's name and its title, and then only the workflow has the true name."""
    with suppress(GitHubError):
        if any(run.name and run.name == run.display_title for run in runs.values()):
            pages = api.pages(f"/repos/{repository}/actions/workflows", _WorkflowsPage, essential=True)
            names = {workflow.id: workflow.name for page in pages for workflow in page.workflows}
            return {
                run.id: replace(run, name=names.get(run.workflow_id or 0) or run.name)
                for run in runs.values()
            }
    return runs


def _of_commit(runs: Iterable[RunPayload], commit: str, event: str | None) -> dict[int, RunPayload]:
    events = (event,) if event else EVENTS_OF_A_COMMIT
    return {run.id: run for run in runs if run.head_sha == commit and run.event in events}
