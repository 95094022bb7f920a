"""Order, links and commands: what the reader does next."""

import re
import shlex
import shutil
import subprocess

import pytest

from bot.analysis.failures import reproduce_command
from bot.model.log import Category, Finding
from bot.model.run import PullRequest, Status, Step
from tests.diagnosis.cases import compile_error, diagnose_jobs, failed_test
from tests.support import make_job

RUN = {"id": 7, "repository": "o/r", "repository_url": "https://example.com/o/r", "head_sha": "abc"}
AWKWARD = "-a b'$(c)*[1].x|y\\"


def test_new_errors_come_first_and_those_that_do_not_block_last():
    findings = {
        "allowed": compile_error(line=1),
        "old": compile_error(line=20),
        "infra": Finding(Category.INFRA, "No space left on device"),
        "unknown": compile_error(line=40),
        "new": compile_error(line=60),
        "touched": compile_error(file="src/new.h"),
    }
    head = [make_job(name, findings=[f], allowed_to_fail=name == "allowed") for name, f in findings.items()]
    base = [head[1], *(make_job(name) for name in ("allowed", "infra", "new", "touched"))]
    pull = PullRequest(1, "abc", "main", "def", frozenset({"src/new.h"}))
    failures = diagnose_jobs(head, base, pull=pull).failures
    assert [failure.finding for failure in failures] == list(findings.values())[::-1]
    assert [failure.touched for failure in failures[:4]] == [True, False, False, None]


def test_links_lead_to_the_line_and_to_the_quickest_jobs_failed_step():
    steps = (Step(1, "Checkout", Status.PASSED), Step(4, "Build", Status.FAILED))
    error = compile_error(file="src/a b#(1).h")
    slow, quick = (
        make_job(str(s), findings=[error], seconds=s, url=f"job/{s}", steps=steps) for s in (90, 9)
    )
    (failure,) = diagnose_jobs([slow, quick], **RUN).failures
    assert failure.jobs == (quick.job.id, slow.job.id)
    assert failure.job_url == "job/9#step:4:1"
    assert failure.source_url == "https://example.com/o/r/blob/abc/src/a%20b%23%281%29.h#L12"


@pytest.mark.parametrize("file", ["/usr/include/a.h", "C:/a.h", "../a.h", "src/../../../a.h", "a\\..\\b.h"])
def test_a_path_outside_the_repository_gets_no_link(file):
    (failure,) = diagnose_jobs([make_job("a", findings=[compile_error(file=file)])], **RUN).failures
    assert failure.source_url is None


def test_infrastructure_and_flaky_failures_get_the_rerun_command():
    lost, passed = make_job("a", findings=[Finding(Category.INFRA, "Runner lost")]), make_job("b")
    head = [lost, passed, make_job("c", findings=[compile_error()])]
    failures = diagnose_jobs(head, earlier=[make_job("b", status=Status.FAILED)], **RUN).failures
    assert [failure.rerun for failure in failures] == [
        None,
        "gh run rerun 7 --failed --repo=o/r",
        f"gh run rerun --job {passed.job.id} --repo=o/r",
    ]


@pytest.mark.parametrize(
    ("runner", "name", "command"),
    [
        ("ctest", "Sort.Stable", r"ctest --output-on-failure -R '^Sort\.Stable$'"),
        ("gtest", "A/Sort.Stable/a-b", "./TEST_PROGRAM '--gtest_filter=A/Sort.Stable/a?b'"),
        ("bazel", "//lib:sort_test", "bazel test //lib:sort_test"),
        ("lit", "LLVM :: a.ll", r"lit -v '--filter=^LLVM :: a\.ll$' ."),
        ("catch2", "sorts, [fast]", r"./TEST_PROGRAM 'sorts\, \[fast\]'"),
        ("doctest", "a, b", r"./TEST_PROGRAM '--test-case=a\, b'"),
        ("boost", "suite/sorts", "./TEST_PROGRAM --run_test=suite/sorts"),
        ("meson", "lib:unit / sorts", "meson test --print-errorlogs sorts"),
        ("pytest", "t/test_a.py::test_b[1]", "pytest 't/test_a.py::test_b[1]'"),
        ("unittest", "test_b (t.Case.test_b)", "python -m unittest t.Case.test_b"),
        ("unittest", "test_b (t.Case)", "python -m unittest t.Case.test_b"),
        ("junit", "Sort.Stable", None),
        ("ctest", "login ***", None),
    ],
)
def test_each_runner_has_its_command(runner, name, command):
    assert reproduce_command(failed_test(name, runner=runner)) == command


@pytest.mark.parametrize(
    ("builder", "target", "command"),
    [
        ("ninja", "src/a b.o", "ninja 'src/a b.o'"),
        ("make", "widgets", "make widgets"),
        ("make", "CC=other", None),
        ("bazel", "//lib:sort", "bazel build //lib:sort"),
        ("msbuild", "lib/a.vcxproj", "msbuild lib/a.vcxproj"),
        ("msbuild", "/p:A=b", None),
    ],
)
def test_each_builder_has_its_command(builder, target, command):
    assert reproduce_command(compile_error(builder=builder, target=target)) == command


@pytest.mark.parametrize(
    "tool",
    [
        "ctest",
        "gtest",
        "bazel",
        "lit",
        "catch2",
        "doctest",
        "boost",
        "meson",
        "pytest",
        "unittest",
        "ninja",
        "make",
        "msbuild",
    ],
)
def test_a_name_never_becomes_an_option_or_a_second_word(tool):
    for finding in (failed_test(AWKWARD, runner=tool), compile_error(builder=tool, target=AWKWARD)):
        words = shlex.split(reproduce_command(finding) or "")
        assert not any(word.startswith(("-a", "b'")) for word in words)


@pytest.mark.skipif(not shutil.which("ctest"), reason="CTest is not installed")
def test_ctest_selects_just_the_named_test(tmp_path):
    names = [AWKWARD, AWKWARD + "2", "y\\", AWKWARD.replace(".", "_")]
    (tmp_path / "CTestTestfile.cmake").write_text("".join(f"add_test([=[{n}]=] true)\n" for n in names))
    command = shlex.split(reproduce_command(failed_test(AWKWARD)))
    listed = subprocess.run([*command, "-N"], cwd=tmp_path, capture_output=True, text=True).stdout
    assert re.findall(r"Test +#\d+: (.*)", listed) == [AWKWARD]
