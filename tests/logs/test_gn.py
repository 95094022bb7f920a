"""The tests that `gn analyze` chose."""

import json

import pytest

from bot.logs.scanner import scan
from bot.model.log import Selection
from tests.support import SHARED, needs_shared

ANSWER = {"compile_targets": ["//ui:ui"], "status": "Found dependency", "test_targets": ["//ui:check"]}


def question(files):
    return {"files": files, "test_targets": ["//ui:check", "//net:check"], "additional_compile_targets": []}


def selection(*objects, indent=2, then=""):
    data = ("\n".join(json.dumps(one, indent=indent) for one in objects) + f"\n{then}\n").encode()
    return scan(data[at : at + 65_536] for at in range(0, len(data), 65_536)).selection


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("order", [1, -1])
def test_the_answer_and_the_question_may_come_in_any_order_and_layout(indent, order):
    objects = [ANSWER, question(["//README.md", "//ui/a.cc", "//ui/[id]/b.cc"])][::order]
    assert selection(*objects, indent=indent) == Selection(
        "Found dependency", 3, (("ui", 2), (".", 1)), ("//ui:ui",), ("//ui:check",)
    )


def test_a_long_list_of_files_is_counted_whole():
    files = [f"//third_party/some/long/folder/file_{number}.cc" for number in range(30_000)]
    assert selection(ANSWER, question(files)).changed_files == 30_000


def test_without_the_question_the_changed_files_are_unknown():
    assert selection(ANSWER).changed_files is None


def test_a_script_may_overrule_the_answer():
    found = selection(ANSWER, then="running all tests due to a change to the toolchain")
    assert (found.run_all, found.run_all_reason) == (True, "a change to the toolchain")


def test_other_json_is_no_selection():
    assert selection(question(["//a.cc"]), {"status": "ok"}, then="Running all tests") is None


@needs_shared
def test_the_one_line_sample():
    found = scan([(SHARED / "samples/gn-analyze.txt").read_bytes()]).selection
    assert (found.status, found.changed_files, found.run_all) == ("Found dependency", 445, True)
    assert found.changed_folders == (("mlir", 311), ("llvm", 121), ("lldb", 8), ("polly", 3), ("clang", 2))
    assert (len(found.test_targets), found.compile_targets) == (5, ())


@needs_shared
@pytest.mark.parametrize("name", ["found-dependency", "found-dependency-all", "no-dependency"])
def test_reference_logs_agree_with_the_report_of_gn(name):
    log = SHARED / f"tool-logs/gn-analyze-{name}.log"
    found, report = (
        scan([log.read_bytes()]).selection,
        json.loads(log.with_suffix(".report.json").read_text()),
    )
    assert report == {key: json.loads(json.dumps(getattr(found, key))) for key in report}
