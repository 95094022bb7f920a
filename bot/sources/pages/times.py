"""The way that all pages write times."""

import re

_UNITS = {"d": 86_400, "h": 3600, "m": 60, "s": 1, "ms": 0.001}
_AMOUNT = r"\d[\d,]{0,8}(?:\.\d{1,9})?"
# Units descend, which keeps `5s 1m` two times. A dash stands for no time.
TIME = (
    rf"(?:(?=\d)(?>(?:{_AMOUNT}d ?)?)(?>(?:{_AMOUNT}h ?)?)(?>(?:{_AMOUNT}m(?!s) ?)?)(?>(?:{_AMOUNT}m?s)?)"
    r"(?:(?<=[dhms])(?!\S)|(?<=[dhm] ))|[-–—](?!\S))"
)
_PART = re.compile(rf"({_AMOUNT})(ms|[dhms])")


def seconds_of(time: str) -> float | None:
    parts = _PART.findall(time)
    return sum(float(amount.replace(",", "")) * _UNITS[unit] for amount, unit in parts) if parts else None
