"""The jobs: by workflow, as a grid, as a list, and by each value of each axis."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from bot.model.report import RunOutcome, Verdict
from bot.model.result import JobResult
from bot.model.run import Status
from bot.render import wording
from bot.render.axes import Axis, varying_axes
from bot.render.document import Block, Line, Span, Strong, Table, bullets, join, link, sentence
from bot.render.grid import Grid, grid_of_top_cause, lay_out, severity
from bot.render.view import View
from bot.render.wording import ICONS
from bot.text import count, shorten

_LABEL_WIDTH = 48
_MOST_STAGES = 3
_SHORT_LIST = 5


def _runs_worst_first(view: View) -> list[RunOutcome]:
    """None for a report of one workflow."""
    runs = view.report.runs if len(view.report.runs) > 1 else ()
    return sorted(runs, key=lambda outcome: (severity(Status(outcome.verdict)), outcome.run.workflow or ""))


def _workflow_link(outcome: RunOutcome) -> Span:
    return link(outcome.run.workflow or "Unnamed", outcome.run.url)


def _verdict_words(outcome: RunOutcome) -> str:
    return "could not start" if outcome.run.blocked else wording.STATUS_WORDS[Status(outcome.verdict)]


def workflow_line(view: View) -> list[Block]:
    """`❌ 2 failed: linux and macos · ✅ 5 passed`."""
    groups: dict[tuple[Verdict, str], list[RunOutcome]] = {}
    for outcome in _runs_worst_first(view):
        groups.setdefault((outcome.verdict, _verdict_words(outcome)), []).append(outcome)
    parts = (
        [f"{ICONS[verdict]} {len(runs):,} {words}: ", *view.listed(runs, _workflow_link)]
        for (verdict, words), runs in groups.items()
    )
    return [sentence(Strong("Workflows"), " ", *join(parts))] if groups else []


def workflow_table(view: View) -> list[Block]:
    def row(outcome: RunOutcome) -> list[Span]:
        base = outcome.base
        return [
            _workflow_link(outcome),
            f"{ICONS[outcome.verdict]} {_verdict_words(outcome).removeprefix('of ')}",
            wording.job_counts(Counter(job.status for job in outcome.run.jobs)),
            link(f"{base.branch or 'a run'} {(base.head_sha or '')[:7]}".strip(), base.url) if base else "",
        ]

    return view.table(["Workflow", "Outcome", "Jobs", "Compared with"], _runs_worst_first(view), row)


def matrix(view: View) -> list[Block]:
    report, size = view.report, (view.limits.grid_rows, view.limits.grid_columns)
    grid = grid_of_top_cause(report, *size) or lay_out(report.jobs, (), *size)
    return _grid(view, grid) if grid else []


def overview(view: View) -> list[Block]:
    """A grid where it tells something, else a short list."""
    report, size = view.report, (view.limits.grid_rows, view.limits.grid_columns)
    is_explained = report.verdict is Verdict.FAILED and report.diagnosis.failures
    grid = grid_of_top_cause(report, *size) if is_explained else lay_out(report.jobs, (), *size)
    if grid:
        return _grid(view, grid)
    # A failed run's headline counts only its failures, and the other jobs may not all have passed.
    has_others = report.verdict is Verdict.FAILED and report.job_counts[Status.FAILED] < len(report.jobs)
    totals = [sentence(f"Jobs: {wording.job_counts(report.job_counts)}.")] if has_others else []
    return [*totals, *([] if is_explained else _short_list(view))]


def _grid(view: View, grid: Grid) -> list[Block]:
    header = [shorten(label, _LABEL_WIDTH) for label in (grid.corner, *grid.columns)]
    failures = list(enumerate(view.report.diagnosis.failures, 1))
    first_cause = {job: number for number, failure in reversed(failures) for job in failure.jobs}
    causes = {job: number for job, number in first_cause.items() if number > 1}
    rows: list[list[Span]] = [
        [
            shorten(row.label, _LABEL_WIDTH),
            *(_cell(cell, view.limits.grid_links, causes) for cell in row.cells),
        ]
        for row in grid.rows
    ]
    caption = join([_legend(grid), _outside(view, grid.outside(view.report.jobs))], " ")
    return [Table(header, rows), *([sentence(*caption)] if caption else [])]


def _statuses(jobs: Iterable[JobResult]) -> Counter[Status]:
    return Counter(result.job.status for result in jobs)


def _tally(statuses: Counter[Status]) -> str:
    return " ".join(f"{ICONS[status]} {statuses[status]:,}" for status in Status if statuses[status])


def _times(jobs: Iterable[JobResult]) -> list[float]:
    return [result.job.seconds for result in jobs if result.job.seconds is not None]


def _cell(jobs: list[JobResult], linked: bool, later_causes: Mapping[int, int]) -> Span:
    """A cell that failed only from causes after the first names one, lest it be taken for the first."""
    statuses, times = _statuses(jobs), _times(jobs)
    failed = [result.job for result in jobs if result.job.status is Status.FAILED]
    cause = min((later_causes.get(job.id, 0) for job in failed), default=0)
    if failed and len(jobs) > 1:
        text = _share(jobs) + (f", cause {cause}" if cause else "")
    elif cause:
        text = f"❌ cause {cause}"
    elif len(statuses) == 1:
        text = ICONS[jobs[0].job.status] + (f" {wording.short_duration(max(times))}" if times else "")
    else:
        text = _tally(statuses)
    return link(text, failed[0].url) if failed and linked else text


def _share(jobs: list[JobResult]) -> str:
    return f"❌ {_statuses(jobs)[Status.FAILED]:,}/{len(jobs):,}"


def _legend(grid: Grid) -> Line:
    cells = grid.cells
    shared = [cell for cell in cells if len(cell) > 1]
    present = {status for cell in map(_statuses, cells) if not cell[Status.FAILED] for status in cell} - {
        Status.PASSED
    }
    keys = [f"{ICONS[s]} {wording.STATUS_WORDS[s].removeprefix('of ')}" for s in Status if s in present]
    if example := next((cell for cell in shared if 0 < _statuses(cell)[Status.FAILED] < len(cell)), None):
        failed = _statuses(example)[Status.FAILED]
        keys.insert(0, f"{_share(example)} means that {failed:,} of {len(example):,} jobs failed")
    sentences = [f"{wording.joined(keys)}."] if keys else []
    if any(len(_times(cell)) > 1 and len(_statuses(cell)) == 1 for cell in shared):
        sentences.append("A time is the cell's longest job.")
    return join(([text] for text in sentences), " ")


def _outside(view: View, jobs: list[JobResult]) -> Line:
    if not jobs:
        return []
    line: Line = [f"Outside the grid: {wording.job_counts(_statuses(jobs))}"]
    if failed := [result.job.id for result in jobs if result.job.status is Status.FAILED]:
        line += [" (❌ ", *view.listed(failed, view.job_link, most=5), ")"]
    return [*line, "."]


def _worst_first(jobs: Iterable[JobResult]) -> list[JobResult]:
    return sorted(jobs, key=lambda result: (severity(result.job.status), -(result.job.seconds or 0)))


def _outcome(result: JobResult) -> str:
    job = result.job
    word = "timed out" if job.timed_out else wording.STATUS_WORDS[job.status].removeprefix("of ")
    return word + (", allowed to fail" if job.allowed_to_fail and job.status is Status.FAILED else "")


def _short_list(view: View) -> list[Block]:
    """Every job of a small run. Of a larger one, only some of those that did not pass."""

    def describe(result: JobResult) -> Line:
        job = result.job
        outcome = None if job.status is Status.PASSED else _outcome(result)
        facts = wording.joined([outcome, None if job.seconds is None else wording.duration(job.seconds)])
        return join([[f"{ICONS[job.status]} ", view.job_link(job.id)], [facts] if facts else []])

    jobs = _worst_first(view.report.jobs)
    most = min(_SHORT_LIST, view.limits.grid_rows)
    shown = (
        jobs
        if len(jobs) <= most
        else [job for job in jobs[: most - 1] if job.job.status is not Status.PASSED]
    )
    lines = list(map(describe, shown))
    if shown and (rest := jobs[len(shown) :]):
        lines.append([f"{count(len(rest), 'more job')}: {wording.job_counts(_statuses(rest))}"])
    return bullets(lines)


def job_table(view: View) -> list[Block]:
    def row(result: JobResult) -> list[str]:
        return [
            f"{ICONS[result.job.status]} {_outcome(result)}",
            wording.test_counts(result.tests) if result.tests else "",
            result.log.state,
            "" if result.job.seconds is None else wording.duration(result.job.seconds),
        ]

    jobs = [result.job.id for result in _worst_first(view.report.jobs)]
    header = ["Job", "Outcome", "Tests", "Log", "Time"]
    return view.job_table(header, jobs, row, numbers=1) if len(jobs) > 1 else []


def by_axis(view: View) -> list[Block]:
    """A table for each axis: its values, with their outcomes and times."""
    jobs = view.report.jobs
    tables: list[Block] = [_axis_table(view, axis) for axis in varying_axes(jobs)]
    if tables and any(result.cut_short and result.job.seconds for result in jobs):
        tables.append(sentence("Times leave out jobs that failed, were stopped or never started."))
    return tables


def _axis_table(view: View, axis: Axis) -> Table:
    groups: list[list[JobResult]] = [[] for _ in axis.values]
    for result, value in zip(view.report.jobs, axis.of_jobs, strict=True):
        if value is not None:
            groups[value].append(result)
    most = max(view.limits.items, view.limits.grid_rows)
    labelled = list(zip(axis.values[:most], groups, strict=False))
    if rest := groups[most:]:
        labelled.append((f"{len(rest):,} more", [job for group in rest for job in group]))
    stages = sorted({job.axes["stage"] for group in groups for job in group if "stage" in job.axes})
    stages = stages if 1 < len(stages) <= _MOST_STAGES and axis.name != "stage" else []
    header = [axis.title, "Outcomes", *map(str.capitalize, stages), "Jobs", "Mean", "Time"]
    rows: list[list[Span]] = [[label, *_totals(group, stages)] for label, group in labelled]
    return Table(header, rows, numbers=len(stages) + 3)


def _totals(jobs: Sequence[JobResult], stages: list[str]) -> list[str]:
    in_stage = Counter(result.axes.get("stage") for result in jobs)
    times = _times(result for result in jobs if not result.cut_short)
    return [
        wording.job_counts(_statuses(jobs)).replace("of unknown outcome", "unknown"),
        *(f"{in_stage[stage]:,}" for stage in stages),
        f"{len(jobs):,}",
        wording.duration(round(sum(times) / len(times), 1)) if times else "",
        wording.duration(sum(times)) if times else "",
    ]
