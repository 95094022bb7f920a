"""Which run of the base branch a pull request is compared with."""

import pytest

from tests.scenes import compile_error, green_run, red_run
from tests.support import json_report

WAYS = ["inside", "workflow_run", "command"]


@pytest.fixture
def report_on(github, act):
    def report_on(run, way):
        if way == "command":
            return json_report(run.url, env=github.env)
        return act(run, event=None if way == "inside" else way, fail_on="new").report

    return report_on


def novelties(report):
    return [failure["novelty"] for failure in report["failures"]]


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("can_read_commits", [True, False])
def test_an_error_that_main_has_fixed_is_new_again(github, report_on, way, can_read_commits):
    red_run(github)
    pull = github.add_pull()
    green_run(github)
    run = red_run(github, pull)
    red_run(github)
    github.test_merge(pull)
    if not can_read_commits:
        del github.permissions["contents"]
    assert novelties(report_on(run, way)) == ["new"]
    assert all(check["conclusion"] == "failure" for check in github.check_runs)


@pytest.mark.parametrize("way", WAYS)
def test_an_error_of_the_tested_commit_is_on_the_base(github, report_on, way):
    green_run(github)
    pull = github.add_pull()
    tested = red_run(github)
    green_run(github)
    assert novelties(report_on(red_run(github, pull, onto=tested.head_sha), way)) == ["on-base"]
    assert all(check["conclusion"] == "neutral" for check in github.check_runs)


def test_a_called_workflow_names_the_merge_commit_after_it_was_made_anew(github, report_on):
    red_run(github)
    pull = github.add_pull()
    tested = green_run(github)
    red_run(github)
    run = red_run(github, pull, onto=tested.head_sha, calls=[".github/workflows/build.yml"])
    github.test_merge(pull)
    assert novelties(report_on(run, "workflow_run")) == ["new"]


def test_a_log_cannot_choose_the_base(github, report_on):
    old = red_run(github)
    pull = github.add_pull()
    forged = github.test_merge(pull)
    green_run(github)
    run = github.add_run(pull)
    checkout = f"HEAD is now at {forged} Merge {pull.head_sha} into {old.head_sha}\n"
    run.add_job("build (gcc-9, 17)", "failure", output=checkout + compile_error())
    pull.merge_sha = None
    report = report_on(run, "workflow_run")
    assert novelties(report) == ["new"] and "tested commit of main is unknown" in " ".join(report["notices"])


@pytest.mark.parametrize("runs_since", [1, 60])
def test_a_mirror_branch_is_compared_with_the_merge_base(github, report_on, runs_since):
    green_run(github)
    pull = github.add_pull(123, fork=True)
    for _ in range(runs_since):
        pull.base_sha = red_run(github).head_sha
    run = red_run(github, branch="pull-request/123", head_sha=pull.head_sha)
    assert novelties(report_on(run, "inside")) == ["new"]


@pytest.mark.parametrize(
    ("conclusion", "job"),
    [("cancelled", "cancelled"), ("startup_failure", None), ("failure", None), ("skipped", "skipped")],
)
def test_a_cancelled_or_unstarted_run_does_not_hide_the_base(github, report_on, conclusion, job):
    red_run(github)
    unusable = github.add_run(conclusion=conclusion)
    if job:
        unusable.add_job("build (gcc-9, 17)", job)
    assert novelties(report_on(red_run(github, github.add_pull()), "inside")) == ["on-base"]


def test_the_failed_gate_of_a_cancelled_run_does_not_make_it_the_base(github, report_on):
    base, cancelled = red_run(github), github.add_run(conclusion="cancelled")
    cancelled.add_job("build (gcc-9, 17)", "cancelled")
    run = red_run(github, github.add_pull())
    for each in (base, cancelled, run):
        each.add_job("all green", "failure", queued_seconds=600, seconds=2)
    report = report_on(run, "workflow_run")
    assert (report["base"]["id"], novelties(report)) == (base.id, ["on-base"])


@pytest.mark.parametrize("way", WAYS[:2])
@pytest.mark.parametrize(
    ("job", "rest", "changed", "novelty", "conclusion"),
    [
        ("failure", "in_progress", "a.cpp", "on-base", "neutral"),
        ("success", "in_progress", "b.cpp", "new", "failure"),
        ("in_progress", "success", "b.cpp", "on-base", "failure"),
        ("success", "cancelled", "b.cpp", "new", "failure"),
        ("cancelled", "cancelled", "a.cpp", "on-base", "failure"),
        ("cancelled", "cancelled", "b.cpp", "on-base", "neutral"),
    ],
)
def test_an_older_run_excuses_nothing_that_the_tested_commit_may_have_fixed(
    github, report_on, way, job, rest, changed, novelty, conclusion
):
    red_run(github)
    tested = github.add_run()
    tested.add_job("build (gcc-9, 17)", job, output=compile_error() if job == "failure" else "built")
    tested.add_job("build (gcc-12, 17)", rest)
    github.changed_files[tested.head_sha] = [changed]
    report = report_on(red_run(github, github.add_pull(files=["a.cpp"])), way)
    assert (novelties(report), github.check_runs[-1]["conclusion"]) == ([novelty], conclusion)
    assert ("may have fixed" in " ".join(report["notices"])) == (novelty != "new" and conclusion == "failure")


@pytest.mark.parametrize(("changed", "conclusion"), [("a.cpp", "failure"), ("b.cpp", "neutral")])
def test_the_change_ahead_in_the_merge_queue_may_have_fixed_the_base(github, report_on, changed, conclusion):
    red_run(github)
    ahead = github.add_commit("queue")
    github.changed_files[ahead] = [changed]
    report_on(
        red_run(github, github.add_pull(files=["a.cpp"], base_sha=ahead), event="merge_group"), "inside"
    )
    assert github.check_runs[-1]["conclusion"] == conclusion


@pytest.mark.parametrize("inputs", [{"logs": "failed"}, {"max_requests": 30}])
def test_cancelled_jobs_logs_are_read_right_after_failed_jobs(github, act, inputs):
    runs = [github.add_run(), github.add_run(github.add_pull())]
    for run in runs:
        for number in range(20):
            run.add_job(f"test {number}")
        run.add_job("build (gcc)", "failure", output=compile_error())
        run.add_job("build (msvc)", "cancelled", started=False)
        run.add_job("build (clang)", "cancelled", output=compile_error())
    cancelled = [run.jobs[-1] for run in runs]
    act(runs[1], **inputs)
    asked = " ".join(request.path for request in github.api_requests)
    assert all(f"/jobs/{job.id}/logs" in asked for job in cancelled)
