"""Records the two example runs by building `project/` in every configuration. See README.md."""

import itertools
import json
import os
import shutil
import subprocess
import tempfile
import time
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

from tests.fake_github import shapes
from tests.fake_github.world import World

HERE = Path(__file__).parent
REPOSITORY = "example/widgets"
WORKSPACE = "/home/runner/work/widgets/widgets"
COMPILERS = {
    **{f"gcc-{version}": f"g++-{version}" for version in (11, 12, 14)},
    **{f"clang-{version}": f"clang++-{version}" for version in (14, 15, 16, 19)},
}
STANDARDS = (17, 20, 23)


class Runner:
    """Runs one job's steps, and keeps its log as GitHub's runner would. Its clock begins at `start`."""

    def __init__(self, name, checkout, start):
        self.checkout, self.start, self.began = checkout, start, time.monotonic()
        self.lines, self.steps, self.conclusion = [], [], "success"
        self.say("Current runner version: '2.336.0'", f"Complete job name: {name}")

    def now(self):
        return self.start + timedelta(seconds=time.monotonic() - self.began)

    def say(self, *lines):
        self.lines += [f"{self.now():%Y-%m-%dT%H:%M:%S.%f}0Z {line}\n" for line in lines]

    def step(self, name, command):
        started_at = shapes.stamp(self.now())
        conclusion = self._run(command) if self.conclusion == "success" else "skipped"
        step = {"name": name, "number": len(self.steps) + 1, "status": "completed", "conclusion": conclusion}
        self.steps.append(step | {"started_at": started_at, "completed_at": shapes.stamp(self.now())})

    def _run(self, command):
        self.say(f"##[group]Run {command}", command, "shell: /usr/bin/bash -e {0}", "##[endgroup]")
        env = {"PATH": os.environ["PATH"], "LANG": "C.UTF-8"}
        output = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "encoding": "utf-8"}
        with subprocess.Popen(["bash", "-ec", command], cwd=self.checkout, env=env, **output) as process:
            for line in process.stdout:
                self.say(line.removesuffix("\n"))
        if process.returncode:
            self.say(f"##[error]Process completed with exit code {process.returncode}.")
            self.conclusion = "failure"
        return self.conclusion


def record_job(run, checkout, compiler, standard):
    name, program = f"test ({compiler}, c++{standard})", COMPILERS[compiler]
    shutil.rmtree(checkout / "build", ignore_errors=True)
    runner = Runner(name, checkout, run.attempt_starts[0])
    runner.step("Configure", f"CXX={program} cmake -B build -G Ninja -DCMAKE_CXX_STANDARD={standard}")
    runner.step("Build", "cmake --build build")
    runner.step("Test", "ctest --test-dir build --output-on-failure")
    runner.say("Cleaning up orphan processes")
    log = "".join(runner.lines).replace(str(checkout), WORKSPACE)
    log = log.replace(shutil.which(program), f"/usr/bin/{program}")
    seconds = (runner.now() - runner.start).total_seconds()
    job = run.add_job(name, runner.conclusion, log=log, seconds=seconds, queued_seconds=0)
    print(f"{run.branch}: {name}: {runner.conclusion}", flush=True)
    return job, runner.steps


def record_run(run, checkout, folder):
    world = run.world
    github = SimpleNamespace(**vars(world), private=False, api_url="https://api.github.com")
    github.repository_api = f"{github.api_url}/repos/{REPOSITORY}"
    recorded = [record_job(run, checkout, *each) for each in itertools.product(COMPILERS, STANDARDS)]
    jobs = [shapes.job(github, run, job) | {"steps": steps} for job, steps in recorded]
    finished = {"updated_at": max(job["completed_at"] for job in jobs)}
    payloads = {"run": shapes.run(github, run) | finished, "jobs": {"total_count": len(jobs), "jobs": jobs}}

    shutil.rmtree(folder, ignore_errors=True)
    (folder / "logs").mkdir(parents=True)
    for name, payload in payloads.items():
        (folder / f"{name}.json").write_text(json.dumps(payload, indent=1) + "\n", encoding="utf-8")
    for job in run.jobs:
        (folder / "logs" / f"{job.id}.log").write_bytes(job.log)


def main():
    needed = ("git", "cmake", "ninja", *COMPILERS.values())
    if missing := [program for program in needed if not shutil.which(program)]:
        raise SystemExit(f"Put these on the PATH first: {', '.join(missing)}")
    world = World(REPOSITORY, "https://github.com")
    with tempfile.TemporaryDirectory() as scratch:
        checkout = Path(shutil.copytree(HERE / "project", Path(scratch).resolve() / "widgets"))
        record_run(world.add_run(attempt_starts=[datetime.now(UTC)]), checkout, HERE / "main")
        subprocess.run(["git", "apply", HERE.resolve() / "pull-request.patch"], cwd=checkout, check=True)
        pull = world.add_pull(7, head_branch="row-layout")
        record_run(world.add_run(pull, attempt_starts=[datetime.now(UTC)]), checkout, HERE / "pull-request")


if __name__ == "__main__":
    main()
