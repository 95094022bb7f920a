"""Bad input gets one message that names the cause and the fix, status 2, and no traceback or token."""

import pytest

from tests.scenes import red_run, step_env
from tests.support import ci_verdict


def refusal(done):
    assert (done.returncode, done.stdout) == (2, "")
    [message] = done.stderr.splitlines()
    assert "fault of ours" not in message
    return message


@pytest.mark.parametrize(
    ("files", "arguments", "words"),
    [
        ({}, ["absent.log"], "no file absent.log"),
        ({"a.log": b""}, ["a.log"], "a.log is empty"),
        ({"a.zip": b"PK\x03\x04rest"}, ["a.zip"], "damaged zip"),
        ({"a.log.gz": b"\x1f\x8b\x08rest"}, ["a.log.gz"], "damaged gzip"),
        ({"a.xml": b"<coverage/>"}, ["a.xml"], "not JUnit"),
        ({"a.xml": b"<testsuite><a></b></testsuite>"}, ["a.xml"], "line 1"),
        ({"jobs.json": b"{"}, ["."], "jobs.json"),
        ({"run.json": b"{}"}, ["."], "no jobs.json"),
        ({}, ["."], "no saved run"),
        ({}, ["https://github.com/acme/widgets/issues/1"], "not the URL of a run"),
        ({}, ["https://git.example.com/acme/widgets/pull/1"], "GITHUB_API_URL"),
        ({"a.log": b"x"}, ["a.log", "--logs", "some"], "--logs"),
        ({"a.log": b"x"}, ["a.log", "--name-patterns", "("], "not a regular expression"),
        ({"a.log": b"x"}, ["a.log", "--runner-prices", "gpu"], "label=USD per minute"),
        ({"a.log": b"x"}, ["a.log", "--base", "absent"], "no file absent"),
        ({"a.log": b"x"}, ["a.log", "--output", "absent/out.txt"], "--output"),
    ],
)
def test_report(tmp_path, files, arguments, words):
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    assert words in refusal(ci_verdict("report", *arguments, cwd=tmp_path))


@pytest.mark.parametrize("token", ["wrong-token-1234", "two words-1234"])
def test_a_wrong_token_is_named_and_not_shown(github, token):
    message = refusal(ci_verdict("report", red_run(github).url, env=github.env | {"GITHUB_TOKEN": token}))
    assert "token" in message.lower() and "1234" not in message


def test_with_no_token_the_message_says_how_to_get_one(github):
    github.private = True
    done = ci_verdict("report", red_run(github).url, env={"GITHUB_API_URL": github.api_url})
    assert "gh auth token" in refusal(done)


def test_an_unknown_run(github, tmp_path):
    done = ci_verdict("save", red_run(github).url + "9", tmp_path / "out", env=github.env)
    assert "could not be opened" in refusal(done) and not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    ("name", "value", "words"),
    [
        ("INPUT_FAIL_ON", "sometimes", "`fail_on`"),
        ("INPUT_MAX_REQUESTS", "many", "`max_requests`"),
        ("INPUT_BASE", "main", "a run id"),
        ("INPUT_FILES", "/etc/*", "inside the workspace"),
        ("INPUT_GITHUB_TOKEN", "", "`github_token` is empty"),
        ("GITHUB_EVENT_PATH", "absent.json", "GITHUB_EVENT_PATH"),
        ("GITHUB_REPOSITORY", "", "ci-verdict report"),
    ],
)
def test_action(github, tmp_path, name, value, words):
    env = step_env(github, red_run(github, github.add_pull()), tmp_path) | {name: value}
    message = refusal(ci_verdict("action", env=env))
    assert message.startswith("::error::") and words in message and not github.comments
