"""Each suite prints one table."""

from functools import partial

from benchmarks import peer, workloads
from benchmarks.measuring import heading, measure, row, rows
from benchmarks.product import report, served
from benchmarks.workloads import broken_builds, build_noise, compile_error, failing, history, matrix, totals
from bot.logs.runners import RUNNERS
from bot.logs.tools import TOOLS
from tests.fake_github import runner_log

JOBS, TESTS = 230, 1_879
LATENCY = 0.1


def against_the_peer(count, bench):
    heading(f"{count} × {TESTS:,} tests")
    peer.install(bench.peer)
    jobs, workspace = list(matrix(count, TESTS)), bench.folder / "workspace"
    workloads.write_junit(jobs, workspace / "junit")
    tests, one_job = totals(jobs), [workloads.Job("test", [], broken=True)]
    with (
        served(jobs, bench.folder) as finished,
        served(jobs, bench.folder) as inside,
        served(one_job, bench.folder, lambda _: ()) as with_files,
    ):
        with_files.tests = tests
        works = {
            "A finished run": finished.action,
            "From inside the run": partial(inside.action, event=None),
            "The peer's XML, by `report`": lambda command: report(command, workspace / "junit", tests),
            "The peer's XML, by the action": partial(with_files.action, files="junit/*.xml"),
        }
        theirs, *ours = bench.compare(*works.values(), rival=partial(peer.run, bench.peer, workspace, tests))
    row("ctrf", theirs)
    for title, usages in zip(works, ours, strict=True):
        rows(title, usages, [usage and f"{theirs.wall / usage.wall:.1f} times as fast" for usage in usages])


def many_failures(bench):
    heading("40 × 2,000 tests")
    runs = {
        "One test fails": failing(lambda job, test, luck: job == test == 0),
        "15% fail at random": failing(lambda job, test, luck: luck.random() < 0.15),
        "Half fail everywhere": failing(lambda job, test, luck: test % 2),
    }
    for runner, output in ((workloads.quiet_ctest, "with no output"), (workloads.ctest, "with assertions")):
        first = None
        for title, jobs in runs.items():
            with served(jobs, bench.folder, runner) as run:
                [usages] = bench.compare(run.action, seconds=5)
            first = first or usages
            ratios = [
                u and f"{u.cpu / one.cpu:.1f} times the CPU" for u, one in zip(usages, first, strict=True)
            ]
            rows(f"{title}, {output}", usages, ratios)


def many_causes(bench):
    heading("2,500 distinct causes")
    for count in (250, 2_500):
        with served(broken_builds(count), bench.folder, workloads.compiler(2_500 // count)) as run:
            rows(f"In {count:,} jobs", *bench.compare(run.action, seconds=5))


def waiting(bench):
    heading(f"{JOBS} × {TESTS:,} tests, with 100 ms added to each request")
    jobs = list(matrix(JOBS, TESTS))
    for title, event, earlier in (
        ("A finished run", "workflow_run", ()),
        ("From inside the run", None, ()),
        ("With a base", "workflow_run", history(1, JOBS, TESTS)),
        ("With 30 runs of history", "workflow_run", history(30, JOBS, TESTS)),
    ):
        with served(jobs, bench.folder, earlier=earlier) as run:
            works = (partial(run.action, event=event, latency=seconds) for seconds in (0, LATENCY))
            prompt, slow = bench.compare(*works, seconds=3)
        rows(title, prompt, [s and f"+{s.wall - p.wall:.1f} s" for p, s in zip(prompt, slow, strict=True)])


def growth(bench):
    heading("Ten times the input")

    def action(jobs, runner=workloads.ctest, earlier=()):
        with served(jobs, bench.folder, runner, earlier) as run:
            return bench.time(run.action)[0]

    def line(mebibytes):
        log = bench.folder / "line.log"
        log.write_text("a.cpp:1:1: error: " + "std::vector<int> " * (mebibytes * 61_680))
        return bench.time(lambda command: report(command, log, causes=1))[0]

    start_up = action(matrix(1, 1)).cpu
    for name, size, run in (
        ("jobs of 500 tests", JOBS, lambda size: action(matrix(size, 500))),
        ("tests in each of 60 jobs", TESTS, lambda size: action(matrix(60, size))),
        ("failures in each of 40 jobs", 100, lambda size: action(matrix(JOBS, TESTS, size))),
        ("jobs with a cause each", 500, lambda size: action(broken_builds(size), workloads.compiler(1))),
        ("runs of history", 3, lambda size: action(matrix(JOBS, 200), earlier=history(size, JOBS, 200))),
        ("MiB in one line", 1, line),
    ):
        small, large = run(size), run(10 * size)
        remark = f"{large.cpu / small.cpu:.1f} times the CPU of {size:,}"
        if small.cpu > 1.3 * start_up:  # A smaller difference is mostly noise.
            remark += f", {(large.cpu - start_up) / (small.cpu - start_up):.1f} without start-up"
        row(f"{10 * size:,} {name}", large, remark)


def build_logs(bench):
    heading("Build logs")
    log, literals = bench.folder / "build.log", bench.folder / "cues"
    noise = runner_log("build", "\n".join(build_noise(20_000))).split(b"\n", 5)[5].rsplit(b"\n", 3)[0] + b"\n"
    with log.open("wb") as file:
        file.writelines(noise for _ in range(10**9 // len(noise)))
        file.write(runner_log("build", "\n".join(map(compile_error, range(3))), failed=True))
    cues = {cue.strip(b"\n") for form in (*RUNNERS, *TOOLS) for cue in form.cues}
    literals.write_bytes(b"\n".join(sorted(cue for cue in cues if b"\n" not in cue)))
    theirs, ours = bench.time(
        lambda _: measure("rg", "-c", "-F", "-f", literals, log),
        lambda command: report(command, log, causes=3),
    )
    row("ripgrep, for our literals in 1 GB", theirs)
    row("1 GB with 3 errors", ours, f"{theirs.wall / ours.wall:.1f} times as fast")
    log.write_bytes(runner_log("build", "\n".join(map(compile_error, range(500_000))), True))
    row("A flood of 500,000 errors", *bench.time(lambda command: report(command, log)))


def other_inputs(bench):
    heading(f"{JOBS} × {TESTS:,} tests, in single runs")
    jobs, command, saved = list(matrix(JOBS, TESTS)), bench.command, bench.folder / "saved"
    for runner in ("gtest", "pytest", "lit", "meson", "bazel", "unittest"):
        with served(jobs, bench.folder, getattr(workloads, runner)) as run:
            row(f"The action, {runner} logs", run.action(command))
    with served(matrix(JOBS, TESTS, distinct_names=True), bench.folder) as run:
        row("The action, test names that never repeat", run.action(command))
    with served(jobs, bench.folder) as run:
        row("The action, with `report_dir`", run.action(command, report_dir="out"))
        row("`save`", run.save(command, saved))
    for form in ("terminal", "markdown", "json", "html"):
        row(f"`report` on the saved run, {form}", measure(command, "report", saved, "--format", form))


SUITES = {
    "peer": partial(against_the_peer, JOBS),
    "small": partial(against_the_peer, 1),
    "failures": many_failures,
    "causes": many_causes,
    "waiting": waiting,
    "growth": growth,
    "build": build_logs,
    "rest": other_inputs,
}
