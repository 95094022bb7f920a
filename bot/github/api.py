"""The client for GitHub's REST API, within one report's budget of requests and time."""

import logging
import re
import ssl
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from functools import cache, partial
from typing import Self, TypeVar
from urllib.request import getproxies, proxy_bypass

import httpx
import msgspec

from bot import __version__
from bot.errors import UserError
from bot.github.budget import Budget
from bot.github.errors import GitHubError, Transient, classify
from bot.github.payloads import decode
from bot.github.retry import Retrier, Timeouts
from bot.text import clean_line, keep_secret

T = TypeVar("T")
Item = TypeVar("Item")
Params = Mapping[str, str | int]
_Origin = tuple[str, str, int | None]

API_VERSION = "2022-11-28"
USER_AGENT = f"ci-verdict/{__version__}"
PAGE_SIZE = 100

_BYTES_PER_TIMEOUT = 128 * 1024  # The least that must arrive within `Timeouts.reply`.
_LATER_BLOCKS = 8  # Blocks after the first are this many times as large, and get as much longer.
_MAX_REDIRECTS = 5
_MAX_WORKERS = 256  # They start on demand. A reply that drips keeps its worker until the client closes.
_PERMISSIONS = {
    "actions": "actions",
    "check-runs": "checks",
    "compare": "contents",
    "git": "contents",
    "contents": "contents",
}

logger = logging.getLogger(__name__)


class Api:
    """Paths begin with `/repos/`. Essential requests may use the requests and time kept back for posting."""

    def __init__(
        self, api_url: str, token: str | None, max_requests: int, timeouts: Timeouts | None = None
    ) -> None:
        self.url, self.token = api_url.strip().rstrip("/"), (token or "").strip() or None
        keep_secret(self.token or "")
        if self.token and not re.fullmatch(r"[!-~]+", self.token):
            raise UserError("The token holds a space or another character that no token has. Copy it again.")
        self._origin = _origin(_parse_api_url(self.url))
        self.timeouts = timeouts or Timeouts()
        self.budget = Budget(max_requests)
        self.saw_a_move = False  # The repository was renamed or transferred.
        self._retrier = Retrier(self.timeouts)
        self._api_headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": API_VERSION}
        if self.token:
            self._api_headers["Authorization"] = f"Bearer {self.token}"
        self._clients: list[httpx.Client] = []
        self._idle: dict[_Origin, list[httpx.Client]] = defaultdict(list)
        self._lock = threading.Lock()
        self._workers = ThreadPoolExecutor(_MAX_WORKERS)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._retrier.stop()
        self._workers.shutdown(wait=False, cancel_futures=True)
        for client in list(self._clients):
            client.close()

    def spend(self) -> None:
        """Count a request that PyGithub is about to make. Raises `OutOfRequests` if none is left."""
        self.budget.take(essential=True)

    def retry(self, action: Callable[[], T], essential: bool = False, attempts: int | None = None) -> T:
        """Call `action` until it raises no `Transient`, or the attempts or the time run out."""
        return self._retrier.call(action, essential, attempts)

    def idle(self, seconds: float) -> None:
        """Sleep. The time does not count against the deadline."""
        self._retrier.idle(seconds)

    def within(self, seconds: float, call: Callable[[], T]) -> T:
        """Raises `TimeoutError`. HTTP libraries time each read alone, so a slow drip never trips theirs."""
        future = self._workers.submit(call)
        try:
            return future.result(seconds)
        finally:
            future.cancel()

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
        """One try at a page. Also returns the next page's query. The rest of that link is ignored."""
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
        """Follows redirects. Only the API's own origin gets the token."""
        url, to_api, doing = httpx.URL(f"{self.url}/{path.lstrip('/')}", params=params), True, _doing(path)
        for _ in range(_MAX_REDIRECTS):
            if to_api:
                self.budget.take(essential)
            with self._send(url, to_api, essential, doing) as (response, body):
                # The target of a redirect may be signed, so only the path that was asked for is logged.
                host = "API" if to_api else "storage"
                logger.debug("GET %s %s: %s from the %s", path, params or "", response.status_code, host)
                if not (response.is_success or response.next_request):
                    raise self._refusal(response, body, path, to_api)
                if to_api:
                    self.budget.observe(response.headers)
                if not response.next_request:
                    yield response, body
                    return
            url = response.next_request.url
            self.saw_a_move |= response.status_code == 301
            # A signed link gets no token even on the API's own host, where Enterprise Server may put it.
            to_api &= _origin(url) == self._origin and not (download and response.status_code == 302)
        raise GitHubError(f"GitHub kept redirecting while {doing}. Check GITHUB_API_URL.")

    @contextmanager
    def _send(
        self, url: httpx.URL, to_api: bool, essential: bool, doing: str
    ) -> Iterator[tuple[httpx.Response, Iterator[bytes]]]:
        """The reply, and its body in blocks. Most replies are one block, which comes with the headers."""
        headers = self._api_headers if to_api else {"Accept-Encoding": "identity"}

        def start() -> tuple[httpx.Response, Iterator[bytes], bytes]:
            response = client.send(client.build_request("GET", url, headers=headers), stream=True)
            chunks = response.iter_bytes()
            return response, chunks, _read_block(chunks, 1)

        def blocks(block: bytes) -> Iterator[bytes]:
            while block:
                self._retrier.check_deadline(essential)
                yield block
                read = partial(_read_block, chunks, _LATER_BLOCKS)
                block = b"" if response.is_closed else self._receive(read, doing, _LATER_BLOCKS)

        with self._borrow_client(url) as client:
            response, chunks, first = self._receive(start, doing)
            with closing(response):
                yield response, blocks(first)

    @contextmanager
    def _borrow_client(self, url: httpx.URL) -> Iterator[httpx.Client]:
        """A shared client would look at every pair of its connections for each request."""
        with self._lock:
            if not (idle := self._idle[_origin(url)]):
                self._clients.append(_new_client(url, self.timeouts.reply))
                idle.append(self._clients[-1])
            client = idle.pop()
        try:
            yield client
        finally:
            idle.append(client)

    def _receive(self, call: Callable[[], T], doing: str, scale: int = 1) -> T:
        try:
            return self.within(scale * self.timeouts.reply, call)
        except (httpx.RequestError, TimeoutError) as error:
            cause = clean_line(str(error)).rstrip(".") or type(error).__name__
            fix = "Check the network and GITHUB_API_URL, or try again later."
            raise Transient(f"The connection to GitHub failed while {doing} ({cause}). {fix}") from None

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


