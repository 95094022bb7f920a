"""The base branch's earlier runs: what they cost, what they show, and when failed jobs are re-run."""

import pytest

from tests.scenes import assertion, compile_error, ctest, green_run, red_run
from tests.support import ci_verdict, json_report

NAMES = ("test (gcc)", "test (clang)")
FLAKE = ctest(["a"], {"b": assertion()})
CONFIGURED = "-- Build files have been written to: /build\n"
LOST = "The self-hosted runner: gpu-3 lost communication with the server."


def add_tests(run, flaky=None, seconds=600):
    for name in NAMES:
        state, output = ("failure", FLAKE) if name == flaky else ("success", ctest(["a", "b"]))
        run.add_job(name, state, output=output, seconds=seconds)
    return run


def flaky_main(github, runs=30):
    flakes = {3: NAMES[0], 9: NAMES[1], 15: NAMES[0]}
    return [add_tests(github.add_run(), flakes.get(number)) for number in range(runs)]


def lose_runner(run, name="gpu"):
    return run.add_job(name, "failure", log_status=404, annotations=[LOST], steps=[("Test", "cancelled")])


def requests_about(github, runs):
    ids = {str(each.id) for run in runs for each in (run, *run.jobs)}
    return [request for request in github.api_requests if ids & set(request.path.split("/"))]


def test_three_flakes_in_thirty_runs_cost_six_requests(github, act):
    older = flaky_main(github)[:-1]
    [failure] = act(add_tests(github.add_run(github.add_pull()), NAMES[0])).report["failures"]
    assert failure["history"] == {"kind": "flaky", "runs": 30, "failures": 3, "since": None}
    assert len(requests_about(github, older)) == 6


@pytest.mark.parametrize(("flaky", "inputs"), [(None, {}), (NAMES[0], {"history": 0})])
def test_a_green_run_or_history_0_costs_no_request(github, act, flaky, inputs):
    older = flaky_main(github)[:-1]
    act(add_tests(github.add_run(github.add_pull()), flaky), **inputs)
    assert not requests_about(github, older)


def test_a_suspected_slowdown_lists_earlier_jobs_and_reads_no_log(github, act):
    runs = [github.add_run() for _ in range(15)] + [github.add_run(github.add_pull())]
    for run in runs:
        for number in range(8):
            run.add_job(f"build (gcc-{number + 7})", seconds=1800 if run is runs[-1] else 600)
    act(runs[-1])
    assert [request.path.rpartition("/")[2] for request in requests_about(github, runs[:14])] == ["jobs"] * 10


def test_flakes_that_a_rerun_hid_count(github, act):
    for number in range(8):
        run = add_tests(github.add_run(), NAMES[0] if number in (1, 4) else None)
        if number in (1, 4):
            run.rerun(run.jobs[0])
            run.add_job(NAMES[0], output=ctest(["a", "b"]))
    [failure] = act(add_tests(github.add_run(github.add_pull()), NAMES[0])).report["failures"]
    assert (failure["history"]["kind"], failure["history"]["failures"]) == ("flaky", 2)


def test_a_long_red_history_leaves_requests_for_the_rest(github, act):
    for _ in range(30):
        red_run(github)
    step = act(red_run(github, github.add_pull()), max_requests=50)
    assert "Not all of the base branch's history" in step.notices
    assert [job["log"] for job in step.report["jobs"]] == ["read", "read"] and github.comments


@pytest.mark.parametrize(("main", "requests", "runs"), [("FF.FFF", 4, 4), ("FFF.", 0, 1)])
def test_a_compile_error_is_followed_back_only_to_the_last_run_that_passed(github, act, main, requests, runs):
    older = [(red_run if state == "F" else green_run)(github) for state in main][:-1]
    [failure] = act(red_run(github, github.add_pull())).report["failures"]
    assert (len(requests_about(github, older)), failure["history"]["runs"]) == (requests, runs)


@pytest.mark.parametrize(
    ("main", "novelty", "since"),
    [(".cF", "on-base", None), (".CF", "on-base", 1), (".C", "on-base", 1), (".c", "new", None)],
)
def test_mains_cancelled_runs_are_evidence_too(github, act, tmp_path, main, novelty, since):
    """`C` was cancelled after its job had failed, and `c` before."""
    runs = [github.add_run(conclusion="cancelled" if state in "cC" else None) for state in main]
    for state, run in zip(main, runs, strict=True):
        ending = {".": "success", "c": "cancelled"}.get(state, "failure")
        run.add_job("build (gcc-9, 17)", ending, output=compile_error() if ending == "failure" else "")
    head = red_run(github, github.add_pull())
    for run in (*runs, head):
        assert ci_verdict("save", run.url, tmp_path / f"saved/{run.id}", env=github.env).returncode == 0
    for report in (
        act(head).report,
        json_report(tmp_path / f"saved/{head.id}", "--base", tmp_path / "saved"),
    ):
        [failure] = report["failures"]
        assert (failure["novelty"], failure["history"]["since"]) == (novelty, since and runs[since].head_sha)


def test_what_the_runner_prints_on_cancelling_is_no_part_of_a_tests_output(github, act):
    output = ctest(failed={"a": "a.cpp:7: check failed: x == 1"})
    cut = output.partition("\n\n")[0] + "\n##[error]The operation was canceled."
    base = github.add_run()
    base.add_job("test (gcc)", "cancelled", output=cut)
    base.add_job("test (clang)", "failure", output=output)
    head = github.add_run(github.add_pull())
    head.add_job("test (gcc)", "failure", output=output)
    assert act(head).report["failures"][0]["novelty"] == "on-base"


