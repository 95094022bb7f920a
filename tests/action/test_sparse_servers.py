"""Servers that leave out, ignore or cap whatever GitHub's documents allow them to."""

import json
import re
from pathlib import Path

import pytest

from tests.fake_github import Fault
from tests.fake_github.messages import json_reply
from tests.scenes import green_run, junit, red_run, run_step, step_env


def conclusions(github):
    return [check["conclusion"] for check in github.check_runs]


def edit_requests(github, pattern, replacement):
    github.faults.append(lambda r: setattr(r, "target", re.sub(pattern, replacement, r.target)))


@pytest.mark.parametrize("fields", [{"runner_name": None}, {"runner_name": None, "steps": []}])
def test_a_failed_job_with_no_runner_and_no_steps_still_has_its_log_read(github, act, fields):
    github.omit("/jobs", "steps")
    github.edit_objects("/jobs", lambda job: job.update(fields))
    assert act(red_run(github, github.add_pull())).report["jobs"][0]["cause"] == "compile"


def test_minimal_payloads_and_environment_give_the_whole_report(github, tmp_path):
    red_run(github)
    env = step_env(
        github, red_run(github, github.add_pull()), tmp_path, job_id="", job_status="", job_total=""
    )
    github.omit("/jobs", "steps", "runner_name", "labels", "created_at", "run_attempt")
    github.omit(r"/runs(/\d+)?(\?|$)", "repository", "head_repository", "run_started_at", "pull_requests")
    github.omit("/comments|/check-runs", "html_url", "external_id")
    edit_requests(github, "(created|head_sha|branch|event|check_name)=", r"no_\1=")
    unset = ("GITHUB_WORKFLOW", "RUNNER_NAME", "GITHUB_SERVER_URL")
    for _ in range(2):
        report = run_step({name: value for name, value in env.items() if name not in unset}).report
    assert ([job["log"] for job in report["jobs"]], report["failures"][0]["novelty"]) == (
        ["read"] * 2,
        "on-base",
    )
    assert len(github.comments) == 1 and {check["name"] for check in github.check_runs} == {"CI verdict (CI)"}


@pytest.mark.parametrize("event", [None, "workflow_run"])
def test_a_minimal_event_and_jobs_of_no_stated_attempt_give_the_newest_attempt(github, tmp_path, event):
    run = red_run(github, github.add_pull())
    run.rerun(run.jobs[0])
    run.add_job(run.jobs[0].name)
    env = step_env(github, run, tmp_path, event=event)
    payload = {"workflow_run": {"id": run.id}, "pull_request": {"number": 7, "head": {"sha": run.head_sha}}}
    Path(env["GITHUB_EVENT_PATH"]).write_text(json.dumps(payload))
    github.omit("/jobs", "run_attempt")
    assert run_step(env).report["totals"]["jobs"]["total"] == 2 and conclusions(github) == ["success"]


def test_a_run_that_lags_behind_our_attempt_is_not_believed(github, act):
    run = green_run(github, github.add_pull())
    run.rerun(run.jobs[0])
    run.add_job(run.jobs[0].name, "failure")
    github.edit_objects(rf"/runs/{run.id}$", lambda each: each.update(run_attempt=1))
    assert act(run).outputs["failed_jobs"] == "1"


@pytest.mark.parametrize("quirk", ["pages of 30", "a low count", "no Link"])
def test_every_job_is_listed(github, act, quirk):
    run = github.add_run(github.add_pull())
    for number in range(230):
        run.add_job(f"job {number}")
    if quirk == "pages of 30":
        edit_requests(github, "per_page=100", "per_page=30")
    elif quirk == "a low count":
        github.edit_objects("/jobs", lambda each: each.update(total_count=100))
    else:
        github.rewrites.append(lambda _, reply: reply.headers.pop("Link", None))
    assert act(run, logs="none").report["totals"]["jobs"]["passed"] == 230


