import pytest
from msgspec.structs import replace

from bot.logs.scanner import scan
from bot.model.diagnosis import SkippedSuite
from bot.model.log import Counts, LogState, Outcome
from bot.model.run import Status
from tests.diagnosis.cases import diagnose_jobs
from tests.support import SHARED, make_job, make_test_run, needs_shared

PASSED, FAILED, SKIPPED, _ = Outcome


def job(outcomes, name="gcc", **fields):
    return make_job(name, test_runs=[make_test_run(outcomes)], **fields)


@needs_shared
def test_the_sample_ctest_log_has_two_suites_that_ran_nothing():
    log = scan([(SHARED / "samples/ctest-1879-one-line.txt").read_bytes()])
    assert diagnose_jobs([make_job("mkl", log=log)]).gaps.skipped_suites == (
        SkippedSuite("ComputeTests_real_real_out_of_place_REAL", 240),
        SkippedSuite("ComputeTests_real_real_in_place_REAL", 200),
    )


def test_a_suite_is_skipped_when_nothing_of_it_ran_in_any_job():
    tests = {"A/Gpu.x/0": SKIPPED, "B/Gpu.x/0": SKIPPED, "Io.x": SKIPPED, "Net.x": SKIPPED, "plain": SKIPPED}
    head = [job(tests), job(tests | {"Io.y": PASSED}, "clang")]
    gaps = diagnose_jobs(head, [job({"Net.x": SKIPPED})]).gaps
    assert gaps.skipped_suites == (SkippedSuite("Gpu", 2), SkippedSuite("Net", 1, on_base=True))


def test_a_runner_that_does_not_name_its_passes_proves_no_suite_skipped():
    quiet = replace(make_test_run({"Gpu.x": SKIPPED}), unnamed=Counts(passed=9))
    assert diagnose_jobs([make_job("gcc", test_runs=[quiet])]).gaps.skipped_suites == ()


def test_tests_newly_skipped_or_gone_are_named_once():
    before = {"kept": PASSED, "muted": PASSED, "idle": SKIPPED, "removed": PASSED}
    now = {"kept": PASSED, "muted": SKIPPED, "idle": SKIPPED, "added": SKIPPED}
    gaps = diagnose_jobs([job(now), job(now, "clang")], [job(before), job(before, "clang")]).gaps
    assert (gaps.newly_skipped_tests, gaps.gone_tests) == (("muted",), ("removed",))


@pytest.mark.parametrize(
    "head",
    [
        [job({"a": PASSED}, state=LogState.PARTIAL)],
        [job({"a": FAILED}, status=Status.FAILED)],
        [job({"a": PASSED}, status=Status.CANCELLED)],
        [job({"a": PASSED}, "renamed")],
        [job({"a": PASSED}), job({"b": PASSED}, "new shard")],
        [make_job("gcc", test_runs=[replace(make_test_run({}), unnamed=Counts(passed=2))])],
    ],
)
def test_a_test_that_may_still_exist_is_not_gone(head):
    assert diagnose_jobs(head, [job({"a": PASSED, "b": PASSED})]).gaps.gone_tests == ()


def test_a_test_that_changes_shard_is_not_gone():
    head, base = ([job({x: PASSED}, "1"), job({y: PASSED}, "2")] for x, y in ("ab", "ba"))
    assert diagnose_jobs(head, base).gaps.gone_tests == ()


def test_jobs_that_tested_nothing_are_listed():
    empty, was_empty = job({}, "empty"), job({}, "was empty")
    skipped = make_job("gpu", status=Status.SKIPPED, started=False, state=LogState.NONE)
    queued = make_job("queued", status=Status.RUNNING, started=False, state=LogState.NONE)
    unread = make_job("unread", state=LogState.UNREAD)
    head = [empty, was_empty, skipped, queued, unread, make_job("build")]
    gaps = diagnose_jobs(head, [job({"a": PASSED}, "empty"), was_empty, skipped]).gaps
    assert gaps.empty_jobs == (empty.job.id, was_empty.job.id)
    assert gaps.never_started_jobs == (skipped.job.id,)
    assert gaps.jobs_also_on_base == {was_empty.job.id, skipped.job.id}
    assert gaps.unread_jobs == (unread.job.id,)
