"""Small saved runs with plain logs, from the files to the JSON report: what a contributor would expect."""

from collections import namedtuple

import pytest

from tests.diagnosis.cases import holds

EXIT = "##[error]Process completed with exit code 1."
COMPILERS = "gcc-8 gcc-9 gcc-12 clang-14 clang-16"
Story = namedtuple("Story", "head causes base", defaults=[None])


def red(name, *log, **fields):
    return {"name": name, "conclusion": "failure", "log": [*log, EXIT]} | fields


def green(name, *log, **fields):
    return {"name": name, "conclusion": "success", "log": log or ["[9/9] Linking app"]} | fields


def stopped(name, conclusion="cancelled", **fields):
    return {"name": name, "conclusion": conclusion, "log": ["##[error]The operation was canceled."]} | fields


def matrix(logs, compilers=COMPILERS, standards="14 17 20"):
    """A job is red with the logs of all the keys whose words are in its name."""
    names = [f"build ({compiler}, c++{std})" for compiler in compilers.split() for std in standards.split()]
    found = {n: [log for key, log in logs.items() if all(word in n for word in key.split())] for n in names}
    return [red(name, *log) if log else green(name) for name, log in found.items()]


def gcc(name="span", place="src/view.h:12", root="/home/runner/work/lib/lib/"):
    return f"{root}{place}:5: error: ‘{name}’ is not a member of ‘std’"


def ctest(output="", **results):
    rows = [
        f"{n}/{len(results)} Test #{n}: {name} ....{word}   0.10 sec"
        for n, (name, word) in enumerate(results.items(), 1)
    ]
    failed = sum(word.startswith("***") and word != SKIP for word in results.values())
    return "\n".join(
        ["Test project /build", *rows, output, f"50% tests passed, {failed} tests failed out of {len(rows)}"]
    )


def plain_test(output):
    return f"1/1 Test #1: sort ....***Failed   0.10 sec\n{output}\n\n0% tests passed, 1 tests failed out of 1"


def gtest(failures, passes=("Sort.Empty",)):
    lines = [f"[==========] Running {len(failures) + len(passes)} tests from 1 test suite."]
    for name in passes:
        lines += [f"[ RUN      ] {name}", f"[       OK ] {name} (0 ms)"]
    for name, output in failures.items():
        lines += [f"[ RUN      ] {name}", output, f"[  FAILED  ] {name} (1 ms)"]
    lines += [f"[==========] {len(failures) + len(passes)} tests from 1 test suite ran. (2 ms total)"]
    return "\n".join([*lines, f"[  PASSED  ] {len(passes)} tests."])


def unequal(line=30, got=3):
    return (
        f"test/sort.cpp:{line}: Failure\nExpected equality of these values:\n  size\n    Which is: {got}\n  4"
    )


PASS, FAIL, SKIP = "   Passed", "***Failed", "***Skipped"
CLANG = "/__w/lib/lib/src/view.h:12:10: error: no member named 'span' in namespace 'std'"
NVCC = '/workspace/src/view.h(12): error: namespace "std" has no member "span"'
MSVC = r"D:\a\lib\lib\src\view.h(12,10): error C2039: 'span': is not a member of 'std' [D:\a\x.vcxproj]"
SORT = gtest({"Sort.Stable": unequal()})
SORTED = gtest({}, ("Sort.Empty", "Sort.Stable"))
DISK = "fatal error: error writing to /tmp/ccA1b2.s: No space left on device"
LINK = "/usr/bin/ld: main.cpp:(.text+0x1f): undefined reference to `geo::area(int)'"


def wordings(*logs):
    """Each in a job whose name tells no compiler."""
    return Story([red(f"job-{chr(97 + n)}", log) for n, log in enumerate(logs)], [f"compile {len(logs)}"])


