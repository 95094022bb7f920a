"""Tools that need Windows, macOS or a GPU. These cases follow the tools' documentation, and were not run."""

import pytest

from tests.logs.reading import read

WINDOWS = r"D:\a\gears\gears"
MSVC = r"C:\Program Files\Microsoft Visual Studio\2022\Enterprise\VC\Tools\MSVC\14.44\include"
PROJECT = rf" [{WINDOWS}\build\core.vcxproj]"
LINUX = "/home/runner/work/gears/gears"

# Each is a log, then the cause, file, line and message of its root error.
CASES = {
    "msvc template backtrace": (
        rf"""{MSVC}\xmemory(700,18): error C2280: 'G::G(const G &)': a deleted function{PROJECT}
      {MSVC}\vector(845,27):
      see reference to function template instantiation 'construct' being compiled
      {WINDOWS}\src\g.cpp(9,16):
      see reference to class template instantiation 'std::vector<G>' being compiled""",
        ("compile", "src/g.cpp", 9, "C2280: 'G::G(const G &)': a deleted function"),
    ),
    "msvc 2019 messages": (
        rf"""  3>{MSVC}\xutility(12,5): error C2338: no order{PROJECT}
  3>{WINDOWS}\src\g.cpp(4): message : see reference to function template instantiation 'sort'{PROJECT}""",
        ("compile", "src/g.cpp", 4, "C2338: no order"),
    ),
    "msvc warning as error": (
        rf"""{WINDOWS}\g.cpp(4): error C2220: the following warning is treated as an error
{WINDOWS}\g.cpp(4): warning C4101: 'n': unreferenced local variable""",
        (
            "compile",
            "g.cpp",
            4,
            "C2220: the following warning is treated as an error: C4101: 'n': unreferenced local variable",
        ),
    ),
    "msvc in German": (
        rf'{WINDOWS}\g.cpp(2): Schwerwiegender Fehler C1083: Datei "a.h" fehlt{PROJECT}',
        ("compile", "g.cpp", 2, 'C1083: Datei "a.h" fehlt'),
    ),
    "msvc in Program Files (x86)": (
        r"C:\Program Files (x86)\Windows Kits\10\um\winnt.h(173): fatal error C1189: No Target Architecture",
        ("compile", None, None, "C1189: No Target Architecture"),
    ),
    "msvc option": (
        "cl : Command line error D8021 : invalid numeric argument '/Wextra'",
        ("compile", None, None, "D8021 : invalid numeric argument '/Wextra'"),
    ),
    "msvc out of heap": (
        "g.cpp(9): fatal error C1060: compiler is out of heap space",
        ("infra", None, None, "g.cpp(9): fatal error C1060: compiler is out of heap space"),
    ),
    "clang-cl under msbuild": (
        rf"{WINDOWS}\g.cpp(3,10): error : no member named 'x' in 'G'{PROJECT}",
        ("compile", "g.cpp", 3, "no member named 'x' in 'G'"),
    ),
    "nvcc under msbuild": (
        rf"""{WINDOWS}\k.cu(7): error : identifier "n" is undefined{PROJECT}
C:\VS\CUDA 12.4.targets(799,9): error MSB3721: The command "nvcc" exited with code 1.{PROJECT}""",
        ("compile", "k.cu", 7, 'identifier "n" is undefined'),
    ),
    "msbuild toolset": (
        rf"{MSVC}\Cpp.targets(456,5): error MSB8020: The build tools for v142 cannot be found.{PROJECT}",
        ("configure", None, None, "MSB8020: The build tools for v142 cannot be found."),
    ),
    "microsoft linker": (
        rf"""m.obj : error LNK2019: unresolved external symbol turn referenced in function main{PROJECT}
g.exe : fatal error LNK1120: 1 unresolved externals{PROJECT}""",
        ("link", None, None, "LNK2019: unresolved external symbol turn referenced in function main"),
    ),
    "lld-link": (
        f"lld-link: error: undefined symbol: turn\n>>> referenced by {WINDOWS}\\m.cpp:3\n>>>   m.obj:(main)",
        ("link", "m.cpp", 3, "undefined symbol: turn"),
    ),
    "mingw linker": (
        r"C:/mingw64/bin/../x86_64-w64-mingw32/bin/ld.exe: cannot find -lz: No such file or directory",
        ("link", None, None, "cannot find -lz: No such file or directory"),
    ),
    "apple undefined symbol": (
        """Undefined symbols for architecture arm64:
  "turn(int)", referenced from:
      _main in m.o
ld: symbol(s) not found for architecture arm64
clang: error: linker command failed with exit code 1 (use -v to see invocation)""",
        ("link", None, None, 'Undefined symbols for architecture arm64: "turn(int)", referenced from:'),
    ),
    "apple missing library": (
        "ld: warning: search path 'x' not found\nld: library 'omp' not found",
        ("link", None, None, "library 'omp' not found"),
    ),
    "clang-cl with a wide gap": (
        rf"{WINDOWS}\g.cpp(3,10):  fatal error: 'a.h' file not found",
        ("compile", "g.cpp", 3, "'a.h' file not found"),
    ),
    "msvc option in another language": (
        "cl: Befehlszeile error D8021 : /Wextra",
        ("compile", None, None, "D8021 : /Wextra"),
    ),
    "msbuild post-build step": (
        rf'{MSVC}\Cpp.targets(1,5): error MSB3073: The command "setlocal{PROJECT}',
        ("other", None, None, 'MSB3073: The command "setlocal'),
    ),
    "msbuild compiler crash": (
        rf'{MSVC}\Cpp.targets(1,5): error MSB6006: "CL.exe" exited with code 2.{PROJECT}',
        ("compile", None, None, 'MSB6006: "CL.exe" exited with code 2.'),
    ),
    "mingw assembler": (
        "C:/mingw64/bin/as.exe: g.obj: too many sections (40000)\ng.s: Fatal error: g.obj: file too big",
        ("compile", None, None, "g.obj: too many sections (40000)"),
    ),
    "clang cannot run its linker": (
        "clang: error: unable to execute command: Aborted\nclang: error: linker command failed due to signal",
        ("link", None, None, "unable to execute command: Aborted"),
    ),
    "nvhpc with a wrapped message": (
        '"g.cpp", line 8: error: \n          expected a ";"',
        ("compile", "g.cpp", 8, 'expected a ";"'),
    ),
    "a very long line": (
        f"""/usr/include/sort.h(90): error: no order
          detected during instantiation of "{"T" * 100_000}" at line 12 of {LINUX}/k.cu""",
        ("compile", "k.cu", 12, "no order"),
    ),
    "nested msbuild and a conda header": (
        rf"C:\Miniconda3\envs\ci\include\a.h(8,5): error C2039: no clock{PROJECT} [{WINDOWS}\all.vcxproj]",
        ("compile", None, None, "C2039: no clock"),
    ),
    "hipcc": (
        f"{LINUX}/k.hip:5:3: error: no matching function\n1 error generated when compiling for gfx90a.",
        ("compile", "k.hip", 5, "no matching function"),
    ),
    "icpx": (
        "icpx: error: unsupported option '-qfoo'",
        ("compile", None, None, "unsupported option '-qfoo'"),
    ),
    "nvhpc": (
        f'"{LINUX}/g.cpp", line 8: error: expected a ";"',
        ("compile", "g.cpp", 8, 'expected a ";"'),
    ),
    "nvcc 11 backtrace": (
        f"""/usr/local/cuda/include/thrust/sort.h(90): error: no operator "<" matches these operands
          detected during:
            instantiation of "void sort(I, I)"
{LINUX}/k.cu(12): here""",
        ("compile", "k.cu", 12, 'no operator "<" matches these operands'),
    ),
    "gcc crash": (
        "g.cpp:7:1: internal compiler error: in tsubst, at cp/pt.cc:16104",
        ("compile", "g.cpp", 7, "internal compiler error: in tsubst, at cp/pt.cc:16104"),
    ),
    "clang-tidy": (
        f"{LINUX}/g.cpp:3:5: error: use auto [modernize-use-auto,-warnings-as-errors]",
        ("other", "g.cpp", 3, "use auto [modernize-use-auto,-warnings-as-errors]"),
    ),
    "docker build": (
        "#9 4.210 /src/lib/g.cpp:3:5: error: expected ';'\n------\n"
        "4.210 /src/lib/g.cpp:3:5: error: expected ';'",
        ("compile", "lib/g.cpp", 3, "expected ';'"),
    ),
    "macos assert": (
        "Assertion failed: (n > 0), function turn, file g.cpp, line 12.",
        ("test", "g.cpp", 12, "Assertion failed: (n > 0)"),
    ),
    "macos exception": (
        "libc++abi: terminating due to uncaught exception of type std::range_error: jam",
        ("test", None, None, "terminating due to uncaught exception of type std::range_error: jam"),
    ),
    "glog check": (
        "F20250101 10:00:00.123456  4242 g.cc:31] Check failed: n > 0 (0 vs. 0)",
        ("test", "g.cc", 31, "Check failed: n > 0 (0 vs. 0)"),
    ),
    "msan": (
        f"""==7==WARNING: MemorySanitizer: use-of-uninitialized-value
    #0 0x55d0 in main {LINUX}/t.cpp:6:7""",
        ("test", "t.cpp", 6, "MemorySanitizer: use-of-uninitialized-value"),
    ),
    "racecheck": (
        "========= Error: Race reported between Write access at k()+0x70 in k.cu:9",
        ("test", "k.cu", 9, "Race reported between Write access at k() in k.cu:9"),
    ),
    "cuda check macro": (
        f"GPUassert: invalid device function {LINUX}/k.cu 41",
        ("test", "k.cu", 41, f"GPUassert: invalid device function {LINUX}/k.cu 41"),
    ),
    "hip check macro": (
        "HIP error: hipErrorInvalidValue in file k.hip at line 17",
        ("test", "k.hip", 17, "HIP error: hipErrorInvalidValue in file k.hip at line 17"),
    ),
}


@pytest.mark.parametrize(("log", "expected"), CASES.values(), ids=CASES)
def test_the_root_error_is_found_and_told_once(log, expected):
    (finding,) = read(log).findings
    assert (finding.category, finding.file, finding.line, finding.message) == expected


@pytest.mark.parametrize("prefix", ["# | ", "41:", "cmake.exe : ", "[build] "])
def test_what_another_program_puts_before_an_error_is_ignored(prefix):
    (finding,) = read(f"{prefix}{LINUX}/g.cpp:3:1: error: no gears").findings
    assert (finding.category, finding.file, finding.line) == ("compile", "g.cpp", 3)


def test_msbuild_names_the_project_and_its_summary_adds_no_error():
    error = rf"{WINDOWS}\g.cpp(3,1): error C2065: 'n': undeclared identifier{PROJECT}"
    (finding,) = read(f"     4>{error}\nBuild FAILED.\n         {error}\n").findings
    assert (finding.builder, finding.target) == ("msbuild", "core")
