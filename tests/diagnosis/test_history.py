"""What main's earlier runs show of an error, and what that does to its novelty."""

import pytest
from msgspec.structs import replace

from bot.analysis.diagnose import diagnose
from bot.analysis.resolve.pairing import Comparison
from bot.logs.progress import with_built_objects
from bot.logs.scanner import scan
from bot.model.log import Category, Finding, LogState, Outcome
from bot.model.run import Status
from tests.diagnosis.cases import bare_failure, compile_error, failed_test, grid
from tests.support import make_job, make_run, make_test_run

FLAKE = failed_test()
REGRESSION = failed_test(message="The order is not stable", line=55)
STATUSES = {"F": Status.FAILED, "c": Status.CANCELLED}


def job(name, state, error):
    """`F` has the error, `.` passes, `c` was cancelled and `r` passed on a retry."""
    outcome = {"F": Outcome.FAILED, ".": Outcome.PASSED, "r": Outcome.FLAKY}.get(state)
    runs = [make_test_run({"Sort.Stable": outcome})] if outcome is not None and error.test else []
    return make_job(
        name, findings=[error] * (state in "Fr"), test_runs=runs, status=STATUSES.get(state, Status.PASSED)
    )


def run(states, error, commit=None):
    """One letter for each job. `-` is a run that passed and whose jobs were not listed."""
    if states == "-":
        return make_run([], status=Status.PASSED, head_sha=commit)
    return make_run([job(f"job {n}", state, error) for n, state in enumerate(states)], head_sha=commit)


def judge(main, now, error=FLAKE, on_main=None):
    """`main` is its runs, oldest first, whose commits are `c0`, `c1` and so on."""
    earlier = [run(states, on_main or error, f"c{n}") for n, states in enumerate(main.split())]
    return diagnose([Comparison(run(now, error), tuple(reversed(earlier)))], None)


@pytest.mark.parametrize(
    ("main", "now", "novelty", "kind", "failures", "since"),
    [
        ("- - ..", "F.", "new", None, 0, None),
        ("F. - .F ..", "F.", "unknown", "flaky", 2, None),
        ("F. .F ..", "F.", "unknown", "flaky", 2, None),
        ("r. .r", "F.", "unknown", "flaky", 2, None),
        ("F. - F. - F.", "F.", "unknown", "flaky", 3, None),
        ("F. - ..", "F.", "unknown", None, 1, None),
        ("FF FF - ..", "FF", "new", None, 2, None),
        ("Fc cF ..", "FF", "unknown", None, 2, None),
        ("F. cF ..", "F.", "unknown", "flaky", 2, None),
        ("- FF FF FF", "FF", "on-base", "broken", 3, "c1"),
        (".. Fc cF Fc", "cF", "on-base", "broken", 3, "c1"),
        ("Fc", "cF", "on-base", None, 1, None),
        ("Fc", ".F", "unknown", None, 1, None),
        (".. cc FF", "FF", "on-base", None, 1, None),
        ("FF FF", "FF", "on-base", None, 2, None),
        (".. F. F.", "FF", "new", None, 2, None),
        ("F.. - F.. - .F. .F.", "..F", "unknown", "flaky", 4, None),
        ("F.. - F.. - .F. .F.", ".F.", "unknown", None, 4, None),
    ],
)
def test_a_test_is_new_old_or_a_known_flake_by_mains_runs(main, now, novelty, kind, failures, since):
    (failure,) = judge(main, now).failures
    history = failure.history
    assert (failure.novelty, history.kind, history.failures, history.since) == (
        novelty,
        kind,
        failures,
        since,
    )
    assert history.runs == len(main.split())


def test_a_known_flake_is_never_excused_though_the_base_has_it():
    assert not judge("F. - F. - F.", "F.").excused_jobs


def test_an_error_that_the_base_has_only_in_another_job_is_old_but_not_excused():
    diagnosis = judge("Fc", "cF", compile_error())
    assert (diagnosis.failures[0].novelty, diagnosis.excused_jobs) == ("on-base", frozenset())


def test_a_regression_inside_a_flaky_test_is_new():
    (failure,) = judge("F. - .F ..", "FF", REGRESSION, on_main=FLAKE).failures
    assert (failure.novelty, failure.history.kind) == ("new", None)


