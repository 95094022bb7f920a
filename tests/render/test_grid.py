import itertools
import random

import pytest

from bot.analysis.report import build_report
from bot.model.run import Status
from bot.render.comment import render_comment
from bot.render.grid import lay_out
from bot.render.sections.jobs import by_axis
from bot.render.view import Limits, View
from tests.render.reports import ERROR, make_report, matrix_jobs
from tests.support import make_job, make_run


def grid_of(jobs, blamed=(), rows=20, columns=10):
    return lay_out(jobs, set(blamed), rows, columns)


def built(compiler, version, status=Status.PASSED, **axes):
    axes = {"compiler": compiler, "compiler_version": str(version), "std": "17"} | axes
    return make_job(f"{compiler}{version}", axes, status=status)


def gcc(version, status=Status.PASSED):
    """Its job for C++17 has the status, and one for C++20 passes."""
    return [built("gcc", version, status), built("gcc", version, std="20")]


def comment_on(jobs):
    return render_comment(build_report([make_run(jobs)]))


def table_in(comment):
    """Its rows, with only the sign of each cell."""
    rows = [line[2:-2].split(" | ") for line in comment.splitlines() if line.startswith("| ")]
    return rows[:1] + [[label, *(cell[:1] for cell in cells)] for label, *cells in rows[1:]]


def matrix_of(fails, **values):
    """A job for each combination. A compiler is a name and a version."""
    jobs = []
    for combination in itertools.product(*values.values()):
        axes = dict(zip(values, combination, strict=True))
        if "compiler" in axes:
            axes["compiler"], axes["compiler_version"] = axes["compiler"].split()
        jobs.append(make_job(" ".join(combination), axes, [ERROR] if fails(axes) else []))
    return jobs


def test_rows_are_compilers_in_order_of_version():
    grid = grid_of(matrix_jobs())
    assert [row.label for row in grid.rows] == ["clang 14", "clang 16", "gcc 8", "gcc 9", "gcc 12"]
    assert grid.columns[2:4] == ["CUDA 11.1 C++20", "CUDA 12.1 C++11"]


def test_an_axis_that_explains_a_failure_gets_the_columns_when_not_all_fit():
    assert grid_of(matrix_jobs(), rows=5, columns=3).columns == ["CUDA 11.1", "CUDA 12.1"]
    assert grid_of(matrix_jobs(), ["std"], rows=5, columns=3).columns == ["C++11", "C++17", "C++20"]


def test_a_constant_axis_gets_no_place():
    jobs = [built("gcc", 9, os=os, std=std) for os in ("linux", "macos") for std in ("17", "20")]
    grid = grid_of(jobs)
    assert ([row.label for row in grid.rows], grid.columns) == (["linux", "macos"], ["C++17", "C++20"])


def test_versions_that_fared_alike_share_a_row_when_room_is_short():
    jobs = [job for n in range(6, 13) for job in gcc(n, Status.FAILED if n == 9 else Status.PASSED)]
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
    if not grid:  # No second axis fits beside the first.
        assert sorted(sizes.values())[1] >= 10
        return

    assert len(grid.rows) <= 8
    assert len(grid.columns) <= 10
    placed = [job for row in grid.rows for cell in row.cells for job in cell]
    assert sorted(job.job.id for job in placed + grid.outside(jobs)) == [job.job.id for job in jobs]
    folded = [job for row in grid.rows if "others" in row.label for cell in row.cells for job in cell]
    assert all(job.job.status is Status.PASSED for job in folded)


@pytest.mark.parametrize("status", [Status.CANCELLED, Status.SKIPPED, Status.RUNNING, Status.UNKNOWN])
def test_a_job_that_did_not_pass_is_never_drawn_as_a_pass(status):
    comment = render_comment(make_report([*gcc(8, status), *gcc(9), *gcc(10), built("gcc", 10, status)]))
    cells = dict(
        line.strip("| ").split(" | ")[:2] for line in comment.splitlines() if line.startswith("| gcc")
    )
    icon = cells["gcc 8"][0]
    assert icon != "✅"
    assert cells["gcc 10"] == f"✅ 1 {icon} 1"


