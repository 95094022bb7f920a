"""The sections of the full report, in reading order, and how much each matters."""

from msgspec import Struct

from bot.render.document import Block, Bullets, Line, titled
from bot.render.sections import causes, gaps, matrix, opening, targets, timing
from bot.render.view import View

_LEADING_CAUSES = 5
CAUSE = "cause"


class Section(Struct, frozen=True):
    name: str
    rank: int  # Where not all fit, the highest goes first.
    blocks: list[Block]


def outline(view: View) -> list[Section]:
    """Everything that follows the opening lines. Sections with nothing to say are left out."""

    def section(name: str, rank: int, blocks: list[Block]) -> Section:
        return Section(name, rank, titled(name, blocks))

    failures = view.report.diagnosis.failures
    index = [causes.cause_in_a_line(view, failure) for failure in failures[: view.room.items * 5]]
    if len(index) < len(failures):
        index.append([f"… and {len(failures) - len(index):,} more."])
    grid = matrix.grid_of_jobs(view)
    sections = [
        section("Causes", 2, _bullets(index) if len(failures) > _LEADING_CAUSES else []),
        *(
            Section(CAUSE, 1 if n <= _LEADING_CAUSES else 6, causes.cause_in_full(view, n, failure))
            for n, failure in enumerate(failures, 1)
        ),
        Section("Consequences", 5, causes.consequences(view)),
        section("Fixed", 5, _bullets(causes.fixed(view))),
        section("Matrix", 4, grid),
        section("Jobs", 4, [] if grid or len(view.report.jobs) == 1 else matrix.list_of_jobs(view)),
        section("Not tested", 3, gaps.gaps_in_full(view)),
        section("Test selection", 7, targets.selection_in_full(view)),
        section("Slower than the base", 7, timing.slowdowns_in_full(view)),
        section("Time and cost", 8, timing.time_and_cost(view)),
        section("By axis", 9, matrix.by_axis(view)),
        section("Bazel targets", 11, targets.bazel_targets(view)),
        section("Shards", 12, targets.shards(view)),
        section("Slowest tests", 10, timing.slowest_tests(view)),
        section("Notices", 0, _bullets(opening.notice_lines(view))),
    ]
    return [section for section in sections if section.blocks]


def _bullets(lines: list[Line]) -> list[Block]:
    return [Bullets(lines)] if lines else []