def try_each(action: Callable[[Item], T], items: Sequence[Item], threads: int) -> list[T | GitHubError]:
    """Runs `action` on the items in parallel. Returns each one's result or error, in order."""

    def attempt(item: Item) -> T | GitHubError:
        try:
            return action(item)
        except GitHubError as error:
            # Its traceback would keep a download's buffers alive.
            error.__context__ = None
            return error.with_traceback(None)

    if len(items) <= 1:
        return list(map(attempt, items))
    pool = ThreadPoolExecutor(threads)
    try:
        return list(pool.map(attempt, items))
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _read_block(chunks: Iterator[bytes], scale: int) -> bytes:
    parts, size = [], 0
    while size < scale * _BYTES_PER_TIMEOUT and (chunk := next(chunks, b"")):
        parts.append(chunk)
        size += len(chunk)
    return b"".join(parts)


def _new_client(url: httpx.URL, timeout: float) -> httpx.Client:
    try:
        return httpx.Client(
            headers={"User-Agent": USER_AGENT},
            timeout=timeout,
            limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
            verify=_tls(url.scheme),
            proxy=_proxy_for(url),
            trust_env=False,
        )
    except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
        problem = f"No connection can be set up ({clean_line(str(error))})."
        raise UserError(f"{problem} Check SSL_CERT_FILE and the proxy variables.") from None


def _proxy_for(url: httpx.URL) -> str | None:
    """httpx's own reading of NO_PROXY fails on an IPv6 range."""
    proxies = getproxies()
    proxy = proxies.get(url.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(url.netloc.decode()):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


@cache
def _tls(scheme: str) -> ssl.SSLContext:
    """Loading the certificates takes tens of milliseconds, and plain HTTP needs none."""
    return httpx.create_ssl_context() if scheme == "https" else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)


def _parse_api_url(text: str) -> httpx.URL:
    try:
        url = httpx.URL(text)
        url.host.encode("idna")
    except (httpx.InvalidURL, UnicodeError):
        url = httpx.URL()
    if url.scheme not in ("http", "https") or not url.host:
        raise UserError(f"GITHUB_API_URL is `{clean_line(text)}`. Give a URL like https://api.github.com.")
    return url


def _origin(url: httpx.URL) -> _Origin:
    return url.scheme, url.host, url.port


def _doing(path: str) -> str:
    return f"reading `{path.lstrip('/').removeprefix('repos/')}`"
