import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.matrix import complete_axes, configurations, infer_axes
from bot.model.axes import value_label


def column(axis, *names):
    return [axes.get(axis) for axes in infer_axes(names)]


@pytest.mark.parametrize(
    ("name", "axes"),
    [
        ("wheel-cp312-cu121", {"python": "3.12", "cuda": "12.1", "project": "wheel"}),
        ("x86_64-linux-gnu", {"arch": "amd64", "os": "linux"}),
        ("(CXX=g++-9, -DCMAKE_CXX_STANDARD=17)", {"compiler": "gcc", "compiler_version": "9", "std": "17"}),
        ("clang-cl vs2022", {"compiler": "clang-cl"}),
        ("macos-15-intel", {"os": "macos", "arch": "amd64"}),
        ("Intel GPU", {}),
        ("build (gcc-9, 17)", {"stage": "build", "compiler": "gcc", "compiler_version": "9", "std": "17"}),
        ("(gcc, 9, c++17)", {"compiler": "gcc", "compiler_version": "9", "std": "17"}),
        ("(gcc, 11, c++11)", {"compiler": "gcc", "compiler_version": "11", "std": "11"}),
        ("(msvc, 2019, 20)", {"compiler": "msvc", "compiler_version": "2019", "std": "20"}),
        ("(msvc, 17, 20)", {"compiler": "msvc", "compiler_version": "17", "std": "20"}),
        ("gcc12 C++20 CUDA12.1", {"compiler": "gcc", "compiler_version": "12", "std": "20", "cuda": "12.1"}),
        (
            "(ubuntu-22.04, clang-14, Release)",
            {"os": "linux", "compiler": "clang", "compiler_version": "14", "build_type": "release"},
        ),
        ("Linux.7: clang", {"os": "linux", "compiler": "clang"}),
        ("test V100", {"stage": "test", "gpu": "v100"}),
        ("gcc_4_8-cuda-11-8", {"compiler": "gcc", "compiler_version": "4.8", "cuda": "11.8"}),
        ("CUDA_12_2_GCC_15_1_1", {"cuda": "12.2", "compiler": "gcc", "compiler_version": "15.1.1"}),
        ("clang_19_1_7-rocm_6_4_1", {"compiler": "clang", "compiler_version": "19.1.7", "rocm": "6.4.1"}),
        ("gcc-4-8-5", {"compiler": "gcc", "compiler_version": "4.8.5"}),
        ("gcc (DEBUG:OFF)", {"compiler": "gcc"}),
        ("Intel/LLVM", {"compiler": "intel"}),
        ("xcode_26 (26)", {}),
        ("gcc_9_17", {"compiler": "gcc", "compiler_version": "9", "std": "17"}),
        ("tt-train-gcc", {"project": "tt-train", "compiler": "gcc"}),
        ("gcc 32-bit", {"compiler": "gcc"}),
        ("gcc no-debug", {"compiler": "gcc"}),
        ("gcc C++11,14,17", {"compiler": "gcc"}),
        ("clang-format-18", {"stage": "lint"}),
        ("Create release", {}),
        ("test (${{ matrix.x && 'Debug' || 'gcc' }})", {"stage": "test"}),
        ("build (Debug, gcc-1...", {"stage": "build", "build_type": "debug"}),
        ("build (Debug, 11,1... / test", {"stage": "test", "build_type": "debug"}),
        ("linux-x86_6...", {"os": "linux"}),
    ],
)
def test_a_name_alone(name, axes):
    assert infer_axes([name]) == [axes]


