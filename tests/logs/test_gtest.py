"""GoogleTest, beyond its fixtures. MSVC's style is written from GoogleTest's source, not captured."""

import pytest

from bot.model.log import Cause, Counts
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
    assert (finding.cause, finding.test) == (Cause.TEST, "Gear.Ratio")
    assert (finding.file, finding.line, finding.message) == told


def test_times_are_in_seconds():
    (run,) = read(failing("")).log.test_runs
    assert (list(run.seconds), run.total_seconds) == ([0.25, 1.5], 1.8)


def test_an_excerpt_gets_its_totals_and_failures_from_the_summary():
    result = read(failing("").partition("(1500 ms)")[2])
    assert (result.tests, result.failed_tests) == (Counts(passed=1, failed=1), ("Gear.Ratio",))


def test_results_that_the_summary_denies_leave_the_totals_unknown():
    assert read(failing("[       OK ] Other.Program (1 ms)")).tests is None


def test_a_failure_line_alone_is_no_test_run():
    assert read("a.cpp:7: Failure\nValue of: ok\n").log.test_runs == ()
