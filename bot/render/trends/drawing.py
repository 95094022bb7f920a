"""Plots and the grid, as inline SVG. Widths are percentages, so that text keeps its size on any screen."""

from collections.abc import Iterator
from itertools import groupby
from math import ceil, floor, log10

from bot.model.run import Status
from bot.model.trends import Cell, JobTrend, Trends
from bot.render import wording
from bot.render.document import Link, link
from bot.render.html.markup import Markup, tag, text
from bot.render.trends.measures import MEASURES, Measure
from bot.render.trends.sections import day, run_name
from bot.text import count

_TOP, _HEIGHT = 20, 130  # Of a plot's area, in pixels.
_MOST_TICKS = 4
_MOST_COLUMNS = 200
_OPEN_ROWS = 25
_OUTLIER = 2  # A plot ends at this many times its ninth decile, so that one value cannot flatten the rest.
_KINDS = {
    "passed": "passed",
    "failed": "failed",
    "flaky": "flaked",
    "cancelled": "cancelled",
    "skipped": "skipped or unknown",
}


def plots(trends: Trends) -> Markup:
    drawn = [_plot(trends, measure) for measure in MEASURES if measure.values(trends.runs)]
    cut_short = sum(not figures.is_whole for figures in trends.runs)
    remarks = [
        "Each dot is a run: red if it failed, and hollow if it lies above the scale.",
        "A dashed line marks a slowdown." if trends.slowdowns else None,
        f"Left out: {count(cut_short, 'run')} cut short." if 0 < cut_short < len(trends.runs) else None,
    ]
    note = tag("p", " ".join(filter(None, remarks)), class_="note")
    return text(note, tag("div", *drawn, class_="panels")) if drawn else text()


