"""Downloads the workflow file that a run used, and those that it calls."""

import re
from base64 import b64decode
from collections import Counter
from urllib.parse import quote

from msgspec import Struct

from bot.github.api import Api, try_each
from bot.github.errors import Denied, GitHubError
from bot.github.payloads import RunPayload
from bot.model.run import MAX_WORKFLOW_FILES, PullRequest, Run

_THREADS = 10
_PATH = r"\.github/workflows/([^/\\@]+\.ya?ml)(?:@.*)?"
_CALLED = re.compile(rf"(\w[\w.-]*/(?!\.\.?/)[\w.-]+)/{_PATH}")


class _Content(Struct, frozen=True):
    content: str = ""
    encoding: str = "base64"  # It is "none" for a file over 1 MB, which then has no content.


def own_file_name(run: Run) -> str | None:
    """None for a workflow that has no file in the repository, such as CodeQL's default setup."""
    found = re.fullmatch(_PATH, run.workflow_path or "")
    return found[1] if found else None


def download_workflows(api: Api, run: Run, payload: RunPayload, pull: PullRequest | None) -> dict[str, str]:
    """As `Run.workflow_files` has them. A called file that cannot be had is left out."""
    own = own_file_name(run)
    if not (own and run.repository):
        return {}
    files = {own: _download_own(api, run, own, pull)}
    called = {
        (found[1], found[2]): each.sha
        for each in (payload.referenced_workflows or ())[: MAX_WORKFLOW_FILES - 1]
        if (found := _CALLED.fullmatch(each.path))
    }
    uses = Counter([own, *(name for _, name in called)])
    texts = try_each(lambda file: _download(api, *file, called[file]), list(called), _THREADS)
    for (repository, name), text in zip(called, texts, strict=True):
        if not isinstance(text, GitHubError):
            is_plain = repository == run.repository or uses[name] == 1
            files.setdefault(name if is_plain else f"{repository}/{name}", text)
    return files


def _download_own(api: Api, run: Run, name: str, pull: PullRequest | None) -> str:
    """A pull request's run takes the file from the test merge commit, unless it is `pull_request_target`."""
    repository = run.repository or ""
    if run.event == "pull_request_target":
        return _download(api, repository, name, None)
    if run.event == "pull_request" and not run.merge_sha and pull and pull.head_sha == run.head_sha:
        try:
            return _download(api, repository, name, f"refs/pull/{pull.number}/merge")
        except Denied as error:
            if error.status != 404:  # A pull request that is closed or has conflicts has no merge commit.
                raise
    return _download(api, repository, name, run.merge_sha or run.head_sha)


def _download(api: Api, repository: str, name: str, ref: str | None) -> str:
    path = f"/repos/{repository}/contents/.github/workflows/{quote(name)}"
    file = api.get(path, _Content, {"ref": ref} if ref else None)
    if file.encoding != "base64":
        raise GitHubError("It is larger than 1 MiB.")
    try:
        return b64decode(file.content).decode(errors="replace")
    except ValueError:
        raise GitHubError("GitHub's reply is not a file. Check GITHUB_API_URL.") from None
