import itertools
import random

import pytest

from bot.analysis.resolve.pairing import Comparison
from bot.analysis.timing import measure
from bot.analysis.timing.slower_jobs import is_slowdown_suspected
from bot.model.log import CacheUse, Log, LogState, Outcome
from bot.model.run import Status
from tests.support import make_job, make_run, make_test_run

COMPILERS = [("gcc", v) for v in range(6, 13)] + [("clang", v) for v in range(9, 15)]
BUILDS = [
    {"project": project, "compiler": compiler, "compiler_version": str(version), "std": std}
    for project, (compiler, version), std in itertools.product("abcde", COMPILERS, ("11", "14", "17", "20"))
][:230]
REGIONS = {
    "small": lambda axes: axes["compiler"] == "clang" and axes["std"] == "20",
    "a third": lambda axes: axes["compiler"] == "gcc" and axes["std"] != "11",
    "half": lambda axes: axes["std"] in ("17", "20"),
    "most": lambda axes: axes["std"] != "11",
    "nearly all": lambda axes: axes["compiler_version"] != "6",
    "all": lambda axes: True,
}


def builds(seed, factor=lambda axes: 1, noise=0.1):
    rng = random.Random(seed)
    times = (
        (300 + 7 * i) * factor(axes) * rng.uniform(1 - noise, 1 + noise) for i, axes in enumerate(BUILDS)
    )
    return [make_job(str(axes), axes, seconds=round(time)) for axes, time in zip(BUILDS, times, strict=True)]


def compare(head, *earlier):
    return measure([Comparison(make_run(head), tuple(map(make_run, earlier)))], {})


def ids(slowdown):
    return {slower.job for slower in slowdown.jobs}


@pytest.mark.parametrize("region", REGIONS)
@pytest.mark.parametrize("seed", range(5))
def test_exactly_the_region_that_is_twice_as_slow_is_reported(region, seed):
    inside = REGIONS[region]
    head = builds(seed, lambda axes: 2 if inside(axes) else 1)
    (slowdown,) = compare(head, builds(seed + 100)).slowdowns
    assert ids(slowdown) == {result.job.id for result in head if inside(result.axes)}
    assert slowdown.ratio == pytest.approx(2, rel=0.05)
    assert slowdown.condition.exact


def test_a_milder_slowdown_is_completed_by_its_condition():
    head = builds(1, lambda axes: 1.5 if REGIONS["small"](axes) else 1)
    (slowdown,) = compare(head, builds(2)).slowdowns
    assert ids(slowdown) == {result.job.id for result in head if REGIONS["small"](result.axes)}
    assert slowdown.condition.text == "clang with C++20"


@pytest.mark.parametrize("noise", [0, 0.1, 0.3])
@pytest.mark.parametrize("seed", range(5))
def test_noise_alone_reports_nothing(noise, seed):
    assert compare(builds(seed, noise=noise), builds(seed + 100, noise=noise)).slowdowns == ()


@pytest.mark.parametrize("region", REGIONS)
def test_jobs_that_stay_the_same_are_not_slower_when_others_get_faster(region):
    assert compare(builds(1, lambda axes: 0.4 if REGIONS[region](axes) else 1), builds(2)).slowdowns == ()


def test_regions_of_different_ratios_are_told_apart():
    head = builds(1, lambda axes: {"a": 2, "b": 6}.get(axes["project"], 1) if axes["std"] == "20" else 1)
    assert [round(slowdown.ratio) for slowdown in compare(head, builds(2)).slowdowns] == [6, 2]


def noisy(rng, size, noise, cold, slowed=0):
    """A cold cache makes a build threefold now and then. The first `slowed` take twice as long."""
    return [
        make_job(str(axes), axes, seconds=seconds * (2 if index < slowed else 1))
        for index, axes in enumerate(BUILDS[:size])
        for seconds in [600 * rng.lognormvariate(0, noise) * (3 if rng.random() < cold else 1)]
    ]


@pytest.mark.parametrize(("history", "fewest_told"), [(1, 112), (12, 135)])
def test_noise_and_cold_caches_are_seldom_called_slower_and_a_real_slowdown_mostly_is(history, fewest_told):
    false = told = 0
    for seed in range(150):
        rng = random.Random(seed)
        habits = rng.choice([8, 12, 24, 52]), rng.choice([0.1, 0.2, 0.35]), rng.choice([0, 0.03, 0.1])
        main = [noisy(rng, *habits) for _ in range(history)]
        false += bool(compare(noisy(rng, *habits), *main).slowdowns)
        told += bool(compare(noisy(rng, *habits, slowed=rng.choice([8, 12, 28])), *main).slowdowns)
    assert false <= 3 and told >= fewest_told


