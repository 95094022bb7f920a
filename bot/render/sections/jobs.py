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
_PASSED_WORKFLOWS_NAMED = 3


def _runs_worst_first(view: View) -> list[RunOutcome]:
    """Empty for a report of one workflow."""
    runs = view.report.runs if len(view.report.runs) > 1 else ()
    return sorted(runs, key=lambda outcome: (severity(Status(outcome.verdict)), outcome.run.workflow or ""))


def _workflow_link(outcome: RunOutcome) -> Span:
    return link(outcome.run.workflow or "Unnamed", outcome.run.url)


def _verdict_words(outcome: RunOutcome) -> str:
    return "could not start" if outcome.run.blocked else wording.STATUS_WORDS[Status(outcome.verdict)]


def workflow_line(view: View) -> list[Block]:
    counts = _workflow_counts(view)
    return [sentence(Strong("Workflows"), " ", *counts)] if counts else []


def _workflow_counts(view: View) -> Line:
    """`❌ 2 failed: linux and macos · ✅ 5 passed`."""
    groups: dict[tuple[Verdict, str], list[RunOutcome]] = {}
    for outcome in _runs_worst_first(view):
        groups.setdefault((outcome.verdict, _verdict_words(outcome)), []).append(outcome)
    parts: list[Line] = []
    for (verdict, words), runs in groups.items():
        is_named = verdict is not Verdict.PASSED or len(runs) <= _PASSED_WORKFLOWS_NAMED
        names: Line = [": ", *view.listed(runs, _workflow_link)] if is_named else []
        parts.append([f"{ICONS[verdict]} {len(runs):,} {words}", *names])
    return join(parts)


def workflow_table(view: View) -> list[Block]:
    def row(outcome: RunOutcome) -> list[Span]:
        base = outcome.base
        return [
            _workflow_link(outcome),
            f"{ICONS[outcome.verdict]} {_verdict_words(outcome)}",
            wording.job_counts(Counter(job.status for job in outcome.run.jobs)),
            link(f"{base.branch or 'a run'} {(base.head_sha or '')[:7]}".strip(), base.url) if base else "",
        ]

    table = view.table(["Workflow", "Outcome", "Jobs", "Compared with"], _runs_worst_first(view), row)
    is_folded = any(isinstance(block, Table) and block.folded for block in table)
    return [sentence(*_workflow_counts(view)), *table] if is_folded else table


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
    return [] if is_explained else _short_list(view)


def _grid(view: View, grid: Grid) -> list[Block]:
    header = [shorten(label, _LABEL_WIDTH) for label in (grid.corner, *grid.columns)]
    failures = list(enumerate(view.report.diagnosis.failures, 1))
    first_causes = {job: number for number, failure in reversed(failures) for job in failure.jobs}
    rows: list[list[Span]] = [
        [
            shorten(row.label, _LABEL_WIDTH),
            *(_cell(cell, view.limits.grid_links, first_causes) for cell in row.cells),
        ]
        for row in grid.rows
    ]
    caption = join([_legend(grid), _outside(view, grid.outside(view.report.jobs))], " ")
    return [Table(header, rows), *([sentence(*caption)] if caption else [])]


def _statuses(jobs: Iterable[JobResult]) -> Counter[Status]:
    return Counter(result.job.status for result in jobs)


def _times(jobs: Iterable[JobResult]) -> list[float]:
    return [result.job.seconds for result in jobs if result.job.seconds is not None]


def _cell(jobs: list[JobResult], linked: bool, first_causes: Mapping[int, int]) -> Span:
    """`first_causes` has the number of each job's first cause. A red cell names any but the top cause."""
    failed = [result.job for result in jobs if result.job.status is Status.FAILED]
    if not failed:
        stopped = [r for r in jobs if r.job.status is Status.CANCELLED and r.job.id in first_causes]
        return _outcomes(jobs) + (" with error" if stopped else "")
    cause = min(first_causes.get(job.id, 1) for job in failed)
    if len(jobs) > 1:
        text = _share(jobs) + (f", cause {cause}" if cause > 1 else "")
    else:
        text = f"❌ cause {cause}" if cause > 1 else _outcomes(jobs)
    return link(text, failed[0].url) if linked else text