# Each cause is `kind, jobs[, novelty][: condition]`, in the order of the report. `-` is no condition.
STORIES = {
    "four compilers": Story(
        [red("gcc-9", gcc()), red("clang-14", CLANG), red("cuda-12.1 gcc-9", NVCC), red("msvc-2022", MSVC)],
        ["compile 4"],
    ),
    "unnamed compilers, undeclared": wordings(gcc(), CLANG, NVCC, MSVC),
    "unnamed compilers, no overload": wordings(
        "src/a.h:3:1: error: no matching function for call to 'sort(Box<int>&)'",
        "src/a.h:3:1: error: no matching function for call to 'sort'",
        'src/a.h(3): error: no instance of overloaded function "lib::sort" matches the argument list',
        r"D:\a\x\x\src\a.h(3): error C2672: 'lib::sort': no matching overloaded function found",
    ),
    "unnamed compilers, semicolon": wordings(
        "src/a.h:3:1: error: expected ';' before '}' token",
        "src/a.h:3:9: error: expected ';' after expression",
        'src/a.h(3): error: expected a ";"',
        r"D:\a\x\x\src\a.h(3): error C2143: syntax error: missing ';' before '}'",
    ),
    "unnamed compilers, conversion": wordings(
        "src/a.h:3:1: error: cannot convert 'Box<int>' to 'int' in initialization",
        "src/a.h:3:9: error: no viable conversion from 'Box<int>' to 'int'",
        r"D:\a\x\x\src\a.h(3): error C2440: 'initializing': cannot convert from 'Box<int>' to 'int'",
    ),
    "unnamed compilers, member": wordings(
        "src/a.h:3:1: error: 'class Box<int>' has no member named 'size'",
        "src/a.h:3:9: error: no member named 'size' in 'Box<float>'",
        'src/a.h(3): error: class "Box<int>" has no member "size"',
    ),
    "unnamed compilers, #error": wordings(
        'src/a.h:3:2: error: #error "C++17 is required"',
        'src/a.h:3:2: error: "C++17 is required"',
        'src/a.h(3): catastrophic error: #error directive: "C++17 is required"',
        r'D:\a\x\x\src\a.h(3): fatal error C1189: #error:  "C++17 is required"',
    ),
    "unnamed compilers, typename": wordings(
        "src/a.h:3:1: error: need 'typename' before 'T::size' because 'T' is a dependent scope",
        "src/a.h:3:1: error: missing 'typename' prior to dependent type name 'T::size'",
        r"D:\a\x\x\src\a.h(3): error C7510: 'size': type name must be prefixed with 'typename'",
    ),
    "unknown checkouts": wordings(
        *(gcc(root=root) for root in ("/home/coder/lib/", "/opt/ci/7/", "../", ""))
    ),
    "an assertion's template arguments": wordings(
        "src/a.h:3:1: error: static assertion failed",
        "src/a.h:3:1: error: static_assert failed due to requirement 'sizeof(Box<int>) == 4'",
        "src/a.h:3:1: error: static assertion failed due to requirement 'sizeof(Box<long>) == 4'",
    ),
    "two names at one line": Story([red("a", gcc()), red("b", gcc("byte"))], ["compile 1"] * 2),
    "two errors end alike": Story(
        [red("a", gcc(), "ninja: build stopped"), red("b", gcc(place="src/io.h:3"), "ninja: build stopped")],
        ["compile 1"] * 2,
    ),
    "two scripts fail": Story([red("a", "bad schema"), red("b", "licence is missing")], ["other 1"] * 2),
    "a dozen errors": Story(
        [red("a", *(gcc(f"v{n}", f"a.cpp:{n + 1}") for n in range(12)))], ["compile 1"] * 12
    ),
    "a dozen syntax errors": Story(
        [red("a", *(f"a.cpp:{n + 1}:1: error: expected ';' before 'v{n}'" for n in range(0, 120, 10)))],
        ["compile 1"] * 12,
    ),
    "a dozen tests": Story(
        [red("a", gtest({f"S.T{n}": unequal(n + 1) for n in range(12)}))], ["test 1"] * 12
    ),
    "parameterised cases": Story(
        [red("a", gtest({f"Sizes/Sort.Stable/{n}": unequal(got=n) for n in range(9)}))], ["test 1"]
    ),
    "parameterised cases in CTest": Story(
        [red("a", ctest(**{f"Sizes/Sort.Stable/{n}": FAIL for n in range(5)}, other=PASS))], ["test 1"]
    ),
    "linkers": Story(
        [red("a", LINK), red("b", "ld.lld: error: undefined symbol: geo::area(int)")], ["link 2"]
    ),
    "a range": Story(matrix({"gcc-8": gcc(), "gcc-9": gcc()}), ["compile 6: gcc ≤ 9"]),
    "a standard": Story(matrix({"c++14": gcc()}), ["compile 5: C++14"]),
    "a conjunction": Story(
        matrix({"gcc-8 +14": gcc(), "gcc-9 +14": gcc()}), ["compile 2: gcc ≤ 9 with C++14"]
    ),
    "a union": Story(
        matrix({"gcc-8": gcc(), "gcc-9": gcc(), "clang-14": CLANG}), ["compile 9: gcc ≤ 9, or clang 14"]
    ),
    "a small union": Story(
        matrix({"gcc-9": gcc(), "clang-14": CLANG}, "gcc-9 gcc-12 clang-14 clang-16", "17 20"),
        ["compile 4: gcc 9, or clang 14"],
    ),
    "a union on one axis": Story(
        matrix({"gcc-8": gcc(), "gcc-9": gcc(), "clang-14": CLANG}, standards="17"),
        ["compile 3: gcc ≤ 9, or clang 14"],
    ),
    "a union with a conjunction": Story(
        matrix({"gcc +14": gcc(), "clang-14": CLANG}), ["compile 6: clang 14, or gcc with C++14"]
    ),
    "a union of two axes": Story(matrix({"gcc-8": gcc(), "c++20": gcc()}), ["compile 7: C++20, or gcc 8"]),
    "a version of two compilers": Story(
        matrix({"gcc-9": gcc()}, "gcc-9 gcc-12 clang-9"), ["compile 3: gcc 9"]
    ),
    "everywhere": Story(
        [*matrix({"build": gcc()}), green("lint"), green("docs")], ["compile 15: every configuration"]
    ),
    "scattered": Story(matrix({"gcc-8 +17": SORT, "gcc-12 +20": SORT, "clang-16 +14": SORT}), ["test 3: -"]),
    "two scattered": Story(matrix({"gcc-8 +17": gcc(), "clang-16 +14": gcc()}), ["compile 2: -"]),
    "a diagonal": Story(
        matrix({"gcc +17": gcc(), "clang +20": CLANG}, "gcc-9 clang-14", "17 20"), ["compile 2: -"]
    ),
    "a gap in a range": Story(matrix({"gcc-8 +14": SORT, "gcc-8 +20": SORT}), ["test 2: -"]),
    "two full disks": Story(matrix({"gcc-8 +14": DISK, "gcc-9 +14": DISK}), ["infra 2: -"]),
    "two causes overlap": Story(
        matrix({"gcc-8": gcc(), "c++20": gcc("byte", "src/io.h:3")}), ["compile 5: C++20", "compile 3: gcc 8"]
    ),
    "the others failed a test": Story(
        matrix({"gcc": gcc(), "clang": SORT}),
        ["compile 9: gcc", "test 6: -"],
    ),
    "a test passed in red jobs": Story(
        matrix({"gcc": SORT, "clang": gtest({"Map.Find": unequal(70)}, ["Sort.Stable"])}),
        ["test 9: gcc", "test 6"],
    ),
    "fail-fast": Story(
        [*matrix({"gcc-8": gcc()}, "gcc-8 gcc-12"), stopped("build (gcc-9, c++17)")], ["compile 3: -"]
    ),
    **{
        f"the gate {name}": Story(
            [*matrix({"gcc-8": gcc()}), red(name, *said, seconds=seconds)], ["compile 3: gcc 8"]
        )
        for name, seconds, *said in [
            ("ci-success", 4),
            ("CI", 300, "##[group]Run exit 1", "exit 1", "##[endgroup]"),
            ("all-green", 5, "Error: job build failed"),
            ("required-checks", 5, "##[error]One or more required jobs failed"),
            ("check", 5, "Some jobs failed or were cancelled"),
            ("merge-gate", 5, "build: failure"),
            ("Final status", 5, "##[error]Build failed"),
        ]
    },
    "a lint job is no gate": Story(
        [red("gcc", gcc()), red("format-check", "a.cpp differs", seconds=4)], ["compile 1", "other 1"]
    ),
    "new": Story([red("gcc", gcc())], ["compile 1 new"], [green("gcc")]),
    "the line moved": Story(
        [red("gcc", gcc(place="src/view.h:40"))], ["compile 1 on-base"], [red("gcc", gcc())]
    ),
    "the line moved on Windows": Story(
        [red("msvc", MSVC.replace("12,", "19,"))], ["compile 1 on-base"], [red("msvc", MSVC)]
    ),
    "the checkout moved": Story(
        [red("gcc", gcc(root="/home/ci/pr-7/"))],
        ["compile 1 unknown"],
        [red("gcc", gcc(root="/home/ci/main/"))],
    ),
    "the assertion moved": Story(
        [red("t", gtest({"Sort.Stable": unequal(44)}))], ["test 1 on-base"], [red("t", SORT)]
    ),
    "the hint changed": Story(
        [red("a", gcc() + "; did you mean ‘tan’?")], ["compile 1 on-base"], [red("a", gcc())]
    ),
    **{
        f"a plain test says {now!r}": Story(
            [red("t", plain_test(now))], [f"test 1 {novelty}"], [red("t", plain_test(before))]
        )
        for now, before, novelty in [
            ("sort.cpp:19: CHECK(a == b) failed", "sort.cpp:12: CHECK(a == b) failed", "on-base"),
            ("FAIL: expected 3, got 4", "FAIL: expected 3, got 4", "on-base"),
            ("FAIL: expected 3, got 5", "FAIL: expected 3, got 4", "unknown"),
            ("FAIL: expected 3\nFAIL: no heap", "FAIL: expected 3", "unknown"),
            ("1 test FAILED", "1 test FAILED", "unknown"),
        ]
    },
    "new beside old": Story(
        [red("gcc", gcc(), gcc("byte", "src/view.h:13"))],
        ["compile 1 new", "compile 1 on-base"],
        [red("gcc", gcc())],
    ),
    "a new test beside an old one": Story(
        [red("t", gtest({"Sort.Stable": unequal(), "Sort.Empty": unequal(50)}, ()))],
        ["test 1 new", "test 1 on-base"],
        [red("t", SORT)],
    ),
    "it spread": Story(matrix({"gcc": gcc()}), ["compile 9 new: gcc"], matrix({"gcc-8": gcc()})),
    "it shrank": Story(matrix({"gcc-8": gcc()}), ["compile 3 on-base: gcc 8"], matrix({"gcc": gcc()})),
    "an old link error": Story([red("a", LINK.replace("1f", "2c"))], ["link 1 on-base"], [red("a", LINK)]),
    "the base was cancelled": Story([red("a", gcc())], ["compile 1 unknown"], [stopped("a")]),
    "an exit code on both": Story([red("a")], ["other 1 unknown"], [red("a")]),
    "a compile error before an old test": Story([red("a", gcc())], ["compile 1 new"], [red("a", SORT)]),
    "new outranks old": Story(
        matrix({"gcc": gcc(), "clang-16 +20": SORT}),
        ["test 1 new", "compile 9 on-base"],
        matrix({"gcc": gcc()}),
    ),
    "a re-run passed": Story([red("t", SORT), green("t", SORTED, run_attempt=2)], ["test 1 flaky"]),
    "a re-run passed quietly": Story([red("t", SORT), green("t", run_attempt=2)], ["test 1 flaky"]),
    "a re-run got the disk it needed": Story([red("t", DISK), green("t", run_attempt=2)], ["infra 1 flaky"]),
    "a re-run failed again": Story([red("t", SORT), red("t", SORT, run_attempt=2)], ["test 1 unknown"]),
    "a namesake passed": Story([red("t", SORT), green("t", SORTED)], ["test 1 unknown"]),
    "a timeout": Story(
        [stopped("t", log=["##[error]The job has exceeded the maximum execution time of 60 minutes."])],
        ["timeout 1"],
    ),
}


