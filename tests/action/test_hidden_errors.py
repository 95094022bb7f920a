"""Under `fail_on: new`, an error of the base's never hides a new one in the same log."""

import pytest

from tests.scenes import CHECKOUT, assertion, ctest

OLD = f"{CHECKOUT}/src/a.cpp:3:9: error: 'lane' was not declared in this scope\n"
OVERFLOW = "src/sum.cpp:3:31: runtime error: signed integer overflow: 2147483647 + 1\n"
SHIFT = "src/sum.cpp:9:18: runtime error: shift exponent 40 is too large for 32-bit type 'int'\n"
LEAK = (
    "==7==ERROR: LeakSanitizer: detected memory leaks\n\nDirect leak of 4 byte(s) in 1 object(s):\n"
    f"    #1 0x55d0c0 in grow() {CHECKOUT}/src/pool.cpp:8\n"
)
PROJECT = r" [D:\a\widgets\widgets\build\%s.vcxproj]" + "\n"


def gtest(output):
    return (
        f"[==========] Running 1 test from 1 test suite.\n[ RUN      ] Box.Area\n{output}"
        "[  FAILED  ] Box.Area (0 ms)\n[==========] 1 test from 1 test suite ran. (0 ms total)\n"
        "[  PASSED  ] 0 tests.\n[  FAILED  ] 1 test, listed below:\n[  FAILED  ] Box.Area\n\n 1 FAILED TEST\n"
    )


def beside(old, new):
    return old, new + old


NINJA = f"[2/2] Building CXX object a.o\nFAILED: a.o \ng++ -c a.cpp\n{OLD}"
MAKE = (
    f"{OLD}make[2]: *** [CMakeFiles/w.dir/build.make:76: CMakeFiles/w.dir/a.cpp.o] Error 1\n"
    "make[1]: *** [CMakeFiles/Makefile2:83: CMakeFiles/w.dir/all] Error 2\n"
    "make: *** [Makefile:91: all] Error 2\n"
)
# The base's log, and the same with one more error.
CASES = {
    "ninja": beside(NINJA, "[1/2] Generating ops.h\nFAILED: ops.h \nsh ops.sh\nops.txt has no rows\n"),
    "nested ninja": (
        f"[1/2] Performing build step\nFAILED: z-stamp/z-build \ncd /z && cmake --build .\n{NINJA}",
        f"[1/2] Performing build step\nFAILED: z-stamp/z-build \ncd /z && cmake --build .\n{NINJA}"
        "[3/3] Linking\nFAILED: libz.so \n: && c++ -shared\nout of luck\n",
    ),
    "make": (MAKE, f"{MAKE}ops.txt has no rows\nmake: *** [Makefile:9: ops.h] Error 2\n"),
    "bazel": beside(
        f"ERROR: {CHECKOUT}/BUILD:1:11: Compiling a.cpp failed: (Exit 1) (from target //:a)\n{OLD}",
        f"ERROR: {CHECKOUT}/BUILD:9:8: Action ops.h failed: (Exit 1): ops failed\nops.txt has no rows\n",
    ),
    "msbuild": beside(
        r"D:\a\widgets\widgets\a.cpp(3,9): error C2065: 'lane': undeclared identifier" + PROJECT % "a",
        "Microsoft.CppCommon.targets(254,5): error MSB8066: Custom build for 'ops.rule' exited with code 1."
        + PROJECT % "ops",
    ),
    "second sanitizer report": tuple(ctest(failed={"sum": text}) for text in (OVERFLOW, OVERFLOW + SHIFT)),
    "second assertion": (gtest(assertion()), gtest(assertion() + assertion(9, "area(0, 0)"))),
    "leak after the last case": tuple(
        ctest(failed={"box": gtest(assertion()) + text}) for text in ("", LEAK)
    ),
    "crash after the old error": (
        ctest(failed={"sum": OVERFLOW}),
        ctest(failed={"sum": OVERFLOW}).replace("***Failed", "***Exception: SegFault"),
    ),
    "one more misspelt file": beside("README.md:1: teh ==> the\n", "NEWS.md:1: teh ==> the\n"),
    "one more line in a linter's second file": tuple(
        "".join(f"{place}: teh ==> the\n" for place in places)
        for places in (["a.md:1", "b.md:1"], ["a.md:1", "b.md:1", "b.md:7"])
    ),
    "tests run by make": tuple(
        f"{ctest(failed={'sum': OVERFLOW})}make: *** [Makefile:71: test] Error 8\n{text}"
        for text in ("", "no pages\nmake: *** [Makefile:80: manual] Error 1\n")
    ),
}


def conclusion(github, act, base, head):
    github.add_run().add_job("build", "failure", output=base)
    run = github.add_run(github.add_pull())
    run.add_job("build", "failure", output=head)
    act(run, fail_on="new")
    return github.check_runs[-1]["conclusion"]


@pytest.mark.parametrize("case", CASES)
def test_a_new_error_beside_an_old_one_fails_the_check(github, act, case):
    assert conclusion(github, act, *CASES[case]) == "failure"


@pytest.mark.parametrize("case", CASES)
def test_the_old_error_alone_is_excused(github, act, case):
    assert conclusion(github, act, CASES[case][0], CASES[case][0]) == "neutral"


def test_two_old_errors_in_one_test_are_excused(github, act):
    both = CASES["second sanitizer report"][1]
    assert conclusion(github, act, both, both) == "neutral"


def test_a_full_disk_that_only_the_annotation_tells_is_the_cause(github, act):
    run = github.add_run(github.add_pull())
    full = "System.IO.IOException: No space left on device : '/home/runner/_diag/Worker_1.log'"
    run.add_job("build", "failure", log_status=404, annotations=[full], steps=[("Build", "cancelled")])
    (failure,) = act(run).report["failures"]
    assert failure["cause"] == "infra" and "No space left" in failure["title"]
