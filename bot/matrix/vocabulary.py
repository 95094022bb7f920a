"""The words and version numbers that mean a value of one of our axes. All are in lower case."""

import re

from msgspec import Struct

from bot.model.axes import MAIN_AXES


class Meaning(Struct, frozen=True):
    axis: str
    value: str
    # Of two words for one axis the higher rank wins: `clang` with `vs2022` is clang.
    rank: int = 1


def _words(axis: str, spellings: dict[str, str], rank: int = 1) -> dict[str, Meaning]:
    return {word: Meaning(axis, value, rank) for value, words in spellings.items() for word in words.split()}


def _themselves(axis: str, words: str, rank: int = 1) -> dict[str, Meaning]:
    return {word: Meaning(axis, word, rank) for word in words.split()}


VAGUE = -1  # The rank of `intel`, which may be a compiler or a processor, and of `arm`: 32 or 64 bits.

# Any other axis is kept only where it varies.
ALWAYS_KEPT = MAIN_AXES | {"project", "stage"}

_LINUX = """linux ubuntu debian centos fedora rhel ubi rocky rockylinux alma almalinux alpine archlinux
    opensuse suse sles gentoo amazonlinux azurelinux oraclelinux manylinux musllinux
    el7 el8 el9 el10 al2 al2023 nixos manjaro tumbleweed mariner openeuler
    xenial bionic focal jammy noble buster bullseye bookworm trixie"""

WORDS = {
    **_words("compiler", {"intel": "intel oneapi"}, rank=VAGUE),
    **_words("compiler", {"msvc": "vs vc", "clang": "llvm", "gcc": "gnu"}, rank=0),
    **_words("compiler", {"gcc": "gcc g++ gxx", "clang": "clang clang++ clangxx", "msvc": "msvc cl cl++"}),
    **_words(
        "compiler",
        {
            "apple-clang": "appleclang",
            "clang-cl": "clangcl",
            "mingw": "mingw mingw32 mingw64",
            "intel": "icc icpc icx icpx dpc++ dpcpp intelllvm",
            "nvhpc": "nvhpc nvc++ nvcxx pgi",
            "emscripten": "emscripten emcc em++",
        },
        rank=2,
    ),
    **_words("os", {"linux": _LINUX, "windows": "windows win", "macos": "macos macosx osx mac darwin"}),
    # These outrank the system that they are built on.
    **_themselves("os", "android ios tvos watchos visionos freebsd openbsd netbsd solaris", rank=2),
    **_words(
        "arch",
        {
            "amd64": "amd64 x64 win64 intel64",
            "arm64": "arm64 arm64ec aarch64 armv8",
            "ppc64le": "ppc64le ppc64el powerpc64le",
            "riscv64": "riscv64 riscv",
            "x86": "x86 win32 i386 i686 ia32",
            "arm": "arm32 armv7 armv7l armv7a armv6 armhf armel armeabi",
        },
    ),
    **_themselves("arch", "ppc ppc64 s390x riscv32 loongarch64 mips mipsel mips64 mips64el sparc64 wasm32"),
    **_words("arch", {"arm64": "arm"}, rank=VAGUE),
    **_words("build_type", {"debug": "debug dbg"}),
    **_words("build_type", {"relwithdebinfo": "relwithdebinfo relwithdebug relwithdeb reldeb reldebug"}),
    **_themselves("build_type", "release minsizerel debugoptimized"),
    **_words("stage", {"build": "build builds compile", "test": "test tests testing unittest unittests"}),
    **_words("stage", {"lint": "lint linter", "docs": "docs documentation doxygen"}, rank=2),
    **_words("stage", {"benchmark": "benchmark benchmarks bench", "deploy": "deploy publish upload"}),
    **_themselves("sanitizer", "asan tsan ubsan msan lsan hwasan"),
    **_words("stdlib", {"libc++": "libc++ libcxx", "libstdc++": "libstdc++ libstdcxx"}),
    **_themselves("linkage", "shared static"),
    **_themselves("build_system", "cmake bazel meson autotools"),
}

GPU = re.compile(
    r"([tl]4|l40s?|a(?:10g?|30|40|[18]00|[456]000)|[pv]100|k80|h20|h800|g?h[12]00|g?b[123]00|gb10"
    r"|[rg]tx(?:a|pro)?\d{4}(?:ti)?|mi\d{2,3}[ax]?)(?:\.\d+)?$"  # A runner's label may end in a count.
)

# Words that give an axis only together with a version.
VERSIONED = {
    word: axis
    for axis, words in {
        "std": "c++ cxx cpp std gnu++ cxxstd cppstd stdcxx standard",
        "cuda": "cuda ctk nvcc cu cudatoolkit",
        "rocm": "rocm hip hipcc",
        "python": "python py cp cpython pypy",
        "xcode": "xcode",
        "gpu_arch": "sm gfx",
    }.items()
    for word in words.split()
}

