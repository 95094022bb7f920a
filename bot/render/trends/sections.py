"""The report on many runs as a document. Each section gives at most `most` rows of a table."""

from collections.abc import Callable, Sequence
from statistics import median
from typing import NamedTuple

from bot.model.diagnosis import Condition
from bot.model.run import Run, Status
from bot.model.trends import Advice, BackTest, JobTrend, Slowdown, Trends
from bot.render import wording
from bot.render.document import (
    Block,
    Code,
    CodeBlock,
    Heading,
    Line,
    Paragraph,
    Span,
    Strong,
    Table,
    bullets,
    join,
    link,
    sentence,
    titled,
)
from bot.render.trends.measures import MEASURES, Measure
from bot.text import count, shorten

_BARS = "▁▂▃▄▅▆▇█"
_MOST_BARS = 24
_NAMED_JOBS = 2
_NAMED_RUNS = 10
_LISTED_JOBS = 300
_LONGEST_INCLUDES = 300_000


def document(trends: Trends, rows: int) -> list[Block]:
    body = [block for section in SECTIONS for block in titled(section.title, section.blocks(trends, rows))]
    source = origin(trends)
    return [
        Heading(2, [headline(trends)]),
        *([Paragraph([source])] if source else []),
        *notices(trends),
        *body,
    ]


def headline(trends: Trends) -> str:
    """`12 of 100 runs failed: 2 jobs are red now, 3 tests are flaky`."""
    runs, red = count(len(trends.runs), "run"), sum(run.is_red for run in trends.runs)
    if len(trends.runs) == 1:
        return f"One {'failed ' if red else ''}run of {count(len(trends.runs[0].run.jobs), 'job')}"
    findings = (
        (red_now(trends), "job is red now", "jobs are red now"),
        (len(trends.flaky_tests), "test is flaky", "tests are flaky"),
        (len(trends.slowdowns), "slowdown", "slowdowns"),
    )
    found = ", ".join(count(*each) for each in findings if each[0])
    return (f"{red:,} of {runs} failed" if red else f"No failure in {runs}") + (f": {found}" if found else "")


def red_now(trends: Trends) -> int:
    return sum(job.red_since is not None for job in trends.jobs) if trends.is_one_branch else 0


def origin(trends: Trends) -> Line:
    first, last = trends.runs[0].run, trends.runs[-1].run
    days = dict.fromkeys(filter(None, map(day, (first, last))))
    parts = [last.repository and link(last.repository, last.repository_url), last.workflow, trends.branch]
    return join([part] for part in (*parts, " to ".join(days)) if part)


def notices(trends: Trends) -> list[Block]:
    return bullets([[notice] for notice in trends.notices])


def day(run: Run) -> str | None:
    return f"{run.created_at:%Y-%m-%d}" if run.created_at else None


def run_name(trends: Trends, number: int) -> str:
    run = trends.runs[number].run
    return run.head_sha[:7] if run.head_sha else f"run {run.id or number + 1}"


def _run_link(trends: Trends, number: int, url: str | None = None) -> Span:
    return link(Code(run_name(trends, number)), url or trends.runs[number].run.url)


def _table(header: list[str], rows: list[list[Span]], most: int, numbers: int, noun: str) -> list[Block]:
    """Without the columns of numbers that are blank or zero throughout."""
    texts = len(header) - numbers
    used = [n for n in range(len(header)) if n < texts or any(row[n] not in ("", "0") for row in rows)]
    cells = [[row[n] for n in used] for row in rows[:most]]
    more = [sentence(f"And {count(len(rows) - most, f'more {noun}')}.")] if len(rows) > most else []
    return [Table([header[n] for n in used], cells, len(used) - texts, noun=noun), *more] if rows else []


def _share(part: float, whole: float) -> str:
    return f"{part:,} of {whole:,} ({_percent(part / whole)})"


def _percent(share: float) -> str:
    return "under 1%" if 0 < share < 0.005 else f"{share:.0%}"


