"""The axes that the heat map offers, and those that it opens with."""

from collections import Counter
from collections.abc import Sequence

from msgspec import Struct

from bot.model.axes import value_label, value_order
from bot.model.report import Report
from bot.render import wording
from bot.render.grid import axis_value

_MOST_AXES = 20
_MOST_ROWS = 40
_MOST_COLUMNS = 20


class Axis(Struct, frozen=True):
    title: str
    values: list[str]
    # For each job, the position of its value.
    of_jobs: list[int | None]


class Layout(Struct, frozen=True):
    """Positions in the list of axes."""

    rows: int | None = None
    columns: int | None = None
    groups: int | None = None


def varying_axes(report: Report) -> list[Axis]:
    """The most telling comes first: it covers many jobs, explains a failure, and has many values."""
    jobs = report.jobs
    coverage = Counter(name for job in jobs for name in job.axes if name != "compiler_version")
    axes = {
        name: _axis(name, wording.axis_title(name), [axis_value(job, name) for job in jobs])
        for name, _ in coverage.most_common(_MOST_AXES)
    }
    axes = {name: axis for name, axis in axes.items() if len(axis.values) > 1}
    conditions = [failure.condition for failure in report.diagnosis.failures[:1] if failure.condition]
    blamed = {name for condition in conditions for term in condition.any_of for name in term}
    widest = max((coverage[name] for name in axes), default=0)

    def order(name: str) -> tuple[bool, bool, int]:
        size = len(axes[name].values)
        return coverage[name] * 3 < widest or size > _MOST_ROWS, name not in blamed, -size

    ordered = [axes[name] for name in sorted(axes, key=order)]
    family = _axis("compiler", "Compiler family", [job.axes.get("compiler", "") for job in jobs])
    if "compiler" in axes and 1 < len(family.values) < len(axes["compiler"].values):
        ordered.append(family)
    return ordered


def _axis(name: str, title: str, of_jobs: list[str]) -> Axis:
    values = sorted(set(of_jobs) - {""}, key=lambda value: (value_order(name, value), value))
    position = {value: index for index, value in enumerate(values)}
    return Axis(title, [value_label(name, value) for value in values], list(map(position.get, of_jobs)))


def first_layout(axes: Sequence[Axis]) -> Layout:
    """Up to three axes that each tell more jobs apart. The one with most values runs down the page."""

    def places(chosen: Sequence[int]) -> int:
        return len(set(zip(*(axes[index].of_jobs for index in chosen), strict=True)))

    chosen: list[int] = []
    for index in range(len(axes)):
        wider = sorted([*chosen, index], key=lambda index: -len(axes[index].values))
        if len(wider) <= 3 and places(wider) > places(chosen) and places(wider[1:]) <= _MOST_COLUMNS:
            chosen = wider
    return Layout(*chosen)
