from itertools import accumulate, combinations
from random import Random

import pytest

from bot.analysis.conditions import Matrix, Nature
from bot.model.run import Status
from tests.diagnosis.cases import (
    compile_error,
    diagnose_jobs,
    grid,
    holds,
    length,
    plant,
    synthetic_matrix,
)
from tests.large_run import build_axes
from tests.support import make_job

MATRICES = [synthetic_matrix, build_axes]
MEDIUM = grid("gcc7 gcc8 gcc9 gcc10 gcc11 clang9 clang14 clang15", std="11 14 17 20")


def find_condition(having, lacking, cancelled=(), nature=Nature.REPEATABLE):
    first, second, third = ((1 << size) - 1 for size in accumulate(map(len, (having, lacking, cancelled))))
    return Matrix([*having, *lacking, *cancelled]).condition(
        first, second ^ first, third ^ second, nature=nature
    )


def condition_of(matrix, fails):
    return find_condition([a for a in matrix if fails(a)], [a for a in matrix if not fails(a)])


def compiler(axes, name, low=0, high=99):
    return axes["compiler"] == name and low <= int(axes["compiler_version"]) <= high


@pytest.mark.parametrize("make_matrix", MATRICES)
@pytest.mark.parametrize("cancelled", [0, 0.15])
def test_a_planted_fault_comes_back_exact_and_no_longer(make_matrix, cancelled):
    matrix, checked, told = make_matrix(), 0, 0
    for seed in range(100):
        random = Random(seed)
        fault = plant(matrix, random)
        jobs = [
            make_job(str(index), axes, status=Status.CANCELLED)
            if random.random() < cancelled
            else make_job(str(index), axes, [compile_error()] * holds(fault, axes))
            for index, axes in enumerate(matrix)
        ]
        failed = {job.job.id for job in jobs if job.findings}
        if len(failed) < 2:  # One job among hundreds is no pattern.
            continue
        (failure,) = diagnose_jobs(jobs).failures
        checked += 1
        if not (condition := failure.condition):
            assert cancelled, seed
            continue
        finished = [job for job in jobs if job.job.status is not Status.CANCELLED]
        assert condition.exact, seed
        assert {job.job.id for job in finished if holds(condition.any_of, job.axes)} == failed, seed
        assert length(condition.any_of) <= length(fault), seed
        assert condition.failing == condition.matching == len(failed)
        assert all(holds(fault, axes) for axes in matrix if holds(condition.any_of, axes)), seed
        told += 1
    assert checked > 90 and told > 60


@pytest.mark.parametrize("make_matrix", MATRICES)
@pytest.mark.parametrize("share", [0.02, 0.05, 0.1, 0.25, 0.5])
def test_scattered_failures_get_no_condition(make_matrix, share):
    matrix = make_matrix()
    size = round(share * len(matrix))
    for seed in range(60):
        shuffled = Random(seed).sample(matrix, len(matrix))
        assert find_condition(shuffled[:size], shuffled[size:]) is None, seed


@pytest.mark.parametrize(
    ("fails", "text", "passing"),
    [
        (lambda a: compiler(a, "clang"), "clang", "gcc"),
        (lambda a: compiler(a, "gcc", high=9), "gcc ≤ 9", "gcc ≥ 10 and clang"),
        (lambda a: compiler(a, "gcc", 8, 10), "gcc 8 to 10", "gcc 7, gcc 11 and clang"),
        (lambda a: compiler(a, "clang", 9, 9), "clang 9", "clang ≥ 14 and gcc"),
        (lambda a: a["std"] >= "17", "C++17 or later", "C++14 or earlier"),
        (lambda a: a["std"] in ("11", "17"), "C++11 or C++17", "C++14 and C++20"),
        (
            lambda a: compiler(a, "gcc", high=8) and a["std"] == "11",
            "gcc ≤ 8 with C++11",
            "gcc ≥ 9, clang, and C++14 or later",
        ),
        (
            lambda a: compiler(a, "gcc", high=9) or compiler(a, "clang", 14, 14),
            "gcc ≤ 9, or clang 14",
            "clang 9, clang 15 and gcc ≥ 10",
        ),
        (
            lambda a: compiler(a, "clang", high=14) or (compiler(a, "gcc") and a["std"] == "11"),
            "clang ≤ 14, or gcc with C++11",
            "clang 15, and on gcc with C++14 or later",
        ),
        (lambda a: True, "every configuration", None),
    ],
)
def test_wording(fails, text, passing):
    condition = condition_of(MEDIUM, fails)
    assert (condition.text, condition.passing_text, condition.exact) == (text, passing, True)
    assert all(holds(condition.any_of, axes) == fails(axes) for axes in MEDIUM)


