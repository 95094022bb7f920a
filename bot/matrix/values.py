"""How axis values are ordered and written for people."""

import re

_LABELS = {"std": "C++{}", "cuda": "CUDA {}", "rocm": "ROCm {}", "python": "Python {}"}


def value_order(axis: str, value: str) -> tuple[tuple[int, str], ...]:
    """A sort key that puts 9 before 10, and C++98 before C++11."""
    if axis == "std" and value == "98":
        return ((-1, ""),)
    return tuple((int(digits or -1), word) for digits, word in re.findall(r"(\d{1,18})|(\D+)", value))


def value_label(axis: str, value: str) -> str:
    return _LABELS.get(axis, "{}").format(value)
