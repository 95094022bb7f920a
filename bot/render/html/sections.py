"""The part of the page that is plain HTML, with empty places for what the script adds."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from msgspec.structs import asdict, replace

from bot.model.axes import value_label
from bot.model.diagnosis import Novelty
from bot.model.report import Report
from bot.model.timing import Share
from bot.render import wording
from bot.render.document import Block, Bullets, Code, Line, Table, join, link, titled
from bot.render.html.markup import Markup, tag, text, write_blocks, write_line
from bot.render.sections import causes, gaps, opening, targets, timing
from bot.render.view import Room, View
from bot.text import count

_ROOM = Room(items=300, jobs=300, excerpt_lines=60, grid_rows=0, characters=10_000)
_VALUES_PER_AXIS = 20
_LONGEST_OPEN_LIST = 3


class _Section(NamedTuple):
    id: str
    title: str
    content: Markup
    scripted: bool = False  # Hidden until the script has something to put in it.


def body(report: Report) -> Markup:
    view = View(report, _ROOM)
    sections = [section for section in _sections(view) if section.content or section.scripted]
    links = (tag("a", s.title, href=f"#{s.id}", hidden="" if s.scripted else None) for s in sections)
    parts = (
        tag("section", tag("h2", s.title), s.content, id=s.id, hidden="" if s.scripted else None)
        for s in sections
    )
    return text(_header(view), tag("nav", *links, aria_label="Sections"), tag("main", *parts))


def _sections(view: View) -> list[_Section]:
    time = _panels(
        timing.time_and_cost(view) + titled("Slowest tests and suites", timing.slowest_tests(view))
    )
    return [
        _Section("causes", "Causes", _causes(view)),
        _Section("fixed", "Fixed", write_blocks(_bullets(causes.fixed(view)))),
        _Section("matrix", "Matrix", text(), scripted=True),
        _Section("gaps", "Not tested", write_blocks(gaps.gaps_in_full(view))),
        _Section("selection", "Test selection", write_blocks(targets.selection_in_full(view))),
        _Section("slower", "Slower", write_blocks(timing.slowdowns_in_full(view))),
        _Section("tests", "Tests", _unnamed_results(view.report), scripted=True),
        _Section("shards", "Shards", write_blocks(targets.shards(view))),
        _Section("jobs", "Timeline" if view.report.timing.wall_seconds else "Jobs", text(), scripted=True),
        _Section("time", "Time and cost", text(time, _time_by_axis(view.report))),
    ]


def _bullets(lines: list[Line]) -> list[Block]:
    return [Bullets(lines)] if lines else []


def _panels(blocks: list[Block]) -> Markup:
    return tag("div", write_blocks(blocks), class_="panels") if blocks else text()


def _header(view: View) -> Markup:
    report = view.report
    notices = write_blocks(_bullets(opening.notice_lines(view)))
    return tag(
        "header",
        tag("p", write_line(_origin(report)), class_="origin"),
        tag("h1", wording.headline(report), class_=report.verdict),
        tag("dl", *_figures(report), class_="figures"),
        notices and tag("aside", notices, aria_label="Notices"),
    )


def _origin(report: Report) -> Line:
    run, commit = report.run, wording.commit(report)
    parts = [
        run.repository and link(run.repository, run.repository_url),
        link(run.workflow or "The run", run.url) if run.workflow or run.url else None,
        f"attempt {run.attempt}" if run.attempt > 1 else None,
        f"#{report.pull_request.number}" if report.pull_request else None,
        report.jobs[0].job.name if len(report.jobs) == 1 else None,
        run.branch,
        commit and Code(commit),
        report.base and link(f"compared with {wording.base_name(report)}", report.base.url),
    ]
    return join([part] for part in parts if part)


def _figures(report: Report) -> Iterator[Markup]:
    def figure(title: str, value: str, *details: str | None) -> Markup:
        return tag("div", tag("dt", title), tag("dd", tag("b", value), *details))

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


def _causes(view: View) -> Markup:
    articles = []
    for number, failure in enumerate(view.report.diagnosis.failures, 1):
        ours = failure.blocking and failure.novelty in (Novelty.NEW, Novelty.UNKNOWN)
        content = write_blocks(map(_folded, causes.cause_in_full(view, number, failure)))
        articles.append(tag("article", content, class_="failed" if ours else "excused"))
    return text(*articles, write_blocks(causes.consequences(view)))


def _folded(block: Block) -> Block:
    """So that the next cause is in sight."""
    return replace(block, folded=len(block.rows) > _LONGEST_OPEN_LIST) if isinstance(block, Table) else block


def _unnamed_results(report: Report) -> Markup:
    unnamed = sum(run.unnamed.total for result in report.jobs for run in result.log.test_runs)
    note = f"Not listed: {count(unnamed, 'result')} that the logs count without a name."
    return tag("p", note, class_="note") if unnamed else text()


def _time_by_axis(report: Report) -> Markup:
    axes = sorted(report.timing.by_axis, key=lambda axis: len(axis[1]))  # Neighbours are of like height.
    if not axes:
        return text()
    return text(
        tag("h3", "By axis"),
        tag("p", "Jobs that failed or were cut short are left out.", class_="note"),
        tag("div", *(_axis_table(axis, shares) for axis, shares in axes), class_="panels"),
    )


def _axis_table(axis: str, shares: tuple[Share, ...]) -> Markup:
    def row(share: Share) -> Markup:
        bar = tag("rect", width=f"{share.seconds / (shares[0].seconds or 1):.1%}", height="100%")
        name = tag("td", value_label(axis, share.name), tag("svg", bar, class_="bar"), class_="text")
        numbers = (
            f"{share.count:,}",
            *map(wording.duration, (round(share.seconds / share.count, 1), share.seconds)),
        )
        return tag("tr", name, *(tag("td", number, class_="number") for number in numbers))

    titles = (tag("th", title, class_="number") for title in ("Jobs", "Mean", "Time"))
    head = tag("thead", tag("tr", tag("th", wording.axis_title(axis), class_="text"), *titles))
    rest = len(shares) - _VALUES_PER_AXIS
    caption = tag("caption", f"… and {rest:,} more.", class_="note") if rest > 0 else None
    return tag("table", caption, head, tag("tbody", *map(row, shares[:_VALUES_PER_AXIS])), class_="rows")
