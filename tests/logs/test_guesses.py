"""Failures that no reader knows, explained by ranking the failed step's lines."""

import json
import lzma
import random
from pathlib import Path
from uuid import UUID

import pytest

from bot.logs.guess import rerank_with
from bot.logs.scanner import scan
from bot.logs.tracebacks import last_exception
from bot.logs.usual_lines import usual_lines
from bot.model.log import Ending
from tests.fake_github import runner_log
from tests.logs.reading import read
from tests.logs.test_blame import action, job, script
from tests.support import SHARED, json_report, needs_shared

EXIT = "Process completed with exit code 1."
REASON = "schema 3 is newer than this generator"
LINK_PROBE = [
    "probe.c:(.text+0x5): undefined reference to `nope'",
    "collect2: error: ld returned 1 exit status",
]

# Real tools, after errors that the step survived and before a clean-up that complains.
RECORDED = {
    "annotation": "removed symbol gear_new",
    "argparse": "unrecognized arguments",
    "bison": "is used, but is not defined",
    "build-script": "libgears is too old",
    "cmake-copy": "Error copying file",
    "cpack": "requires a maintainer",
    "custom-command": "schema version 3",
    "fortran-bounds": "above upper bound",
    "gzip": "not in gzip format",
    "lto": "no such instruction",
    "missing-library": "libf.so: cannot open shared object",
    "missing-symbol": "undefined symbol: f",
    "node-test": "gear is stuck",
    "own-message": "exceeds tolerance",
    "perl": "Can't locate Gears/Gone.pm",
    "prove": "adds gears",
    "sed": "unterminated",
    "segv": "Segmentation fault",
    "swig": "Unable to find 'gone.h'",
    "unity": "Expected 3 Was 4",
}


def rerank(log, passing):
    return rerank_with(log, usual_lines([log], passing))


def log_of(*lines, failed=True):
    return runner_log("job", "\n".join(lines), failed)


@pytest.mark.parametrize("name", RECORDED)
def test_the_reason_is_found_among_a_real_steps_noise(name):
    found = read(Path(__file__).with_name("guesses").joinpath(f"{name}.log").read_bytes()).findings[0]
    assert RECORDED[name] in found.message


@pytest.mark.parametrize(
    "after",
    [
        ["Child return code: 1"],
        ["error: subprocess-exited-with-error", "note: This error originates from a subprocess"],
        ["make[1]: *** [gen] Error 1", *["[ 50%] Building C object a.o"] * 500, "make: *** [all] Error 2"],
        ["CMake Error at CMakeLists.txt:3 (message):", "  gen.py failed with return code: 1"],
        [r"C:\Program Files\a.targets(254,5): error MSB8066: Custom build for 'g.rule' exited with code 1."],
        [
            "Traceback (most recent call last):",
            '  File "b.py", line 2',
            "subprocess.CalledProcessError: Command 'gen' returned non-zero exit status 1.",
        ],
        ["Cleaning up", "Error response from daemon: cannot stop db"],
        ["rm: cannot remove 'server.pid': No such file or directory"],
        ["For more information about the errors, please read the manual"],
        ["Error on line 14 of ci/package.sh"],
        ["##[error]The nightly gearbox build failed"],
        ["error: Please make sure that your tools are up to date"],
        ["rsync error: unexplained error (code 255) at io.c(232)"],
        ["Collecting the logs", "tar: core.1: Cannot stat: No such file or directory"],
        ["+ cleanup", "+ umount /mnt", "Error: the mount point is busy"],
        ["Cacheable calls:   120 / 124 (96.77%)", "Errors:              4 / 124 ( 3.23%)"],
        ["[10:00:03] [info] could not save the window's state"],
    ],
    ids=lambda after: after[0][:24],
)
def test_wrappers_advice_and_clean_ups_are_passed_over(after):
    found = job(script(f"gen: {REASON}", *after)).findings[0]
    assert (found.message, found.guess) == (f"gen: {REASON}", True)
    assert REASON in found.excerpt


