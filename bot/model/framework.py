"""What the analysis and the outputs know about a test runner. Each runner's module defines its own."""

import re
from collections.abc import Callable, Mapping
from enum import StrEnum
from functools import lru_cache

from msgspec import Struct, field

# Stands for the path of a test program, which frameworks that are linked into it never print.
TEST_PROGRAM = "./TEST_PROGRAM"

# With a type's index, or with a value after the name.
_PARAMETERISED = re.compile(r"(?:\w++/)*(\w++)/\d++\.(\w++)|(?>(?:\w++/)*)(\w++)\.(\w++)/.*")


class Symptom(StrEnum):
    """How a test failed, by its runner's status."""

    FAILED = "failed"
    TIMED_OUT = "timed-out"
    CRASHED = "crashed"
    NOT_BUILT = "not-built"


def usual_suite(name: str) -> str | None:
    """For `Suite.Case` and `scope::case`: `DFT/RT/Sizes/Compute.InPlace/8` is in `Compute`."""
    if "::" in (plain := name.partition("[")[0].partition("<")[0]):
        return plain.rpartition("::")[0] or None
    head, dot, _ = plain.partition(".")
    return _innermost_suite(head) if dot and " " not in head else None


@lru_cache(maxsize=4096)
def _innermost_suite(head: str) -> str | None:
    """An instantiation stands before the suite, and a type's index after it."""
    return next((part for part in reversed(head.split("/")) if not part.isdigit()), None) or None


@lru_cache(maxsize=4096)
def usual_family(name: str) -> str:
    """The name without its parameters: `Sizes/Compute.InPlace/8` is a case of `Compute.InPlace`."""
    plain = name.partition("[")[0].partition("<")[0].rstrip(" /") or name
    if case := _PARAMETERISED.fullmatch(plain):
        return f"{case[1] or case[3]}.{case[2] or case[4]}"
    return plain


def same_name(name: str) -> str:
    return name


def _no_command(name: str) -> list[str] | None:
    return None


class Framework(Struct, frozen=True, eq=False):
    """There is one for each runner, so they compare by identity."""

    name: str
    # The suite that a test's name shows, if any.
    suite_of: Callable[[str], str | None] = usual_suite
    # A test's name without its parameters.
    family_of: Callable[[str], str] = usual_family
    # The words of a command that runs this one test from the build folder. None if the name is unsafe there.
    command: Callable[[str], list[str] | None] = _no_command
    # How its statuses for a failed test begin, in lower case.
    symptoms: Mapping[str, Symptom] = field(default_factory=lambda: {"timeout": Symptom.TIMED_OUT})
    # The test that an entry of its XML report belongs to: some list a test once for each section.
    test_of_entry: Callable[[str], str] = same_name
    # Its tests are programs, so any runner that is seen inside it belongs to one of them.
    runs_programs: bool = False
    xml_lists_skipped: bool = True


# For results that do not say which runner gave them.
JUNIT = Framework("junit")
