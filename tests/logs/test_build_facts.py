"""Paths, toolchains and compiler caches."""

import pytest

from bot.logs.paths import repository_path
from bot.model.log import CacheUse
from tests.logs.reading import read


@pytest.mark.parametrize(
    ("printed", "expected"),
    [
        ("/home/runner/work/g/g/src/../lib/a.h", "lib/a.h"),
        ("/__w/g/g/external/zlib/a.c", "external/zlib/a.c"),
        ("/__w/g/g/third_party/a.c", "third_party/a.c"),
        (r"d:\a\g\g\src\a b.cpp", "src/a b.cpp"),
        ("/home/ci/.cache/bazel/_bazel_ci/1f/sandbox/7/execroot/_main/a/b.cc", "a/b.cc"),
        ("../../src/a.cpp", "src/a.cpp"),
        ("/mnt/elsewhere/a.cpp", "/mnt/elsewhere/a.cpp"),
        ("/__w/g/g/build/_deps/fmt-src/a.h", None),
        ("external/abseil/a.h", None),
        ("/opt/gcc-14/include/c++/14/vector", None),
        ("/usr/bin/../include/stdio.h", None),
        (r"C:\PROGRA~1\MICROS~2\include\vector", None),
        ("<command-line>", None),
    ],
)
def test_paths_become_relative_to_the_repository_or_are_not_its_own(printed, expected):
    assert repository_path(printed) == expected


@pytest.mark.parametrize(
    ("said", "path"),
    [
        ("Syncing repository: o/g\nWorking directory is '/__w/g/g/main'", "/__w/g/g/main/src/a.cpp"),
        ("Syncing repository: o/tools\nWorking directory is '/__w/g/g/src'", "/__w/g/g/src/a.cpp"),
        ("-- Build files have been written to: /home/coder/g/build/gcc", "/home/coder/g/src/a.cpp"),
        ("-- Build files have been written to: /__w/g/g/src/build", "/__w/g/g/src/a.cpp"),
        ("Source dir: /srv/my g", "/srv/my g/src/a.cpp"),
    ],
)
def test_the_checkout_is_learnt_from_the_log(said, path):
    assert read(f"{said}\n{path}:1:1: error: no\n").findings[0].file == "src/a.cpp"


@pytest.mark.parametrize(
    ("said", "compiler", "version"),
    [
        ("-- The CXX compiler identification is GNU 12.2.0", "gcc", "12.2.0"),
        ("-- The C compiler identification is AppleClang 15.0.0", "apple-clang", "15.0.0"),
        (
            "-- The CXX compiler identification is Clang 18.1.8 with MSVC-like command-line",
            "clang-cl",
            "18.1.8",
        ),
        ("-- The CXX compiler identification is IntelLLVM 2025.0.4", "intel", "2025.0.4"),
        (
            'C++ compiler for the host machine: c++ (gcc 12.2.0 "c++ (Debian 12.2.0-14) 12.2.0")',
            "gcc",
            "12.2.0",
        ),
        (
            "The CXX compiler identification is Clang 16\nThe C compiler identification is GNU 12",
            "clang",
            "16",
        ),
    ],
)
def test_the_compiler_is_the_one_that_configuration_identified(said, compiler, version):
    assert read(said).log.toolchain == {"compiler": compiler, "compiler_version": version}


@pytest.mark.parametrize(
    ("said", "cuda"),
    [
        ("-- The CUDA compiler identification is NVIDIA 13.0.88 with host compiler GNU 12.2.0", "13.0"),
        ("Cuda compilation tools, release 12.4, V12.4.131", "12.4"),
        ("| NVIDIA-SMI 550.54    Driver Version: 550.54    CUDA Version: 12.4 |", None),
    ],
)
def test_the_cuda_version_is_the_toolkits_and_never_the_drivers_limit(said, cuda):
    assert read(said).log.toolchain.get("cuda") == cuda


CCACHE_3 = "cache hit (direct)      5\ncache hit (preprocessed)   2\ncache miss      3\n"
CCACHE_4 = """Cacheable calls:   10 / 12 (83.33%)
  Hits:             7 / 10 (70.00%)
    Direct:         5 /  7 (71.43%)
    Preprocessed:   2 /  7 (28.57%)
  Misses:           3 / 10 (30.00%)
Local storage:
  Hits:             1 / 10 (10.00%)
  Misses:           9 / 10 (90.00%)
"""
SCCACHE = "Cache hits       7\nCache hits (C/C++)   4\nCache hits (CUDA)   3\nCache misses     3\n"


@pytest.mark.parametrize(
    ("table", "tool"), [(CCACHE_3, "ccache"), (CCACHE_4, "ccache"), (SCCACHE, "sccache")]
)
def test_the_last_cache_statistics_win(table, tool):
    assert read("Cache hits       0\nCache misses     0\n" + table).log.cache == CacheUse(tool, 7, 3)
