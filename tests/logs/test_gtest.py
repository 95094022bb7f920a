"""GoogleTest, beyond its fixtures. MSVC's style is written from GoogleTest's source, not captured."""

import pytest

from bot.model.log import Category, Counts
from tests.logs.reading import read


def failing(report):
    return f"""\
[==========] Running 2 tests from 1 test suite.
[ RUN      ] Gear.Turns
[       OK ] Gear.Turns (250 ms)
[ RUN      ] Gear.Ratio
{report}
[  FAILED  ] Gear.Ratio (1500 ms)
[==========] 2 tests from 1 test suite ran. (1800 ms total)
[  PASSED  ] 1 test.
[  FAILED  ] 1 test, listed below:
[  FAILED  ] Gear.Ratio
"""


@pytest.mark.parametrize(
    ("report", "told"),
    [
        (
            "D:\\a\\gears\\gears\\tests\\a.cpp(7): error: Expected equality of these values:\n  a\n  b",
            ("tests/a.cpp", 7, "Expected equality of these values: a b"),
        ),
        (
            "unknown file: error: SEH exception with code 0xc0000005 thrown in the test body.",
            (None, None, "SEH exception with code 0xc0000005 thrown in the test body."),
        ),
        (
            "##[error]/home/runner/work/gears/gears/my tests/a.cpp:7: Failure\nValue of: ok\n12:00:01 log",
            ("my tests/a.cpp", 7, "Value of: ok"),
        ),
        (
            "k.cl:1:1: error: meant to be printed\ntests/a.cpp:7: Failure\nValue of: ok",
            ("tests/a.cpp", 7, "Value of: ok"),
        ),
    ],
)
def test_a_failure_keeps_its_own_words_and_line(report, told):
    (finding,) = read(failing(report)).findings
    assert (finding.category, finding.test) == (Category.TEST, "Gear.Ratio")
    assert (finding.file, finding.line, finding.message) == told


@pytest.mark.parametrize("summary", [True, False])
def test_a_failure_without_its_closing_line_is_quoted_up_to_the_next_test(summary):
    report = "tests/a.cpp:7: Failure\nValue of: ok"
    log = failing(report).replace(
        "[  FAILED  ] Gear.Ratio (1500 ms)", "[ RUN      ] Gear.Next\n[       OK ] Gear.Next (1 ms)"
    )
    log = log.replace("2 tests", "3 tests") if summary else log.partition("[==========] 2 tests")[0]
    (finding,) = read(log.replace("PASSED  ] 1 test.", "PASSED  ] 2 tests.")).findings
    assert (finding.test, finding.excerpt) == ("Gear.Ratio", report)


def test_times_are_in_seconds():
    (run,) = read(failing("")).log.test_runs
    assert (list(run.seconds), run.total_seconds) == ([0.25, 1.5], 1.8)


@pytest.mark.parametrize("cut_after", ["Turns (250 ms)", "(1500 ms)", "ms total)"])
def test_an_excerpt_gets_its_totals_and_failures_from_the_summary(cut_after):
    result = read(failing("").partition(cut_after)[2])
    assert (result.tests, result.failed_tests) == (Counts(passed=1, failed=1), ("Gear.Ratio",))


@pytest.mark.parametrize("echo", ["[       OK ] Other.Program (1 ms)", "[  FAILED  ] Other.Program (1 ms)"])
def test_a_result_that_a_test_printed_is_not_counted(echo):
    result = read(failing(echo))
    assert (result.tests, result.failed_tests) == (Counts(passed=1, failed=1), ("Gear.Ratio",))


def test_a_summary_cut_before_its_skips_invents_no_failure():
    log = failing("").replace("[  FAILED  ] Gear.Ratio (", "[  SKIPPED ] Gear.Ratio (")
    assert read(log.partition("[  FAILED  ]")[0]).tests == Counts(passed=1, skipped=1)


def in_parallel(total, *attempts):
    """Written from gtest-parallel's source."""
    lines = [f"[0/{total}] Running tests..."]
    for number, (name, passed) in enumerate(attempts, 1):
        lines.append(f"[{number}/{total}] {name} (20 ms)")
        if not passed:
            lines.append(failing("a.cpp:7: Failure\nValue of: ok"))
            lines.append(f"[{number}/{total}] {name} returned/aborted with exit code 1 (20 ms)")
    return read("\n".join(lines))


def test_gtest_parallel_counts_each_case_once_and_keeps_its_error():
    result = in_parallel(3, ("A.b", True), ("A.c", False), ("A.c", True), *[("Gear.Ratio", False)] * 2)
    assert result.tests == Counts(passed=1, failed=1, flaky=1)
    assert [(f.test, f.line, f.message) for f in result.findings] == [("Gear.Ratio", 7, "Value of: ok")]


def test_gtest_parallel_has_totals_only_once_every_case_has_ended():
    assert in_parallel(2, ("A.b", True), ("A.c", True)).tests == Counts(passed=2)
    assert in_parallel(3, ("A.b", True), ("A.c", True)).tests is None
    assert in_parallel(1).log.test_runs == ()  # Ninja prints the same opening line.


def test_a_failure_line_alone_is_no_test_run():
    assert read("a.cpp:7: Failure\nValue of: ok\n").log.test_runs == ()
