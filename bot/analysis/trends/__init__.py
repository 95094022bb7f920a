"""What many runs of one workflow show: flaky tests, trends, and which jobs the matrix can drop."""

import re
from collections.abc import Iterator, Mapping, Sequence

from bot.analysis.timing import clock
from bot.analysis.timing.cost import estimate_cost
from bot.analysis.timing.jobs import total_seconds
from bot.analysis.trends.advice import advise
from bot.analysis.trends.causes import real_failures, recurring_causes
from bot.analysis.trends.flakes import Flakes
from bot.analysis.trends.jobs import blocking_failures, is_whole, job_trends, present_jobs
from bot.analysis.trends.machines import bad_machines
from bot.analysis.trends.slowdowns import find_slowdowns
from bot.model.log import LogState
from bot.model.result import RunResult
from bot.model.run import Status
from bot.model.trends import RunFigures, Trends
from bot.text import count


def build_trends(
    runs: Sequence[RunResult],
    name_patterns: Sequence[re.Pattern[str]] = (),
    prices: Mapping[str, float] = {},
    pairs: bool = True,
    unread_runs: int = 0,
    notices: Sequence[str] = (),
) -> Trends:
    """`runs` are oldest first, and at least one."""
    branches = {run.run.branch for run in runs if run.run.branch}
    flakes = Flakes(runs, is_one_branch=len(branches) < 2)
    present = present_jobs(runs, name_patterns)
    failures = [list(real_failures(run, flakes)) for run in runs]
    return Trends(
        runs=tuple(_figures(run, prices) for run in runs),
        branches=tuple(sorted(branches)),
        unread_runs=unread_runs,
        jobs=tuple(job_trends(runs, flakes.jobs)),
        flaky_tests=tuple(flakes.tests(present)),
        causes=tuple(recurring_causes(runs, flakes)),
        machines=tuple(bad_machines(runs)),
        slowdowns=tuple(find_slowdowns(runs, present)),
        advice=advise(runs, failures, name_patterns, pairs),
        notices=(*notices, *_caveats(runs, len(branches))),
    )


def _figures(run: RunResult, prices: Mapping[str, float]) -> RunFigures:
    executions = [result.job for result in (*run.jobs, *run.earlier_jobs)]
    cost = estimate_cost(executions, prices, public=run.run.private is False)
    return RunFigures(
        run=run.run,
        is_red=bool(blocking_failures(run)) or run.run.status is Status.FAILED,
        is_whole=is_whole(run),
        wall_seconds=clock.wall_seconds(executions),
        job_seconds=total_seconds(executions),
        queued_seconds=clock.queued_seconds(executions),
        billed_minutes=cost.billed_minutes,
        usd=cost.usd,
    )


def _caveats(runs: Sequence[RunResult], branches: int) -> Iterator[str]:
    if branches > 1:
        yield (
            f"The runs are of {branches:,} branches, so one commit need not follow from the one before, "
            "and only a pass on the same commit proves a flake. Choose a branch with --branch."
        )
    executions = [result for run in runs for result in (*run.jobs, *run.earlier_jobs) if result.job.started]
    for status, loss in (
        (Status.FAILED, "Their causes are unknown"),
        (Status.PASSED, "Retries there are unseen"),
    ):
        states = [result.log.state for result in executions if result.job.status is status]
        if unread := sum(state not in (LogState.READ, LogState.PARTIAL) for state in states):
            yield f"No log was read for {unread:,} of {count(len(states), f'{status} job')}. {loss}."
