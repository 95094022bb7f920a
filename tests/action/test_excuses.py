"""When `fail_on: new` may excuse a run, and when GitHub's own verdict on the run stands."""

import pytest

from tests.scenes import assertion, compile_error, ctest

OLD = compile_error()
NEW = compile_error("'byte' is not a member of 'std'", "include/io.h")
CANCELLED = "##[error]The operation was canceled.\n"
AFTER_THE_FAILURE = {"queued_seconds": 100, "seconds": 5}


@pytest.fixture
def judge(github, act):
    """Reports on a pull request whose `gcc` job fails as it does on main."""

    def report(*others, output=OLD, base_output=OLD):
        main = github.add_run()
        main.add_job("gcc", "failure", output=base_output)
        run = github.add_run(github.add_pull())
        run.add_job("gcc", "failure", output=output)
        for name, state, fields in others:
            main.add_job(name)
            run.add_job(name, state, **fields)
        step = act(run, event="workflow_run", fail_on="new")
        [check] = github.check_runs
        return check["conclusion"], step.report, check["output"]["summary"]

    return report


def test_an_old_failure_alone_is_excused(judge):
    assert judge(("clang", "success", {}))[0] == "neutral"


@pytest.mark.parametrize("state", ["cancelled", "skipped"])
def test_an_old_failure_that_kept_other_jobs_from_running_asks_for_action(judge, state):
    conclusion, _, summary = judge(*((f"clang-{n}", state, AFTER_THE_FAILURE) for n in range(3)))
    assert conclusion == "action_required" and "3 jobs did not run to the end" in summary


def test_a_job_that_was_skipped_before_the_failure_is_not_in_the_way(judge):
    assert judge(("deploy", "skipped", {"queued_seconds": 0, "seconds": 0}))[0] == "neutral"


@pytest.mark.parametrize("printed", [NEW, ctest(["a"], {"b": assertion()})], ids=["compile", "test"])
def test_a_new_error_in_a_cancelled_job_counts(judge, printed):
    conclusion, report, _ = judge(("clang", "cancelled", {"output": printed + CANCELLED, "seconds": 90}))
    top = report["failures"][0]
    assert (conclusion, top["novelty"], top["jobs"]) == ("failure", "new", [report["jobs"][1]["id"]])


@pytest.mark.parametrize(
    "printed",
    [
        "FAILED: a.o\nc++: fatal error: Terminated signal terminated program cc1plus\n",
        "Test project /b\n    Start 1: a\n",
        "curl: (28) Connection timed out after 30001 milliseconds\n",
    ],
    ids=["compiler", "test", "download"],
)
def test_what_a_cancellation_interrupts_is_no_error(judge, printed):
    conclusion, report, _ = judge(("clang", "cancelled", {"output": printed + CANCELLED, "seconds": 90}))
    assert (conclusion, len(report["failures"])) == ("action_required", 1)


def test_a_test_that_now_fails_in_both_invocations_is_not_excused(judge):
    red, green = ctest(["a"], {"b": assertion()}), ctest(["a", "b"])
    assert judge(output=red + red, base_output=red + green)[0] == "failure"


def test_a_test_that_fails_in_the_same_invocation_is_excused(judge):
    output = ctest(["a"], {"b": assertion()}) + ctest(["a", "b"])
    assert judge(output=output, base_output=output)[0] == "neutral"


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("all-tests", AFTER_THE_FAILURE),
        ("all-tests", AFTER_THE_FAILURE | {"output": "mismatch in 3 of 40 images"}),
        ("CI", AFTER_THE_FAILURE | {"output": "schema.json: the key 'size' is unknown"}),
        ("package", AFTER_THE_FAILURE | {"output": "cannot start more jobs: the pool is closed"}),
        ("package", {"queued_seconds": 100, "seconds": 900, "output": "One or more jobs failed"}),
        ("All checks passed", {"seconds": 80}),
        ("check", {"seconds": 80, "output": "One or more jobs failed"}),
    ],
)
def test_a_real_job_is_not_taken_for_a_gate(judge, name, fields):
    conclusion, report, _ = judge((name, "failure", fields))
    assert (conclusion, len(report["failures"]), report["consequences"]) == ("failure", 2, [])


@pytest.mark.parametrize(
    ("name", "output"),
    [
        ("All checks passed", ""),
        ("check", "Some jobs failed"),
        ("CI", '{\n"gcc": {\n"result": "failure",\n}'),
    ],
)
def test_a_gate_is_excused_with_the_old_failure(judge, name, output):
    conclusion, report, _ = judge((name, "failure", AFTER_THE_FAILURE | {"output": output}))
    assert (conclusion, len(report["consequences"])) == ("neutral", 1)


@pytest.mark.parametrize("state", ["failure", "cancelled"])
def test_a_run_that_github_passed_never_fails_the_check(github, act, state):
    run = github.add_run(github.add_pull(), conclusion="success")
    run.add_job("stable")
    run.add_job("nightly", state, output=OLD)
    report = act(run, event="workflow_run").report
    assert [check["conclusion"] for check in github.check_runs] == ["success"]
    assert report["jobs"][1]["allowed_to_fail"] and not report["failures"][0]["blocking"]
