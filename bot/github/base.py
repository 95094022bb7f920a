"""Finds the base branch's runs to compare with: those at or before the commit that was tested."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from bot.github.api import PAGE_SIZE, Api
from bot.github.errors import GitHubError
from bot.github.payloads import FilePayload, RunPayload, RunsPage
from bot.github.pulls import get_merge_commit, queue_target
from bot.model.run import PullRequest, Run
from bot.text import clean_line

_FEWEST_LISTED = 50
_MAX_COMPARISONS = 5
_MAX_COMPARED_FILES = 300  # GitHub lists no more.
_START_DELAY = timedelta(minutes=1)  # The base commit's run may be created just after the pull request's.
_RAN_TO_ITS_END = ("success", "failure", "timed_out")


class BaseRuns(Struct, frozen=True):
    """Both lists are newest first."""

    runs: Sequence[RunPayload] = ()  # The first ran to its end.
    notices: tuple[str, ...] = ()
    passed_over: Sequence[RunPayload] = ()  # Newer than all of those, but unfinished or cancelled.


class _Sha(Struct, frozen=True):
    sha: str


class _Commit(Struct, frozen=True):
    parents: tuple[_Sha, ...] = ()


class _Comparison(Struct, frozen=True):
    status: str
    files: tuple[FilePayload, ...] = ()
    commits: tuple[_Sha, ...] = ()
    merge_base_commit: _Sha | None = None


def find_base_runs(
    api: Api, run: Run, pull: PullRequest | None, wanted: int = 1, listed: Sequence[RunPayload] = ()
) -> BaseRuns:
    """This workflow's runs. None is of a later commit, which could hold the change.

    `listed` is from `list_push_runs`. It saves a request if it holds runs of this workflow.
    """
    name = pull.base_branch if pull else run.branch
    if not (run.repository and run.workflow_id and run.head_sha and name):
        return BaseRuns()
    branch = _Branch(api, run, name, size=min(max(_FEWEST_LISTED, wanted * 3 // 2), PAGE_SIZE))
    runs = branch.select(listed, "push") or branch.runs("push")
    if not pull and run.event == "push":
        return _sort_out([r for r in runs if r.id < (run.id or 0) and r.head_sha != run.head_sha])
    if not runs:
        runs = sorted([*branch.runs("schedule"), *branch.runs("merge_group")], key=lambda r: -r.id)
    if pull and run.event == "merge_group":
        return branch.runs_up_to(pull.base_sha, runs)
    if not (pull and (run.event or "").startswith("pull_request")):  # The head was tested as it is.
        return branch.runs_up_to(run.head_sha, runs)
    # `base.sha` can lag the tested commit, which lies between it and the branch's newest.
    if not runs or runs[0].head_sha == pull.base_sha:
        return _sort_out(runs, pull.base_sha)
    reason = ""
    try:
        if commit := _merged_into(api, run, pull):
            return branch.runs_up_to(commit, runs)
    except GitHubError as error:
        reason = f" {error}"
    # A run that is too old would excuse an error that the branch has fixed since. The newest cannot.
    begun = [r for r in runs if not (r.created_at and run.created_at and r.created_at > run.created_at)]
    notice = f"The tested commit of {name} is unknown, so the base is its newest run before this one."
    return replace(_sort_out(begun, pull.base_sha), notices=(notice + reason,))


def list_push_runs(api: Api, repository: str, branch: str) -> list[RunPayload]:
    """The branch's newest runs, of all workflows."""
    params = {"event": "push", "branch": branch, "per_page": str(PAGE_SIZE), "exclude_pull_requests": "true"}
    return api.get(f"/repos/{repository}/actions/runs", RunsPage, params).workflow_runs


def files_between(api: Api, repository: str, older: str, newer: str) -> set[str] | None:
    """None unless GitHub lists them all."""
    with suppress(GitHubError):
        if len(files := _compare(api, repository, older, newer).files) < _MAX_COMPARED_FILES:
            return {clean_line(file.filename) for file in files}
    return None


