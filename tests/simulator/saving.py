"""Writes a played run as a saved run: GitHub's payloads, and a log for each job that started."""

import itertools
import json
import time
from operator import attrgetter

from tests.simulator import output

_REPOSITORY = {
    "full_name": "example/widgets",
    "html_url": "https://github.com/example/widgets",
    "private": False,
}
_FIRST_RUN = 1_767_225_600
_DAY = 86_400
COPY = 10_000_000  # Added to the id of a job that a re-run lists again without running it.


def save(project, run, folder):
    (folder / "logs").mkdir(parents=True)
    in_change = run.commit == project.history
    url = f"{_REPOSITORY['html_url']}/actions/runs/{run.id}"
    shared = {"head_sha": run.sha, "head_branch": "change" if in_change else "main"}
    began = [_FIRST_RUN + _DAY * run.commit + _DAY // 2 * index for index in range(len(run.attempts))]
    listed = []
    for attempt, jobs in enumerate(run.attempts, 1):
        for job in jobs:
            job_id = job.id if job.attempt == attempt else job.id + COPY
            payload, log = _job(project, job, began[job.attempt - 1])
            listed.append(
                {"id": job_id, "run_id": run.id, "run_attempt": attempt, "html_url": f"{url}/job/{job_id}"}
                | {"workflow_name": "CI", "created_at": _stamp(began[attempt - 1])}
                | shared
                | payload
            )
            if log:
                (folder / f"logs/{job_id}.log").write_bytes(log.encode())
    payload = shared | {
        "id": run.id,
        "name": "CI",
        "path": ".github/workflows/ci.yml",
        "workflow_id": 7,
        "run_number": run.commit + 1,
        "run_attempt": len(run.attempts),
        "event": "pull_request" if in_change else "push",
        "status": "completed",
        "conclusion": "success" if all(job.conclusion == "success" for job in run.jobs) else "failure",
        "html_url": url,
        "created_at": _stamp(began[0]),
        "run_started_at": _stamp(began[-1]),
        "repository": _REPOSITORY,
        "head_repository": _REPOSITORY,
    }
    (folder / "run.json").write_text(json.dumps(payload))
    (folder / "jobs.json").write_text(json.dumps({"total_count": len(listed), "jobs": listed}))


def _stamp(seconds):
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def _commands(project, position):
    commands = {
        "Install": "./ci/install-dependencies.sh",
        "Configure": f"CXX={output.driver(project.matrix[position])} cmake -B build -G Ninja",
        "Build": "cmake --build build" + (" -- -k 0" if project.keeps_going else ""),
    }
    if project.shows_cache:
        commands["Cache"] = "ccache --show-stats"
    if position not in project.build_only:
        ctest = project.runner == "ctest"
        commands["Test"] = "ctest --test-dir build --output-on-failure" if ctest else "build/widgets_test"
    return commands


def _job(project, job, began):
    name, now = project.job_name(job.position), began + job.start
    started = stamp = _stamp(now)
    by_step = {step: list(events) for step, events in itertools.groupby(job.events, attrgetter("step"))}
    steps, log = [], [_stamped(f"Current runner version: '2.336.0'\nComplete job name: {name}", stamp)]
    for number, (step, command) in enumerate(_commands(project, job.position).items(), 1):
        events, step_began = by_step.get(step, []), stamp
        conclusion = "skipped" if not events else job.conclusion if step == job.events[-1].step else "success"
        if events:
            now += sum(event.seconds for event in events)
            stamp = _stamp(now)
            lines = [event.text for event in events if event.text]
            if conclusion == "cancelled" or any(fault.symbol == "shutdown" for fault in events[-1].faults):
                lines.append("##[error]The operation was canceled.")
            elif conclusion == "failure":
                lines.append("##[error]Process completed with exit code 1.")
            header = f"##[group]Run {command}\n{command}\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]"
            log += [_stamped(header, step_began), _stamped("\n".join(lines), stamp)]
        times = {"started_at": step_began, "completed_at": stamp}
        steps.append(
            {"name": step, "number": number, "status": "completed", "conclusion": conclusion} | times
        )
    payload = {
        "name": name,
        "status": "completed",
        "conclusion": job.conclusion,
        "started_at": started,
        "completed_at": stamp,
        "labels": ["ubuntu-latest"],
    }
    if not job.events:
        return payload | {"steps": [], "runner_id": 0, "runner_name": ""}, None
    payload |= {"steps": steps, "runner_id": job.id, "runner_name": f"GitHub Actions {job.id}"}
    return payload, "".join([*log, _stamped("Cleaning up orphan processes", stamp)])


def _stamped(text, stamp):
    prefix = f"{stamp[:-1]}.0000000Z "
    return prefix + text.replace("\n", f"\n{prefix}") + "\n"