def test_jobs_outside_the_grid_are_counted_and_their_failures_named():
    jobs = [*gcc(8), *gcc(9), make_job("docs"), make_job("lint", status=Status.FAILED)]
    assert "Outside the grid: 1 passed, 1 failed (❌ lint)." in render_comment(make_report(jobs))


def test_without_varying_axes_jobs_are_listed_worst_first():
    jobs = [make_job(f"job {n}") for n in range(30)] + [make_job("lint", status=Status.FAILED)]
    listed = [line for line in render_comment(make_report(jobs)).splitlines() if line.startswith("- ")]
    assert listed[0] == "- ❌ lint · failed · 1 min"
    assert listed[-1] == f"- {31 - len(listed) + 1} more jobs: {31 - len(listed) + 1} passed"


def test_a_name_with_placeholders_gets_no_row_of_its_own():
    unstarted = make_job("gcc${{ inputs.version }}", {"compiler": "gcc"}, status=Status.SKIPPED)
    grid = grid_of([*gcc(8), *gcc(9), unstarted])
    assert ([row.label for row in grid.rows], grid.outside([unstarted])) == (["gcc 8", "gcc 9"], [unstarted])


def test_time_by_axis_is_the_same_in_every_format():
    fates = [("14", Status.PASSED), ("14", Status.FAILED), ("17", Status.PASSED), ("17", Status.CANCELLED)]
    jobs = [make_job(f"{std} {status}", {"std": std}, status=status) for std, status in fates]
    report = build_report([make_run(jobs)])
    table, _ = by_axis(View(report, Limits(items=5, excerpt_lines=1, grid_rows=5)))
    assert [row[-1] for row in table.rows] == ["1 min", "1 min"]
    assert [share.seconds for share in dict(report.timing.by_axis)["std"]] == [60, 60]


COMPILERS = [f"clang {n}" for n in range(3, 23)] + [f"gcc {n}" for n in range(5, 15)]


def old_gcc(axes):
    return axes["compiler"] == "gcc" and int(axes["compiler_version"]) <= 6


def test_the_boundary_of_the_failure_has_its_rows_and_passing_compilers_share_one():
    table = table_in(comment_on(matrix_of(old_gcc, compiler=COMPILERS, std=["11", "14"])))
    assert table[1:] == [["clang 3–22", "✅", "✅"], ["gcc 5–6", "❌", "❌"], ["gcc 7–14", "✅", "✅"]]


def test_rows_that_cannot_be_merged_are_kept_near_the_boundary():
    jobs = matrix_of(lambda axes: int(axes["cuda"]) > 37, cuda=list(map(str, range(40))), std=["11", "14"])
    labels = [row[0] for row in table_in(comment_on(jobs))]
    assert labels[-4:-1] == ["CUDA 37", "CUDA 38", "CUDA 39"]


def test_the_conditions_axis_has_columns_even_where_other_axes_would_fill_the_grid():
    values = {"cuda": ["11", "12"], "os": ["linux", "windows"], "arch": ["arm64", "x64"]}
    jobs = matrix_of(lambda axes: axes["std"] == "20", compiler=COMPILERS[:3], std=["17", "20"], **values)
    header, *rows = table_in(comment_on(jobs))
    assert {
        (title.split()[-1], cell) for row in rows for title, cell in zip(header[1:], row[1:], strict=True)
    } == {
        ("C++17", "✅"),
        ("C++20", "❌"),
    }


def test_jobs_of_other_kinds_stay_out_of_the_cells():
    def fails(axes):
        return axes["stage"] == "test" and axes["cuda"] == "11"

    jobs = matrix_of(
        fails, stage=["build", "wheel", "test"], cuda=["11", "12"], python=["3.9", "3.10", "3.11"]
    )
    comment = comment_on(jobs)
    assert table_in(comment)[1:] == [["CUDA 11", *"❌❌❌"], ["CUDA 12", *"✅✅✅"]]
    assert "Outside the grid: 12 passed." in comment and "3/" not in comment


