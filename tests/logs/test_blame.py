"""Which error is believed, and above all when a failure may be called the infrastructure's."""

import pytest

from bot.logs.state import MAX_LINES_A_TOOL
from bot.model.log import Category
from tests.logs.reading import read

COMPILE_ERROR = "src/g.cpp:3:1: error: expected ';'"
NO_HOST = "curl: (6) Could not resolve host: example.org"
NO_DRIVER = "NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver."
NO_DEVICE = "CUDA error: no CUDA-capable device is detected"
DISK_FULL = "cp: error writing 'a': No space left on device"
KILLED = "c++: fatal error: Killed signal terminated program cc1plus"


def script(*lines, code=1, run="./ci.sh"):
    end = [f"##[error]Process completed with exit code {code}."] if code else []
    echo = [f"##[group]Run {run.splitlines()[0]}", *run.splitlines(), "shell: /usr/bin/bash -e {0}"]
    return [*echo, "##[endgroup]", *lines, *end]


def action(*lines):
    return ["##[group]Run actions/checkout@v4", "with:", "##[endgroup]", *lines]


def job(*steps):
    lines = ["Current runner version: '2.330.0'", *(line for step in steps for line in step)]
    return read("\n".join([*lines, "Cleaning up orphan processes"]))


@pytest.mark.parametrize(
    "output",
    [
        [NO_HOST],
        [NO_DRIVER],
        [NO_DEVICE],
        [DISK_FULL, "/usr/bin/ld: cannot find a.o"],
        ["{standard input}:9: Error: unknown pseudo-op", KILLED],
        ["g.cpp:9:1: fatal error: error writing to cc.s: No space left on device"],
        ["CMake Error at CMakeLists.txt:3 (file):", "  file COPY failed: No space left on device."],
        [
            "Err:1 http://example.org stable/main amd64 ninja-build",
            "  Temporary failure resolving 'example.org'",
            "E: Failed to fetch http://example.org/ninja.deb  Temporary failure resolving 'example.org'",
            "E: Unable to fetch some archives, maybe run apt-get update or try with --fix-missing?",
        ],
        [
            "WARNING: Retrying (Retry(total=0)) after connection broken by 'Read timed out.': /simple/a/",
            "ERROR: Could not find a version that satisfies the requirement a (from versions: none)",
            "ERROR: No matching distribution found for a",
        ],
        [
            "CondaHTTPError: HTTP 000 CONNECTION FAILED for url <https://example.org/repodata.json>",
            "Elapsed: -",
            "An HTTP error occurred when trying to retrieve this URL.",
        ],
        ["Unable to open /dev/kfd read-write: Invalid argument", "ci is member of video group"],
        ['{"message": "API rate limit exceeded",', '  "status": "403"}'],
        [
            "sccache: error: failed to execute compile",
            "caused by: error reading compile response from server",
        ],
        [
            "ERROR: Error 503 downloading file a.tgz",
            "CMake Error at a.cmake:1 (message):",
            "  Conan install failed",
        ],
        ["fatal: CONNECT tunnel failed, response 503", "Failed to recurse into submodule path 'a'"],
        ['docker: Error response from daemon: could not select device driver "" with capabilities: [[gpu]].'],
    ],
    ids=lambda output: output[0][:30],
)
def test_a_step_that_ends_on_trouble_with_the_machine_or_network_is_infra(output):
    assert job(script(*output)).category is Category.INFRA


EPILOGUE = ["Compile requests  12", "Cache size  1 GiB"]


@pytest.mark.parametrize(
    ("output", "code", "cause"),
    [
        ([NO_HOST, *EPILOGUE], 6, "infra"),
        ([NO_HOST, *EPILOGUE], 1, "other"),
        ([NO_HOST, "+ cleanup", "+ ccache -s", *EPILOGUE], 1, "infra"),
        ([NO_HOST, "+ cleanup", "./check.sh: Permission denied"], 1, "other"),
        ([NO_HOST, "Will retry in 1 seconds", *EPILOGUE], 6, "other"),
        (["fatal: Could not resolve host: example.org", *EPILOGUE], 128, "infra"),
        (["fatal: Could not resolve host: example.org", *EPILOGUE, "fatal: bad revision"], 128, "other"),
        (["E: Failed to fetch a.deb  503  Service Unavailable", *EPILOGUE], 100, "infra"),
        (["W: Failed to fetch a.gz  503  Service Unavailable", *EPILOGUE], 100, "other"),
    ],
)
def test_a_download_before_an_epilogue_counts_only_if_the_step_ended_on_it(output, code, cause):
    assert job(script(*output, code=code)).category == cause


