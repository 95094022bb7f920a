"""Axes from the true values of a workflow file."""

import re

import pytest

from bot.matrix import infer_axes
from bot.model.spec import JobSpec


def axes_of(*rows, name="job", patterns=()):
    specs = [JobSpec("job", "ci.yml/job", row) for row in rows]
    names = [f"{name} ({', '.join(filter(None, row.values()))})" for row in rows]
    found = infer_axes(names, patterns, specs)
    return [{axis: value for axis, value in axes.items() if axis != "job"} for axes in found]


@pytest.mark.parametrize(
    ("key", "values", "axes"),
    [
        (
            "cxx",
            ["g++-12", "clang++"],
            [{"compiler": "gcc", "compiler_version": "12"}, {"compiler": "clang"}],
        ),
        ("cxx", ["17", "20"], [{"std": "17"}, {"std": "20"}]),
        ("config.cpp-standard", ["2b", "20"], [{"std": "23"}, {"std": "20"}]),
        ("CUDA_VER", ["12.9.1", "13.0"], [{"cuda": "12.9.1"}, {"cuda": "13.0"}]),
        ("cuda.version", ["12.9", ""], [{"cuda": "12.9"}, {}]),
        ("cuda", ["ON", "OFF"], [{"cuda": "ON"}, {"cuda": "OFF"}]),
        ("cuda_standard", ["17", "20"], [{"cuda_standard": "17"}, {"cuda_standard": "20"}]),
        ("gcc", ["11", "14"], [{"compiler": "gcc", "compiler_version": v} for v in ("11", "14")]),
        ("boost", ["11", "14"], [{"boost": "11"}, {"boost": "14"}]),
        ("compiler", ["gcc", "Circle"], [{"compiler": "gcc"}, {"compiler": "Circle"}]),
        ("mode", ["Debug", "Release"], [{"build_type": "debug"}, {"build_type": "release"}]),
        ("flags", ["-fsanitize=address", ""], [{"flags": "-fsanitize=address"}, {"flags": "unset"}]),
        ("check", ["asan", "tsan"], [{"check": "asan"}, {"check": "tsan"}]),
        ("arch", ["ARM64", "ARM64EC"], [{"arch": "arm64", "matrix.arch": v} for v in ("ARM64", "ARM64EC")]),
    ],
)
def test_a_key_gives_our_axes_or_keeps_its_name(key, values, axes):
    assert axes_of(*({key: value} for value in values)) == axes


def test_a_bare_version_is_the_compilers():
    rows = [{"version": "11", "compiler": "gcc"}, {"version": "14", "compiler": "gcc"}]
    assert [axes["compiler_version"] for axes in axes_of(*rows)] == ["11", "14"]
    numbered = axes_of({"compiler": "4"}, {"compiler": "11"}, name="gcc")
    assert numbered == [{"compiler": "gcc", "compiler_version": version} for version in ("4", "11")]


def test_keys_that_move_together_are_one_axis_shown_by_the_most_telling():
    rows = [
        {"packages": f"lib{blas}-dev", "blas": blas, "lto": lto, "fixed": "x"}
        for blas in ("mkl", "openblas")
        for lto in ("ON", "OFF")
    ]
    assert axes_of(*rows) == [{"blas": row["blas"], "lto": row["lto"]} for row in rows]


def test_a_value_that_is_not_known_is_not_unset():
    specs = [JobSpec("j", "j", {"a": "x", "b": b}) for b in "pq"] + [
        JobSpec("j", "j", {"a": "x"}, complete=False)
    ]
    assert [axes.get("b") for axes in infer_axes(["j (x, p)", "j (x, q)", "j (x..."], (), specs)] == [
        "p",
        "q",
        None,
    ]


def test_inputs_that_differ_between_calls_are_axes():
    specs = [
        JobSpec(f"{key}/b", "b.yml/b", inputs={"backend": key, "jobs": "4"}) for key in ("omp", "serial")
    ]
    assert infer_axes(["x / b", "y / b"], (), specs) == [{"backend": "omp"}, {"backend": "serial"}]


def test_the_users_patterns_come_first():
    patterns = [re.compile(r"\((?P<board>\w+)")]
    assert axes_of({"hw": "n1"}, {"hw": "n3"}, patterns=patterns) == [{"board": "n1"}, {"board": "n3"}]


def test_values_read_back_from_names_replace_the_guesses():
    rows = [{"CUDA_VER": cuda, "DRIVER": driver} for cuda in ("12.9", "13.0") for driver in ("old", "new")]
    names = [f"{row['CUDA_VER']}, {row['DRIVER']}-driver" for row in rows]
    found = infer_axes(names, (), [JobSpec("j", "j", row, complete=False) for row in rows])
    assert found == [{"cuda": row["CUDA_VER"], "DRIVER": row["DRIVER"]} for row in rows]
