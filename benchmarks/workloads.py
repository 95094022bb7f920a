"""Made-up runs of any size, shaped like a numerical library's: long, parameterised test names."""

import itertools
import random
from collections import Counter
from dataclasses import dataclass
from xml.sax.saxutils import quoteattr

from tests.fake_github import runner_log

CHECKOUT = "/home/runner/work/widgets/widgets"
FAILING_JOBS_IN = 230 / 40
SKIPPED_SHARE = 544 / 1879


@dataclass
class Job:
    name: str
    results: list  # Of (name, "passed" | "failed" | "skipped", seconds).
    broken: bool = False  # It failed outside any test.

    @property
    def failed(self):
        return self.broken or any(outcome == "failed" for _, outcome, _ in self.results)

    @property
    def state(self):
        return "failure" if self.failed else "success"


def job_names(count):
    compilers = [f"gcc{version}" for version in range(7, 14)] + [
        f"clang{version}" for version in range(12, 19)
    ]
    projects = (f"lib{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in itertools.count())
    names = (
        f"{project} CUDA{cuda} / amd64 / Test {compiler}/C++{std}"
        for project in projects
        for compiler in compilers
        for cuda in ("11.8", "12.4")
        for std in (14, 17, 20)
    )
    return list(itertools.islice(names, count))


def test_names(count, salt=""):
    kinds = itertools.product(
        ("RT", "CT"), ("in_place", "out_of_place"), ("REAL", "COMPLEX"), ("buffer", "USM")
    )
    prefixes = [
        f"FFT/{when}/TransformSuite/Transform_{place}_{domain}.{domain}_DOUBLE_{place}_{memory}"
        for when, place, domain, memory in kinds
    ]
    return [
        f"{prefixes[n * len(prefixes) // count]}/sizes_{n}x{n % 7}{salt}_strides_0_{n % 64}_batches_2_Accelerator_X200"
        + "_with_a_padded_leading_dimension_and_a_custom_distance" * (n % 40 == 0)
        for n in range(count)
    ]


def matrix(jobs, tests, failures=3, distinct_names=False, seed=0):
    """The first 40 jobs of every 230 have failures. Jobs are made one at a time, to spare memory."""
    luck, shared = random.Random(seed), test_names(tests)
    ran = tests - round(tests * SKIPPED_SHARE)
    for index, name in enumerate(job_names(jobs)):
        failing = failures if index < jobs // FAILING_JOBS_IN else 0
        outcomes = ["failed"] * failing + ["passed"] * (ran - failing) + ["skipped"] * (tests - ran)
        names = test_names(tests, f"x{index}") if distinct_names else shared
        yield Job(
            name,
            [(test, outcome, luck.uniform(0.2, 2.4)) for test, outcome in zip(names, outcomes, strict=True)],
        )


def failing(fails):
    """40 jobs of 2,000 tests. `fails` takes a job's number, a test's number and a source of chance."""
    luck, names = random.Random(0), test_names(2_000)
    return [
        Job(
            name,
            [
                (test, "failed" if fails(j, t, luck) else "passed", luck.uniform(0.2, 2.4))
                for t, test in enumerate(names)
            ],
        )
        for j, name in enumerate(job_names(40))
    ]


def broken_builds(count):
    return [Job(name, [], broken=True) for name in job_names(count)]


def history(runs, jobs, tests):
    """Runs of main, oldest first. In two of three, a few jobs fail. Only the newest has passing jobs' logs."""
    luck, names = random.Random(0), job_names(jobs)
    flaked = next(matrix(jobs, tests, failures=1)).results
    for number in range(runs - 1):
        struck = luck.sample(names, 3) if number % 3 else ()
        yield [Job(name, flaked if name in struck else flaked[1:2]) for name in names]
    yield matrix(jobs, tests, failures=2, seed=1)


def totals(jobs):
    counts = Counter(outcome for job in jobs for _, outcome, _ in job.results)
    return {outcome: counts[outcome] for outcome in ("passed", "failed", "skipped")}


def _assertion(number):
    return f"{CHECKOUT}/tests/transform.cpp:{number}: Failure\nValue of: close_to(reference_{number})\n  Actual: false"


def ctest(job):
    results, width = job.results, max(len(name) for name, _, _ in job.results) + 4
    status = {"passed": "   Passed ", "failed": "***Failed ", "skipped": "***Skipped"}
    yield f"Test project {CHECKOUT}/build"
    for number, (name, outcome, seconds) in enumerate(results, 1):
        yield f"          Start {number:4}: {name}"
        padded = f"{name} ".ljust(width, ".")
        yield f"{number:4}/{len(results)} Test {f'#{number}':>5}: {padded}{status[outcome]} {seconds:6.2f} sec"
        if outcome == "failed":
            yield _assertion(number)
    failed = sum(outcome == "failed" for _, outcome, _ in results)
    yield f"\n{100 - bool(failed)}% tests passed, {failed} tests failed out of {len(results)}"
    yield "\nTotal Test time (real) = 2400.00 sec\n\nThe following tests did not run:"
    yield from (
        f"\t{n} - {name} (Skipped)" for n, (name, outcome, _) in enumerate(results, 1) if outcome == "skipped"
    )


def quiet_ctest(job):
    """Without `--output-on-failure`."""
    return (text for text in ctest(job) if ": Failure" not in text)


def compiler(errors):
    """Each job gets this many errors, which no other job has."""
    numbers = itertools.count()
    return lambda job: map(compile_error, itertools.islice(numbers, errors))


def gtest(job):
    status = {"passed": "[       OK ]", "failed": "[  FAILED  ]", "skipped": "[  SKIPPED ]"}
    yield f"[==========] Running {len(job.results)} tests from 16 test suites."
    for number, (name, outcome, seconds) in enumerate(job.results, 1):
        yield f"[ RUN      ] {name}"
        if outcome == "failed":
            yield _assertion(number)
        yield f"{status[outcome]} {name} ({seconds * 1000:.0f} ms)"
    yield f"[==========] {len(job.results)} tests from 16 test suites ran. (2400000 ms total)"
    yield f"[  PASSED  ] {totals([job])['passed']} tests."
    for outcome, mark in (("skipped", "[  SKIPPED ]"), ("failed", "[  FAILED  ]")):
        if names := [name for name, ended, _ in job.results if ended == outcome]:
            yield f"{mark} {len(names)} tests, listed below:"
            yield from (f"{mark} {name}" for name in names)


def pytest(job):
    yield "============================= test session starts =============================="
    yield f"collecting ... collected {len(job.results)} items\n"
    for number, (name, outcome, _) in enumerate(job.results, 1):
        yield f"tests/test_fft.py::test_transform[{name}] {outcome.upper()} [{100 * number // len(job.results):3}%]"
    counts = ", ".join(f"{count} {outcome}" for outcome, count in totals([job]).items() if count)
    yield f"\n================= {counts} in 2400.00s (0:40:00) ================="


def lit(job):
    status = {"passed": "PASS", "failed": "FAIL", "skipped": "UNSUPPORTED"}
    yield f"-- Testing: {len(job.results)} tests, 4 workers --"
    for number, (name, outcome, _) in enumerate(job.results, 1):
        yield f"{status[outcome]}: widgets :: {name}.cpp ({number} of {len(job.results)})"
    yield f"\nTesting Time: 2400.00s\n\nTotal Discovered Tests: {len(job.results)}"
    for title, outcome in (("Unsupported", "skipped"), ("Passed     ", "passed"), ("Failed     ", "failed")):
        if count := totals([job])[outcome]:
            yield f"  {title}: {count} (1.00%)"


def meson(job):
    status = {"passed": "OK  ", "failed": "FAIL", "skipped": "SKIP"}
    for number, (name, outcome, seconds) in enumerate(job.results, 1):
        yield f"{number:4}/{len(job.results)} widgets:fft / {name}  {status[outcome]}  {seconds:13.2f}s"
    counts = totals([job])
    yield f"\nOk:                 {counts['passed']}\nExpected Fail:      0\nFail:               {counts['failed']}"
    yield f"Unexpected Pass:    0\nSkipped:            {counts['skipped']}\nTimeout:            0"
    yield f"\nFull log written to {CHECKOUT}/build/meson-logs/testlog.txt"


def bazel(job):
    yield f"INFO: Found {len(job.results)} test targets..."
    for name, outcome, seconds in job.results:
        yield f"//fft:{name}     {outcome.upper()}" + (f" in {seconds:.1f}s" if outcome != "skipped" else "")
    counts = totals([job])
    ran, failed = counts["passed"] + counts["failed"], f", {counts['failed']} fail locally" * job.failed
    yield (
        f"\nExecuted {ran} out of {len(job.results)} tests: "
        f"{counts['passed']} tests pass{failed} and {counts['skipped']} were skipped."
    )


def unittest(job):
    status = {"passed": "ok", "failed": "FAIL", "skipped": "skipped 'no device'"}
    for number, (_, outcome, _) in enumerate(job.results):
        yield f"test_sizes_{number} (tests.test_fft.Transform.test_sizes_{number}) ... {status[outcome]}"
    counts = totals([job])
    yield f"\n{'-' * 70}\nRan {len(job.results)} tests in 2400.000s\n"
    yield (
        f"FAILED (failures={counts['failed']}, " if job.failed else "OK ("
    ) + f"skipped={counts['skipped']})"


def log_of(job, runner=ctest):
    return runner_log(job.name, "\n".join(runner(job)), job.failed)


def junit_of(job):
    detail = {"passed": "", "skipped": '<skipped message="SKIP_RETURN_CODE=77"/>'}
    status = {"passed": "run", "failed": "fail", "skipped": "notrun"}
    cases = (
        f'\t<testcase name={quoteattr(name)} classname={quoteattr(name)} time="{seconds:.6f}" status="{status[outcome]}">'
        f"\n\t\t{detail.get(outcome, f'<failure message={quoteattr(_assertion(number))}/>')}<system-out></system-out>"
        "\n\t</testcase>\n"
        for number, (name, outcome, seconds) in enumerate(job.results, 1)
    )
    counts = totals([job])
    header = (
        f'tests="{len(job.results)}" failures="{counts["failed"]}" skipped="{counts["skipped"]}" time="2400"'
    )
    return f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuite name="all" {header}>\n{"".join(cases)}</testsuite>\n'


def write_junit(jobs, folder):
    folder.mkdir(parents=True)
    for number, job in enumerate(jobs):
        (folder / f"{number}.xml").write_text(junit_of(job), encoding="utf-8")


def compile_error(number):
    return (
        f"{CHECKOUT}/include/part_{number}.h:{number % 90 + 1}:5: error: ‘helper_{number}’ was not declared in this scope\n"
        f"   {number % 90 + 1} |     helper_{number}(x);\n      |     ^~~~~~~~"
    )


def build_noise(objects):
    """A verbose build with warnings: about 600 bytes for each object."""
    for number in range(objects):
        source = f"src/part_{number % 97}/error_handling_{number}.cpp"
        yield f"[{number}/{objects}] Building CXX object CMakeFiles/widgets.dir/{source}.o"
        yield f"/usr/bin/c++ -I{CHECKOUT}/include -O2 -g -Wall -Werror=return-type -std=gnu++17 -MD -MT {source}.o -c {CHECKOUT}/{source}"
        if number % 2:
            yield f"{CHECKOUT}/{source}: In function ‘int step(int)’:"
            yield f"{CHECKOUT}/{source}:41:9: warning: unused variable ‘failed’ [-Wunused-variable]"
            yield "   41 |     int failed = 0;\n      |         ^~~~~~"