@pytest.mark.parametrize(
    ("names", "axis", "values"),
    [
        (["clang (11)", "clang (15)"], "compiler_version", ["11", "15"]),
        (["clang (3.8)", "clang (3.9)"], "compiler_version", ["3.8", "3.9"]),
        (["a (gcc, 17)", "a (clang, 17)"], "std", ["17", "17"]),
        (["a (gcc, 11, 14)", "a (gcc, 14, 17)"], "compiler_version", ["11", "14"]),
        (["a (gcc, 11, 14)", "a (gcc, 14, 17)"], "std", ["14", "17"]),
        (["a (12.1, gcc, 9)", "a (11.8, gcc, 10)"], "cuda", ["12.1", "11.8"]),
        (["a (gcc-11, 11)", "a (gcc-11, 17)"], "std", ["11", "17"]),
        (
            ["a (gcc, 11)", "a (gcc, 12)", "a (clang, 11)", "a (clang, 12)"],
            "compiler_version",
            ["11", "12"] * 2,
        ),
        (["a (gcc, 4)", "a (gcc, 8)", "a (clang, 4)", "a (clang, 8)"], "“4”/“8”", ["4", "8"] * 2),
        (["a (gcc, 11)", "a (clang, 14)", "a (clang, 17)"], "compiler_version", ["11", "14", "17"]),
        (["a (clang, 17)", "a (clang, 20)"], "std", ["17", "20"]),
        (["a (gcc, 12.4)", "a (gcc, 11.8)"], "cuda", ["12.4", "11.8"]),
        (["xcode_1 (11.7)", "xcode_1 (12.4)"], "xcode", ["11.7", "12.4"]),
        (["hip (6.1)", "hip (6.2)"], "rocm", ["6.1", "6.2"]),
        (["java (11)", "java (17)"], "std", [None, None]),
        (["a (macos-14, 13.2)", "a (macos-14, 14.1)"], "cuda", [None, None]),
        (["cmake (3.16)", "cmake (3.18)"], "python", [None, None]),
    ],
)
def test_siblings_settle_a_bare_number(names, axis, values):
    assert column(axis, *names) == values


@pytest.mark.parametrize(
    ("names", "axis", "values"),
    [
        (["a (gcc, shared=ON)", "a (gcc, shared=OFF)"], "shared", ["on", "off"]),
        (["a (gcc, -DLTO:BOOL=ON)", "a (gcc)"], "lto", ["on", "unset"]),
        (["a (cuda=ON)", "a (cuda=OFF)"], "“cuda=off”/“cuda=on”", ["cuda=on", "cuda=off"]),
        (["a (gcc, ON)", "a (gcc, OFF)"], "“off”/“on”", ["on", "off"]),
        (["a (ON, perf)", "a (OFF, run)"], "“off”/“on”", [None, None]),
        (["a (ON, op_model)", "a (OFF, run)"], "“op_model”/“run”", ["op_model", "run"]),
        (
            ["a (n1, run)", "a (n1, perf)", "a (n3, run)", "b (perf)"],
            "“perf”/“run”",
            ["run", "perf", "run", "perf"],
        ),
        (["a (ubuntu-latest)", "a (macos-14)"], "os_version", [None, None]),
        (["a (ubuntu-22.04)", "a (ubuntu-24.04)"], "os_version", ["ubuntu-22.04", "ubuntu-24.04"]),
        (["a (arm)", "a (arm64)", "b (arm)"], "arch", ["arm", "arm64", "arm64"]),
        (["check-release", "gcc Debug", "Release"], "build_type", [None, "debug", "release"]),
        (["a (mpi, avx)", "a (serial, sse)", "a (avx)"], "“avx”/“sse”", ["avx", "sse", "avx"]),
        (["gcc-asan+ubsan", "gcc", "gcc-foo-bar-..."], "sanitizer", ["asan+ubsan", "none", None]),
        (["gcc boost-1.80", "gcc boost-1.85"], "boost", ["1.80", "1.85"]),
        (["cub gcc nvrtc", "cub gcc", "pre-commit"], "“nvrtc”", ["nvrtc", "unset", None]),
        (["cub gcc / Build", "thrust gcc / TestGPU"], "project", ["cub", "thrust"]),
    ],
)
def test_whatever_else_varies_is_an_axis(names, axis, values):
    assert column(axis, *names) == values


@pytest.mark.parametrize(
    "template",
    [
        "test (gcc, {n})",
        "test (gcc, {n}, 11)",
        "test (gcc, {n}/11)",
        "test (gcc, shard={n})",
        "test gcc shard {n} of 11",
        "test (gcc, unit-{n})",
        "test gcc #{n}",
        "test gcc 3fa9c0d{n}",
        "test gcc / A{n} / [gcc]",
    ],
)
def test_shards_and_ids_are_no_axis(template):
    names = [template.format(n=n) for n in range(1, 12)]
    assert infer_axes(names) == [{"stage": "test", "compiler": "gcc"}] * 11


