"""`ci-verdict save`: keeps a run, or a pull request's runs, in a folder."""

import sys
from functools import partial
from pathlib import Path

from bot.app.commands.opening import Connection
from bot.app.commit import one_for_each_workflow
from bot.app.plan import Plan
from bot.app.settings import Options
from bot.github.convert import to_outcome
from bot.github.runs import GitHubRun
from bot.github.urls import Link
from bot.model.run import PullRequest, Status
from bot.sources.saved import folders_for, save_log, save_payloads, save_workflows
from bot.text import count


def run_save(url: str, folder: Path, options: Options) -> int:
    notices: list[str] = []
    with Connection(options) as github:
        runs, pull = _open(github.plan, github.link(url))
        targets = [folder] if len(runs) == 1 else folders_for(folder, [live.payload.id for live in runs])
        for live, target in zip(runs, targets, strict=True):
            notices += save_run(github.plan, live, target, pull)
    for notice in dict.fromkeys(notices):
        print(f"Note: {notice}", file=sys.stderr)
    jobs = count(sum(len(live.run.jobs) for live in runs), "job")
    logs = count(sum(1 for target in targets for _ in target.glob("logs/*.log")), "log")
    print(f"Saved {jobs} and {logs}{f' of {len(runs):,} runs' if len(runs) > 1 else ''} to {folder}")
    return 0


def _open(plan: Plan, link: Link) -> tuple[list[GitHubRun], PullRequest | None]:
    """For a pull request, each workflow's run and those of its other runs in which a failure may stand."""
    if link.pull is None:
        live, pull = plan.open_link(link)
        return [live], pull
    pull, payloads = plan.runs_of_pull(link.repository, link.pull)
    ids = [
        run.id or 0
        for each in one_for_each_workflow(map(to_outcome, payloads.values()))
        for run in (each.run, *(other for other in each.others if other.status is not Status.PASSED))
    ]
    return [plan.open_run(link.repository, run_id) for run_id in ids], pull


def save_run(plan: Plan, live: GitHubRun, folder: Path, pull: PullRequest | None = None) -> list[str]:
    """Returns notices on what the saved run lacks."""
    save_payloads(live, folder)
    run = plan.with_workflow_files(live, live.run, pull)
    save_workflows(run.workflow_files, folder)
    jobs = (*live.run.jobs, *live.run.earlier_jobs)
    fetched = plan.read_logs(live, jobs, partial(save_log, folder, plan.api.token))
    return [*run.notices, *fetched.notices]
