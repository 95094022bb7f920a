"""Counts a report's API requests, and refuses those past its limit. `app.plan` shares them out."""

import sys
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from bot.github.errors import OutOfRequests
from bot.text import count

_LEAST_RESERVE, _FULL_RESERVE = 6, 12


class Budget:
    def __init__(self, max_requests: int) -> None:
        self.used = 0
        self._max_requests = self._allowance = max_requests
        self._above_half = sys.maxsize  # Enterprise Server has no quota by default.
        self._cap = sys.maxsize
        self._lock = threading.Lock()

    @property
    def spare(self) -> int:
        """Requests left for reading, with enough kept back to post."""
        reserve = min(max(self._allowance // 3, _LEAST_RESERVE), _FULL_RESERVE)
        return max(min(self._allowance - reserve, self._cap) - self.used, 0)

    @property
    def left(self) -> int:
        """Requests left in all."""
        return self._max_requests - self.used

    @property
    def above_half(self) -> int:
        """Requests until only half of the hourly limit is left."""
        return max(self._above_half - self.used, 0)

    @contextmanager
    def limited(self, requests: int) -> Iterator[None]:
        """Within the block, at most this many requests are spare."""
        outer, self._cap = self._cap, min(self._cap, self.used + requests)
        try:
            yield
        finally:
            self._cap = outer

    def take(self, essential: bool) -> None:
        with self._lock:
            if not (self.left if essential else self.spare):
                raise self.exhausted()
            self.used += 1

    def exhausted(self) -> OutOfRequests:
        if self._allowance < self._max_requests:
            return OutOfRequests(
                "GitHub's hourly quota is low, and a report spends at most half of the rest."
            )
        return OutOfRequests(
            f"A report may make {count(self._max_requests, 'request')}: raise `max_requests`."
        )

    def observe(self, headers: Mapping[str, str]) -> None:
        limit, remaining = headers.get("x-ratelimit-limit", ""), headers.get("x-ratelimit-remaining", "")
        if remaining.isdecimal():
            with self._lock:
                # Requests in flight can only make this too high, so the lowest value is kept.
                without_us = int(remaining) + self.used
                self._allowance = min(self._allowance, without_us // 2)
                if limit.isdecimal():
                    self._above_half = min(self._above_half, without_us - int(limit) // 2)
