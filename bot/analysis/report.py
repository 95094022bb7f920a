"""Gathers the analyses into the one record that every output is rendered from."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from bot.analysis.allowances import new_allowances
from bot.analysis.diagnose import diagnose
from bot.analysis.resolve.pairing import compare
from bot.analysis.resolve.workflows import with_workflow_axes
from bot.analysis.timing import measure
from bot.analysis.verdict import deciding, outcome_of
from bot.model.diagnosis import Gaps
from bot.model.log import MAX_FINDINGS, Counts, Ending, LogState
from bot.model.report import Report, RunOutcome, Topic, Verdict
from bot.model.result import JobResult, RunResult
from bot.model.run import PullRequest, Status
from bot.model.targets import merge_targets
from bot.text import count

_OUTDATED_BASE = (
    "The base is older than the commit that was tested, which may have fixed its failures, so `fail_on: new` "
    "excuses none. Run the report again once that commit's own run has finished."
)


def build_report(
    runs: Sequence[RunResult],
    earlier: Sequence[RunResult] = (),
    pull: PullRequest | None = None,
    prices: Mapping[str, float] = {},
    notices: Sequence[str] = (),
    require_tests: bool = False,
) -> Report:
    """`runs` are of one commit, one for each workflow. `earlier` are the base branch's, newest first."""
    runs = with_workflow_axes(runs)
    comparisons = compare(runs, earlier)
    outcomes = tuple(map(outcome_of, comparisons))
    lead = deciding(outcomes)
    jobs = tuple(job for run in runs for job in run.jobs)
    files = tuple(file for run in runs for file in run.files)
    everything = (*jobs, *files)
    statuses = Counter(result.job.status for result in jobs)
    tests, diagnosis = _total_tests(everything), diagnose(comparisons, pull)
    unread = any(outcome.is_unread for outcome in outcomes)  # The tests may be there.
    missing = (
        list(_missing_tests(tests, diagnosis.gaps, lead.verdict)) if require_tests and not unread else []
    )
    allowances = [notice for comparison in comparisons for notice in new_allowances(comparison, pull)]
    outdated = [_OUTDATED_BASE for comparison in comparisons if comparison.has_outdated_base]
    own_notices = [notice for run in runs for notice in run.run.notices]
    report = Report(
        verdict=lead.verdict,
        run=lead.run,
        base=lead.base,
        runs=outcomes,
        jobs=jobs,
        job_counts={status: statuses[status] for status in Status},
        tests=tests,
        diagnosis=diagnosis,
        timing=measure(comparisons, prices),
        earlier_jobs=tuple(job for run in runs for job in run.earlier_jobs),
        files=files,
        pull_request=pull,
        targets=merge_targets([target for result in everything for target in result.log.targets]),
        selection=next((result.log.selection for result in everything if result.log.selection), None),
        lacks_required_tests=bool(missing),
    )
    limits = [*own_notices, *notices, *_limits(outcomes, everything)]
    reasons = allowances + missing + outdated
    return report.with_notices(Topic.CONCLUSION, reasons).with_notices(Topic.EVIDENCE, limits)


def _total_tests(results: Sequence[JobResult]) -> Counts | None:
    """None when no job's totals are known."""
    counted = [result for result in results if result.tests is not None]
    return sum((run.counts for r in counted for run in r.log.test_runs), Counts()) if counted else None


def _missing_tests(tests: Counts | None, gaps: Gaps, verdict: Verdict) -> Iterator[str]:
    if gaps.empty_jobs:
        jobs = count(len(gaps.empty_jobs), "job")
        yield f"`require_tests` fails the check: the runner of {jobs} found no tests."
    elif verdict in (Verdict.PASSED, Verdict.FAILED) and not (tests and tests.total):
        yield "`require_tests` fails the check: no log that was read shows a test."


def _limits(outcomes: Sequence[RunOutcome], results: Sequence[JobResult]) -> Iterator[str]:
    if any(outcome.failed_outside_its_jobs for outcome in outcomes):
        yield "GitHub marks the run as failed, but lists no job that failed. The run's page has the reason."
    logs = [result.log for result in results]
    if cut := sum(log.state is LogState.PARTIAL and log.ending is Ending.ABRUPT for log in logs):
        yield f"{count(cut, 'log stops', 'logs stop')} before the job's end."
    if stopped := sum(any(not run.finished for run in log.test_runs) for log in logs):
        yield f"A test runner stopped midway in {count(stopped, 'job')}, whose tests are not in the totals."
    if flooded := sum(len(log.findings) >= MAX_FINDINGS for log in logs):
        yield f"Only the first {MAX_FINDINGS:,} errors were kept in {count(flooded, 'job')}."
    yield from (notice for log in logs for notice in log.notices)
