"""`ci-verdict save`: keeps a run in a folder."""

import sys
from functools import partial
from pathlib import Path

from bot.app.commands.opening import Connection
from bot.app.plan import Plan
from bot.app.settings import Options
from bot.github.runs import GitHubRun
from bot.model.run import PullRequest
from bot.sources.saved import save_log, save_payloads, save_workflows
from bot.text import count


def run_save(url: str, folder: Path, options: Options) -> int:
    with Connection(options) as github:
        link = github.link(url)
        live, pull = github.plan.open_link(link)
        notices = save_run(github.plan, live, folder, pull)
    for notice in notices:
        print(f"Note: {notice}", file=sys.stderr)
    logs = sum(1 for _ in folder.glob("logs/*.log"))
    print(f"Saved {count(len(live.run.jobs), 'job')} and {count(logs, 'log')} to {folder}")
    return 0


def save_run(plan: Plan, live: GitHubRun, folder: Path, pull: PullRequest | None = None) -> list[str]:
    """Returns notices on what the saved run lacks."""
    save_payloads(live, folder)
    run = plan.with_workflow_files(live, live.run, pull)
    save_workflows(run.workflow_files, folder)
    jobs = (*live.run.jobs, *live.run.earlier_jobs)
    fetched = plan.read_logs(live, jobs, partial(save_log, folder, plan.api.token))
    return [*run.notices, *fetched.notices]