def lasting(seconds, size=6, **job):
    return [make_job(f"job {number}", seconds=seconds, **job) for number in range(size)]


@pytest.mark.parametrize("status", [Status.CANCELLED, Status.FAILED, Status.RUNNING])
def test_jobs_cut_short_are_not_compared(status):
    assert not compare(lasting(600), lasting(60, status=status)).slowdowns
    assert not compare(lasting(600, status=status), lasting(60)).slowdowns


@pytest.mark.parametrize(
    ("seconds", "base", "slower"), [(600, 300, 1), (400, 300, 0), (12, 4, 0), (60, 0, 1)]
)
def test_a_slowdown_needs_a_clear_change(seconds, base, slower):
    assert len(compare(lasting(seconds), lasting(base)).slowdowns) == slower


def test_one_or_two_jobs_may_have_had_a_cold_cache():
    assert not compare(lasting(900, 2), lasting(300, 2)).slowdowns
    assert not compare(builds(1, lambda axes: 3 if axes in BUILDS[17:19] else 1), builds(2)).slowdowns


def test_jobs_that_share_a_name_are_not_compared_crosswise():
    jobs = lasting(60) + lasting(600)
    assert not compare(jobs, jobs[::-1]).slowdowns
    assert not compare(jobs[6:], jobs).slowdowns


def test_a_cache_that_the_logs_show_to_be_cold_is_no_slowdown():
    cold, warm = (Log(LogState.READ, cache=CacheUse("sccache", hits, 100 - hits)) for hits in (1, 95))
    assert not compare(lasting(900, log=cold), lasting(300, log=warm)).slowdowns
    assert compare(lasting(900, log=cold), lasting(300, log=cold)).slowdowns
    (slowdown,) = compare(lasting(900, log=warm), lasting(300, log=warm)).slowdowns
    assert slowdown.cache == slowdown.base_cache == CacheUse("sccache", 570, 30)


def test_history_shows_that_the_base_was_unusually_quick():
    assert not compare(lasting(600), lasting(300), *(lasting(600) for _ in range(5))).slowdowns


def test_a_slowdown_that_main_already_has_is_not_blamed_on_the_change():
    assert not compare(lasting(600), lasting(600), *(lasting(300) for _ in range(9))).slowdowns


def test_history_is_called_for_only_when_jobs_look_slower():
    base = (make_run(builds(2)),)
    assert is_slowdown_suspected(Comparison(make_run(builds(1, lambda a: 1 + REGIONS["small"](a))), base))
    assert not is_slowdown_suspected(Comparison(make_run(builds(1)), base))


def suites(seed, factor=lambda axes, test: 1, shuffle=False):
    rng = random.Random(seed)
    jobs = []
    for axes in BUILDS[:52]:
        tests = rng.sample(range(60), 60) if shuffle else range(60)
        seconds = {f"t{n}": (n + 1) * factor(axes, n) * rng.uniform(0.9, 1.1) for n in tests}
        run = make_test_run(dict.fromkeys(seconds, Outcome.PASSED), seconds)
        jobs.append(make_job(str(axes), axes, test_runs=[run]))
    return jobs


@pytest.mark.parametrize("shuffle", [False, True])
def test_a_slower_test_is_named_with_its_condition(shuffle):
    head = suites(1, lambda axes, test: 2 if test == 9 and REGIONS["small"](axes) else 1, shuffle)
    (slower,) = compare(head, suites(2, shuffle=shuffle)).slower_tests
    assert (slower.name, len(slower.jobs), slower.condition.text) == ("t9", 6, "clang with C++20")
    assert (slower.seconds, slower.base_seconds) == pytest.approx((20, 10), rel=0.1)


def test_a_slow_machine_makes_no_test_slower():
    assert not compare(suites(1, lambda axes, test: 3 if axes == BUILDS[3] else 1), suites(2)).slower_tests


@pytest.mark.parametrize(
    ("name", "outcome", "slower"),
    [("t", Outcome.PASSED, 1), ("t", Outcome.SKIPPED, 0), ("t", Outcome.FAILED, 0), ("u", Outcome.PASSED, 0)],
)
def test_a_test_is_compared_only_with_its_own_pass(name, outcome, slower):
    head = make_job("a", test_runs=[make_test_run({"t": Outcome.PASSED}, {"t": 30})])
    base = make_job("a", test_runs=[make_test_run({name: outcome}, {name: 1})])
    assert len(compare([head], [base]).slower_tests) == slower


def test_a_test_that_was_slow_in_one_job_of_many_is_not_slower():
    head = suites(1, lambda axes, test: 10 if test == 9 and axes == BUILDS[3] else 1)
    assert not compare(head, suites(2)).slower_tests
