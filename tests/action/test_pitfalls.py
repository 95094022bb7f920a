"""Faults that users have reported against similar tools, each through the real command."""

import re

import cmarkgfm
import pytest

from tests.fake_github import READ_ONLY, Fault, runner_log
from tests.scenes import assertion, compile_error, ctest, green_run, red_run
from tests.support import json_report


def test_three_workflows_have_a_comment_and_a_check_each(github, act):
    pull = github.add_pull()
    runs = [red_run(github, pull, workflow="CI", path=f".github/workflows/{name}.yml") for name in "ab"]
    runs.append(green_run(github, pull, workflow="Docs"))
    for run in runs * 2:
        act(run)
    assert len(github.comments) == 3
    assert len({check["name"] for check in github.check_runs}) == 3


def test_a_summary_of_wide_characters_fits_in_bytes_and_says_what_it_dropped(github, act):
    run = github.add_run(github.add_pull())
    for number in range(80):
        excerpt = "\n".join(f"   {line} | {'漢' * 150}" for line in range(8))
        run.add_job(f"job {number}", "failure", output=compile_error("誤" * 200, f"f{number}.h") + excerpt)
    step = act(run)
    summary = github.check_runs[0]["output"]["summary"]
    assert len(step.summary.encode()) > 65_535 >= len(summary.encode())
    assert re.search(r"left out|more", summary)


def test_thousands_of_failing_tests_fit_every_limit(github, act):
    run = github.add_run(github.add_pull())
    failed = {f"Suite{n % 300}.Case{n}": assertion(n + 1, f"check_{n}()") for n in range(4_000)}
    run.add_job("test", "failure", output=ctest([f"Fine.Case{n}" for n in range(2_300)], failed))
    step = act(run)
    comment = github.comments[0]["body"]
    assert len(comment.splitlines()) <= 60 and len(comment.encode()) <= 12_000
    assert len(github.check_runs) == 1 and len(step.summary.encode()) <= 1024**2
    assert (step.outputs["tests_passed"], step.outputs["tests_failed"]) == ("2300", "4000")
    assert "first 1,000 errors" in step.notices


@pytest.mark.parametrize(("make_run", "status"), [(green_run, 0), (red_run, 1)])
def test_a_read_only_token_still_gives_a_summary_and_the_recipe(github, act, make_run, status):
    github.permissions = READ_ONLY
    step = act(make_run(github, github.add_pull(fork=True)), status)
    assert not github.comments and not github.check_runs
    assert "workflow_run" in step.summary and "workflow_run" in step.done.stdout
    assert ("::error file=include/view.h,line=12" in step.done.stdout) == (make_run is red_run)


def test_a_forks_pull_request_is_found_from_workflow_run(github, act):
    github.add_pull(6, fork=True, head_branch="other")
    pull = github.add_pull(7, fork=True)
    act(red_run(github, pull), event="workflow_run")
    assert [comment["issue_url"].rpartition("/")[2] for comment in github.comments] == ["7"]
    assert github.check_runs[0]["head_sha"] == pull.head_sha


def test_an_older_commit_leaves_the_newer_comment_and_checks_its_own_commit(github, act):
    pull = github.add_pull()
    older = red_run(github, pull)
    github.push_to(pull)
    act(green_run(github, pull))
    newer_comment = github.comments[0]["body"]
    act(older, event="workflow_run")
    assert [comment["body"] for comment in github.comments] == [newer_comment]
    assert (github.check_runs[1]["head_sha"], github.check_runs[1]["conclusion"]) == (
        older.head_sha,
        "failure",
    )


def test_our_comment_is_edited_beyond_the_first_page(github, act):
    pull = github.add_pull()
    for number in range(230):
        github.add_comment(pull.number, f"remark {number}")
    act(red_run(github, pull))
    act(green_run(github, pull))
    assert len(github.comments) == 231 and "passed" in github.comments[-1]["body"].splitlines()[0]


def test_a_passing_rerun_is_green_with_the_first_failure_as_flaky(github, act):
    run = github.add_run(github.add_pull())
    run.add_job("build", output=ctest(["a"]))
    run.rerun(run.add_job("test", "failure", output=ctest(["b"], {"c": assertion()})))
    run.add_job("test", output=ctest(["b", "c"]))
    report = act(run).report
    assert (report["verdict"], github.check_runs[0]["conclusion"]) == ("passed", "success")
    assert [failure["novelty"] for failure in report["failures"]] == ["flaky"]
    assert (report["totals"]["jobs"]["total"], report["totals"]["tests"]["passed"]) == (2, 3)
    assert report["totals"]["job_seconds"] == 180


def test_a_secondary_limit_with_no_time_ends_in_a_report_of_what_was_read(github, act):
    run = red_run(github, github.add_pull())
    github.fail(Fault.SECONDARY_LIMIT_BARE, f"jobs/{run.jobs[1].id}/logs", times=None)
    step = act(run)
    assert [job["log"] for job in step.report["jobs"]] == ["read", "unread"]
    assert "rate limit" in step.notices and github.check_runs[0]["conclusion"] == "failure"


def test_every_job_is_listed_though_large_pages_fail(github, act):
    run = github.add_run(github.add_pull())
    for number in range(88):
        run.add_job(f"job {number}")
    github.faults.append(
        lambda r: Fault.ERROR if "/jobs" in r.path and int(r.query.get("per_page", 0)) > 30 else None
    )
    assert act(run, logs="none").report["totals"]["jobs"]["passed"] == 88


def test_the_token_never_reaches_the_log_host(github, act):
    act(red_run(github, github.add_pull()))
    downloads = [request for request in github.requests if request.host != "api"]
    assert downloads and not any(github.token in str(dict(request.headers)) for request in downloads)


