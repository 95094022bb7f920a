"""Each reproduce command is run: it must fail again in the same way, and leave the rest alone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from bot.model.framework import TEST_PROGRAM
from tests.logs.reading import read

PROJECT = "cmake_minimum_required(VERSION 3.16)\nproject(gears C)\nadd_subdirectory(drive)\n"
CASES = """
TEST_CASE("spur") { std::puts("BYSTANDER"); }
%s { CHECK(1 + 1 == 3); }
"""
CATCH2 = "#define CATCH_CONFIG_MAIN\n#include <catch2/catch.hpp>\n#include <cstdio>" + CASES
DOCTEST = (
    "#define DOCTEST_CONFIG_IMPLEMENT_WITH_MAIN\n#include <doctest/doctest.h>\n#include <cstdio>" + CASES
)
GTEST = """#include <gtest/gtest.h>
TEST(Gear, Spur) { std::puts("BYSTANDER"); }
struct Worm : testing::TestWithParam<int> {};
TEST_P(Worm, Locks) { EXPECT_EQ(GetParam(), 1); }
INSTANTIATE_TEST_SUITE_P(Starts, Worm, testing::Values(1, 2));
"""
BOOST = """#define BOOST_TEST_MODULE gears
#define BOOST_TEST_DYN_LINK
#include <boost/test/unit_test.hpp>
BOOST_AUTO_TEST_CASE(spur) { std::puts("BYSTANDER"); }
BOOST_AUTO_TEST_SUITE(worm)
BOOST_AUTO_TEST_CASE(locks) { BOOST_TEST(1 + 1 == 3); }
BOOST_AUTO_TEST_SUITE_END()
"""
UNITTEST = """import unittest
class Gear(unittest.TestCase):
    def test_spur(self): open("bystander", "w").close()
    def test_worm(self): self.assertEqual(1 + 1, 3)
"""


def cmake(generator, source):
    files = {
        "CMakeLists.txt": PROJECT,
        "drive/CMakeLists.txt": "add_executable(worm worm.c)",
        "drive/worm.c": source,
    }
    return files, f"cmake -G '{generator}' . && cmake --build ."


def program(source, libraries=""):
    return {"gears.cpp": source}, f"c++ gears.cpp -o gears {libraries} && ./gears"


# What each needs, as programs or headers; then its files and the script that fails.
PROJECTS = {
    "make-compile": ("cmake make", *cmake("Unix Makefiles", "int main() { return teeth; }")),
    "make-link": ("cmake make", *cmake("Unix Makefiles", "int teeth(); int main() { return teeth(); }")),
    "plain-make": ("make cc", {"Makefile": "all: worm.o", "worm.c": "int n = teeth;"}, "make"),
    "ninja": ("cmake ninja", *cmake("Ninja", "int main() { return teeth; }")),
    "ctest": (
        "ctest",
        {"CTestTestfile.cmake": 'add_test(wormy touch bystander)\nadd_test("worm." false)'},
        "ctest",
    ),
    "meson": (
        "meson ninja",
        {
            "meson.build": "project('gears')\ntest('worm', find_program('false'), suite: 'drive')\n"
            "test('spur', find_program('touch'), args: 'bystander')"
        },
        "meson setup build && cd build && meson test",
    ),
    "lit": (
        "lit",
        {
            "lit.cfg": "import lit.formats\nconfig.name = 'gears'\nconfig.suffixes = ['.t']\n"
            "config.test_format = lit.formats.ShTest()",
            "worm.t": "RUN: false",
            "spur.t": "RUN: touch bystander",
        },
        "lit -v .",
    ),
    "gtest": ("c++ gtest/gtest.h", *program(GTEST, "-lgtest -lgtest_main")),
    "catch2": ("c++ catch2/catch.hpp", *program(CATCH2 % 'TEST_CASE("in/out, [worm]")')),
    "doctest": ("c++ doctest/doctest.h", *program(DOCTEST % 'SCENARIO("in/out, worm")')),
    "boost": ("c++ boost/test/unit_test.hpp", *program(BOOST, "-lboost_unit_test_framework")),
    "pytest": ("pytest", {"test_gears.py": UNITTEST}, "pytest"),
    "unittest": ("python", {"test_gears.py": UNITTEST}, "python -m unittest"),
    "cargo": (
        "cargo",
        {
            "Cargo.toml": '[package]\nname = "gears"\nversion = "0.1.0"',
            "src/lib.rs": "#[test] fn worm() { assert_eq!(1 + 1, 3); }\n"
            '#[test] fn worms() { std::fs::write("bystander", "").unwrap(); }',
        },
        "cargo test --offline",
    ),
}
PATH = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def run(command, folder):
    env = os.environ | {"PATH": PATH, "RUST_BACKTRACE": "0"}
    done = subprocess.run(
        command, cwd=folder, env=env, text=True, stdout=subprocess.PIPE, stderr=subprocess.STDOUT
    )
    assert done.returncode, done.stdout
    return done.stdout


@pytest.mark.parametrize("name", PROJECTS)
def test_the_command_fails_again_and_runs_nothing_else(name, tmp_path):
    needs, files, script = PROJECTS[name]
    for need in needs.split():
        if not (Path("/usr/include", need).exists() if "/" in need else shutil.which(need, path=PATH)):
            pytest.skip(f"{need} is not installed")
    for path, text in files.items():
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text + "\n")
    first = read(run(["sh", "-c", script], tmp_path)).findings[0]
    folder = next(tmp_path.glob("build"), tmp_path)
    (folder / "bystander").unlink(missing_ok=True)

    output = run([word.replace(TEST_PROGRAM, "./gears") for word in first.command], folder)
    again = read(output).findings[0]
    assert (again.test, again.message) == (first.test, first.message)
    assert "BYSTANDER" not in output and not (folder / "bystander").exists()
