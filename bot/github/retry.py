"""Retries, rate limits and deadlines."""

import math
import threading
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from msgspec import Struct, structs
from tenacity import Retrying, retry_if_exception_type, wait_exponential, wait_random

from bot.github.errors import OutOfRequests, Transient

T = TypeVar("T")

ATTEMPTS = 4
ESSENTIAL_ATTEMPTS = 6
SLOW_ATTEMPTS = 2  # Of those, how many may time out.
_LONGEST_POLL = 30  # Times the first pause.

_TOO_SLOW = "GitHub answered too slowly, and the report ran out of time. Try again later."
_LIMITED = "GitHub's rate limit was reached. Try again later."


class Timeouts(Struct, frozen=True):
    """In seconds."""

    reading: float = 600  # The deadline for all reads of one report.
    posting: float = 240  # How much later the deadline is for essential requests.
    archive: float = 120  # For the download of one run's log archive.
    reply: float = 12  # For a reply's headers and the start of its body. GitHub gives up after 10.
    backoff: float = 0.25  # Before the first retry. It doubles each time.
    lost_reading: float = 65  # The most that reads may lose to rate limits and timeouts, in all.
    lost_posting: float = 100  # The most that essential requests may lose to rate limits, in all.
    poll: float = 1  # Before unfinished jobs are listed again. It doubles each time.
    retry_after_unit: float = 1  # How long we wait for each second of a `Retry-After`.

    def polls(self, seconds: float) -> Iterator[tuple[float, bool]]:
        """Ever longer pauses until the time is up, each with whether it is the last."""
        deadline, pause = time.monotonic() + seconds, self.poll
        while (left := deadline - time.monotonic()) > 0:
            yield min(pause, left), left <= pause
            pause = min(pause * 2, self.poll * _LONGEST_POLL)

    def scaled(self, factor: float) -> "Timeouts":
        return Timeouts(*(seconds * factor for seconds in structs.astuple(self)))


class _TimeBudget:
    """Seconds that may be spent waiting. Waits that overlap, in several threads, count once."""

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

    def __init__(self, timeouts: Timeouts) -> None:
        self._timeouts = timeouts
        self._deadline = time.monotonic() + timeouts.reading
        self._read_delays = _TimeBudget(timeouts.lost_reading)
        self._essential_delays = _TimeBudget(timeouts.lost_posting)
        self._paused_until = self._no_reads_until = 0.0
        self._lock, self._stopped = threading.Lock(), threading.Event()

    def call(self, action: Callable[[], T], essential: bool, attempts: int | None = None) -> T:
        backoff, most = self._timeouts.backoff, attempts or (ESSENTIAL_ATTEMPTS if essential else ATTEMPTS)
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
                elif time.monotonic() - began >= self._timeouts.reply:
                    slow_attempts += 1
                    self._count_timeout(began, essential)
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
        deadline = self._deadline + (self._timeouts.posting if essential else 0)
        if time.monotonic() > deadline or self._stopped.is_set():
            raise OutOfRequests(_TOO_SLOW)

    def idle(self, seconds: float) -> None:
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

    def _count_timeout(self, since: float, essential: bool) -> None:
        with self._lock:
            if not essential and not self._read_delays.spend(since, time.monotonic()):
                self._no_reads_until = math.inf

    def _pause(self, asked: float, essential: bool) -> bool:
        """Pause all threads. If the pause is too long, refuse further reads and return False."""
        with self._lock:
            now = time.monotonic()
            until = now + asked * self._timeouts.retry_after_unit
            if (self._essential_delays if essential else self._read_delays).spend(now, until):
                self._paused_until = max(self._paused_until, until)
                return True
            self._no_reads_until = max(self._no_reads_until, until)
            return False
