"""A job's result on a commit stands until that job runs again, and our own job is no work."""

import pytest

from tests.fake_github import READ_ONLY
from tests.scenes import compile_error, green_run, red_run

EVENTS = [None, "workflow_run"]
OUR_STEP = "Run acme/ci-verdict@v1"


def conclusions(github):
    return [check["conclusion"] for check in github.check_runs]


def filtered_run(github, pull):
    run = github.add_run(pull)
    run.add_job("changes")
    run.add_job("build", "skipped")
    return run


def reporting_job(run, state, *steps):
    prepared = [("Set up job", "success"), ("Build acme/ci-verdict@v1", "success")]
    return run.add_job("verdict", state, steps=[*prepared, *steps])


@pytest.mark.parametrize("event", EVENTS)
def test_a_run_that_skips_the_builds_leaves_their_failure(github, act, event):
    pull = github.add_pull()
    red_run(github, pull)
    filtered_run(github, pull)
    step = act(filtered_run(github, pull), event=event)
    assert conclusions(github) == ["failure"] and "include/view.h:12" in github.comments[0]["body"]
    assert [job["status"] for job in step.report["jobs"]] == ["passed", "failed", "passed"]


def test_a_smaller_matrix_leaves_the_failure_of_the_rest(github, act):
    pull = github.add_pull()
    red_run(github, pull)
    run = github.add_run(pull)
    run.add_job("build (gcc-12, 17)")
    act(run)
    assert conclusions(github) == ["failure"]


@pytest.mark.parametrize(("state", "conclusion"), [("cancelled", "cancelled"), ("queued", "action_required")])
def test_a_run_that_skips_the_builds_does_not_vouch_for_unfinished_ones(github, act, state, conclusion):
    pull = github.add_pull()
    github.add_run(pull).add_job("build (gcc)", state)
    act(filtered_run(github, pull))
    assert conclusions(github) == [conclusion]


def test_a_failure_ends_when_its_job_passes_in_a_later_run(github, act):
    pull = github.add_pull()
    red_run(github, pull).add_job("build", "cancelled", started=False)
    green_run(github, pull)
    act(filtered_run(github, pull))
    assert conclusions(github) == ["success"]


def test_rerunning_the_older_run_ends_its_failure(github, act):
    pull = github.add_pull()
    run = red_run(github, pull)
    act(filtered_run(github, pull), event="workflow_run")
    run.rerun(run.jobs[0])
    run.add_job(run.jobs[0].name)
    act(run, event="workflow_run")
    assert conclusions(github) == ["failure", "success"]
    assert "passed" in github.comments[0]["body"].splitlines()[0]


def test_a_slow_run_is_reported_after_a_later_one_that_skipped_its_builds(github, act):
    pull = github.add_pull()
    slow = github.add_run(pull)
    build = slow.add_job("build (gcc)", "in_progress", output=compile_error())
    act(filtered_run(github, pull), event="workflow_run")
    build.state = "failure"
    act(slow, event="workflow_run")
    assert conclusions(github) == ["action_required", "failure"]


def test_other_commits_and_allowed_failures_do_not_stand(github, act):
    pull = github.add_pull()
    red_run(github, pull)
    github.push_to(pull)
    red_run(github, pull, conclusion="success")
    github.add_run(pull).add_job("changes", "failure")
    act(filtered_run(github, pull))
    assert conclusions(github) == ["success"]


@pytest.mark.parametrize("name", [OUR_STEP, "Explain the matrix"])
def test_under_workflow_run_our_job_alone_is_no_pass(github, act, name):
    run = github.add_run(github.add_pull())
    run.add_job("build", "skipped")
    reporting_job(run, "success", (name, "success"))
    assert "No job ran" in act(run, event="workflow_run").summary and not github.check_runs


def test_under_workflow_run_our_job_that_failed_on_a_fork_is_no_cause(github, act):
    run = red_run(github, github.add_pull(fork=True))
    reporting_job(run, "failure", (OUR_STEP, "failure"))
    report = act(run, event="workflow_run").report
    assert (len(report["failures"]), len(report["jobs"])) == (1, 2)


def test_a_job_that_works_and_reports_counts(github, act):
    run = github.add_run(github.add_pull())
    reporting_job(run, "failure", ("Test and report", "failure"), ("Verdict", "success"))
    assert act(run, event="workflow_run").outputs["verdict"] == "failed"


@pytest.mark.parametrize("names", [(OUR_STEP, OUR_STEP), ("Verdict (solver)", "Verdict (viewer)")])
def test_the_first_of_two_reporting_steps_is_no_pass(github, act, names):
    run = github.add_run(github.add_pull())
    run.add_job("viewer build", "skipped")
    ours = reporting_job(run, "in_progress", (names[0], "success"), (names[1], "in_progress"))
    assert "No job ran" in act(run, own_job=ours).summary and not github.check_runs


@pytest.mark.parametrize("listed_as", ["failure", "in_progress"])
def test_the_first_of_two_reporting_steps_is_no_cause_on_a_fork(github, act, listed_as):
    github.permissions = READ_ONLY
    run = green_run(github, github.add_pull(fork=True))
    ours = reporting_job(run, "in_progress", (OUR_STEP, listed_as), (OUR_STEP, "queued"))
    assert act(run, own_job=ours, job_status="failure").outputs["verdict"] == "passed"