def _plot(trends: Trends, measure: Measure) -> Markup:
    """A dot for each run, and a line where jobs became slower."""
    values = measure.values(trends.runs)
    ordered = sorted(values.values())
    highest = min(ordered[-1], _OUTLIER * ordered[len(ordered) * 9 // 10]) or ordered[-1] or 1
    step = _tick_step(highest, measure.is_time)
    ticks = [step * number for number in range(ceil(highest / step) + 1)]

    def x(number: float) -> str:
        return f"{100 * (number + 0.5) / len(trends.runs):.2f}%"

    def y(value: float) -> str:
        return f"{_TOP + _HEIGHT * (1 - min(value / ticks[-1], 1)):.1f}"

    def marks() -> Iterator[Markup]:
        for tick in ticks:
            yield tag("line", x1="0", x2="100%", y1=y(tick), y2=y(tick), class_="rule")
            yield tag("text", measure.write(tick) if tick else "0", x="-8", y=y(tick), class_="tick")
        for run in {slowdown.run for slowdown in trends.slowdowns}:
            title = tag("title", f"Jobs became slower at {run_name(trends, run)}")
            yield tag(
                "line", title, x1=x(run - 0.5), x2=x(run - 0.5), y1=y(0), y2=y(ticks[-1]), class_="step"
            )
        for number, value in values.items():
            figures = trends.runs[number]
            title = tag("title", wording.joined([_run_label(trends, number), measure.write(value)]))
            kind = "beyond" if value > ticks[-1] else "failed" if figures.is_red else "dot"
            radius = "3" if len(values) <= _MOST_COLUMNS else "1.8"
            yield _linked(
                tag("circle", title, cx=x(number), cy=y(value), r=radius, class_=kind), figures.run.url
            )
        for number, place, anchor in ((0, "0", "start"), (len(trends.runs) - 1, "100%", "end")):
            label = day(trends.runs[number].run) or run_name(trends, number)
            yield tag("text", label, x=place, y=str(_TOP + _HEIGHT + 18), text_anchor=anchor)

    caption = tag("figcaption", tag("h3", measure.title))
    label = f"{measure.title} of each run, from {measure.write(ordered[0])} to {measure.write(ordered[-1])}"
    drawn = tag("svg", *marks(), height=str(_TOP + _HEIGHT + 24), role="img", aria_label=label)
    return tag("figure", caption, drawn, class_="plot")


def _tick_step(highest: float, is_time: bool) -> float:
    """A round number of seconds, minutes or hours."""
    least = highest / _MOST_TICKS
    unit = next((unit for unit in (3600, 60) if is_time and least >= unit / 2), 1)
    power = 10.0 ** floor(log10(least / unit))
    return next(step for factor in (1, 2, 3, 5, 10) if (step := factor * power * unit) >= least)


def grid(trends: Trends) -> Markup:
    """The jobs that have failed come first. In a large matrix the others are folded away."""
    first = max(len(trends.runs) - _MOST_COLUMNS, 0)
    jobs = [job for job in trends.jobs if any(job.cells[first:])]
    failing = [job for job in jobs if any(_kind(cell) in ("failed", "flaky") for cell in job.cells[first:])]
    shown = jobs if len(jobs) <= _OPEN_ROWS else failing[:_OPEN_ROWS]
    rest = [job for job in jobs if job not in shown]
    key = (tag("span", word, class_=f"key {kind}") for kind, word in _KINDS.items())
    cut = f"The newest {_MOST_COLUMNS} of {len(trends.runs):,} runs." if first else None
    ends = (tag("span", _run_label(trends, number)) for number in (first, len(trends.runs) - 1))
    rows = [tag("div", *(_row(trends, job, first) for job in part), class_="grid") for part in (shown, rest)]
    return text(
        tag("p", *key, cut, class_="note"),
        tag("div", tag("span"), tag("p", *ends, class_="ends note"), class_="grid"),
        rows[0],
        tag("details", tag("summary", count(len(rest), "other job")), rows[1]) if rest else None,
    )


def _row(trends: Trends, job: JobTrend, first: int) -> Markup:
    """Runs in a row with no failure share a rectangle, which keeps the page small. CSS draws the gaps."""
    columns, shapes = len(trends.runs) - first, []
    for kind, group in groupby(range(first, len(trends.runs)), lambda number: _kind(job.cells[number])):
        numbers = list(group)
        if kind in ("failed", "flaky"):
            shapes += [_failure(trends, number, job.cells[number], first) for number in numbers]
        elif kind:
            shapes.append(_rectangle(kind, numbers[0] - first, len(numbers)))
    gaps = tag("line", x1="0", x2=str(columns), y1="0.5", y2="0.5", class_="gaps")
    label = f"Failed in {job.failures:,} of {count(job.runs, 'run')}"
    box = {"viewBox": f"0 0 {columns} 1", "preserveAspectRatio": "none"}
    return text(
        tag("span", job.name, title=job.name), tag("svg", *shapes, gaps, role="img", aria_label=label, **box)
    )


def _failure(trends: Trends, number: int, cell: Cell | None, first: int) -> Markup:
    assert cell
    outcome = f"{cell.status}, flaked" if cell.is_flaky else cell.status
    took = None if cell.seconds is None else wording.duration(cell.seconds)
    title = tag("title", wording.joined([_run_label(trends, number), outcome, took]))
    return _linked(_rectangle("flaky" if cell.is_flaky else "failed", number - first, 1, title), cell.url)


def _rectangle(kind: str, column: int, width: int, title: Markup | None = None) -> Markup:
    """A failure is taller than a pass, so that colour is not all that tells them apart."""
    y, height = {"failed": ("0", "1"), "flaky": ("0", "0.8")}.get(kind, ("0.2", "0.6"))
    return tag("rect", title, x=str(column), width=str(width), y=y, height=height, class_=kind)


def _kind(cell: Cell | None) -> str | None:
    if cell is None:
        return None
    if cell.is_flaky:
        return "flaky"
    return cell.status if cell.status in (Status.PASSED, Status.FAILED, Status.CANCELLED) else "skipped"


def _run_label(trends: Trends, number: int) -> str:
    return wording.joined([run_name(trends, number), day(trends.runs[number].run)])


def _linked(shape: Markup, url: str | None) -> Markup:
    """Left out of the tab order: there are hundreds, and the tables link to the same jobs."""
    return tag("a", shape, href=url, tabindex="-1") if isinstance(link("", url), Link) else shape
