import math
from array import array
from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from bot.analysis.resolve import resolve
from bot.analysis.resolve.pairing import Comparison
from bot.analysis.timing import measure
from bot.logs.runners.ctest import CTEST
from bot.model.log import CacheUse, Case, Log, LogState, Outcome, Target, TestRun
from bot.model.result import File, ParsedRun
from bot.model.run import Status, Step
from bot.model.timing import Cost, RunnerCost, Share, Timing
from tests.support import make_job, make_run, make_test_run

NOON = datetime(2026, 5, 4, 12, tzinfo=UTC)
DAY = 86_400


def ran(name, start, seconds, queued=0, **job):
    started = NOON + timedelta(seconds=start)
    return make_job(name, seconds=seconds, queued_seconds=queued, started_at=started, **job)


def timing_of(*jobs, prices=None, **run):
    return measure([Comparison(make_run(jobs, **run))], prices or {})


def timed_tests(seconds, runner="ctest"):
    return make_test_run(dict.fromkeys(seconds, Outcome.PASSED), seconds, runner)


def test_a_run_without_times_knows_nothing():
    assert timing_of(make_job("log", seconds=None)) == Timing()
    assert timing_of() == Timing()


def test_wall_time_runs_from_the_first_wait_to_the_last_end():
    first, second, third = ran("a", 10, 100, queued=10), ran("b", 30, 300, queued=30), ran("c", 110, 20)
    timing = timing_of(first, second, third)
    assert (timing.wall_seconds, timing.job_seconds, timing.queued_seconds) == (330, 420, 40)
    assert timing.peak_parallelism == 2
    assert timing.last_jobs == (second.job.id, third.job.id, first.job.id)


def test_jobs_that_never_ran_add_nothing():
    skipped = ran("b", DAY, None, queued=500, status=Status.SKIPPED, started=False)
    timing = timing_of(ran("a", 0, 61), skipped)
    assert (timing.wall_seconds, timing.job_seconds, timing.queued_seconds) == (61, 61, 0)
    assert timing.cost.billed_minutes == 2


def test_a_rerun_counts_each_execution_once_and_not_the_days_between():
    failed = ran("test", 100, 50, status=Status.FAILED)
    timing = timing_of(
        ran("build", 0, 100), ran("test", 3 * DAY, 70, queued=5, attempt=2), earlier_jobs=[failed], attempt=2
    )
    assert (timing.wall_seconds, timing.job_seconds, timing.cost.billed_minutes) == (225, 220, 5)
    assert (timing.repeated_seconds, timing.failed_seconds) == (50, 0)


def test_copies_of_different_attempts_hide_no_idle_days():
    jobs = ran("a", 0, 100, attempt=2), ran("b", DAY, 100, attempt=2), ran("c", 2 * DAY, 100, attempt=3)
    assert timing_of(*jobs).wall_seconds == 300


def test_a_wait_inside_one_attempt_is_wall_time():
    assert timing_of(ran("build", 0, 100), ran("deploy", 7200, 100)).wall_seconds == 7300


def test_jobs_cut_short_are_billed_but_left_out_of_the_axes():
    timing = timing_of(
        make_job("a", {"compiler": "gcc", "compiler_version": "12", "os": "linux"}, seconds=100),
        make_job("b", {"compiler": "clang", "compiler_version": "12", "os": "linux"}, seconds=200),
        make_job("c", {"compiler": "gcc"}, seconds=5, status=Status.CANCELLED),
        make_job("d", {"compiler": "gcc"}, seconds=7, status=Status.FAILED),
    )
    assert dict(timing.by_axis) == {
        "compiler": (Share("clang", 200, 1), Share("gcc", 100, 1)),
        "compiler_version": (Share("clang 12", 200, 1), Share("gcc 12", 100, 1)),
    }
    assert (timing.job_seconds, timing.cancelled_seconds, timing.failed_seconds) == (312, 5, 7)
    assert timing.cost.billed_minutes == 8


def test_a_page_of_run_times_has_sums_but_no_clock():
    timing = timing_of(
        make_job("a", {"std": "11"}, seconds=61, status=Status.UNKNOWN),
        make_job("b", {"std": "14"}, seconds=2, status=Status.UNKNOWN),
        make_job("never started", {"std": "14"}, seconds=1, status=Status.UNKNOWN, started=False),
    )
    assert (timing.wall_seconds, timing.queued_seconds, timing.peak_parallelism) == (None, None, None)
    assert timing.by_axis == (("std", (Share("11", 61, 1), Share("14", 2, 1))),)
    assert timing.cost == Cost(4, None, 3, False, (RunnerCost("unknown", 3, 4, None),))


def test_steps_are_summed_by_name():
    steps = Step(1, "Checkout", Status.PASSED, 2), Step(2, "Build", Status.PASSED, 50)
    timing = timing_of(
        make_job("a", steps=steps), make_job("b", steps=(*steps, Step(3, "x", Status.SKIPPED)))
    )
    assert timing.by_step == (Share("Build", 100, 2), Share("Checkout", 4, 2))