def test_each_log_of_an_archive_goes_to_its_own_job(github, act):
    run = github.add_run(github.add_pull())
    names = ["a / b", "a _ b", "a: b", "a b", "same", "same", "x" * 95 + "1", "x" * 95 + "2"]
    names += [f"job {number}" for number in range(25)]
    for tests, name in enumerate(names, 1):
        run.add_job(name, output=ctest([f"t{n}" for n in range(tests)]))
    jobs = act(run, event="workflow_run").report["jobs"]
    assert {job["id"]: job["tests"]["passed"] for job in jobs} == {j.id: n for n, j in enumerate(run.jobs, 1)}
    assert sum("/logs" in request.path for request in github.api_requests) < 10


def test_jobs_with_one_cut_name_stay_apart_and_the_cut_value_is_unknown(github, act):
    run = github.add_run(github.add_pull())
    name = "build (ubuntu-22.04, Release, " + "-DOPTION=ON " * 5 + ", gcc-1..."
    run.add_job(name)
    run.add_job(name, "failure", output=compile_error())
    jobs = act(run).report["jobs"]
    assert len(name) == 100 and [job["status"] for job in jobs] == ["passed", "failed"]
    assert all("compiler_version" not in job["axes"] for job in jobs)


def test_brackets_and_pipes_in_names_are_shown_as_typed(github, act):
    run = github.add_run(github.add_pull())
    run.add_job("a|b", "failure", output=ctest(["fast|slow"], {"Sort<vector<int>>|big": assertion()}))
    page = cmarkgfm.github_flavored_markdown_to_html(act(run).summary)
    assert "Sort&lt;vector&lt;int&gt;&gt;|big" in page and "a|b" in page
    for table in re.findall(r"<table>.*?</table>", page, re.S):
        assert "\\|" not in table and "`" not in table


def test_counts_come_from_the_cases_and_not_from_the_header(tmp_path):
    (tmp_path / "r.xml").write_text(
        '<testsuite tests="0" skipped="1"><testcase name="a"><skipped/></testcase></testsuite>'
    )
    tests = json_report(tmp_path / "r.xml")["totals"]["tests"]
    assert tests == {"passed": 0, "failed": 0, "skipped": 1, "flaky": 0}


def test_skipped_and_disabled_tests_are_neither_passed_nor_failed(github, act):
    run = github.add_run(github.add_pull())
    run.add_job("test", output=ctest(["a"], skipped=["b"], disabled=["c"]))
    assert act(run).report["totals"]["tests"] == {"passed": 1, "failed": 0, "skipped": 2, "flaky": 0}


@pytest.mark.parametrize(
    ("output", "line"),
    [
        (compile_error(), 12),
        (compile_error(root="/__w/widgets/widgets"), 12),
        (compile_error(line=0), 1),
        (r"D:\a\widgets\widgets\include\view.h(12,5): error C2039: 'span': is not a member of 'std'", 12),
    ],
    ids=["absolute", "container", "line 0", "windows"],
)
def test_an_annotation_has_a_relative_path_and_a_real_line(github, act, output, line):
    run = github.add_run(github.add_pull())
    run.add_job("build", "failure", output=output)
    act(run)
    [annotation] = github.check_runs[0]["annotations"]
    assert (annotation["path"], annotation["start_line"]) == ("include/view.h", line)


def test_two_errors_with_one_generic_last_line_stay_two_and_unexcused(github, act):
    base = github.add_run()
    for name in ("a", "b"):
        base.add_job(name, "failure", output=compile_error("old trouble", "old.h"))
    run = github.add_run(github.add_pull())
    run.add_job("a", "failure", output=compile_error("first trouble", "a.h"))
    run.add_job("b", "failure", output=compile_error("second trouble", "b.h"))
    report = act(run, fail_on="new").report
    assert [failure["novelty"] for failure in report["failures"]] == ["new", "new"]
    assert github.check_runs[0]["conclusion"] == "failure"


def test_a_failed_build_fails_though_every_test_that_ran_passed(github, act):
    run = github.add_run(github.add_pull())
    run.add_job("build", "failure", output=compile_error() + ctest(["a", "b"]))
    report = act(run).report
    assert (report["verdict"], report["jobs"][0]["cause"]) == ("failed", "compile")


def test_the_comment_is_short_without_folding(github, act):
    run = github.add_run(github.add_pull())
    for number in range(200):
        run.add_job(
            f"build (gcc-{number % 20}, {number // 20})", "failure", output=compile_error(file=f"{number}.h")
        )
    act(run, event="workflow_run")
    comment = github.comments[0]["body"]
    assert "<details" not in comment and len(comment.splitlines()) <= 60 and len(comment.encode()) <= 12_000


def test_a_dead_runner_with_no_log_is_infrastructure(github, act):
    run = github.add_run(github.add_pull())
    lost = "The self-hosted runner: gpu-3 lost communication with the server."
    steps = [("Set up job", "success"), ("Test", "cancelled")]
    run.add_job("test", "failure", log_status=404, annotations=[lost], steps=steps)
    [job] = act(run).report["jobs"]
    assert (job["cause"], job["log"]) == ("infra", "unavailable")
    assert "lost communication" in job["error"]["message"]


@pytest.mark.parametrize("lost", [{"log_status": 404}, {"log": runner_log("build", "compiling")[:-110]}])
def test_a_full_disk_is_told_by_the_annotation_where_the_log_is_lost(github, act, lost):
    run = github.add_run(github.add_pull())
    full = "System.IO.IOException: No space left on device : '/home/runner/runners/_diag/Worker.log'"
    run.add_job("build", "failure", annotations=[full], **lost)
    [job] = act(run).report["jobs"]
    assert job["cause"] == "infra" and "No space left" in job["error"]["message"]
