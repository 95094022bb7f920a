"""One comment and one check for all of a commit's workflows. For 43 of them, set WORKFLOWS=43."""

import json
import os
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.fake_github import BOT, Fault
from tests.scenes import Push, compile_error, ctest, run_step

WORKFLOWS = int(os.environ.get("WORKFLOWS", 4))
PASSING = ("success", "neutral")


@pytest.fixture
def push(github, tmp_path):
    """Starts the workflows on the pull request's head commit. They have all passed on main."""

    def push(pull, names=("Linux", "Windows", "Docs"), **inputs):
        if not github.runs:
            Push(github, None, names, tmp_path, head_sha=github.branches["main"]).end_all()
        return Push(github, pull, names, tmp_path, **inputs)

    return push


def conclusions(github):
    return [check["conclusion"] for check in github.check_runs]


def heading(github):
    [comment] = github.comments
    return comment["body"].splitlines()[0]


@pytest.mark.parametrize("ending", ["one by one", "together", "together, reported in turn"])
def test_many_workflows_give_one_comment_and_one_check(github, push, ending, record_property):
    pull = github.add_pull(files=["include/view.h"])
    for state in ("failure", "success"):
        pushed = push(pull, [f"Build {number}" for number in range(WORKFLOWS)])
        runs, before = random.Random(state).sample(pushed.runs, WORKFLOWS), len(github.api_requests)
        costs = []
        for run in runs:
            pushed.end(run, state)
            if ending == "one by one":
                costs.append(pushed.report(run, patience=1).requests)
                assert run is runs[-1] or (pushed.conclusion not in PASSING)
                assert heading(github).startswith("### ❌") == (state == "failure")
        if ending != "one by one":
            with ThreadPoolExecutor(WORKFLOWS if ending == "together" else 1) as pool:
                # Processes that share a few cores need time to answer.
                patience = {"CI_VERDICT_PATIENCE": str(WORKFLOWS / 40)} if ending == "together" else {}
                list(pool.map(partial(run_step, forked=True), [pushed.env(run) | patience for run in runs]))
        requests = len(github.api_requests) - before
        record_property(state, (requests, costs, len(pushed.checks)))
        assert requests <= 300 and max(costs[1:-1], default=0) <= 3
        assert {check["name"] for check in pushed.checks} == {"CI verdict"} and pushed.conclusion == state
        assert sum(len(check["annotations"]) for check in pushed.checks) == (state == "failure")
        assert pull.head_sha[:7] in heading(github)
        if state == "failure":
            assert f"{WORKFLOWS} of {WORKFLOWS} jobs failed, from 1 cause: new" in heading(github)
        else:
            assert f"All {WORKFLOWS} jobs passed" in heading(github)
        github.push_to(pull)


@pytest.mark.parametrize("fork", [False, True])
def test_the_first_failure_is_told_at_once_and_a_new_push_replaces_it(github, push, fork):
    pull = github.add_pull(fork=fork)
    red = push(pull, status=True)
    red.report(red.end("Docs"))
    assert not (github.comments or github.check_runs) and red.status == "pending"
    red.report(red.end("Linux", "failure"))
    assert (red.conclusion, red.status) == ("failure", "failure")
    assert "include/view.h:12" in github.comments[0]["body"]
    github.push_to(pull)
    green = push(pull, status=True)
    green.report(green.end("Docs"))
    assert "Waiting for 2 of 3 workflows" in heading(github) and pull.head_sha[:7] in heading(github)
    # The older commit's last report leaves the comment alone.
    red.report(red.end("Windows", "cancelled"))
    assert "Waiting" in heading(github) and red.conclusion == "failure"
    assert {status["context"] for status in github.statuses} == {"ci-verdict"}


def test_the_only_reporter_that_a_concurrency_group_spares_reports_everything(github, push):
    pushed = push(github.add_pull())
    first = pushed.end("Linux", "failure")
    pushed.end_all()
    step = pushed.report(first)
    assert len(step.report["jobs"]) == 3 and len(github.check_runs) == 1
    assert "1 of 3 jobs failed" in heading(github)


def test_the_claim_of_a_reporter_that_died_is_taken_over(github, push):
    pushed = push(github.add_pull())
    pushed.end_all()
    github.fail(Fault.GONE, "PATCH .*/check-runs|/comments|POST .*/check-runs", skip=1, times=None)
    pushed.report(pushed.runs[-1], status=None)
    github.faults.clear()
    assert "claim=" in github.check_runs[-1]["external_id"] and not github.comments
    pushed.report(pushed.runs[0])
    assert "All 3 jobs passed" in github.check_runs[-1]["output"]["title"] and "passed" in heading(github)


