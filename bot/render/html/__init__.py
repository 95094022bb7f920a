"""The explorer: one HTML file that works offline."""

from collections.abc import Iterator, Mapping

from msgspec.structs import asdict

from bot.model.report import Report
from bot.render import wording
from bot.render.document import Code, Line, join, link
from bot.render.html.data import packed_data
from bot.render.html.markup import Markup, tag, text, write_blocks, write_line
from bot.render.html.page import figure, read_asset, write_page
from bot.render.sections import SECTIONS, OnPage
from bot.render.view import Limits, View
from bot.text import count

_LIMITS = Limits(items=300, jobs=300, excerpt_lines=60, grid_rows=0, characters=10_000)
_NEEDS_SCRIPT = "The matrix, the tests and the timeline need JavaScript and a browser from 2024 or later."
# Joined into one module, so each may use what the earlier ones declare.
_SCRIPTS = ("dom", "state", "words", "data", "table", "matrix", "jobs", "tests", "main")


def render_html(report: Report) -> str:
    view = View(report, _LIMITS)
    script = "\n".join(read_asset(f"script/{name}.js") for name in _SCRIPTS)
    data = (
        tag("script", packed, type="application/octet-stream", id=f"data-{name}")
        for name, packed in packed_data(view).items()
    )
    title = wording.joined([wording.headline(report), report.run.workflow if len(report.runs) < 2 else None])
    waiting = tag("p", _NEEDS_SCRIPT, id="waiting", class_="note")
    return write_page(title, text(_body(view), waiting, *data), read_asset("explorer.css"), script)


def _body(view: View) -> Markup:
    """Interactive sections are empty and hidden, until the script has something to put in them."""
    asides, links, sections = [], [], []
    for section in SECTIONS:
        hidden = "" if section.on_page is OnPage.INTERACTIVE else None
        content = write_blocks(section.blocks(view)) if hidden is None else None
        if content and section.on_page is OnPage.HEADER:
            asides.append(tag("aside", content, aria_label=section.title))
        elif content != "":
            links.append(tag("a", section.title, href=f"#{section.id}", hidden=hidden))
            sections.append(tag("section", tag("h2", section.title), content, id=section.id, hidden=hidden))
    report = view.report
    header = tag(
        "header",
        tag("p", write_line(_origin(report)), class_="origin"),
        tag("h1", wording.headline(report), class_=report.verdict),
        tag("dl", *_figures(report), class_="figures"),
        *asides,
    )
    return text(header, tag("nav", *links, aria_label="Sections"), tag("main", *sections))


def _origin(report: Report) -> Line:
    run, commit = report.run, wording.commit(report)
    of_one_run = [
        link(run.workflow or "The run", run.url) if run.workflow or run.url else None,
        f"attempt {run.attempt}" if run.attempt > 1 else None,
    ]
    parts = [
        run.repository and link(run.repository, run.repository_url),
        *([count(len(report.runs), "workflow")] if len(report.runs) > 1 else of_one_run),
        f"#{report.pull_request.number}" if report.pull_request else None,
        report.jobs[0].job.name if len(report.jobs) == 1 else None,
        run.branch,
        commit and Code(commit),
        report.base and link(f"compared with {wording.base_name(report)}", report.base.url),
    ]
    return join([part] for part in parts if part)


def _figures(report: Report) -> Iterator[Markup]:
    times, cost, unread = report.timing, report.timing.cost, len(report.diagnosis.gaps.unread_jobs)
    yield figure("Jobs", f"{len(report.jobs):,}", _badges({str(s): n for s, n in report.job_counts.items()}))
    limit = tag("small", f"{count(unread, 'log')} not read whole") if unread else None
    if report.tests:
        yield figure("Test results", f"{report.tests.total:,}", _badges(asdict(report.tests)), limit)
    else:
        yield figure("Test results", "unknown", limit)
    for title, seconds in (("Wall time", times.wall_seconds), ("Job time", times.job_seconds)):
        if seconds is not None:
            yield figure(title, wording.rough_duration(seconds))
    if cost.usd is not None:
        unpriced = f"{count(cost.unpriced_jobs, 'job')} unpriced" if cost.unpriced_jobs else None
        remark = wording.joined(["free in a public repository" if cost.free else None, unpriced])
        yield figure("List price", wording.dollars(cost.usd), tag("small", remark))


def _badges(counts: Mapping[str, int]) -> Markup:
    return text(*(tag("span", f"{n:,} {name}", class_=f"status {name}") for name, n in counts.items() if n))
