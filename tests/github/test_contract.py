"""The fake must behave as GitHub does, or the other tests prove nothing.

The reference data describes most calls. For all of them, set GITHUB_OPENAPI to the file
generated/api.github.com.json of npm's @octokit/openapi.
"""

import json
import os
import re
from pathlib import Path

import httpx
import jsonschema
import pytest
from msgspec.structs import replace

from bot.github.artifacts import download_artifacts
from bot.github.base import find_base_runs
from bot.github.urls import Link
from tests.fake_github import BOT, READ_ONLY, Fault, read_outputs
from tests.fake_github.github import ROUTES
from tests.github.plans import plan_for, read_all
from tests.scenes import Push
from tests.support import SHARED

DESCRIPTION = Path(os.environ.get("GITHUB_OPENAPI") or SHARED / "github-openapi.json")
ANNOTATION = {"path": "a.cpp", "start_line": 1, "end_line": 1, "annotation_level": "failure", "message": "no"}


@pytest.fixture
def client(github):
    headers = {"Authorization": f"Bearer {github.token}"}
    with httpx.Client(base_url=github.repository_api, headers=headers, verify=False) as client:
        yield client


def check_run(run, **output):
    output = {"title": "t", "summary": "s"} | output
    return {"name": "verdict", "head_sha": run.head_sha, "conclusion": "failure", "output": output}


def as_json_schema(node, whole):
    """OpenAPI's `nullable` in JSON Schema's terms. The fake may leave fields out, but not invent any."""
    if isinstance(node, list):
        return [as_json_schema(each, whole) for each in node]
    if not isinstance(node, dict):
        return node
    schema = {key: as_json_schema(value, whole) for key, value in node.items()}
    if "properties" in node and not whole:
        schema |= {"required": [], "additionalProperties": False}
    if "properties" in node:
        schema.pop("oneOf", None)  # These only restate rules about `status`.
    return {"anyOf": [schema, {"type": "null"}]} if node.get("nullable") is True else schema


def use_every_read(github, api, client, folder):
    base = github.add_run()
    github.add_commit()
    run = github.add_run(github.add_pull(7, fork=True, files=["a.cpp"]))
    for number in range(26):
        run.add_job(str(number))
    run.add_job("skipped", "skipped")
    run.rerun(run.add_job("slow", "cancelled", annotations=["exceeded the maximum execution time"]))
    job = run.add_job("slow")
    run.add_artifact("results", {"a.xml": ""})
    check = client.post("check-runs", json=check_run(run, annotations=[ANNOTATION])).json()
    client.patch(check["url"], json={"output": {"summary": "s", "annotations": [ANNOTATION]}})
    client.patch(client.post("issues/7/comments", json={"body": "a"}).json()["url"], json={"body": "b"})
    client.get("issues/7/comments"), client.get(f"commits/{run.head_sha}/check-runs")
    plan_for(api).runs_of_pull(github.repository, 7)
    plan_for(api).open_link(Link("", github.repository, run_id=base.id))
    plan_for(api).open_link(Link("", github.repository, run_id=run.id, attempt=1))
    live, pull = plan_for(api).open_link(Link("", github.repository, job_id=job.id))
    read_all(live)
    plan_for(api).with_changed_files(github.repository, pull)
    download_artifacts(api, github.repository, live.run, ["*"], folder)
    assert find_base_runs(api, replace(live.run, event="push"), pull).runs[0].id == base.id


def use_every_write(github, act, folder):
    """Through the action, so that the requests are those that PyGithub really makes."""
    github.permissions["actions"] = "write"
    pull = github.add_pull(8)
    github.add_run().add_job("build", "failure")
    github.changed_files[github.add_run(conclusion="cancelled").head_sha] = ["a.cpp"]
    pushed = Push(github, pull, ["CI", "Docs"], folder, status=True, rerun="auto", workflows="CI")
    github.edit_objects(
        "head_sha=", lambda each: "workflow_id" in each and each.update(display_title=each["name"])
    )
    pushed.end("CI", "failure", output="##[error]The runner has received a shutdown signal.")
    pushed.report(pushed.runs[0], patience=1)
    pushed.report(pushed.end("CI", "failure"), patience=1)
    github.add_comment(8, github.comments[-1]["body"], BOT)
    pushed.runs[0].rerun()
    pushed.runs[0].add_job("build")
    pushed.report(pushed.runs[0], patience=1)
    act(pushed.runs[0], event="workflow_run", status_input=True, check=False)


