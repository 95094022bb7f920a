"""What `ci-verdict history` finds in a folder of saved runs."""

import json
from random import Random

import jsonschema
import pytest

from tests.history.stories import NAMES, add_run, compile_error, gtest, history, save
from tests.support import ROOT, ci_verdict


@pytest.fixture(scope="module")
def report(month):
    return history(month[2])


def job_named(report, name):
    return next(job for job in report["jobs"] if job["name"] == name)


def test_the_json_follows_its_schema(report):
    jsonschema.validate(report, json.loads((ROOT / "docs/history.schema.json").read_text()))
    assert (report["schema_version"], report["runs"], report["red_runs"]) == (1, 30, 12)


def test_flaky_tests_are_ranked_by_cost_and_a_fixed_test_is_none(month, report):
    found = [(test["name"], test["failures"], test["runs"]) for test in report["flaky_tests"]]
    assert found == [("Net.Reconnect", 4, 30), ("Io.Read", 2, 30)]
    struck = [job for n in (2, 9, 17, 23) for job in month[1][n].jobs if job.state == "failure"]
    assert report["flaky_tests"][0]["lost_seconds"] == sum(job.seconds for job in struck)
    assert set(report["flaky_tests"][0]["jobs"]) == {job.name for job in struck}


def test_a_job_has_its_rate_and_the_commit_since_which_it_is_red(month, report):
    red, flaky = job_named(report, NAMES[0]), job_named(report, NAMES[7])
    assert (red["runs"], red["failures"], red["only_failure"]) == (30, 7, 1)
    assert red["failing_since"] == month[1][27].head_sha
    assert (flaky["failures"], flaky["only_failure"], flaky["failing_since"]) == (1, 1, None)
    assert 560 <= flaky["median_seconds"] <= 640


def test_a_cause_of_several_runs_has_its_commits_and_its_condition(month, report):
    cause = next(each for each in report["causes"] if each["cause"] == "test")
    assert (cause["first"], cause["last"]) == (month[1][11].head_sha, month[1][13].head_sha)
    assert cause["condition"]["any_of"] == [{"build_type": ["debug"]}]


def test_a_region_became_slower_at_one_commit(month, report):
    [slowdown] = report["slowdowns"]
    assert slowdown["commit"] == month[1][15].head_sha
    assert slowdown["jobs"] == [name for name in NAMES if "clang" in name]
    assert "clang" in slowdown["condition"]["text"]


@pytest.mark.parametrize("form", ["terminal", "markdown"])
def test_the_text_formats_have_every_section(month, form):
    text = ci_verdict("history", month[2], "-f", form).stdout
    assert "12 of 30 runs failed: 2 jobs are red now, 2 tests are flaky, 1 slowdown" in text
    for words in ("Flaky tests", "Failing jobs", "Causes that recur", "Became slower", "include:"):
        assert words in text


def test_noise_and_cold_caches_are_no_slowdown(github, tmp_path):
    luck = Random(1)
    for _ in range(40):
        cold = 3 if luck.random() < 0.1 else 1
        add_run(github, seconds=lambda _, cold=cold: round(600 * cold * luck.lognormvariate(0, 0.3)))
    assert history(save(github, tmp_path, logs=False))["slowdowns"] == []


def test_a_cause_that_comes_back_stands_before_one_that_lasts(github, tmp_path):
    for symbol in ("span", None, "span", "mdspan", "mdspan", "mdspan", None, "once"):
        add_run(github, {NAMES[0]: compile_error(symbol)} if symbol else {}, NAMES[:2])
    causes = history(save(github, tmp_path))["causes"]
    assert [(c["message"].split()[0], c["runs"], c["episodes"]) for c in causes] == [
        ("'span'", 2, 2),
        ("'mdspan'", 3, 1),
    ]


def test_a_pass_on_a_re_run_proves_a_flake_at_once(github, tmp_path):
    add_run(github)
    run = add_run(github, {NAMES[1]: gtest("Io.Read")})
    run.rerun(run.jobs[1])
    run.add_job(NAMES[1], output=gtest())
    report = history(save(github, tmp_path))
    [test] = report["flaky_tests"]
    assert (test["name"], test["failures"], test["proofs"], test["lost_seconds"]) == ("Io.Read", 1, 1, 600)
    assert (report["red_runs"], job_named(report, NAMES[1])["passed_on_rerun"]) == (0, 1)


def test_a_retry_in_a_passing_job_is_a_flake(github, tmp_path):
    output = (ROOT / "tests/logs/fixtures/ctest/flaky-with-output.log").read_text()
    add_run(github, names=NAMES[:1])
    github.add_run().add_job(NAMES[0], output=output)
    folder = save(github, tmp_path)
    assert [test["proofs"] for test in history(folder)["flaky_tests"]] == [1]
    unseen = history(folder, "--logs", "failed")
    assert unseen["flaky_tests"] == []
    assert "No log was read for 2 of 2 passed jobs. Retries there are unseen." in unseen["notices"]


def test_a_test_that_two_branches_break_is_not_flaky(github, tmp_path):
    for branch in ("main", "one", "main", "two", "main"):
        add_run(github, {} if branch == "main" else {NAMES[0]: gtest("Io.Read")}, NAMES[:2], branch=branch)
    folder = save(github, tmp_path)
    assert history(folder)["flaky_tests"] == []
    assert history(folder, "--branch", "main")["runs"] == 3


def test_no_job_is_red_since_a_commit_of_another_branch(github, tmp_path):
    for branch in ("main", "one", "two"):
        add_run(github, {} if branch == "main" else {NAMES[0]: gtest("Io.Read")}, NAMES[:2], branch=branch)
    folder = save(github, tmp_path)
    text = ci_verdict("history", folder).stdout
    assert "Failed runs" in text and "Red since" not in text and "red now" not in text
    assert "Red since" in ci_verdict("history", folder, "--branch", "two").stdout


def test_cancelled_runs_neither_count_nor_end_a_red_streak(github, tmp_path):
    runs = [github.add_run() for _ in range(5)]
    for run, state in zip(runs, ("success", "failure", "cancelled", "failure", "cancelled"), strict=True):
        run.add_job("test", state)
    job = job_named(history(save(github, tmp_path)), "test")
    assert (job["runs"], job["failures"], job["failing_since"]) == (3, 2, runs[1].head_sha)


@pytest.mark.parametrize(("rate", "named"), [(0.5, ["gpu-3"]), (0.03, [])])
def test_a_machine_that_fails_more_than_its_share(github, tmp_path, rate, named):
    luck = Random(2)
    for _ in range(30):
        run = github.add_run()
        for name in NAMES:
            machine = f"gpu-{luck.randrange(8)}"
            fails = luck.random() < (rate if machine == "gpu-3" else 0.03)
            run.add_job(name, "failure" if fails else "success", runner_name=machine)
    assert [each["name"] for each in history(save(github, tmp_path, logs=False))["machines"]] == named