def _where(jobs: Sequence[str], condition: Condition | None = None) -> str:
    if condition:
        return ("" if condition.exact else "mostly ") + f"{condition.text} ({count(len(jobs), 'job')})"
    names = [shorten(name, 80) for name in jobs[:_NAMED_JOBS]]
    return " · ".join(names) if len(jobs) <= _NAMED_JOBS else f"{names[0]} and {len(jobs) - 1:,} more"


def _flaky_tests(trends: Trends, most: int) -> list[Block]:
    rows: list[list[Span]] = [
        [
            link(Code(test.name), test.url),
            _where(test.jobs, test.condition),
            _share(test.failures, test.runs),
            f"{test.proofs:,}",
            wording.rough_duration(test.lost_seconds),
        ]
        for test in trends.flaky_tests
    ]
    return _table(["Test", "Where", "Failed runs", "Passed on retry", "Time lost"], rows, most, 3, "test")


def _failing_jobs(trends: Trends, most: int) -> list[Block]:
    def since(job: JobTrend) -> Span:
        if job.red_since is None or not trends.is_one_branch:
            return ""
        began = job.cells[job.red_since]
        passed_before = any(cell and cell.status is Status.PASSED for cell in job.cells[: job.red_since])
        name = run_name(trends, job.red_since)
        return link(Code(name) if passed_before else f"{name} or earlier", began.url if began else None)

    rows: list[list[Span]] = [
        [
            job.name,
            since(job),
            _share(job.failures, job.runs),
            f"{job.only_failure:,}",
            f"{job.passed_on_rerun:,}",
        ]
        for job in trends.jobs
        if job.runs and (job.failures or job.passed_on_rerun)
    ]
    return _table(["Job", "Red since", "Failed runs", "Alone", "Passed on re-run"], rows, most, 4, "job")


def _causes(trends: Trends, most: int) -> list[Block]:
    rows: list[list[Span]] = [
        [
            str(cause.title),
            _where(cause.jobs, cause.condition),
            _run_link(trends, cause.runs[0]),
            _run_link(trends, cause.runs[-1], cause.url),
            f"{len(cause.runs):,}",
            f"{cause.episodes:,}",
        ]
        for cause in trends.causes
    ]
    return _table(["Cause", "Where", "First", "Last", "Runs", "Streaks"], rows, most, 4, "cause")


def _machines(trends: Trends, most: int) -> list[Block]:
    rows: list[list[Span]] = [
        [machine.name, _share(machine.failures, machine.jobs), _percent(machine.rate_elsewhere)]
        for machine in trends.machines
    ]
    return _table(["Machine", "Failed jobs", "The same jobs elsewhere"], rows, most, 2, "machine")


def _times(trends: Trends) -> list[Block]:
    half = len(trends.runs) // 2

    def row(measure: Measure) -> list[Span]:
        older, newer = measure.median(trends.runs[:half]), measure.median(trends.runs[half:])
        return [
            measure.title,
            _sparkline(list(measure.values(trends.runs).values())),
            *("unknown" if value is None else measure.write(value) for value in (older, newer)),
            f"{round(100 * (newer / older - 1)):+}%" if older and newer is not None else "",
        ]

    rows = [row(measure) for measure in MEASURES if half and measure.values(trends.runs)]
    header = ["Median of a run", "Trend", "Older half", "Newer half", "Change"]
    return [Table(header, rows, 3)] if rows else []


