"""The status, the runner's folders, re-runs, refusals and slow edits."""

import os
from pathlib import Path

import pytest

from tests.fake_github import FakeGitHub
from tests.scenes import compile_error, green_run, junit, red_run, run_step, step_env


def statuses(github):
    return [(status["context"], status["state"]) for status in github.statuses]


@pytest.mark.parametrize(
    ("job", "fail_on", "conclusion", "state"),
    [
        ("success", "any", "success", "success"),
        ("failure", "any", "failure", "failure"),
        ("failure", "never", "neutral", "success"),
        ("cancelled", "any", "cancelled", "error"),
        ("in_progress", "any", "action_required", "pending"),
    ],
)
def test_the_status_passes_only_where_the_check_does(github, act, job, fail_on, conclusion, state):
    run = green_run(github, github.add_pull())
    run.add_job("🔥" + "long " * 40, job)
    act(run, status_input=True, fail_on=fail_on)
    [check], [status] = github.check_runs, github.statuses
    assert (check["conclusion"], status["context"], status["state"]) == (conclusion, "ci-verdict/CI", state)
    assert status["url"].endswith(run.head_sha) and status["target_url"] == check["html_url"]


def test_a_push_never_sets_the_pull_requests_status(github, act):
    pull = github.add_pull()
    act(red_run(github, pull), status_input=True)
    act(green_run(github, pull, event="push"), status_input=True)
    assert statuses(github) == [("ci-verdict/CI", "failure"), ("ci-verdict/CI, push", "success")]


@pytest.mark.parametrize("check", [True, False])
def test_an_older_run_leaves_the_newer_status_alone(github, act, check):
    pull = github.add_pull()
    older, newer = green_run(github, pull), red_run(github, pull)
    for run in (newer, older):
        act(run, event="workflow_run", status_input=True, check=check)
    assert statuses(github) == [("ci-verdict/CI", "failure")]


def test_without_permission_for_the_status_the_check_stays(github, act):
    del github.permissions["statuses"]
    step = act(red_run(github, github.add_pull()), status_input=True)
    assert "`statuses: write`" in step.notices and len(github.check_runs) == 1


@pytest.mark.skipif(os.name != "posix" or os.geteuid() != 0, reason="only root can give files away")
def test_report_files_belong_to_the_workspaces_owner(github, tmp_path):
    env = step_env(github, green_run(github), tmp_path, report_dir="out/deep")
    workspace = Path(env["GITHUB_WORKSPACE"])
    os.chown(workspace, 1001, 118)
    run_step(env)
    assert [(path.stat().st_uid, path.stat().st_gid) for path in workspace.rglob("*")] == [(1001, 118)] * 4


@pytest.mark.parametrize("new_name", ["results-gcc", "results-gcc-attempt-2", None])
def test_a_rerun_jobs_old_artifact_is_not_read(github, act, new_name):
    run = github.add_run(github.add_pull())
    broken = run.add_job("test (gcc)", "failure")
    run.add_job("test (clang)")
    run.add_artifact("results-clang", {"r.xml": junit(["a"])})
    run.add_artifact("results-gcc", {"r.xml": junit([], {"a": "1 != 2"})}).id = 99_999
    run.rerun(broken)
    run.add_job(broken.name)
    if new_name:
        run.add_artifact(new_name, {"r.xml": junit(["a"])})
    tests = act(run, artifacts="results-*").report["totals"]["tests"]
    assert (tests["passed"], tests["failed"]) == (2 if new_name else 1, 0)


def test_a_refused_annotation_does_not_cost_the_check(github, act):
    run = github.add_run(github.add_pull())
    run.add_job("build", "failure", output=compile_error("stray '🔥' in program"))
    step = act(run)
    [check] = github.check_runs
    assert (check["conclusion"], check["annotations"]) == ("failure", [])
    assert "no annotations" in step.notices


@pytest.mark.parametrize("check", [True, False])
def test_an_older_commits_slow_edit_does_not_stand(github, act, tmp_path, check):
    pull = github.add_pull()
    act(red_run(github, pull))
    github.push_to(pull)

    def push_a_fix():
        github.push_to(pull)
        act(green_run(github, pull), check=check)

    github.meanwhile("PATCH .*/comments", push_a_fix)
    run_step(step_env(github, red_run(github, pull), tmp_path, check=check) | {"CI_VERDICT_PATIENCE": "1"})
    [comment] = github.comments
    first_line = comment["body"].splitlines()[0]
    assert pull.head_sha[:7] in first_line and ("passed" if check else "Outdated") in first_line
    assert ("is not a member" in comment["body"]) != check


def test_files_may_be_in_temp_and_have_the_hosts_paths(github, tmp_path):
    env = step_env(github, green_run(github), tmp_path)
    workspace, temp = Path(env["GITHUB_WORKSPACE"]), tmp_path / "runner_temp"
    temp.mkdir()
    for number, path in enumerate((temp / "a.xml", temp / "b.xml", workspace / "a.xml", workspace / "b.xml")):
        path.write_text(junit([f"file{number}"]))
    host = "/home/runner/work"
    lines = [f"{temp}/a.xml", f"{host}/_temp/b.*", f"{workspace}/a.xml", f"{host}/widgets/widgets/**/b.xml"]
    step = run_step(env | {"RUNNER_TEMP": str(temp), "INPUT_FILES": "\n".join(lines)})
    assert step.outputs["tests_passed"] == "8"


def test_no_proxy_may_hold_an_ipv6_range(github, tmp_path):
    with FakeGitHub() as proxy:
        variables = {"http_proxy": proxy.origin, "no_proxy": "fd00::/8, ::1,10.0.0.0/8,127.0.0.1"}
        run_step(step_env(github, red_run(github, github.add_pull()), tmp_path) | variables)
    assert (len(github.check_runs), len(github.comments), proxy.requests) == (1, 1, [])


@pytest.mark.parametrize(
    ("ours", "other", "posts"),
    [
        ("ci (gcc, 17) / test", "ci (clang, 17) / build", False),
        ("all / ci (gcc... / test", "all / ci (clang) / test", False),
        ("ci (gcc) / test", "ci (gcc) / build (17)", True),
        ("ci / verdict", "ci (old) / build", True),
    ],
)
def test_a_workflow_that_a_matrix_calls_posts_nothing(github, act, ours, other, posts):
    run = github.add_run(github.add_pull())
    run.add_job(other)
    own = run.add_job(ours, "in_progress", steps=[("Test", "success"), ("Report", "in_progress")])
    step = act(run, own_job=own, job_total=1)
    assert (len(github.comments), len(github.check_runs)) == (posts, posts)
    assert ("inside a matrix job" in step.summary) != posts