def test_a_claim_that_lands_on_a_whole_report_repeats_no_annotation(github, push):
    pushed = push(github.add_pull())
    first = pushed.end("Linux", "failure")
    last = pushed.end_all()
    github.meanwhile("POST .*/check-runs", lambda: pushed.report(first))
    pushed.report(last, patience=5)
    assert [len(check["annotations"]) for check in pushed.checks] == [1, 0]
    assert "1 of 3 jobs failed" in pushed.checks[-1]["output"]["title"]


def test_a_list_that_lags_does_not_lose_the_last_report(github, push):
    pushed = push(github.add_pull())
    pushed.end_all()
    ids = {run.id for run in pushed.runs}
    lag = {"status": "in_progress", "conclusion": None}
    github.edit_objects("head_sha=", lambda each: each.update(lag) if each.get("id") in ids else None)
    pushed.report(pushed.runs[-1])
    assert conclusions(github) == ["success"]


@pytest.mark.parametrize("slow", ["PATCH .*/comments", "POST .*/statuses", "POST .*/check-runs"])
def test_a_slow_write_does_not_outlast_the_last_report(github, push, slow):
    pull = github.add_pull()
    github.add_run(pull)
    old = push(pull)
    old.report(old.end_all())
    github.push_to(pull)
    pushed = push(pull, status=True, fail_on="never")
    github.meanwhile(slow, lambda: pushed.report(pushed.end_all()))
    pushed.report(pushed.end("Linux", "failure"), patience=1)
    assert (pushed.conclusion, pushed.status) == ("neutral", "success")
    assert "1 of 3 jobs failed" in heading(github)


def test_a_slow_edit_gives_way_to_the_next_commit(github, push):
    pull = github.add_pull()
    red = push(pull)
    red.report(red.end("Linux", "failure"))

    def push_a_fix():
        github.push_to(pull)
        green = push(pull)
        green.report(green.end_all())

    github.meanwhile("PATCH .*/comments", push_a_fix)
    red.report(red.end_all(), patience=1)
    assert "All 3 jobs passed" in heading(github) and pull.head_sha[:7] in heading(github)
    assert conclusions(github).count("success") == 1


@pytest.mark.parametrize("why", ["re-run", "late", "approval"])
def test_a_pass_is_withdrawn_while_a_run_is_unfinished(github, push, why):
    pushed = push(pull := github.add_pull(), status=True)
    pushed.report(pushed.end_all())
    if why == "re-run":
        pushed.runs[0].rerun()
        pushed.runs[0].add_job("build", "in_progress")
    else:
        state = {"status": "queued"} if why == "late" else {"conclusion": "action_required"}
        github.add_run(pull, workflow="GPU", **state)
    for run in pushed.runs[1:]:
        pushed.report(run)
    assert (conclusions(github)[0], pushed.conclusion, pushed.status) == (
        "success",
        "action_required",
        "pending",
    )
    assert "✅" not in heading(github) and len(github.check_runs) == 2


def test_a_workflow_counts_once_and_ours_and_others_never(github, push):
    pull = github.add_pull()
    github.add_run(pull, workflow="Linux").add_job("build", "failure", output=compile_error())
    pushed = push(pull, workflows="*\n!docs.yml")
    github.add_run(pull, workflow="Linux", event="push").add_job("build")
    for name, event in (("Verdict", "pull_request"), ("Nightly", "schedule"), ("Deploy", "workflow_run")):
        github.add_run(pull, workflow=name, event=event).add_job("never ends", "in_progress")
    pushed.end("Windows")
    step = pushed.report(pushed.end("Linux"))
    assert sorted(job["workflow"] for job in step.report["jobs"]) == ["Linux", "Windows"]
    assert conclusions(github) == ["success"]


def test_a_second_run_that_skips_the_build_hides_no_failure(github, push):
    pushed = push(pull := github.add_pull())
    pushed.end("Linux", "failure")
    pushed.end_all()
    again = github.add_run(pull, workflow="Linux")
    again.add_job("filter"), again.add_job("build", "skipped")
    pushed.report(again)
    assert pushed.conclusion == "failure" and "success" not in conclusions(github)


def test_the_end_of_our_own_run_costs_nothing(github, push):
    ours = github.add_run(event="workflow_run", workflow="Verdict")
    ours.add_job("verdict")
    assert push(github.add_pull()).report(ours).requests == 0