@pytest.mark.parametrize(
    "before",
    [
        ["Error: cannot parse bad.json", "--- PASS: TestRejects (0.00s)"],
        ["ERROR: the mirror is not available", "Attempt 1 failed, retrying"],
        ["fatal: no names found, cannot describe anything", "Compiling gears", "Running the generator"],
        [*LINK_PROBE, "-- Configuring done"],
        ["ci.sh: line 4: nvidia-smi: command not found", "+ ./gen"],
        ["E: Unable to locate package gears", "Reading package lists...", "Setting up cogs (1.0) ..."],
        ["gear.h:2: warning: Member turn() of file gear.h is not documented.", "[3/3] Linking gen"],
        ["conftest.c:1:10: fatal error: zstd.h: No such file or directory"],
        ["Unable to find image 'gears:1' locally"],
        ["libEGL warning: DRI3 error: Could not get a device"],
        ["[ok]: a wrong type returns an error"],
        ["Error: no cache", "tsc exited with code 0", "Done in 3.1s."],
        ["a.c:1:10: fatal error: zstd.h: No such file or directory", "All tests passed"],
    ],
    ids=lambda before: before[0][:24],
)
def test_an_error_that_the_step_got_past_is_not_blamed(before):
    result = job(script(*before, f"gen: {REASON}"))
    assert [(found.message, found.guess) for found in result.findings] == [(f"gen: {REASON}", True)]


@pytest.mark.parametrize(
    "after",
    [
        ["+ ./gears", "ci.sh: line 9: ./gears: No such file or directory"],
        ["Uploading the results", "curl: (22) The requested URL returned error: 401"],
        ["Packaging", "ERROR: could not create the archive"],
    ],
    ids=lambda after: after[0],
)
def test_a_broken_build_is_not_replaced_by_what_follows_from_it(after):
    found = job(script("g.cpp:3:1: error: no gears", *after)).findings[0]
    assert (found.file, found.message) == ("g.cpp", "no gears")


def test_an_error_that_the_script_went_on_from_is_a_guess_shown_beside_the_later_one():
    later = "ci.sh: line 9: cogs: command not found"
    [found] = job(
        script("g++: error: unrecognized command-line option '-std=c++29'", "+ cogs", later)
    ).findings
    assert "-std=c++29" in found.message and found.guess and found.excerpt.endswith(later)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["WARN cannot cache", "+ echo 'KEY is empty'", "KEY is empty", "+ exit 1"], "KEY is empty"),
        (["Comparing with the baseline", "Parse is 34% slower"], "Parse is 34% slower"),
        (
            ["E0102 10:00:00.1 7 a.cc:2] no config", "F0102 10:00:00.2 7 b.cc:5] Check failed: n > 0"],
            "Check failed: n > 0",
        ),
        (
            ["corrupted size vs. prev_size", "a.sh: line 2:  22 Aborted (core dumped) ./a"],
            "corrupted size vs. prev_size",
        ),
        (["Signing key is missing"], "Signing key is missing"),
        (["error: open() should return success"], "open() should return success"),
        (["linux: success", "windows: failure"], "windows: failure"),
    ],
    ids=lambda value: value[:24] if isinstance(value, str) else "",
)
def test_a_reason_needs_no_label(lines, message):
    assert job(script(*lines)).findings[0].message == message


def test_a_workers_exception_is_told_and_not_its_parents():
    report = [
        "E   torch.multiprocessing.spawn.ProcessRaisedException: ",
        "E   -- Process 0 terminated with the following error:",
        "E   Traceback (most recent call last):",
        'E     File "tests/test_gears.py", line 19, in turn',
        "E   RuntimeError: CUDA error: out of memory",
    ]
    raised = last_exception(report, [])
    assert (raised.message, raised.place.line) == ("RuntimeError: CUDA error: out of memory", 19)


