"""`ci-verdict report`: prints a report, and posts nothing."""

import os
import shutil
import sys
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from bot.analysis.verdict import conclusion_of
from bot.app.commands.opening import Connection, expand_folders, is_saved_run, is_url
from bot.app.formats import render, write_report_files
from bot.app.pipeline import make_report
from bot.app.settings import Options
from bot.app.surroundings import Gatherer
from bot.errors import UserError
from bot.model.report import Report
from bot.model.source import Source
from bot.sources.files import read_files
from bot.sources.pages import Page
from bot.sources.saved import SavedRun
from bot.sources.workspace import Folders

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
    files = expand_folders([source for source in sources if source not in runs])
    if len(runs) > 1:
        raise UserError("Give one run at a time. To compare two, pass the older one as --base.")
    live = bool(runs) and is_url(runs[0])
    if options.artifacts and not live:
        raise UserError("--artifacts needs the URL of a run. Give downloaded files as sources instead.")

    gatherer = Gatherer(options)
    if options.base not in ("auto", "off") and not (live and options.base.isdecimal()):
        gatherer.base = _open_base(github, options.base)
    gatherer.from_workspace(Folders(Path.cwd()))
    if not runs:
        return make_report(read_files(files), gatherer.gathered, options)
    gatherer.from_paths({file: Path(file) for file in files}, strict=True)
    if not live:
        return make_report(SavedRun(runs[0]), gatherer.gathered, options)
    run, gatherer.pull = github.open(runs[0])
    return make_report(run, partial(gatherer.from_github, run), options)


def _open_base(github: Connection, source: str) -> Source | Page:
    if is_url(source):
        return github.open(source)[0]
    return SavedRun(source) if is_saved_run(source) else read_files(expand_folders([source]))
