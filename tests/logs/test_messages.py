"""The message of a failure: through other tools' prefixes, and where no reader knows the program."""

import pytest

from tests.logs.reading import read
from tests.logs.test_blame import job, script

EXIT = "Process completed with exit code 1."


def root(*lines):
    return read("\n".join([*lines, f"##[error]{EXIT}"])).findings[0]


def test_a_log_may_open_with_a_step():
    found = root("##[group]Run make", "make", "##[endgroup]", "g.cpp:3:1: error: no gears")
    assert (found.category, found.file, found.line) == ("compile", "g.cpp", 3)


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (["error: odd token", *["    a detail"] * 8], "odd token"),
        (["cp: too few operands", "Try 'cp --help' for more information."], "cp: too few operands"),
        (["Checking", "2 files would be reformatted"], "2 files would be reformatted"),
        (["The key is missing", "ERROR: Packaging failed", "error: exit status 3"], "The key is missing"),
        (["Unable to find a wheel", "E: no candidate"], "no candidate"),
        (["error: odd token", *["12 | code"] * 8, "BUILD FAILED in 5s"], "odd token"),
        (["Write-Error: no gears"], "no gears"),
        (
            [
                "Exception: a.ps1:3",
                "Line |",
                "   3 |  throw $why",
                "     |  ~~~~~",
                "     | no",
                "     | gears",
            ],
            "no gears",
        ),
        (["error: no such tag", "##[error]Deployment failed"], "no such tag"),
        (["error: as planned", "##[error]The key has expired"], "The key has expired"),
        (
            ["error: no such tag", "##[error]Docker pull failed with exit code 1", "##[error]No id"],
            "no such tag",
        ),
        (["error: long ago", *["working"] * 8], "long ago"),
        (["error: long ago", *["working"] * 8, "All tests passed"], EXIT),
        (
            ["0 errors", "warning: cannot cache", "Wrote src/error.h", "cc -Wno-error a.c", "+ echo missing"],
            EXIT,
        ),
    ],
    ids=lambda value: value[0][:20] if isinstance(value, list) else "",
)
def test_an_unknown_failure_is_told_by_the_line_that_gives_its_reason(output, message):
    found = root(*output)
    assert (found.category, found.message) == ("other", message)


@pytest.mark.parametrize("prefix", ["[gears-core build] ", " 12:03.45 ", "gears> ", "C/C++: ", " │ │ "])
def test_an_outer_tools_prefix_hides_no_error(prefix):
    found = root(f"{prefix}src/g.cpp:3:1: error: no gears")
    assert (found.category, found.file, found.message) == ("compile", "src/g.cpp", "no gears")
    cmake = ["CMake Error at CMakeLists.txt:4 (message):", "  No gears.", "", "  None at all.", "-- Done"]
    found = root(*(prefix + text for text in cmake))
    assert (found.category, found.line, found.message) == ("configure", 4, "No gears. None at all.")


@pytest.mark.parametrize("cache", ["/home/runner/.cache/CPM", "cpm-cache"])
def test_an_error_in_a_cached_dependency_is_placed_in_the_project(cache):
    stack = ["Call Stack (most recent call first):", "  CMakeLists.txt:9 (f)"]
    found = root(f"CMake Error at {cache}/gears/CMakeLists.txt:1 (f):", "  No gears.", *stack)
    assert (found.file, found.line) == ("CMakeLists.txt", 9)


def test_a_cmake_paragraph_that_announces_the_next_keeps_it():
    body = [f"  {text}\n" for text in ("Found:", "a.cmake", "Its reason:", "No gears.", "Some advice.")]
    assert root("CMake Error at a.txt:1 (f):", *body).message == "Found: a.cmake Its reason: No gears."


@pytest.mark.parametrize(
    ("output", "cause", "words"),
    [
        (["g.gear:2:1: error: no teeth", "    2 | turn();", "      | ^"], "compile", "no teeth"),
        (["g.gear:2:1: error: no teeth"], "other", "no teeth"),
        (["clang17++: error: no such file or directory: 'g.cpp'"], "compile", "g.cpp"),
        (["clang++: error: no such file or directory: 'libg.a'"], "link", "libg.a"),
        (["g++: error: g.o: No such file or directory"], "link", "g.o"),
        (["gearld: odd archive", "collect2: error: ld returned 1 exit status"], "link", "odd archive"),
        (["g.swift:2:1: error: no teeth"], "compile", "no teeth"),
        (["CUSTOMBUILD : The requested URL returned error : 504"], "infra", "504"),
        (["curl: (35) schannel: the handshake broke"], "infra", "handshake"),
        (["curl: (56) The requested URL returned error: 404"], "other", "404"),
        (["##[error]Upload stopped after 5 attempts: Request timeout: /upload"], "infra", "timeout"),
        (["##[error]Artifact storage quota has been hit."], "infra", "quota"),
    ],
    ids=lambda value: value[0][:30] if isinstance(value, list) else "",
)
def test_the_cause_follows_from_the_shape_of_the_error(output, cause, words):
    found = root(*output)
    assert found.category == cause
    assert words in found.message


@pytest.mark.parametrize("rank", ["[1] ", "[1,1]<stdout>:"])
@pytest.mark.parametrize(
    ("lines", "message", "file"),
    [
        (["solver: cannot open the mesh"], "solver: cannot open the mesh", None),
        (["t: src/a.c:3: main: Assertion `n' failed."], "Assertion `n' failed", "src/a.c"),
        (
            [
                "[ RUN      ] A.B",
                "src/a.c:3: Failure",
                "Value of: ok",
                "  Actual: false",
                "[  FAILED  ] A.B (0 ms)",
            ],
            "Value of: ok Actual: false",
            "src/a.c",
        ),
    ],
)
def test_an_mpi_ranks_label_is_no_part_of_the_message(rank, lines, message, file):
    finding = job(script(*(rank + line for line in lines))).findings[0]
    assert (finding.message, finding.file) == (message, file)