def test_a_workflow_with_a_run_name_is_found_by_its_own(github, push):
    pushed = push(github.add_pull(), workflows="Linux\nWindows")
    renamed = {"name": "Build by someone", "display_title": "Build by someone"}
    github.edit_objects(
        "head_sha=", lambda each: each.get("id") == pushed.runs[1].id and each.update(renamed)
    )
    pushed.end("Windows", "failure")
    pushed.report(pushed.end_all())
    assert "1 of 2 jobs failed" in heading(github)


def test_windows_is_a_condition_though_it_is_a_workflow_of_its_own(github, push):
    pull = github.add_pull()
    for system in ("Windows", "Ubuntu", "macOS"):
        run = github.add_run(pull, workflow=f"{system} CI")
        for name in (f"build ({std}, {kind})" for std in ("c++17", "c++20") for kind in ("Debug", "Release")):
            broken = system == "Windows"
            output = compile_error() if broken else ""
            run.add_job(name, "failure" if broken else "success", output=output, labels=("self-hosted",))
    [failure] = push(pull, names=()).report(run).report["failures"]
    assert "windows" in json.dumps(failure["condition"]).lower() and failure["condition"]["exact"]


def test_each_run_is_compared_with_its_own_workflows_base(github, push):
    main = github.branches["main"]
    github.add_run(workflow="Linux", head_sha=main).add_job("build", "failure", output=compile_error())
    github.add_run(workflow="Windows", head_sha=main).add_job("build", output=ctest(["a"]))
    pull = github.add_pull()
    for broken, conclusion in (("Linux", "neutral"), ("Windows", "failure")):
        pushed = push(pull, names=("Linux", "Windows"), fail_on="new")
        pushed.report(pushed.end(broken, "failure"))
        assert pushed.conclusion not in PASSING
        pushed.report(pushed.end_all())
        assert pushed.conclusion == conclusion
        github.push_to(pull)


def test_an_excused_failure_never_takes_a_pull_request_out_of_the_merge_queue(github, push):
    main = github.branches["main"]
    github.add_run(workflow="Linux", head_sha=main).add_job("build", "failure", output=compile_error())
    before = push(pull := github.add_pull())
    before.report(before.end_all())
    queued = push(pull, event="merge_group", fail_on="new", status=True)
    for name in ("Linux", "Windows", "Docs"):
        queued.report(queued.end(name, "failure" if name == "Linux" else "success"))
    assert [check["conclusion"] for check in queued.checks] == ["neutral"] and queued.status == "success"
    assert queued.sha != pull.head_sha and queued.sha[:7] in heading(github)


def test_with_the_quota_nearly_spent_a_red_comment_still_turns_green(github, push):
    red = push(pull := github.add_pull())
    red.end("Linux", "failure")
    red.report(red.end_all())
    github.push_to(pull)
    green, github.remaining = push(pull), 6
    green.report(green.end_all())
    assert "All 3 workflows passed" in heading(github) and green.conclusion == "success"


@pytest.mark.parametrize("checks", ["write", "read", "off"])
def test_a_report_in_between_is_cheap_for_a_fork_and_without_checks(github, push, checks):
    github.permissions["checks"] = checks
    pushed = push(github.add_pull(fork=True), names="abcd", check=checks != "off")
    pushed.report(pushed.end("a", "failure"), status=None)
    step = pushed.report(pushed.end("b", "failure"))
    assert step.requests == {"write": 2, "off": 3, "read": 6}[checks] and "1 of 4 workflows" in heading(
        github
    )


@pytest.mark.parametrize(("output", "conclusion"), [("built", "failure"), (ctest(["a"]), "success")])
def test_required_tests_may_be_in_any_workflow(github, push, output, conclusion):
    pushed = push(github.add_pull(), names=("Docs", "Linux"), require_tests=True)
    pushed.report(pushed.end("Docs", output="built"))
    pushed.report(pushed.end("Linux", output=output))
    assert conclusions(github) == [conclusion]


def test_a_lost_runner_is_rerun_once_all_have_ended(github, push):
    github.permissions["actions"] = "write"
    pushed = push(github.add_pull(), rerun="auto")
    lost = "##[error]The runner has received a shutdown signal."
    pushed.report(pushed.end("Linux", "failure", output=lost))
    pushed.report(pushed.end_all())
    assert sum("rerun-failed-jobs" in request.path for request in github.requests) == 1
    assert "Re-running 1 job" in github.comments[0]["body"] and pushed.conclusion not in PASSING


def test_files_are_refused(github, push):
    pushed = push(github.add_pull(), files="*.xml")
    assert "`artifacts`" in pushed.report(pushed.end_all(), status=2).done.stderr


def test_inside_a_run_the_input_is_refused(github, act):
    step = act(github.add_run(github.add_pull()), status=2, workflows="*")
    assert "workflow_run" in step.done.stderr and not github.requests


