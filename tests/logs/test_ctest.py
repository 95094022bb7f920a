"""CTest, beyond its fixtures. Windows and MSBuild output is written from CTest's source, not captured."""

import re
from pathlib import Path

import pytest

from bot.logs import windows
from bot.logs.runners import base
from bot.logs.scanner import scan
from bot.model.log import Counts
from tests.logs.reading import read
from tests.support import SHARED, ci_verdict, json_report, needs_shared

FIXTURES = Path(__file__).with_name("fixtures") / "ctest"
RUN = """\
Test project D:/a/gears/gears/build
    Start 1: turns
1/2 Test #1: turns ............................   Passed    0.25 sec
    Start 2: jams
2/2 Test #2: jams .............................Exit code 0xc0000409
***Exception:   1.50 sec

50% tests passed, 1 tests failed out of 2

Total Test time (real) =   1.80 sec
"""


@pytest.mark.parametrize("prefix", ["", "  ", "1>  "])
def test_a_windows_result_split_over_two_lines_is_read_under_msbuild_too(prefix):
    result = read("".join(f"{prefix}{line}\r\n" for line in RUN.splitlines()))
    (run,) = result.log.test_runs
    assert (run.names, list(run.seconds), run.total_seconds) == (("turns", "jams"), [0.25, 1.5], 1.8)
    assert result.tests == Counts(passed=1, failed=1)
    assert result.findings[0].message == "Exit code 0xc0000409"


def test_a_summary_may_leave_out_that_none_failed():
    log = RUN[: RUN.index("    Start 2")] + "\n100% tests passed out of 1\n"
    assert read(log).tests == Counts(passed=1)


def test_results_missing_from_the_log_are_counted_from_the_summary():
    assert read(RUN.replace("out of 2", "out of 9")).tests == Counts(passed=8, failed=1)


def test_a_failure_that_the_summary_denies_leaves_the_totals_unknown():
    assert read(RUN.replace("1 tests failed", "0 tests failed")).tests is None


def test_passes_that_the_summary_denies_lose_their_names():
    (run,) = read(RUN.replace("out of 2", "out of 1")).log.test_runs
    assert (run.names, run.counts) == (("jams",), Counts(failed=1))


def test_the_closing_list_alone_names_the_failures_and_gives_no_totals():
    result = read("The following tests FAILED:\n\t 53 - jams (SEGFAULT)\nErrors while running CTest\n")
    assert (result.tests, result.failed_tests, result.findings[0].message) == (None, ("jams",), "SEGFAULT")


def test_a_retry_that_was_running_is_named_without_its_attempt():
    log = """\
Test project /b
    Start 1: net (run 1/3)
1/1 Test #1: net ...***Failed    0.01 sec
    Start 1: net (run 2/3)
    Test #1: net ...   Passed    0.01 sec
    Start 2: disk (run 1/3)
"""
    assert [(finding.test, finding.message) for finding in read(log).findings] == [("disk", "Still running")]


def test_a_hung_test_is_named_however_long_ago_it_started(monkeypatch):
    monkeypatch.setattr(windows, "_BLOCK_BYTES", 100)
    monkeypatch.setattr(windows, "_CONTEXT_BYTES", 100)
    monkeypatch.setattr(base, "_UNSEARCHED_BYTES", 500)
    others = (f"    Start {n}: t{n}\n1/99 Test #{n}: t{n} ...   Passed    0.01 sec\n" for n in range(2, 99))
    log = scan(map(str.encode, ["Test project /b\n    Start 1: hung\n", *others]))
    assert [finding.test for finding in log.findings] == ["hung"]


@pytest.mark.parametrize("squeezed", [True, False])
def test_a_paste_that_lost_its_line_breaks_is_mended(squeezed):
    text = (FIXTURES / "twins-and-will-fail.log").read_text()
    pasted = read(re.sub(r"\s+" if squeezed else r"\n", " ", text))
    assert (pasted.tests, pasted.failed_tests) == (Counts(passed=2, failed=2), read(text).failed_tests)


@needs_shared
def test_the_one_line_sample():
    (run,) = scan([(SHARED / "samples/ctest-1879-one-line.txt").read_bytes()]).test_runs
    assert (run.counts, run.finished) == (Counts(passed=1335, skipped=544), True)
    assert run.total_seconds == 2481.51


def test_programs_that_ran_no_case_are_named():
    log = FIXTURES / "verbose-programs-without-cases.log"
    assert json_report(log)["gaps"]["empty_tests"] == ["no.catch2", "no.doctest", "no.gtest"]
    assert "3 tests passed and ran no case: no.catch2" in ci_verdict("report", log).stdout


def test_the_command_names_the_program_that_verbose_output_shows():
    [finding] = read((FIXTURES / "verbose-programs-without-cases.log").read_text()).findings
    assert finding.command == ("./gt", "--gtest_filter=Gear.Pitch")


@pytest.mark.parametrize("name", ["crashed-googletest", "range-and-segfault", "hung-googletest"])
def test_an_excerpt_ends_with_its_test(name):
    for finding in read((FIXTURES / f"{name}.log").read_text()).findings:
        assert not re.search(r"Start +\d+:|% tests passed", finding.message + finding.excerpt)
