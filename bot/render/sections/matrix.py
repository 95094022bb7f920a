"""The jobs: as a grid, as a list, and by each value of each axis."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from bot.model.axes import value_label, value_order
from bot.model.result import JobResult
from bot.model.run import Status
from bot.render import wording
from bot.render.document import Block, Bullets, Line, Span, Table, join, link, sentence
from bot.render.grid import Grid, axis_value, lay_out, preference, severity
from bot.render.view import View
from bot.text import count, shorten

# Each is two cells wide in any terminal, and has a shape of its own.
_ICONS = {
    Status.PASSED: "✅",
    Status.FAILED: "❌",
    Status.CANCELLED: "🚫",
    Status.SKIPPED: "⏩",
    Status.RUNNING: "⏳",
    Status.UNKNOWN: "❔",
}
_LABEL_WIDTH = 48
_MOST_STAGES = 3
_MOST_AXES = 20


def grid_of_jobs(view: View) -> list[Block]:
    """Nothing when no axis varies."""
    report, room = view.report, view.room
    conditions = [failure.condition for failure in report.diagnosis.failures if failure.condition]
    blamed = {axis for condition in conditions[:1] for term in condition.any_of for axis in term}
    grid = lay_out(report.jobs, blamed, room.grid_rows, room.grid_columns)
    if grid is None:
        return []
    corner = ", ".join(map(wording.axis_title, grid.row_axes))
    header = [shorten(label, _LABEL_WIDTH) for label in (corner, *grid.columns)]
    rows: list[list[Span]] = [
        [shorten(row.label, _LABEL_WIDTH), *(_cell(cell, room.grid_links) for cell in row.cells)]
        for row in grid.rows
    ]
    caption = join([_legend(grid), _outside(view, grid.outside)], " ")
    return [Table(header, rows), *([sentence(*caption)] if caption else [])]


def _statuses(jobs: Iterable[JobResult]) -> Counter[Status]:
    return Counter(result.job.status for result in jobs)


def _tally(statuses: Counter[Status]) -> str:
    return " ".join(f"{_ICONS[status]} {statuses[status]:,}" for status in Status if statuses[status])


def _times(jobs: Iterable[JobResult]) -> list[float]:
    return [result.job.seconds for result in jobs if result.job.seconds is not None]


def _cell(jobs: list[JobResult], linked: bool) -> Span:
    statuses, times = _statuses(jobs), _times(jobs)
    if statuses[Status.FAILED] and len(jobs) > 1:
        text = f"❌ {statuses[Status.FAILED]:,}/{len(jobs):,}"
    elif len(statuses) == 1:
        text = _ICONS[jobs[0].job.status] + (f" {wording.short_duration(max(times))}" if times else "")
    else:
        text = _tally(statuses)
    failed = next((result.job for result in jobs if result.job.status is Status.FAILED), None)
    return link(text, failed.url) if failed and linked else text


def _legend(grid: Grid) -> Line:
    cells = [cell for row in grid.rows for cell in row.cells]
    shared = [cell for cell in cells if len(cell) > 1]
    present = {status for cell in map(_statuses, cells) if not cell[Status.FAILED] for status in cell} - {
        Status.PASSED
    }
    keys = [f"{_ICONS[s]} {wording.STATUS_WORDS[s].removeprefix('of ')}" for s in Status if s in present]
    if any(_statuses(cell)[Status.FAILED] for cell in shared):
        keys.insert(0, "❌ failed / all jobs")
    sentences = [f"{wording.joined(keys)}."] if keys else []
    if any(len(_times(cell)) > 1 and len(_statuses(cell)) == 1 for cell in shared):
        sentences.append("A time is the cell's longest job.")
    return join(([text] for text in sentences), " ")


def _outside(view: View, jobs: list[JobResult]) -> Line:
    if not jobs:
        return []
    line: Line = [f"Outside the grid: {wording.job_counts(_statuses(jobs))}"]
    if failed := [result.job.id for result in jobs if result.job.status is Status.FAILED]:
        line += [" (❌ ", *view.some(failed, view.job_link, most=5), ")"]
    return [*line, "."]


def _worst_first(jobs: Iterable[JobResult]) -> list[JobResult]:
    return sorted(jobs, key=lambda result: (severity(result.job.status), -(result.job.seconds or 0)))


def _outcome(result: JobResult) -> str:
    job = result.job
    word = "timed out" if job.timed_out else wording.STATUS_WORDS[job.status].removeprefix("of ")
    return word + (", allowed to fail" if job.allowed_to_fail and job.status is Status.FAILED else "")


def list_of_jobs(view: View) -> list[Block]:
    def describe(result: JobResult) -> Line:
        job = result.job
        outcome = None if job.status is Status.PASSED else _outcome(result)
        facts = wording.joined([outcome, None if job.seconds is None else wording.duration(job.seconds)])
        return join([[f"{_ICONS[job.status]} ", view.job_link(job.id)], [facts] if facts else []])

    jobs = _worst_first(view.report.jobs)
    shown = len(jobs) if len(jobs) <= view.room.grid_rows else view.room.grid_rows - 1
    lines = [describe(result) for result in jobs[:shown]]
    if rest := jobs[shown:]:
        lines.append([f"{count(len(rest), 'more job')}: {wording.job_counts(_statuses(rest))}"])
    return [Bullets(lines)] if lines else []


def every_job(view: View) -> list[Block]:
    def row(result: JobResult) -> list[str]:
        return [
            f"{_ICONS[result.job.status]} {_outcome(result)}",
            wording.test_counts(result.tests) if result.tests else "",
            result.log.state,
            "" if result.job.seconds is None else wording.duration(result.job.seconds),
        ]

    jobs = [result.job.id for result in _worst_first(view.report.jobs)]
    return view.job_table(["Job", "Outcome", "Tests", "Log", "Time"], jobs, row, numbers=1)


def by_axis(view: View) -> list[Block]:
    """One table: each value of each axis, with its outcomes and its time."""
    jobs = view.report.jobs
    groups: dict[str, dict[str, list[JobResult]]] = defaultdict(lambda: defaultdict(list))
    for result in jobs:
        for axis in result.axes.keys() - {"compiler_version"}:
            groups[axis][axis_value(result, axis)].append(result)
    stages = sorted(groups.get("stage", ()))
    stages = stages if 1 < len(stages) <= _MOST_STAGES else []
    rows = [
        row
        for axis in sorted(groups, key=preference)[:_MOST_AXES]
        if len(groups[axis]) > 1
        for row in _axis_rows(axis, groups[axis], stages, most=max(view.room.items, view.room.grid_rows))
    ]
    header = ["Axis", "Value", "Outcomes", *(stage.capitalize() for stage in stages), "Jobs", "Time"]
    partial = any(result.cut_short and result.job.seconds for result in jobs)
    caption = [sentence("Times leave out jobs that failed or were stopped.")] if partial else []
    return [Table(header, rows, numbers=len(stages) + 2), *caption] if rows else []


def _axis_rows(
    axis: str, groups: dict[str, list[JobResult]], stages: list[str], most: int
) -> list[list[Span]]:
    values = sorted(groups, key=lambda value: value_order(axis, value))
    labelled = [(value_label(axis, value), groups[value]) for value in values[:most]]
    if rest := values[most:]:
        labelled.append((f"{len(rest):,} more", [job for value in rest for job in groups[value]]))
    return [
        ["" if index else wording.axis_title(axis), label, *_totals(jobs, stages)]
        for index, (label, jobs) in enumerate(labelled)
    ]


def _totals(jobs: Sequence[JobResult], stages: list[str]) -> list[str]:
    in_stage = Counter(result.axes.get("stage") for result in jobs)
    times = _times(result for result in jobs if not result.cut_short)
    return [
        _tally(_statuses(jobs)),
        *(f"{in_stage[stage]:,}" for stage in stages),
        f"{len(jobs):,}",
        wording.duration(sum(times)) if times else "",
    ]