def test_a_second_workflows_comment_brings_the_recipe_into_the_summary(github, act):
    pull = github.add_pull()
    summaries = []
    for name, event in (("Linux", "pull_request"), ("Linux", "push"), ("Windows", "pull_request")):
        run = github.add_run(pull, workflow=name, event=event)
        run.add_job("build")
        summaries.append(act(run).summary)
        assert name in "".join(github.comments[-1]["body"].splitlines()[:2])
    assert ["`workflows`" in summary for summary in summaries] == [False, False, True]
    assert all(c["user"]["login"] == BOT and "`workflows`" not in c["body"] for c in github.comments)


@pytest.mark.parametrize("fork", [False, True])
def test_a_new_push_replaces_the_red_comment_before_any_run_has_ended(github, push, fork):
    red = push(pull := github.add_pull(fork=fork))
    red.end("Linux", "failure")
    red.report(red.end_all())
    github.push_to(pull)
    push(pull).report_new_push()
    assert "Waiting for 3 of 3 workflows" in heading(github) and pull.head_sha[:7] in heading(github)


def test_a_branchs_pass_does_not_stand_for_the_pull_request_that_is_opened_from_it(github, push):
    pull = github.add_pull(state="closed")
    branch = push(pull, names=["Docs"], event="push", status=True)
    branch.report(branch.end_all())
    assert branch.conclusion == "success"
    pull.state = "open"
    opened = push(pull, status=True)
    opened.report_new_push()
    assert (opened.conclusion, opened.status) == ("action_required", "pending")
    opened.report(opened.end_all())
    assert (opened.conclusion, opened.status) == ("success", "success")


def test_the_start_of_a_rerun_withdraws_a_pass(github, push):
    pushed = push(github.add_pull(), status=True)
    pushed.report(run := pushed.end_all())
    run.rerun()
    run.add_job("build", "in_progress")
    pushed.report(run)
    assert (pushed.conclusion, pushed.status) == ("action_required", "pending") and "✅" not in heading(
        github
    )
    pushed.report(pushed.end(run, "failure"))
    assert (pushed.conclusion, pushed.status) == ("failure", "failure") and "❌" in heading(github)


def test_notices_count_over_all_workflows_and_name_them(github, tmp_path):
    pushed = Push(github, github.add_pull(), ["Docs", "Linux", "Windows"], tmp_path)
    for run in pushed.runs:
        pushed.end(run, "failure").jobs[0].log_status = 410
    notices = pushed.report(pushed.runs[-1]).notices
    assert "The logs of 3 jobs were not read" in notices and "Docs and 2 others: This workflow" in notices


def test_an_error_that_a_rerun_got_past_elsewhere_is_annotated_once(github, push):
    pushed = push(github.add_pull())
    pushed.end("Linux", "failure")
    flaky = pushed.end("Windows", "failure")
    flaky.rerun()
    flaky.add_job("build", "in_progress")
    assert len(pushed.report(pushed.end_all()).report["failures"]) == 2
    assert [note["annotation_level"] for note in pushed.checks[-1]["annotations"]] == ["failure"]


@pytest.mark.parametrize("push_first", [True, False])
@pytest.mark.parametrize(
    ("on_pull", "on_push", "conclusion"),
    [("skipped", "failure", "failure"), ("success", "failure", "success"), ("failure", "success", "failure")],
)
def test_a_pushs_failure_stands_only_where_the_pull_requests_run_skips_the_job(
    github, push, push_first, on_pull, on_push, conclusion
):
    pushed = push(pull := github.add_pull(), names=["Docs"])
    runs = [("pull_request", on_pull, "check title"), ("push", on_push, "filter")]
    for event, state, other_job in reversed(runs) if push_first else runs:
        run = github.add_run(pull, workflow="Linux", event=event)
        run.add_job(other_job)
        run.add_job("build", state, output=compile_error() if state == "failure" else "")
    report = pushed.report(pushed.end_all()).report
    assert [check["conclusion"] for check in pushed.checks] == [conclusion]
    assert len(report["failures"]) == (conclusion == "failure")


def test_the_first_failure_after_an_approval_is_told_at_once(github, push):
    pushed = push(github.add_pull(fork=True))
    for run in pushed.runs:
        run.status, run.conclusion = "completed", "action_required"
    pushed.report(run)
    assert pushed.conclusion == "action_required"
    for run in pushed.runs:
        run.status = run.conclusion = None
    pushed.report(pushed.end("Linux", "failure"))
    assert pushed.conclusion == "failure" and "❌" in heading(github)
