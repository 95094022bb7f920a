"""lit, Catch2, doctest, Boost.Test, Meson, pytest and unittest, beyond their fixtures' expected results."""

import math
from pathlib import Path

import pytest

from bot.logs.runners.pytest import split_entry
from bot.logs.scanner import scan
from bot.model.log import Counts, Outcome
from tests.logs.reading import differences, read

FIXTURES = Path(__file__).with_name("fixtures")
RUNNERS = ("boost", "catch2", "doctest", "lit", "meson", "pytest", "unittest")
LOGS = sorted(log for runner in RUNNERS for log in (FIXTURES / runner).glob("*.log"))
STAMP = b"2026-03-01T10:00:00.1234567Z "


def fixture(name):
    return (FIXTURES / name.partition("-")[0] / f"{name}.log").read_bytes()


def results(log):
    (run,) = scan([log]).test_runs
    return dict(zip(run.names, zip(run.outcomes, run.seconds, strict=True), strict=True))


@pytest.mark.parametrize("prefix", [STAMP, b"build (gcc 12)\tRun tests\t" + STAMP], ids=["raw", "exported"])
@pytest.mark.parametrize("log", LOGS, ids=lambda path: path.stem)
def test_timestamps_and_crlf_change_nothing(log, prefix):
    framed = b"".join(prefix + line + b"\r\n" for line in log.read_bytes().splitlines())
    assert differences(log, framed) == {}


@pytest.mark.parametrize(
    ("log", "name", "outcome"),
    [
        ("pytest-verbose-every-phase", "py/test_ok.py::test_roundtrip[x] PASSED [y]", Outcome.PASSED),
        ("pytest-verbose-every-phase", "py/test_ok.py::test_device", Outcome.SKIPPED),
        ("pytest-marked-flaky-verbose", "python/tests/test_cls.py::test_third", Outcome.FLAKY),
        ("pytest-long-parameters-xdist", "python/tests/test_io.py::test_ok", Outcome.PASSED),
        ("unittest-38-verbose", "test_doc (test_ok.Ok)", Outcome.PASSED),
        ("unittest-38-verbose", "test_skip (test_ok.Ok)", Outcome.SKIPPED),
        ("lit-filecheck-retry", "Widgets :: Parse/flaky.test", Outcome.FLAKY),
        ("lit-old-summary", "Widgets :: Parse/known.test", Outcome.PASSED),
        ("meson-errorlogs-tap", "ok - widgets:gpu", Outcome.SKIPPED),
        ("catch2-v3-durations-wrapped-names", "uploads", Outcome.SKIPPED),
        ("catch2-v3-durations-green", "adds", Outcome.PASSED),
        ("doctest-durations-crash", "may break", Outcome.PASSED),
        ("boost-suite-level", "ok/adds", Outcome.PASSED),
        ("boost-suite-level", "ok/gpu", Outcome.SKIPPED),
    ],
)
def test_tests_that_did_not_fail_keep_their_names(log, name, outcome):
    assert results(fixture(log))[name][0] == outcome


@pytest.mark.parametrize(
    ("log", "name", "seconds"),
    [
        ("meson-errorlogs-tap", "slow - widgets:slow", 1),
        ("doctest-durations-crash", "slow", 0.05),
        ("pytest-full-report-xdist", "py/test_bad.py::test_sum", 0),
        ("boost-suite-level", "ok/adds", 0),
    ],
)
def test_printed_times_are_kept(log, name, seconds):
    assert results(fixture(log))[name][1] == pytest.approx(seconds, abs=0.045)


def test_a_time_that_was_not_printed_is_unknown():
    assert all(math.isnan(seconds) for _, seconds in results(fixture("unittest-38-verbose")).values())


def test_catch2_sections_and_lit_shards_are_not_named_as_tests():
    assert "half" not in results(fixture("catch2-v3-durations-wrapped-names"))
    assert not [name for name in results(fixture("lit-googletest")) if name.endswith("/2")]


def test_each_failure_has_its_own_message_and_line():
    findings = read(fixture("pytest-verbose-every-phase")).findings
    assert {f.test.rpartition("::")[2]: (f.line, f.message.partition(":")[0]) for f in findings} == {
        "test_setup": (3, "RuntimeError"),
        "test_teardown": (7, "OSError"),
        "test_load[[1] - x]": (3, "json.decoder.JSONDecodeError"),
        "test_sum": (14, "AssertionError"),
        "test_chain": (21, "ValueError"),
        "test_fixed": (None, "[XPASS(strict)] bug 7"),
    }


