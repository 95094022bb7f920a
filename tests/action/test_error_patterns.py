"""A project's own messages, through `error_patterns`."""

import pytest

from bot.logs.scanner import scan
from tests.scenes import assertion, compile_error, ctest
from tests.support import ci_verdict, json_report

SHADERS = r"compile=^shaderc: (?P<file>\S+) line (?P<line>\d+): (?P<message>.+)$"
OUTPUT = "shaderc: gfx/sky.glsl line 7: no such sampler\n"


def error_of(failure):
    return failure["cause"], failure["error"]["file"], failure["error"]["line"], failure["error"]["message"]


def test_the_projects_pattern_comes_before_ours(github, act):
    run = github.add_run(github.add_pull())
    run.add_job("build", "failure", output=compile_error() + OUTPUT)
    run.add_job("docs", output=OUTPUT)
    report = act(run, error_patterns=f"infra=never printed\n{SHADERS}").report
    assert error_of(report["failures"][0]) == ("compile", "gfx/sky.glsl", 7, "no such sampler")
    assert (len(report["failures"]), [job["status"] for job in report["jobs"]]) == (2, ["failed", "passed"])


@pytest.mark.parametrize("cause", ["infra", "other"])
def test_a_pattern_reads_a_jobs_annotations(github, act, cause):
    run = github.add_run(github.add_pull())
    run.add_job("build", "failure", steps=[], annotations=["Retrying", "GPU 2 has fallen off the bus"])
    (failure,) = act(run, error_patterns=f"{cause}=fallen off the bus").report["failures"]
    assert error_of(failure) == (cause, None, None, "GPU 2 has fallen off the bus")


def test_the_base_is_read_with_the_same_patterns(github, act):
    github.add_run().add_job("build", "failure", output=OUTPUT)
    run = github.add_run(github.add_pull())
    run.add_job("build", "failure", output=OUTPUT)
    assert act(run, error_patterns=SHADERS).report["failures"][0]["novelty"] == "on-base"


def test_a_pattern_explains_the_test_that_printed_it_and_replaces_our_reading_of_its_line(tmp_path):
    line = "src/bus.cpp:3:1: error: GPU 2 has fallen off the bus"
    (tmp_path / "a.log").write_text(ctest(failed={"sort": f"{assertion()}{line}"}))
    (failure,) = json_report(tmp_path / "a.log", "--error-patterns", r"infra=GPU \d+ has fallen")["failures"]
    assert (error_of(failure), failure["tests"]) == (("infra", None, None, line), ["sort"])


def test_a_pattern_that_would_backtrack_for_ever_ends():
    log = scan([b"a" * 30_000 + b"!\naaa\n"], ("other=^(?P<message>(a+)+)$",))
    assert [finding.message for finding in log.findings] == ["aaa"]


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("gears jammed", "cause=regular expression"),
        ("none=jammed", "cause=regular expression"),
        ("other=(jammed", "not a regular expression"),
        ("other=(?<!not )jammed", "no look-around"),
        ("other=(?P<path>.+) jammed", "the groups are"),
        ("other=.*", "matches an empty line"),
        ("other=" + "a" * 1_000, "the limit is"),
    ],
    ids=lambda value: value[:24],
)
def test_a_bad_pattern_is_refused_with_the_reason(pattern, reason):
    done = ci_verdict("report", "a.log", "--error-patterns", pattern)
    assert (
        done.returncode == 2 and "--error-patterns" in done.stderr and reason in " ".join(done.stderr.split())
    )


def test_a_pattern_reads_a_failed_cases_output_in_xml(tmp_path):
    case = '<failure message="2 != 3"/><system-out>start\nGPU 3 has fallen off the bus</system-out>'
    (tmp_path / "r.xml").write_text(f'<testsuite><testcase name="a">{case}</testcase></testsuite>')
    (failure,) = json_report(tmp_path / "r.xml", "--error-patterns", "infra=^GPU . has fallen")["failures"]
    assert (failure["cause"], failure["error"]["message"]) == ("infra", "GPU 3 has fallen off the bus")
