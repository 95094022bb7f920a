"""`ci-verdict history`: reports on many runs of one workflow."""

from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from bot.analysis.trends import build_trends
from bot.app.commands.opening import Connection, is_url
from bot.app.commands.output import with_progress, write_output
from bot.app.commit import is_selected
from bot.app.fetch_history import Opened, fetch_history, open_workflow
from bot.app.pipeline import resolve_run
from bot.app.settings import HistoryOptions, flag_of
from bot.errors import UserError
from bot.github.urls import parse_url
from bot.model.run import ALL_BRANCHES, Run
from bot.render.trends import render_trends
from bot.sources.files import read_files
from bot.sources.saved import SavedRun, saved_runs_in
from bot.text import clean_line, count


def run_history(
    sources: Sequence[str], form: str | None, output: Path | None, options: HistoryOptions
) -> int:
    with Connection(options, shows_logs=False) as github:
        opened = _open(github, sources, options)
        plan = github.plan if is_url(sources[0]) else None
        fetched, notices = fetch_history(opened, options, plan, with_progress)
    runs = [resolve_run(each, options) for each in reversed(fetched)]
    pairs, unread = not options.no_pairs, len(opened.unread)
    trends = build_trends(runs, options.name_patterns, options.runner_prices, pairs, unread, notices)
    write_output(partial(render_trends, trends), form, output)
    return 0


def _open(github: Connection, sources: Sequence[str], options: HistoryOptions) -> Opened:
    non_folders = [source for source in sources if is_url(source) or not Path(source).is_dir()]
    if not non_folders:
        return _open_saved([folder for source in sources for folder in _saved_runs(source)], options)
    source, *others = sources
    if others:
        problem = f"{clean_line(non_folders[0])} is no folder."
        raise UserError(f"{problem} Give one URL, one pasted page, or folders of saved runs.")
    if not is_url(source):
        page = read_files([source], options.error_patterns)
        if len(page.run.jobs) < 2:
            raise UserError(f"{clean_line(source)} lists no jobs. Give a pasted Usage page, or saved runs.")
        return Opened([page])
    if workflow := github.workflow_link(source):
        return open_workflow(github.plan, workflow, options, with_progress)
    if not (link := parse_url(source)) or link.pull is not None:
        example = "https://github.com/OWNER/REPO/actions/workflows/ci.yml"
        raise UserError(f"{clean_line(source)} has no history. Give a workflow's URL, such as {example}.")
    return Opened([github.plan.open_link(github.link(source))[0]])


def _saved_runs(source: str) -> list[Path]:
    if found := saved_runs_in(source):
        return found
    raise UserError(f"{clean_line(source)} holds no saved run. Fill it with `ci-verdict save URL DIR`.")


def _open_saved(folders: Sequence[Path], options: HistoryOptions) -> Opened:
    """The newest runs of one workflow. Of two copies of a run, the later attempt counts."""
    found: dict[int | Path, SavedRun] = {}
    unread = []
    for folder in with_progress(folders, "Opening runs"):
        try:
            saved = SavedRun(folder)
        except UserError as error:
            unread.append(error)
            continue
        key = saved.run.id or folder
        found[key] = max(found.get(key, saved), saved, key=lambda each: each.run.attempt)
    if not found:
        raise unread[0]
    wanted = sorted((each for each in found.values() if _is_wanted(each.run, options)), key=_age)
    if not wanted:
        flags = " and ".join(flag_of(name) for name in ("branch", "workflows") if getattr(options, name))
        raise UserError(f"No saved run fits {flags}.")
    [(workflow, runs)] = Counter(each.run.workflow_key for each in wanted).most_common(1)
    notices = []
    if others := len(wanted) - runs:
        notices.append(f"Left out: {count(others, 'run')} of other workflows. Choose one with --workflows.")
    return Opened(
        [each for each in wanted if each.run.workflow_key == workflow][: options.runs], unread, notices
    )


def _is_wanted(run: Run, options: HistoryOptions) -> bool:
    return is_selected(run, options.workflows) and options.branch in (None, ALL_BRANCHES, run.branch)


def _age(saved: SavedRun) -> tuple[float, int]:
    """Sorts the newest first. Without run.json, a run is as old as its first job."""
    run = saved.run
    began = run.created_at or min(filter(None, (job.started_at for job in run.jobs)), default=None)
    return -began.timestamp() if began else 0, -(run.id or 0)
