"""Adds what the log and the runner say, where a job's name is silent."""

from collections.abc import Mapping, Sequence

from bot.matrix.tokens import read_field

# CMake identifies MinGW as GNU and clang-cl as Clang.
_LOGGED_AS = {"mingw": "gcc", "clang-cl": "clang"}


def complete_axes(
    axes: Mapping[str, str], toolchain: Mapping[str, str], labels: Sequence[str]
) -> dict[str, str]:
    known = {axis: toolchain[axis] for axis in ("compiler", "cuda") if axis in toolchain}
    compiler = axes.get("compiler") or known.get("compiler")
    same_compiler = compiler and known.get("compiler") in (compiler, _LOGGED_AS.get(compiler, compiler))
    if same_compiler and "compiler_version" in toolchain:
        known["compiler_version"] = toolchain["compiler_version"]
    systems = {token.value for label in labels for token in read_field(label).tokens if token.axis == "os"}
    if len(systems) == 1:
        known["os"] = systems.pop()
    return {**axes, **{axis: value for axis, value in known.items() if axis not in axes}}
