"""`report` and `save` on all the workflows of a pull request."""

import pytest

from tests.scenes import compile_error, green_run, red_run
from tests.support import ci_verdict, json_report

URL = "https://github.com/acme/widgets/pull/7"


@pytest.fixture
def runs(github):
    """Linux fails as it does on main, Windows fails anew, and Docs passed when it ran again."""
    red_run(github, workflow="Linux")
    green_run(github, workflow="Windows", head_sha=github.branches["main"])
    pull = github.add_pull()
    github.add_run(pull, workflow="Docs").add_job("build", "failure", output=compile_error("superseded"))
    github.add_run(pull, workflow="Docs").add_job("build")
    windows = github.add_run(pull, workflow="Windows")
    windows.add_job("build (gcc-9, 17)", "failure", output=compile_error("no such type", line=30))
    github.add_run(pull, workflow="Windows", conclusion="skipped")
    green_run(github, pull, workflow="Linux", event="push")
    return red_run(github, pull, workflow="Linux"), windows


def outline(report):
    jobs = sorted((job["workflow"], job["status"]) for job in report["jobs"])
    return jobs, sorted((failure["error"]["line"], failure["novelty"]) for failure in report["failures"])


JOBS = [("Docs", "passed"), ("Linux", "failed"), ("Linux", "passed"), ("Windows", "failed")]
COMPARED = [(12, "on-base"), (30, "new")]


def test_a_pull_requests_url_covers_all_its_workflows(github, runs):
    assert outline(json_report(URL, env=github.env)) == (JOBS, COMPARED)
    assert outline(json_report(URL, "--workflows", "L*", env=github.env)) == (JOBS[1:3], COMPARED[:1])
    done = ci_verdict("report", URL, "--workflows", "typo", env=github.env)
    assert done.returncode == 2 and "matches `workflows`" in done.stderr


def test_a_saved_pull_request_gives_the_same_report(github, runs, tmp_path):
    for _ in range(2):
        assert ci_verdict("save", URL, tmp_path / "pull", env=github.env).returncode == 0
    for run in list(github.runs.values())[:2]:
        ci_verdict("save", run.url, tmp_path / "main" / run.workflow, env=github.env)
    assert outline(json_report(tmp_path / "pull", "--base", tmp_path / "main")) == (JOBS, COMPARED)
    two = [tmp_path / "pull" / str(run.id) for run in runs]
    assert outline(json_report(*two, "--base", tmp_path / "main/Linux")) == (
        JOBS[1:],
        [(12, "on-base"), (30, "unknown")],
    )
    done = ci_verdict("report", two[0], tmp_path / "main/Linux")
    assert done.returncode == 2 and "one commit" in done.stderr
    assert "holds something other" in ci_verdict("save", URL, tmp_path / "main", env=github.env).stderr


def test_a_saved_failure_stands_though_a_later_run_skips_its_job(github, tmp_path):
    pull = github.add_pull()
    github.add_run(pull).add_job("build", "failure", output=compile_error())
    later = github.add_run(pull)
    later.add_job("filter"), later.add_job("build", "skipped")
    ci_verdict("save", URL, tmp_path / "pull", env=github.env)
    report = json_report(tmp_path / "pull")
    assert (report["verdict"], report["failures"][0]["error"]["line"]) == ("failed", 12)
