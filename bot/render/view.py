"""A report, with the limits of the output that shows it."""

from collections.abc import Callable, Iterable, Sequence
from typing import TypeVar

from msgspec import Struct

from bot.model.report import Report
from bot.model.result import JobResult
from bot.model.run import Status
from bot.render.document import Block, Code, Line, Span, Table, join, link, sentence

T = TypeVar("T")

_LONGEST_OPEN_TABLE = 12


class Limits(Struct, frozen=True):
    items: int  # In one list or table.
    excerpt_lines: int
    grid_rows: int
    grid_columns: int = 10
    grid_links: bool = True
    jobs: int = 10  # In one table of jobs.
    characters: int = 1000  # In one name, message or command.
    # In the comment: causes shown with their error, and further ones shown in a line each.
    quoted_causes: int = 0
    named_causes: int = 0


class View:
    def __init__(self, report: Report, limits: Limits) -> None:
        self.report = report
        self.limits = limits
        self._jobs = {result.job.id: result for result in (*report.earlier_jobs, *report.files, *report.jobs)}

    def job(self, job_id: int) -> JobResult:
        return self._jobs[job_id]

    def with_status(self, jobs: Iterable[int], status: Status) -> list[int]:
        return [job for job in jobs if self.job(job).job.status is status]

    def job_name(self, result: JobResult) -> str:
        """Workflows often use the same names, so among several a job has its workflow's too."""
        several = len(self.report.runs) > 1 and result.workflow
        return f"{result.workflow} / {result.job.name}" if several else result.job.name

    def job_link(self, job_id: int) -> Span:
        result = self.job(job_id)
        name = self.job_name(result)
        return link(Code(name) if has_placeholders(result) else name, result.job.url)

    def listed(self, items: Sequence[T], show: Callable[[T], Span], most: int | None = None) -> Line:
        """`a and b`, or `a, b and 3 more`."""
        shown = list(map(show, items[: min(self.limits.items, most or self.limits.items)]))
        if len(items) > len(shown):
            shown.append(f"{len(items) - len(shown):,} more")
        return join([join(([span] for span in shown[:-1]), ", "), shown[-1:]], " and ")

    def names(self, names: Sequence[str], most: int | None = None) -> Line:
        return self.listed(names, Code, most)

    def table(
        self,
        header: list[str],
        items: Sequence[T],
        row: Callable[[T], list[Span]],
        numbers: int = 0,
        noun: str | None = None,
    ) -> list[Block]:
        """As many rows as the limits allow, and a count of the rest. `noun` is what a row is."""
        rows = [row(item) for item in items[: self.limits.items]]
        return _table(header, rows, len(items), numbers, noun or header[0].lower())

    def job_table(
        self,
        header: list[str],
        jobs: Sequence[int],
        facts: Callable[[JobResult], list[str]] = lambda _: [],
        numbers: int = 0,
        noun: str = "job",
    ) -> list[Block]:
        """Each row is a link to a job, then its facts."""
        rows: list[list[Span]] = [
            [self.job_link(job), *facts(self.job(job))] for job in jobs[: self.limits.jobs]
        ]
        return _table(header, rows, len(jobs), numbers, noun)


def has_placeholders(result: JobResult) -> bool:
    """GitHub leaves `${{ }}` in the name of a job that never started."""
    return "${{" in result.job.name


def _table(header: list[str], rows: list[list[Span]], total: int, numbers: int, noun: str) -> list[Block]:
    table = Table(header, rows, numbers, folded=len(rows) > _LONGEST_OPEN_TABLE, noun=noun)
    if len(rows) < total:
        return [table, sentence(f"… and {total - len(rows):,} more.")]
    return [table] if rows else []
