"""What the runner gives a container action: its environment and its event file."""

import json
import re
from pathlib import Path

from tests.fake_github import shapes

OWN_JOB = "verdict"


def _payload(github, run, event):
    if event == "workflow_run":
        return {"action": "completed", "workflow_run": shapes.run(github, run)}
    if event.startswith("pull_request"):
        pull = shapes.pull(github, run.pull)
        pull["head"]["sha"] = run.head_sha
        return {"action": "synchronize", "number": run.pull.number, "pull_request": pull}
    if event == "merge_group":
        head = {"head_sha": run.head_sha, "head_ref": f"refs/heads/{run.branch}"}
        base = {"base_sha": run.pull.base_sha, "base_ref": f"refs/heads/{run.pull.base_branch}"}
        return {"action": "checks_requested", "merge_group": head | base}
    before = github.parents[run.head_sha] or "0" * 40
    return {"ref": f"refs/heads/{run.branch}", "before": before, "after": run.head_sha}


def _commit_and_ref(github, run, event):
    if event == "pull_request":
        return run.merge_sha, f"refs/pull/{run.pull.number}/merge"
    if event in ("pull_request_target", "workflow_run"):
        return github.branches["main"], "refs/heads/main"
    return run.head_sha, f"refs/heads/{run.branch}"


def _own_job(run):
    running = (job for job in run.jobs_of(run.attempt) if job.name == OWN_JOB and not job.finished)
    steps = [
        ("Set up job", "success"),
        ("Build acme/ci-verdict@v1", "success"),
        ("Run acme/ci-verdict@v1", "in_progress"),
    ]
    return next(running, None) or run.add_job(OWN_JOB, "in_progress", steps=steps)


def action_env(github, run, folder, event, own_job, inputs):
    event = event or run.event
    if event == "workflow_run":
        host = github.add_run(event=event, head_sha=github.branches["main"], workflow="Verdict")
    else:
        host = run
    own_job = own_job or _own_job(host)
    workspace = folder / "workspace"
    workspace.mkdir(parents=True, exist_ok=True)
    payload = _payload(github, run, event) | {"repository": shapes.repository(github, github.repository)}
    files = {"GITHUB_EVENT_PATH": json.dumps(payload), "GITHUB_OUTPUT": "", "GITHUB_STEP_SUMMARY": ""}
    for name, text in files.items():
        (folder / name.lower()).write_text(text, encoding="utf-8")
    sha, ref = _commit_and_ref(github, run, event)
    inputs = {"github_token": github.token, "job_id": own_job.id} | inputs
    return {
        "GITHUB_ACTIONS": "true",
        "GITHUB_API_URL": github.api_url,
        "GITHUB_SERVER_URL": github.server_url,
        "GITHUB_REPOSITORY": github.repository,
        "GITHUB_REPOSITORY_ID": str(payload["repository"]["id"]),
        "GITHUB_RUN_ID": str(host.id),
        "GITHUB_RUN_ATTEMPT": str(host.attempt),
        "GITHUB_JOB": OWN_JOB,
        "GITHUB_SHA": sha,
        "GITHUB_REF": ref,
        "GITHUB_EVENT_NAME": event,
        "GITHUB_WORKFLOW": host.workflow,
        "GITHUB_WORKFLOW_REF": f"{github.repository}/{host.path}@{ref}",
        "GITHUB_WORKSPACE": str(workspace),
        "RUNNER_NAME": own_job.runner_name,
        **{name: str(folder / name.lower()) for name in files},
        **{f"INPUT_{name.upper()}": str(value) for name, value in inputs.items()},
    }


def read_outputs(env):
    """The step's outputs. As on the runner, a line that is neither form of assignment is an error."""
    lines, outputs = iter(Path(env["GITHUB_OUTPUT"]).read_text(encoding="utf-8").split("\n")), {}
    for line in filter(None, lines):
        name, operator, rest = re.split("(=|<<)", line, maxsplit=1)
        outputs[name] = rest if operator == "=" else "\n".join(iter(lines.__next__, rest))
    return outputs