@pytest.mark.parametrize(
    "jobs",
    [
        matrix_of(old_gcc, compiler=COMPILERS),
        matrix_of(lambda axes: True, compiler=COMPILERS[:3], std=["11", "14"]),
        [
            *matrix_of(lambda axes: True, compiler=["gcc 5"], std=["11"]),
            *(built("gcc", n, Status.CANCELLED, std=std) for n in range(6, 12) for std in ("11", "14", "17")),
        ],
        [
            *matrix_of(lambda axes: False, compiler=COMPILERS[:3], std=["11", "14"]),
            make_job("lint", {}, [ERROR]),
        ],
    ],
    ids=["one column", "all failed", "all others cancelled", "no failure in it"],
)
def test_a_grid_that_says_nothing_is_left_out(jobs):
    comment = comment_on(jobs)
    assert "remove_cvref_t" in comment and not table_in(comment)


def test_rows_in_which_nothing_finished_are_only_counted():
    jobs = matrix_of(old_gcc, compiler=["gcc 6", "gcc 7"], std=["11", "14"])
    jobs += [built("clang", n, Status.CANCELLED, std=std) for n in range(9) for std in ("11", "14")]
    comment = comment_on(jobs)
    assert [row[0] for row in table_in(comment)[1:]] == ["gcc 6", "gcc 7"]
    assert "Outside the grid: 18 cancelled." in comment


def test_long_values_that_explain_the_failure_go_down_the_side_and_other_ones_get_no_place():
    flags = ["-fsanitize=address,undefined -O1", "-stdlib=libc++ -fexperimental-library"]
    values = {"compiler": COMPILERS[:3], "std": ["17", "20"], "flags": flags}
    by_flags = table_in(comment_on(matrix_of(lambda axes: axes["flags"] == flags[0], **values)))
    assert [row[0] for row in by_flags] == ["flags", *(f"“{flag}”" for flag in flags)]
    by_standard = table_in(comment_on(matrix_of(lambda axes: axes["std"] == "20", **values)))
    assert by_standard[:2] == [["Compiler", "C++17", "C++20"], ["clang 3", "✅", "❌"]]


def test_a_grid_of_mostly_cancelled_jobs_is_left_out():
    jobs = [built("gcc", n, Status.CANCELLED, std=std) for n in range(6, 10) for std in ("11", "14", "17")]
    jobs[0], jobs[4], jobs[8] = (
        make_job("gcc6", jobs[0].axes, [ERROR]),
        built("gcc", 7, std="14"),
        built("gcc", 8, std="17"),
    )
    assert not table_in(comment_on(jobs))


def test_a_sparse_matrix_still_has_compilers_down_and_the_blamed_standard_across():
    standards = {"4": "11", "6": "11", "8": "14", "11": "11 14 17 20", "12": "20", "13": "20", "14": "23"}
    jobs = [
        job
        for version, values in standards.items()
        for job in matrix_of(
            lambda axes: axes["std"] == "20",
            compiler=[f"gcc {version}"],
            std=values.split(),
            build_type=["debug", "release"],
        )
    ]
    assert table_in(comment_on(jobs))[0] == ["Compiler", "C++11", "C++14", "C++17", "C++20", "C++23"]


def test_an_axis_that_adds_only_detail_does_not_enlarge_a_failures_grid():
    values = {"shared": ["OFF", "ON"], "build_type": ["debug", "release", "minsizerel", "relwithdebinfo"]}
    table = table_in(
        comment_on(matrix_of(lambda axes: axes["shared"] == "ON", compiler=COMPILERS[:3], **values))
    )
    assert table == [["Compiler", "shared OFF", "shared ON"], *([name, "✅", "❌"] for name in COMPILERS[:3])]


def test_a_cancelled_job_that_printed_the_error_is_told_from_other_cancelled_jobs():
    jobs = matrix_of(lambda axes: axes["std"] == "20", compiler=COMPILERS[:4], std=["17", "20"])
    jobs[1] = make_job("stopped", jobs[1].axes, [ERROR], Status.CANCELLED)
    comment = comment_on(jobs)
    assert "| clang 3 | ✅ 1m | 🚫 with error |" in comment
    assert "1 job printed it before being cancelled." in comment
