"""Events, permissions and the place of our own job."""

import pytest

from tests.fake_github import FakeGitHub
from tests.scenes import compile_error, ctest, green_run, junit, red_run, run_step, step_env


@pytest.mark.parametrize(
    ("event", "ours"),
    [
        ("pull_request", None),
        ("pull_request_target", None),
        ("pull_request", "workflow_run"),
        ("merge_group", None),
    ],
)
def test_a_pull_requests_run_gets_a_comment_and_the_same_check(github, act, event, ours):
    run = red_run(github, github.add_pull(), event=event)
    step = act(run, event=ours)
    [comment], [check] = github.comments, github.check_runs
    assert (check["name"], check["head_sha"], check["conclusion"]) == (
        "CI verdict (CI)",
        run.head_sha,
        "failure",
    )
    assert step.outputs == {
        "verdict": "failed",
        "failed_jobs": "1",
        "new_failures": "0",
        "tests_passed": "2",
        "tests_failed": "0",
        "tests_skipped": "0",
        "comment_url": comment["html_url"],
        "check_url": check["html_url"],
    }
    assert "include/view.h:12" in comment["body"] and "include/view.h:12" in step.summary


def test_a_push_with_no_pull_request_gets_a_check_and_a_summary(github, act):
    step = act(green_run(github))
    assert not github.comments and "passed" in step.summary
    assert [(check["name"], check["conclusion"]) for check in github.check_runs] == [
        ("CI verdict (CI, push)", "success")
    ]


def test_a_push_to_a_mirror_branch_comments_on_its_pull_request(github, act):
    pull = github.add_pull(123, fork=True)
    act(red_run(github, branch="pull-request/123", head_sha=pull.head_sha))
    assert [comment["issue_url"].rpartition("/")[2] for comment in github.comments] == ["123"]


def test_one_workflow_on_push_and_pull_request_has_two_of_each(github, act):
    pull = github.add_pull()
    act(red_run(github, pull))
    act(green_run(github, pull, event="push"))
    assert len(github.comments) == len({check["name"] for check in github.check_runs}) == 2


def test_enterprise_server(tmp_path):
    with FakeGitHub(enterprise=True) as github:
        run_step(step_env(github, red_run(github, github.add_pull()), tmp_path, job_id=""))
    assert len(github.check_runs) == 1 and "https://github.example.com/" in github.comments[0]["body"]
    assert "//github.com" not in github.comments[0]["body"]


@pytest.mark.parametrize(
    ("scope", "comments", "checks", "status"),
    [("checks", 1, 0, 1), ("pull-requests", 0, 1, 0), ("contents", 1, 1, 0)],
)
def test_a_missing_permission_costs_only_its_part(github, act, scope, comments, checks, status):
    green_run(github)
    github.add_commit()
    del github.permissions[scope]
    step = act(red_run(github, github.add_pull()), status)
    assert (len(github.comments), len(github.check_runs)) == (comments, checks)
    assert f"`{scope}: " in step.notices


def test_without_access_to_the_run_the_step_fails_and_names_the_permission(github, act):
    del github.permissions["actions"]
    step = act(red_run(github, github.add_pull()), status=2)
    assert "actions: read" in step.done.stderr and not github.check_runs


def working_job(run, result):
    steps = [("Set up job", "success"), ("Test", result), ("Run acme/ci-verdict@v1", "in_progress")]
    return run.add_job("build", "in_progress", steps=steps)


@pytest.mark.parametrize(("result", "verdict"), [("success", "passed"), ("failure", "failed")])
def test_at_the_end_of_a_working_job_its_steps_and_files_decide(github, act, result, verdict):
    run = github.add_run(github.add_pull())
    failed = {"b": "1 != 2"} if result == "failure" else {}
    files = {"build/r.xml": junit(["a"], failed), "build/test.log": ctest(["a"], dict.fromkeys(failed, ""))}
    report = act(run, own_job=working_job(run, result), files="build/*", files_in_workspace=files).report
    assert (report["verdict"], len(report["jobs"])) == (verdict, 1)
    assert report["totals"]["tests"] == {"passed": 1, "failed": len(failed), "skipped": 0, "flaky": 0}
    assert report["jobs"][0]["tests"] == report["totals"]["tests"]
    assert ("1 != 2" in github.comments[0]["body"]) == bool(failed)
    assert not any("/logs" in request.path for request in github.api_requests)


def test_the_runners_word_for_our_job_beats_a_lagging_step_list(github, act):
    run = green_run(github, github.add_pull())
    assert act(run, job_status="failure").outputs["verdict"] == "failed"


def test_inside_a_matrix_job_only_that_jobs_summary_is_written(github, act):
    run = red_run(github, github.add_pull())
    step = act(run, own_job=working_job(run, "success"), job_total=4)
    assert not github.comments and not github.check_runs
    assert "inside a matrix job" in step.summary
    assert [job["name"] for job in step.report["jobs"]] == ["build"]


def test_another_run_can_be_named(github, act):
    other = red_run(github, github.add_pull())
    step = act(green_run(github, workflow="Nightly"), run_id=other.id)
    assert step.outputs["verdict"] == "failed" and github.check_runs[0]["name"] == "CI verdict (CI)"


def test_artifacts_add_results_once_and_never_add_jobs(github, act):
    run = github.add_run(github.add_pull())
    run.add_job("test (gcc)", output=ctest(["a", "b"]))
    run.add_job("test (clang)", "failure", output="something went wrong")
    run.add_job("lint")
    run.add_artifact("results-test-gcc", {"r.xml": junit(["a", "b"])})
    run.add_artifact("results-test-clang", {"r.xml": junit(["a"], {"b": "1 != 2"})})
    run.add_artifact("results-other", {"r.xml": junit(["z"]), "coverage.xml": "<coverage/>"})
    run.add_artifact("wheel", {"r.xml": junit(["never read"])})
    step = act(run, artifacts="results-*")
    assert step.report["totals"]["tests"] == {"passed": 4, "failed": 1, "skipped": 0, "flaky": 0}
    assert [job["failed_tests"] for job in step.report["jobs"]] == [[], ["b"], []]
    assert "1 != 2" in github.comments[0]["body"] and "coverage.xml" in step.notices


def test_a_failure_in_a_file_of_no_one_job_is_shown_and_fails_nothing(github, act):
    run = green_run(github, github.add_pull())
    run.add_artifact("results", {"r.xml": junit([], {"z": "1 != 2"})})
    step = act(run, artifacts="*")
    assert github.check_runs[0]["conclusion"] == "success" and "1 != 2" in step.summary


def test_only_recognised_errors_are_quoted_from_a_file(github, act):
    run = github.add_run(github.add_pull())
    files = {
        "a.log": "password=hunter2\n" + compile_error(),
        "b.log": ctest([], {"t": "error: password=hunter2"}),
    }
    step = act(run, own_job=working_job(run, "failure"), files="*.log", files_in_workspace=files)
    assert "is not a member of" in step.summary
    assert "hunter2" not in step.summary + github.comments[0]["body"] + str(step.report)
