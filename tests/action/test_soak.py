"""Reports while a fifth of all requests go wrong. For a long soak, set SOAK_REPORTS=500."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from tests.fake_github import FakeGitHub
from tests.scenes import Push, assertion, compile_error, ctest, run_step, step_env

REPORTS = int(os.environ.get("SOAK_REPORTS", 8))
SCENES = 4


def scene(github, number):
    """Red or green, and small from inside the run or large enough for the archive."""
    red, large = number % 2, number // 2
    base = github.add_run()
    run = github.add_run(github.add_pull(files=["include/view.h"]))
    for index in range(30 if large else 5):
        name, output = f"build (gcc-{7 + index % 6}, {11 + index // 6 * 3})", ctest(["a", "b", "c"])
        broken = {0: compile_error(), 1: ctest(["a"], {"b": assertion()})}.get(index) if red else None
        base.add_job(
            name, "failure" if broken and index else "success", output=broken if broken and index else output
        )
        run.add_job(name, "failure" if broken else "success", output=broken or output)
    return run, "workflow_run" if large else None


def report_on(number, folder, seed=None):
    with FakeGitHub() as github:
        run, event = scene(github, number)
        env = step_env(github, run, folder, event=event, fail_on="new") | {"CI_VERDICT_PATIENCE": "0.01"}
        if seed is not None:
            if random.Random(seed).random() < 0.3:  # Then there is a comment to edit.
                run_step(env, forked=True)
                github.check_runs.clear()
            github.fail_randomly(0.2, seed)
        return github, run_step(env, status=None, forked=True)


@pytest.fixture(scope="module")
def fault_free(tmp_path_factory):
    made = {}

    def of(number):
        if number not in made:
            github, step = report_on(number, tmp_path_factory.mktemp("clean"))
            made[number] = step.report, github.check_runs[0]
        return made[number]

    return of


@pytest.mark.parametrize("seed", range(REPORTS))
def test_a_report_under_faults_is_the_same_or_says_what_it_lacks(seed, fault_free, tmp_path, record_property):
    clean, clean_check = fault_free(seed % SCENES)
    github, step = report_on(seed % SCENES, tmp_path, seed)
    assert len(github.comments) <= 1 and len(github.check_runs) <= 1
    assert "fault of ours" not in step.done.stderr
    for check in github.check_runs:
        assert check["conclusion"] in (clean_check["conclusion"], "action_required")
        places = [(note["path"], note["start_line"]) for note in check["annotations"]]
        assert len(places) == len(set(places))
    if step.done.returncode == 2:
        record_property("ending", "refused")
        assert step.done.stderr.startswith("::error::") and not github.check_runs
        return
    if not github.check_runs:
        assert "check was not posted" in step.notices
        assert step.done.returncode == (clean["verdict"] != "passed" or step.outputs["verdict"] != "passed")
    assert github.comments or "comment was not posted" in step.notices or "not found" in step.notices
    same = step.report == clean
    record_property("ending", "same" if same else "said")
    assert same or set(step.report["notices"]) > set(clean["notices"])
    assert (step.report["totals"]["tests"] or {"passed": 0})["passed"] <= clean["totals"]["tests"]["passed"]


def report_at_once(push, runs):
    """Checks what must hold whatever goes wrong. Returns whether every reporter could post."""
    github, checks, statuses = push.github, len(push.checks), len(push.github.statuses)
    with ThreadPoolExecutor() as pool:
        steps = list(pool.map(partial(push.report, status=None, patience=0.02), runs))
    states = {run.jobs[-1].state for run in push.runs}
    posted = [check["conclusion"] for check in push.checks[checks:]]
    posted += [status["state"] for status in github.statuses[statuses:]]
    assert "success" not in posted or states == {"success"}
    assert sum(len(check["annotations"]) for check in push.checks[checks:]) <= 1
    assert len(github.comments) <= 1 and all("fault of ours" not in step.done.stderr for step in steps)
    return not any(step.done.returncode or "not posted" in step.notices for step in steps)


def assert_last_word_is_right(push):
    verdict = "failure" if any(run.jobs[-1].state == "failure" for run in push.runs) else "success"
    heading = push.github.comments[0]["body"].splitlines()[0]
    assert (push.conclusion, push.status) == (verdict, verdict)
    assert push.sha[:7] in heading and ("✅" in heading) == (verdict == "success")


@pytest.mark.parametrize("seed", range(max(REPORTS // 8, 1)))
def test_many_workflows_under_faults_leave_no_duplicate_stale_red_or_false_green(
    seed, github, tmp_path, record_property
):
    """Two pushes. Runs end in any order and may be re-run. Reporters come late, at once, or not at all."""
    luck, pull, names = random.Random(seed), github.add_pull(fork=seed % 2), ["Linux", "Windows", "Docs"]
    github.fail_randomly(0.2, seed)
    for share_failing in (0.7, 0.15):
        push, waiting = Push(github, pull, names, tmp_path, status=True), []
        unfinished = luck.sample(push.runs, len(names))
        while unfinished:
            run = push.end(unfinished.pop(), "failure" if luck.random() < share_failing else "success")
            waiting.append(run)
            if unfinished and luck.random() < 0.5:
                continue
            could_post = report_at_once(push, luck.sample(waiting, luck.randint(1, len(waiting))))
            waiting.clear()
            if not unfinished:
                record_property("ending", "posted" if could_post else "said")
                if could_post:
                    assert_last_word_is_right(push)
            if run.attempt == 1 and luck.random() < 0.25:
                run.rerun()
                run.add_job("build", "in_progress")
                unfinished.append(run)
                assert not report_at_once(push, [run]) or push.conclusion != "success"
        github.push_to(pull)