@pytest.mark.parametrize(
    ("output", "message"),
    [
        (
            ["Error response from daemon: no such tag", "##[error]Docker pull failed with exit code 1"],
            "Error response from daemon: no such tag",
        ),
        (["solver.LockError: nothing provides gears"], "solver.LockError: nothing provides gears"),
        (
            ["   | The term 'gears' is not recognized as a name"],
            "The term 'gears' is not recognized as a name",
        ),
        (["sh: 1: gears: not found", "make: *** [a.h] Error 127"], "sh: 1: gears: not found"),
    ],
)
def test_an_unknown_programs_last_complaint_is_the_message(output, message):
    for result in (job(script(*output)), read("\n".join(output))):
        assert (result.category, result.findings[0].message) == ("other", message)


def test_a_complaint_beside_tests_that_passed_is_no_finding():
    log = "1/1 Test #1: a ....   Passed    0.01 sec\nerror: as planned\n100% tests passed out of 1"
    assert read(log).log.findings == ()


def test_a_build_whose_status_was_lost_explains_only_a_step_that_nothing_else_does():
    build = script("FAILED: g.o", COMPILE_ERROR, code=0)
    result = job(build, script("./g: No such file or directory"))
    assert ([f.category for f in result.findings], result.log.findings_cut) == (["compile", "other"], True)
    assert [f.category for f in job(build, script(DISK_FULL)).findings] == ["infra"]


def test_a_test_that_is_run_again_to_show_its_output_is_told_once():
    def run(*output):
        result = "1/1 Test #1: turns ......***Failed    0.01 sec"
        return [
            "Test project /b",
            "    Start 1: turns",
            result,
            *output,
            "",
            "0% tests passed, 1 tests failed out of 1",
        ]

    (finding,) = job(script(*run(), *run("error: jammed"))).findings
    assert "jammed" in finding.message


def test_a_flood_of_one_kind_ends_that_kind_for_its_step_alone():
    flood = ["error: no luck"] * (MAX_LINES_A_TOOL + 1)
    result = job(script(*flood, COMPILE_ERROR), script("gcc: error: unknown option"))
    assert ([f.tool for f in result.findings], result.log.findings_cut) == (
        ["compiler", "compiler driver"],
        True,
    )


def test_a_container_that_cannot_be_pulled_is_infra():
    refused = "Error response from daemon: received unexpected HTTP status: 503 Service Unavailable"
    retry = "##[warning]Docker pull failed with exit code 1, back off 5 seconds before retry."
    assert (
        job([refused, retry, refused, "##[error]Docker pull failed with exit code 1"]).category
        is Category.INFRA
    )


@pytest.mark.parametrize("trouble", [NO_HOST, NO_DRIVER, NO_DEVICE, DISK_FULL, KILLED])
def test_a_compile_error_goes_before_any_trouble_of_the_machine(trouble):
    assert job(script(trouble, COMPILE_ERROR)).category is Category.COMPILE
    assert job(script(COMPILE_ERROR, trouble)).category is Category.COMPILE


@pytest.mark.parametrize(
    "output",
    [
        [NO_HOST, "Checking the licence headers", "2 files lack one"],
        [NO_HOST, "Warning: Problem : timeout. Will retry in 1 seconds. 2 retries left."],
        [NO_DRIVER, "+ ./check.sh"],
        [NO_HOST, "curl: (22) The requested URL returned error: 404"],
        ["curl: (7) Failed to connect to localhost port 8080"],
        [
            "WARNING: Retrying (Retry(total=4)) after 'Read timed out.'",
            "ERROR: No matching distribution found",
        ],
        ["Warning: no CUDA-capable device is detected, so the CPU is used"],
        ['   12 |   puts("No space left on device");'],
        [
            "CMake Error at a.cmake:1 (message):",
            "  Download failed: Timeout was reached",
            "-- Configuring done",
        ],
    ],
    ids=lambda output: output[-1][:30],
)
def test_trouble_that_the_step_survived_or_caused_explains_nothing(output):
    assert job(script(*output)).category is Category.OTHER


