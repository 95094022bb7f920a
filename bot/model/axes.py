"""How axes and their values are ordered and written for people."""

import re
from collections.abc import Collection
from enum import IntEnum

from bot.text import shorten

# The usual axes of a build matrix.
MAIN_AXES = frozenset(
    {"compiler", "compiler_version", "std", "cuda", "rocm", "arch", "os", "gpu", "build_type", "python"}
)
SWITCHES = frozenset({"on", "off", "true", "false", "yes", "no"})
UNSET = "unset"  # The value of a job that lacks what the others of its matrix have.
NO_SANITIZER = "none"

_LABELS = {"std": "C++{}", "cuda": "CUDA {}", "rocm": "ROCm {}", "python": "Python {}"}
# Their values need no label.
_PLAIN_AXES = MAIN_AXES | {"project", "stage", "os_version", "gpu_arch", "stdlib", "linkage", "build_system"}
_TITLES = {"std": "C++ standard", "cuda": "CUDA", "rocm": "ROCm", "os": "OS", "gpu": "GPU"}

_MOST_QUOTED = 3
_LONGEST_VALUE = 80


class AxisTopic(IntEnum):
    """What an axis is about. Of axes that select the same jobs, the lowest is the most telling."""

    BUILD = 0
    PLATFORM = 1
    LABEL = 2
    CHORES = 3


_TOPICS = {
    AxisTopic.CHORES: re.compile(
        r"install|p(?:ac)?ka?ge?s?$|deps|apt(?![a-z])|brew|artifact|cache|url|hash|suffix|timeout|^id$"
    ),
    AxisTopic.LABEL: re.compile(r"^(?:(?:job|display)[-_]?)?(?:name|title|label|description)$"),
    AxisTopic.PLATFORM: re.compile(r"image|container|runner|runs.on|^os_version$|^python$"),
}


def topic_of(axis: str, values: Collection[str]) -> AxisTopic:
    if is_unnamed(axis) or any(value.lower() in SWITCHES for value in values):
        return AxisTopic.BUILD  # `install: ON` is an option, and no list of packages.
    if {"1", "2", "3", "4", "5"} <= set(values):
        return AxisTopic.LABEL  # It numbers the jobs.
    key = axis.lower().rpartition(".")[2]
    return next((topic for topic, words in _TOPICS.items() if words.search(key)), AxisTopic.BUILD)


def value_order(axis: str, value: str) -> tuple[tuple[int, str], ...]:
    """A sort key that puts 9 before 10, and C++98 before C++11."""
    if axis == "std" and value == "98":
        return ((-1, ""),)
    return tuple((int(digits or -1), word) for digits, word in re.findall(r"(\d{1,18})|(\D+)", value))


def value_label(axis: str, value: str) -> str:
    """Text that can be read on its own: `gcc`, `C++17`, `shared OFF`, `“nvrtc”`."""
    value = shorten(" ".join(value.split()), _LONGEST_VALUE)
    if is_unnamed(axis):
        return f"no {axis}" if value == UNSET else f"“{value}”"
    if (axis, value) == ("sanitizer", NO_SANITIZER):
        return "no sanitizer"
    if value == UNSET or value.lower() in SWITCHES:
        return f"{axis} {value}"
    if axis in _LABELS:
        return _LABELS[axis].format(value)
    is_number = value.replace(".", "").isdigit() and axis != "compiler_version"
    is_plain = axis in _PLAIN_AXES or (axis == "sanitizer" and value.endswith("san"))
    if is_plain and not is_number:
        return value
    return f"{axis} “{value}”" if " " in value else f"{axis} {value}"


def axis_title(axis: str) -> str | None:
    """A heading for the axis, or None if it has no name. A workflow file's key stays as it is written."""
    if is_unnamed(axis):
        return None
    return _TITLES.get(axis) or (axis.replace("_", " ").capitalize() if axis in _PLAIN_AXES else axis)


def unnamed_axis(values: Collection[str]) -> str:
    """What to call an axis that nothing names: its first values, quoted."""
    first = sorted(values, key=lambda value: value_order("", value))[:_MOST_QUOTED]
    return "/".join(f"“{shorten(value, 30)}”" for value in first) + ("/…" if len(values) > len(first) else "")


def is_unnamed(axis: str) -> bool:
    return axis.startswith("“")
