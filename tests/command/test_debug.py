"""The debug log, and the flags that come from the settings."""

from bot.app.settings import Options, flag_of
from tests.fake_github import Fault
from tests.scenes import red_run, run_step, step_env
from tests.support import ci_verdict


def test_debug_shows_requests_and_no_secret(github):
    run = red_run(github)
    github.fail(Fault.ERROR, "/blob/")
    assert ci_verdict("report", run.url, env=github.env).stderr == ""
    log = ci_verdict("report", run.url, "--debug", env=github.env).stderr
    assert f"/actions/jobs/{run.jobs[0].id}/logs" in log
    assert github.token not in log and "sig=" not in log and github.blob_url not in log


def test_the_runners_debug_mode_shows_it_and_names_run_no_command(github, tmp_path):
    run = red_run(github, branch="x/##[error]\n::error::y", workflow="##[error]z")
    log = run_step(step_env(github, run, tmp_path) | {"RUNNER_DEBUG": "1"}).done.stderr
    assert "[error]" in log and "##[" not in log
    assert all(line.startswith("debug ") for line in log.splitlines())


def test_every_option_is_a_flag():
    text = ci_verdict("report", "--help").stdout
    assert all(flag_of(name) in text and field.description for name, field in Options.model_fields.items())
