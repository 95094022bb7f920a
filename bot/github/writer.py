"""Writes to GitHub through PyGithub, within the same budget and retries as the reads."""

import json
import threading
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from typing import TypeVar

import requests
from github import Auth, Github, GithubException
from github.Repository import Repository

from bot import __version__
from bot.github.api import Api
from bot.github.errors import GitHubError, Transient, classify
from bot.github.transport import API_VERSION

T = TypeVar("T")


class Writer:
    def __init__(self, api: Api, repository: str) -> None:
        self.api, self.repository = api, repository

    def once(self, write: Callable[[Repository], T], doing: str, permission: str) -> T:
        """One request. After a `Transient` it may or may not have taken effect."""
        self.api.spend()
        try:
            return self._within_deadline(write)
        except GithubException as error:
            body = json.dumps(error.data) if isinstance(error.data, dict) else ""
            raise classify(error.status, error.headers or {}, body, doing, permission) from None
        except (requests.RequestException, TimeoutError, ValueError):
            raise Transient(f"The connection to GitHub failed while {doing}. Try again later.") from None
        except (AssertionError, RuntimeError):
            raise GitHubError(f"GitHub sent us elsewhere while {doing}. Check GITHUB_API_URL.") from None

    def create(
        self, write: Callable[[Repository], T], find: Callable[[], T | None], doing: str, permission: str
    ) -> T:
        """GitHub has no idempotency key, so before each new try we look whether the last took effect."""
        doubt: Transient | None = None

        def attempt() -> T:
            nonlocal doubt
            if doubt and (made := find()) is not None:
                return made
            try:
                return self.once(write, doing, permission)
            except Transient as error:
                doubt = error
                raise

        try:
            return self.api.retry(attempt, essential=True)
        except Transient:
            with suppress(GitHubError):
                if (made := find()) is not None:
                    return made
            raise

    def repeatable(self, write: Callable[[Repository], T], doing: str, permission: str) -> T:
        return self.api.retry(lambda: self.once(write, doing, permission), essential=True)

    def _within_deadline(self, write: Callable[[Repository], T]) -> T:
        """PyGithub times each read alone, so it would wait for ever on a slow drip."""
        result: Future[T] = Future()

        def work() -> None:
            try:
                with self._client() as client:
                    result.set_result(write(client.get_repo(self.repository)))
            except Exception as error:
                result.set_exception(error)

        threading.Thread(target=work, daemon=True).start()
        # Never so short that a write is given up while GitHub is still carrying it out.
        return result.result(timeout=max(4 * self.api.patience.silence, 2))

    def _client(self) -> Github:
        # Its own retries would repeat a POST, and its throttle only sleeps.
        return Github(
            auth=Auth.Token(self.api.token) if self.api.token else None,
            base_url=self.api.url,
            user_agent=f"ci-verdict/{__version__}",
            api_version=API_VERSION,
            timeout=max(round(2 * self.api.patience.silence), 1),
            lazy=True,
            retry=None,
            seconds_between_requests=None,
            seconds_between_writes=None,
        )
