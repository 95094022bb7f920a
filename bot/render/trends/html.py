"""The report on many runs as one page, with plots and a grid of jobs against runs. It needs no script."""

from collections.abc import Iterator

from msgspec.structs import replace

from bot.model.trends import Trends
from bot.render.document import Block, Table
from bot.render.html.markup import Markup, tag, text, write_blocks, write_line
from bot.render.html.page import figure, read_asset, write_page
from bot.render.trends import sections
from bot.render.trends.drawing import grid, plots
from bot.render.trends.measures import MEASURES
from bot.render.wording import joined

_ROWS, _OPEN_ROWS = 300, 10
_LINK_TITLES = {"causes": "Causes", "machines": "Machines"}


def render_html(trends: Trends) -> str:
    parts = [(id, title, content) for id, title, content in _sections(trends) if content]
    notices = write_blocks(sections.notices(trends))
    header = tag(
        "header",
        tag("p", write_line(sections.origin(trends)), class_="origin"),
        tag("h1", sections.headline(trends), class_="failed" if sections.red_now(trends) else "plain"),
        tag("dl", *_figures(trends), class_="figures"),
        tag("aside", notices, aria_label="Notices") if notices else None,
    )
    links = (tag("a", _LINK_TITLES.get(id, title), href=f"#{id}") for id, title, _ in parts)
    main = (tag("section", tag("h2", title), content, id=id) for id, title, content in parts)
    body = text(header, tag("nav", *links, aria_label="Sections"), tag("main", *main))
    title = joined([sections.headline(trends), trends.runs[-1].run.workflow])
    return write_page(title, body, read_asset("history.css", __package__))


def _sections(trends: Trends) -> Iterator[tuple[str, str, Markup]]:
    has_history = len(trends.runs) > 1
    if has_history:
        yield "grid", "Jobs by run", grid(trends)
    for section in sections.SECTIONS:
        if section.id == "time" and has_history:
            content = text(plots(trends), *map(_folded, sections.slowdowns(trends, _ROWS)))
        else:
            content = text(*map(_folded, section.blocks(trends, _ROWS)))
        yield section.id, section.title, content


def _folded(block: Block) -> Markup:
    """A long table shows its first rows, so that the next section is in sight."""
    if not isinstance(block, Table) or len(block.rows) <= _OPEN_ROWS + 1:
        return write_blocks([block])
    first, rest = block.rows[:_OPEN_ROWS], block.rows[_OPEN_ROWS:]
    parts = replace(block, rows=first), replace(block, rows=rest, folded=True, noun=f"more {block.noun}")
    return text(*(write_blocks([part]) for part in parts))


def _figures(trends: Trends) -> Iterator[Markup]:
    unread = tag("small", f"{trends.unread_runs:,} more not read") if trends.unread_runs else None
    yield figure("Runs", f"{len(trends.runs):,}", unread)
    for measure in MEASURES:
        if (median := measure.median(trends.runs)) is not None:
            yield figure(measure.title, measure.write(median), tag("small", "median of a run"))
