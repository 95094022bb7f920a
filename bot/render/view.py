"""A report together with how much of it one output has room for."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from msgspec import Struct

from bot.model.report import Report
from bot.model.result import JobResult
from bot.render.document import Block, Code, Line, Span, Table, join, link, sentence
from bot.render.grid import is_unexpanded

T = TypeVar("T")

_LONGEST_OPEN_TABLE = 12


class Room(Struct, frozen=True):
    items: int  # In one list or table.
    excerpt_lines: int
    grid_rows: int
    grid_columns: int = 10
    grid_links: bool = True
    jobs: int = 10  # In one table of jobs.
    characters: int = 1000  # In one name, message or command.


class View:
    def __init__(self, report: Report, room: Room) -> None:
        self.report = report
        self.room = room
        self._jobs = {result.job.id: result for result in (*report.earlier_jobs, *report.files, *report.jobs)}

    def job(self, job_id: int) -> JobResult:
        return self._jobs[job_id]

    def job_link(self, job_id: int) -> Span:
        result = self.job(job_id)
        name = result.job.name
        return link(Code(name) if is_unexpanded(result) else name, result.job.url)

    def some(self, items: Sequence[T], show: Callable[[T], Span], most: int | None = None) -> Line:
        """`a, b and 3 more`."""
        shown = items[: min(self.room.items, most or self.room.items)]
        more = [f" and {len(items) - len(shown):,} more"] if len(items) > len(shown) else []
        return [*join(([show(item)] for item in shown), ", "), *more]

    def names(self, names: Sequence[str], most: int | None = None) -> Line:
        return self.some(names, Code, most)

    def table(
        self, header: list[str], items: Sequence[T], row: Callable[[T], list[Span]], numbers: int = 0
    ) -> list[Block]:
        """As many rows as there is room for, and a count of the rest."""
        return _cut(header, [row(item) for item in items[: self.room.items]], len(items), numbers)

    def job_table(
        self,
        header: list[str],
        jobs: Sequence[int],
        facts: Callable[[JobResult], list[str]] = lambda _: [],
        numbers: int = 0,
    ) -> list[Block]:
        """Each row is a link to a job, then its facts."""
        rows: list[list[Span]] = [
            [self.job_link(job), *facts(self.job(job))] for job in jobs[: self.room.jobs]
        ]
        return _cut(header, rows, len(jobs), numbers)


def _cut(header: list[str], rows: list[list[Span]], total: int, numbers: int) -> list[Block]:
    table = Table(header, rows, numbers, folded=len(rows) > _LONGEST_OPEN_TABLE)
    if len(rows) < total:
        return [table, sentence(f"… and {total - len(rows):,} more.")]
    return [table] if rows else []
