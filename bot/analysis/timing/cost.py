"""Billed minutes, and what they cost at list price."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from bot.model.run import Job
from bot.model.timing import Cost, RunnerCost

# USD a minute since January 2026. Other large runners are labelled by their owners, so a label tells no size.
_STANDARD_RUNNERS = {
    r"ubuntu-slim": 0.002,
    r"ubuntu-(latest|\d\d\.\d\d)": 0.006,
    r"ubuntu-(latest|\d\d\.\d\d)-arm": 0.005,
    r"windows-(latest|\d{4}|\d\d-arm)(-vs\d{4})?": 0.010,
    r"macos-(latest|\d\d(\.\d\d?)?)(-intel)?": 0.062,
}
_LARGER_RUNNERS = {r"macos-(latest|\d\d)-large": 0.077, r"macos-(latest|\d\d)-xlarge": 0.102}
_NO_LABEL = "unknown"


def estimate_cost(jobs: Sequence[Job], prices: Mapping[str, float], public: bool) -> Cost:
    minutes: dict[tuple[str, ...], list[int]] = defaultdict(list)
    for job in jobs:
        if job.seconds is not None:
            minutes[tuple(sorted(map(str.lower, job.labels)))].append(math.ceil(job.seconds / 60))
    if not minutes:
        return Cost()
    runners = {labels: _runner_cost(labels, billed, prices) for labels, billed in minutes.items()}
    priced = {labels: runner.usd for labels, runner in runners.items() if runner.usd is not None}
    return Cost(
        billed_minutes=sum(runner.minutes for runner in runners.values()),
        usd=round(sum(priced.values()), 6) if priced else None,
        unpriced_jobs=sum(runner.jobs for runner in runners.values() if runner.usd is None),
        free=public and bool(priced) and all(_list_price(labels, _STANDARD_RUNNERS) for labels in priced),
        by_runner=tuple(sorted(runners.values(), key=lambda runner: (-runner.minutes, runner.label))),
    )


def _runner_cost(labels: tuple[str, ...], minutes: list[int], prices: Mapping[str, float]) -> RunnerCost:
    own_prices = (price for label, price in prices.items() if label.lower() in labels)
    price = next(own_prices, _list_price(labels, _STANDARD_RUNNERS | _LARGER_RUNNERS))
    usd = None if price is None else round(price * sum(minutes), 6)
    return RunnerCost(", ".join(labels) or _NO_LABEL, len(minutes), sum(minutes), usd)


def _list_price(labels: tuple[str, ...], runners: Mapping[str, float]) -> float | None:
    """A job that asks for several labels runs on a machine of its owner's, whatever they are called."""
    if len(labels) != 1:
        return None
    return next((price for name, price in runners.items() if re.fullmatch(name, labels[0])), None)
