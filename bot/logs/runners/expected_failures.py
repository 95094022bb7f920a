"""Catch2 and Boost.Test print an expected failure just like a real one, and count them only at the end."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import chain, combinations, islice

_SUGGESTIVE_NAME = r"(?i)known|expect|xfail|(?:may|should).?fail|bug|issue|todo|wip|broken|flaky"
_MAX_TRIES = 2_000


def likeliest_first(names: Sequence[str]) -> list[str]:
    """A guess, for when the counts fit several choices: names that hint at a known bug, then late ones."""
    return sorted(names, key=lambda name: bool(re.search(_SUGGESTIVE_NAME, name)))[::-1]


def cases_adding_up_to(
    names: Sequence[str], failures: Mapping[str, int], expected: int, sizes: Iterable[int]
) -> Sequence[str]:
    """The first choice of test cases whose failed assertions number as many as were expected."""
    choices = islice(chain.from_iterable(combinations(names, size) for size in sizes), _MAX_TRIES)
    return next((choice for choice in choices if sum(map(failures.__getitem__, choice)) == expected), ())
