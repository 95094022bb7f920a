import pytest
from msgspec.structs import replace

from bot.model.diagnosis import Novelty
from bot.model.log import Category, Counts, Finding, Log, LogState, Outcome
from bot.model.run import Status, Step
from tests.diagnosis.cases import bare_failure, compile_error, diagnose_jobs, failed_test
from tests.support import make_job, make_test_run

NEW, ON_BASE, FLAKY, UNKNOWN = Novelty
ERROR = compile_error()
TEST = failed_test()
LOST = Finding(Category.INFRA, "The runner lost communication with the server")
TIMEOUT = Finding(Category.TIMEOUT, "The job has exceeded the maximum execution time of 1h0m0s")


def red(*findings, name="gcc", **job):
    return make_job(name, findings=findings, status=Status.FAILED, **job)


def green(name="gcc", **job):
    return make_job(name, **job)


def ran(outcome, test="Sort.Stable"):
    return [make_test_run({test: outcome})]


def compared(values):
    return failed_test(
        message="Expected equality of these values:", excerpt=f"  size\n    Which is: {values}"
    )


def at_code(code, line):
    return compile_error("expected ';'", line=line, excerpt=f"error: expected ';'\n   {line} | {code}")


def failing_in(*steps):
    return {"steps": tuple(Step(n, name, Status.FAILED) for n, name in enumerate(steps))}


# The head's jobs, the base's jobs, and the novelty of the first failure.
TEMPTATIONS = {
    "the base was green": ([red(ERROR)], [green()], NEW),
    "it spread to a green job": ([red(ERROR), red(ERROR, name="clang")], [red(ERROR), green("clang")], NEW),
    "it moved to another job": ([green(), red(ERROR, name="clang")], [red(ERROR), green("clang")], NEW),
    "a new error joins an old one": ([red(ERROR, compile_error("no 'x'", line=13))], [red(ERROR)], NEW),
    "another error at the line": ([red(compile_error("'byte' is not a member of 'std'"))], [red(ERROR)], NEW),
    "the message in another file": ([red(compile_error(file="src/io.h"))], [red(ERROR)], UNKNOWN),
    "a namesake file elsewhere": ([red(compile_error(file="lib/src/view.h"))], [red(ERROR)], UNKNOWN),
    "the error a second time": ([red(ERROR, compile_error(line=80))], [red(ERROR)], NEW),
    "other template arguments": (
        [red(compile_error("bad 'A<int>'"))],
        [red(compile_error("bad 'A<char>'"))],
        NEW,
    ),
    "the message at other code": ([red(at_code("int b", 70))], [red(at_code("int a", 12))], UNKNOWN),
    "the assertion in another test": (
        [red(failed_test("Sort.Fast"))],
        [red(TEST, test_runs=ran(Outcome.PASSED, "Sort.Fast"))],
        NEW,
    ),
    "a test that the base may not have reached": ([red(failed_test("Sort.Fast"))], [red(TEST)], UNKNOWN),
    "a case beside the base's": (
        [red(failed_test(case="A.x"), failed_test(case="A.y", line=3))],
        [red(failed_test(case="A.y"))],
        NEW,
    ),
    "the base skipped the test": ([red(TEST)], [green(test_runs=ran(Outcome.SKIPPED))], UNKNOWN),
    "the base found no tests": ([red(TEST)], [green(test_runs=[make_test_run({})])], UNKNOWN),
    "a test that the change adds": ([red(TEST)], [green(test_runs=ran(Outcome.PASSED, "Other"))], NEW),
    "a missing header hid it": (
        [red(ERROR)],
        [red(compile_error("io.h: No such file or directory", line=2))],
        UNKNOWN,
    ),
    "another case of the test": (
        [red(failed_test("A/S.T/1"))],
        [red(failed_test("A/S.T/0"), test_runs=ran(Outcome.PASSED, "A/S.T/1"))],
        NEW,
    ),
    "another case inside the test": ([red(failed_test(case="A.x"))], [red(failed_test(case="A.y"))], UNKNOWN),
    "other values": ([red(failed_test(message="Expected 1, got 3"))], [red(TEST)], UNKNOWN),
    "other hexadecimal values": (
        [red(failed_test(message="0x1f"))],
        [red(failed_test(message="0x2f"))],
        UNKNOWN,
    ),
    "other values below the message": ([red(compared(3))], [red(compared(4))], UNKNOWN),
    "the test now crashes": ([red(bare_failure("Sort.Stable", "SegFault"))], [red(TEST)], UNKNOWN),
    "only a status on both": ([red(bare_failure("sort"))], [red(bare_failure("sort"))], UNKNOWN),
    "the test passed in a red job": (
        [red(bare_failure("Sort.Stable"))],
        [red(LOST, test_runs=ran(Outcome.PASSED))],
        NEW,
    ),
    "the test failed in a green job": (
        [red(TEST)],
        [green(log=Log(LogState.READ, test_runs=tuple(ran(Outcome.FAILED)), findings=(TEST,)))],
        UNKNOWN,
    ),
    "only an exit code on both": ([red()], [red()], UNKNOWN),
    "both ran out of time": ([red(TIMEOUT)], [red(TIMEOUT)], UNKNOWN),
    "both lost their runner": ([red(LOST)], [red(LOST)], UNKNOWN),
    "the base lost its runner": ([red(ERROR)], [red(LOST)], UNKNOWN),
    "the base never got to its tests": ([red(TEST)], [red(ERROR)], UNKNOWN),
    "the base lacks the job": ([red(ERROR)], [red(ERROR, name="clang")], UNKNOWN),
    "the base lacks one of the jobs": ([red(ERROR), red(ERROR, name="clang")], [red(ERROR)], UNKNOWN),
    "the base was cancelled": ([red(ERROR)], [green(status=Status.CANCELLED)], UNKNOWN),
    "the base's log is unread": ([red(ERROR)], [red(state=LogState.UNREAD)], UNKNOWN),
    "the base's log is partial": ([red(ERROR)], [red(ERROR, state=LogState.PARTIAL)], UNKNOWN),
    "the head repeats the name": ([red(ERROR), green()], [red(ERROR)], UNKNOWN),
    "the base repeats the name": ([red(ERROR)], [red(ERROR), green()], UNKNOWN),
    "there is no base": ([red(ERROR)], None, UNKNOWN),
    "it passed in another job": ([red(TEST), green("clang", test_runs=ran(Outcome.PASSED))], None, UNKNOWN),
    "it passed in another build of the job": (
        [red(TEST, test_runs=ran(Outcome.FAILED) + ran(Outcome.PASSED))],
        None,
        UNKNOWN,
    ),
    "it was flaky in another job": ([red(TEST), green("clang", test_runs=ran(Outcome.FLAKY))], None, UNKNOWN),
    "it was flaky on the base": ([red(TEST)], [green(test_runs=ran(Outcome.FLAKY))], NEW),
    "a flaky test in a job that is red anyway": ([red(TEST, test_runs=ran(Outcome.FLAKY))], None, UNKNOWN),
}