def test_a_download_in_a_step_that_was_allowed_to_fail_is_not_the_root_cause():
    assert [f.category for f in job(script(NO_HOST), script(COMPILE_ERROR)).findings] == ["compile", "infra"]


@pytest.mark.parametrize("upload", ["No files were found", "Upload stopped: ECONNRESET"])
def test_an_upload_that_fails_afterwards_does_not_explain_the_step_before(upload):
    result = job(script("error: no luck"), action(f"##[error]{upload}"))
    assert [(f.category, f.message) for f in result.findings] == [("other", "no luck")]


def test_a_fetch_that_an_action_retried_is_no_failed_step():
    retried = action(
        "##[error]fatal: Could not resolve host: example.org", "[command]/usr/bin/git fetch", "ok"
    )
    result = job(retried, script(COMPILE_ERROR))
    assert ([f.category for f in result.findings], result.log.findings_cut) == (["compile"], False)


def test_errors_in_steps_that_passed_are_ignored():
    result = job(script(f"##[error]{COMPILE_ERROR}", DISK_FULL, code=0), script("no luck"))
    assert [(f.category, f.generic, f.excerpt) for f in result.findings] == [("other", True, "no luck")]


@pytest.mark.parametrize("later", [script("no luck"), action("##[error]Upload refused")])
def test_a_later_step_that_fails_unrecognised_marks_the_findings_as_cut(later):
    assert not job(script(COMPILE_ERROR)).log.findings_cut
    result = job(script(COMPILE_ERROR), later)
    assert (result.category, result.log.findings_cut) == (Category.COMPILE, True)


def test_an_object_that_fails_unrecognised_marks_the_findings_as_cut():
    assert not job(script("FAILED: g.o", COMPILE_ERROR)).log.findings_cut
    assert job(script("FAILED: g.o", COMPILE_ERROR, "FAILED: h.o", "no luck")).log.findings_cut


def test_a_flood_of_errors_keeps_the_first_and_says_that_it_was_cut():
    result = job(script(*(f"g.cpp:{n}:1: error: no" for n in range(1, 1_200))))
    assert (result.findings[0].line, len(result.findings), result.log.findings_cut) == (1, 1_000, True)


def test_a_flood_of_noise_leaves_room_for_the_real_error():
    assert job(script(*["a.cfg:1: error: empty"] * 5_100, COMPILE_ERROR)).category is Category.COMPILE


def test_a_reporters_annotation_gives_a_failure_its_place_unless_that_is_known():
    reporter = action("##[error]src/g.cpp:3", "Value of: turns", "  Actual: false")
    (finding,) = job(reporter).findings
    assert (finding.file, finding.line, finding.message) == ("src/g.cpp", 3, "Value of: turns Actual: false")
    assert len(job(script("g: src/g.cpp:3: f: Assertion `turns' failed."), reporter).findings) == 1


def test_a_traceback_long_before_the_end_is_not_the_cause():
    traceback = ["Traceback (most recent call last):", '  File "a.py", line 2, in <module>', "KeyError: 1"]
    assert job(script(*traceback)).findings[0].file == "a.py"
    assert job(script(*traceback, *["working"] * 1_000)).findings[0].file is None


@pytest.mark.parametrize("output", ["ci.sh: line 1:  42 Segmentation fault  ./g", KILLED, "no luck"])
def test_what_two_faults_could_share_is_generic(output):
    assert job(script(output)).findings[0].generic


def test_parallel_make_gives_each_error_its_own_target():
    log = script(
        "a.cpp:1:1: error: first",
        "b.cpp:1:1: error: second",
        "make[2]: *** [build.make:9: b.cpp.o] Error 1",
        "make[2]: *** [build.make:7: a.cpp.o] Error 1",
    )
    assert [(f.builder, f.target) for f in job(log).findings] == [("make", "a.cpp.o"), ("make", "b.cpp.o")]


@pytest.mark.parametrize(
    ("label", "announcement"),
    [
        ("//a:b", "Compiling a/g.cpp failed: (Exit 1): gcc failed: error executing (from target //a:b) gcc"),
        ("//a:b", "C++ compilation of rule '//a:b' failed (Exit 1)"),
    ],
)
def test_bazel_gives_an_error_its_label(label, announcement):
    (finding,) = job(script(f"ERROR: /src/a/BUILD:1:8: {announcement}", COMPILE_ERROR)).findings
    assert (finding.builder, finding.target) == ("bazel", label)