@pytest.mark.parametrize(
    ("printed", "error", "novelty"),
    [
        (ctest(["a", "b"]).partition("    Start 2")[0], compile_error(), "new"),
        (CONFIGURED, compile_error(), "unknown"),
        (CONFIGURED, "CMake Error at CMakeLists.txt:4 (foo):\n  Unknown CMake command.\n", "new"),
    ],
)
def test_a_cancelled_job_got_past_the_phases_that_it_left_behind(github, act, printed, error, novelty):
    base = github.add_run()
    base.add_job("test (gcc)", "cancelled", output=f"{printed}##[error]The operation was canceled.")
    base.add_job("test (clang)", "failure", output=FLAKE)
    head = github.add_run(github.add_pull())
    head.add_job("test (gcc)", "failure", output=error)
    assert act(head).report["failures"][0]["novelty"] == novelty


@pytest.mark.parametrize(("first", "logs"), [(compile_error(), 1), (compile_error("other", "b.h"), 2)])
def test_an_older_runs_logs_are_read_until_they_show_the_errors(github, act, first, logs):
    green_run(github)
    runs = [github.add_run(), github.add_run(), github.add_run(github.add_pull())]
    for run in runs:
        for number in range(4):
            run.add_job(
                f"job {number}", "failure", output=first if (run, number) == (runs[0], 0) else compile_error()
            )
    assert act(runs[-1]).report["failures"][0]["history"]["failures"] == 2
    assert len(requests_about(github, runs[:1])) == 1 + logs


def test_without_push_runs_scheduled_runs_serve(github, act):
    red_run(github, event="schedule")
    assert act(red_run(github, github.add_pull())).report["failures"][0]["novelty"] == "on-base"


def test_of_the_merge_queue_only_commits_that_were_merged_serve(github, act):
    merged = green_run(github, github.add_pull(1), event="merge_group")
    github.branches["main"] = merged.head_sha
    red_run(github, github.add_pull(2), event="merge_group")
    assert act(red_run(github, github.add_pull(3))).report["failures"][0]["novelty"] == "new"


def test_a_folder_of_saved_runs_is_the_base_and_its_history(github, tmp_path):
    runs = [green_run(github), red_run(github), red_run(github), github.add_run()]
    runs[-1].add_job("build (gcc-9, 17)", "cancelled")
    runs.append(red_run(github, github.add_pull()))
    for name, run in zip("ceabd", runs, strict=True):
        assert ci_verdict("save", run.url, tmp_path / name, env=github.env).returncode == 0
    (tmp_path / "damaged").mkdir()
    (tmp_path / "damaged/jobs.json").write_text("{")
    report = json_report(tmp_path / "d", "--base", tmp_path)
    [failure] = report["failures"]
    assert failure["novelty"] == "on-base" and "1 saved run" in " ".join(report["notices"])
    assert failure["history"] == {"kind": "broken", "runs": 3, "failures": 2, "since": runs[1].head_sha}
    [failure] = json_report(tmp_path / "d", "--base", tmp_path, "--history", 0)["failures"]
    assert (failure["novelty"], failure["history"]["runs"]) == ("on-base", 1)


@pytest.mark.parametrize(("output", "conclusion"), [("", "failure"), (ctest(["a"]), "success")])
def test_require_tests(github, act, output, conclusion):
    run = github.add_run(github.add_pull())
    run.add_job("test", output=output)
    act(run, require_tests="true")
    assert github.check_runs[0]["conclusion"] == conclusion


@pytest.fixture
def rerun(github, act):
    github.permissions["actions"] = "write"
    return lambda run, event="workflow_run", **inputs: act(run, event=event, **{"rerun": "auto"} | inputs)


def test_a_known_flake_and_a_lost_runner_are_rerun_once(github, rerun):
    flaky_main(github, 12)
    run = add_tests(github.add_run(github.add_pull()), NAMES[0])
    lose_runner(run)
    rerun(run)
    assert run.attempt == 2 and "Re-running 2 jobs" in github.comments[0]["body"]
    assert github.check_runs[0]["conclusion"] == "failure"
    flaky, gpu = run.jobs[-2:]
    flaky.state, flaky.started, flaky.log = "failure", True, run.jobs[0].log
    gpu.state = "success"
    assert "re-run before" in rerun(run).notices and run.attempt == 2


@pytest.mark.parametrize(
    ("change", "inputs", "words"),
    [
        (lambda github, run: None, {"rerun": "off"}, ""),
        (lambda github, run: run.add_job("build", "failure", output=compile_error()), {}, ""),
        (lambda github, run: run.add_job("build", "cancelled", output=compile_error()), {}, ""),
        (lambda github, run: run.add_job("test", "failure", output=FLAKE), {}, ""),
        (lambda github, run: run.add_job("test", "failure", log_status=410), {}, ""),
        (lambda github, run: github.push_to(run.pull), {}, "newer commit"),
        (lambda github, run: github.add_run(run.pull, status="queued"), {}, "newer commit"),
        (lambda github, run: [run.add_job(f"j{n}", "cancelled") for n in range(10)], {}, "more than 10"),
        (lambda github, run: github.permissions.update(actions="read"), {}, "`actions: write`"),
        (lambda github, run: None, {"event": None}, "`on: workflow_run`"),
    ],
    ids=[
        "off",
        "real",
        "cancelled",
        "unknown-flake",
        "unread",
        "new-commit",
        "new-run",
        "many",
        "denied",
        "inside",
    ],
)
def test_when_nothing_is_rerun(github, rerun, change, inputs, words):
    run = github.add_run(github.add_pull())
    lose_runner(run)
    change(github, run)
    assert words in rerun(run, **inputs).notices and run.attempt == 1
