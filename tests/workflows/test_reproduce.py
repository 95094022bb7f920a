"""A job really runs, and what the report gives must fail in the same way in a fresh checkout."""

import os
import shutil
import subprocess

import pytest

from tests.fake_github import FakeGitHub
from tests.scenes import run_step, step_env

# Each fails only with both the job's CFLAGS and its configure option.
SOURCES = {
    "compile": "int main() { return teeth; }",
    "link": "int teeth(); int main() { return teeth(); }",
    "test": "int main() { return 1; }",
}
FILES = {
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.16)\nproject(gears C)\nenable_testing()\n"
    "add_subdirectory(drive)",
    "drive/CMakeLists.txt": "add_executable(worm worm.c)\nadd_test(turns worm)\n"
    "target_compile_definitions(worm PRIVATE LOCKS=${LOCKS})",
    "meson.build": "project('gears', 'c')\n"
    "test('turns', executable('worm', 'drive/worm.c', c_args: '-DLOCKS=' + get_option('LOCKS')))",
    "meson_options.txt": "option('LOCKS', type: 'string', value: '0')",
}
BUILDS = {
    "make": ("cmake -B out -G 'Unix Makefiles'", "cmake --build out && cd out && ctest"),
    "ninja": ("cmake -B out -G Ninja", "cmake --build out && cd out && ctest"),
    "meson": ("meson setup out", "ninja -C out && meson test -C out"),
}
CHOICE = 'if [ "$MODE" = worm ]; then\n  locks=1\nelse\n  locks=0\nfi'
VARIABLES = {"CFLAGS": "-O0 -DWORM", "MODE": "worm"}


def checkout(folder, kind):
    source = f"#if WORM && LOCKS\n{SOURCES[kind]}\n#else\nint main() {{ return 0; }}\n#endif"
    for path, text in (FILES | {"drive/worm.c": source}).items():
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text + "\n")
    return folder


def shell(script, folder, variables=None):
    env = os.environ | (variables or {})
    done = subprocess.run(["sh", "-ec", f"exec 2>&1\n{script}"], cwd=folder, env=env, capture_output=True)
    return done.returncode, done.stdout.decode()


def as_step(script, folder):
    listed = "".join(f"  {name}: {value}\n" for name, value in VARIABLES.items())
    header = f"##[group]Run {script.splitlines()[0]}\n{script}\nshell: /usr/bin/sh -e {{0}}\nenv:\n{listed}"
    return f"{header}##[endgroup]\n{shell(script, folder, VARIABLES)[1]}"


@pytest.mark.parametrize(
    ("tool", "kind"), [*(("make", kind) for kind in SOURCES), ("ninja", "compile"), ("meson", "test")]
)
def test_the_report_reproduces_a_failure_from_nothing(tool, kind, tmp_path):
    configure, build = BUILDS[tool]
    if not all(map(shutil.which, ("cc", "cmake", "ninja", tool))):
        pytest.skip(f"it needs cc, cmake, ninja and {tool}")
    theirs, ours = (checkout(tmp_path / name, kind) for name in ("theirs", "ours"))
    output = as_step(f"{CHOICE}\n{configure} -DLOCKS=$locks", theirs) + as_step(build, theirs)
    with FakeGitHub() as github:
        run = github.add_run()
        run.add_job("build", "failure", output=output)
        step = run_step(step_env(github, run, tmp_path), status=None)
    (failure,) = step.report["failures"]
    setup = failure["setup"]
    commands = [setup["configure"], "cd out", setup["build"] or "", failure["reproduce"]]
    assert all(command in step.summary for command in commands if command != "cd out")

    status, again = shell("\n".join(commands), ours)
    assert status
    assert ("teeth" if kind != "test" else "***Failed" if tool == "make" else "FAIL") in again