LOW_DISK = "##[warning]You are running out of disk space. Free space left: 3 MB"
SIGBUS = "clang: error: unable to execute command: Bus error"


@pytest.mark.parametrize(
    ("steps", "cause"),
    [
        ([script(LOW_DISK, code=0), script(SIGBUS)], "infra"),
        ([script(SIGBUS)], "compile"),
        ([script(LOW_DISK, "/usr/bin/ld: cannot find -lgears")], "link"),
        ([script("[7/9] Building CXX object g.o", code=137)], "infra"),
        ([script("g.cpp(9): fatal error C1076: compiler limit: internal heap limit reached")], "infra"),
        ([script("FAILED: g.o", "sccache: error: Timed out waiting for server startup")], "infra"),
    ],
)
def test_a_failing_machine_is_not_blamed_on_the_code(steps, cause):
    assert job(*steps).category == cause


def test_a_kill_after_a_compile_error_is_another_error():
    assert [f.category for f in job(script("FAILED: g.o", COMPILE_ERROR, code=137)).findings] == [
        "compile",
        "infra",
    ]


PROBE = "probe.c:(.text+0x10): undefined reference to `pthread_create'"


@pytest.mark.parametrize(
    ("probe", "code"),
    [
        ([PROBE, "gmake[1]: *** [CMakeFiles/cmTC_1a2b.dir/build.make:99: cmTC_1a2b] Error 1"], 1),
        ([PROBE, "-- Configuring done"], 1),
        ([PROBE, "config.status: creating Makefile"], 1),
        ([PROBE], 139),
    ],
)
def test_a_probes_link_error_is_not_blamed_for_a_later_crash(probe, code):
    result = job(script(*probe, "./ci.sh: line 9:   71 Segmentation fault      ./gears", code=code))
    assert [f.message for f in result.findings] == ["Segmentation fault"]


@pytest.mark.parametrize(
    ("output", "file"),
    [
        (r"src\g.cpp(12): fatal error C1001: Internal compiler error.", "src/g.cpp"),
        (r"src\g.cpp(12,1): error  C1001: Internal compiler error.", "src/g.cpp"),
        (r"src\g.cpp : fatal error C1001: Internal compiler error.", "src/g.cpp"),
        ("c1xx : fatal error C1001: Internal compiler error.", None),
        ("LINK : fatal error C1001: Internal compiler error.", None),
    ],
)
def test_msvcs_internal_error_is_a_compile_error(output, file):
    finding = job(script(output, "(compiler file 'msc1.cpp', line 1589)")).findings[0]
    assert (finding.category, finding.file, finding.message) == (
        "compile",
        file,
        "C1001: Internal compiler error.",
    )


def test_a_scripts_own_probe_is_not_blamed_for_what_fails_later():
    probe = ["<stdin>:(.text+0xa): undefined reference to `sincosq'", "No quadmath"]
    assert [f.tool for f in job(script(*probe, "a.md:1: teh ==> the")).findings] == ["codespell"]


def test_a_traceback_that_the_script_got_over_yields_to_a_later_tools_error():
    traceback = ["Traceback (most recent call last):", '  File "a.py", line 1', "ImportError: no torch"]
    result = job(script(*traceback, "Building without it", "E: Unable to locate package gears"))
    assert [f.tool for f in result.findings] == ["apt"]


ONE_OFF_LINK = [
    "/usr/bin/ld: /tmp/ccB3zOtw.o: in function `main':",
    "t.c:(.text+0xa): undefined reference to `turn'",
    "collect2: error: ld returned 1 exit status",
]


@pytest.mark.parametrize(
    ("later", "code", "message"),
    [
        ([], 1, "undefined reference to `turn'"),
        (["make: *** [Makefile:2: t] Error 1"], 2, "undefined reference to `turn'"),
        (["turn: no", "a.md:1: teh ==> the"], 1, "teh ==> the"),
        (["turn: no", "error: no such bucket"], 3, "no such bucket"),
    ],
)
def test_a_scripts_link_error_is_the_reason_only_if_the_step_ended_on_it(later, code, message):
    assert job(script(*ONE_OFF_LINK, *later, code=code)).findings[0].message == message


