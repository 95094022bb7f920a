"""What Ninja, GCC, Clang, CTest, GoogleTest and a troubled machine print."""

ROOT = "/home/runner/work/widgets/widgets"

_COMPILE_ERRORS = {
    "gcc": (
        "‘{}’ was not declared in this scope",
        "‘class widgets::Store’ has no member named ‘{}’",
        "unused variable ‘{}’ [-Werror=unused-variable]",
    ),
    "clang": (
        "use of undeclared identifier '{}'",
        "no member named '{}' in 'widgets::Store'",
        "unused variable '{}' [-Werror,-Wunused-variable]",
    ),
}
_SOURCE_LINES = ("  return {}(size);", "  store.{}(size);", "  int {} = 0;")

# The step that each one stops, and its last words.
MACHINE_ERRORS = {
    "download": ("Install", "curl: (22) The requested URL returned error: 404"),
    "apt": (
        "Install",
        "E: Failed to fetch http://mirror.example/ubuntu/pool/main/n/ninja-build_1.11.1_amd64.deb"
        "  503  Service Unavailable\n"
        "E: Unable to fetch some archives, maybe run apt-get update or try with --fix-missing?",
    ),
    "disk": (
        "Build",
        "ninja: error: WriteFile(CMakeFiles/widgets.rsp): Unable to write. No space left on device",
    ),
    "shutdown": (
        "Build",
        "##[error]The runner has received a shutdown signal. This can happen when the runner service is"
        " stopped, or a manually started runner is canceled.",
    ),
}


def driver(axes):
    return f"{'g++' if axes['compiler'] == 'gcc' else 'clang++'}-{axes['version']}"


def configured(axes):
    name = "GNU" if axes["compiler"] == "gcc" else "Clang"
    return (
        f"-- The CXX compiler identification is {name} {axes['version']}.1.0\n"
        "-- Configuring done (1.2s)\n-- Generating done (0.0s)\n"
        f"-- Build files have been written to: {ROOT}/build"
    )


def compiled(unit, progress, axes, faults, moved):
    target = f"CMakeFiles/widgets.dir/src/{unit}.cpp.o"
    lines = [f"[{progress}] Building CXX object {target}"]
    if faults:
        lines += [
            f"FAILED: {target} ",
            f"/usr/bin/{driver(axes)} -Werror -o {target} -c {ROOT}/src/{unit}.cpp",
        ]
    for fault in faults:
        file, line = f"{ROOT}/src/{unit}.cpp", fault.line + moved
        if fault.wording == 1:
            lines.append(f"In file included from {file}:3:")
            file = f"{ROOT}/include/widgets/{unit}.h"
        message = _COMPILE_ERRORS[axes["compiler"]][fault.wording].format(fault.symbol)
        source = _SOURCE_LINES[fault.wording].format(fault.symbol)
        lines += [f"{file}:{line}:10: error: {message}", f"{line:5} | {source}", "      |          ^~~~~~"]
    if faults and axes["compiler"] == "clang":
        lines.append(f"{len(faults)} error{'s' * (len(faults) > 1)} generated.")
    return "\n".join(lines)


def linked(progress, axes, faults):
    lines = [f"[{progress}] Linking CXX executable widgets_test"]
    if faults:
        lines += ["FAILED: widgets_test ", f": && /usr/bin/{driver(axes)} main.cpp.o -o widgets_test && :"]
        lines.append("/usr/bin/ld: CMakeFiles/widgets.dir/src/main.cpp.o: in function `main':")
        lines += [
            f"main.cpp:(.text+0x{f.line:x}): undefined reference to `widgets::{f.symbol}()'" for f in faults
        ]
        gcc = axes["compiler"] == "gcc"
        lines.append(
            "collect2: error: ld returned 1 exit status"
            if gcc
            else "clang++: error: linker command failed with exit code 1 (use -v to see invocation)"
        )
    return "\n".join(lines)


def cache_statistics(cold):
    hits = 4 if cold else 188
    return (
        "Cacheable calls:    200 / 200 (100.0%)\n"
        f"  Hits:             {hits} / 200 ({hits / 2:.2f}%)\n"
        f"    Direct:         {hits} / {hits} (100.0%)\n"
        f"    Preprocessed:     0 / {hits} ( 0.00%)\n"
        f"  Misses:           {200 - hits} / 200 ({100 - hits / 2:.2f}%)"
    )


def assertion(fault, moved, random):
    """A flake's measured time differs at each failure."""
    measured = random.randint(101, 400) if fault.rate else 100 + fault.value
    return (
        f"{ROOT}/test/{fault.place.split('.')[0].lower()}_test.cpp:{fault.line + moved}: Failure\n"
        + (
            f"Expected equality of these values:\n  {fault.symbol}()\n    Which is: {fault.value}\n  4",
            f"Value of: {fault.symbol}()\nExpected: is equal to 4\n  Actual: {fault.value} (of type int)",
            f"Expected: ({fault.symbol}()) < (100), actual: {measured} vs 100",
        )[fault.wording]
    )


def gtest_case(name, seconds, failure):
    took = f"{name} ({seconds * 1000:.0f} ms)"
    return f"[ RUN      ] {name}\n" + (
        f"{failure}\n[  FAILED  ] {took}" if failure else f"[       OK ] {took}"
    )


def gtest_start(names):
    return f"[==========] Running {_tests_from_suites(names)}.\n[----------] Global test environment set-up."


def gtest_end(names, failed):
    lines = [f"[==========] {_tests_from_suites(names)} ran. (90 ms total)"]
    lines.append(f"[  PASSED  ] {_count(len(names) - len(failed), 'test')}.")
    if failed:
        lines.append(f"[  FAILED  ] {_count(len(failed), 'test')}, listed below:")
        lines += [f"[  FAILED  ] {name}" for name in failed]
        lines += ["", f" {len(failed)} FAILED TEST{'S' * (len(failed) > 1)}"]
    return "\n".join(lines)


def ctest_case(number, total, name, seconds, failure):
    status = "***Failed" if failure else "   Passed"
    text = f"      Start {number:2}: {name}\n{number:2}/{total} Test {f'#{number}':>3}: {name} ......{status}"
    text += f" {seconds:7.2f} sec"
    if not failure:
        return text
    case = [name.partition("/0x")[0]]
    return "\n".join(
        [text, gtest_start(case), gtest_case(case[0], seconds, failure), gtest_end(case, case), ""]
    )


def ctest_end(names, failed):
    if not names:
        return "No tests were found!!!"
    share = round(100 - 100 * len(failed) / len(names))
    lines = ["", f"{share}% tests passed, {len(failed)} tests failed out of {len(names)}", ""]
    lines.append("Total Test time (real) =  31.06 sec")
    if failed:
        lines += ["", "The following tests FAILED:"]
        lines += [f"\t{names.index(name) + 1:3} - {name} (Failed)" for name in failed]
        lines.append("Errors while running CTest")
    return "\n".join(lines)


def _tests_from_suites(names):
    suites = {name.partition(".")[0] for name in names}
    return f"{_count(len(names), 'test')} from {_count(len(suites), 'test suite')}"


def _count(number, noun):
    return f"{number} {noun}{'s' * (number != 1)}"
