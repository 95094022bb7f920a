"""The calls that read runs, logs, artifacts, commits and pull requests."""

import base64
import re
from datetime import datetime

from tests.fake_github import shapes
from tests.fake_github.messages import Refusal, found, json_reply, page_reply


def _run(github, run_id, attempt=None):
    run = found(github.runs.get(int(run_id)))
    attempt = int(attempt or run.attempt)
    return run, found(attempt if 1 <= attempt <= run.attempt else None)


def find_job(github, job_id):
    wanted = int(job_id)
    return next(((run, job) for run in github.runs.values() for job in run.jobs if job.id == wanted), None)


def get_run(github, request, run_id, attempt):
    return json_reply(shapes.run(github, *_run(github, run_id, attempt)))


def list_runs(github, request, workflow):
    query = request.query

    def matches(run):
        exact = {"branch": run.branch, "event": run.event, "head_sha": run.head_sha}
        limit = query.get("created", "").removeprefix("<=")
        return (
            workflow in (None, str(run.workflow_id), run.path.rpartition("/")[2])
            and all(query.get(key, value) == value for key, value in exact.items())
            and ("status" not in query or query["status"] in run.outcome(run.attempt))
            and (not limit or run.attempt_starts[0] <= datetime.fromisoformat(limit))
        )

    runs = sorted(filter(matches, github.runs.values()), key=lambda run: run.attempt_starts[0], reverse=True)
    return page_reply(github, request, runs[:1000], lambda run: shapes.run(github, run), "workflow_runs")


def list_workflows(github, request):
    workflows = {
        run.workflow_id: {"id": run.workflow_id, "name": run.workflow} for run in github.runs.values()
    }
    return page_reply(github, request, list(workflows.values()), key="workflows")


def list_jobs(github, request, run_id, attempt):
    run, number = _run(github, run_id, attempt)
    jobs = run.jobs if request.query.get("filter") == "all" and not attempt else run.jobs_of(number)
    listed = [job for job in jobs if job.listed]
    # A check run made through the API lands under the first run of its commit.
    first = next(other for other in github.runs.values() if other.head_sha == run.head_sha)
    checks = [check for check in github.check_runs if check["head_sha"] == run.head_sha and run is first]

    def shape(item):
        return (shapes.check_run_as_job if isinstance(item, dict) else shapes.job)(github, run, item)

    return page_reply(github, request, listed + checks, shape, "jobs", len(jobs) - len(listed))


def get_job(github, request, job_id):
    return json_reply(shapes.job(github, *found(find_job(github, job_id))))


def get_job_log(github, request, job_id):
    _, job = found(find_job(github, job_id))
    if job.log_status == 410:
        raise Refusal(410, "Server Error")
    exists = job.finished and job.started and job.log_status == 200
    return github.redirect(f"logs/{job.id}", job.log if exists else None)


def get_archive(github, request, run_id, attempt):
    run, number = _run(github, run_id, attempt)
    if run.outcome(number)[0] != "completed":
        raise Refusal(404, "Not Found")
    return github.redirect(f"archives/{run.id}/{number}", run.archive(number))


def list_artifacts(github, request, run_id):
    run, _ = _run(github, run_id)
    artifacts = [each for each in run.artifacts if request.query.get("name", each.name) == each.name]
    return page_reply(github, request, artifacts, lambda each: shapes.artifact(github, each), "artifacts")


def get_artifact(github, request, artifact_id):
    artifacts = {each.id: each for run in github.runs.values() for each in run.artifacts}
    artifact = found(artifacts.get(int(artifact_id)))
    if artifact.expired:
        raise Refusal(410, "Artifact has expired")
    return github.redirect(f"artifacts/{artifact.id}", artifact.content)


def get_pull(github, request, number):
    return json_reply(shapes.pull(github, found(github.pulls.get(int(number)))))


def list_pulls(github, request):
    def matches(pull):
        head = f"{pull.head_repository.split('/')[0]}:{pull.head_branch}"
        return request.query.get("state", "open") in ("all", pull.state) and (
            request.query.get("head", head) == head
        )

    pulls = list(filter(matches, reversed(github.pulls.values())))
    return page_reply(github, request, pulls, lambda pull: shapes.pull(github, pull))


def list_pulls_of_commit(github, request, sha):
    pulls = [
        pull
        for pull in github.pulls.values()
        if pull.head_repository == github.repository
        and (pull.state == "open" or pull.merged)
        and sha in set(github.history(pull.head_sha)) - set(github.history(pull.base_sha))
    ]
    return page_reply(github, request, pulls, lambda pull: shapes.pull(github, pull))


def list_files(github, request, number):
    pull = found(github.pulls.get(int(number)))

    def shape(name):
        patch = {"patch": pull.patches[name]} if name in pull.patches else {}
        return {"filename": name, "status": "modified", **patch}

    return page_reply(github, request, list(pull.files)[:3000], shape)


def get_commit(github, request, sha):
    parents = github.merges.get(sha) or [github.parents[found(sha if sha in github.parents else None)]]
    return json_reply({"sha": sha, "parents": [{"sha": parent} for parent in parents if parent]})


def get_workflow_file(github, request, name):
    """From the newest run that used the commit, or else as the default branch's runs have it."""
    ref = request.query.get("ref")
    if pull := re.fullmatch(r"refs/pull/(\d+)/merge", ref or ""):
        ref = found(found(github.pulls.get(int(pull[1]))).merge_sha)
    runs = [run for run in github.runs.values() if ref in (run.merge_sha or run.head_sha, None)]
    text = next((run.files[name] for run in reversed(runs) if name in run.files), "jobs: {}")
    content = found(text).encode()
    large = len(content) > 1 << 20
    encoded = "" if large else base64.encodebytes(content).decode()
    return json_reply({"type": "file", "encoding": "none" if large else "base64", "content": encoded})


def compare(github, request, base, head):
    old, new = (github.history(found(sha if sha in github.parents else None)) for sha in (base, head))
    ahead, behind = [sha for sha in reversed(new) if sha not in old], set(old) - set(new)
    status = ("diverged" if behind else "ahead") if ahead else ("behind" if behind else "identical")
    counts = {"ahead_by": len(ahead), "behind_by": len(behind), "total_commits": len(ahead)}
    commits = {
        "merge_base_commit": {"sha": next(sha for sha in new if sha in old)},
        "commits": [{"sha": sha} for sha in ahead[-250:]],
        "files": [{"filename": name} for sha in ahead for name in github.changed_files.get(sha, ())][:300],
    }
    return json_reply({"status": status, **counts, **commits})
