"""What the check concludes, and when the comment is written."""

import pytest

from tests.fake_github import BOT, Fault
from tests.scenes import compile_error, green_run, red_run, run_step, step_env


def conclusions(github):
    return [check["conclusion"] for check in github.check_runs]


@pytest.mark.parametrize(
    ("states", "conclusion"),
    [
        (["success", "skipped"], "success"),
        (["success", "failure", "cancelled", "in_progress"], "failure"),
        (["success", "timed_out"], "failure"),
        (["success", "cancelled"], "cancelled"),
        (["success", "in_progress"], "action_required"),
        (["success", "queued"], "action_required"),
        (["success", "something_new"], "action_required"),
    ],
)
def test_the_jobs_decide(github, act, states, conclusion):
    run = github.add_run(github.add_pull())
    for number, state in enumerate(states):
        run.add_job(f"job {number}", state)
    act(run)
    assert conclusions(github) == [conclusion]


def test_a_job_missing_from_the_list_is_never_green(github, act):
    run = green_run(github, github.add_pull())
    run.add_job("hidden", "failure", listed=False)
    assert "cut" in act(run).notices and conclusions(github) == ["action_required"]


@pytest.mark.parametrize("conclusion", ["startup_failure", "action_required"])
def test_a_run_that_could_not_start_asks_for_action(github, act, conclusion):
    act(github.add_run(github.add_pull(), status="completed", conclusion=conclusion), event="workflow_run")
    assert conclusions(github) == ["action_required"]


def test_a_run_that_failed_outside_its_jobs_is_never_green(github, act):
    act(green_run(github, github.add_pull(), conclusion="failure"), event="workflow_run")
    assert conclusions(github) == ["action_required"]


def test_when_nothing_ran_the_earlier_result_stands(github, act):
    pull = github.add_pull()
    act(red_run(github, pull))
    before = github.comments[0]["body"]
    idle = github.add_run(pull)
    idle.add_job("build", "skipped")
    assert "No job ran" in act(idle).summary
    assert conclusions(github) == ["failure"] and github.comments[0]["body"] == before


def test_a_job_that_github_stopped_for_its_time_failed(github, act):
    run = green_run(github, github.add_pull())
    run.add_job("slow", "cancelled", annotations=["The job has exceeded the maximum execution time of 5m0s"])
    assert act(run).report["jobs"][-1]["cause"] == "timeout" and conclusions(github) == ["failure"]


@pytest.mark.parametrize("event", [None, "workflow_run"])
@pytest.mark.parametrize(("setting", "jobs"), [("allow_failure", 2), ("exclude_jobs", 1)])
def test_allowed_and_excluded_jobs_do_not_fail_the_check(github, act, event, setting, jobs):
    step = act(red_run(github, github.add_pull()), event=event, **{setting: "lint\nbuild (gcc-9, *"})
    assert conclusions(github) == ["success"] and len(step.report["jobs"]) == jobs


@pytest.mark.parametrize(
    ("fail_on", "on_base", "conclusion"),
    [
        ("any", True, "failure"),
        ("new", True, "neutral"),
        ("new", False, "failure"),
        ("never", False, "neutral"),
    ],
)
def test_fail_on(github, act, fail_on, on_base, conclusion):
    (red_run if on_base else green_run)(github)
    step = act(red_run(github, github.add_pull()), fail_on=fail_on)
    assert conclusions(github) == [conclusion] and step.outputs["new_failures"] == str(int(not on_base))


def test_nothing_is_excused_without_its_log(github, act):
    red_run(github)
    act(red_run(github, github.add_pull()), fail_on="new", logs="none")
    assert conclusions(github) == ["failure"]


def test_an_excused_failure_does_not_vouch_for_an_unfinished_job(github, act):
    red_run(github)
    run = red_run(github, github.add_pull())
    run.add_job("late", "in_progress")
    act(run, fail_on="new")
    assert conclusions(github) == ["action_required"]


def test_our_own_earlier_check_is_not_taken_for_a_job(github, act):
    run = red_run(github, github.add_pull())
    act(run)
    run.rerun(run.jobs[0], run.jobs[-1])
    run.add_job(run.jobs[0].name)
    assert act(run).report["totals"]["jobs"]["total"] == 2 and conclusions(github) == ["failure", "success"]


def test_comment_failures_stays_quiet_until_one_and_then_turns_green(github, act):
    pull = github.add_pull()
    act(green_run(github, pull), comment="failures")
    assert not github.comments
    act(red_run(github, pull), comment="failures")
    act(green_run(github, pull), comment="failures")
    [comment] = github.comments
    assert "passed" in comment["body"].splitlines()[0]


def test_the_comment_and_the_check_can_be_turned_off(github, act):
    step = act(red_run(github, github.add_pull()), comment="off", check="false")
    assert step.summary and not any(request.method != "GET" for request in github.requests)


def test_an_older_attempt_overwrites_nothing(github, act, tmp_path):
    run = red_run(github, github.add_pull())
    late = step_env(github, run, tmp_path, event="workflow_run")
    run.rerun(run.jobs[0])
    run.add_job(run.jobs[0].name)
    act(run, event="workflow_run")
    before = github.comments[0]["body"]
    step = run_step(late)
    assert step.outputs["verdict"] == "failed" and "newer run" in step.notices
    assert conclusions(github) == ["success"] and github.comments[0]["body"] == before


def test_a_copy_of_our_comment_by_someone_else_is_left_alone(github, act):
    pull = github.add_pull()
    act(red_run(github, pull))
    forged = github.comments.pop()["body"].replace("run=", "run=99")
    github.add_comment(pull.number, forged)
    act(green_run(github, pull))
    assert [(c["user"]["login"], c["body"] == forged) for c in github.comments] == [
        ("someone", True),
        (BOT, False),
    ]


def test_a_token_of_another_identity_still_leaves_one_comment(github, act):
    pull = github.add_pull()
    for make_run in (red_run, green_run):
        act(make_run(github, pull), comment_author="somebody-else")
    [comment] = github.comments
    assert "passed" in comment["body"].splitlines()[0]


@pytest.mark.parametrize("fault", [Fault.ERROR, Fault.ERROR_AFTER, Fault.RESET_AFTER, Fault.CUT, Fault.DRIP])
def test_a_fault_in_a_write_never_posts_twice(github, act, fault):
    github.fail(fault, "POST .*/comments")
    github.fail(fault, "POST .*/check-runs")
    act(red_run(github, github.add_pull()))
    assert (len(github.comments), len(github.check_runs), len(github.check_runs[0]["annotations"])) == (
        1,
        1,
        1,
    )


@pytest.mark.parametrize(("inputs", "remaining", "most"), [({"max_requests": 25}, 1000, 25), ({}, 60, 30)])
def test_on_a_short_budget_failed_jobs_come_first_and_the_report_is_posted(
    github, act, inputs, remaining, most
):
    github.remaining = remaining
    green_run(github)
    run = github.add_run(github.add_pull())
    for number in range(60):
        run.add_job(
            f"job {number}", "failure" if number > 56 else "success", output=compile_error() * (number > 56)
        )
    step = act(run, **inputs)
    assert len(github.api_requests) <= most and len(github.comments) == len(github.check_runs) == 1
    assert [job["log"] for job in step.report["jobs"][-3:]] == ["read"] * 3
    assert "not read" in step.notices
