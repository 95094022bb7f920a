"""Catch2 and Boost.Test print an expected failure just like a real one, and count them only at the end."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, combinations, islice

_TELLING_NAME = r"(?i)known|expect|xfail|(?:may|should).?fail|bug|issue|todo|wip|broken|flaky"
_MOST_TRIES = 2_000


def likeliest_first(names: Sequence[str]) -> list[str]:
    """Where the counts fit several choices, this is a guess: a telling name wins, then a late one."""
    return sorted(names, key=lambda name: bool(re.search(_TELLING_NAME, name)))[::-1]


def adding_up(
    names: Sequence[str], failures: Mapping[str, int], expected: int, sizes: Iterable[int]
) -> Sequence[str]:
    """The first choice of test cases whose failed assertions number as many as were expected."""
    choices = islice(chain.from_iterable(combinations(names, size) for size in sizes), _MOST_TRIES)
    return next((choice for choice in choices if sum(map(failures.__getitem__, choice)) == expected), ())
