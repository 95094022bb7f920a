"""Chooses the run to compare with. A later commit could hold the very change that is being judged."""

from datetime import UTC, timedelta

from msgspec import Struct

from bot.github.api import Api
from bot.github.errors import Denied
from bot.github.payloads import RunPayload, RunsPage
from bot.model.run import PullRequest, Run

_CANDIDATES = 50
_MAX_COMPARISONS = 5
_START_DELAY = timedelta(minutes=1)  # The base commit's run may be created just after the pull request's.


class _Commit(Struct, frozen=True):
    sha: str


class _Comparison(Struct, frozen=True):
    status: str
    commits: tuple[_Commit, ...] = ()


def find_base(api: Api, run: Run, pull: PullRequest | None) -> int | None:
    """The id of this workflow's newest finished push run at or before the base commit that was tested."""
    branch, commit = (pull.base_branch, pull.base_sha) if pull else (run.branch, run.head_sha)
    if not (run.repository and run.workflow_id and branch and commit):
        return None
    if pull and (exact := _finished(_push_runs(api, run, branch, commit))):
        return exact[0].id
    runs = _push_runs(api, run, branch)
    if not pull and run.event == "push":
        earlier = [each for each in _finished(runs) if each.id < (run.id or 0) and each.head_sha != commit]
        return earlier[0].id if earlier else None
    try:
        return _newest_ancestor(api, run.repository, commit, _finished(runs))
    except Denied:
        # Without the history, only an unfinished run of the commit itself shows which runs came before it.
        shas = [each.head_sha for each in runs]
        if commit not in shas:
            raise
        return next((each.id for each in _finished(runs[shas.index(commit) :])), None)


def _push_runs(api: Api, run: Run, branch: str, commit: str | None = None) -> list[RunPayload]:
    """Newest first. GitHub's filters use an index that can be stale, so each is applied again here."""
    params = {
        "branch": branch,
        "event": "push",
        "per_page": str(_CANDIDATES),
        "exclude_pull_requests": "true",
    }
    latest = run.created_at + _START_DELAY if run.created_at else None
    if commit:
        params["head_sha"] = commit
    elif latest:
        params["created"] = f"<={latest.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
    page = api.get(f"/repos/{run.repository}/actions/workflows/{run.workflow_id}/runs", RunsPage, params)
    return [
        each
        for each in page.workflow_runs
        if each.id != run.id
        and (each.event, each.head_branch) == ("push", branch)
        and commit in (None, each.head_sha)
        and each.workflow_id in (None, run.workflow_id)
        and (each.head_repository is None or each.head_repository.full_name in (None, run.repository))
        and not (latest and each.created_at and each.created_at > latest)
    ]


def _finished(runs: list[RunPayload]) -> list[RunPayload]:
    return [run for run in runs if run.status == "completed"]


def _newest_ancestor(api: Api, repository: str, commit: str, runs: list[RunPayload]) -> int | None:
    for _ in range(_MAX_COMPARISONS):
        if not runs:
            break
        if runs[0].head_sha == commit:
            return runs[0].id
        comparison = api.get(f"/repos/{repository}/compare/{commit}...{runs[0].head_sha}", _Comparison)
        if comparison.status in ("behind", "identical"):
            return runs[0].id
        # One answer rules out every commit between the two.
        later = {each.sha for each in comparison.commits}
        runs = [run for run in runs[1:] if run.head_sha not in later]
    return None
