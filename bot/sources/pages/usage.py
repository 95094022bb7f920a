"""The Usage page of a GitHub Actions run: each job's name and time, and no outcome."""

import re

from msgspec import Struct

from bot.model.run import Job, Run, Status
from bot.model.source import ParsedSource
from bot.sources.pages.times import TIME, seconds_of
from bot.text import count

_BRIEF_SECONDS = 5
_LONGEST_TIMES = 60

_HEADER = re.compile(r"^Job\s++Run time(\s++Billable(?: time)?)?[ \t]*+$\n?", re.M)
_PAGE_FURNITURE = re.compile(r"^(?:Learn about OS pricing|Skip to content$|Run time$|Usage$)", re.M)
_TIME = re.compile(TIME)
_TIMES = re.compile(rf"(?:{TIME}\s*+){{1,4}}")
_LAST_TIMES = re.compile(rf"(?<=\s)(?:{TIME}\s*+){{1,2}}$")


class _Row(Struct):
    name: str
    times: list[str]


def read_usage(lines: list[str]) -> ParsedSource | None:
    text = "\n".join(lines)
    header = _HEADER.search(text)
    if not header or (header.start() and not _PAGE_FURNITURE.search(text, 0, header.start())):
        return None
    rows, footer = _table(text[header.end() :].split("\n"), columns=2 if header[1] else 1)
    jobs = tuple(
        Job(
            number,
            row.name,
            Status.UNKNOWN,
            # GitHub fills in a name only when the job is about to start.
            started="${{" not in row.name,
            seconds=seconds_of(row.times[0]) if row.times else None,
        )
        for number, row in enumerate(rows, 1)
    )
    notices = filter(None, (_cut_short(jobs), _incomplete(jobs, footer)))
    return ParsedSource(Run(jobs, notices=tuple(notices)), {}) if jobs else None


def _table(lines: list[str], columns: int) -> tuple[list[_Row], str | None]:
    """The rows and the footer's sum. A row's times follow its name on the same line or on the next."""
    only_times = [bool(_TIMES.fullmatch(line)) for line in lines]
    stacked = sum(only_times) > columns or not _split_row(lines[0], columns).times
    rows: list[_Row] = []
    for line, is_times in zip(lines, only_times, strict=True):
        if not is_times:
            rows.append(_Row(line, []) if stacked else _split_row(line, columns))
        elif rows and stacked and len(rows[-1].times) < columns:
            rows[-1].times += _TIME.findall(line)
        elif rows:
            return rows, _TIME.findall(line)[0]
    while rows and not rows[-1].times:  # The rest of the page.
        rows.pop()
    return (rows[:-1], rows[-1].times[0]) if rows and rows[-1].name == "Total" else (rows, None)


def _split_row(line: str, columns: int) -> _Row:
    found = _LAST_TIMES.search(line, max(line.find("\t"), len(line) - _LONGEST_TIMES, 0))
    if not found:
        return _Row(line, [])
    times = list(_TIME.finditer(line, found.start()))[-columns:]
    return _Row(line[: times[0].start()].rstrip(), [time[0] for time in times])


def _cut_short(jobs: tuple[Job, ...]) -> str | None:
    brief = sum(job.seconds is not None and job.seconds <= _BRIEF_SECONDS for job in jobs)
    if 2 * brief <= len(jobs) or len(jobs) < 3:
        return None
    unstarted = sum(not job.started for job in jobs)
    return (
        f"The run looks cut short: {brief:,} of {count(len(jobs), 'job')} lasted {_BRIEF_SECONDS} s or less"
        + (f", and {unstarted:,} never started." if unstarted else ".")
    )


def _incomplete(jobs: tuple[Job, ...], footer: str | None) -> str | None:
    if footer is None or (total := seconds_of(footer)) is None:
        return "The page's total is missing, so the list of jobs may be incomplete."
    listed = sum(job.seconds or 0 for job in jobs)
    # A long total leaves out its smallest units.
    precision = seconds_of("1" + footer.strip()[-1]) or 1
    if abs(total - listed) < precision:
        return None
    return (
        f"The jobs on the page add up to {listed:,.0f} s, but its total is {total:,.0f} s. "
        "Copy the whole table for a full report."
    )