def test_a_count_far_past_the_list_costs_no_requests(github, act):
    github.edit_objects("/jobs", lambda each: each.update(total_count=10**9))
    assert "At most 20,000 jobs" in act(green_run(github, github.add_pull())).notices
    assert conclusions(github) == ["action_required"] and len(github.api_requests) < 20


def test_a_check_whose_id_is_not_echoed_is_not_posted_twice(github, act):
    run = red_run(github, github.add_pull())
    github.omit("check-runs", "external_id")
    act(run)
    github.fail(Fault.ERROR_AFTER, "POST .*/check-runs")
    act(run)
    github.fail(Fault.ERROR, "POST .*/check-runs")
    act(run)
    assert len(github.check_runs) == 3


def test_a_rate_limit_on_the_check_is_waited_out_though_checks_cannot_be_listed(github, act):
    github.fail(Fault.GONE, "GET .*/commits/.*/check-runs", times=None)
    github.fail(Fault.SECONDARY_LIMIT, "POST .*/check-runs")
    act(green_run(github, github.add_pull()))
    assert conclusions(github) == ["success"]


@pytest.mark.parametrize("order", [1, -1])
def test_namesakes_keep_their_own_checks_though_the_list_of_runs_is_stale(github, act, order):
    pull = github.add_pull()
    runs = [red_run(github, pull, path="a.yml"), green_run(github, pull, path="b.yml")][::order]
    github.edit_objects(r"actions/runs\?", lambda each: each.update(workflow_runs=[]))
    for run in runs:
        act(run)
    github.rewrites.clear()
    for run in runs:
        act(run)
    names = [check["name"] for check in github.check_runs]
    assert names[:2] == names[2:] and names[0] != names[1]


def test_a_run_of_the_test_merge_commit_is_checked_on_the_head(github, act):
    pull = github.add_pull()
    run = red_run(github, pull, head_sha="e" * 40)
    github.edit_objects("/pulls/7$", lambda each: each.update(merge_commit_sha=run.head_sha))
    act(run, event="workflow_run")
    assert [check["head_sha"] for check in github.check_runs] == [pull.head_sha]


def test_a_renamed_repository_gets_its_posts_under_the_new_name(github, tmp_path):
    def moved(request, reply):
        if "/acme/old/" in request.path:
            reply.status = 301 if request.method == "GET" else 307
            reply.headers["Location"] = github.origin + request.target.replace("/old/", "/widgets/")

    github.rewrites.append(moved)
    run_step(
        step_env(github, red_run(github, github.add_pull()), tmp_path) | {"GITHUB_REPOSITORY": "acme/old"}
    )
    assert len(github.comments) == len(github.check_runs) == 1


@pytest.mark.parametrize("status", [301, 302, 307])
def test_a_write_that_is_sent_elsewhere_takes_no_token_there_and_is_not_called_posted(github, act, status):
    def elsewhere(request, reply):
        if request.method == "POST":
            reply.status, reply.body = status, json_reply({"message": "Moved"}).body
            reply.headers["Location"] = f"{github.blob_url}/blob/elsewhere"

    github.rewrites.append(elsewhere)
    step = act(red_run(github, github.add_pull()), status=1)
    assert "check was not posted" in step.notices and "comment was not posted" in step.notices
    assert not any("elsewhere" in r.path and r.host != "api" for r in github.requests)


def test_a_netrc_file_is_not_read(github, tmp_path):
    (tmp_path / ".netrc").write_text("machine 127.0.0.1 login someone password something\n")
    run_step(step_env(github, red_run(github, github.add_pull()), tmp_path) | {"HOME": str(tmp_path)})
    sent = {(r.host, r.headers.get("authorization", "").rpartition(" ")[2]) for r in github.requests}
    assert sent == {("api", github.token), ("blob", "")}


def test_a_runs_only_job_is_judged_by_the_runner_when_it_lists_no_steps(github, act):
    github.omit("/jobs", "steps")
    run, files = github.add_run(github.add_pull()), {"r.xml": junit(["a"])}
    step = act(run, job_status="success", files="*.xml", files_in_workspace=files)
    assert step.outputs["tests_passed"] == "1" and conclusions(github) == ["success"]
