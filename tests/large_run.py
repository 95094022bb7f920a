"""The jobs of a 462-job run, shaped like a large CUDA project's: 230 builds, their 230 tests and two more."""

from bot.matrix import infer_axes

_COMPILERS = {
    "11.8": {"gcc": range(6, 10), "clang": [9]},
    "12.4": {"gcc": range(7, 14), "clang": range(9, 17)},
}
# A job that never started keeps its name's expressions.
_TEST = "Test ${{ inputs.compiler }}${{ inputs.version }}/C++${{ inputs.std }}"


def build_names():
    """Ragged as real matrices are: old compilers lack new standards, and old CUDA lacks new compilers."""
    names = [
        f"{project} CUDA{cuda} {compiler} / amd64 / Build {compiler}{version}/C++{std}"
        for project in ("Kernels", "Algorithms", "Containers", "Streams")
        for cuda, compilers in _COMPILERS.items()
        for compiler, versions in compilers.items()
        for version in versions
        for std in (11, 14, 17, 20)
        if std <= (14 if version == 6 else 17 if version < 11 else 20)
    ]
    return names[:230]


def build_axes():
    return infer_axes(build_names())


def other_names():
    tests = [name.partition("Build")[0] + _TEST for name in build_names()]
    return ["compute-matrix / pull-request", *tests, "CI"]