def test_passing_over_a_recognised_error_leaves_the_log_unable_to_vouch():
    log = job(script(*LINK_PROBE, "All tests passed", "g.cpp:3:1: error: no gears")).log
    assert ([found.message for found in log.findings], log.findings_cut) == (["no gears"], True)


def test_an_error_that_a_passing_test_printed_gives_way_to_the_name_of_a_failed_one():
    printed = [
        "a.o: undefined reference to `nope'",
        "ok linker",
        "gears,Python,FAIL,1",
        *["cogs,C,PASS,0"] * 50,
    ]
    assert job(script(*printed)).findings[0].message == "gears,Python,FAIL,1"


def test_a_compiler_that_goes_on_from_error_to_error_keeps_them_all():
    log = job(script("a.c:1:1: error: no cogs", "ok b.c", "c.c:1:1: error: no gears")).log
    assert [found.message for found in log.findings] == ["no cogs", "no gears"]


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (["##[error]The request had these errors:", " - The token has expired"], "The token has expired"),
        (
            ["##[warning]No available formula gcc@9", "Searching for others", "##[error]Failed"],
            "No available formula gcc@9",
        ),
        (
            ["The changelog was not found", "##[error]There were errors. See above."],
            "The changelog was not found",
        ),
    ],
)
def test_an_actions_annotations_are_read(lines, message):
    assert job(action(*lines)).findings[0].message.endswith(message)


@pytest.mark.parametrize(
    "step",
    [
        action("##[error]The token may not open pull requests", "##[group]Restore git configuration"),
        script(
            "##[error]An error occurred trying to start process 'pwsh'. The directory is invalid.", code=0
        ),
    ],
    ids=["tidies up", "never started"],
)
def test_a_step_can_fail_without_an_exit_code(step):
    assert job(step).log.ending is Ending.FAILED


def test_the_first_failed_step_leads_unless_real_work_went_on():
    chore = script("mv: cannot stat 'times.json': No such file or directory")
    brief, work = (script(*["Compiling gears"] * size, f"error: {REASON}") for size in (1, 1000))
    assert "times.json" in job(chore, brief).findings[0].message
    assert job(chore, work).findings[0].message == REASON


def test_a_silent_step_gives_its_exit_code_and_none_of_its_settings():
    header = [
        "##[group]Run false",
        "false",
        "shell: /usr/bin/bash -e {0}",
        "env:",
        "  MODE: error",
        "##[endgroup]",
    ]
    [found] = job([*header, "1", f"##[error]{EXIT}"]).findings
    assert (found.message, found.guess, found.excerpt) == (EXIT, False, "1")


def test_the_excerpt_holds_the_runner_up():
    lines = ["Error: no licence server", *(f"slot {n}" for n in range(60)), f"Error: {REASON}"]
    found = job(script(*lines)).findings[0]
    assert found.message == REASON and "no licence server\n" in found.excerpt
    assert len(found.excerpt.split("\n")) <= 20


@pytest.mark.parametrize("before", [0, 100_000, 200_000])
def test_the_reason_is_found_anywhere_in_a_long_step(before):
    progress = "[12/90] Building CXX object src/a.cpp.o"
    lines = [*[progress] * before, f"ERROR: {REASON}", "Task gen failed", *[progress] * (200_000 - before)]
    data = log_of(*lines, "Build failed")
    log = scan(data[start : start + 65_536] for start in range(0, len(data), 65_536))
    assert log.findings[0].message == REASON and len(log.unexplained.lines) < 300


@pytest.mark.parametrize(
    "usual",
    [
        "ERROR: cannot reach cache {0} at /tmp/run-{0}/socket",
        "12:00:0{0} error: commit 4f{0}ac9e is not signed",
    ],
)
def test_a_line_of_a_passing_log_is_no_reason_whatever_its_numbers_and_paths(usual):
    log = scan([log_of("Reading the schemas", REASON, usual.format(1), "one", "two", "three")])
    assert REASON not in log.findings[0].message
    passing = log_of("Reading the schemas", usual.format(7), "one", "two", "three", failed=False)
    assert rerank(log, [passing]).findings[0].message == REASON


