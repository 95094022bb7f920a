"""Too few requests, too little time, too much input, and being cancelled."""

import signal
import subprocess
import threading

import pytest

from tests.fake_github import Fault
from tests.fake_github.faults import SLOW_FAULTS
from tests.scenes import compile_error, green_run, junit, red_run, run_step, step_env
from tests.support import COMMAND, environment

HASTY = {"CI_VERDICT_PATIENCE": "0.03"}


def matrix(github, jobs):
    run = github.add_run(github.add_pull())
    run.add_job("broken", "failure", output=compile_error())
    for number in range(jobs - 1):
        run.add_job(f"job {number}")
    return run


@pytest.mark.parametrize("most", [5, 6, 7, 9])
def test_the_fewest_requests_go_to_posting(github, act, most):
    act(red_run(github, github.add_pull()), max_requests=most)
    assert len(github.api_requests) <= most and len(github.comments) == len(github.check_runs) == 1


def test_logs_leave_enough_to_find_the_comment_in_a_long_discussion(github, act):
    run = matrix(github, 60)
    for number in range(2_400):
        github.add_comment(7, f"remark {number}")
    for _ in range(2):
        assert act(run, max_requests=60).outputs["comment_url"]
    assert len(github.comments) == 2_401 and len(github.api_requests) <= 120


@pytest.mark.parametrize("fault", SLOW_FAULTS, ids=str)
def test_a_dead_log_gets_two_tries_and_costs_no_other(github, tmp_path, fault):
    run = matrix(github, 20)
    github.fail(fault, f"/blob/logs/{run.jobs[1].id}", times=None)
    jobs = run_step(step_env(github, run, tmp_path) | HASTY).report["jobs"]
    assert [job["log"] for job in jobs] == ["read", "unavailable", *["read"] * 18]
    assert sum(request.fault is fault for request in github.requests) == 2


def test_a_dead_log_host_is_given_up_long_before_the_budget_is_spent(github, tmp_path):
    run = matrix(github, 400)
    github.fail(Fault.STALL, "/blob/", times=None)
    step = run_step(step_env(github, run, tmp_path, max_requests=1000) | HASTY)
    assert "too slowly" in step.notices and len(github.api_requests) < 250 and github.check_runs


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_a_cancelled_step_ends_without_waiting_and_posts_nothing(github, tmp_path, stop):
    env = step_env(github, green_run(github, github.add_pull()), tmp_path) | {"CI_VERDICT_PATIENCE": "100"}
    stalled = threading.Event()
    github.faults.append(lambda request: (stalled.set() or Fault.STALL) if request.host == "blob" else None)
    with subprocess.Popen([COMMAND, "action"], env=environment(env), stderr=subprocess.PIPE) as step:
        try:
            assert stalled.wait(30)
            step.send_signal(stop)
            assert step.communicate(timeout=10)[1] == b"" and step.returncode == 128 + stop
        finally:
            step.kill()
    assert not github.check_runs and not github.comments


def test_a_remark_on_one_file_does_not_hide_the_results_of_another(github, act):
    run = github.add_run(github.add_pull())
    run.add_job("test")
    run.add_artifact("results", {"a.xml": junit(["a"]), "b.xml": '<testsuite tests="3"/>'})
    step = act(run, artifacts="*", logs="none")
    assert step.outputs["tests_passed"] == "1" and "lists none" in step.notices


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        ("<testsuite>" * 101, "100"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite>&b;</testsuite>', "DTD"),
    ],
    ids=["deep", "entities"],
)
def test_xml_past_a_limit_costs_only_a_notice(github, act, content, notice):
    step = act(green_run(github, github.add_pull()), files="*.xml", files_in_workspace={"r.xml": content})
    assert "r.xml" in step.notices and notice in step.notices and step.outputs["tests_passed"] == "4"


def test_an_overlong_line_is_cut_and_what_follows_is_read(github, act):
    run = github.add_run(github.add_pull())
    run.add_job("build", "failure", output="x" * (17 << 20) + "\n" + compile_error())
    step = act(run)
    assert "16 MiB was cut" in step.notices and step.report["jobs"][0]["cause"] == "compile"


def test_an_artifact_of_too_many_files_is_not_unpacked(github, act):
    run = green_run(github, github.add_pull())
    run.add_artifact("results", dict.fromkeys(map(str, range(20_001)), ""))
    assert "would pass the limit" in act(run, artifacts="*").notices