@pytest.mark.parametrize(
    "compilers", ["gcc9 gcc12", "gcc9 gcc12 clang16", "gcc9 gcc10 gcc11 gcc12 clang9 clang14 clang15 clang16"]
)
def test_small_matrices_get_their_condition(compilers):
    condition = condition_of(grid(compilers, std="14 17 20"), lambda a: compiler(a, "gcc", 9, 9))
    assert condition.text == "gcc 9"
    assert condition.any_of == ({"compiler": ("gcc",), "compiler_version": ("9",)},)


def test_a_version_never_spans_compilers():
    condition = condition_of(MEDIUM, lambda a: a["compiler_version"] == "9")
    assert sorted(condition.text.split(", or ")) == ["clang 9", "gcc 9"]


def test_axes_that_always_go_together_are_both_named():
    matrix = [
        axes | {"os": "ubuntu18.04" if axes["cuda"] == "11.1" else "ubuntu22.04"}
        for axes in grid("gcc9 clang9", cuda="11.1 12.1", std="14 17")
    ]
    text = condition_of(matrix, lambda a: a["cuda"] == "11.1").text
    assert text == "CUDA 11.1 (same jobs as ubuntu18.04)"


def test_a_missing_axis_is_not_a_value():
    assert find_condition([{"std": "17"}] * 5, [{"std": "17", "gpu": "a100"}] * 5) is None


def test_a_word_among_versions_is_in_no_range():
    matrix = MEDIUM + [{"compiler": "gcc", "compiler_version": "trunk", "std": s} for s in ("17", "20")]
    condition = condition_of(matrix, lambda a: a["compiler_version"] in ("7", "8"))
    assert (condition.text, condition.exact) == ("gcc ≤ 8", True)


def test_bare_numbers_and_switches_are_named_with_their_axis():
    matrix = grid("gcc9 gcc12", shard="1 2 3", shared="on off")
    assert condition_of(matrix, lambda a: a["shard"] == "2").text == "shard 2"
    assert condition_of(matrix, lambda a: a["shared"] == "on").text == "shared on"


def test_one_exception_makes_a_condition_inexact():
    matrix = synthetic_matrix()
    old = [axes for axes in matrix if compiler(axes, "gcc", high=9)]
    others = [axes for axes in matrix if axes not in old]
    odd = {"project": "io", "compiler": "clang", "compiler_version": "12", "std": "14", "cuda": "12.4"}
    stray = find_condition([*old, odd], [axes for axes in others if axes != odd])
    assert (stray.text, stray.exact, stray.failing) == ("gcc ≤ 9", False, len(old))
    survivor = find_condition(old, [*others, old[0]])
    assert (survivor.text, survivor.exact, survivor.matching) == ("gcc ≤ 9", False, len(old) + 1)


def test_one_job_is_no_pattern_unless_one_value_is_its_own():
    first, *others = synthetic_matrix()
    assert find_condition([first], others) is None
    assert find_condition([first], []) is None
    assert find_condition([{"os": "windows"}], [{"os": "linux"}] * 3).text == "windows"


def test_a_value_for_each_job_explains_nothing():
    matrix = [{"name": f"job-{chr(97 + index)}"} for index in range(26)]
    assert find_condition(matrix[2:12:3], [a for a in matrix if a not in matrix[2:12:3]]) is None


def test_a_small_matrix_can_show_a_conjunction():
    matrix = grid("gcc9 gcc12 clang14 clang16", std="14 17 20")
    assert condition_of(matrix, lambda a: compiler(a, "gcc") and a["std"] == "14").text == "gcc with C++14"


def test_one_failure_and_one_pass_among_cancelled_jobs_settle_nothing():
    failed, *cancelled, passed = grid("gcc11 gcc12 gcc13 clang16 clang17 clang18")
    assert find_condition([failed], [passed], cancelled) is None


