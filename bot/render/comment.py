"""The pull request comment. E-mail folds nothing, so it is short for any run."""

from msgspec import Struct
from msgspec.structs import replace

from bot.model.report import Report, Verdict
from bot.render.document import Block, Bullets, Heading, Line, Link, Paragraph, link, sentence
from bot.render.markdown import write_markdown
from bot.render.sections import causes, gaps, matrix, opening, targets, timing
from bot.render.view import Room, View
from bot.text import count

MOST_LINES = 58
MOST_BYTES = 11_500
_GREEN_GRID_ROWS = 5


class _Plan(Struct, frozen=True):
    quoted_causes: int  # Shown with their error.
    named_causes: int  # After those, shown in one line each.
    room: Room


# The first that fits is used. The last fits whatever the report holds.
_PLANS = (
    _Plan(4, 6, Room(items=4, excerpt_lines=8, grid_rows=20, characters=400)),
    _Plan(3, 6, Room(items=3, excerpt_lines=5, grid_rows=16, characters=400)),
    _Plan(3, 6, Room(items=3, excerpt_lines=4, grid_rows=16, characters=400, grid_links=False)),
    _Plan(3, 5, Room(items=2, excerpt_lines=4, grid_rows=10, characters=400, grid_links=False)),
    _Plan(2, 5, Room(items=2, excerpt_lines=3, grid_rows=8, characters=300, grid_links=False)),
    _Plan(1, 3, Room(items=1, excerpt_lines=3, grid_rows=6, characters=200, grid_links=False)),
    _Plan(
        1, 0, Room(items=1, excerpt_lines=1, grid_rows=2, grid_columns=3, characters=120, grid_links=False)
    ),
)


def render_comment(report: Report, full_report_url: str | None = None) -> str:
    footer = [sentence(to)] if isinstance(to := link("Full report", full_report_url), Link) else []
    for plan in _PLANS:
        body = _body(report, plan)
        if _fits(text := _write(report, [*body, *footer], plan.room)):
            return text
    # Only names and addresses of absurd length get here.
    while not _fits(text) and body:
        body.pop()
        text = _write(report, [*body, sentence("The rest is too long for a comment."), *footer], plan.room)
    return text


def _fits(text: str) -> bool:
    return text.count("\n") < MOST_LINES and len(text.encode()) <= MOST_BYTES


def _write(report: Report, body: list[Block], room: Room) -> str:
    # With no blank line before it, the top cause and its condition are within the first five lines.
    gap = "\n" if report.diagnosis.failures else "\n\n"
    top = write_markdown(opening.opening(report, level=3))
    return (top + gap + write_markdown(body, room.characters)).rstrip()


def _body(report: Report, plan: _Plan) -> list[Block]:
    room = plan.room
    if report.verdict is Verdict.PASSED:
        room = replace(room, grid_rows=min(room.grid_rows, _GREEN_GRID_ROWS))
    view = View(report, room)
    remarks = [
        *opening.unsettled_jobs(report),
        *causes.fixed(view),
        *gaps.gap_lines(view, most_names=min(2, room.items)),
        *timing.slowdown_lines(view),
        *targets.selection_lines(view),
        *(["ℹ️ ", *line] for line in opening.notice_lines(view)),
    ]
    return [
        *_causes(view, plan),
        *causes.consequences(view),
        *(matrix.grid_of_jobs(view) or matrix.list_of_jobs(view)),
        *([Paragraph(remarks)] if remarks else []),
    ]


def _causes(view: View, plan: _Plan) -> list[Block]:
    failures = view.report.diagnosis.failures
    quoted, rest = failures[: plan.quoted_causes], failures[plan.quoted_causes :]
    blocks = [
        block
        for number, failure in enumerate(quoted, 1)
        for block in causes.cause_in_short(view, number, failure)
    ]
    lines: list[Line] = [causes.cause_in_a_line(view, failure) for failure in rest[: plan.named_causes]]
    if unnamed := rest[plan.named_causes :]:
        jobs = {job for failure in unnamed for job in failure.jobs}
        lines.append([f"{count(len(unnamed), 'cause')} in {count(len(jobs), 'job')}: see the full report"])
    return [*blocks, Heading(4, [count(len(rest), "more cause")]), Bullets(lines)] if rest else blocks
