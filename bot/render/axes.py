"""Chooses the axes of a grid, for the comment's table and the explorer's heat map alike."""

from collections import Counter
from collections.abc import Collection, Sequence

from msgspec import Struct
from msgspec.structs import replace

from bot.model.axes import UNSET, axis_title, value_label, value_order
from bot.model.diagnosis import Failure
from bot.model.result import JobResult

# Earlier axes are likelier to get a place.
_PREFERRED = ("compiler", "cuda", "rocm", "os", "arch", "std", "build_type", "gpu", "python", "project")
_OUTERMOST = ("workflow", "project")
_MOST_AXES = 20
_MOST_COLUMN_AXES = 2
_LONGEST_HEADING = 24
# The share of a grid's cells that must hold a job: for an axis to join, and for a blamed one to go across.
_LEAST_FILLED = 0.4
_LEAST_FILLED_BY_BLAMED = 0.25


class Axis(Struct, frozen=True):
    name: str
    title: str  # For an axis that has no name, some of its values.
    values: list[str]  # As labels, in order.
    of_jobs: list[int | None]  # The position of each job's value.

    @property
    def coverage(self) -> int:
        return len(self.of_jobs) - self.of_jobs.count(None)

    def under_title(self, label: str) -> str:
        """Under the title `shared`, the label `shared ON` is just `ON`."""
        return label.removeprefix(f"{self.name} ") if self.title == self.name else label


class Room(Struct, frozen=True):
    """How large a grid may grow. Its first axis may give more rows."""

    rows: int
    columns: int
    detail_columns: int  # Where blamed axes have a place and another is added.
    row_axes: int


class Layout(Struct, frozen=True):
    rows: list[Axis]
    columns: list[Axis]  # The outer one first.

    def size(self) -> tuple[int, int, int]:
        """How many rows and columns it has, and how many of its cells hold a job."""
        places = set(zip(*(axis.of_jobs for axis in self.rows + self.columns), strict=True))
        places = {place for place in places if any(value is not None for value in place)}
        split = len(self.rows)
        return len({place[:split] for place in places}), len({place[split:] for place in places}), len(places)


def make_axis(name: str, of_jobs: Sequence[str]) -> Axis:
    """From each job's value, which is empty where it has none."""
    values = sorted(set(of_jobs) - {""}, key=lambda value: (value_order(name, value), value))
    position = {value: index for index, value in enumerate(values)}
    labels = [value_label(name, value) for value in values]
    return Axis(name, axis_title(name) or name, labels, list(map(position.get, of_jobs)))


def varying_axes(jobs: Sequence[JobResult]) -> list[Axis]:
    """The commonest axes that have several values. Those that most jobs have come first."""
    names = Counter(name for job in jobs for name in job.axes if name != "compiler_version")
    axes = [
        make_axis(name, [axis_value(job, name) for job in jobs]) for name, _ in names.most_common(_MOST_AXES)
    ]
    axes = [axis for axis in axes if len(axis.values) > 1]
    widest = max((axis.coverage for axis in axes), default=0)
    return sorted(axes, key=lambda axis: (axis.coverage < widest * 2 / 3, _preference(axis)))


def axis_value(job: JobResult, name: str) -> str:
    """A version means something only with its compiler, so the two are one value."""
    if name == "compiler":
        return f"{job.axes.get(name, '')} {job.axes.get('compiler_version', '')}".strip()
    return job.axes.get(name, "")


def _preference(axis: Axis) -> tuple[int, bool, str]:
    rank = _PREFERRED.index(axis.name) if axis.name in _PREFERRED else len(_PREFERRED)
    return rank, axis_title(axis.name) is None, axis.name


def blamed_axes(failure: Failure) -> set[str]:
    """The axes that its condition names."""
    terms = failure.condition.any_of if failure.condition else ()
    names = {"compiler" if name == "compiler_version" else name for term in terms for name in term}
    return names - {"job"}  # The job of the workflow file chooses a grid's jobs, and not its axes.


def choose_layout(axes: Sequence[Axis], blamed: Collection[str], room: Room) -> Layout:
    """Blamed axes get a place first. Others join while they tell more jobs apart and the grid stays full."""
    needed = [axis for axis in axes if axis.name in blamed]
    widest = max(axis.coverage for axis in needed or axes)
    optional = [a for a in axes if a.name not in blamed and a.coverage >= widest / 3 and _reads_well(a)]
    first = _first_axis(needed, optional, room.columns) if needed else (optional or axes)[0]

    layout = Layout([first], [])
    for axis in (axis for axis in needed + optional if axis is not first):
        wider = Layout(layout.rows, [*layout.columns, axis])
        taller = Layout([*layout.rows, axis], layout.columns)
        if axis.name in blamed:
            choices = [each for each in (wider, taller) if _has_room(each, room)]
        else:
            # Beside blamed axes another adds only detail, which is not worth a large grid.
            spare = replace(room, row_axes=1, columns=room.detail_columns) if needed else room
            choices = [
                each
                for each in (wider, taller)
                if _has_room(each, spare) and _improves(each, layout, room) and _has_good_headings(each, axis)
            ]
        layout = choices[0] if choices else layout
    columns = sorted(layout.columns, key=lambda axis: (axis.name not in _OUTERMOST, _preference(axis)))
    return Layout(layout.rows, columns)


def _has_room(layout: Layout, room: Room) -> bool:
    has_few_axes = len(layout.rows) <= room.row_axes and len(layout.columns) <= _MOST_COLUMN_AXES
    return has_few_axes and layout.size()[1] <= room.columns


def _improves(layout: Layout, before: Layout, room: Room) -> bool:
    """It tells more jobs apart, and is neither too long nor too empty."""
    (rows, columns, filled), (rows_before, _, filled_before) = layout.size(), before.size()
    # New columns can bring one row with them, for jobs that lack the rows' axes.
    most_rows = room.rows if len(layout.rows) > len(before.rows) else rows_before + 1
    return rows <= most_rows and filled > filled_before and filled >= rows * columns * _LEAST_FILLED


def _first_axis(needed: list[Axis], optional: list[Axis], most_columns: int) -> Axis:
    """The rows' axis. One blamed axis goes across where it can, beside the most telling axis."""
    for axis in needed:
        if len(axis.values) > most_columns or max(map(len, axis.values)) > _LONGEST_HEADING:
            return axis
    if len(needed) > 1 or not optional or _preference(needed[0]) < _preference(optional[0]):
        return needed[0]
    rows, columns, filled = Layout(optional[:1], needed).size()
    return optional[0] if filled >= rows * columns * _LEAST_FILLED_BY_BLAMED else needed[0]


def _has_good_headings(layout: Layout, added: Axis) -> bool:
    """Two axes share a heading only if they are common ones, as in `CUDA 12.1 C++17`."""
    if added is layout.rows[-1]:
        return all(axis.name in _PREFERRED for axis in layout.rows)
    return added.name in _PREFERRED or len(layout.columns) == 1


def _reads_well(axis: Axis) -> bool:
    """Its labels are short and, unless it is a common axis, none of them is `unset`."""
    return max(map(len, axis.values)) <= _LONGEST_HEADING and (
        axis.name in _PREFERRED or value_label(axis.name, UNSET) not in axis.values
    )