@pytest.mark.parametrize(
    ("is_cancelled", "text"),
    [
        (lambda a: a["std"] == "14", "gcc ≤ 9"),
        (lambda a: compiler(a, "gcc", 8, 8), "gcc ≤ 9"),
        (lambda a: compiler(a, "gcc", 11, 11), "gcc ≤ 9"),
        (lambda a: compiler(a, "gcc", 10, 10), None),  # It may be gcc ≤ 10.
        (lambda a: compiler(a, "gcc", 7, 7), None),  # It may be gcc 8 or 9.
        (lambda a: compiler(a, "gcc", high=9) and a["std"] == "20", None),  # It may need an old standard.
    ],
)
def test_a_condition_is_given_only_where_no_cancelled_job_could_change_it(is_cancelled, text):
    jobs = [
        make_job(str(axes), axes, status=Status.CANCELLED)
        if is_cancelled(axes)
        else make_job(str(axes), axes, [compile_error()] * compiler(axes, "gcc", high=9))
        for axes in MEDIUM
    ]
    condition = diagnose_jobs(jobs).failures[0].condition
    expected = text and (text, sum(map(is_cancelled, MEDIUM)))
    assert (condition and (condition.text, condition.cancelled)) == expected


SMALL = [
    grid("gcc9 gcc12 clang14 clang16", std="14 17 20"),
    grid("gcc9 gcc12 gcc13 clang14 clang16 clang18", std="17 20"),
    grid("gcc12 clang16", std="14 17 20", build_type="Debug Release"),
]


@pytest.mark.parametrize("matrix", SMALL)
@pytest.mark.parametrize("nature", [Nature.UNKNOWN, Nature.RANDOM])
@pytest.mark.parametrize("size", [1, 2, 3])
def test_a_few_random_failures_among_12_jobs_seldom_get_a_condition(matrix, nature, size):
    picks = list(combinations(matrix, size))
    told = [pick for pick in picks if find_condition(pick, [a for a in matrix if a not in pick], (), nature)]
    assert len(told) <= (0.02 * len(picks) if size == 3 else 0)


@pytest.mark.parametrize("matrix", SMALL)
def test_one_value_is_told_for_a_compile_error_and_for_a_test_that_fails_in_three_jobs(matrix):
    for axis, value in {pair for axes in matrix for pair in axes.items()}:
        having, lacking = ([a for a in matrix if (a[axis] == value) is side] for side in (True, False))
        assert len(find_condition(having, lacking).any_of) == 1
        assert bool(find_condition(having, lacking, (), Nature.UNKNOWN)) == (len(having) >= 3)


def test_the_reach_of_each_or_is_plain():
    builds = grid("gcc12 clang16 clang18 clang20 clang22", std="17 20", sanitizer="asan none tsan ubsan")

    def fails(axes):
        return axes["compiler_version"] in ("16", "22") and axes["sanitizer"] in ("asan", "none")

    assert condition_of(builds, fails).text == "clang 16 or clang 22, with either asan or no sanitizer"


def test_a_word_from_job_names_is_called_a_kind_of_job():
    builds = grid("gcc11 gcc12 clang16", std="14 17 20", project="cmake compilers")
    whole = condition_of(builds, lambda axes: axes["project"] == "cmake")
    assert (whole.text, whole.passing_text) == ("“cmake” jobs", "“compilers” jobs")
    part = condition_of(builds, lambda axes: axes["project"] == "cmake" and axes["std"] == "20")
    assert part.text == "C++20 in “cmake” jobs"


def test_a_range_of_a_files_own_key_is_not_quoted():
    matrix = [{"threads": str(n), "std": std} for n in (1, 2, 4, 8, 16) for std in ("17", "20")]
    assert condition_of(matrix, lambda a: int(a["threads"]) >= 8).text == "threads ≥ 8"


def test_a_key_that_only_repeats_the_compilers_version_is_not_named():
    matrix = [
        {"compiler": "gcc", "compiler_version": str(n), "matrix.compiler": str(n)} for n in range(4, 13)
    ]
    assert condition_of(matrix, lambda a: int(a["compiler_version"]) >= 7).text == "gcc ≥ 7"
