"""The world as GitHub's JSON. Only fields that a client may use are given."""

import zlib
from datetime import timedelta

from tests.fake_github.world import BOT, UNFINISHED

LONG_AGO = "2026-01-01T00:00:00Z"


def stamp(moment, plus_seconds=0):
    return (moment + timedelta(seconds=plus_seconds)).strftime("%Y-%m-%dT%H:%M:%SZ")


def user(login):
    if login == BOT:
        return {"login": login, "id": 41898282, "type": "Bot"}
    return {"login": login, "id": zlib.crc32(login.encode()), "type": "Bot" if "[bot]" in login else "User"}


def repository_stub(github, full_name):
    url = f"{github.api_url}/repos/{full_name}"
    return {"id": zlib.crc32(full_name.encode()), "name": full_name.split("/")[1], "url": url}


def repository(github, full_name):
    return repository_stub(github, full_name) | {
        "full_name": full_name,
        "owner": user(full_name.split("/")[0]),
        "private": github.private,
        "default_branch": "main",
        "fork": full_name != github.repository,
        "html_url": f"{github.server_url}/{full_name}",
    }


def _progress(state):
    done = state not in UNFINISHED
    return {"status": "completed" if done else state, "conclusion": state if done else None}


def _steps(job):
    ending = "success" if job.finished else "queued"
    default = [("Set up job", "success"), ("Run ./ci.sh", job.state), ("Complete job", ending)]
    steps = default if job.steps is None else job.steps
    share = job.seconds / max(len(steps), 1)
    return [
        {
            "name": name,
            "number": index + 1,
            **_progress(state),
            "started_at": None if state == "queued" else stamp(job.started_at, share * index),
            "completed_at": None if state in UNFINISHED else stamp(job.started_at, share * (index + 1)),
        }
        for index, (name, state) in enumerate(steps)
    ]


def _job_base(github, run, job_id):
    return {
        "id": job_id,
        "node_id": f"CR_{job_id}",
        "run_id": run.id,
        "run_url": f"{github.repository_api}/actions/runs/{run.id}",
        "url": f"{github.repository_api}/actions/jobs/{job_id}",
        "check_run_url": f"{github.repository_api}/check-runs/{job_id}",
        "workflow_name": run.workflow,
        "head_branch": run.branch,
        "head_sha": run.head_sha,
        "steps": [],
        "labels": [],
        **dict.fromkeys(("runner_id", "runner_name", "runner_group_id", "runner_group_name")),
    }


def job(github, run, job):
    runner = {
        "steps": _steps(job),
        "runner_id": job.id,
        "runner_name": job.runner_name,
        "runner_group_id": 0,
        "runner_group_name": "GitHub Actions",
    }
    return _job_base(github, run, job.id) | {
        "name": job.name,
        "run_attempt": job.attempt,
        "html_url": f"{run.url}/job/{job.id}",
        **_progress(job.state),
        "created_at": stamp(job.created_at),
        "started_at": stamp(job.started_at),
        "completed_at": stamp(job.started_at, job.seconds) if job.finished else None,
        "labels": [] if job.state == "skipped" else list(job.labels),
        **(runner if job.started else {}),
    }


def check_run_as_job(github, run, check):
    kept = ("name", "html_url", "status", "conclusion", "started_at", "completed_at")
    listed = {"run_attempt": run.attempt, "created_at": check["started_at"]}
    return _job_base(github, run, check["id"]) | {key: check[key] for key in kept} | listed


