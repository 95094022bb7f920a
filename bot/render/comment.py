"""The pull request comment. It is also read in e-mail, which cannot fold text, so it is always short."""

from msgspec.structs import replace

from bot.model.report import Report, Verdict
from bot.render.document import Block, Line, Link, Paragraph, link, sentence, titled
from bot.render.markdown import write_markdown
from bot.render.sections import SECTIONS
from bot.render.sections.opening import opening
from bot.render.view import Limits, View

MOST_LINES = 58
MOST_BYTES = 11_500
_GREEN_GRID_ROWS = 5

# Each step tightens the one before. The first that fits is used.
_ROOMIEST = Limits(items=4, excerpt_lines=8, grid_rows=20, characters=400, quoted_causes=4, named_causes=6)
_STEPS: tuple[dict[str, int], ...] = (
    {},
    {"quoted_causes": 3, "items": 3, "excerpt_lines": 5, "grid_rows": 16},
    {"excerpt_lines": 4, "grid_links": False},
    {"named_causes": 5, "items": 2, "grid_rows": 10},
    {"quoted_causes": 2, "excerpt_lines": 3, "grid_rows": 8, "characters": 300},
    {"quoted_causes": 1, "named_causes": 3, "items": 1, "grid_rows": 6, "characters": 200},
    {"named_causes": 0, "excerpt_lines": 1, "grid_rows": 2, "grid_columns": 3, "characters": 120},
)


def render_comment(report: Report, full_report_url: str | None = None) -> str:
    footer = [sentence(to)] if isinstance(to := link("Full report", full_report_url), Link) else []
    limits = _ROOMIEST
    for step in _STEPS:
        limits = replace(limits, **step)
        if report.verdict is Verdict.PASSED:
            limits = replace(limits, grid_rows=min(limits.grid_rows, _GREEN_GRID_ROWS))
        view = View(report, limits)
        body = _body(view)
        if _fits(text := _write(view, [*body, *footer])):
            return text
    # Still too long, which takes huge names or addresses.
    while not _fits(text) and body:
        body.pop()
        text = _write(view, [*body, sentence("The rest is too long for a comment."), *footer])
    return text


def _fits(text: str) -> bool:
    return text.count("\n") < MOST_LINES and len(text.encode()) <= MOST_BYTES


def _write(view: View, body: list[Block]) -> str:
    # With no blank line before it, the top cause and its condition are within the first five lines.
    gap = "\n" if view.report.diagnosis.failures else "\n\n"
    top = write_markdown(opening(view, level=3), view.limits.characters)
    return (top + gap + write_markdown(body, view.limits.characters)).rstrip()


def _body(view: View) -> list[Block]:
    blocks: list[Block] = []
    remarks: list[Line] = []
    for section in SECTIONS:
        if section.remarks:
            remarks += section.remarks(view)
        elif section.summary:
            blocks += section.summary(view)
        else:
            blocks += titled(section.title, section.blocks(view), level=4)
    return [*blocks, Paragraph(remarks)] if remarks else blocks
