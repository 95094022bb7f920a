"""How axis values are ordered and written for people."""

import re

from bot.matrix.vocabulary import SWITCHES

_ABSENT = {"default": "default", "none": "no"}
_LABELS = {"std": "C++{}", "cuda": "CUDA {}", "rocm": "ROCm {}", "python": "Python {}"}


def value_order(axis: str, value: str) -> tuple[tuple[int, str], ...]:
    """A sort key that puts 9 before 10, and C++98 before C++11."""
    if axis == "std" and value == "98":
        return ((-1, ""),)
    return tuple((int(digits or -1), word) for digits, word in re.findall(r"(\d{1,18})|(\D+)", value))


def value_label(axis: str, value: str) -> str:
    """Says which axis it is where the value alone does not, as in `shared off` or `boost 1.85`."""
    if axis in _LABELS:
        return _LABELS[axis].format(value)
    if value in _ABSENT:
        return f"{_ABSENT[value]} {axis}"
    is_mute = value in SWITCHES or (value.replace(".", "").isdigit() and axis != "compiler_version")
    return f"{axis} {value}" if is_mute else value
