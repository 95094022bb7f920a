"""HTTP connections: who gets the token, and when a reply is too slow to wait for."""

import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import httpx

from bot import __version__
from bot.github.errors import Transient
from bot.text import clean_line

API_VERSION = "2022-11-28"
_LEAST_PROGRESS = 32 * 1024  # Bytes that must arrive within each period of silence.


class Transport:
    def __init__(self, token: str | None, silence: float) -> None:
        self._silence = silence
        self._api_headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": API_VERSION}
        if token:
            self._api_headers["Authorization"] = f"Bearer {token}"
        self._clients: dict[tuple[bool, bool], httpx.Client] = {}
        self._lock = threading.Lock()

    def close(self) -> None:
        with self._lock:
            for client in self._clients.values():
                client.close()

    def get(self, url: httpx.URL, to_api: bool, doing: str) -> httpx.Response:
        """A reply whose body is yet to be read. Redirects are the caller's business."""
        client = self._client(to_api, url.scheme == "https")
        with _network_faults(doing):
            return client.send(client.build_request("GET", url), stream=True)

    def body(self, response: httpx.Response, doing: str) -> Iterator[bytes]:
        """httpx times each read alone, so it would wait for ever on a slow drip."""
        waited, received = 0.0, 0
        with _network_faults(doing):
            asked = time.monotonic()
            for chunk in response.iter_bytes():
                waited, received = waited + time.monotonic() - asked, received + len(chunk)
                if received >= _LEAST_PROGRESS:
                    waited, received = 0.0, 0
                elif waited > self._silence:
                    raise httpx.ReadTimeout("the reply came too slowly")
                yield chunk
                asked = time.monotonic()

    def _client(self, to_api: bool, secure: bool) -> httpx.Client:
        with self._lock:
            if (to_api, secure) not in self._clients:
                headers = self._api_headers if to_api else {"Accept-Encoding": "identity"}
                self._clients[to_api, secure] = httpx.Client(
                    headers={"User-Agent": f"ci-verdict/{__version__}", **headers},
                    timeout=self._silence,
                    limits=httpx.Limits(max_connections=None, max_keepalive_connections=None),
                    verify=_trusted() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                )
            return self._clients[to_api, secure]


@cache
def _trusted() -> ssl.SSLContext:
    """Loading the certificates takes tens of milliseconds."""
    return httpx.create_ssl_context()


@contextmanager
def _network_faults(doing: str) -> Iterator[None]:
    try:
        yield
    except httpx.RequestError as error:
        cause = clean_line(str(error)).rstrip(".") or type(error).__name__
        fix = "Check the network and GITHUB_API_URL, or try again later."
        raise Transient(f"The connection to GitHub failed while {doing} ({cause}). {fix}") from None
