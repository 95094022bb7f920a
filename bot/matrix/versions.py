"""Which numbers can be a version of what, and how each is written as an axis value."""

import re

_DRAFTS = {"0x": "11", "1y": "14", "1z": "17", "2a": "20", "2b": "23", "2c": "26"}
_STANDARDS = {std: std for std in ("98", "03", "11", "14", "17", "20", "23", "26", "29", "latest")} | _DRAFTS

_MORE = r"(?:\.(?:\d+|x)){0,3}"
_SHAPES = {
    axis: re.compile(shape)
    for axis, shape in {
        "cuda": rf"(?:[7-9]|1\d){_MORE}",
        "rocm": rf"(?:[4-9]|10){_MORE}",
        "python": rf"[23]{_MORE}t?",
        "xcode": rf"\d\d?{_MORE}",
        "gpu_arch": r"\d{2,4}[a-z]?",
        "msvc": rf"(?:1[0-9]|20[0-3]\d|14\d|19\d\d){_MORE}",
        "intel": rf"(?:[12]\d|20[1-3]\d){_MORE}",
        "emscripten": rf"\d{_MORE}",
        # 32 and 64 are word sizes.
        "compiler": rf"(?!32$|64$)(?:[3-9]|\d\d){_MORE}",
    }.items()
}
# Package tags leave out the dot: cu121, py310.
_UNDOTTED = {"cuda": re.compile(r"(1\d)(\d)"), "python": re.compile(r"([23])(\d\d?t?)")}


def version_of(axis: str, number: str) -> str | None:
    if axis == "std":
        return _STANDARDS.get(number)
    if axis in _UNDOTTED and (parts := _UNDOTTED[axis].fullmatch(number)):
        return ".".join(parts.groups())
    return number if _SHAPES[axis].fullmatch(number) else None


def compiler_version(compiler: str, number: str) -> str | None:
    return version_of(compiler if compiler in _SHAPES else "compiler", number)
