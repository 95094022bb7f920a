"""A new test failure beside an old one, recorded from the real runners: `fail_on: new` must block it."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).with_name("regressions")
NAMES = sorted(path.name.removesuffix(".head.log") for path in FOLDER.glob("*.head.log"))


def conclusion(github, act, base, head):
    github.add_run().add_job("test", "failure", output=(FOLDER / base).read_text())
    run = github.add_run(github.add_pull())
    run.add_job("test", "failure", output=(FOLDER / head).read_text())
    act(run, fail_on="new")
    return github.check_runs[-1]["conclusion"]


@pytest.mark.parametrize("name", NAMES)
def test_a_new_failure_beside_an_old_one_blocks(github, act, name):
    assert conclusion(github, act, f"{name}.base.log", f"{name}.head.log") == "failure"


@pytest.mark.parametrize(
    "log",
    [
        "catch2-mayfail.base.log",
        "catch2-second-assertion.head.log",
        "boost-expected-failure.base.log",
        "ctest-catch2-mayfail.base.log",
        "ctest-doctest-may-fail.base.log",
        "ctest-gtest-then-leak.head.log",
        "gtest-both-invocations.base.log",
        "gtest-both-invocations.head.log",
    ],
)
def test_an_old_failure_alone_is_excused(github, act, log):
    assert conclusion(github, act, log, log) == "neutral"
