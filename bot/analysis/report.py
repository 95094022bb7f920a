"""Gathers the analyses into the one record that every output is rendered from."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from bot.analysis.counting import total_tests
from bot.analysis.diagnose import diagnose
from bot.analysis.timing import measure
from bot.analysis.verdict import failed_outside_its_jobs, verdict_of
from bot.logs.targets import merge_targets
from bot.model.log import MAX_FINDINGS, Ending, LogState
from bot.model.report import Report
from bot.model.result import RunResult
from bot.model.run import PullRequest, Status
from bot.text import count


def build_report(
    head: RunResult,
    base: RunResult | None = None,
    pull: PullRequest | None = None,
    prices: Mapping[str, float] = {},
    notices: Sequence[str] = (),
) -> Report:
    everything = (*head.jobs, *head.files)
    statuses = Counter(result.job.status for result in head.jobs)
    return Report(
        verdict=verdict_of(head.run),
        run=head.run,
        jobs=head.jobs,
        job_counts={status: statuses[status] for status in Status},
        tests=total_tests(everything),
        diagnosis=diagnose(replace(head, jobs=everything), base, pull),
        timing=measure(head, base, prices),
        earlier_jobs=head.earlier_jobs,
        files=head.files,
        base=base.run if base else None,
        pull_request=pull,
        targets=merge_targets([target for result in everything for target in result.log.targets]),
        selection=next((result.log.selection for result in everything if result.log.selection), None),
        notices=tuple(dict.fromkeys([*head.run.notices, *notices, *_limits(head)])),
    )


def _limits(head: RunResult) -> Iterator[str]:
    if failed_outside_its_jobs(head.run):
        yield "GitHub marks the run as failed, but lists no job that failed. The run's page has the reason."
    logs = [result.log for result in (*head.jobs, *head.files)]
    if cut := sum(log.state is LogState.PARTIAL and log.ending is Ending.ABRUPT for log in logs):
        yield f"{count(cut, 'log stops', 'logs stop')} before the job's end."
    if stopped := sum(any(not run.finished for run in log.test_runs) for log in logs):
        yield f"A test runner stopped midway in {count(stopped, 'job')}, whose tests are not in the totals."
    if flooded := sum(len(log.findings) >= MAX_FINDINGS for log in logs):
        yield f"Only the first {MAX_FINDINGS:,} errors were kept in {count(flooded, 'job')}."
    yield from (notice for log in logs for notice in log.notices)
