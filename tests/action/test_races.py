"""Lists that lag, jobs that have not ended, and reports that overtake each other."""

import re

import pytest

from tests.fake_github import BOT, Fault
from tests.scenes import green_run, red_run

REPORTING = [("Set up job", "success"), ("Run acme/ci-verdict@v1", "in_progress")]


def conclusions(github):
    return [check["conclusion"] for check in github.check_runs]


def when(github, pattern, happen):
    """Just before the first matching request is served."""
    pending = [happen]

    def hook(request):
        if pending and re.search(pattern, str(request)):
            pending.pop()()

    github.faults.insert(0, hook)


@pytest.mark.parametrize("reruns", [1, 7])
def test_rerunning_a_passed_job_hides_no_failure_when_copies_are_omitted(github, act, reruns):
    run = red_run(github, github.add_pull())
    for _ in range(reruns):
        run.rerun(run.jobs[1], list_copies=False)
        run.add_job(run.jobs[1].name)
    act(run)
    assert conclusions(github) == ["failure"]


def test_a_gate_that_needs_us_does_not_fail_the_rerun(github, act):
    run = red_run(github, github.add_pull())
    run.add_job("verdict")
    run.add_job("gate", "failure").created_at += (github.later() - run.attempt_starts[0]) / 2
    run.rerun(run.jobs[0], list_copies=False)
    run.add_job(run.jobs[0].name)
    act(run)
    assert conclusions(github) == ["success"]


@pytest.mark.parametrize(
    ("steps", "inputs"), [(None, {"exclude_jobs": "other"}), (REPORTING, {})], ids=["excluded", "reporting"]
)
def test_neither_an_excluded_job_nor_another_report_is_waited_for(github, act, steps, inputs):
    run = green_run(github, github.add_pull())
    run.add_job("other", "in_progress", steps=steps)
    act(run, wait_seconds=2, **inputs)
    assert conclusions(github) == ["success"]
    assert sum(request.path.endswith("/jobs") for request in github.requests) == 1


def test_a_job_that_works_and_then_reports_is_still_unfinished(github, act):
    run = green_run(github, github.add_pull())
    run.add_job("other", "in_progress", steps=[("Test", "failure"), *REPORTING])
    act(run)
    assert conclusions(github) == ["action_required"]


@pytest.mark.parametrize(("others", "conclusion"), [(0, "success"), (1, "action_required")])
def test_our_own_job_may_be_missing_from_the_list(github, act, others, conclusion):
    run = green_run(github, github.add_pull())
    for _ in range(others):
        run.add_job("hidden", "failure", listed=False)
    act(run, own_job=run.add_job("verdict", "in_progress", steps=REPORTING, listed=False))
    assert conclusions(github) == [conclusion]


def test_our_own_failure_counts_though_github_does_not_know_our_job(github, act):
    elsewhere = github.add_run(workflow="Other").add_job("verdict", "in_progress")
    act(green_run(github, github.add_pull()), own_job=elsewhere, job_status="failure")
    assert conclusions(github) == ["failure"]


def test_when_our_job_cannot_be_told_the_check_waits_and_says_why(github, act):
    github.omit("/jobs", "runner_name", "steps")
    run = green_run(github, github.add_pull())
    step = act(run, own_job=run.add_job("Report", "in_progress"), job_id="")
    assert conclusions(github) == ["action_required"] and "not recognised" in step.notices


def test_another_run_that_is_between_two_jobs_has_not_passed(github, act):
    other = green_run(github, github.add_pull(), status="in_progress")
    act(green_run(github, workflow="Watcher"), run_id=other.id)
    assert conclusions(github) == ["action_required"]


@pytest.mark.parametrize("rival", ["older", "same", "newer"])
def test_of_two_comments_created_at_once_the_newest_report_stays(github, act, rival):
    run = red_run(github, github.add_pull())
    act(run)
    run_id = run.id + {"older": -1, "same": 0, "newer": 1}[rival]
    body = "Rival\n" + github.comments.pop()["body"].replace(f"run={run.id}", f"run={run_id}")
    when(github, "POST .*/comments", lambda: github.add_comment(7, body, BOT))
    act(run)
    assert [comment["body"] == body for comment in github.comments] == [rival != "older"]


def test_a_newer_report_that_lands_during_a_pause_is_not_overwritten(github, act):
    run = red_run(github, github.add_pull())
    act(run)
    [comment], [check] = github.comments, github.check_runs
    body, stamp = (text.replace("attempt=1", "attempt=2") for text in (comment["body"], check["external_id"]))
    when(github, "PATCH .*/comments", lambda: comment.update(body=body))
    when(github, "POST .*/check-runs", lambda: check.update(external_id=stamp))
    for write in ("PATCH .*/comments", "POST .*/check-runs"):
        github.fail(Fault.SECONDARY_LIMIT, write)
    act(run)
    assert (comment["body"], len(github.check_runs)) == (body, 1)


def test_an_older_failure_starts_no_comment_after_a_quiet_pass(github, act):
    pull = github.add_pull()
    older = red_run(github, pull)
    github.push_to(pull)
    act(green_run(github, pull), comment="failures")
    act(older, event="workflow_run", comment="failures")
    assert not github.comments
