"""The compiler and CUDA versions that CMake, Meson and `nvcc --version` state."""

import re

from bot.logs.lines import Line
from bot.logs.reader import Reader

_VERSION = r"(?P<version>\d{1,4}(?:\.\d{1,9}){0,3})"
_COMPILER = (
    rf"The (?P<language>CXX|C) compiler identification is (?P<name>\w++) {_VERSION}",
    rf"(?P<language>C\+\+|C) compiler for the host machine: .*?\((?P<name>[\w-]++) {_VERSION}",
)
_CUDA = (
    r"(?:The CUDA compiler identification is NVIDIA|Cuda compilation tools, release"
    r"|Cuda compiler for the host machine: .*?\(nvcc|Found CUDAToolkit: .*\(found (?:suitable )?version) \"?"
    r"(\d{1,2}\.\d{1,2})"
)
_NAMES = {
    **dict.fromkeys(("gnu", "gcc"), "gcc"),
    **dict.fromkeys(("intel", "intelllvm", "intel-llvm"), "intel"),
    **dict.fromkeys(("nvhpc", "nvidia_hpc"), "nvhpc"),
    **{name: name for name in ("clang", "clang-cl", "msvc")},
    "appleclang": "apple-clang",
}


class Toolchain(Reader):
    """The last statement wins, since a job builds its dependencies first. C++ counts before C."""

    name = "toolchain"
    cues = (
        *(b" compiler identification is ", b" compiler for the host machine: "),
        *(b"Cuda compilation tools, release ", b"Found CUDAToolkit: "),
    )

    _saw_cxx = False

    def read_line(self, line: Line) -> None:
        if self.channel is not None:  # A test may configure a project with any compiler.
            return
        if cuda := re.search(_CUDA, line.text):
            self.state.toolchain["cuda"] = cuda[1]
        found = next(filter(None, (re.search(pattern, line.text) for pattern in _COMPILER)), None)
        if found and (name := _NAMES.get(found["name"].lower())):
            if found["language"] == "C" and self._saw_cxx:
                return
            self._saw_cxx = found["language"] != "C"
            if "with MSVC-like command-line" in line.text and name == "clang":
                name = "clang-cl"
            elif '"Apple clang' in line.text:
                name = "apple-clang"
            self.state.toolchain.update(compiler=name, compiler_version=found["version"])
