"""HTTP connections: who gets the token, and when a reply is too slow to wait for."""

import ssl
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from urllib.request import getproxies, proxy_bypass

import httpcore
import httpx

from bot import __version__
from bot.errors import UserError
from bot.github.errors import Transient
from bot.text import clean_line

API_VERSION = "2022-11-28"
LEAST_PROGRESS = 128 * 1024  # Bytes that must arrive within each period of silence.

# httpx has no setting for this. Its 64 KiB cost a tenth more CPU when logs come one by one.
httpcore.HTTP11Connection.READ_NUM_BYTES = 256 * 1024


class Transport:
    def __init__(self, token: str | None, silence: float) -> None:
        self._silence = silence
        self._api_headers = {"Accept": "application/vnd.github+json", "X-GitHub-Api-Version": API_VERSION}
        if token:
            self._api_headers["Authorization"] = f"Bearer {token}"
        # A client serves one request at a time: httpx's own pool takes quadratic time under many threads.
        self._idle: dict[tuple[bool, str, str | None], list[httpx.Client]] = {}
        self._clients: list[httpx.Client] = []
        self._awaiting_headers: dict[httpx.Client, float] = {}
        self._lock, self._closed = threading.Lock(), threading.Event()
        threading.Thread(target=self._hang_up_on_slow_headers, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        for client in self._clients:
            client.close()

    @contextmanager
    def get(self, url: httpx.URL, to_api: bool, doing: str) -> Iterator[httpx.Response]:
        """A reply whose body is yet to be read. Redirects are the caller's business."""
        with self._lock:
            kind = to_api, url.scheme, _proxy_for(url)
            idle = self._idle.setdefault(kind, [])
            client = idle.pop() if idle else self._new_client(*kind)
            self._awaiting_headers[client] = time.monotonic()
        try:
            with _network_faults(doing), client.stream("GET", url) as response:
                self._stop_watching(client)
                yield response
        except RuntimeError:
            if not client.is_closed:
                raise
            # On a busy machine, the hang-up can come before the request has even left.
            raise Transient(
                f"The connection to GitHub was too slow while {doing}. Try again later."
            ) from None
        finally:
            self._stop_watching(client)
            if not client.is_closed:
                idle.append(client)

    def body(self, response: httpx.Response, doing: str) -> Iterator[bytes]:
        """httpx times each read alone, so it would wait for ever on a slow drip."""
        waited, received = 0.0, 0
        with _network_faults(doing):
            asked = time.monotonic()
            for chunk in response.iter_bytes():
                waited, received = waited + time.monotonic() - asked, received + len(chunk)
                if received >= LEAST_PROGRESS:
                    waited, received = 0.0, 0
                elif waited > self._silence:
                    raise httpx.ReadTimeout("the reply came too slowly")
                yield chunk
                asked = time.monotonic()

    def _stop_watching(self, client: httpx.Client) -> None:
        with self._lock:
            self._awaiting_headers.pop(client, None)

    def _hang_up_on_slow_headers(self) -> None:
        """Headers can drip too, and httpx gives no control back until it has them all."""
        while not self._closed.wait(self._silence / 8):
            with self._lock:
                for client, since in self._awaiting_headers.items():
                    if time.monotonic() - since > self._silence:
                        client.close()

    def _new_client(self, to_api: bool, scheme: str, proxy: str | None) -> httpx.Client:
        headers = self._api_headers if to_api else {"Accept-Encoding": "identity"}
        headers = {"User-Agent": f"ci-verdict/{__version__}", **headers}
        try:
            client = httpx.Client(
                headers=headers, timeout=self._silence, verify=_tls(scheme), proxy=proxy, trust_env=False
            )
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            problem = f"No connection can be set up ({clean_line(str(error))})."
            raise UserError(f"{problem} Check SSL_CERT_FILE and the proxy variables.") from None
        self._clients.append(client)
        return client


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


@contextmanager
def _network_faults(doing: str) -> Iterator[None]:
    try:
        yield
    except httpx.RequestError as error:
        cause = clean_line(str(error)).rstrip(".") or type(error).__name__
        fix = "Check the network and GITHUB_API_URL, or try again later."
        raise Transient(f"The connection to GitHub failed while {doing} ({cause}). {fix}") from None
