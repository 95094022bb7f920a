"""`ci-verdict report`: prints a report, and posts nothing."""

import sys
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path

from msgspec.structs import replace

from bot.analysis.verdict import conclusion_of
from bot.app.commands.opening import Connection, expand_folders, is_url
from bot.app.commands.output import write_output
from bot.app.commit import one_for_each_workflow, open_workflows, outcome_alone
from bot.app.fetch import Subject, fetch
from bot.app.formats import render, write_report_files
from bot.app.pipeline import make_report
from bot.app.same_commit import speaks_of_failures, with_standing_jobs
from bot.app.scope import in_scope
from bot.app.settings import Options
from bot.errors import UserError
from bot.github.convert import to_outcome
from bot.model.report import Report
from bot.model.result import File
from bot.model.run import PullRequest, Run, Status
from bot.model.source import Source
from bot.sources.files import read_files
from bot.sources.saved import JoinedRuns, SavedRun, is_saved_run, saved_runs_in
from bot.sources.workspace import Folders, find_files, read_each
from bot.text import clean_line, count

_TO_COMPARE = "To compare two runs, pass the older one as --base."


def run_report(sources: Sequence[str], form: str | None, output: Path | None, options: Options) -> int:
    with Connection(options) as github:
        report = _report(github, sources, options)
    if options.report_dir:
        write_report_files(report, Path(), options.report_dir)
    write_output(partial(render, report), form, output)
    if "fail_on" in options.model_fields_set:
        conclusion = conclusion_of(report, options.fail_on) or "not posted"
        print(f"With fail_on: {options.fail_on}, the check would be: {conclusion}", file=sys.stderr)
    return 0


def _report(github: Connection, sources: Sequence[str], options: Options) -> Report:
    urls = [source for source in sources if is_url(source)]
    saved = {source: runs for source in sources if source not in urls and (runs := saved_runs_in(source))}
    files = [source for source in sources if source not in urls and source not in saved]
    if urls and len(urls) + len(saved) > 1:
        raise UserError(f"Give one run at a time, or a pull request's URL. {_TO_COMPARE}")
    if options.artifacts and not urls:
        raise UserError("--artifacts needs the URL of a run. Give downloaded files as sources instead.")

    paths, notices = find_files(Folders(Path.cwd()), options.files)
    found, unread = read_each(paths, options.error_patterns)
    # Beside a run, the user's own files must be readable.
    beside = expand_folders(files) if urls or saved else ()
    given, problems = read_each({file: Path(file) for file in beside}, options.error_patterns)
    if problems:
        raise UserError(problems[0])

    pull = None
    if urls:
        subjects, pull = _open_url(github, urls[0], options)
    elif saved:
        subjects = _join_saved(
            [SavedRun(folder) for folders in saved.values() for folder in folders], options
        )
    else:
        subjects = [Subject(source := read_files(files, options.error_patterns), source.run)]
    if not (urls and (options.base == "auto" or (options.base.isdecimal() and len(subjects) == 1))):
        subjects = _with_named_base(github, subjects, options)
    attached = tuple(File(path, log) for path, log in (found | given).items())
    subjects[0] = replace(subjects[0], run=subjects[0].run.with_notices(*notices, *unread), files=attached)
    plan = github.plan if urls or is_url(options.base) else None
    return make_report(fetch(subjects, options, plan, pull), options)


def _open_url(github: Connection, url: str, options: Options) -> tuple[list[Subject], PullRequest | None]:
    """The subjects leave the search for their base to the plan."""
    plan, link = github.plan, github.link(url)
    if link.pull is None:
        live, pull = plan.open_link(link)
        return [Subject(live, live.run, base=None)], pull
    pull, payloads = plan.runs_of_pull(link.repository, link.pull, options.wait_seconds)
    workflows = one_for_each_workflow(map(to_outcome, payloads.values()), options.workflows)
    opened, notices = open_workflows(plan, workflows, payloads, pull, with_base=True)
    subjects = [opened.get(each.run.id or 0) or outcome_alone(each.outcome) for each in workflows]
    subjects[0] = replace(subjects[0], run=subjects[0].run.with_notices(*notices))
    return subjects, pull


