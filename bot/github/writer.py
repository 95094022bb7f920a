"""Writes to GitHub through PyGithub, within the same budget and retries as the reads."""

import itertools
import json
import logging
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import requests
from github import Auth, Github, GithubException
from github.CheckRun import CheckRun
from github.CommitStatus import CommitStatus
from github.IssueComment import IssueComment
from github.Repository import Repository

from bot.github.api import API_VERSION, USER_AGENT, Api
from bot.github.errors import GitHubError, Transient, classify

T = TypeVar("T")

logger = logging.getLogger(__name__)


class _Redirected(Exception):
    pass


def made_id(made: CheckRun | CommitStatus | IssueComment) -> int:
    """PyGithub takes a 302 or 307 for success, and makes an empty object of it."""
    if not made.id:
        raise _Redirected
    return made.id


class Writer:
    def __init__(self, api: Api, repository: str) -> None:
        self.api, self.repository = api, repository
        # Long enough that no write is given up while GitHub is still carrying it out.
        self._timeout = max(round(2 * api.timeouts.reply), 2)

    def once(self, write: Callable[[Repository], T], doing: str, permission: str) -> T:
        """One request. After a `Transient` it may or may not have taken effect."""

        def send() -> T:
            with self._client() as client:
                return write(client.get_repo(self.repository))

        self.api.spend()
        logger.debug("%s", doing.capitalize())
        try:
            return self.api.within(self._timeout, send)
        except GithubException as error:
            body = json.dumps(error.data) if isinstance(error.data, dict) else ""
            raise classify(error.status, error.headers or {}, body, doing, permission) from None
        except (requests.RequestException, TimeoutError, ValueError):
            raise Transient(f"The connection to GitHub failed while {doing}. Try again later.") from None
        except (AssertionError, RuntimeError, _Redirected):
            raise GitHubError(f"GitHub sent us elsewhere while {doing}. Check GITHUB_API_URL.") from None

    def create(
        self, write: Callable[[Repository], T], find: Callable[[], T | None], doing: str, permission: str
    ) -> T:
        """GitHub has no idempotency key, so before each new try we look whether the last took effect."""
        last: Transient | None = None

        def made() -> T | None:
            try:
                return find() if last else None
            except GitHubError:
                if last and last.retry_after is None:  # Only a rate limit is sure to have made nothing.
                    raise GitHubError(str(last), last.status) from None
                return None

        def attempt() -> T:
            nonlocal last
            try:
                return made() or self.once(write, doing, permission)
            except Transient as error:
                last = error
                raise

        try:
            return self.api.retry(attempt, essential=True)
        except Transient:
            if found := made():
                return found
            raise

    def repeatable(
        self,
        write: Callable[[Repository], T],
        doing: str,
        permission: str,
        recheck: Callable[[], object] = lambda: None,
    ) -> T:
        """A new try may come a minute later. `recheck` comes before it, and raises if it is out of date."""
        tries = itertools.count()

        def attempt() -> T:
            if next(tries):
                with suppress(GitHubError):
                    recheck()
            return self.once(write, doing, permission)

        return self.api.retry(attempt, essential=True)

    def _client(self) -> Github:
        # Its own retries would repeat a POST, and its throttle only sleeps.
        return Github(
            auth=Auth.Token(self.api.token) if self.api.token else None,
            base_url=self.api.url,
            user_agent=USER_AGENT,
            api_version=API_VERSION,
            timeout=self._timeout,
            lazy=True,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        )