@pytest.mark.parametrize(("head", "base", "novelty"), TEMPTATIONS.values(), ids=TEMPTATIONS)
def test_no_false_excuse(head, base, novelty):
    diagnosis = diagnose_jobs(head, base)
    assert (diagnosis.failures[0].novelty, diagnosis.failures[0].blocking) == (novelty, True)
    assert {job.job.id for job in head if job.findings} - diagnosis.excused_jobs


@pytest.mark.parametrize(
    ("now", "before"),
    [
        (compile_error(line=40), ERROR),
        (compile_error(file="/home/ci/repo/src/view.h"), ERROR),
        (at_code("int a", 70), at_code("int a", 12)),
        (compared(3), compared(3)),
        (
            failed_test(message="==71==use-after-free at 0x6020000000f4 in sort.cpp:31"),
            failed_test(message="==9==use-after-free at 0x603000000010 in sort.cpp:30"),
        ),
    ],
)
def test_the_same_error_in_the_same_job_is_on_the_base(now, before):
    job = red(now)
    diagnosis = diagnose_jobs([job], [red(before, url="https://example.com/job/1")])
    (failure,) = diagnosis.failures
    assert (failure.novelty, failure.base_job_url) == (ON_BASE, "https://example.com/job/1")
    assert diagnosis.excused_jobs == {job.job.id}


