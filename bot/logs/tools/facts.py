"""What a log states besides errors: the toolchain, the checkout's folder and the compiler cache's hits."""

import posixpath
import re

from bot.logs.lines import Line
from bot.logs.paths import normalised, repository_path, workspace_name
from bot.logs.reader import Reader
from bot.logs.state import ScanState
from bot.model.log import CacheUse
from bot.text import clean_line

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

# Each pattern captures the hits, in one or more parts, and then the misses.
_TABLES = (
    ("sccache", r"Cache hits ++(\d{1,9})\n(?>(?:Cache hits .*\n)*)Cache misses ++(\d{1,9})"),
    (
        "ccache",
        r"cache hit \(direct\) ++(\d{1,9})\ncache hit \(preprocessed\) ++(\d{1,9})\ncache miss ++(\d{1,9})",
    ),
    ("ccache", r"Hits: ++(\d{1,9}).*\n(?>(?:(?:Direct|Preprocessed):.*\n)*)Misses: ++(\d{1,9})"),
)
_TOTALS = ("Cacheable calls:", "Summary:")  # ccache 4 repeats its rows for each kind of storage.
_TABLE_LINES = 12

_STATED = r"Working directory is '(.+)'$"
_SUGGESTED = (
    r"(?:Build files have been written to:|Test project) (.+?)[/\\](?:_?build|cmake-build|out\b)"
    r"|Source dir: (.+)|Reading rc options for '\w++' from (.+)/\.bazelrc"
)
_MAX_CHECKOUTS = 20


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


class Caches(Reader):
    """The statistics of ccache 3 and 4 and of sccache. The last printed wins."""

    name = "cache"
    cues = (b"Cache hits   ", b"cache hit (direct) ", b"  Hits:  ")

    def read_line(self, line: Line) -> None:
        if "Hits:" in line.text and not any(text.strip().startswith(_TOTALS) for text in line.before(1)):
            return
        table = "\n".join(text.strip() for text in (line.text, *line.after(_TABLE_LINES)))
        for tool, pattern in _TABLES:
            if found := re.match(pattern, table):
                *hits, misses = map(int, found.groups())
                self.state.cache = CacheUse(tool, sum(hits), misses)


class Checkouts(Reader):
    """Where the repository lies on the runner: as actions/checkout says, or as build tools suggest."""

    name = "checkout"
    cues = (
        *(b"Working directory is '", b"Build files have been written to: ", b"Test project "),
        *(b"Source dir: ", b"Reading rc options for '"),
    )

    def read_line(self, line: Line) -> None:
        if stated := re.match(_STATED, line.text):
            synced = [
                text.rpartition("/")[2] for text in line.before(4) if text.startswith("Syncing repository")
            ]
            # A workflow may check out other repositories beside or inside its own.
            if workspace_name(stated[1]) in (*synced, None) or not synced:
                _learn(self.state, stated[1])
        elif suggested := re.search(_SUGGESTED, line.text):
            _suggest(self.state, suggested[suggested.lastindex or 0])


def learn_from_object(state: ScanState, source: str, target: str) -> None:
    """CMake names an object after its source: `lib/CMakeFiles/x.dir/a.cpp.o` is from `lib/a.cpp`."""
    if found := re.fullmatch(r"(.*?)CMakeFiles/[^/]++/(.+)\.o(?:bj)?", normalised(target)):
        relative = "/" + posixpath.normpath(found[1] + found[2].replace("__/", "../"))
        if (path := normalised(source)).endswith(relative):
            _suggest(state, path.removesuffix(relative) or "/")


def _suggest(state: ScanState, folder: str) -> None:
    """Takes the folder as a checkout, unless it lies in a known one or in a system folder."""
    file = f"{normalised(folder)}/file"
    mounted_here = not workspace_name(folder) and not any(
        file.startswith(f"{known}/") for known in state.checkouts
    )
    if mounted_here and file.count("/") > 1 and folder != "/tmp" and repository_path(file):
        _learn(state, folder)


def _learn(state: ScanState, folder: str) -> None:
    folder = normalised(clean_line(folder))
    if folder not in state.checkouts and len(state.checkouts) < _MAX_CHECKOUTS:
        state.checkouts.append(folder)
