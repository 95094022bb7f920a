"""Matches what pytest says of a failure in three places: its report, the short summary and a stack dump."""

import re
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate
from typing import NamedTuple

from bot.logs.invocation import Span
from bot.logs.printed import test_name

_PHASE = r"ERROR (?:at (setup|teardown) of|(collect)ing) "


class Report(NamedTuple):
    """One titled part of the FAILURES or ERRORS section."""

    title: str
    span: Span
    file: str | None  # Of its outermost frame.
    output: Sequence[str]

    @property
    def phase(self) -> str:
        found = re.match(_PHASE, self.title)
        if found:
            return found[1] or found[2]
        return "call" if without_subtest(self.headline) == self.headline else "subtest"

    @property
    def headline(self) -> str:
        return re.sub(rf"^(?:{_PHASE}|\[doctest\] )", "", self.title)


def split_entry(entry: str) -> tuple[str, str]:
    """A short summary's `id - message`. Parameters may hold ` - ` too, inside their brackets."""
    parts = entry.split(" - ")
    depths = accumulate(part.count("[") - part.count("]") for part in parts)
    cut = next((index for index, depth in enumerate(depths, 1) if depth == 0), 1)
    return test_name(" - ".join(parts[:cut])), " - ".join(parts[cut:])


def owners(reports: Iterable[Report], failed: Iterable[str]) -> Iterator[tuple[Report, str | None]]:
    """Each report with its test. A title lacks the file, so tests that share one are taken in order."""
    by_headline: dict[str, deque[str]] = defaultdict(deque)
    for name in failed:
        by_headline[_headline(name)].append(name)
    for report in reports:
        title = report.headline
        names = by_headline[title] or by_headline[without_subtest(title)]
        yield report, names[0] if names else None
        names.rotate(-1)


def rebuilt_id(report: Report) -> str:
    """For a run whose `-r` flags leave failures out of the short summary."""
    if report.phase == "collect" or not report.file:
        return test_name(report.headline)
    path, bracket, parameters = without_subtest(report.headline).partition("[")
    return test_name(f"{report.file}::{path.replace('.', '::')}{bracket}{parameters}")


def without_subtest(headline: str) -> str:
    """`test_a [label] (i=1)` is a subtest of `test_a`."""
    return re.sub(r"^([^\s\[]++(?:\[.{0,500}?\])?) [(\[].*", r"\1", headline)


def _headline(name: str) -> str:
    path, bracket, parameters = (name.partition("::")[2] or name).partition("[")
    return path.replace("::", ".") + bracket + parameters