# Spellings of several words, and words that mean something else beside their neighbour.
PHRASES = {
    r"x86[-_ ]64|(?:(?<=linux-)|(?<=osx-)|(?<=win-))64|(?<=macos-\d\d-)intel": "x64",
    r"(?:visual[-_ ]?studio|vs)(?:[-_ ]?1\d(?=[-_ ]20))?": "vs",
    r"v(?=14\d\b)": "vs",
    r"apple[-_ ](?:clang|llvm)": "appleclang",
    r"clang[-_]cl|^clang-win$": "clangcl",
    r"mingw[-_]w64|min-gw": "mingw",
    r"intel[-_/ ](?:oneapi|llvm|classic|compilers?)": "icx",
    r"cuda[-_ ]toolkit": "cuda",
    r"clang[-_ ]?(?:format|tidy|(?:static[-_ ])?analy[sz]er)(?:[-_ ]\d+)?": "lint",
    r"static[-_ ](?:analy\w+|checks?)": "lint",
    r"build[-_ ]?(?:and|&|\+)[-_ ]?tests?": "test",
    r"address[-_ ]?sanitizer": "asan",
    r"thread[-_ ]?sanitizer": "tsan",
    r"memory[-_ ]?sanitizer": "msan",
    r"undefined[-_ ]?(?:behaviou?r[-_ ]?)?sanitizer": "ubsan",
    r"(?<=\d\d\.04-)arm|(?<=windows-11-)arm|(?<=macos.)m[1-4]\b|apple[-_ ](?:silicon|m[1-4]\b)": "arm64",
    r"arm[-_ ](?:[hs]f|v[67]|32)|arm(?=-linux-gnueabi|-none)": "armhf",
    r"risc-v": "riscv",
    r"(?<=linux-)gnu|(?<=windows-)gnu|llvm[-_]cov": "",
}

# Keys of `key=value` whose value is read like any other word.
PLAIN_KEYS = re.compile(
    r"(?:cmake_)?(?:(?:host_|cxx_|c_)?compiler|cxx|cc|toolset|toolchain|build_?type|config(?:uration)?)"
    r"|os|arch|platform|image|container|runner|stdlib|gpu"
)
SHARD_WORDS = frozenset({"shard", "chunk", "part", "partition", "split", "group", "batch", "slice", "job"})
FILLER = frozenset({"and", "on", "in", "for", "of", "the", "with", "w", "ci", "run", "job", "matrix", "c++"})
# Words that may open a name without being the name of a project.
NOT_PROJECTS = frozenset(
    {"cpu", "gpu", "sycl", "openmp", "mpi", "nvrtc", "unit", "posix", "coverage", "unix", *VERSIONED}
)

_DRAFTS = {"0x": "11", "1y": "14", "1z": "17", "2a": "20", "2b": "23", "2c": "26"}
_STANDARDS = {std: std for std in ("98", "03", "11", "14", "17", "20", "23", "26", "29", "latest")} | _DRAFTS

_MORE = r"(?:\.(?:\d+|x)){0,3}"
_SHAPES = {
    axis: re.compile(shape)
    for axis, shape in {
        "cuda": rf"(?:[7-9]|1\d){_MORE}",
        "rocm": rf"(?:[4-9]|10){_MORE}",
        "python": rf"[23]{_MORE}t?",
        "xcode": rf"(?:[5-9]|\d\d){_MORE}",
        "gpu_arch": r"\d{2,4}[a-z]?",
        "msvc": rf"(?:1[0-9]|20[0-3]\d|14\d|19\d\d){_MORE}",
        "intel": rf"(?:[12]\d|20[1-3]\d){_MORE}",
        "emscripten": rf"\d{_MORE}",
        # 32 and 64 are word sizes.
        "compiler": rf"(?!32$|64$)(?:[3-9]|\d\d){_MORE}",
    }.items()
}
_RELEASES = {
    "gcc": re.compile(r"4\.\d(?:\.\d)?|(?:[4-9]|1[0-6])(?:\.[0-5x](?:\.\d)?)?"),
    "mingw": re.compile(r"(?:[4-9]|1[0-6])(?:\.\d){0,2}"),
    "clang": re.compile(r"3\.\d(?:\.\d)?|(?:[4-9]|1\d|2[0-4])(?:\.[01x](?:\.\d)?)?"),
}
# Package tags leave out the dot: cu121, py310.
_UNDOTTED = {"cuda": re.compile(r"(1\d)(\d)"), "python": re.compile(r"([23])(\d\d?t?)")}


def version_of(axis: str, number: str) -> str | None:
    """The number as a value of that axis, if it can be one."""
    if axis == "std":
        return _STANDARDS.get(number)
    if axis in _UNDOTTED and (parts := _UNDOTTED[axis].fullmatch(number)):
        return ".".join(parts.groups())
    return number if _SHAPES[axis].fullmatch(number) else None


def compiler_version(compiler: str, number: str) -> str | None:
    return version_of(compiler if compiler in _SHAPES else "compiler", number)


def is_release(compiler: str, number: str) -> bool:
    """Whether the compiler has such a release. There is no gcc 20 and no clang 12.4."""
    return compiler not in _RELEASES or bool(_RELEASES[compiler].fullmatch(number))