def test_a_recognised_error_that_a_passing_log_prints_too_gives_way():
    probe = "g.c:1:1: error: a probe that is meant to fail"
    log = scan([log_of(probe, f"gen: {REASON}")])
    assert log.findings[0].file == "g.c"
    assert [found.message for found in rerank(log, [log_of(probe)]).findings] == [f"gen: {REASON}"]


def test_a_step_that_printed_nothing_new_gives_its_exit_code():
    log = rerank(scan([log_of("error: no cache")]), [log_of("error: no cache", failed=False)])
    assert [(found.message, found.guess) for found in log.findings] == [(EXIT, False)]


def test_nothing_is_kept_of_a_green_log_or_an_explained_one():
    assert scan([log_of("error: no cache", failed=False)]).unexplained is None
    assert scan([log_of("g.cpp:3:1: error: no gears")]).unexplained is None


def test_one_guess_in_many_jobs_is_one_cause_named_by_its_reason(tmp_path):
    for number in range(3):
        lines = [f"Preparing machine {'abc'[number]}", f"error: port {8000 + number} is taken"]
        (tmp_path / f"{number}.log").write_bytes(log_of(*lines))
    [failure] = json_report(*sorted(tmp_path.iterdir()))["failures"]
    assert (failure["title"], len(failure["jobs"])) == ("Error: port 8000 is taken", 3)
    assert failure["error"]["guess"]


def test_a_shells_error_is_one_cause_whatever_name_each_runner_gave_the_script(tmp_path):
    for number, folder in enumerate(["/home/runner/work", "/__w", "D:\\a"]):
        name = UUID(int=random.Random(number).getrandbits(128))
        (tmp_path / f"{number}.log").write_bytes(
            log_of(f"{folder}/_temp/{name}.sh: line 1: gen: command not found")
        )
    [failure] = json_report(*sorted(tmp_path.iterdir()))["failures"]
    assert (failure["title"], len(failure["jobs"])) == ("Error: gen: command not found", 3)


def test_no_mixture_of_lines_breaks_the_ranking():
    chance = random.Random(1)
    lines = [
        line
        for path in sorted(Path(__file__).with_name("guesses").iterdir())
        for line in path.read_text().split("\n")
    ]
    lines = [
        line for line in lines if not line.startswith(("Current", "##[group", "##[error]P", "Cleaning up o"))
    ]
    lines += [
        "|",
        "##[error]",
        "##[warning]",
        "error:",
        "@@ -1 +1 @@",
        "x" * 5000,
        "a.py:0: x",
        "12:00:00 ",
    ]
    for _ in range(200):
        log = scan(
            [log_of(*chance.choices(lines[-8:] + chance.sample(lines, 8), k=chance.choice([1, 3, 60])))]
        )
        again = rerank(log, [log_of(*chance.sample(lines, 200), failed=False)])
        assert not log.notices and log.findings[0].message and again.findings[0].message


@needs_shared
def test_the_score_on_public_failures_holds():
    labels = sorted(SHARED.glob("wild/labelled/*.expected.json"))
    headlines = excerpts = 0
    for path in labels:
        label = json.loads(path.read_text())
        reasons = [label["error"]["contains"], *label["also"]]
        log = lzma.decompress(path.with_name(path.name.replace("expected.json", "log.xz")).read_bytes())
        found = read(log).findings[0]
        headline = f"{found.file} {found.test} {found.message}"
        headlines += any(reason in headline for reason in reasons)
        excerpts += any(reason in headline + found.excerpt for reason in reasons)
    assert labels and headlines >= 0.85 * len(labels) and excerpts >= 0.95 * len(labels)
