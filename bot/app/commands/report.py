"""`ci-verdict report`: prints a report, and posts nothing."""

import os
import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from bot.analysis.verdict import conclusion_of
from bot.app.commands.opening import Connection, expand_folders, is_url
from bot.app.fetch import Subject, fetch
from bot.app.formats import render, write_report_files
from bot.app.pipeline import make_report
from bot.app.settings import Options
from bot.errors import UserError
from bot.model.report import Report
from bot.model.result import File
from bot.model.run import Run, Status
from bot.model.source import Source
from bot.sources.files import read_files
from bot.sources.saved import SavedRun, is_saved_run, saved_runs_in
from bot.sources.workspace import Folders, find_files, read_each
from bot.text import clean_line, count

_FORMAT_OF_SUFFIX = {".json": "json", ".html": "html", ".md": "markdown"}


def run_report(sources: Sequence[str], form: str | None, output: Path | None, options: Options) -> int:
    with Connection(options) as github:
        report = _report(github, sources, options)
    if options.report_dir:
        write_report_files(report, Path(), options.report_dir)
    form = form or _FORMAT_OF_SUFFIX.get(output.suffix if output else "", "terminal")
    if output is None or str(output) == "-":
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        sys.stdout.write(render(report, form, shutil.get_terminal_size((100, 24)).columns, colour))
    else:
        try:
            output.write_text(render(report, form), encoding="utf-8")
        except OSError as error:
            raise UserError(f"Cannot write {output}: {error.strerror}. Choose another --output.") from None
    if "fail_on" in options.model_fields_set:
        conclusion = conclusion_of(report, options.fail_on) or "not posted"
        print(f"With fail_on: {options.fail_on}, the check would be: {conclusion}", file=sys.stderr)
    return 0


def _report(github: Connection, sources: Sequence[str], options: Options) -> Report:
    runs = [source for source in sources if is_url(source) or is_saved_run(source)]
    files = [source for source in sources if source not in runs]
    if len(runs) > 1:
        raise UserError("Give one run at a time. To compare two, pass the older one as --base.")
    live = bool(runs) and is_url(runs[0])
    if options.artifacts and not live:
        raise UserError("--artifacts needs the URL of a run. Give downloaded files as sources instead.")

    paths, notices = find_files(Folders(Path.cwd()), options.files)
    found, unread = read_each(paths)
    # Beside a run, the user's own files must be readable.
    given, problems = read_each({file: Path(file) for file in expand_folders(files)} if runs else {})
    if problems:
        raise UserError(problems[0])

    pull = None
    source: Source
    if live:
        link = github.link(runs[0])
        opened, pull = github.plan.open_link(link)
        source = opened
        run = github.plan.with_other_runs(opened, opened.run) if link.pull else opened.run
    else:
        source = SavedRun(runs[0]) if runs else read_files(files)
        run = source.run
    base, left_out = _open_base(github, options, run, live)
    attached = tuple(File(path, log) for path, log in (found | given).items())
    subject = Subject(source, run.with_notices(*notices, *unread, *left_out), attached, base)
    plan = github.plan if live or is_url(options.base) else None
    return make_report(fetch([subject], options, plan, pull), options)


def _open_base(
    github: Connection, options: Options, head: Run, live: bool
) -> tuple[Sequence[Source] | None, list[str]]:
    """The base and its history, with notices. None leaves the search to the plan."""
    base = options.base
    if live and (base == "auto" or base.isdecimal()):
        return None, []
    if base in ("auto", "off"):
        return (), []
    if is_url(base):
        return [github.plan.open_link(github.link(base))[0]], []
    if is_saved_run(base):
        return [SavedRun(base)], []
    if Path(base).is_dir() and (folders := saved_runs_in(base)):
        return _usable_runs(folders, head, max(options.history, 1))
    return [read_files([base])], []


def _usable_runs(folders: Sequence[Path], head: Run, wanted: int) -> tuple[list[SavedRun], list[str]]:
    usable: list[SavedRun] = []
    unreadable: list[UserError] = []
    for folder in folders:
        if len(usable) == wanted:
            break
        try:
            saved = SavedRun(folder)
        except UserError as error:
            unreadable.append(error)
            continue
        if _can_be_base(saved.run, head):
            usable.append(saved)
    notices = [f"Left out: {count(len(unreadable), 'saved run')} of the base. {e}" for e in unreadable[:1]]
    if not usable:
        where = clean_line(str(folders[0].parent))
        notices.append(f"{where} holds no finished run of this workflow to compare with.")
    return usable, notices


def _can_be_base(run: Run, head: Run) -> bool:
    """Another run of the same workflow, which ran to its end."""
    same_workflow = None in (run.workflow_id, head.workflow_id) or run.workflow_id == head.workflow_id
    ended = run.status not in (Status.CANCELLED, Status.RUNNING, Status.SKIPPED)
    is_head = run.id is not None and run.id == head.id
    return same_workflow and ended and not is_head and any(job.started for job in run.jobs)