def summary(failure, like):
    """As much of it as the expectation states."""
    facts, _, condition = like.partition(": ")
    words = [failure["cause"], str(len(failure["jobs"])), failure["novelty"]][: len(facts.split())]
    text = failure["condition"]["text"] if failure["condition"] else "-"
    return " ".join(words) + (f": {text}" if condition else "")


@pytest.mark.parametrize("story", STORIES.values(), ids=STORIES)
def test_the_causes_are_those_that_a_reader_of_the_logs_would_name(report_on, story):
    report = report_on(story.head, story.base)
    failures, likes = report["failures"], story.causes + ["kind jobs"] * 20
    assert [summary(*pair) for pair in zip(failures, likes, strict=False)] == story.causes
    for failure in (f for f in failures if f["condition"] and f["condition"]["exact"]):
        builds = [job for job in report["jobs"] if job["name"].startswith("build (")]
        for job in (job for job in builds if job["status"] == "passed" or job["id"] in failure["jobs"]):
            assert holds(failure["condition"]["any_of"], job["axes"]) == (job["id"] in failure["jobs"])


@pytest.mark.parametrize(
    ("other", "fixed"),
    [(red("b", gcc()), [[1]]), (stopped("b"), [[1]]), (red("b", SORT), []), (red("b", "it broke"), [])],
)
def test_a_test_is_fixed_if_it_passes_in_every_job_that_got_to_it(report_on, other, fixed):
    report = report_on([green("a", SORTED), other], [red("a", SORT), red("b", SORT)])
    assert [failure["jobs"] for failure in report["fixed"]] == fixed


