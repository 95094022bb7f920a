"""Which requests go wrong, and how."""

import random
import re
import time
from collections import Counter
from dataclasses import dataclass
from enum import StrEnum, auto

from tests.fake_github.messages import Refusal, Reply, blob_error


class Fault(StrEnum):
    ERROR = auto()  # 502, and nothing was done.
    ERROR_AFTER = auto()  # 502 after the request took effect.
    RATE_LIMIT = auto()  # The hourly quota, which returns in a second.
    SECONDARY_LIMIT = auto()  # 429 with Retry-After.
    SECONDARY_LIMIT_BARE = auto()  # 403 with no hint of how long to wait.
    RESET = auto()
    RESET_AFTER = auto()
    STALL = auto()  # No answer until the client hangs up.
    DRIP = auto()  # The body comes a byte at a time.
    DRIP_HEADERS = auto()  # So do the headers.
    CUT = auto()  # The connection closes half way through the body.
    CUT_SILENTLY = auto()  # Half the body, with a Content-Length to match. GitHub does this to archives.
    EXPIRED_LINK = auto()  # Log host only.
    GONE = auto()  # 410


API_ONLY = (Fault.RATE_LIMIT, Fault.SECONDARY_LIMIT, Fault.SECONDARY_LIMIT_BARE)
SLOW_FAULTS = (Fault.STALL, Fault.DRIP, Fault.DRIP_HEADERS)
PASSING_FAULTS = tuple(fault for fault in Fault if fault not in (Fault.GONE, Fault.CUT_SILENTLY))
_SECONDARY = "You have exceeded a secondary rate limit. Please wait a few minutes before you try again."


def reply_in_place(fault):
    """The reply of a fault that keeps the request from taking effect, else None."""
    match fault:
        case Fault.ERROR | Fault.RESET | Fault.STALL | Fault.DRIP_HEADERS:
            return bad_gateway()
        case Fault.RATE_LIMIT:
            return quota_spent(time.time() + 1)
        case Fault.SECONDARY_LIMIT:
            return Refusal(429, _SECONDARY, {"Retry-After": "1"}).reply
        case Fault.SECONDARY_LIMIT_BARE:
            return Refusal(403, _SECONDARY).reply
        case Fault.EXPIRED_LINK:
            return blob_error(403, "AuthenticationFailed")
        case Fault.GONE:
            return Refusal(410, "Server Error").reply
    return None


def bad_gateway():
    return Reply(502, b"<html><title>Unicorn!</title></html>", {"Content-Type": "text/html"})


def quota_spent(reset):
    headers = {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": str(int(reset))}
    return Refusal(403, "API rate limit exceeded for installation.", headers).reply


@dataclass
class Rule:
    fault: Fault
    pattern: str
    times: int | None
    skip: int
    seen: int = 0

    def __call__(self, request):
        if not re.search(self.pattern, str(request)):
            return None
        self.seen += 1
        due = self.seen > self.skip and (self.times is None or self.seen <= self.skip + self.times)
        return self.fault if due else None


class Chance:
    """A request's luck depends on the seed and on how often it was made, not on the order of threads."""

    def __init__(self, rate, seed, faults):
        self.rate, self.seed, self.faults, self.seen = rate, seed, faults, Counter()

    def __call__(self, request):
        key = str(request) if request.host == "api" else request.path
        self.seen[key] += 1
        luck = random.Random(f"{self.seed} {key} {self.seen[key]}")
        unfit = (Fault.EXPIRED_LINK,) if request.host == "api" else API_ONLY
        faults = [fault for fault in self.faults if fault not in unfit]
        return luck.choice(faults) if faults and luck.random() < self.rate else None
