"""Which jobs count as evidence for a condition, and which failures are mere consequences."""

from datetime import datetime, timedelta

import pytest
from msgspec.structs import replace

from bot.model.log import Category, Counts, Finding, Log, LogState, Outcome
from bot.model.run import Status
from tests.diagnosis.cases import compile_error, diagnose_jobs, failed_test, grid
from tests.support import make_job, make_test_run

MATRIX = grid("gcc9 gcc12 clang16", std="14 17 20")
NOON = datetime(2026, 1, 1, 12)


def name_of(axes):
    return " ".join(axes.values())


def builds(fails=lambda axes: axes["compiler_version"] == "9", **job):
    staged = [axes | {"stage": "build"} for axes in MATRIX]
    return [make_job(name_of(axes), axes, [compile_error()] * fails(axes), **job) for axes in staged]


def condition_text(jobs):
    condition = diagnose_jobs(jobs).failures[0].condition
    assert condition.exact
    return condition.text


def test_jobs_of_another_stage_are_no_evidence():
    tests = [make_job(f"test {name_of(axes)}", axes | {"stage": "test"}) for axes in MATRIX]
    assert condition_text(builds() + tests) == "gcc 9"


def test_lint_setup_and_gate_jobs_are_no_evidence():
    others = [make_job(name, {"os": "linux"}) for name in ("clang-format", "compute-matrix", "CI")]
    assert condition_text(builds(lambda _: True) + others) == "every configuration"


def test_a_job_with_only_filled_in_axes_is_evidence_only_for_its_own_variants():
    setup = make_job("setup", {"“nvrtc”": "unset"})
    jobs = [make_job(name_of(axes), axes | {"“nvrtc”": "unset"}, [compile_error()]) for axes in MATRIX]
    assert condition_text([*jobs, setup]) == "every configuration"
    assert "nvrtc" in condition_text(
        [make_job("setup (nvrtc)", {"“nvrtc”": "nvrtc"}, [compile_error()]), setup]
    )


def test_another_platform_is_evidence_even_without_axes():
    jobs = [make_job(name_of(axes), axes | {"os": "linux"}, [compile_error()]) for axes in MATRIX]
    assert condition_text([*jobs, make_job("windows", {"os": "windows"})]) == "linux"


@pytest.mark.parametrize(
    "other",
    [{"status": Status.CANCELLED}, {"findings": [Finding(Category.INFRA, "No space left on device")]}],
)
def test_jobs_that_never_got_there_settle_nothing(other):
    def stopping(jobs):
        return [job if job.findings else make_job(job.job.name, job.axes, **other) for job in jobs]

    assert diagnose_jobs(stopping(builds())).failures[0].condition is None
    all_but_one = stopping(builds(lambda axes: name_of(axes) != "gcc 12 17 build"))
    assert condition_text(all_but_one) == "every configuration that got this far"


def test_a_job_that_never_ran_the_test_is_no_evidence():
    def job(axes):
        outcome = Outcome.FAILED if axes["compiler"] == "gcc" else Outcome.PASSED
        outcome = Outcome.SKIPPED if axes["std"] == "14" else outcome
        run = make_test_run({} if axes["std"] == "17" else {"Sort.Stable": outcome})
        failed = Outcome.FAILED in run.outcomes
        return make_job(name_of(axes), axes, [failed_test()] * failed, test_runs=[run])

    assert condition_text([job(axes) for axes in grid("gcc9 gcc10 gcc12 clang16", std="14 17 20")]) == "gcc"


def test_a_compiler_that_only_the_failed_logs_tell_is_not_blamed():
    log = Log(LogState.READ, toolchain={"compiler": "gcc"})
    failed = [make_job(name, {"compiler": "gcc"}, [compile_error()], log=log) for name in ("one", "two")]
    passed = [make_job(name, state=LogState.UNREAD) for name in ("three", "four")]
    assert diagnose_jobs(failed + passed).failures[0].condition is None


@pytest.mark.parametrize(
    ("failing", "passing", "machine"),
    [("gpu-7", "gpu-2", "gpu-7"), ("gpu-7", "gpu-7", None), ("GitHub Actions 3", "GitHub Actions 4", None)],
)
def test_failures_on_one_machine_say_so(failing, passing, machine):
    jobs = [make_job(f"unit {n}", findings=[compile_error()], runner_name=failing) for n in range(3)]
    jobs += [make_job(f"smoke {n}", runner_name=passing) for n in range(2)]
    assert diagnose_jobs(jobs).failures[0].machine == machine