def test_cases_inside_a_ctest_test_are_told_apart():
    findings = read(fixture("catch2-in-verbose-ctest")).findings
    assert [(f.test, f.case, f.line) for f in findings] == [("catch", "rounds", 13), ("catch", "throws", 16)]


@pytest.mark.parametrize(
    ("entry", "parts"),
    [
        ("a.py::t - assert 1 - 1", ("a.py::t", "assert 1 - 1")),
        ("a.py::t[[1] - x] - KeyError: [", ("a.py::t[[1] - x]", "KeyError: [")),
        ("a.py::t[a - b]", ("a.py::t[a - b]", "")),
        ("a.py::t[[] - no", ("a.py::t[[]", "no")),
    ],
)
def test_a_summary_line_is_split_outside_the_parameters(entry, parts):
    assert split_entry(entry) == parts


def test_windows_places_are_read():
    """Written from the forms that the runners use when MSVC builds them, which cannot run here."""
    boost = (
        "Running 2 test cases...\n"
        'D:/a/widgets/widgets/tests/unit.cpp(7): error: in "m/inverse": check det == 1 has failed\n\n'
        '*** 1 failure is detected in the test module "widgets"\n'
    )
    catch2 = fixture("catch2-v3-signal").replace(b"tests/catch.cpp:18", rb"D:\a\w\w\tests\unit.cpp(7)")
    for log in (boost, catch2):
        assert [(f.file, f.line) for f in read(log).findings] == [("tests/unit.cpp", 7)]


def test_indented_doctest_output_reads_the_same():
    log = FIXTURES / "doctest" / "doctest-should-fail.log"
    assert differences(log, b"".join(b"  " + line for line in log.read_bytes().splitlines(True))) == {}


def test_a_lit_summary_needs_no_testing_time():
    assert read("Total Discovered Tests: 4\n  Unsupported: 1\n  Passed: 3\n").tests == Counts(3, skipped=1)


def test_a_run_longer_than_a_window_loses_no_result():
    lines = [b"tests/test_a.py::test_x[%d] PASSED [ 10%%]\n" % number for number in range(30_000)]
    log = scan([b"=== test session starts ===\n", *lines, b"=== 30000 passed in 9.00s ===\n"])
    assert [(run.counts, run.unnamed) for run in log.test_runs] == [(Counts(30_000), Counts())]


@pytest.mark.parametrize(
    "line",
    [
        "Setting up libfoo (1.2) ... done",
        "[100%] Built target unit",
        "test result: ok. 3 passed; 0 failed; finished in 0.01s",
        "3 errors in 0.50s",
        "Ran 3 tests in the last job",
        "RNG seed: 42",
        "sync.py:12: failed: try again",
        "Integration Tests (3):",
        "Programming Language :: Python :: 3",
        "net.cpp:9: ERROR: no route",
        "1/2 download OK      later",
        "=" * 70 + "\nERROR: the build failed",
        'syntax error in "build.yml": no such key',
        "Ok:      3",
        "." * 79,
        "No tests ran",
    ],
)
def test_other_tools_lines_start_no_test_run(line):
    assert scan([f"before\n{line}\nafter\n".encode()]).test_runs == ()


def test_quiet_pytest_without_capture_is_known_by_its_totals_alone():
    assert read("loading\n.loading\n.\n2 passed in 0.01s\n").tests == Counts(passed=2)


@pytest.mark.parametrize(
    ("log", "heading"),
    [
        ("junit/reports/doctest-subcases.log", "TEST CASE:  spur gears\n  odd teeth\n  prime\n"),
        ("logs/fixtures/catch2/catch2-v3-nested-sections.log", "nested\n  a\n  b\n"),
    ],
)
def test_an_excerpt_names_the_section_that_failed(log, heading):
    assert read((Path(__file__).parents[1] / log).read_text()).findings[0].excerpt.startswith(heading)


def test_unittests_closing_rule_is_no_part_of_a_message():
    lines = ["=" * 70, "FAIL: test_a (t.K.test_a)", "-" * 70, "Traceback (most recent call last):"]
    lines += ['  File "t.py", line 5, in test_a', "AssertionError: Counts differ:", "1 and 2", "", "-" * 70]
    log = read("\n".join([*lines, "Ran 1 test in 0.001s", "", "FAILED (failures=1)"]))
    assert log.findings[0].message == "AssertionError: Counts differ: 1 and 2"