@pytest.mark.parametrize(
    ("names", "axes"),
    [
        (["lint / check-black", "lint / check-links"], {"stage"}),
        (["a (n1) / b n1", "a (n3) / b n3"], {"project", "“n1”/“n3”"}),
        (["a (ON, ON)", "a (ON, OFF)", "a (OFF, ON)", "a (OFF, OFF)"], {"project"}),
    ],
)
def test_words_that_would_say_nothing_are_no_axis(names, axes):
    assert {axis for found in infer_axes(names) for axis in found} == axes


def test_a_value_unique_to_each_job_is_no_axis():
    names = [f"build (gcc-{version}, {key})" for version, key in enumerate(["ab", "cd", "ef", "gh"], 9)]
    assert {axis for found in infer_axes(names) for axis in found} == {
        "stage",
        "compiler",
        "compiler_version",
    }


@pytest.mark.parametrize(
    ("axis", "value", "label"),
    [
        ("std", "17", "C++17"),
        ("“mpi”/“openmp”", "openmp", "“openmp”"),
        ("gen", "Ninja", "gen Ninja"),
        ("cuda", "OFF", "cuda OFF"),
        ("cxxflags", "unset", "cxxflags unset"),
        ("shared", "off", "shared off"),
        ("boost", "1.85", "boost 1.85"),
        ("“nvrtc”", "unset", "no “nvrtc”"),
        ("sanitizer", "none", "no sanitizer"),
    ],
)
def test_a_label_can_be_read_without_its_axis(axis, value, label):
    assert value_label(axis, value) == label


def test_patterns_override_and_name():
    pattern = re.compile(r"(?P<board>\w+) (?P<compiler>LLVM)?")
    assert infer_axes(["Grayskull LLVM gcc-9", "Wormhole gcc-9"], [pattern]) == [
        {"board": "grayskull", "compiler": "clang"},
        {"board": "wormhole", "compiler": "gcc", "compiler_version": "9"},
    ]


def test_jobs_that_share_a_name_get_their_own_dict():
    first, second = infer_axes(["gcc", "gcc"])
    assert first == second
    assert first is not second


WORDS = ["gcc", "clang", "cuda", "intel", "C++", "latest", "ON", "a", "²", "İ", "0", "1", "11", "3.9", "12.1"]
PIECES = [*WORDS, *"=()[-_ ", ", ", " / ", "...", "${{", "}}", "-D"]


@settings(derandomize=True, database=None, deadline=None, max_examples=150)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=5))
def test_any_names_give_lower_case_text(names):
    for axes in infer_axes(names):
        assert all(text and text == text.lower() for item in axes.items() for text in item)


LOGGED = {"compiler": "gcc", "compiler_version": "12.2.0", "cuda": "12.4"}


@pytest.mark.parametrize(
    ("axes", "added"),
    [
        ({}, LOGGED),
        ({"compiler": "clang"}, {"cuda": "12.4"}),
        ({"compiler": "mingw", "cuda": "12"}, {"compiler_version": "12.2.0"}),
        ({"compiler": "gcc", "compiler_version": "12"}, {"cuda": "12.4"}),
    ],
)
def test_the_log_fills_only_what_the_name_leaves_out(axes, added):
    assert complete_axes(axes, LOGGED, []) == axes | added


@pytest.mark.parametrize(
    ("labels", "os"),
    [(["ubuntu-24.04-arm"], "linux"), (["self-hosted", "Windows", "X64"], "windows"), (["gpu"], None)],
)
def test_the_runner_gives_the_os(labels, os):
    assert complete_axes({}, {}, labels).get("os") == os


def test_a_configuration_leaves_out_the_id_that_changes_between_runs():
    assert configurations(["CUB / M8 / [GCC15] Test"]) == configurations(["CUB / x / [GCC15] Test"])


def test_different_jobs_keep_different_configurations():
    names = ["CUB / M8 / [GCC15] Test", "CUB / M9 / [GCC15] Test", "CUB / x64 / Test", "CUB / x86 / Test"]
    assert configurations(names) == names
