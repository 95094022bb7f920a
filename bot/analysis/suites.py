"""The suite that a test belongs to, as far as its name tells."""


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
    if not dot or " " in head:
        return None
    # GoogleTest puts an instantiation before the suite and a type's index after it.
    return next((part for part in reversed(head.split("/")) if not part.isdigit()), None) or None
