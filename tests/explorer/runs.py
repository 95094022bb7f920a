"""Seeded runs for the explorer to show."""

import itertools
import random
from array import array
from datetime import UTC, datetime, timedelta

from bot.logs.runners.ctest import CTEST
from bot.model.log import Category, Finding, Outcome, TestRun
from bot.model.run import Status, Step
from tests.support import make_job, make_run

REPOSITORY = "https://github.com/example/kernels"
NOON = datetime(2026, 5, 4, 12, tzinfo=UTC)
COMPILERS = [("gcc", str(v)) for v in range(6, 13)] + [("clang", str(v)) for v in range(9, 15)]
ERROR = Finding(
    Category.COMPILE,
    "'remove_cvref_t' is not a member of 'std'",
    "cub/util_type.cuh",
    212,
    "cub/util_type.cuh:212:23: error: 'remove_cvref_t' is not a member of 'std'\n"
    "  212 |   using value_t = std::remove_cvref_t<T>;\n"
    "      |                        ^~~~~~~~~~~~~~",
)


def name_of_test(number):
    suite = ("Sort", "Scan", "Reduce", "Histogram")[number % 4]
    return f"Device/{suite}Tests.Strided_batches_{number % 7}/sizes_{number}"


def matrix_run(jobs=156, tests=60, failing=True, seed=1, branch="faster-sort"):
    """Where `failing`, gcc up to 8 with C++11 does not compile, and test 0 fails on clang 14."""
    rng = random.Random(seed)
    names = tuple(map(name_of_test, range(tests)))
    projects = ("cub", "thrust", "libcudacxx", "cudax", "stf")
    results = []
    for index, (project, (compiler, version), std) in enumerate(
        itertools.islice(itertools.product(projects, COMPILERS, ("11", "14", "17", "20")), jobs)
    ):
        outcomes = bytearray(Outcome.SKIPPED if n % 4 == 3 else Outcome.PASSED for n in range(tests))
        times = array("f", ((0.2 + n * 37 % 101 / 20) * rng.uniform(0.9, 1.1) for n in range(tests)))
        seconds = round((400 + 45 * int(std) + 20 * int(version)) * rng.uniform(0.9, 1.1))
        findings = []
        if failing and (compiler, version) == ("clang", "14"):
            outcomes[0] = Outcome.FAILED
            findings = [Finding(Category.TEST, "Expected sorted keys", test=names[0], framework=CTEST)]
        runs = [TestRun(CTEST, names, bytes(outcomes), times)]
        if failing and compiler == "gcc" and int(version) <= 8 and std == "11":
            findings, runs, seconds = [ERROR], [], seconds // 20
        waited = index // 60 * 700 + rng.randrange(300)
        job = make_job(
            f"{project} / {compiler} {version} C++{std}",
            {"project": project, "compiler": compiler, "compiler_version": version, "std": std},
            findings,
            test_runs=runs,
            url=f"{REPOSITORY}/actions/runs/1/job/{index}",
            seconds=seconds,
            queued_seconds=waited,
            started_at=NOON + timedelta(seconds=waited),
            labels=("ubuntu-latest",),
            steps=(Step(1, "Checkout", Status.PASSED, 9), Step(2, "Build", Status.PASSED, seconds - 9)),
        )
        results.append(job)
    return make_run(
        results,
        status=Status.FAILED if failing else Status.PASSED,
        repository="example/kernels",
        repository_url=REPOSITORY,
        url=f"{REPOSITORY}/actions/runs/1",
        workflow="CI",
        branch=branch,
        head_sha="abc1234" + "0" * 33,
    )
