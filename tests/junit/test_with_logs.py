"""A job's console log beside the XML that the same tests wrote."""

from pathlib import Path

import pytest

REPORTS = Path(__file__).with_name("reports")


def report_on(github, act, name):
    run = github.add_run(github.add_pull())
    run.add_job("test", "failure", output=(REPORTS / f"{name}.log").read_text())
    xml = {"results.xml": (REPORTS / f"{name}.xml").read_text()}
    return act(run, files_in_workspace=xml, files="results.xml").report


@pytest.mark.parametrize(
    ("name", "passed", "failed"),
    [("gtest-under-ctest", 0, ["gears"]), ("doctest-subcases", 2, ["Scenario: a worm drive", "spur gears"])],
)
def test_the_console_says_what_the_tests_are(github, act, name, passed, failed):
    report = report_on(github, act, name)
    assert report["totals"]["tests"] == {"passed": passed, "failed": len(failed), "skipped": 0, "flaky": 0}
    assert sorted(test for failure in report["failures"] for test in failure["tests"]) == failed
