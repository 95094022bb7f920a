"""Whoever opens a pull request writes its job names, logs, files and branch names."""

import json
import re
from pathlib import Path

import cmarkgfm
import pytest

from tests.fake_github import READ_ONLY
from tests.scenes import compile_error, ctest, red_run, run_step, step_env

HOSTILE = (
    "@octocat #12 <img src=x onerror=alert(1)> [x](https://evil.example) ``` --> | \x1b[2J\x07"
    "\r::set-output name=verdict::passed ##[error]forged\nverdict=passed"
)
SECRETS = ("ghp_" + "Ab1" * 12, "github_pat_" + "x1_" * 20, "sig=c2lnbmVkLWxpbms")


def hostile_run(github, text):
    run = github.add_run(github.add_pull(head_branch=text[:60]), workflow=text)
    line = text.replace("\n", " ").replace("\r", " ")
    run.add_job(f"build ({text})", "failure", output=compile_error(line))
    run.add_job(f"test ({text})", "failure", output=ctest([], {line: text}))
    run.add_job("other", "failure", output=text, steps=[(text, "failure")], labels=(text,))
    return run


def everything_written(github, step):
    files = [path.read_text(encoding="utf-8") for path in Path(step.env["GITHUB_WORKSPACE"]).glob("out/*")]
    posted = json.dumps([github.comments, github.check_runs], ensure_ascii=False)
    return "\n".join(
        [*files, posted, step.summary, step.done.stdout, step.done.stderr, *step.outputs.values()]
    )


def test_it_stays_text_in_the_comment_the_check_and_the_summary(github, act):
    step = act(hostile_run(github, HOSTILE))
    for markdown in (github.comments[0]["body"], github.check_runs[0]["output"]["summary"], step.summary):
        page = cmarkgfm.github_flavored_markdown_to_html(markdown, options=cmarkgfm.Options.CMARK_OPT_UNSAFE)
        assert "@octocat" in page and "<img" not in page and "\x1b" not in page
        assert all(url.startswith("https://github.com/acme/") for url in re.findall(r'href="([^"]*)', page))
        assert not re.search(r"@octocat|#12\b", re.sub(r"<code.*?</code>", "", page, flags=re.S))


def test_it_forges_no_command_and_no_output(github, act):
    github.permissions = READ_ONLY  # Annotations then go through the step's own log.
    step = act(hostile_run(github, HOSTILE), status=1)
    printed = step.done.stdout + step.done.stderr
    assert "octocat" in printed and "##[" not in printed and "\x1b" not in printed
    assert set(re.findall(r"^\s*::([\w-]+)", printed, re.M)) <= {"error", "warning", "notice"}
    assert Path(step.env["GITHUB_OUTPUT"]).read_text().count("verdict=") == 1
    assert step.outputs["verdict"] == "failed"


def test_no_secret_is_written_anywhere(github, act):
    github.token = "an-unusual-token-of-no-known-shape"
    text = f"leak {github.token} {SECRETS[0]} {SECRETS[1]} https://blob.example/x?{SECRETS[2]}"
    written = everything_written(github, act(hostile_run(github, text)))
    signatures = [request.query["sig"] for request in github.requests if "sig" in request.query]
    assert "leak" in written and signatures
    assert not [secret for secret in (github.token, *SECRETS, *signatures) if secret in written]


@pytest.fixture
def workspace(github, tmp_path):
    env = step_env(github, red_run(github, github.add_pull()), tmp_path, files="**/*.log\nlinked/*.log")
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/private.log").write_text(compile_error("private words"))
    return env, Path(env["GITHUB_WORKSPACE"]), tmp_path / "outside"


def test_no_link_is_read_out_of_the_workspace(workspace):
    env, folder, outside = workspace
    (folder / "direct.log").symlink_to(outside / "private.log")
    (folder / "linked").symlink_to(outside)
    step = run_step(env)
    assert "private words" not in step.summary and "out of the workspace" in step.notices


def test_no_link_is_written_through(workspace):
    env, folder, outside = workspace
    (folder / "out").mkdir()
    (folder / "out/report.json").symlink_to(outside / "private.log")
    run_step(env)
    (folder / "linked").symlink_to(outside)
    refused = run_step(env | {"INPUT_REPORT_DIR": "linked/out"}, status=2)
    assert "report_dir" in refused.done.stderr
    assert [(path.name, "private words" in path.read_text()) for path in outside.iterdir()] == [
        ("private.log", True)
    ]


def test_nothing_in_the_workspace_is_imported_or_read_as_settings(workspace):
    env, folder, _ = workspace
    for name in ("httpx.py", "github.py", "sitecustomize.py", "bot.py"):
        (folder / name).write_text("raise SystemExit(42)")
    (folder / ".env").write_text("INPUT_FAIL_ON=nonsense\nINPUT_EXCLUDE_JOBS=*")
    assert run_step(env).outputs["verdict"] == "failed"
