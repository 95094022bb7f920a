"""Measures `ci-verdict history` on a folder. From the root: `python -m benchmarks.history [RUNS [JOBS]]`."""

import json
import sys
import tempfile
from functools import cache
from pathlib import Path
from random import Random

from benchmarks import workloads
from benchmarks.measuring import heading, measure, row
from tests.fake_github import FakeGitHub, runner_log, shapes
from tests.support import COMMAND

TESTS = workloads.test_names(1879)
REGIONS = ("gcc7", "clang13", "C++14", "clang18/C++20")
STEPS = [(f"Step {number}", "success") for number in range(9)]


def workflow_file(names):
    name = "${{ matrix.lib }} ${{ matrix.cuda }} / amd64 / Test ${{ matrix.cxx }}/${{ matrix.std }}"
    words = [each.replace("/", " ").split() for each in names]
    entries = [{"lib": lib, "cuda": cuda, "cxx": cxx, "std": std} for lib, cuda, _, _, cxx, std in words]
    jobs = {
        f"test{first}": {"name": name, "strategy": {"matrix": {"include": entries[first : first + 230]}}}
        for first in range(0, len(entries), 230)
    }
    return json.dumps({"on": "push", "jobs": jobs})


def write_runs(folder, runs, jobs):
    """A region breaks for two runs in every twelve, and four tests flake. Equal logs are hard links."""
    luck, github, names = Random(0), FakeGitHub(), workloads.job_names(jobs)
    seconds, build = {name: luck.uniform(300, 2400) for name in names}, list(workloads.build_noise(300))

    @cache
    def log_file(failing, copy):
        results = [(test, "failed" if n == failing else "passed", 1.5) for n, test in enumerate(TESTS)]
        output = "\n".join([*build, *workloads.ctest(workloads.Job("test", results))])
        file = folder / f"{failing}-{copy}.log"
        file.write_bytes(runner_log("test", output, failing is not None))
        return file

    for number in range(runs):
        run, breakage = github.add_run(), number // 12
        (target := folder / str(run.id)).joinpath("logs").mkdir(parents=True)
        for name in names:
            is_broken = number % 12 in (5, 6) and REGIONS[breakage % len(REGIONS)] in name
            failing = 10 + breakage if is_broken else luck.randrange(4) if luck.random() < 0.002 else None
            state = "success" if failing is None else "failure"
            took, steps = round(seconds[name] * luck.lognormvariate(0, 0.15)), [*STEPS, ("Test", state)]
            job = run.add_job(name, state, log=b"", seconds=took, steps=steps)
            # A file can have only so many links.
            (target / f"logs/{job.id}.log").hardlink_to(log_file(failing, job.id // 30_000))
        listed = [shapes.job(github, run, job) for job in run.jobs]
        (target / "run.json").write_text(json.dumps(shapes.run(github, run)))
        (target / "jobs.json").write_text(json.dumps({"total_count": jobs, "jobs": listed}))
        (target / "workflows").mkdir()
        (target / "workflows/ci.yml").write_text(workflow_file(names))


def main(runs=100, jobs=230):
    with tempfile.TemporaryDirectory() as name:
        write_runs(folder := Path(name), runs, jobs)
        usage = measure(COMMAND, "history", folder, "-o", folder / "history.json")
        report = json.loads((folder / "history.json").read_text())
    assert (report["runs"], len(report["jobs"])) == (runs, jobs)
    heading("History")
    failures = sum(job["failures"] for job in report["jobs"])
    row(f"{runs:,} runs of {jobs:,} jobs", usage, f"{failures:,} failed jobs. {report['headline']}")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