@pytest.mark.parametrize("name", ["CI", "All checks passed", "pr / ci-gate", "Required status"])
def test_a_gate_is_a_consequence(name):
    gate = make_job(name, status=Status.FAILED, seconds=3)
    diagnosis = diagnose_jobs([*builds(), gate])
    assert (len(diagnosis.failures), diagnosis.consequences) == (1, (gate.job.id,))


@pytest.mark.parametrize(
    "job",
    [
        {"name": "format check"},
        {"name": "check"},
        {"name": "CI", "seconds": 900},
        {"name": "CI", "findings": [Finding(Category.OTHER, "ModuleNotFoundError: yaml")]},
        {"name": "CI", "completed_at": NOON - timedelta(minutes=5)},
    ],
)
def test_a_failure_of_its_own_is_not_a_gate(job):
    suspect = make_job(**{"status": Status.FAILED, "seconds": 3} | job)
    diagnosis = diagnose_jobs([*builds(completed_at=NOON), suspect])
    assert (len(diagnosis.failures), diagnosis.consequences) == (2, ())


def test_a_lone_failure_is_never_a_gate():
    diagnosis = diagnose_jobs([*builds(lambda _: False), make_job("CI", status=Status.FAILED, seconds=3)])
    assert [str(failure.title) for failure in diagnosis.failures] == ["CI failed"]


def test_only_jobs_cancelled_after_a_failure_are_its_consequence():
    early, late = (
        make_job(str(minutes), status=Status.CANCELLED, completed_at=NOON + timedelta(minutes=minutes))
        for minutes in (-1, 1)
    )
    jobs = [*builds(completed_at=NOON), early, late]
    assert diagnose_jobs(jobs).consequences == (late.job.id,)
    assert diagnose_jobs(jobs, status=Status.CANCELLED).consequences == ()


def fared(**by_name):
    """The matrix, where each job has the findings of the first key whose values it has, as in `gcc_14`."""

    def job(axes):
        found = (v for key, v in by_name.items() if set(key.split("_")) <= set(axes.values()))
        findings = next(found, [])
        built = all(finding.category is Category.TEST for finding in findings)
        runs = [make_test_run({"Sort.Stable": Outcome.FAILED if findings else Outcome.PASSED})] * built
        return make_job(name_of(axes), axes, findings, test_runs=runs)

    return {
        failure.finding.category: failure.condition
        for failure in diagnose_jobs(list(map(job, MATRIX))).failures
    }


@pytest.mark.parametrize("later", [failed_test(), Finding(Category.LINK, "undefined symbol: f")])
def test_a_job_that_failed_later_shows_that_it_compiles_but_is_not_said_to_pass(later):
    condition = fared(gcc=[compile_error()], clang=[later])[Category.COMPILE]
    assert (condition.text, condition.passing_text, condition.others_pass) == ("gcc", "clang", False)


def test_a_job_that_failed_earlier_is_not_said_to_pass():
    conditions = fared(clang_14=[compile_error()], gcc=[failed_test()])
    assert conditions[Category.TEST].passing_text == "clang with C++17 or later"


def test_passing_jobs_that_no_short_formula_names_are_counted():
    jobs = builds(lambda axes: axes["std"] == "14")
    twins = [make_job(f"{job.job.name} again", job.axes, status=Status.CANCELLED) for job in jobs]
    assert diagnose_jobs(jobs + twins).failures[0].condition.passing_text == "6 other jobs"


def test_a_quiet_runner_that_failed_another_test_got_past_this_one():
    def job(axes):
        errors = [failed_test("Other", line=80), *[failed_test()] * (axes["compiler"] == "clang")]
        named = make_test_run({error.test: Outcome.FAILED for error in errors})
        quiet = replace(named, unnamed=Counts(passed=10 - len(errors)))
        return make_job(name_of(axes), axes, errors, test_runs=[quiet])

    failures = diagnose_jobs([job(axes) for axes in MATRIX]).failures
    assert [failure.condition.text for failure in failures] == ["every configuration", "clang"]
