"""The report's sections. Every output shows this one list, in this order, after its opening lines."""

from collections.abc import Callable
from enum import Enum, auto

from msgspec import Struct

from bot.render.document import Block, Line
from bot.render.sections import causes, gaps, jobs, opening, targets, timing
from bot.render.view import View


class OnPage(Enum):
    """How the explorer shows a section."""

    SECTION = auto()
    HEADER = auto()
    INTERACTIVE = auto()  # The page's script draws it, in place of its blocks.


class Section(Struct, frozen=True):
    """One whose function gives no blocks is left out."""

    id: str  # Its anchor in the explorer.
    title: str
    blocks: Callable[[View], list[Block]]
    # When a report must be cut, the highest numbers go first.
    priority: int = 9
    # The comment shows the title and the blocks, unless one of these gives a shorter form:
    # blocks with no title, or lines for the comment's last paragraph.
    summary: Callable[[View], list[Block]] | None = None
    remarks: Callable[[View], list[Line]] | None = None
    on_page: OnPage = OnPage.SECTION


def _nothing(view: View) -> list[Block]:
    return []


SECTIONS = (
    Section("causes", "Causes", causes.in_full, 2, summary=causes.in_short),
    Section("workflows", "Workflows", jobs.workflow_table, 3, summary=jobs.workflow_line),
    Section("fixed", "Fixed", causes.fixed, 5, remarks=causes.fixed_lines),
    Section("matrix", "Matrix", jobs.matrix, 4, summary=jobs.overview, on_page=OnPage.INTERACTIVE),
    Section("gaps", "Not tested", gaps.in_full, 3, remarks=gaps.in_short),
    Section("slower", "Slower than the base", timing.slowdowns, 7, remarks=timing.slowdown_lines),
    Section("selection", "Test selection", targets.selection, 7, remarks=targets.selection_lines),
    Section("tests", "Tests", targets.bazel_targets, 11, summary=_nothing, on_page=OnPage.INTERACTIVE),
    Section("shards", "Shards", targets.shards, 12, summary=_nothing),
    Section("slowest", "Slowest tests", timing.slowest_tests, 10, summary=_nothing),
    Section("time", "Time and cost", timing.time_and_cost, 8, summary=_nothing),
    Section("axes", "By axis", jobs.by_axis, 9, summary=_nothing),
    Section("jobs", "Jobs", jobs.job_table, 13, summary=_nothing, on_page=OnPage.INTERACTIVE),
    Section("notices", "Notices", opening.notices, 0, remarks=opening.notice_lines, on_page=OnPage.HEADER),
)
