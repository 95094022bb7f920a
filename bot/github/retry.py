"""The one retry layer, and every duration that bounds it."""

import math
import threading
import time
from collections.abc import Callable
from typing import TypeVar

from msgspec import Struct, structs
from tenacity import Retrying, retry_if_exception_type, wait_exponential, wait_random

from bot.github.errors import OutOfRequests, Transient

T = TypeVar("T")

ATTEMPTS = 4
ESSENTIAL_ATTEMPTS = 6
SLOW_ATTEMPTS = 2  # Of those, how many may end in a long wait for nothing.

_TOO_SLOW = "GitHub answered too slowly, and the report ran out of time. Try again later."
_LIMITED = "GitHub's rate limit was reached. Try again later."


class Patience(Struct, frozen=True):
    """In seconds."""

    reading: float = 600  # For all reads of one report.
    posting: float = 240  # Kept back for essential requests, after that.
    archive: float = 120  # For the download of one run's log archive.
    silence: float = 12  # For a connection that sends next to nothing. GitHub itself gives up after 10.
    backoff: float = 0.25  # Before the first retry. It doubles each time.
    setbacks: float = 65  # For all that rate limits and dead connections cost the reading.
    rate_limits: float = 100  # For all that rate limits cost the essential requests.
    poll: float = 1  # Before the first new look at unfinished jobs. It doubles too.
    asked_second: float = 1  # For each second that a rate limit asks us to wait.

    def scaled(self, factor: float) -> "Patience":
        return Patience(*(seconds * factor for seconds in structs.astuple(self)))


class _Allowance:
    """Time that may be lost. What several threads lose at once counts once."""

    def __init__(self, seconds: float) -> None:
        self._left, self._counted_to = seconds, 0.0

    def spend(self, start: float, end: float) -> bool:
        """False, and nothing is spent, if too little is left."""
        cost = max(end - max(start, self._counted_to), 0)
        if cost > self._left:
            return False
        self._left, self._counted_to = self._left - cost, max(self._counted_to, end)
        return True


class Retrier:
    """Shared by all threads, so that a rate limit pauses every one of them."""

    def __init__(self, patience: Patience) -> None:
        self._patience = patience
        self._deadline = time.monotonic() + patience.reading
        self._setbacks, self._essential_pauses = map(_Allowance, (patience.setbacks, patience.rate_limits))
        self._paused_until = self._no_reads_until = 0.0
        self._lock, self._stopped = threading.Lock(), threading.Event()

    def call(self, action: Callable[[], T], essential: bool, attempts: int | None = None) -> T:
        backoff, most = self._patience.backoff, attempts or (ESSENTIAL_ATTEMPTS if essential else ATTEMPTS)
        slow_attempts = 0

        def attempt() -> T:
            nonlocal slow_attempts
            self._wait_for_turn(essential)
            began = time.monotonic()
            try:
                return action()
            except Transient as error:
                if error.retry_after is not None:
                    if not self._pause(error.retry_after, essential):
                        raise OutOfRequests(str(error), error.status) from None
                elif time.monotonic() - began >= self._patience.silence:
                    slow_attempts += 1
                    self._lose_time(began, essential)
                raise

        retrying = Retrying(
            retry=retry_if_exception_type(Transient),
            stop=lambda state: state.attempt_number >= most or slow_attempts >= SLOW_ATTEMPTS,
            wait=wait_exponential(backoff) + wait_random(0, backoff),
            sleep=self._sleep,
            reraise=True,
        )
        return retrying(attempt)

    def check_deadline(self, essential: bool) -> None:
        deadline = self._deadline + (self._patience.posting if essential else 0)
        if time.monotonic() > deadline or self._stopped.is_set():
            raise OutOfRequests(_TOO_SLOW)

    def idle(self, seconds: float) -> None:
        """Wait for something other than GitHub's answer. It does not count against the deadline."""
        self._deadline += seconds
        self._sleep(seconds)

    def stop(self) -> None:
        self._stopped.set()

    def _sleep(self, seconds: float) -> None:
        self._stopped.wait(seconds)

    def _wait_for_turn(self, essential: bool) -> None:
        while (pause := self._paused_until - time.monotonic()) > 0 and not self._stopped.is_set():
            self._sleep(pause)
        self.check_deadline(essential)
        if not essential and time.monotonic() < self._no_reads_until:
            raise OutOfRequests(_TOO_SLOW if self._no_reads_until == math.inf else _LIMITED)

    def _lose_time(self, since: float, essential: bool) -> None:
        with self._lock:
            if not essential and not self._setbacks.spend(since, time.monotonic()):
                self._no_reads_until = math.inf

    def _pause(self, asked: float, essential: bool) -> bool:
        """Hold all threads back for this long or, where that is too long, end the reading."""
        with self._lock:
            now = time.monotonic()
            until = now + asked * self._patience.asked_second
            if (self._essential_pauses if essential else self._setbacks).spend(now, until):
                self._paused_until = max(self._paused_until, until)
                return True
            self._no_reads_until = max(self._no_reads_until, until)
            return False
