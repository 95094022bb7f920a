"""Where the runs come from: GitHub, a folder that `save` fills, and sources that cannot be read."""

import os
import pty
import shutil
import subprocess

import pytest

from tests.history.stories import NAMES, add_run, compile_error, history, save, workflow_url
from tests.support import COMMAND, ci_verdict, environment


def said(report):
    return " ".join(report["notices"])


def test_a_url_gives_what_its_saved_runs_give(month, tmp_path):
    github, runs, folder = month
    github.requests.clear()
    live = history(workflow_url(github), env=github.env)
    assert len(github.api_requests) <= 3 + 3 * len(runs)
    assert {request.method for request in github.requests} == {"GET"}
    assert ci_verdict("save", workflow_url(github), tmp_path, env=github.env).returncode == 0
    assert live == history(tmp_path) == history(folder)


def test_only_the_branchs_own_finished_runs_are_taken(github):
    own = [add_run(github, names=NAMES[:2]) for _ in range(3)]
    add_run(github, names=NAMES[:2], pull=github.add_pull(7, fork=True, head_branch="main"))
    release = add_run(github, names=NAMES[:2], branch="release/2")
    add_run(github, names=NAMES[:2], workflow="Docs")
    github.add_run().add_job(NAMES[0], "in_progress")

    def ids(*arguments):
        return [run["id"] for run in history(*arguments, env=github.env)["timeline"]]

    url = workflow_url(github)
    assert ids(url) == [run.id for run in own]
    assert ids(url, "--runs", 2) == [run.id for run in own[1:]]
    assert ids(f"{url}?query=branch%3Arelease%2F2") == [release.id]
    assert len(ids(url, "--branch", "*")) == 5
    github.edit_objects("/widgets$", lambda each: each.update(default_branch="release/2"))
    assert ids(url) == [release.id]


def test_when_requests_run_out_older_runs_are_counted_and_failed_logs_still_read(github):
    runs = [add_run(github, {NAMES[0]: compile_error("x")} if n > 37 else {}, NAMES[:4]) for n in range(40)]
    report = history(workflow_url(github), "--max-requests", 40, env=github.env)
    assert len(github.api_requests) <= 40
    assert report["runs"] + report["unread_runs"] == 40
    assert f"{report['unread_runs']} runs could not be read. A report may make 40 requests" in said(report)
    assert [run["id"] for run in report["timeline"]] == [run.id for run in runs[report["unread_runs"] :]]
    assert report["causes"][0]["runs"] == 2


def test_expired_logs_are_said_once(github):
    for _ in range(3):
        github.add_run().add_job("test", "failure", log_status=410)
    report = history(workflow_url(github), env=github.env)
    assert said(report).count("no longer keeps") == 1
    assert "No log was read for 3 of 3 failed jobs" in said(report)


def test_a_job_that_ran_out_of_time_failed(github):
    add_run(github, names=["test"])
    message = "The job has exceeded the maximum execution time of 1h0m0s"
    github.add_run().add_job("test", "cancelled", annotations=(message,))
    assert history(workflow_url(github), env=github.env)["jobs"][0]["failures"] == 1


def test_save_tops_up_with_what_is_new_lacking_or_run_again(github, tmp_path):
    runs = [add_run(github, {NAMES[0]: compile_error("x")}, NAMES[:4]) for _ in range(8)]

    def top_up(*arguments):
        github.requests.clear()
        return ci_verdict("save", workflow_url(github), tmp_path, *arguments, env=github.env).stdout

    assert "could not be read: save again" in top_up("--max-requests", 20)
    top_up("--logs", "failed")
    assert history(tmp_path)["runs"] == 8
    top_up()
    assert len(list(tmp_path.glob("*/logs/*.log"))) == 32
    assert top_up() == f"Saved 0 runs to {tmp_path}, which already had 8\n"
    assert len(github.api_requests) == 2
    runs[0].rerun(runs[0].jobs[0])
    runs[0].add_job(NAMES[0])
    add_run(github, names=NAMES[:4])
    assert top_up() == f"Saved 2 runs to {tmp_path}, which already had 7\n"
    assert history(tmp_path).items() >= {"runs": 9, "red_runs": 7, "notices": []}.items()


def test_damaged_runs_copies_and_other_workflows_in_a_folder(github, tmp_path):
    for _ in range(5):
        add_run(github, names=NAMES[:2])
    first, second, third, *_ = save(github, tmp_path).iterdir()
    github.runs.clear()
    add_run(github, names=["sphinx"], workflow="Docs")
    save(github, tmp_path)
    (first / "jobs.json").write_text('{"jobs": [')
    (second / "jobs.json").unlink()
    shutil.copytree(third, tmp_path / "copy")
    report = history(tmp_path)
    assert (report["runs"], report["unread_runs"]) == (3, 2)
    assert "2 runs could not be read" in said(report)
    assert "1 run of other workflows" in said(report)
    for glob in ("Doc*", "docs.yml", "!CI"):
        assert history(tmp_path, "--workflows", glob)["workflow"] == "Docs"


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["history", "empty"], "holds no saved run"),
        (["history", "missing"], "There is no file"),
        (["history", "a.log"], "lists no jobs"),
        (["history", "runs", "missing"], "missing is no folder. Give one URL"),
        (["history", "jobs.json"], "Give the folder that holds it"),
        (["report", "jobs.json"], "Give the folder that holds it"),
        (["report", "runs", "--base", "12"], "needs a URL as the source"),
        (["history", "runs", "--runs", "0"], "--runs is not valid"),
        (["history", "runs", "--branch", "other"], "fits --branch."),
        (["history", "https://github.com/acme/widgets/pull/7"], "Give a workflow's URL"),
        (["history", "https://github.com/acme/widgets"], "workflows/ci.yml"),
        (["history", "github.com/acme/widgets/actions/workflows/ci.yml", "--branch", "x"], "no finished run"),
        (["history", "github.com/acme/other/actions/workflows/ci.yml"], "404"),
        (["save", "github.com/acme/widgets/actions/runs/1", "new", "--runs", "3"], "need a workflow's URL"),
    ],
)
def test_bad_input_gets_one_clear_message(github, tmp_path, arguments, advice):
    add_run(github, names=NAMES[:2])
    save(github, tmp_path / "runs")
    (tmp_path / "empty").mkdir()
    (tmp_path / "jobs.json").write_text('{"jobs": []}')
    (tmp_path / "a.log").write_text(compile_error("x"))
    done = ci_verdict(*arguments, env=github.env, cwd=tmp_path)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert advice in done.stderr


def test_a_terminal_gets_a_progress_bar_and_a_pipe_none(github):
    add_run(github, names=NAMES[:2])
    assert ci_verdict("history", workflow_url(github), env=github.env).stderr == ""
    screen, terminal = pty.openpty()
    env = environment(github.env | {"TERM": "xterm"})
    subprocess.run(
        [COMMAND, "history", workflow_url(github)], env=env, stderr=terminal, stdout=subprocess.PIPE
    )
    os.close(terminal)
    assert b"Listing jobs" in os.read(screen, 1 << 16)
    os.close(screen)
