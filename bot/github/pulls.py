"""Finds the pull request that a run tested, and its changed files."""

import itertools
import re
from collections.abc import Iterable

from msgspec import structs

from bot.github.api import PAGE_SIZE, Api
from bot.github.convert import to_pull
from bot.github.errors import Denied
from bot.github.payloads import FilePayload, PullPayload, RepositoryPayload, RunPayload
from bot.model.run import PullRequest, Run
from bot.text import clean_line

_MERGE_QUEUE = re.compile(r"gh-readonly-queue/(?P<base>.+)/pr-(?P<number>\d{1,10})-(?P<sha>[0-9a-f]{7,64})$")
_MIRROR = re.compile(r"(?P<prefix>.+)/(?P<number>\d{1,10})")
_MAX_FILE_PAGES = 30  # GitHub lists no more.


def get_pull(api: Api, repository: str, number: int) -> PullRequest:
    return to_pull(_get(api, repository, number))


def find_pull(api: Api, repository: str, run: RunPayload) -> PullRequest | None:
    """Its `head_sha` differs from the run's when the pull request has moved on since."""
    if run.event == "merge_group":
        return _queued(run)
    listed = _choose(run, run.pull_requests or ())
    if (run.event or "").startswith("pull_request"):
        return listed or _choose(run, _by_head_branch(api, repository, run))
    if run.event == "push":
        return listed or _mirrored(api, repository, run) or _choose(run, _of_commit(api, repository, run))
    return listed if listed and listed.head_sha == run.head_sha else None


def head_commit(api: Api, run: Run, pull: PullRequest) -> str | None:
    """The commit for the check: the head, also where the run names the test merge commit."""
    if run.repository and (run.event or "").startswith("pull_request") and run.head_sha != pull.head_sha:
        now = _get(api, run.repository, pull.number)
        if now.merge_commit_sha == run.head_sha:
            return to_pull(now).head_sha
    return run.head_sha


def get_merge_commit(api: Api, repository: str, number: int) -> str | None:
    """GitHub makes it anew when either branch moves, so it may be later than the one that a run tested."""
    return api.get(f"/repos/{repository}/pulls/{number}", PullPayload).merge_commit_sha


def with_changed_files(api: Api, repository: str, pull: PullRequest, max_requests: int) -> PullRequest:
    """They stay unknown unless all can be listed."""
    affordable = min(max_requests, _MAX_FILE_PAGES)
    pages = itertools.islice(
        api.pages(f"/repos/{repository}/pulls/{pull.number}/files", list[FilePayload]), affordable
    )
    files = [file for page in pages for file in page]
    if len(files) >= affordable * PAGE_SIZE:
        return pull
    patches = {clean_line(file.filename): file.patch or "" for file in files}
    return structs.replace(pull, changed_files=frozenset(patches), patches=patches)


def queue_target(run: RunPayload) -> str | None:
    """The branch that a run of the merge queue would merge into."""
    queued = _queued(run)
    return queued.base_branch if queued else None


def _get(api: Api, repository: str, number: int) -> PullPayload:
    return api.get(f"/repos/{repository}/pulls/{number}", PullPayload, essential=True)


def _queued(run: RunPayload) -> PullRequest | None:
    """The queue's commit counts as the pull request's head, so the run is never stale."""
    found = _MERGE_QUEUE.search(run.head_branch or "")
    if not found or not run.head_sha:
        return None
    return PullRequest(int(found["number"]), run.head_sha, clean_line(found["base"]), found["sha"])


def _mirrored(api: Api, repository: str, run: RunPayload) -> PullRequest | None:
    """Bots copy a fork's commits to a branch named after its pull request, to run them on trusted runners."""
    found = _MIRROR.fullmatch(run.head_branch or "")
    if not found:
        return None
    try:
        pull = _get(api, repository, int(found["number"]))
    except Denied as error:
        if error.status == 404:
            return None
        raise
    # A name like release/12 is no mirror, so other prefixes need the commit as proof.
    is_mirror = found["prefix"] == "pull-request" or pull.head.sha == run.head_sha
    return to_pull(pull) if is_mirror and pull.state == "open" else None


def _by_head_branch(api: Api, repository: str, run: RunPayload) -> list[PullPayload]:
    """A run from a fork lists no pull request. If the fork is gone, only the commit can tell."""
    params = {"state": "open", "sort": "updated", "direction": "desc", "per_page": str(PAGE_SIZE)}
    if run.head_repository and run.head_repository.full_name:
        params["head"] = f"{run.head_repository.full_name.partition('/')[0]}:{run.head_branch}"
    return api.get(f"/repos/{repository}/pulls", list[PullPayload], params, essential=True)


def _of_commit(api: Api, repository: str, run: RunPayload) -> list[PullPayload]:
    return api.get(f"/repos/{repository}/commits/{run.head_sha}/pulls", list[PullPayload], essential=True)


def _choose(run: RunPayload, pulls: Iterable[PullPayload]) -> PullRequest | None:
    def is_of_run(pull: PullPayload) -> bool:
        if pull.state != "open" or _is_same(pull.base.repo, run.repository) is False:
            return False
        if run.event == "push" and pull.base.ref == run.head_branch:
            return False  # The push merged it.
        if (same_repository := _is_same(pull.head.repo, run.head_repository)) is None:
            return pull.head.sha == run.head_sha
        return same_repository and (pull.head.ref == run.head_branch or pull.head.sha == run.head_sha)

    def fit(pull: PullPayload) -> tuple[bool, bool]:
        return pull.head.ref == run.head_branch, pull.head.sha == run.head_sha

    best = max(filter(is_of_run, pulls), key=fit, default=None)
    return to_pull(best) if best else None


def _is_same(one: RepositoryPayload | None, other: RepositoryPayload | None) -> bool | None:
    """None where GitHub does not say."""
    if one and other and one.id and other.id:
        return one.id == other.id
    return one.full_name == other.full_name if one and other and one.full_name and other.full_name else None
