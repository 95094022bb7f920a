"""Each job's record over the runs, and which jobs the workflow has now."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from statistics import median

from msgspec.structs import replace

from bot.analysis.resolve import resolve
from bot.model.result import JobResult, ParsedRun, RunResult
from bot.model.run import Status
from bot.model.trends import Cell, JobTrend

FINISHED = (Status.PASSED, Status.FAILED)
# Jobs that share a name get the worst of their statuses.
_WORST_FIRST = (
    Status.FAILED,
    Status.CANCELLED,
    Status.RUNNING,
    Status.UNKNOWN,
    Status.PASSED,
    Status.SKIPPED,
)


def blocking_failures(run: RunResult) -> list[JobResult]:
    """The jobs that made the run red. A gate only follows them."""
    failed = (result for result in run.jobs if result.job.status is Status.FAILED)
    return [result for result in failed if not (result.is_consequence or result.job.allowed_to_fail)]


def is_whole(run: RunResult) -> bool:
    """Whether no job was cancelled, or skipped after a failure."""
    stopped = (Status.CANCELLED, Status.RUNNING)
    return (
        not run.run.unlisted_jobs
        and any(result.job.started for result in run.jobs)
        and not any(r.job.status in stopped or (r.is_consequence and not r.job.started) for r in run.jobs)
    )


def _last_whole(runs: Sequence[RunResult]) -> int:
    """A job that is missing from this run on has been removed from the workflow."""
    return max((number for number, run in enumerate(runs) if is_whole(run)), default=0)


def seconds_by_run(runs: Sequence[RunResult], configuration: str) -> dict[int, float]:
    """The time of the jobs of one name, in each run in which they all ran to their end."""
    times = {}
    for number, run in enumerate(runs):
        results = run.by_configuration.get(configuration)
        if results and not any(result.cut_short or result.job.seconds is None for result in results):
            times[number] = sum(result.job.seconds or 0 for result in results)
    return times


def median_seconds(runs: Sequence[RunResult], configuration: str) -> float | None:
    times = seconds_by_run(runs, configuration)
    return median(times.values()) if times else None


def present_jobs(runs: Sequence[RunResult], name_patterns: Sequence[re.Pattern[str]]) -> list[JobResult]:
    """One result for each job that the newest whole run, or a later one, lists.

    Their axes come from names and the workflow file, so that it does not matter which logs were read.
    """
    first = _last_whole(runs)
    listed = dict.fromkeys(result.configuration for run in runs[first:] for result in run.jobs)
    ran = {result.configuration: result.job for run in runs for result in run.jobs if result.job.started}
    present = [configuration for configuration in listed if configuration in ran]
    described = next((run.run for run in reversed(runs) if run.run.workflow_files), runs[-1].run)
    together = replace(described, jobs=tuple(map(ran.__getitem__, present)), earlier_jobs=())
    results = resolve(ParsedRun(together), name_patterns).jobs
    return [replace(result, configuration=name) for result, name in zip(results, present, strict=True)]


def job_trends(runs: Sequence[RunResult], flaked: Collection[JobResult]) -> list[JobTrend]:
    """`flaked` are the executions that failed, or had to retry a test, by chance."""
    names = {result.configuration: result.job.name for run in runs for result in run.jobs}
    failed = ({result.configuration for result in blocking_failures(run)} for run in runs)
    alone = Counter(each.pop() for each in failed if len(each) == 1)
    cells: dict[str, list[Cell | None]] = defaultdict(lambda: [None] * len(runs))
    recovered: Counter[str] = Counter()
    for number, run in enumerate(runs):
        rerun = {result.configuration for result in run.earlier_jobs if result in flaked}
        recovered.update(rerun)
        for configuration, results in run.by_configuration.items():
            worst = min(results, key=lambda result: _WORST_FIRST.index(result.job.status))
            is_flaky = worst in flaked or (worst.job.status is Status.PASSED and configuration in rerun)
            cells[configuration][number] = Cell(worst.job.status, is_flaky, worst.job.seconds, worst.job.url)
    last_whole = _last_whole(runs)
    trends = []
    for configuration, name in names.items():
        row = cells[configuration]
        statuses = Counter(cell.status for cell in row if cell)
        trends.append(
            JobTrend(
                name=name,
                cells=tuple(row),
                runs=statuses[Status.PASSED] + statuses[Status.FAILED],
                failures=statuses[Status.FAILED],
                only_failure=alone[configuration],
                passed_on_rerun=recovered[configuration],
                red_since=min(_red_streak(row), default=None) if any(row[last_whole:]) else None,
                median_seconds=median_seconds(runs, configuration),
            )
        )
    return sorted(trends, key=lambda job: (job.red_since is None, -job.failures, -job.passed_on_rerun))


def _red_streak(row: Sequence[Cell | None]) -> Iterator[int]:
    """The failures since its last pass. A run that cancelled or skipped it ends no streak."""
    for number in reversed(range(len(row))):
        if (cell := row[number]) and cell.status in FINISHED:
            if cell.status is Status.PASSED:
                return
            yield number
