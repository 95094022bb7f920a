"""Reads from GitHub's REST API, within one report's budget of requests and time."""

import re
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from typing import Self, TypeVar

import httpx
import msgspec

from bot.errors import UserError
from bot.github.budget import Budget
from bot.github.errors import GitHubError, Transient, classify
from bot.github.payloads import decode
from bot.github.retry import Patience, Retrier
from bot.github.transport import Transport
from bot.text import clean_line, keep_secret

T = TypeVar("T")
Params = Mapping[str, str | int]

PAGE_SIZE = 100
_MAX_REDIRECTS = 5
_PERMISSIONS = {"actions": "actions", "check-runs": "checks", "compare": "contents", "git": "contents"}


class Api:
    """Paths begin with `/repos/`. Essential requests may use the requests and time kept back for posting."""

    def __init__(
        self, api_url: str, token: str | None, max_requests: int, patience: Patience | None = None
    ) -> None:
        self.url, self.token = api_url.strip().rstrip("/"), (token or "").strip() or None
        keep_secret(self.token or "")
        if self.token and not re.fullmatch(r"[!-~]+", self.token):
            raise UserError("The token holds a space or another character that no token has. Copy it again.")
        self._origin = _origin(_parse_api_url(self.url))
        self.patience = patience or Patience()
        self.budget = Budget(max_requests)
        self.saw_a_move = False  # As of a repository that was renamed.
        self._retrier = Retrier(self.patience)
        self._transport = Transport(self.token, self.patience.silence)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._retrier.stop()
        self._transport.close()

    def spend(self) -> None:
        """Count a request that another client is about to make. Raises `OutOfRequests` if none is left."""
        self.budget.take(essential=True)

    def retry(self, action: Callable[[], T], essential: bool = False, attempts: int | None = None) -> T:
        """Call `action` until it raises no `Transient`, or the attempts or the time run out."""
        return self._retrier.call(action, essential, attempts)

    def idle(self, seconds: float) -> None:
        self._retrier.idle(seconds)

    def get(self, path: str, into: type[T], params: Params | None = None, essential: bool = False) -> T:
        return self.retry(lambda: self.get_once(path, into, params, essential)[0], essential)

    def pages(
        self, path: str, into: type[T], params: Params | None = None, essential: bool = False
    ) -> Iterator[T]:
        query: Params | None = {"per_page": PAGE_SIZE, **(params or {})}
        while query:
            page, query = self.retry(partial(self.get_once, path, into, query, essential), essential)
            yield page

    def get_once(
        self, path: str, into: type[T], params: Params | None, essential: bool
    ) -> tuple[T, Params | None]:
        """One try at a page. Also gives the query of the next; the rest of that link is never followed."""
        with self._open(path, params, essential, download=False) as (response, body):
            content = b"".join(body)
        following = response.links.get("next", {}).get("url")
        try:
            return decode(content, into), dict(httpx.URL(following).params) if following else None
        except msgspec.ValidationError as error:
            problem = f"GitHub's reply had an unknown shape while {_doing(path)}: {clean_line(str(error))}."
            raise GitHubError(f"{problem} Check GITHUB_API_URL.") from None
        except msgspec.DecodeError:
            problem = f"GitHub's reply was not whole JSON while {_doing(path)}."
            raise Transient(f"{problem} Check GITHUB_API_URL, or try again later.") from None

    def download_once(self, path: str, consume: Callable[[Iterator[bytes]], T]) -> T:
        """One try at the file behind a signed link."""
        with self._open(path, None, essential=False, download=True) as (_, body):
            return consume(body)

    @contextmanager
    def _open(
        self, path: str, params: Params | None, essential: bool, download: bool
    ) -> Iterator[tuple[httpx.Response, Iterator[bytes]]]:
        url, to_api, doing = httpx.URL(f"{self.url}/{path.lstrip('/')}", params=params), True, _doing(path)
        for _ in range(_MAX_REDIRECTS):
            if to_api:
                self.budget.take(essential)
            with self._transport.get(url, to_api, doing) as response:
                body = self._in_time(self._transport.body(response, doing), essential)
                if not (response.is_success or response.next_request):
                    raise self._refusal(response, body, path, to_api)
                if to_api:
                    self.budget.observe(response.headers)
                if not response.next_request:
                    yield response, body
                    return
                b"".join(body)  # Only a connection that was read to the end can be used again.
            url = response.next_request.url
            self.saw_a_move |= response.status_code == 301
            # A signed link gets no token even on the API's own host, where Enterprise Server may put it.
            to_api &= _origin(url) == self._origin and not (download and response.status_code == 302)
        raise GitHubError(f"GitHub kept redirecting while {doing}. Check GITHUB_API_URL.")

    def _in_time(self, body: Iterator[bytes], essential: bool) -> Iterator[bytes]:
        for chunk in body:
            self._retrier.check_deadline(essential)
            yield chunk

    def _refusal(
        self, response: httpx.Response, body: Iterator[bytes], path: str, from_api: bool
    ) -> GitHubError:
        status = response.status_code
        if not from_api:
            # Anything but a missing file, such as an expired link, may pass with a new link.
            kind = GitHubError if status in (404, 410) else Transient
            return kind(f"GitHub's file storage answered {status} while {_doing(path)}.", status)
        area = path.lstrip("/").split("/")[3:4]
        permission = f"{_PERMISSIONS.get(''.join(area), 'pull-requests')}: read"
        text = b"".join(body).decode(errors="replace")
        return classify(status, response.headers, text, _doing(path), permission, anonymous=not self.token)


def _parse_api_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        url.host.encode("idna")
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise UserError(f"GITHUB_API_URL is `{clean_line(text)}`. Give a URL like https://api.github.com.")
    return url


def _origin(url: httpx.URL) -> tuple[str, str, int | None]:
    return url.scheme, url.host, url.port


def _doing(path: str) -> str:
    return f"reading `{path.lstrip('/').removeprefix('repos/')}`"