@pytest.mark.skipif(not DESCRIPTION.exists(), reason="GitHub's OpenAPI description is not at hand")
def test_requests_and_replies_fit_githubs_description(github, api, client, act, tmp_path):
    spec, exchanges, answer = json.loads(DESCRIPTION.read_bytes()), [], github.answer
    github.answer = lambda request: exchanges.append((request, answer(request))) or exchanges[-1][1]
    use_every_read(github, api, client, tmp_path)
    use_every_write(github, act, tmp_path)
    components, used = as_json_schema(spec["components"], whole=False), set()

    def resolve(node):
        kind, name = node["$ref"].split("/")[-2:] if "$ref" in node else (None, None)
        return spec["components"][kind][name] if kind else node

    def validate(value, described, whole):
        schema = as_json_schema(described["content"]["application/json"]["schema"], whole)
        jsonschema.Draft4Validator(schema | {"components": components}).validate(value)

    patterns = {
        path: re.compile(re.sub(r"{\w+}", "[^/]+", path.replace("{path}", ".+"))) for path in spec["paths"]
    }
    for request, reply in (exchange for exchange in exchanges if exchange[0].host == "api"):
        method = request.method.lower()
        paths = [
            p for p, each in patterns.items() if each.fullmatch(request.path) and method in spec["paths"][p]
        ]
        if not paths and "GITHUB_OPENAPI" not in os.environ:
            continue
        path = min(paths, key=lambda each: each.count("{"))
        operation = spec["paths"][path][method]
        assert set(request.query) <= {resolve(each)["name"] for each in operation["parameters"]}, str(request)
        described = resolve(operation["responses"][str(reply.status)])
        if request.body:
            validate(request.json, operation["requestBody"], whole=True)
        if reply.body:
            validate(json.loads(reply.body), described, whole=False)
        used.add((request.method, path))
    assert len(used) >= 23
    called = [(request.method, request.path.split("/", 4)[-1]) for request in github.api_requests]
    for method, pattern, *_ in ROUTES:
        assert any(each == method and re.fullmatch(pattern, path) for each, path in called), pattern


@pytest.mark.parametrize(
    "output",
    [
        {"summary": "é" * 32_768},
        {"text": "x" * 65_536},
        {"annotations": [ANNOTATION] * 51},
        {"annotations": [ANNOTATION | {"start_line": 0}]},
        {"annotations": [ANNOTATION | {"title": "x" * 256}]},
    ],
    ids=lambda output: next(iter(output)),
)
def test_a_check_run_past_a_limit_is_refused(github, client, output):
    assert client.post("check-runs", json=check_run(github.add_run(), **output)).status_code == 422
    assert not github.check_runs


def test_annotations_are_appended(github, client):
    url = client.post("check-runs", json=check_run(github.add_run(), annotations=[ANNOTATION] * 50)).json()[
        "url"
    ]
    client.patch(url, json={"output": {"summary": "s", "annotations": [ANNOTATION]}})
    assert len(github.check_runs[0]["annotations"]) == 51


@pytest.mark.parametrize(("fault", "comments"), [(Fault.ERROR, 0), (Fault.ERROR_AFTER, 1)])
def test_a_failed_write_may_have_taken_effect(github, client, fault, comments):
    github.add_pull(7)
    github.fail(fault, "POST")
    assert client.post("issues/7/comments", json={"body": "a"}).status_code == 502
    assert len(github.comments) == comments


def test_comments_need_permission_and_have_a_limit(github, client):
    github.add_pull(7)
    assert client.post("issues/7/comments", json={"body": "x" * 65_537}).status_code == 422
    github.permissions = READ_ONLY
    assert client.post("issues/7/comments", json={"body": "x"}).status_code == 403
    assert client.get("issues/7/comments").json() == []


def test_the_log_host_refuses_a_token_and_unfinished_logs(github, client):
    run = github.add_run()
    done, running = run.add_job("a"), run.add_job("b", "in_progress")
    assert client.get(client.get(f"actions/jobs/{done.id}/logs").headers["location"]).status_code == 403
    assert client.get(f"actions/jobs/{running.id}/logs", follow_redirects=True).status_code == 404
    assert client.get(f"actions/runs/{run.id}/logs").status_code == 404


def test_outputs_are_read_as_the_runner_does(github, tmp_path):
    env = github.action_env(github.add_run(), tmp_path)
    (tmp_path / "github_output").write_text("a=1<<2\nb<<END\nx=1\n\nEND\n")
    assert read_outputs(env) == {"a": "1<<2", "b": "x=1\n"}
