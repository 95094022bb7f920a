"""The one retry layer, and every duration that bounds it."""

import threading
import time
from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct, structs
from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_exponential, wait_random

from bot.github.errors import OutOfRequests, Transient

T = TypeVar("T")

ATTEMPTS = 4
ESSENTIAL_ATTEMPTS = 6


class Patience(Struct, frozen=True):
    """In seconds."""

    reading: float = 600  # For all reads of one report.
    posting: float = 240  # Kept back for essential requests, after that.
    archive: float = 120  # For the download of one run's log archive.
    silence: float = 15  # For a connection that sends nothing, or next to nothing.
    backoff: float = 0.25  # Before the first retry. It doubles each time.
    rate_limits: float = 90  # For all pauses together. Essential requests wait twice as long.
    poll: float = 1  # Before the first new look at unfinished jobs. It doubles too.
    asked_second: float = 1  # For each second that a rate limit asks us to wait.

    def scaled(self, factor: float) -> "Patience":
        return Patience(*(seconds * factor for seconds in structs.astuple(self)))


class Retrier:
    """Shared by all threads, so that a rate limit pauses every one of them."""

    def __init__(self, patience: Patience) -> None:
        self._patience = patience
        self._deadline = time.monotonic() + patience.reading
        self._paused_until = self._paused_for = self._no_reads_until = 0.0
        self._lock, self._stopped = threading.Lock(), threading.Event()

    def call(self, action: Callable[[], T], essential: bool, attempts: int | None = None) -> T:
        backoff = self._patience.backoff
        retrying = Retrying(
            retry=retry_if_exception_type(Transient),
            stop=stop_after_attempt(attempts or (ESSENTIAL_ATTEMPTS if essential else ATTEMPTS)),
            wait=wait_exponential(backoff) + wait_random(0, backoff),
            sleep=self._sleep,
            reraise=True,
        )
        return retrying(lambda: self._attempt(action, essential))

    def check_deadline(self, essential: bool) -> None:
        deadline = self._deadline + (self._patience.posting if essential else 0)
        if time.monotonic() > deadline or self._stopped.is_set():
            raise OutOfRequests(
                "GitHub answered too slowly, and the report ran out of time. Try again later."
            )

    def idle(self, seconds: float) -> None:
        """Wait for something other than GitHub's answer. It does not count against the deadline."""
        self._deadline += seconds
        self._sleep(seconds)

    def stop(self) -> None:
        self._stopped.set()

    def _sleep(self, seconds: float) -> None:
        self._stopped.wait(seconds)

    def _attempt(self, action: Callable[[], T], essential: bool) -> T:
        while (pause := self._paused_until - time.monotonic()) > 0 and not self._stopped.is_set():
            self._sleep(pause)
        self.check_deadline(essential)
        if not essential and time.monotonic() < self._no_reads_until:
            raise OutOfRequests("GitHub's rate limit was reached. Try again later.")
        try:
            return action()
        except Transient as error:
            if error.retry_after is not None and not self._pause(error.retry_after, essential):
                raise OutOfRequests(str(error), error.status) from None
            raise

    def _pause(self, asked: float, essential: bool) -> bool:
        """Hold all threads back for this long or, where that is too long, end the reading."""
        with self._lock:
            now = time.monotonic()
            until = now + asked * self._patience.asked_second
            added = max(until - max(self._paused_until, now), 0)
            if added and self._paused_for + added > self._patience.rate_limits * (2 if essential else 1):
                self._no_reads_until = max(self._no_reads_until, until)
                return False
            self._paused_until = max(self._paused_until, until)
            self._paused_for += added
            return True
