"""Large archives and sets of XML reports are read by worker processes, with the same result."""

import json
import os
from multiprocessing import parent_process

from bot.github.logs import ARCHIVE_ABOVE, WORKERS_ABOVE
from bot.sources.reports import LEAST_BYTES
from bot.workers import read_in_batches
from tests.support import ci_verdict

SECRET = "an-unshaped-value-42"
CASES = f"""<testsuites name="AllTests"><testsuite name="Gear">
<testcase name="Turns" classname="Gear" result="completed"/>
<testcase name="Jams" classname="Gear" result="completed">
<failure message="gear.cc:4&#10;saw {SECRET}"/></testcase>
</testsuite></testsuites>"""


def write_reports(folder, padding):
    (folder / "results").mkdir(parents=True)
    for number in range(3):
        (folder / f"results/{number}.xml").write_text(CASES.replace("ear", f"ear{number}") + " " * padding)
    (folder / "broken.xml").write_text("<html/>")
    (folder / "build.log").write_text("a.cpp:1:1: error: expected ';'\n")
    # A worker that imported from the current folder would stop here.
    (folder / "multiprocessing.py").write_text("raise SystemExit(3)")
    return folder


def test_workers_give_what_one_process_gives(tmp_path):
    small, large = write_reports(tmp_path / "small", 0), write_reports(tmp_path / "large", LEAST_BYTES // 2)
    reports = [f"results/{number}.xml" for number in range(3)]
    for sources, status in (
        (["results"], 0),
        ([*reports, "build.log", "-"], 0),
        (["build.log", "--files", "**/*.xml"], 0),
        ([*reports, "broken.xml"], 2),
    ):
        alone, shared = (
            ci_verdict("report", *sources, "-f", "json", cwd=folder, input="b.cpp:2:1: error: no\n")
            for folder in (small, large)
        )
        assert (shared.returncode, shared.stdout, shared.stderr) == (status, alone.stdout, alone.stderr)
        assert status or json.loads(shared.stdout)["totals"]["tests"]["failed"] == 3


def test_workers_mask_the_token(tmp_path, github):
    run = github.add_run()
    run.add_job("test", "failure")
    write_reports(tmp_path / "workspace", LEAST_BYTES // 2)
    github.token = SECRET
    env = github.action_env(run, tmp_path, "workflow_run", files="results/*.xml")
    done = ci_verdict("action", env=env, cwd=tmp_path / "workspace")
    assert (done.returncode, done.stderr) == (0, "")
    assert "saw ***" in (summary := (tmp_path / "github_step_summary").read_text()) and SECRET not in summary


def test_a_large_archive_gives_what_a_small_one_gives(github, act):
    def report(padding):
        run = github.add_run(github.add_pull())
        for number in range(ARCHIVE_ABOVE + 1):
            output = f"a{number % 2}.cpp:1:1: error: saw {SECRET}\n" + ("." * 999 + "\n") * padding
            run.add_job(f"build {number}", "failure", output=output)
        step = act(run, event="workflow_run")
        assert (step.done.stderr, SECRET in json.dumps(step.report)) == ("", False)
        return [(job["log"], job["error"]) for job in step.report["jobs"]]

    github.token = SECRET
    assert report(WORKERS_ABOVE // ARCHIVE_ABOVE // 1000) == report(0)
    assert not [request for request in github.api_requests if "/actions/jobs/" in request.path]


def die_in_a_worker(batch):
    return os._exit(1) if parent_process() else list(batch)


def test_what_a_worker_cannot_read_is_read_here(monkeypatch):
    monkeypatch.setenv("PYTHONSAFEPATH", "1")  # So that it is restored.
    assert list(read_in_batches(die_in_a_worker, range(500))) == list(range(500))
