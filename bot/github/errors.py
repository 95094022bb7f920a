"""GitHub's refusals and faults, sorted by what can be done about them and put into words."""

import math
import time
from collections.abc import Mapping

import msgspec

from bot.errors import UserError
from bot.text import clean_line, shorten

_SET_A_TOKEN = "Set GITHUB_TOKEN, for example to the output of `gh auth token`."
_UNSTATED_WAIT = 60.0  # What GitHub asks for when a secondary limit names no time.


class GitHubError(UserError):
    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


class Denied(GitHubError):
    """403 or 404. GitHub answers 404 both for what is absent and for what the token may not see."""


class OutOfRequests(GitHubError):
    """The report has used up its requests, its share of the quota, or its time."""


class Transient(GitHubError):
    """Worth another try. `retry_after`, in seconds, marks a rate limit."""

    def __init__(self, message: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message, status)
        self.retry_after = retry_after


class _Explanation(msgspec.Struct):
    message: str = ""


def classify(
    status: int,
    headers: Mapping[str, str],
    body_text: str,
    doing: str,
    permission: str | None = None,
    anonymous: bool = False,
) -> GitHubError:
    """The error for a reply of the API. `doing` reads like "posting the comment"."""
    headers = {name.lower(): value for name, value in headers.items()}
    explanation = _explanation(body_text)
    what = f"GitHub answered {status}{f' ({explanation})' if explanation else ''} while {doing}."
    wait = _rate_limit_wait(status, headers, explanation)
    if wait is not None:
        fix = _SET_A_TOKEN if anonymous else f"Try again in {max(math.ceil(wait / 60), 1)} min."
        return Transient(f"GitHub's rate limit was reached while {doing}. {fix}", status, wait)
    if status >= 500 or status == 408:
        return Transient(f"{what} Try again later.", status)
    if status == 401:
        fix = _SET_A_TOKEN if anonymous else "The token is wrong or has expired: give a valid one."
        return GitHubError(f"{what} {fix}", status)
    if status in (403, 404):
        needed = f"the permission `{permission}`" if permission else "permission for this"
        fix = _SET_A_TOKEN if anonymous else f"The token needs {needed}."
        doubt = "Check that it exists. If so, it is hidden from this request. " if status == 404 else ""
        return Denied(f"{what} {doubt}{fix}", status)
    if status == 410:
        return GitHubError(f"GitHub answered 410 while {doing}: it has expired or was deleted.", status)
    return GitHubError(what, status)


def _explanation(body_text: str) -> str:
    try:
        return shorten(clean_line(msgspec.json.decode(body_text, type=_Explanation).message), 200)
    except msgspec.DecodeError:
        return ""


def _rate_limit_wait(status: int, headers: Mapping[str, str], explanation: str) -> float | None:
    if status not in (403, 429):
        return None
    if headers.get("retry-after", "").isdecimal():
        return float(headers["retry-after"])
    if headers.get("x-ratelimit-remaining") == "0" and headers.get("x-ratelimit-reset", "").isdecimal():
        return max(float(headers["x-ratelimit-reset"]) - time.time(), 0) + 1
    return _UNSTATED_WAIT if status == 429 or "rate limit" in explanation.lower() else None
