"""Matrices, faults to plant in them, and short ways to write errors."""

import itertools
import re

from bot.analysis.diagnose import diagnose
from bot.analysis.resolve.pairing import Comparison
from bot.logs.commands import build_command
from bot.logs.runners import FRAMEWORKS
from bot.model.framework import JUNIT
from bot.model.log import Category, Finding
from tests.support import make_run


def synthetic_matrix():
    """Ragged as real ones are: old compilers lack new standards, and old CUDA lacks new compilers."""
    compilers = [("gcc", v) for v in range(7, 14)] + [("clang", v) for v in range(12, 18)]
    return [
        {"project": project, "compiler": name, "compiler_version": str(version), "std": std, "cuda": cuda}
        for project in ("core", "algorithms", "containers", "io")
        for cuda in ("11.8", "12.4")
        for name, version in compilers
        for std in ("11", "14", "17", "20")
        if not (std == "20" and (version < 10 or cuda == "11.8"))
        if not (cuda == "11.8" and version > (9 if name == "gcc" else 12))
    ]


def holds(any_of, axes):
    return any(all(axes.get(axis) in values for axis, values in term.items()) for term in any_of)


def length(any_of):
    return sum(map(len, any_of))


def plant(matrix, random):
    """A union of conjunctions with one to four tests in all, as `any_of`. `gcc ≤ 9` is one test."""
    sizes = random.choice([[1], [2], [3], [4], [1, 1], [1, 2], [2, 2], [1, 3], [1, 1, 1], [1, 1, 2], [1] * 4])
    varying = sorted({axis for axes in matrix for axis, _ in axes.items() ^ matrix[0].items()})
    varying.remove("compiler_version")
    return [_plant_term(matrix, varying, size, random) for size in sizes]


def _plant_term(matrix, varying, size, random):
    job, term = random.choice(matrix), {}
    for axis in random.sample([axis for axis in varying if axis in job], size):
        peers = matrix
        if axis == "compiler" and random.random() < 0.75:
            term[axis] = (job[axis],)
            axis, peers = "compiler_version", [axes for axes in matrix if axes[axis] == job[axis]]
        term[axis] = (job[axis],)
        if job[axis][0].isdigit():
            values = sorted({axes[axis] for axes in peers}, key=float)
            at = values.index(job[axis])
            term[axis] = tuple(random.choice([values[at : at + 1], values[: at + 1], values[at:]]))
    return term


def grid(compilers, **axes):
    """Every combination of `"gcc9 clang14"` with the other axes' values."""
    return [
        {"compiler": name, "compiler_version": version, **dict(zip(axes, values, strict=True))}
        for name, version in re.findall(r"([a-z]+)([\d.]+)", compilers)
        for values in itertools.product(*(text.split() for text in axes.values()))
    ]


def compile_error(message="'span' is not a member of 'std'", file="src/view.h", line=12, **fields):
    command = build_command(fields.get("builder"), fields.get("target"))
    return Finding(Category.COMPILE, message, file, line, build_command=command, **fields)


def failed_test(
    test="Sort.Stable", message="Expected 1, got 2", file="test/sort.cpp", line=30, runner="ctest", **fields
):
    return Finding(
        Category.TEST, message, file, line, test=test, framework=FRAMEWORKS.get(runner, JUNIT), **fields
    )


def bare_failure(test, message="Failed"):
    return failed_test(test, message, None, None, generic=True)


def diagnose_jobs(head, base=None, earlier=(), pull=None, **run):
    return diagnose([Comparison(make_run(head, earlier, **run), (make_run(base),) if base else ())], pull)
