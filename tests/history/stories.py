"""Writes many runs into the fake GitHub or a folder, and asks the real command about them."""

import json

from tests.fake_github import shapes
from tests.fake_github.world import Run
from tests.support import ci_verdict

COMPILERS, STANDARDS, TYPES = ("gcc-12", "gcc-13", "clang-17"), (14, 17, 20), ("Debug", "Release")
NAMES = [f"build ({cxx}, {std}, {kind})" for cxx in COMPILERS for std in STANDARDS for kind in TYPES]
WORKFLOW = f"""\
on: push
jobs:
  lint:
    runs-on: ubuntu-latest
    steps: [run: ./lint.sh]
  build:
    needs: lint
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix: {json.dumps({"cxx": COMPILERS, "std": STANDARDS, "type": TYPES})}
    steps: [run: ./ci.sh]
"""
TESTS = ("Net.Reconnect", "Math.Round", "Io.Read")


def gtest(*failing):
    lines = [f"[==========] Running {len(TESTS)} tests from {len(TESTS)} test suites."]
    for test in TESTS:
        lines.append(f"[ RUN      ] {test}")
        if test in failing:
            lines.append(f"tests/{test.lower()}.cpp:7: Failure\nValue of: works\n  Actual: false")
        lines.append(f"[{'  FAILED  ' if test in failing else '       OK '}] {test} (5 ms)")
    lines.append(f"[==========] {len(TESTS)} tests from {len(TESTS)} test suites ran. (15 ms total)")
    lines.append(f"[  PASSED  ] {len(TESTS) - len(failing)} tests.")
    return "\n".join(lines)


def compile_error(symbol):
    return f"src/{symbol}.cpp:3:5: error: '{symbol}' was not declared in this scope"


def add_run(github, failures=(), names=NAMES, seconds=lambda name: 600, **fields) -> Run:
    """`failures` gives the output of each job that fails."""
    run, failures = github.add_run(**fields), dict(failures)
    for name in names:
        state = "failure" if name in failures else "success"
        run.add_job(name, state, output=failures.get(name, gtest()), seconds=seconds(name))
    return run


def add_month(github, luck):
    """Thirty runs, with two flaky tests, a fixed test, a slowdown, and a compile error that still stands."""
    failures = {number: {} for number in range(30)}
    for number, job in ((2, 0), (9, 7), (17, 3), (23, 12)):
        failures[number][NAMES[job]] = gtest("Net.Reconnect")
    for number, job in ((5, 1), (20, 15)):
        failures[number][NAMES[job]] = gtest("Io.Read")
    for number in (11, 12, 13):
        failures[number] = {name: gtest("Math.Round") for name in NAMES if "Debug" in name}
    for number in (27, 28, 29):
        failures[number] = {name: compile_error("span") for name in NAMES if "gcc-12, 14" in name}

    def seconds(number):
        return lambda name: round(luck.uniform(560, 640) * (2 if number >= 15 and "clang" in name else 1))

    files = {"ci.yml": WORKFLOW}
    return [add_run(github, failures[n], ["lint", *NAMES], seconds(n), files=files) for n in range(30)]


def save(github, folder, logs=True):
    """All its runs. A folder's name says nothing of its run's age."""
    for run in github.runs.values():
        target = folder / f"run-{run.head_sha[:6]}-{run.id}"
        jobs = [shapes.job(github, run, job) for job in run.jobs]
        files = {
            "run.json": json.dumps(shapes.run(github, run)).encode(),
            "jobs.json": json.dumps({"total_count": len(jobs), "jobs": jobs}).encode(),
            **{f"logs/{job.id}.log": job.log for job in run.jobs if logs and job.started},
            **{f"workflows/{name}": text.encode() for name, text in run.files.items()},
        }
        for name, content in files.items():
            (target / name).parent.mkdir(parents=True, exist_ok=True)
            (target / name).write_bytes(content)
    return folder


def workflow_url(github):
    return f"{github.server_url}/{github.repository}/actions/workflows/ci.yml"


def history(*arguments, **options):
    done = ci_verdict("history", *arguments, "--format", "json", **options)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)