@pytest.mark.parametrize(
    "job",
    [
        red(TEST, state=LogState.PARTIAL),
        red(TEST, log=Log(LogState.READ, findings_cut=True)),
        red(TEST, **failing_in("Test", "Package")),
        red(TEST, test_runs=ran(Outcome.FAILED, "Other.Test")),
        red(TEST, test_runs=[replace(ran(Outcome.FAILED)[0], finished=False)]),
        red(TEST, test_runs=[replace(ran(Outcome.FAILED)[0], unnamed=Counts(failed=1))]),
    ],
)
def test_an_old_error_excuses_no_job_that_may_hide_another(job):
    diagnosis = diagnose_jobs([job], [red(TEST, **failing_in("Test"))])
    assert (diagnosis.failures[0].novelty, diagnosis.excused_jobs) == (ON_BASE, frozenset())


def test_a_gate_is_excused_only_with_every_other_failure():
    old, gate = red(ERROR), red(name="CI", seconds=2, log=Log(LogState.READ, findings_cut=True))
    assert diagnose_jobs([old, gate], [red(ERROR)]).excused_jobs == {old.job.id, gate.job.id}
    assert diagnose_jobs([old, gate, red(TEST, name="clang")], [red(ERROR)]).excused_jobs == {old.job.id}
    assert diagnose_jobs([old, gate], [red(ERROR)], unlisted_jobs=1).excused_jobs == {old.job.id}


@pytest.mark.parametrize(
    ("later", "novelties"),
    [
        ([green(test_runs=ran(Outcome.PASSED))], [FLAKY]),
        ([green(state=LogState.UNREAD)], [FLAKY]),
        ([red(ERROR, test_runs=ran(Outcome.PASSED))], [FLAKY]),
        ([green(test_runs=ran(Outcome.SKIPPED))], [UNKNOWN]),
        ([green(), green()], [UNKNOWN]),
        ([green(status=Status.CANCELLED)], []),
        ([red(TEST)], []),
        ([green("clang")], []),
    ],
)
def test_an_earlier_failure_is_flaky_only_if_the_rerun_passed_it(later, novelties):
    earlier = red(TEST)
    found = [f for f in diagnose_jobs(later, earlier=[earlier]).failures if earlier.job.id in f.jobs]
    assert [(failure.novelty, failure.blocking) for failure in found] == [(n, False) for n in novelties]


def test_a_gate_of_an_earlier_attempt_is_not_flaky():
    diagnosis = diagnose_jobs([green(), green("CI")], earlier=[red(LOST), red(name="CI", seconds=2)])
    assert [failure.finding for failure in diagnosis.failures] == [LOST]


def test_failures_that_the_verdict_does_not_rest_on_are_told_but_do_not_block():
    probe = compile_error(file="probe.c")
    jobs = [
        green("retried", test_runs=ran(Outcome.FLAKY, "Net.Ping")),
        green(
            "ignored", log=Log(LogState.READ, test_runs=tuple(ran(Outcome.FAILED)), findings=(probe, TEST))
        ),
        red(ERROR, name="nightly", allowed_to_fail=True),
    ]
    assert {(str(f.title), f.novelty, f.blocking) for f in diagnose_jobs(jobs).failures} == {
        ("Test Net.Ping fails", FLAKY, False),
        ("Test Sort.Stable fails", UNKNOWN, False),
        ("Compile error in src/view.h:12", UNKNOWN, False),
    }


@pytest.mark.parametrize(
    ("head", "before", "fixed"),
    [
        ([green()], ERROR, True),
        ([red(failed_test("Other", line=3), test_runs=ran(Outcome.PASSED))], TEST, True),
        ([green(test_runs=ran(Outcome.SKIPPED))], TEST, False),
        ([green()], LOST, False),
        ([green(status=Status.CANCELLED)], ERROR, False),
        ([green("clang")], ERROR, False),
        ([red(compile_error(file="src/earlier.h"))], ERROR, False),
        ([green(), red(ERROR, name="clang")], ERROR, False),
        ([green(), red(compile_error(line=40), name="clang")], ERROR, False),
    ],
)
def test_fixed_needs_a_pass(head, before, fixed):
    assert [failure.finding for failure in diagnose_jobs(head, [red(before)]).fixed] == [before] * fixed
