import random

import pytest

from bot.analysis.report import build_report
from bot.model.run import Status
from bot.render.comment import render_comment
from bot.render.grid import lay_out
from bot.render.sections.matrix import by_axis
from bot.render.view import Room, View
from tests.render.reports import make_report, matrix_jobs
from tests.support import make_job, make_run


def grid_of(jobs, blamed=(), rows=20, columns=10):
    return lay_out(jobs, set(blamed), rows, columns)


def gcc(version, status=Status.PASSED):
    return make_job(f"gcc{version}", {"compiler": "gcc", "compiler_version": str(version)}, status=status)


def test_rows_are_compilers_in_order_of_version():
    grid = grid_of(matrix_jobs())
    assert [row.label for row in grid.rows] == ["clang 14", "clang 16", "gcc 8", "gcc 9", "gcc 12"]
    assert grid.columns[2:4] == ["CUDA 11.1 C++20", "CUDA 12.1 C++11"]


def test_an_axis_that_explains_a_failure_gets_the_columns_when_not_all_fit():
    assert grid_of(matrix_jobs(), rows=5, columns=3).columns == ["CUDA 11.1", "CUDA 12.1"]
    assert grid_of(matrix_jobs(), ["std"], rows=5, columns=3).columns == ["C++11", "C++17", "C++20"]


def test_a_constant_axis_gets_no_place():
    jobs = [make_job(os, {"os": os, "compiler": "gcc"}) for os in ("linux", "macos")]
    grid = grid_of(jobs)
    assert ([row.label for row in grid.rows], grid.columns) == (["linux", "macos"], ["Result"])


def test_versions_that_fared_alike_share_a_row_when_room_is_short():
    jobs = [gcc(version, Status.FAILED if version == 9 else Status.PASSED) for version in range(6, 13)]
    assert [row.label for row in grid_of(jobs, rows=4).rows] == ["gcc 6–8", "gcc 9", "gcc 10–12"]


@pytest.mark.parametrize("seed", range(40))
def test_every_job_is_in_one_cell_or_outside_and_failures_keep_their_rows(seed):
    rng = random.Random(seed)
    sizes = {axis: rng.choice([2, 3, 5, 10, 40]) for axis in rng.sample(["compiler", "std", "os", "x"], 3)}
    jobs = [
        make_job(
            "job",
            {axis: str(rng.randrange(size)) for axis, size in sizes.items() if rng.random() < 0.8},
            status=Status.FAILED if number < 3 else Status.PASSED,
        )
        for number in range(200)
    ]
    grid = grid_of(jobs, rows=8)

    assert len(grid.rows) <= 8
    assert len(grid.columns) <= 10
    placed = [job for row in grid.rows for cell in row.cells for job in cell]
    assert sorted(job.job.id for job in placed + grid.outside) == [job.job.id for job in jobs]
    folded = [job for row in grid.rows if "others" in row.label for cell in row.cells for job in cell]
    assert all(job.job.status is Status.PASSED for job in folded)


@pytest.mark.parametrize("status", [Status.CANCELLED, Status.SKIPPED, Status.RUNNING, Status.UNKNOWN])
def test_a_job_that_did_not_pass_is_never_drawn_as_a_pass(status):
    comment = render_comment(make_report([gcc(8, status), gcc(9), gcc(10), gcc(10, status)]))
    cells = dict(line.strip("| ").split(" | ") for line in comment.splitlines() if line.startswith("| gcc"))
    icon = cells["gcc 8"][0]
    assert icon != "✅"
    assert cells["gcc 10"] == f"✅ 1 {icon} 1"


def test_jobs_outside_the_grid_are_counted_and_their_failures_named():
    jobs = [gcc(8), gcc(9), make_job("docs"), make_job("lint", status=Status.FAILED)]
    assert "Outside the grid: 1 passed, 1 failed (❌ lint)." in render_comment(make_report(jobs))


def test_without_varying_axes_jobs_are_listed_worst_first():
    jobs = [make_job(f"job {n}") for n in range(30)] + [make_job("lint", status=Status.FAILED)]
    listed = [line for line in render_comment(make_report(jobs)).splitlines() if line.startswith("- ")]
    assert listed[0] == "- ❌ lint · failed · 1 min"
    assert listed[-1] == f"- {31 - len(listed) + 1} more jobs: {31 - len(listed) + 1} passed"


def test_a_name_with_placeholders_gets_no_row_of_its_own():
    unstarted = make_job("gcc${{ inputs.version }}", {"compiler": "gcc"}, status=Status.SKIPPED)
    grid = grid_of([gcc(8), gcc(9), unstarted])
    assert ([row.label for row in grid.rows], grid.outside) == (["gcc 8", "gcc 9"], [unstarted])


def test_time_by_axis_is_the_same_in_every_format():
    fates = [("14", Status.PASSED), ("14", Status.FAILED), ("17", Status.PASSED), ("17", Status.CANCELLED)]
    jobs = [make_job(f"{std} {status}", {"std": std}, status=status) for std, status in fates]
    report = build_report([make_run(jobs)])
    table, _ = by_axis(View(report, Room(items=5, excerpt_lines=1, grid_rows=5)))
    assert [row[-1] for row in table.rows] == ["1 min", "1 min"]
    assert [share.seconds for share in dict(report.timing.by_axis)["std"]] == [60, 60]