@pytest.mark.parametrize(
    ("labels", "price", "free"),
    [
        ("ubuntu-latest", 0.006, True),
        ("Ubuntu-24.04", 0.006, True),
        ("ubuntu-24.04-arm", 0.005, True),
        ("ubuntu-slim", 0.002, True),
        ("windows-2022", 0.010, True),
        ("windows-11-arm", 0.010, True),
        ("macos-15-intel", 0.062, True),
        ("macos-14-large", 0.077, False),
        ("macos-latest-xlarge", 0.102, False),
        ("ubuntu-latest-16-cores", None, False),
        ("self-hosted ubuntu-latest", None, False),
    ],
)
def test_list_prices(labels, price, free):
    cost = timing_of(make_job("a", seconds=541, labels=tuple(labels.split())), private=False).cost
    assert cost.usd == (price and pytest.approx(price * 10))
    assert (cost.free, cost.unpriced_jobs) == (free, price is None)


@pytest.mark.parametrize("private", [True, None])
def test_only_a_repository_known_to_be_public_is_free(private):
    assert not timing_of(make_job("a", labels=("ubuntu-latest",)), private=private).cost.free


def test_the_users_prices_come_first_and_match_any_label():
    labels = ("ubuntu-latest",), ("self-hosted", "A100"), ("spare",), ("other",)
    prices = {"a100": 2.0, "self-hosted": 0.5, "ubuntu-latest": 1.0, "spare": 0.0}
    cost = timing_of(*(make_job("a", labels=each) for each in labels), prices=prices).cost
    assert (cost.usd, cost.unpriced_jobs) == (3.0, 1)


def test_cache_use_is_summed():
    jobs = (make_job("a", log=Log(LogState.READ, cache=CacheUse("ccache", n, 1))) for n in (3, 5))
    assert timing_of(*jobs).cache == CacheUse("ccache", 8, 2)


def test_tests_are_summed_whatever_their_order_and_gaps():
    timing = timing_of(
        make_job("a", test_runs=[timed_tests({"Sort.Big": 4, "Sort.Small": 1, "Scan.Any": math.nan})]),
        make_job("b", test_runs=[timed_tests({"Sort.Big": 5, "Sort.Small": 1, "Scan.Any": 3})]),
        make_job("c", test_runs=[timed_tests({"plain": 0.5, "Sort.Big": 6, "Never.Timed": math.nan})]),
    )
    assert timing.slowest_tests == (
        Share("Sort.Big", 15, 3),
        Share("Scan.Any", 3, 1),
        Share("Sort.Small", 2, 2),
        Share("plain", 0.5, 1),
    )
    assert timing.slowest_suites == (Share("Sort", 17, 5), Share("Scan", 3, 1))
    assert timing.test_seconds == 20.5


def test_a_repeated_test_adds_up_and_the_runners_total_wins():
    run = TestRun(CTEST, ("a", "a"), bytes(2), array("f", [1, 2]), total_seconds=2.25)
    timing = timing_of(make_job("a", test_runs=[run]))
    assert (timing.slowest_tests, timing.test_seconds) == ((Share("a", 3, 2),), 2.25)


def test_shards_are_set_against_their_mean():
    shards = (1, 1.0), (2, 2.0), (2, 3.0), (3, None)
    cases = tuple(
        Case(f"Suite.Case{i}", Outcome.PASSED, time, shard) for i, (shard, time) in enumerate(shards)
    )
    log = Log(LogState.READ, targets=(Target("//a:test", Outcome.PASSED, cases=cases),))
    timing = timing_of(make_job("a", log=log))
    (sharding,) = timing.shardings
    assert (sharding.seconds, sharding.mean_seconds) == (((2, 5.0), (1, 1.0)), 3.0)
    assert timing.slowest_tests[0] == Share("Suite.Case2", 3, 1)


def test_an_xml_report_that_repeats_a_log_adds_no_time():
    printed = timed_tests({"io.py::read": 2})
    repeat, other = (replace(timed_tests({name: 2}), from_xml=True) for name in ("io.read", "io.write"))
    own, loose = (Log(LogState.READ, test_runs=runs) for runs in ((repeat,), (repeat, other)))
    job = make_job("a", test_runs=[printed])
    run = make_run([job, make_job("b")]).run
    parsed = ParsedRun(run, {job.job.id: job.log}, (File("own.xml", own, job.job.id), File("x.xml", loose)))
    timing = measure([Comparison(resolve(parsed))], {})
    assert timing.slowest_tests == (Share("io.py::read", 2, 1), Share("io.write", 2, 1))


@pytest.mark.parametrize(
    ("here", "on_base", "compared_with"),
    [
        (Status.PASSED, Status.PASSED, 300),
        (Status.FAILED, Status.FAILED, 300),
        (Status.FAILED, Status.PASSED, None),
        (Status.PASSED, Status.FAILED, None),
        (Status.SKIPPED, Status.PASSED, 100),
    ],
)
def test_wall_time_is_compared_only_where_the_jobs_ended_alike(here, on_base, compared_with):
    head = make_run([ran("a", 0, 100), ran("b", 0, 5, status=here)])
    base = make_run([ran("a", 0, 100), ran("b", 0, 300, status=on_base)])
    assert measure([Comparison(head, (base,))], {}).base_wall_seconds == compared_with