def _sparkline(values: Sequence[float]) -> str:
    """From zero, so that noise looks small."""
    bars = min(len(values), _MOST_BARS)
    heights = [median(values[n * len(values) // bars : (n + 1) * len(values) // bars]) for n in range(bars)]
    return "".join(_BARS[round((len(_BARS) - 1) * height / (max(heights) or 1))] for height in heights)


def slowdowns(trends: Trends, most: int) -> list[Block]:
    def row(step: Slowdown) -> list[Span]:
        times = (step.seconds_before, step.seconds_after)
        return [
            _where(step.jobs, step.condition),
            _run_link(trends, step.run),
            *(wording.rough_duration(seconds / len(step.jobs)) for seconds in times),
            f"{step.seconds_after / step.seconds_before:.1f}×",
        ]

    header = ["Became slower", "At", "Mean before", "After", "Ratio"]
    return _table(header, list(map(row, trends.slowdowns)), most, 4, "slowdown")


def _time(trends: Trends, most: int) -> list[Block]:
    return [*_times(trends), *slowdowns(trends, most)]


def _advice(trends: Trends, most: int) -> list[Block]:
    advice = trends.advice
    jobs = count(len(advice.keep) + len(advice.drop), "job")
    if not (advice.keep or advice.drop):
        return []
    if not advice.drop:
        hint = (
            " Try --no-pairs, which goes by past failures alone." if advice.pairs and advice.failures else ""
        )
        return [sentence(f"It takes all {jobs} to {_promise(advice)}.{hint}")]
    saved, whole = map(wording.rough_duration, (advice.saved_seconds, advice.seconds))
    lines: list[Line] = [[f"The jobs that stay {_promise(advice)}."]]
    if advice.back_test:
        lines.append(_back_test(trends, advice.back_test))
    else:
        lines.append(
            ["There are too few runs to test this. It can miss a fault that needs three values at once."]
        )
    if not advice.knows_needs:
        lines.append(["Without the workflow file, check that no job that stays needs one that goes."])
    if gone := advice.failures_of_gone_jobs:
        lines.append([f"Left out: {count(gone, 'failure')} of jobs that the workflow no longer runs."])
    if advice.never_started:
        lines.append([f"Left out: {count(advice.never_started, 'job')} that never started."])
    return [
        sentence(
            Strong(f"Keep {len(advice.keep):,} of {jobs}"),
            f" to save {_percent(advice.saved_share)} of the job time: {saved} of {whole} a run.",
        ),
        *bullets(lines),
        *_includes(advice),
        *_kept_jobs(advice, max(most, _LISTED_JOBS)),
    ]


def _promise(advice: Advice) -> str:
    pairs = f"all {advice.pairs:,} pairs of" if (advice.pairs or 0) > 1 else "all"
    failures = count(advice.failures, "real failure") if advice.failures > 1 else "real failure"
    parts = [
        f"cover {pairs} matrix values" if advice.pairs is not None else None,
        f"catch the {failures} of these runs" if advice.failures else None,
    ]
    return " and ".join(filter(None, parts)) or "cover nothing: no run had a real failure"


def _back_test(trends: Trends, test: BackTest) -> Line:
    opening = f"Chosen on the older half of the runs, it saves {_percent(test.saved_share)} of the newer half"
    if not test.red_runs:
        return [f"{opening}. That half has no real failure, so nothing shows what it may miss."]
    red = count(test.red_runs, "run") + " with a real failure"
    caught = f"{opening} and catches {test.red_runs - len(test.missed):,} of its {red}."
    if not test.missed:
        return [caught]
    missed = join(([_run_link(trends, number)] for number in test.missed[:_NAMED_RUNS]), ", ")
    return [caught, " It misses ", *missed, " and more." if len(test.missed) > _NAMED_RUNS else "."]


def _includes(advice: Advice) -> list[Block]:
    blocks: list[Block] = []
    room = _LONGEST_INCLUDES
    for key, entries in advice.includes.items():
        text = "\n".join(["include:", *(f"  - {entry}" for entry in entries)])
        if (room := room - len(text.encode())) < 0:
            return [*blocks, sentence("The other include lists are in the JSON report.")]
        blocks += [
            sentence("Replace all of the matrix of ", Code(key), " with:"),
            CodeBlock(text, is_command=True),
        ]
    return blocks


def _kept_jobs(advice: Advice, most: int) -> list[Block]:
    """The shorter of the two lists."""
    title, names = min(("Drop", advice.drop), ("Keep", advice.keep), key=lambda each: len(each[1]))
    return _table([f"{title} these"], [[name] for name in names], most, 0, "job")


class Section(NamedTuple):
    id: str
    title: str
    blocks: Callable[[Trends, int], list[Block]]


SECTIONS = (
    Section("flaky", "Flaky tests", _flaky_tests),
    Section("failing", "Failing jobs", _failing_jobs),
    Section("causes", "Causes that recur", _causes),
    Section("machines", "Machines that fail more than their share", _machines),
    Section("time", "Time and cost", _time),
    Section("advice", "A smaller matrix", _advice),
)