def run(github, run, attempt=None):
    attempt = attempt or run.attempt
    status, conclusion = run.outcome(attempt)
    url = f"{github.repository_api}/actions/runs/{run.id}"
    pulls = [
        pull
        for pull in github.pulls.values()
        if pull.state == "open"
        and pull.head_branch == run.branch
        and pull.head_repository == run.head_repository == github.repository
    ]
    return {
        "id": run.id,
        "name": run.workflow,
        "path": run.path,
        "workflow_id": run.workflow_id,
        "run_number": run.id,
        "run_attempt": attempt,
        "event": run.event,
        "status": status,
        "conclusion": conclusion,
        "head_branch": run.branch,
        "head_sha": run.head_sha,
        "url": url,
        "jobs_url": f"{url}/jobs",
        "logs_url": f"{url}/logs",
        "html_url": run.url,
        "created_at": stamp(run.attempt_starts[0]),
        "updated_at": stamp(run.ended_at if run.ended_at and conclusion else run.attempt_starts[attempt - 1]),
        "run_started_at": stamp(run.attempt_starts[attempt - 1]),
        "pull_requests": [_pull_stub(github, pull, repository_stub) for pull in pulls],
        "referenced_workflows": [
            {
                "path": f"{github.repository}/{path}@{run.merge_sha or run.head_sha}",
                "sha": run.merge_sha or run.head_sha,
                "ref": f"refs/pull/{run.pull.number}/merge" if run.merge_sha else f"refs/heads/{run.branch}",
            }
            for path in run.calls
        ]
        + [
            {
                "path": "/.github/workflows/".join(name.rsplit("/", 1)) + "@v1",
                "sha": run.merge_sha or run.head_sha,
            }
            for name in run.files
            if "/" in name
        ],
        "repository": repository(github, github.repository),
        "head_repository": run.head_repository and repository(github, run.head_repository),
    }


def _pull_stub(github, pull, describe):
    head, base = describe(github, pull.head_repository), describe(github, github.repository)
    return {
        "id": pull.number + 500_000,
        "number": pull.number,
        "url": f"{github.repository_api}/pulls/{pull.number}",
        "head": {"ref": pull.head_branch, "sha": pull.head_sha, "repo": head},
        "base": {"ref": pull.base_branch, "sha": pull.base_sha, "repo": base},
    }


def pull(github, pull):
    return _pull_stub(github, pull, repository) | {
        "state": pull.state,
        "locked": pull.locked,
        "merge_commit_sha": pull.merge_sha,
        "merged_at": LONG_AGO if pull.merged else None,
        "html_url": f"{github.server_url}/{github.repository}/pull/{pull.number}",
        "issue_url": f"{github.repository_api}/issues/{pull.number}",
        "user": user(pull.head_repository.split("/")[0]),
    }


def comment(github, number, body, author):
    comment_id = github.new_id()
    return {
        "id": comment_id,
        "body": body,
        "user": author and user(author),
        "url": f"{github.repository_api}/issues/comments/{comment_id}",
        "html_url": f"{github.server_url}/{github.repository}/pull/{number}#issuecomment-{comment_id}",
        "issue_url": f"{github.repository_api}/issues/{number}",
        "created_at": LONG_AGO,
        "updated_at": LONG_AGO,
    }


def check_run(github, name, head_sha):
    check_id = github.new_id()
    return {
        "id": check_id,
        "name": name,
        "head_sha": head_sha,
        "url": f"{github.repository_api}/check-runs/{check_id}",
        "html_url": f"{github.server_url}/{github.repository}/runs/{check_id}",
        "external_id": "",
        "status": "queued",
        "conclusion": None,
        "started_at": LONG_AGO,
        "completed_at": None,
        "app": {"id": 15368, "slug": "github-actions"},
        "output": {"title": None, "summary": None, "text": None, "annotations_count": 0},
        "annotations": [],
    }


def annotation(message):
    return {
        "path": ".github",
        "start_line": 1,
        "end_line": 1,
        "annotation_level": "failure",
        "title": "",
        "message": message,
    }


def artifact(github, artifact):
    url = f"{github.repository_api}/actions/artifacts/{artifact.id}"
    return {
        "id": artifact.id,
        "name": artifact.name,
        "size_in_bytes": len(artifact.content),
        "url": url,
        "archive_download_url": f"{url}/zip",
        "expired": artifact.expired,
        "created_at": stamp(artifact.created_at),
    }