# Each of a commit's workflows asks these same questions.
_merge_commit = lru_cache(get_merge_commit)


@lru_cache
def _parents(api: Api, repository: str, commit: str) -> tuple[_Sha, ...]:
    return api.get(f"/repos/{repository}/git/commits/{commit}", _Commit).parents


@lru_cache
def _compare(api: Api, repository: str | None, base: str, head: str | None) -> _Comparison:
    return api.get(f"/repos/{repository}/compare/{base}...{head}", _Comparison)


def _merged_into(api: Api, run: Run, pull: PullRequest) -> str | None:
    """The first parent of the test merge commit. Logs name it too, but the author can forge those."""
    if run.event != "pull_request" or not run.repository:
        return None
    merge = run.merge_sha or _merge_commit(api, run.repository, pull.number)
    if not merge:
        return None
    parents = _parents(api, run.repository, merge)
    return parents[0].sha if len(parents) == 2 and parents[1].sha == run.head_sha else None


class _Branch(Struct, frozen=True):
    """The runs of `run`'s workflow on a branch, up to the time when `run` began."""

    api: Api
    run: Run
    name: str
    size: int  # Of a list of runs.

    def runs(self, event: str, commit: str | None = None) -> list[RunPayload]:
        """Newest first."""
        run, latest = self.run, self._latest
        params = {"event": event, "per_page": str(self.size), "exclude_pull_requests": "true"}
        if event != "merge_group":
            params["branch"] = self.name
        if commit:
            params["head_sha"] = commit
        elif latest:
            params["created"] = f"<={latest.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
        path = f"/repos/{run.repository}/actions/workflows/{run.workflow_id}/runs"
        return self.select(self.api.get(path, RunsPage, params).workflow_runs, event, commit)

    @property
    def _latest(self) -> datetime | None:
        return self.run.created_at + _START_DELAY if self.run.created_at else None

    def select(self, listed: Sequence[RunPayload], event: str, commit: str | None = None) -> list[RunPayload]:
        """GitHub's filters use an index that can be stale, so each is applied again here."""
        run, queued, latest = self.run, event == "merge_group", self._latest
        return [
            each
            for each in listed
            if each.id != run.id
            and each.event == event
            and self.name == (queue_target(each) if queued else each.head_branch)
            and commit in (None, each.head_sha)
            and each.workflow_id in (None, run.workflow_id)
            and (each.head_repository is None or each.head_repository.full_name in (None, run.repository))
            and not (latest and each.created_at and each.created_at > latest)
        ]

    def runs_up_to(self, commit: str, runs: list[RunPayload]) -> BaseRuns:
        """Of these, the runs from that of the commit, or of its newest ancestor, backwards."""
        shas = [each.head_sha for each in runs]
        if commit in shas:
            return _sort_out(runs[shas.index(commit) :], commit)
        left = runs
        for _ in range(_MAX_COMPARISONS):
            if not left:
                break
            comparison = _compare(self.api, self.run.repository, commit, left[0].head_sha)
            if comparison.status in ("behind", "identical"):
                return _sort_out(left, left[0].head_sha)
            commit = comparison.merge_base_commit.sha if comparison.merge_base_commit else commit
            later = {each.sha for each in comparison.commits}
            left = [each for each in left[1:] if each.head_sha not in later]
        # The commit may be older than every run that was listed.
        return _sort_out(self.runs("push", commit)) if len(runs) >= self.size else BaseRuns()


def _sort_out(runs: Sequence[RunPayload], merged: str | None = None) -> BaseRuns:
    """A commit that failed in the merge queue never reached the branch, unless it is known to be `merged`."""
    on_branch = [
        run
        for run in runs
        if run.conclusion != "skipped"
        and (run.event != "merge_group" or run.conclusion == "success" or run.head_sha == merged)
    ]
    newer = list(takewhile(lambda run: run.conclusion not in _RAN_TO_ITS_END, on_branch))
    return BaseRuns(on_branch[len(newer) :], passed_over=newer)