def test_a_compile_error_is_fixed_in_a_job_that_now_gets_to_its_tests(report_on):
    assert [failure["cause"] for failure in report_on([red("a", SORT)], [red("a", gcc())])["fixed"]] == [
        "compile"
    ]


def test_one_bad_machine_is_named(report_on):
    jobs = matrix({"gcc-8 +17": SORT, "gcc-12 +20": SORT, "clang-16 +14": SORT})
    (failure,) = report_on(
        [job | {"runner_name": "gpu-7"} if job["conclusion"] == "failure" else job for job in jobs]
    )["failures"]
    assert (failure["machine"], failure["condition"]) == ("gpu-7", None)


def test_a_bad_machine_is_named_though_its_jobs_fail_in_different_ways(report_on):
    bad = [red(f"unit {n}", gtest({f"S.T{n}": unequal(n + 1)}), runner_name="gpu-7") for n in range(3)]
    failures = report_on([*bad, *(green(f"unit {n}", SORTED) for n in range(3, 9))])["failures"]
    assert [failure["machine"] for failure in failures] == ["gpu-7"] * 3


def test_what_went_untested_is_named(report_on):
    head = [
        green("a", ctest(sort=PASS, io=SKIP)),
        green("b", "Test project /build", "No tests were found!!!"),
    ]
    gaps = report_on(head, [green("a", ctest(sort=PASS, io=PASS, net=PASS)), green("b", ctest(map=PASS))])[
        "gaps"
    ]
    assert (gaps["newly_skipped_tests"], gaps["gone_tests"], gaps["empty_jobs"]) == (
        ["io"],
        ["map", "net"],
        [2],
    )
