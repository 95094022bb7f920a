"""A failure that no reader explains is compared with a passing log of the same job."""

import pytest

from tests.fake_github import runner_log
from tests.scenes import compile_error
from tests.support import json_report

REASON = "schema gears.idl is newer than its bindings"
USUAL = "cannot open the optional cache, going on without it"
PASSING = f"checking schemas\nerror: {USUAL}\n"
FAILING = f"checking schemas\n{REASON}\nerror: {USUAL}\n"


def message(report):
    [failure] = report["failures"]
    return failure["error"]["message"]


def downloads(github, job):
    return sum(request.path.endswith(f"/jobs/{job.id}/logs") for request in github.api_requests)


@pytest.mark.parametrize(("where", "told"), [("base", REASON), ("sibling", REASON), ("other job", USUAL)])
def test_a_line_that_a_passing_log_prints_too_is_not_the_reason(github, act, where, told):
    base, run = github.add_run(), github.add_run(github.add_pull())
    name = {"base": "check (b)", "sibling": "check (z)", "other job": "docs"}[where]
    passing = (base if where == "base" else run).add_job(name, output=PASSING)
    for value in "abcde":
        run.add_job(f"check ({value})", "failure", output=FAILING)
    assert message(act(run).report) == told and downloads(github, passing) <= 2


def test_a_recognised_error_costs_no_passing_log(github, act):
    passing = github.add_run().add_job("build", output=PASSING)
    run = github.add_run(github.add_pull())
    run.add_job("build", "failure", output=compile_error())
    act(run)
    assert downloads(github, passing) == 1


def test_a_file_is_compared_with_the_file_given_as_its_base(tmp_path):
    (tmp_path / "red.log").write_bytes(runner_log("check", FAILING, failed=True))
    (tmp_path / "green.log").write_text(PASSING)
    assert message(json_report("red.log", "--base", "green.log", cwd=tmp_path)) == REASON


@pytest.mark.parametrize(("on_base", "novelty"), [("success", "new"), ("failure", "unknown")])
def test_a_guess_can_be_new_and_never_excuses(github, act, on_base, novelty):
    github.add_run().add_job("check", on_base, output=FAILING if on_base == "failure" else PASSING)
    run = github.add_run(github.add_pull())
    run.add_job("check", "failure", output=FAILING)
    [failure] = act(run, fail_on="new").report["failures"]
    assert (failure["error"]["guess"], failure["novelty"]) == (True, novelty)
    assert github.check_runs[-1]["conclusion"] == "failure"
