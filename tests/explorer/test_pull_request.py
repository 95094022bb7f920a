"""The page that the real command writes for a pull request of many workflows, with files and history."""

import itertools
import re

import pytest

from tests.explorer.chromium import rows
from tests.fake_github import FakeGitHub
from tests.scenes import QUICK, assertion, compile_error, ctest
from tests.support import ci_verdict

WORKFLOW = """
on: [push, pull_request]
jobs:
  build:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        cxx: [g++-12, g++-13, clang++-16]
        shared: [ON, OFF]
        include: [{cxx: clang++-16, cxxflags: -stdlib=libc++}]
"""


def add_linux(github, pull=None, shared_breaks=False, test_fails=False):
    run = github.add_run(pull, workflow="linux", files={"linux.yml": WORKFLOW})
    for cxx, shared in itertools.product(["g++-12", "g++-13", "clang++-16"], ["ON", "OFF"]):
        state, output = "success", ctest(["area"])
        if shared_breaks and shared == "ON":
            state, output = "failure", compile_error()
        elif test_fails and (cxx, shared) == ("g++-12", "OFF"):
            state, output = "failure", ctest(failed={"area": assertion()})
        run.add_job(f"build ({cxx}, {shared})", state, output=output)
    return run


@pytest.fixture(scope="module")
def written():
    """The page, and the commit that broke the test on main."""
    with FakeGitHub() as github:
        on_main = [add_linux(github, test_fails=fails) for fails in (False, True, True)]
        pull = github.add_pull()
        add_linux(github, pull, shared_breaks=True, test_fails=True)
        for number in range(13):
            github.add_run(pull, workflow=f"check {number}").add_job("check")
        url = f"{on_main[0].url.partition('/actions/')[0]}/pull/{pull.number}"
        done = ci_verdict("report", url, "--format", "html", env=github.env | QUICK)
    assert done.returncode == 0, done.stderr
    return done.stdout, on_main[1].head_sha


def test_the_failed_workflow_is_in_sight_and_the_others_unfold(explore, written):
    workflows = explore(written[0]).locator("#workflows")
    assert "1 failed: linux" in workflows.inner_text() and "check 0" not in workflows.inner_text()
    workflows.get_by_text("14 workflows").click()
    assert workflows.locator("tbody tr").first.inner_text().split("\t")[:3] == [
        "linux",
        "❌ failed",
        "2 passed, 4 failed",
    ]


def test_the_matrix_has_the_files_own_keys_and_a_cell_names_its_cause(explore, written):
    matrix = explore(written[0]).locator("#matrix")
    matrix.get_by_role("button", name=re.compile("^(?=.*clang 16)(?=.*shared ON).*: failed")).click()
    assert matrix.locator(".detail small").all_inner_texts() == [
        "Compile error in include/view.h:12",
        "cxx: clang++-16 · shared: ON · cxxflags: -stdlib=libc++",
    ]


def test_jobs_are_found_by_values_that_their_names_lack(explore, written):
    jobs = explore(written[0]).locator("#jobs")
    jobs.get_by_label("Search jobs").fill("libc++")
    assert len(rows(jobs)) == 2 and all(row[0].startswith("linux / build (clang++-16") for row in rows(jobs))


def test_a_cause_has_its_history(explore, written):
    page, commit = explore(written[0]), written[1]
    old = page.locator("#causes article", has_text="Already on main")
    assert f"Failing on main since {commit[:7]} (2 runs)." in old.inner_text()
    assert old.get_by_role("link", name=commit[:7]).get_attribute("href").endswith(f"/commit/{commit}")
