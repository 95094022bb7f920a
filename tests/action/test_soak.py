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
                run_step(env)
                github.check_runs.clear()
            github.fail_randomly(0.2, seed)
        return github, run_step(env, status=None)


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


@pytest.mark.parametrize("seed", range(max(REPORTS // 4, 1)))
def test_many_workflows_under_faults_leave_no_duplicate_stale_red_or_false_green(seed, github, tmp_path):
    """Two pushes. Runs end in any order, and their reporters come late, at once, or not at all."""
    luck, pull, names = random.Random(seed), github.add_pull(fork=seed % 2), ["Linux", "Windows", "Docs"]
    github.fail_randomly(0.2, seed)
    for share_failing in (0.7, 0.15):
        push = Push(github, pull, names, tmp_path, status=True)
        states = {name: "failure" if luck.random() < share_failing else "success" for name in names}
        verdict, waiting, steps = "failure" if "failure" in states.values() else "success", [], []
        for left, name in reversed(list(enumerate(luck.sample(names, len(names))))):
            waiting.append(push.end(name, states[name]))
            if left and luck.random() < 0.5:
                continue
            with ThreadPoolExecutor() as pool:
                spared = luck.sample(waiting, luck.randint(1, len(waiting)))
                steps = list(pool.map(partial(push.report, status=None, patience=0.03), spared))
            waiting.clear()
            passes = [each for each in push.checks if each["conclusion"] == "success"]
            passes += [s for s in github.statuses if s["url"].endswith(push.sha) and s["state"] == "success"]
            assert not passes or (not left and verdict == "success")
            assert len(github.comments) <= 1 and all("fault of ours" not in s.done.stderr for s in steps)
        assert sum(len(check["annotations"]) for check in push.checks) <= 1
        # A reporter that GitHub kept from posting says so. Otherwise the last word is right.
        if not any(step.done.returncode or "not posted" in step.notices for step in steps):
            heading = github.comments[0]["body"].splitlines()[0]
            assert (push.conclusion, push.status) == (verdict, verdict)
            assert push.sha[:7] in heading and ("✅" in heading) == (verdict == "success")
        github.push_to(pull)