def _outcomes(jobs: list[JobResult]) -> str:
    """`✅ 12m`, or `✅ 2 🚫 1` where they differ."""
    statuses = _statuses(jobs)
    if len(statuses) != 1:
        return " ".join(f"{ICONS[status]} {statuses[status]:,}" for status in Status if statuses[status])
    seconds = _shown_time(jobs)
    return ICONS[jobs[0].job.status] + ("" if seconds is None else f" {wording.short_duration(seconds)}")


def _shown_time(jobs: list[JobResult]) -> float | None:
    """The longest, of jobs that ended alike. When a job was cancelled says nothing about it."""
    statuses = _statuses(jobs)
    return max(_times(jobs), default=None) if len(statuses) == 1 and not statuses[Status.CANCELLED] else None


def _share(jobs: list[JobResult]) -> str:
    return f"❌ {_statuses(jobs)[Status.FAILED]:,}/{len(jobs):,}"


def _legend(grid: Grid) -> Line:
    """Explains only what the grid shows and is not obvious."""
    red = [cell for cell in grid.cells if _statuses(cell)[Status.FAILED]]
    others = [cell for cell in grid.cells if not _statuses(cell)[Status.FAILED]]
    signs = {result.job.status for cell in others for result in cell} - {Status.PASSED}
    keys = [f"{ICONS[status]} {wording.STATUS_WORDS[status]}" for status in Status if status in signs]
    if example := next((cell for cell in red if len(_statuses(cell)) > 1), None):
        failed = _statuses(example)[Status.FAILED]
        keys.insert(0, f"{_share(example)} means that {failed:,} of {len(example):,} jobs failed")
    sentences = [f"{wording.joined(keys)}."] if keys else []
    if any(len(cell) > 1 and _shown_time(cell) is not None for cell in others):
        sentences.append("A time is the cell's longest job.")
    return join(([text] for text in sentences), " ")


def _outside(view: View, jobs: list[JobResult]) -> Line:
    if not jobs or view.report.job_counts[Status.PASSED] == len(view.report.jobs):
        return []
    line: Line = [f"Outside the grid: {wording.job_counts(_statuses(jobs))}"]
    if failed := [result.job.id for result in jobs if result.job.status is Status.FAILED]:
        line += [" (❌ ", *view.listed(failed, view.job_link, most=5), ")"]
    return [*line, "."]


def _worst_first(jobs: Iterable[JobResult]) -> list[JobResult]:
    return sorted(jobs, key=lambda result: (severity(result.job.status), -(result.job.seconds or 0)))


def _outcome(result: JobResult) -> str:
    job = result.job
    word = "timed out" if job.timed_out else wording.STATUS_WORDS[job.status]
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
    labelled = list(zip(map(axis.under_title, axis.values[:most]), groups, strict=False))
    if rest := groups[most:]:
        labelled.append((f"{len(rest):,} more", [job for group in rest for job in group]))
    stages = [] if axis.name == "stage" else _stages([job for group in groups for job in group])
    header = [axis.title, "Outcomes", *map(str.capitalize, stages), "Jobs", "Mean", "Time"]
    rows: list[list[Span]] = [[label, *_totals(group, stages)] for label, group in labelled]
    return Table(header, rows, numbers=len(stages) + 3)


def _stages(jobs: Sequence[JobResult]) -> list[str]:
    """Such as build and test, if there are a few and most of the jobs have one."""
    stages = Counter(job.axes["stage"] for job in jobs if "stage" in job.axes)
    return sorted(stages) if 1 < len(stages) <= _MOST_STAGES and stages.total() > len(jobs) / 2 else []


def _totals(jobs: Sequence[JobResult], stages: list[str]) -> list[str]:
    in_stage = Counter(result.axes.get("stage") for result in jobs)
    times = _times(result for result in jobs if not result.cut_short)
    return [
        wording.job_counts(_statuses(jobs)),
        *(f"{in_stage[stage]:,}" for stage in stages),
        f"{len(jobs):,}",
        wording.duration(round(sum(times) / len(times), 1)) if times else "",
        wording.duration(sum(times)) if times else "",
    ]
