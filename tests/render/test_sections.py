"""Every output shows the one list of sections."""

import json
import re
import shutil
import subprocess
import sys
import textwrap
from html import unescape

import pytest
from msgspec.structs import replace

from bot.analysis.report import build_report
from bot.model.diagnosis import History, Novelty, Pattern
from bot.model.run import Status
from bot.render.comment import render_comment
from bot.render.full import render_full
from bot.render.html import render_html
from bot.render.terminal import render_terminal
from tests.render.reports import ERROR, REPOSITORY, RUN, Page, failing_report
from tests.support import ROOT, environment, make_job, make_run

OUTPUTS = {
    "comment": lambda report: Page(render_comment(report)).text,
    "markdown": lambda report: Page(render_full(report, 65_535)).text,
    "terminal": lambda report: render_terminal(report, 500, colour=False),
    "html": lambda report: unescape(re.sub("<[^>]*>", "", render_html(report).partition("<body>")[2])),
}
outputs = pytest.mark.parametrize("write", OUTPUTS.values(), ids=OUTPUTS)


def test_the_recipe_in_the_docs_adds_a_section_to_every_output(tmp_path):
    recipe = (ROOT / "docs/contributing.md").read_text(encoding="utf-8").partition("## Adding a section")[2]
    function = textwrap.dedent(re.search(r"```python\n(.*?) *```", recipe, re.S)[1])
    entry = re.search(r"`(Section\(.*?\))`", recipe)[1]
    sections = shutil.copytree(ROOT / "bot", tmp_path / "bot") / "render/sections"
    with (sections / "timing.py").open("a", encoding="utf-8") as module:
        module.write(function)
    listing = sections / "__init__.py"
    listing.write_text(listing.read_text().replace("SECTIONS = (", f"SECTIONS = ({entry},"))
    times = {"created_at": "00", "started_at": "17", "completed_at": "20"}
    job = {"id": 1, "name": "late", "status": "completed", "conclusion": "success", "runner_name": "r"}
    job |= {field: f"2026-01-02T12:{minute}:00Z" for field, minute in times.items()}
    (tmp_path / "jobs.json").write_text(json.dumps({"jobs": [job]}))
    for form in OUTPUTS:
        command = [sys.executable, "-m", "bot", "report", ".", "--format", form]
        done = subprocess.run(command, cwd=tmp_path, env=environment(), capture_output=True, encoding="utf-8")
        assert re.search(r"Long waits.*late.*17 min", done.stdout, re.S), (form, done.stderr)


def with_history(novelty, history):
    report = failing_report()
    failure = replace(report.diagnosis.failures[1], novelty=novelty, history=history)
    return replace(report, diagnosis=replace(report.diagnosis, failures=(failure,)))


@outputs
def test_a_known_flake_has_its_rate(write):
    text = write(with_history(Novelty.UNKNOWN, History(Pattern.FLAKY, 30, 3, urls=(f"{RUN}/job/9",))))
    assert "Known flake: " in text and "Seen in 3 of the last 30 runs on main." in text
    assert "1 cause: known to flake" in text and "Not comparable" not in text


@outputs
def test_an_old_failure_has_the_commit_that_began_it(write):
    history = History(Pattern.BROKEN, 12, 9, "fed4321" + "0" * 33, (f"{RUN}/job/9", f"{RUN}/job/1"))
    report = with_history(Novelty.ON_BASE, history)
    assert "Failing on main since fed4321 (9 runs)." in write(report)
    assert {f"{REPOSITORY}/commit/{history.since}", f"{RUN}/job/1"} <= set(Page(render_comment(report)).links)


@outputs
def test_a_failure_older_than_the_history_has_its_rate_and_a_new_one_has_none(write):
    history = History(None, 12, 11, urls=(f"{RUN}/job/9",))
    assert "Seen in 11 of the last 12 runs on main." in write(with_history(Novelty.ON_BASE, history))
    assert "Seen in" not in write(with_history(Novelty.NEW, history))


def many_workflows():
    def run(name, *findings):
        status = Status.FAILED if findings else Status.PASSED
        return make_run(
            [replace(make_job("build", {}, findings), workflow=name)], workflow=name, status=status
        )

    return build_report([*(run(f"linux {n}") for n in range(42)), run("windows", ERROR)])


@outputs
def test_among_several_workflows_a_job_is_named_with_its_own(write):
    text = write(many_workflows())
    assert "Fails on windows, in windows / build. Passes on linux." in text and "Workflows" in text


def test_the_comment_gives_all_workflows_one_line():
    assert (
        "**Workflows** ❌ 1 failed: windows · ✅ 42 passed" in render_comment(many_workflows()).splitlines()
    )


def test_the_full_report_counts_the_jobs_of_all_workflows():
    assert "**Jobs** 42 passed, 1 failed, in 43 workflows" in render_full(many_workflows(), 65_535)