@pytest.mark.parametrize(
    ("later", "message"),
    [
        ([COMPILE_ERROR], "expected ';'"),
        (["E: Unable to locate package axle"], "Unable to locate package axle"),
        (["make: *** [Makefile:2: g.o] Error 1", COMPILE_ERROR], "unrecognized"),
        ([], "unrecognized"),
    ],
)
def test_a_refused_option_is_a_probe_if_a_script_goes_on_to_another_error(later, message):
    result = job(script("g++: error: unrecognized command-line option '-mavx9'", *later))
    assert result.findings[0].message.startswith(message)
    assert result.log.findings_cut is (message != "unrecognized")


REFUSED = "g++: error: unrecognized command-line option '-mavx9'"
NO_NUMA = "check.c:1:10: fatal error: numa.h: No such file or directory"
MAKE_FAILS = "make: *** [Makefile:2: g.o] Error 1"


@pytest.mark.parametrize(
    "lines",
    [
        [REFUSED, COMPILE_ERROR, MAKE_FAILS],
        [NO_NUMA, "g++ -c -o g.o src/g.cpp", COMPILE_ERROR, MAKE_FAILS],
        [NO_NUMA, "[ 50%] Building CXX object g.o", COMPILE_ERROR, MAKE_FAILS],
        [NO_NUMA, "-- Configuring done", COMPILE_ERROR, MAKE_FAILS],
        [NO_NUMA, "[1/2] Building CXX object g.o", "FAILED: g.o", "g++ -c src/g.cpp", COMPILE_ERROR],
    ],
)
def test_an_error_before_the_failed_build_began_is_a_probe(lines):
    result = job(script(*lines))
    assert [(f.message, f.target) for f in result.findings] == [("expected ';'", "g.o")]
    assert result.log.findings_cut


def test_an_error_printed_before_its_command_stays_if_the_target_has_no_other():
    assert job(script(NO_NUMA, "g++ -c -o g.o check.c", MAKE_FAILS)).findings[0].file == "check.c"


def test_the_errors_of_parallel_make_jobs_all_stay():
    lines = ["cc -c -o check.o check.c", NO_NUMA, "g++ -c -o g.o src/g.cpp", COMPILE_ERROR, MAKE_FAILS]
    result = job(script(*lines, "make: *** [Makefile:4: check.o] Error 1"))
    assert [f.target for f in result.findings] == ["check.o", "g.o"]


NO_ARCHIVE = ["tar: old.tar: Cannot open: No such file or directory", "tar: Error is not recoverable"]


@pytest.mark.parametrize(
    ("run", "reason"),
    [
        ("tar xf old.tar || true", "too few teeth"),
        ("trap 'tar xf old.tar || :' EXIT", "too few teeth"),
        ("tar xf old.tar || echo cache miss", "too few teeth"),
        ("tar xf old.tar || echo cache miss; exit 1", "Cannot open"),
        ("tar xf old.tar || echo failed >> status", "Cannot open"),
        ("tar xf other.tar || true", "Cannot open"),
    ],
)
def test_a_command_that_the_script_allows_to_fail_is_no_reason(run, reason):
    result = job(script(*NO_ARCHIVE, "the wheel has too few teeth", run=f"{run}\n./check"))
    assert reason in result.findings[0].message


@pytest.mark.parametrize(("code", "reason"), [(100, "Command line option"), (128, "single revision")])
def test_the_exit_code_tells_which_tool_ended_the_step(code, reason):
    lines = ["fatal: Needed a single revision", "E: Command line option --gear is not understood"]
    assert reason in job(script(*lines, code=code)).findings[0].message


@pytest.mark.parametrize(
    ("error", "code", "clean_up"),
    [
        ("E: Unable to locate package axle", 100, ["zip: cannot open cache: No such file or directory"]),
        ("pack: error: unmet dependencies: axle", 3, ["grep: build.log: No such file or directory", "done"]),
    ],
)
def test_an_exit_traps_output_does_not_hide_the_error(error, code, clean_up):
    assert job(script(error, *clean_up, code=code)).findings[0].message.endswith(" axle")


def test_a_container_action_fails_without_a_marked_line():
    result = job(action("##[command]/usr/bin/docker run --rm gears", "gears: cannot turn the axle"))
    assert [(f.message, f.guess) for f in result.findings] == [("gears: cannot turn the axle", True)]


def test_a_linkers_bad_value_gives_way_to_the_line_above():
    lines = ["v: TLS definition in a.o mismatches non-TLS reference", "m.o: error adding symbols: bad value"]
    assert job(script(*(f"/usr/bin/ld: {line}" for line in lines))).findings[0].message == lines[0]
