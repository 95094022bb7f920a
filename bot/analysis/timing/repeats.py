"""Leaves out the XML reports that only repeat a log, so that no test's time counts twice."""

from collections.abc import Sequence
from itertools import chain

from msgspec.structs import replace

from bot.analysis.counting import plain_name
from bot.model.result import JobResult


def without_repeats(jobs: Sequence[JobResult], files: Sequence[JobResult]) -> list[JobResult]:
    """A job's report can repeat its own log; a file that belongs to no job can repeat any."""
    own = [result for job in jobs for result in _beyond([job], [job])]
    return own + _beyond(files, [*jobs, *files])


def _beyond(results: Sequence[JobResult], logs: Sequence[JobResult]) -> list[JobResult]:
    if not any(run.from_xml for result in results for run in result.log.test_runs):
        return list(results)
    columns = {run.names for result in logs for run in result.log.test_runs if not run.from_xml}
    printed = set(map(plain_name, chain.from_iterable(columns)))

    def trimmed(result: JobResult) -> JobResult:
        runs = result.log.test_runs
        kept = (run for run in runs if not (run.from_xml and printed.issuperset(map(plain_name, run.names))))
        return replace(result, log=replace(result.log, test_runs=tuple(kept)))

    return list(map(trimmed, results))