def test_a_flake_whose_values_differ_every_time_is_one_flake():
    errors = [replace(FLAKE, message=f"Took {n} ms") for n in (101, 130, 170)]
    earlier = (run("..", FLAKE), run("F.", errors[0]), run("..", FLAKE), run(".F", errors[1]))
    (failure,) = diagnose([Comparison(run("F.", errors[2]), earlier)], None).failures
    assert (failure.novelty, failure.history.kind) == ("unknown", "flaky")


def test_a_compile_error_that_main_fixed_and_the_change_brings_back_is_new():
    assert judge("F. ..", "F.", compile_error()).failures[0].novelty == "new"


@pytest.mark.parametrize(
    ("main", "fixed"),
    [
        ("- FF", True),
        ("- F. F. F.", True),
        ("- Fc Fc", True),
        ("- F. F.", False),
        ("- F.", False),
        ("- Fc", False),
        ("FF - .F - FF", False),
        ("- Fc cF Fc", True),
    ],
)
def test_a_test_is_fixed_only_if_it_was_no_flake(main, fixed):
    assert bool(judge(main, "..").fixed) is fixed


@pytest.mark.parametrize(("base", "fixed"), [("FF....", True), ("F....F", False), ("F.F.FF", True)])
def test_a_test_that_one_run_failed_in_a_few_scattered_jobs_is_not_fixed(base, fixed):
    matrix = grid("gcc12 gcc13 clang16", std="17 20")
    before, now = (
        make_run([replace(job, axes=axes) for job, axes in zip(run(states, FLAKE).jobs, matrix, strict=True)])
        for states in (base, "......")
    )
    assert bool(diagnose([Comparison(now, (before,))], None).fixed) is fixed


@pytest.mark.parametrize("runs", [[], [make_test_run({})]], ids=["no runner", "no tests"])
def test_a_test_is_not_fixed_by_a_job_that_ran_no_tests(runs):
    head = make_run([make_job(f"job {n}", test_runs=runs) for n in range(2)])
    assert not diagnose([Comparison(head, (run("FF", FLAKE),))], None).fixed


def test_a_flake_that_now_fails_every_job_is_no_longer_a_known_flake():
    main = "F..... - .F.... ......"
    assert judge(main, "..F...").failures[0].history.kind == "flaky"
    assert judge(main, "FFFFFF").failures[0].history.kind is None


def test_a_bare_status_is_a_known_flake_only_in_as_few_jobs_as_before():
    main, bare = "F... - .F.. ....", bare_failure("Sort.Stable")
    assert judge(main, "..F.", bare).failures[0].history.kind == "flaky"
    assert judge(main, "..FF", bare).failures[0].history.kind is None
    assert judge(main, "..FF").failures[0].history.kind == "flaky"


def test_failed_jobs_whose_logs_were_not_read_may_have_had_the_flake_too():
    unread = [make_job(f"job {n}", status=Status.FAILED, state=LogState.UNREAD) for n in range(1, 4)]
    earlier = (
        run("......", FLAKE),
        run(".F....", FLAKE),
        run("-", FLAKE),
        make_run([job("job 0", "F", FLAKE), *unread]),
    )
    assert diagnose([Comparison(run("FFFFF.", FLAKE), earlier)], None).failures[0].history.kind == "flaky"


@pytest.mark.parametrize(("message", "kind"), [("Took 170 ms of 100", "flaky"), ("Took 170 ms of 50", None)])
def test_a_flake_whose_values_vary_is_known_after_its_line_moved(message, kind):
    first, second = (replace(FLAKE, message=f"Took {n} ms of 100") for n in (101, 130))
    earlier = (run("..", FLAKE), run("F.", first), run("..", FLAKE), run(".F", second))
    now = run("F.", replace(FLAKE, message=message, line=FLAKE.line + 3))
    assert diagnose([Comparison(now, earlier)], None).failures[0].history.kind == kind


