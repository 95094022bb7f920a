"""One mistake is one cause, wherever the tools report it, and two mistakes at one place are two."""

import pytest

from tests.diagnosis.test_stories import gcc, green, gtest, red

FILES = [f"src/{name}.cpp" for name in ("a", "b", "c", "d", "e", "f")]
NO_LIBRARY = (
    "/b/{}: error while loading shared libraries: libgeo.so.2: cannot open shared object file: No such file"
)


def ctest_output(outputs):
    rows = [
        f"{n}/9 Test #{n}: {name} ....***Failed   0.10 sec\n{text}\n"
        for n, (name, text) in enumerate(outputs, 1)
    ]
    return "\n".join([*rows, f"0% tests passed, {len(rows)} tests failed out of {len(rows)}"])


def assertion(line, expression="area(shape)"):
    return f"test/geo.cpp:{line}: Failure\nValue of: {expression}\n  Actual: false\nExpected: true"


def cuda_check(code):
    values = f"  status\n    Which is: {code}\n  cudaSuccess"
    return f"test/check.h:9: Failure\nExpected equality of these values:\n{values}"


CASES = {
    "a renamed function": (
        [red("gcc", *(gcc("area", f"{file}:{n + 3}") for n, file in enumerate(FILES)))],
        1,
    ),
    "each job stops at another file": ([red(file, gcc("area", f"{file}:3")) for file in FILES], 1),
    "a missing header": (
        [
            red("gcc", *(f"{f}:1:10: fatal error: geo/area.h: No such file or directory" for f in FILES[:3])),
            red("clang", *(f"{f}:1:10: fatal error: 'geo/area.h' file not found" for f in FILES[3:])),
        ],
        1,
    ),
    "two missing names": ([red("gcc", gcc("area", "a.cpp:3"), gcc("volume", "b.cpp:3"))], 2),
    "a local name in two files": ([red("gcc", gcc("i", "a.cpp:3"), gcc("i", "b.cpp:3"))], 2),
    "a missing library": (
        [red("t", ctest_output((f"t{n}", NO_LIBRARY.format(f"t{n}")) for n in range(5)))],
        1,
    ),
    "one assertion on neighbouring lines": (
        [red("gcc", gtest({"Geo.Area": assertion(12)})), red("clang", gtest({"Geo.Area": assertion(14)}))],
        1,
    ),
    "one static assertion on neighbouring lines": (
        [
            red("gcc", "a.h:12:7: error: static assertion failed: too big"),
            red("clang", "a.h:11:1: error: static assertion failed due to requirement 'n < 4': too big"),
        ],
        1,
    ),
    "two assertions on neighbouring lines": (
        [
            red("gcc", gtest({"Geo.Area": assertion(12)})),
            red("clang", gtest({"Geo.Area": assertion(14, "ok")})),
        ],
        2,
    ),
    "two CUDA errors through one helper": (
        [red("t", gtest({"A.x": cuda_check(2), "B.y": cuda_check(700)}))],
        2,
    ),
    "two CUDA errors in one test": (
        [red(f"t{code}", ctest_output([("t", f"check.h:9: CUDA error {code}")])) for code in (2, 700)],
        2,
    ),
    "one CUDA error through one helper": ([red("t", gtest({"A.x": cuda_check(2), "B.y": cuda_check(2)}))], 1),
}


@pytest.mark.parametrize(("jobs", "causes"), CASES.values(), ids=CASES)
def test_the_number_of_causes_is_the_number_of_mistakes(report_on, jobs, causes):
    assert len(report_on(jobs)["failures"]) == causes


def test_a_name_that_main_lacks_too_does_not_hide_its_new_use(report_on):
    old, new = gcc("area", "a.cpp:3"), gcc("area", "b.cpp:3")
    report = report_on([red("gcc", old), red("clang", new)], [red("gcc", old), green("clang")])
    assert [(f["error"]["file"], f["novelty"]) for f in report["failures"]] == [
        ("b.cpp", "new"),
        ("a.cpp", "on-base"),
    ]
