from pathlib import Path

import pytest

from bot.logs.junit import read_junit
from bot.model.log import Case, Outcome, Target
from bot.model.targets import merge_targets
from tests.support import SHARED, needs_shared

GTEST = (Path(__file__).with_name("reports") / "gtest.xml").read_bytes()


def generated(name, result="", output=""):
    """What Bazel writes for a test that writes no XML itself."""
    return (
        f'<testsuites><testsuite name="{name}"><testcase name="{name}" status="run" duration="2" time="2">'
        f"{result}</testcase><system-out>{output}</system-out></testsuite></testsuites>"
    ).encode()


@pytest.mark.parametrize(
    ("path", "label", "shard", "shards"),
    [
        ("bazel-testlogs/ui/grid/rect_test/test.xml", "//ui/grid:rect_test", None, None),
        ("out/bazel-testlogs/rect_test/shard_2_of_4/test.xml", "//:rect_test", 2, 4),
        (r"C:\k8-opt\testlogs\ui\rect_test\shard_1_of_3_run_2_of_2\test.xml", "//ui:rect_test", 1, 3),
        ("bazel-testlogs/external/zlib/ui/rect_test/run_1_of_2/test.xml", "@zlib//ui:rect_test", None, None),
    ],
)
def test_the_path_gives_the_target_and_shard(path, label, shard, shards):
    log = read_junit([GTEST], path)
    [target] = log.targets
    assert (target.label, target.shards, target.outcome) == (label, shards, Outcome.FAILED)
    assert target.cases[-1] == Case("Small/P.Even/1", Outcome.PASSED, 0, shard, "4")
    assert (log.findings[0].test, log.findings[0].case) == (label, "Rect.Grow")


def test_a_file_elsewhere_gives_no_target():
    assert read_junit([GTEST], "build/test.xml").targets == ()


def test_generated_xml_names_its_target_and_holds_the_error_after_the_case():
    xml = generated(
        "ui/io_test", '<error message="exited with error code 1"/>', "a.cc:3: Failure\nwrong size\n"
    )
    log = read_junit([xml], "report.xml")
    assert log.test_runs[0].names == ("//ui:io_test",)
    assert (log.findings[0].message, log.findings[0].file) == ("wrong size", "a.cc")


def test_a_cut_file_does_not_pass_its_target():
    assert read_junit([generated("ui/a")[:-20]], "bazel-testlogs/ui/a/test.xml").targets == ()


@pytest.mark.parametrize(("last", "outcome"), [("", Outcome.FLAKY), ("<error/>", Outcome.FAILED)])
def test_a_retried_target_is_flaky_only_if_it_then_passed(last, outcome):
    retried = read_junit([generated("a", "<error/>")], "bazel-testlogs/a/test_attempts/attempt_1.xml")
    final = read_junit([generated("a", last)], "bazel-testlogs/a/test.xml")
    assert retried.test_runs == retried.findings == ()
    assert [target.outcome for target in merge_targets(retried.targets + final.targets)] == [outcome]


def test_shards_join_each_other_and_the_console():
    first, second = Case("A.x", Outcome.PASSED, 1, 1), Case("A.y", Outcome.FAILED, 2, 2)
    shards = [
        Target("//ui/io:a", case.outcome, case.seconds, shards=2, cases=(case,)) for case in (second, first)
    ]
    assert merge_targets(shards * 2) == (Target("//ui/io:a", Outcome.FAILED, 2, False, 2, (first, second)),)
    console = Target("//ui:io/a", Outcome.FAILED, 2.5, cached=True)
    assert merge_targets([*shards, console]) == (
        Target("//ui:io/a", Outcome.FAILED, 2.5, True, 2, (first, second)),
    )


@needs_shared
def test_a_real_testlogs_folder():
    files = (SHARED / "tool-logs/bazel-sharded-flaky-timeout.testlogs").rglob("*.xml")
    logs = [read_junit([path.read_bytes()], str(path)) for path in files]
    targets = {target.label: target for target in merge_targets(t for log in logs for t in log.targets)}
    assert {label: target.outcome for label, target in targets.items() if target.outcome} == {
        "//ui:layout_test": Outcome.FAILED,
        "//ui:soak_test": Outcome.FAILED,
        "//ui:reconnect_test": Outcome.FLAKY,
    }
    assert (len(targets), targets["//ui:layout_test"].shards, len(targets["//ui:layout_test"].cases)) == (
        6,
        3,
        4,
    )
