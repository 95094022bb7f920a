"""Tells which runner wrote a file, and names each test as that runner's console does."""

import sys
from collections.abc import Callable
from itertools import takewhile

from bot.text import clean_line, shorten

Attributes = dict[str, str]

_LONGEST_NAME = 2000
_CACHED_NAMES = 100_000


class Dialect(dict[tuple[str, str], str]):
    """Maps `classname` and `name` to the test's name. It remembers them, as every job has the same tests."""

    def __init__(self, runner: str, join: Callable[[str, str], str]) -> None:
        self.runner = runner
        self._join = join

    def __missing__(self, key: tuple[str, str]) -> str:
        name = sys.intern(shorten(clean_line(self._join(*key)), _LONGEST_NAME) or "(unnamed)")
        if len(self) < _CACHED_NAMES and len(key[0]) + len(key[1]) < _LONGEST_NAME:
            self[key] = name
        return name


def _alone(group: str, name: str) -> str:
    return name


def _dotted(group: str, name: str) -> str:
    return name if name == group or name.startswith(f"{group}.") else ".".join(filter(None, (group, name)))


def _boost_path(group: str, name: str) -> str:
    return f"{group.replace('.', '/')}/{name}" if group else name


def _pytest_id(group: str, name: str) -> str:
    if not group:  # A file that could not be collected.
        return name.replace(".", "/") + ".py"
    parts = group.split(".")
    classes = len(list(takewhile(lambda part: part[:1].isupper(), reversed(parts[1:]))))
    module = len(parts) - classes
    return "::".join(["/".join(parts[:module]) + ".py", *parts[module:], name])


def _lit_path(group: str, name: str) -> str:
    suite, _, folder = group.partition(".")
    return f"{suite} :: {name if folder == suite else f'{folder}/{name}'}"


JUNIT = Dialect("junit", _dotted)
BAZEL = Dialect("bazel", _alone)
BOOST = Dialect("boost", _boost_path)
CATCH2 = Dialect("catch2", _alone)
CTEST = Dialect("ctest", _alone)
DOCTEST = Dialect("doctest", _alone)
GTEST = Dialect("gtest", _dotted)
LIT = Dialect("lit", _lit_path)
PYTEST = Dialect("pytest", _pytest_id)


def dialect_of(root: Attributes, suite: Attributes, case: Attributes) -> Dialect:
    """By the first case and the elements around it."""
    name, group = case.get("name"), case.get("classname", "")
    if "doctest_version" in suite:
        return DOCTEST
    if suite.get("hostname") == "tbd":
        return CATCH2
    if root.get("name") == "AllTests" or case.get("result") in ("completed", "skipped", "suppressed"):
        return GTEST
    if suite.get("name") == "pytest" or root.get("name") == "pytest tests":
        return PYTEST
    if name == group and case.get("status") in ("run", "fail", "notrun", "disabled"):
        return CTEST
    if "duration" in case and name == suite.get("name"):
        return BAZEL
    if root is suite and "id" in suite and "assertions" in case:
        return BOOST
    if root.keys() == {"time"} and "errors" not in suite and group.startswith(f"{suite.get('name')}."):
        return LIT
    return JUNIT
