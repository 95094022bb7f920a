"""`ci-verdict save`: keeps a run, or the runs of a pull request or a workflow, in a folder."""

import sys
from functools import partial
from pathlib import Path

from bot.app.commands.opening import Connection
from bot.app.commands.output import with_progress
from bot.app.commit import one_for_each_workflow
from bot.app.plan import Plan
from bot.app.scope import logs_to_read
from bot.app.settings import HistoryOptions
from bot.errors import UserError
from bot.github.convert import to_outcome, to_status
from bot.github.errors import GitHubError
from bot.github.payloads import RunPayload
from bot.github.runs import GitHubRun
from bot.github.urls import Link, WorkflowLink, parse_workflow_url
from bot.model.run import Job, PullRequest, Run, Status
from bot.sources.saved import (
    SavedRun,
    folders_for,
    is_saved_run,
    save_log,
    save_payloads,
    save_workflows,
    saved_log,
)
from bot.text import count


def run_save(url: str, folder: Path, options: HistoryOptions) -> int:
    with Connection(options, shows_logs=not parse_workflow_url(url)) as github:
        if workflow := github.workflow_link(url):
            summary, notices = _top_up(github.plan, workflow, folder, options)
        else:
            summary, notices = _save_link(github.plan, github.link(url), folder, options)
    for notice in dict.fromkeys(notices):
        print(f"Note: {notice}", file=sys.stderr)
    print(summary)
    return 0


def _top_up(plan: Plan, link: WorkflowLink, folder: Path, options: HistoryOptions) -> tuple[str, list[str]]:
    """Saves the runs that the folder lacks, and then completes those that lack logs or were run again."""
    if is_saved_run(folder):
        raise UserError(f"`{folder}` is one saved run. Give a folder to hold the workflow's runs.")
    listed = plan.list_runs(link, options.branch, options.runs)
    wanted = [run for run in listed if not _is_saved(run, folder / str(run.id), options.logs)]
    wanted.sort(key=lambda run: (folder / str(run.id)).exists())
    saved, notices = 0, []
    for payload in with_progress(wanted, "Saving runs"):
        [live] = plan.open_past(link.repository, [payload])
        if isinstance(live, GitHubError):
            notices.append(str(live))
        else:
            notices += save_run(plan, live, folder / str(payload.id), which_logs=options.logs)
            saved += 1
    if wanted and not saved:
        raise UserError(notices[0])
    summary = f"Saved {count(saved, 'run')} to {folder}"
    summary += f", which already had {len(listed) - len(wanted):,}" if len(wanted) < len(listed) else ""
    if left := len(wanted) - saved:
        summary += f". {count(left, 'run')} could not be read: save again to go on"
    return summary, notices


def _is_saved(payload: RunPayload, folder: Path, which_logs: str) -> bool:
    try:
        run = SavedRun(folder).run
    except UserError:
        return False
    is_final = (run.attempt, run.status) == (payload.run_attempt, to_status(payload))
    return is_final and not _lacking_logs(run, folder, which_logs)


def _save_link(plan: Plan, link: Link, folder: Path, options: HistoryOptions) -> tuple[str, list[str]]:
    if options.branch or options.runs:
        raise UserError("--branch and --runs need a workflow's URL.")
    runs, pull = _open(plan, link)
    targets = [folder] if len(runs) == 1 else folders_for(folder, [live.payload.id for live in runs])
    notices = []
    for live, target in zip(runs, targets, strict=True):
        notices += save_run(plan, live, target, pull, options.logs)
    jobs = count(sum(len(live.run.jobs) for live in runs), "job")
    logs = count(sum(1 for target in targets for _ in target.glob("logs/*.log")), "log")
    return f"Saved {jobs} and {logs}{f' of {len(runs):,} runs' if len(runs) > 1 else ''} to {folder}", notices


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


def save_run(
    plan: Plan, live: GitHubRun, folder: Path, pull: PullRequest | None = None, which_logs: str = "auto"
) -> list[str]:
    """Returns notices on what the saved run lacks."""
    save_payloads(live, folder)
    run = plan.with_workflow_files(live, live.run, pull)
    save_workflows(run.workflow_files, folder)
    jobs = _lacking_logs(live.run, folder, which_logs)
    fetched = plan.read_logs(live, jobs, partial(save_log, folder, plan.api.token))
    return [*run.notices, *fetched.notices]


def _lacking_logs(run: Run, folder: Path, which: str) -> list[Job]:
    jobs = (*run.jobs, *run.earlier_jobs) if which == "auto" else logs_to_read(run, which)
    return [
        job for job in jobs if (job.started or job.status is Status.FAILED) and not saved_log(folder, job)
    ]
