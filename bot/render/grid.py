"""Lays jobs out in rows and columns. In a failed run, the grid shows where the top cause strikes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from itertools import compress, groupby

from msgspec import Struct

from bot.model.axes import MAIN_AXES, axis_title
from bot.model.diagnosis import Failure
from bot.model.log import Category
from bot.model.report import Report
from bot.model.result import JobResult
from bot.model.run import Status
from bot.render.axes import Axis, Room, blamed_axes, choose_layout, varying_axes
from bot.render.view import has_placeholders

_FEW_ROWS = 12
_FEW_COLUMNS = 6
_UNMERGED_ROWS = 8  # In a failure's grid, more than this are merged where they fared alike.
_CAUSES_TRIED = 3
_WORST_FIRST = (
    Status.FAILED,
    Status.RUNNING,
    Status.CANCELLED,
    Status.UNKNOWN,
    Status.SKIPPED,
    Status.PASSED,
)
# Ways to sort jobs into kinds, the finest first.
_KINDS: tuple[Callable[[JobResult], object], ...] = (
    lambda result: (result.workflow, result.family, result.axes.get("stage")),
    lambda result: (result.role, result.axes.get("stage")),
    lambda result: result.role,
)

_MOST_PASSES_BESIDE_A_FAILURE = 3  # In the cells that have the cause.

# For each axis of the rows, or of the columns, the position of a value. None where a job has none.
Place = tuple[int | None, ...]


class Row(Struct, frozen=True):
    label: str
    cells: list[list[JobResult]]

    @property
    def jobs(self) -> list[JobResult]:
        return [job for cell in self.cells for job in cell]


class Grid(Struct, frozen=True):
    corner: str  # What the rows are.
    columns: list[str]
    rows: list[Row]

    @property
    def cells(self) -> list[list[JobResult]]:
        return [cell for row in self.rows for cell in row.cells]

    def outside(self, jobs: Iterable[JobResult]) -> list[JobResult]:
        placed = {job for row in self.rows for job in row.jobs}
        return [job for job in jobs if job not in placed]


def severity(status: Status) -> int:
    """A sort key that puts failures first and passes last."""
    return _WORST_FIRST.index(status)


def grid_of_top_cause(report: Report, most_rows: int, most_columns: int) -> Grid | None:
    """For the first cause whose jobs a grid sets apart from others like them."""
    for failure in report.diagnosis.failures[:_CAUSES_TRIED]:
        struck = set(failure.jobs)
        for jobs in _jobs_to_compare(report, failure):
            grid = lay_out(jobs, blamed_axes(failure), most_rows, most_columns, struck)
            if grid and _sets_apart(grid, struck) and _has_enough_results(grid, failure):
                return grid
    return None


def _jobs_to_compare(report: Report, failure: Failure) -> Iterator[list[JobResult]]:
    """Ever larger sets of jobs like the failing ones, to keep builds, wheels and tests apart if possible."""
    struck, blamed = set(failure.jobs), blamed_axes(failure)
    is_everywhere = failure.condition and not any(failure.condition.any_of)
    if is_everywhere or failure.finding.category is Category.INFRA:
        return
    # Only a condition justifies mixing stages in one grid.
    for kind_of in _KINDS if blamed else _KINDS[:-1]:
        kinds = {kind_of(result) for result in report.jobs if result.job.id in struck}
        jobs = [result for result in report.jobs if kind_of(result) in kinds]
        if blamed <= {axis.name for axis in varying_axes(jobs)}:
            yield jobs


def _sets_apart(grid: Grid, struck: Collection[int]) -> bool:
    """Jobs passed in other cells, and the cause is not lost among the passing jobs of its own."""
    failures = [sum(job.job.id in struck for job in cell) for cell in grid.cells]
    passes = list(map(_passes, grid.cells))
    beside = sum(compress(passes, failures))
    return any(failures) and beside < sum(passes) and beside <= _MOST_PASSES_BESIDE_A_FAILURE * sum(failures)


def _has_enough_results(grid: Grid, failure: Failure) -> bool:
    """Without a condition the reader must find the pattern, which takes a nearly full grid."""
    struck = set(failure.jobs)
    results = sum(any(_has_result(job, struck) for job in cell) for cell in grid.cells)
    if failure.condition:
        return results > len(grid.rows) and 2 * results > sum(map(bool, grid.cells))
    return 3 * results >= 2 * len(grid.cells)


def _has_result(result: JobResult, struck: Collection[int]) -> bool:
    return result.job.status not in (Status.CANCELLED, Status.SKIPPED) or result.job.id in struck


def _passes(jobs: Iterable[JobResult]) -> int:
    return sum(result.job.status is Status.PASSED for result in jobs)


def lay_out(
    jobs: Sequence[JobResult],
    blamed: Collection[str],
    most_rows: int,
    most_columns: int,
    struck: Collection[int] = (),
) -> Grid | None:
    """None unless it has two rows and two columns.

    The `blamed` axes of a cause's condition, and the `struck` jobs that have the cause, get a place first.
    """
    jobs = [job for job in jobs if not has_placeholders(job)]
    if not (axes := varying_axes(jobs)):
        return None
    room = Room(min(most_rows, _FEW_ROWS), most_columns, min(most_columns, _FEW_COLUMNS), row_axes=2)
    layout = choose_layout(axes, blamed, room)
    cells: dict[tuple[Place, Place], list[JobResult]] = defaultdict(list)
    for index, job in enumerate(jobs):
        row, column = (tuple(axis.of_jobs[index] for axis in side) for side in (layout.rows, layout.columns))
        if any(value is not None for value in row + column):
            cells[row, column].append(job)

    telling = [place for place, cell in cells.items() if any(_has_result(job, struck) for job in cell)]
    down, across = (sorted({place[side] for place in telling}, key=_order) for side in (0, 1))
    if len(down) < 2 or len(across) < 2:
        return None
    corner = ", ".join(filter(None, (axis_title(axis.name) for axis in layout.rows)))
    rows = [Row(_row_label(layout.rows, row), [cells[row, column] for column in across]) for row in down]
    is_long = len(rows) > (min(most_rows, _UNMERGED_ROWS) if struck else most_rows)
    if is_long and [axis.name for axis in layout.rows] == ["compiler"]:
        rows = _merge_like_versions(rows, struck)
    return Grid(corner, [_label(layout.columns, column) for column in across], _fold(rows, most_rows, struck))


def _order(place: Place) -> list[tuple[bool, int]]:
    return [(value is None, value or 0) for value in place]


def _label(axes: Sequence[Axis], place: Place) -> str:
    stated = {axis.name: axis.values[at] for axis, at in zip(axes, place, strict=True) if at is not None}
    return (" " if stated.keys() <= MAIN_AXES else ", ").join(stated.values()) or "other"


def _row_label(axes: Sequence[Axis], place: Place) -> str:
    return axes[0].under_title(_label(axes, place)) if len(axes) == 1 else _label(axes, place)


def _merge_like_versions(rows: list[Row], struck: Collection[int]) -> list[Row]:
    """Neighbouring versions of one compiler that fail in the same columns become `gcc 9–12`."""

    def likeness(row: Row) -> tuple[object, ...]:
        compiler, _, version = row.label.partition(" ")
        failures = [{job.job.id in struck for job in cell if _has_failed(job, struck)} for cell in row.cells]
        return compiler, bool(version), failures, _passes(row.jobs) > 0

    merged = []
    for _, group in groupby(rows, likeness):
        first, *rest = group
        merged.append(
            _merge(f"{first.label}–{rest[-1].label.partition(' ')[2]}", [first, *rest]) if rest else first
        )
    return merged


def _has_failed(result: JobResult, struck: Collection[int]) -> bool:
    return result.job.status is Status.FAILED or result.job.id in struck


def _fold(rows: list[Row], most_rows: int, struck: Collection[int]) -> list[Row]:
    """Keeps the rows on both sides of where the failure ends, then the worst. The rest share a row."""
    if len(rows) <= most_rows:
        return rows
    hit = [any(job.job.id in struck for job in row.jobs) for row in rows]
    worst = [min(severity(job.job.status) for job in row.jobs) for row in rows]

    def importance(index: int) -> tuple[bool, bool, int]:
        on_boundary = len(set(hit[max(index - 1, 0) : index + 2])) > 1
        return not on_boundary, not hit[index], worst[index]

    ranked = sorted(range(len(rows)), key=importance)
    kept, rest = sorted(ranked[: most_rows - 1]), ranked[most_rows - 1 :]
    return [*(rows[i] for i in kept), _merge(f"{len(rest):,} others", [rows[i] for i in rest])]


def _merge(label: str, rows: list[Row]) -> Row:
    columns = zip(*(row.cells for row in rows), strict=True)
    return Row(label, [[job for cell in column for job in cell] for column in columns])
