"""The suite and the parameterised test that a test belongs to, as far as its name tells."""

import re
from functools import lru_cache

# With a type's index, or with a value after the name.
_GOOGLETEST_CASE = re.compile(r"(?:\w++/)*(\w++)/\d++\.(\w++)|(?>(?:\w++/)*)(\w++)\.(\w++)/.*")


def suite_of(runner: str, name: str) -> str | None:
    """`DFT/RT/Sizes/Compute.InPlace/8` is in `Compute`. None for a name with no suite in it."""
    if runner == "bazel":
        return name.partition(":")[0]
    if runner == "meson":
        return name.rpartition(" / ")[0] or None
    if runner == "unittest":
        return name.partition(" (")[2].partition(")")[0].removesuffix("." + name.partition(" ")[0]) or None
    if runner in ("lit", "boost"):
        return name.rpartition("/")[0] or None
    if "::" in (plain := name.partition("[")[0].partition("<")[0]):
        return plain.rpartition("::")[0] or None
    head, dot, _ = plain.partition(".")
    return _googletest_suite(head) if dot and " " not in head else None


@lru_cache(maxsize=4096)
def _googletest_suite(head: str) -> str | None:
    """An instantiation stands before the suite, and a type's index after it."""
    return next((part for part in reversed(head.split("/")) if not part.isdigit()), None) or None


def family_of(runner: str, name: str) -> str:
    """The name without its parameters: `Sizes/Compute.InPlace/8` is a case of `Compute.InPlace`."""
    if runner in ("bazel", "lit"):
        return name
    if runner == "boost":
        name = name.partition("/_")[0]
    if runner == "catch2":
        name = name.partition(" - ")[0]
    plain = name.partition("[")[0].partition("<")[0].rstrip(" /") or name
    if case := _GOOGLETEST_CASE.fullmatch(plain):
        return f"{case[1] or case[3]}.{case[2] or case[4]}"
    return plain