def _join_saved(saved: Sequence[SavedRun], options: Options) -> list[Subject]:
    """One subject for each workflow, as for a pull request's URL."""
    if len(saved) == 1:
        return [Subject(saved[0], saved[0].run)]
    commits = {each.run.head_sha for each in saved}
    if len(commits) > 1 or None in commits:
        raise UserError(f"Give one run at a time, or several runs of one commit. {_TO_COMPARE}")
    by_id = {each.run.id: each for each in sorted(saved, key=lambda each: each.run.attempt)}
    subjects = []
    for each in one_for_each_workflow([source.run for source in by_id.values()], options.workflows):
        own, *others = (in_scope(run, options) for run in (each.run, *each.others))
        source = JoinedRuns([by_id[run.id] for run in (each.run, *each.others)])
        subjects.append(Subject(source, with_standing_jobs(own, others)))
    return subjects


def _with_named_base(github: Connection, subjects: Sequence[Subject], options: Options) -> list[Subject]:
    """Of several workflows, each gets only its own runs as its base."""
    base, named = options.base, list[Source]()
    if base in ("auto", "off"):
        return [replace(each, base=()) for each in subjects]
    if is_url(base):
        named += (subject.source for subject in _open_url(github, base, options)[0])
    elif base.isdecimal() and subjects[0].base is None:
        named.append(github.plan.open_run(subjects[0].run.repository or "", int(base)))
    elif is_saved_run(base):
        named.append(SavedRun(base))
    elif folders := saved_runs_in(base):
        read = cache(SavedRun)
        usable = [_usable_runs(folders, each.run, max(options.history, 1), read) for each in subjects]
        return [
            replace(each, base=runs, run=each.run.with_notices(*notices))
            for each, (runs, notices) in zip(subjects, usable, strict=True)
        ]
    elif base.isdecimal() and not Path(base).exists():
        raise UserError("A run id in --base needs a URL as the source. Give the base's URL or saved run.")
    else:
        named.append(read_files([base], options.error_patterns))
    if len(subjects) == 1 and len(named) <= 1:
        return [replace(subjects[0], base=named)]
    return [
        replace(each, base=[source for source in named if source.run.workflow_id == each.run.workflow_id])
        for each in subjects
    ]


def _usable_runs(
    folders: Sequence[Path], head: Run, wanted: int, read: Callable[[Path], SavedRun]
) -> tuple[list[SavedRun], list[str]]:
    usable: list[SavedRun] = []
    unreadable: list[UserError] = []
    for folder in folders:
        if len(usable) == wanted:
            break
        try:
            saved = read(folder)
        except UserError as error:
            unreadable.append(error)
            continue
        if _is_comparable(saved.run, head) and (usable or _can_be_base(saved.run, head)):
            usable.append(saved)
    notices = [f"Left out: {count(len(unreadable), 'saved run')} of the base. {e}" for e in unreadable[:1]]
    if not usable:
        where = clean_line(str(folders[0].parent))
        notices.append(f"{where} holds no finished run of this workflow to compare with.")
    return usable, notices


def _is_comparable(run: Run, head: Run) -> bool:
    """Another run of the same workflow. One that was cancelled still tells part of the history."""
    same_workflow = None in (run.workflow_id, head.workflow_id) or run.workflow_id == head.workflow_id
    is_head = run.id is not None and run.id == head.id
    return same_workflow and not is_head and run.status is not Status.SKIPPED


def _can_be_base(run: Run, head: Run) -> bool:
    if run.status in (Status.CANCELLED, Status.RUNNING):
        return speaks_of_failures(run, head)
    return any(job.started for job in run.jobs)
