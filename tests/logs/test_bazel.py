"""The targets that Bazel's console shows."""

from pathlib import Path

from bot.logs.scanner import scan
from bot.model.log import Category, Counts, Outcome
from tests.logs.reading import read

FIXTURES = Path(__file__).with_name("fixtures") / "bazel"


def targets(log):
    data = log.encode() if "\n" in log else (FIXTURES / f"{log}.log").read_bytes()
    return {target.label: target for target in scan([data]).targets}


def test_output_gives_each_case_its_outcome_and_shard():
    target = targets("output-all")["//core:ratio_test"]
    assert (target.outcome, target.shards) == (Outcome.FAILED, 2)
    assert {case.name: (case.outcome, case.shard) for case in target.cases} == {
        "Ratio.Whole": (Outcome.PASSED, 1),
        "Ratio.Oiled": (Outcome.SKIPPED, 1),
        "Ratio.Half": (Outcome.FAILED, 2),
    }


def test_a_detailed_summary_gives_cases():
    cases = targets("summary-detailed")["//core:ratio_test"].cases
    assert ("Ratio.Half", Outcome.FAILED) in [(case.name, case.outcome) for case in cases]


def test_retries_and_repeats_are_not_shards():
    assert targets("output-all")["//core:wobble_test"].shards is None
    assert targets("runs-per-test")["//core:turn_test"].shards is None


def test_rows_give_time_caching_and_shards():
    found = targets("""\
//a:plain (cached) PASSED in 0.5s
@@dep+//b:split     (2/3 cached) PASSED in 12.5s
  Stats over 3 runs: max = 12.5s, min = 1.0s, avg = 5.0s, dev = 1.0s

Executed 1 out of 2 tests: 2 tests pass.
""")
    assert {label: (t.seconds, t.cached, t.shards) for label, t in found.items()} == {
        "//a:plain": (0.5, True, None),
        "@@dep+//b:split": (12.5, False, 3),
    }


def test_the_running_test_is_named():
    findings = scan([(FIXTURES / "interrupted.log").read_bytes()]).findings
    assert [finding.test for finding in findings if finding.test] == ["//core:hang_test"]


def test_a_target_that_fails_to_build_is_a_compile_failure_even_without_the_error():
    result = read("//a:t   FAILED TO BUILD\n\nExecuted 0 out of 1 test: 1 fails to build.\n")
    assert (result.category, result.tests) == (Category.COMPILE, Counts(failed=1))


def test_a_build_alone_is_no_test_run():
    log = b"INFO: Analyzed 2 targets (1 packages loaded).\nINFO: Build completed successfully\n"
    assert scan([log]).test_runs == ()