@pytest.mark.parametrize(
    ("checked", "novelty", "kind"), [("took", "unknown", "flaky"), ("size", "new", None)]
)
def test_another_assertion_with_the_same_message_is_not_the_flake(checked, novelty, kind):
    def error(name, value, line):
        excerpt = f">       assert {name} == 7\nE       assert {value} == 7"
        return failed_test(message=f"assert {value} == 7", line=line, excerpt=excerpt)

    earlier = (
        run("..", FLAKE),
        run("F.", error("took", 8, 30)),
        run("-", FLAKE),
        run(".F", error("took", 9, 30)),
    )
    (failure,) = diagnose([Comparison(run("F.", error(checked, 12, 34)), earlier)], None).failures
    assert (failure.novelty, failure.history.kind) == (novelty, kind)


def test_another_compilers_wording_on_main_is_the_same_error():
    gcc = compile_error("‘grow’ was not declared in this scope")
    (failure,) = judge(".. Fc Fc", "cF", compile_error("use of undeclared identifier 'grow'"), gcc).failures
    assert (failure.novelty, failure.history.since) == ("on-base", "c1")
    (failure,) = judge(".. Fc Fc", "cF", compile_error("use of undeclared identifier 'trim'"), gcc).failures
    assert (failure.novelty, failure.history.failures) == ("unknown", 0)


def test_a_failed_download_is_neither_new_nor_fixed():
    missing = Finding(Category.OTHER, "curl: (22) The requested URL returned error: 404")
    assert judge("..", "FF", missing).failures[0].novelty == "unknown"
    assert not judge("- FF FF", "..", missing).fixed


def test_an_address_in_a_tests_name_is_not_part_of_it():
    before, now = (failed_test(f"Sort.Stable/{address}") for address in ("0x55d0c0a4b2a0", "0x5633aa10f2c0"))
    assert judge("FF", "FF", now, before).failures[0].novelty == "on-base"


VIEW = "lib/CMakeFiles/w.dir/view.cpp.o"
BEGUN = f"[ 11%] Building CXX object {VIEW}\n"
GAVE_UP = "gmake[1]: *** [CMakeFiles/Makefile2:126: lib/CMakeFiles/w.dir/all] "


def stopped_base(printed):
    text = printed.encode()
    log = with_built_objects(scan, [text[:20], text[20:60], text[60:]])
    return make_run([make_job("job 0", status=Status.CANCELLED, log=replace(log, findings=()))])


@pytest.mark.parametrize(
    ("printed", "novelty"),
    [
        ("[1/9] Building CXX object view.o\n[2/9] Building CXX object other.o\n", "new"),
        ("[1/9] Building CXX object other.o\n", "unknown"),
        ("[1/9] Building CXX object view.o\nFAILED: view.o \n", "unknown"),
        ("[1/9] Building CXX object view.o\x1b[K\n", "unknown"),
        (BEGUN, "unknown"),
        (f"{BEGUN}[ 33%] Built target w\n", "new"),
        (f"{BEGUN}[ 33%] Built target other\n", "unknown"),
        (f"{BEGUN}{GAVE_UP}Error 2\n", "new"),
        (f"[ 11%] \x1b[32mBuilding CXX object {VIEW}\x1b[0m\n{GAVE_UP}Error 2\n", "new"),
        (f"{BEGUN}{GAVE_UP}Interrupt\n", "unknown"),
        (
            f"{BEGUN}gmake[2]: *** [lib/CMakeFiles/w.dir/build.make:76: {VIEW}] Error 1\n{GAVE_UP}Error 2\n",
            "unknown",
        ),
    ],
)
def test_a_stopped_build_got_past_the_objects_that_it_finished(printed, novelty):
    head = run("F", compile_error(target=VIEW))
    base = stopped_base(printed.replace("view.o", VIEW))
    assert diagnose([Comparison(head, (base,))], None).failures[0].novelty == novelty


def test_a_test_that_a_cancelled_job_failed_without_saying_why_is_fixed_once():
    stopped = job("job 2", "F", bare_failure("Sort.Stable"))
    stopped = replace(stopped, job=replace(stopped.job, status=Status.CANCELLED))
    base = make_run([*run("FF", FLAKE).jobs, stopped])
    assert [fix.finding for fix in diagnose([Comparison(run("...", FLAKE), (base,))], None).fixed] == [FLAKE]
