"""Times the installed `ci-verdict` against a fake GitHub, beside the fastest peer.

From the root: `uv run python -m benchmarks [SUITE...]`. It needs GNU time, npm and ripgrep.
"""

import shutil
import sys
import tempfile
from functools import partial
from pathlib import Path

from benchmarks import peer, workloads
from benchmarks.measuring import heading, measure, medians, row
from benchmarks.product import report, served
from benchmarks.workloads import Job, build_noise, compile_error, job_names, junit_of, matrix, totals
from bot.logs.runners import RUNNERS
from bot.logs.tools import TOOLS
from tests.fake_github import runner_log
from tests.support import COMMAND

JOBS, TESTS = 230, 1_879


def against_the_peer(folder):
    heading("Against the peer")
    row("`--help`", *medians(partial(measure, COMMAND, "--help")))
    for count in (1, JOBS):
        jobs = list(matrix(count, TESTS))
        with served(jobs, folder) as finished, served(jobs, folder) as inside:

            def with_latency(seconds, inside=inside):
                inside.github.latency = seconds
                return inside.action(event=None)

            ctrf = peer.prepare(jobs, folder / str(count))
            theirs, *ours, slow = medians(
                ctrf, finished.action, partial(with_latency, 0), partial(with_latency, 0.1)
            )
        row(f"ctrf, {count} × {TESTS:,} tests", theirs)
        for place, usage, run in zip(
            ("finished run", "inside the run"), ours, (finished, inside), strict=True
        ):
            remark = f"{theirs.wall / usage.wall:.1f} times as fast, {len(run.github.api_requests)} requests"
            row(f"ci-verdict, {place}", usage, remark)
        row("The same with 100 ms added to each request", slow, f"{slow.wall - ours[-1].wall:+.2f} s")


def growth(folder):
    heading("Ten times the input")

    def action(jobs):
        with served(jobs, folder) as run:
            return run.action()

    def causes(count):
        def build(job):
            return [compile_error(job.results[0][2])]

        names = job_names(2_300)
        jobs = [Job(name, [("", "failed", n * count // len(names))]) for n, name in enumerate(names)]
        with served(jobs, folder, build) as run:
            run.expected = dict.fromkeys(run.expected, 0)
            return run.action()

    def line(mebibytes):
        (folder / "line.log").write_text("a.cpp:1:1: error: " + "std::vector<int> " * (mebibytes * 61_680))
        return report(folder, folder / "line.log")[0]

    for name, size, run in (
        ("jobs", JOBS, lambda size: action(matrix(size, TESTS))),
        ("tests in each of 230 jobs", TESTS, lambda size: action(matrix(JOBS, size))),
        ("failures in each of 40 jobs", 100, lambda size: action(matrix(JOBS, TESTS, size))),
        ("causes in 2,300 failed jobs", 10, causes),
        ("MiB in one line", 1, line),
    ):
        small, large = run(size), run(10 * size)
        row(f"{10 * size:,} {name}", large, f"{large.cpu / small.cpu:.1f} times the CPU of {size:,}")


def build_logs(folder):
    heading("Build logs")
    noise = runner_log("build", "\n".join(build_noise(20_000))).split(b"\n", 5)[5].rsplit(b"\n", 3)[0] + b"\n"
    with (folder / "build.log").open("wb") as log:
        log.writelines(noise for _ in range(10**9 // len(noise)))
        log.write(runner_log("build", "\n".join(map(compile_error, range(3))), failed=True))
    assert len(report(folder, folder / "build.log")[1]["failures"]) == 3
    cues = sorted(
        {
            cue.strip(b"\n")
            for form in (*RUNNERS, *TOOLS)
            for cue in form.cues
            if b"\n" not in cue.strip(b"\n")
        }
    )
    (folder / "cues").write_bytes(b"\n".join(cues))
    ripgrep = partial(measure, "rg", "-c", "-F", "-f", folder / "cues", folder / "build.log")
    theirs, ours = medians(ripgrep, lambda: report(folder, folder / "build.log")[0])
    row(f"ripgrep, 1 GB, our {len(cues)} literals", theirs)
    row("ci-verdict, 1 GB with 3 errors", ours, f"{theirs.wall / ours.wall:.1f} times as fast")
    (folder / "build.log").write_bytes(
        runner_log("build", "\n".join(map(compile_error, range(500_000))), True)
    )
    row("A flood of 500,000 errors", report(folder, folder / "build.log")[0])


def everything_else(folder):
    heading(f"{JOBS} jobs of {TESTS:,} tests")
    jobs = list(matrix(JOBS, TESTS))
    for runner in ("gtest", "pytest", "lit", "meson", "bazel", "unittest"):
        with served(jobs, folder, getattr(workloads, runner)) as run:
            row(f"The action, {runner} logs", run.action())
    with served(matrix(JOBS, TESTS, distinct_names=True), folder) as run:
        row("The action, test names that never repeat", run.action())
    with served(jobs, folder, base=matrix(JOBS, TESTS, failures=2, seed=1)) as run:
        row("The action, with a base of the same size", run.action())
    with served(jobs, folder) as run:
        row("The action, with `report_dir`", run.action(report_dir="out"))
        row("`save`", run.save(folder / "saved"))
    for form in ("terminal", "markdown", "json", "html"):
        row(
            f"`report` on the saved run, {form}",
            measure(COMMAND, "report", folder / "saved", "--format", form),
        )
    (folder / "junit").mkdir()
    for number, job in enumerate(jobs):
        (folder / f"junit/{number}.xml").write_text(junit_of(job), encoding="utf-8")
    row("`report` on JUnit XML", report(folder, folder / "junit", expected=totals(jobs))[0])


SUITES = {"peer": against_the_peer, "growth": growth, "build": build_logs, "rest": everything_else}

if __name__ == "__main__":
    if missing := [tool for tool in ("time", "npm", "rg") if not shutil.which(tool)]:
        sys.exit(f"Install {', '.join(missing)} first.")
    if unknown := set(sys.argv[1:]) - set(SUITES):
        sys.exit(f"There is no suite {unknown.pop()}. Choose from {', '.join(SUITES)}.")
    for name in sys.argv[1:] or SUITES:
        with tempfile.TemporaryDirectory() as scratch:
            SUITES[name](Path(scratch))
