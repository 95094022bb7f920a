"""Lays jobs out in rows and columns, by the axes that vary."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import groupby

from msgspec import Struct

from bot.model.axes import UNSET, value_label, value_order
from bot.model.result import JobResult
from bot.model.run import Status

# Earlier axes are likelier to get a place, and stand further out.
_PREFERRED = ("compiler", "cuda", "rocm", "os", "arch", "std", "build_type", "gpu", "python", "project")
_FEW_ROWS = 12
_MOST_AXES_A_SIDE = 2
_DENSITY = 0.4
_WORST_FIRST = (Status.FAILED, Status.RUNNING, Status.CANCELLED, Status.UNKNOWN, Status.SKIPPED)

Key = tuple[str, ...]  # A value for each axis of the rows, or of the columns; empty where a job has none.


class Row(Struct, frozen=True):
    label: str
    cells: list[list[JobResult]]


class Grid(Struct, frozen=True):
    row_axes: list[str]
    columns: list[str]
    rows: list[Row]
    outside: list[JobResult]


class _Shape(Struct, frozen=True):
    rows: int
    columns: int
    filled: int


def severity(status: Status) -> int:
    """A sort key that puts failures first and passes last."""
    return _WORST_FIRST.index(status) if status in _WORST_FIRST else len(_WORST_FIRST)


def is_unexpanded(result: JobResult) -> bool:
    """A job that never started keeps the placeholders in its name, so its place is not known."""
    return "${{" in result.job.name


def lay_out(jobs: Sequence[JobResult], blamed: set[str], most_rows: int, most_columns: int) -> Grid | None:
    """None when no axis varies. `blamed` axes, those that explain a failure, get a place first."""
    outside = [job for job in jobs if is_unexpanded(job)]
    jobs = [job for job in jobs if not is_unexpanded(job)]
    values = _varying_values(jobs)
    if not values:
        return None
    row_axes, column_axes = _choose_axes(values, blamed, min(most_rows, _FEW_ROWS), most_columns)
    cells: dict[Key, dict[Key, list[JobResult]]] = defaultdict(lambda: defaultdict(list))
    for index, job in enumerate(jobs):
        row, column = (tuple(values[axis][index] for axis in axes) for axes in (row_axes, column_axes))
        if any(row + column):
            cells[row][column].append(job)
        else:
            outside.append(job)
    columns = _in_order(column_axes, {column for row in cells.values() for column in row})
    rows = [
        Row(_label(row_axes, row), [cells[row][column] for column in columns])
        for row in _in_order(row_axes, cells)
    ]
    if len(rows) > most_rows and row_axes == ["compiler"]:
        rows = _merge_like_versions(rows)
    return Grid(row_axes, _column_labels(column_axes, columns), _fold(rows, most_rows), outside)


def axis_value(job: JobResult, axis: str) -> str:
    """A version means something only with its compiler, so the two are one value."""
    if axis == "compiler":
        return f"{job.axes.get(axis, '')} {job.axes.get('compiler_version', '')}".strip()
    return job.axes.get(axis, "")


def _varying_values(jobs: Sequence[JobResult]) -> dict[str, list[str]]:
    """Each job's value on the commonest axes that vary, the most telling axis first."""
    coverage = Counter(axis for job in jobs for axis in job.axes if axis != "compiler_version")
    values = {axis: [axis_value(job, axis) for job in jobs] for axis, _ in coverage.most_common(20)}
    varying = [axis for axis in values if len(set(values[axis]) - {""}) > 1]
    widest = max((coverage[axis] for axis in varying), default=0)
    # An axis that many jobs lack would leave them in a row of "other".
    varying.sort(key=lambda axis: (coverage[axis] * 3 < widest * 2, preference(axis)))
    return {axis: values[axis] for axis in varying if coverage[axis] * 3 >= widest}


def preference(axis: str) -> tuple[int, str]:
    """A sort key for axes."""
    return _PREFERRED.index(axis) if axis in _PREFERRED else len(_PREFERRED), axis


def _choose_axes(
    values: dict[str, list[str]], blamed: set[str], most_rows: int, most_columns: int
) -> tuple[list[str], list[str]]:
    """Adds axes while they tell more jobs apart, and the grid stays small and well filled."""

    def shape(rows: list[str], columns: list[str]) -> _Shape:
        keys = {key for key in zip(*(values[axis] for axis in rows + columns), strict=True) if any(key)}
        split = len(rows)
        return _Shape(len({key[:split] for key in keys}), len({key[split:] for key in keys}), len(keys))

    def improves(before: _Shape, after: _Shape, row_limit: int) -> bool:
        fits = after.rows <= row_limit and after.columns <= most_columns
        return fits and after.filled > before.filled and after.filled >= after.rows * after.columns * _DENSITY

    first, *others = values
    rows, columns = [first], list[str]()
    for axis in sorted(others, key=lambda axis: axis not in blamed):
        now = shape(rows, columns)
        # A column can bring one row with it, for jobs that have none of the rows' axes.
        if len(columns) < _MOST_AXES_A_SIDE and improves(now, shape(rows, [*columns, axis]), now.rows + 1):
            columns.append(axis)
        elif len(rows) < _MOST_AXES_A_SIDE and improves(now, shape([*rows, axis], columns), most_rows):
            rows.append(axis)
    return rows, sorted(columns, key=preference)


def _in_order(axes: list[str], keys: Iterable[Key]) -> list[Key]:
    def order(key: Key) -> list[tuple[bool, tuple[tuple[int, str], ...], str]]:
        return [(not value, value_order(axis, value), value) for axis, value in zip(axes, key, strict=True)]

    return sorted(keys, key=order)


def _label(axes: list[str], key: Key) -> str:
    stated = [(axis, value) for axis, value in zip(axes, key, strict=True) if value]
    telling = [(axis, value) for axis, value in stated if value != UNSET] or stated
    return " ".join(value_label(axis, value) for axis, value in telling) or "other"


def _column_labels(axes: list[str], columns: list[Key]) -> list[str]:
    return [_label(axes, column) for column in columns] if axes else ["Result"]


def _merge_like_versions(rows: list[Row]) -> list[Row]:
    """Neighbouring versions of one compiler that fared alike become `gcc 9–12`."""

    def likeness(row: Row) -> tuple[str, set[Status]]:
        return row.label.partition(" ")[0], {job.job.status for cell in row.cells for job in cell}

    merged = []
    for _, group in groupby(rows, likeness):
        first, *rest = group
        if rest and " " in first.label:
            merged.append(_merge(f"{first.label}–{rest[-1].label.partition(' ')[2]}", [first, *rest]))
        else:
            merged += [first, *rest]
    return merged


def _fold(rows: list[Row], most_rows: int) -> list[Row]:
    """The worst rows stay. The rest share the last row, which still shows their failures."""
    if len(rows) <= most_rows:
        return rows

    def worst(index: int) -> int:
        return min(severity(job.job.status) for cell in rows[index].cells for job in cell)

    ranked = sorted(range(len(rows)), key=worst)
    kept, rest = sorted(ranked[: most_rows - 1]), ranked[most_rows - 1 :]
    return [*(rows[i] for i in kept), _merge(f"{len(rest):,} others", [rows[i] for i in rest])]


def _merge(label: str, rows: list[Row]) -> Row:
    columns = zip(*(row.cells for row in rows), strict=True)
    return Row(label, [[job for cell in column for job in cell] for column in columns])
