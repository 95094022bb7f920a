"""The fetch stage: everything that a report is made from, in order of importance.

Requests can run out at any point. A part that cannot be had costs a notice, and not the report.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from bot.analysis.fingerprints import loose_fingerprint
from bot.analysis.history import can_flake
from bot.analysis.resolve import resolve
from bot.analysis.resolve.pairing import Comparison
from bot.analysis.timing.slower_jobs import is_slowdown_suspected
from bot.app.passing_logs import choose_passing_logs
from bot.app.scope import has_failure, in_scope, jobs_with_errors, logs_to_read
from bot.app.settings import Options
from bot.github.errors import GitHubError
from bot.github.payloads import RunPayload
from bot.logs import read_job_log
from bot.logs.guess import rerank_with
from bot.logs.usual_lines import usual_lines
from bot.model.log import Ending, Finding, Log, LogState
from bot.model.result import File, ParsedRun, Role
from bot.model.run import Job, PullRequest, Run, Status
from bot.model.source import Consume, Fetched, Source
from bot.text import count

if TYPE_CHECKING:  # Its libraries load only when GitHub is asked.
    from bot.app.plan import Plan

_PASSING_LOGS = 3  # For one run.
_LOGS_OF_AN_OLDER_RUN = 3
_MAX_WORKFLOW_FILES = 10  # Where more workflows fail, the cause is hardly one of configuration.
_RUNS_FOR_TIMES = 10


class Subject(Struct, frozen=True):
    """A run to report on."""

    source: Source
    # The source's run, with whatever the caller knows besides, such as our own job.
    run: Run
    files: tuple[File, ...] = ()
    # The base and then its history, if the user named them or wants none. None lets the plan look.
    base: Sequence[Source] | None = ()


class FetchedRun(Struct, frozen=True):
    source: Source
    run: Run  # In scope. Its notices include those on its logs and files.
    parse: Consume[Log]
    logs: Mapping[int, Log] = {}  # By job id.
    pending: tuple[Job, ...] = ()  # Their logs are still to be downloaded.
    files: tuple[File, ...] = ()


class FetchedRuns(Struct, frozen=True):
    runs: Sequence[FetchedRun]  # Of the head commit.
    earlier: Sequence[FetchedRun]  # Of the base branch. Each workflow's are newest first.
    pull: PullRequest | None
    notices: Sequence[str]


class _Earlier(Struct, frozen=True):
    """One workflow's runs on the base branch, newest first."""

    sources: Sequence[Source]
    listed: Sequence[RunPayload] = ()  # Older ones on GitHub, not opened yet.
    passed_over: Sequence[RunPayload] = ()  # Newer than the base, but of no use as one.
    notices: Sequence[str] = ()


def fetch(
    subjects: Sequence[Subject], options: Options, plan: "Plan | None" = None, pull: PullRequest | None = None
) -> FetchedRuns:
    """Without a plan, nothing is asked of GitHub."""
    notices: list[str] = []

    @contextmanager
    def optional(loss: str) -> Iterator[None]:
        try:
            yield
        except GitHubError as error:
            notices.append(f"{loss} {error}")

    # The logs that may show the change's errors.
    heads = [replace(_read(s.source, s.run, options), files=s.files) for s in subjects]
    heads = [_explain_lost_logs(head, plan) for head in _download_errors(heads, plan)]

    # The base, the changed files and the artifacts.
    earlier = [_Earlier(subject.base or ()) for subject in subjects]
    searched = [number for number, subject in enumerate(subjects) if subject.base is None]
    if plan:
        found = plan.open_bases([heads[number].run for number in searched], pull)
        for number, (opened, older) in zip(searched, found, strict=True):
            earlier[number] = _Earlier(
                [opened] if opened else [], older.runs, older.passed_over, older.notices
            )
        notices += _notices_on_bases(heads, earlier)
    if plan and pull and (failed := next((h.run for h in heads if has_failure(h.run)), None)):
        with optional("The pull request's changed files are unknown."):
            pull = plan.with_changed_files(failed.repository or "", pull)
    if plan and options.artifacts:
        heads = [head if head.run.outcome_only else _with_artifacts(head, plan) for head in heads]

    # The logs that may show the base's errors.
    compared = {number: each.sources[0] for number, each in enumerate(earlier) if each.sources}
    read = _download_errors([_read(source, source.run, options) for source in compared.values()], plan)
    bases: list[FetchedRun | None] = [None] * len(heads)
    for number, each_base in zip(compared, read, strict=True):
        head_run, passed_over = heads[number].run, earlier[number].passed_over
        if plan and number in searched and plan.is_outdated(each_base.run, head_run, passed_over, pull):
            each_base = replace(each_base, run=replace(each_base.run, outdated=True))
        bases[number] = each_base

    # Passing logs, for failures that no reader explained.
    if options.logs == "auto":
        heads = [_with_passing_logs(head, base, plan) for head, base in zip(heads, bases, strict=True)]

    # The workflow files. Among several workflows, a green one gets too little room to need its own.
    for number, (head, base) in enumerate(zip(heads, bases, strict=True)):
        if plan and (len(heads) == 1 or (has_failure(head.run) and number < _MAX_WORKFLOW_FILES)):
            heads[number] = head = replace(head, run=plan.with_workflow_files(head.source, head.run, pull))
            if base and _may_newly_allow_failures(head.run, pull):
                bases[number] = replace(base, run=plan.with_workflow_files(base.source, base.run, None))

    # The history of the base branch.
    history: list[FetchedRun] = []
    for head, base, each in zip(heads, bases, earlier, strict=True):
        most = max(options.history - 1, 0)  # The base is one of them.
        history += (_read(s, s.run, options, errors_only=True) for s in each.sources[1 : most + 1])
        if plan and base and each.listed[:most]:
            with optional("Not all of the base branch's history was read."), plan.for_history():
                for run in _fetch_history(head, base, each.listed[:most], options, plan):
                    history.append(run)

    # All other logs, for their tests and times.
    heads, read = (_download_rest(list(filter(None, runs)), plan) for runs in (heads, bases))
    notices += [f"On the base: {notice}" for base in read for notice in base.run.notices]
    return FetchedRuns(heads, [*read, *history], pull, notices)


def _notices_on_bases(heads: Sequence[FetchedRun], earlier: Sequence[_Earlier]) -> Iterator[str]:
    """Among several workflows, each says which it is about."""
    about = defaultdict(list)
    for head, each in zip(heads, earlier, strict=True):
        for notice in each.notices:
            about[notice].append(head.run.workflow or "A workflow")
    for notice, (first, *others) in about.items():
        names = f"{first} and {count(len(others), 'other')}" if others else first
        yield f"{names}: {notice}" if len(heads) > 1 else notice


def _with_passing_logs(head: FetchedRun, base: FetchedRun | None, plan: "Plan | None") -> FetchedRun:
    logs = dict(head.logs)
    for chosen in islice(choose_passing_logs(head.run, logs, base.run if base else None), _PASSING_LOGS):
        owner = base if base and chosen.on_base else head
        compare = partial(_usual_lines, [logs[job.id] for job in chosen.failed])
        fetched = owner.source.read_logs([chosen.job], compare)
        if plan and fetched.pending:
            fetched = plan.download_logs(owner.run, fetched.pending, compare)
        if (usual := fetched.read.get(chosen.job.id)) is not None:
            logs |= {job.id: rerank_with(logs[job.id], usual) for job in chosen.failed}
    return replace(head, logs=logs)


def _usual_lines(failed: Sequence[Log], _: Job, passing: Iterator[bytes]) -> frozenset[str]:
    return usual_lines(failed, passing)


def _fetch_history(
    head: FetchedRun, base: FetchedRun, listed: Sequence[RunPayload], options: Options, plan: "Plan"
) -> Iterator[FetchedRun]:
    """Only as far as the head's failures or a suspected slowdown call for."""
    ours, theirs = (resolve(ParsedRun(each.run, each.logs), options.name_patterns) for each in (head, base))
    timed = listed[:_RUNS_FOR_TIMES] if is_slowdown_suspected(Comparison(ours, (theirs,))) else ()
    errors = [e for job in (*ours.jobs, *theirs.jobs) if job.role is not Role.GATE for e in job.errors]
    for_errors = has_failure(head.run) and options.logs != "none"
    searched = _runs_to_search(errors, base.run, listed) if for_errors else ()
    sought = {loose_fingerprint(error) for error in errors}
    here, on_base = ({j.name for j in each.run.jobs if j.status is Status.FAILED} for each in (head, base))

    def read(payload: RunPayload) -> FetchedRun:
        source = plan.open_older(head.run.repository or "", payload, for_times=payload in timed)
        run = in_scope(source.run, options)
        # A flake strikes any configuration, so other jobs' logs count too.
        failed = [job for job in jobs_with_errors(run) if payload in searched and job.status is Status.FAILED]
        failed.sort(key=lambda job: (job.name not in here, job.name not in on_base))
        older = FetchedRun(source, run, log_parser(options))
        for job in failed[:_LOGS_OF_AN_OLDER_RUN]:
            [older] = _download([older], [job], plan)
            if sought <= {loose_fingerprint(error) for log in older.logs.values() for error in log.findings}:
                break
        return older

    return plan.each_older(read, max(searched, timed, key=len), base.run, _LOGS_OF_AN_OLDER_RUN)


def _runs_to_search(
    errors: Sequence[Finding], base: Run, listed: Sequence[RunPayload]
) -> Sequence[RunPayload]:
    """A build error cannot flake, so it is followed back only to the last run that passed."""
    if any(map(can_flake, errors)):
        return listed
    passed = [base.status is Status.PASSED, *(run.conclusion == "success" for run in listed), True]
    return listed[: passed.index(True)]


def _may_newly_allow_failures(run: Run, pull: PullRequest | None) -> bool:
    allows = any("continue-on-error" in text for text in run.workflow_files.values())
    return allows and has_failure(run) and pull is not None and pull.changes_workflow(run) is not False


def _read(source: Source, run: Run, options: Options, errors_only: bool = False) -> FetchedRun:
    """With the logs that cost no request of their own."""
    run = in_scope(run, options)
    which = "failed" if errors_only and options.logs == "auto" else options.logs
    parse = log_parser(options)
    fetched = source.read_logs([job for job in logs_to_read(run, which) if job.id not in source.logs], parse)
    return with_logs(FetchedRun(source, run, parse, source.logs), fetched, fetched.pending)


def _download_errors(runs: Sequence[FetchedRun], plan: "Plan | None") -> list[FetchedRun]:
    ids = {job.id for each in runs for job in jobs_with_errors(each.run)}
    return _download(runs, [job for each in runs for job in each.pending if job.id in ids], plan)


def _download_rest(runs: Sequence[FetchedRun], plan: "Plan | None") -> list[FetchedRun]:
    return _download(runs, [job for each in runs for job in each.pending], plan)


def _explain_lost_logs(head: FetchedRun, plan: "Plan | None") -> FetchedRun:
    lost = [
        job
        for job in head.run.jobs
        if job.status is Status.FAILED
        and (log := head.logs.get(job.id))
        and (log.state is LogState.UNAVAILABLE or log.ending is Ending.ABRUPT)
    ]
    return replace(head, run=plan.annotate_lost_logs(head.source, head.run, lost)) if plan and lost else head


def _download(runs: Sequence[FetchedRun], jobs: Sequence[Job], plan: "Plan | None") -> list[FetchedRun]:
    """As one batch, so that the runs do not wait for each other and one notice counts what they all lack."""
    if not (plan and jobs):
        return list(runs)
    together = replace(
        max((each.run for each in runs), key=lambda run: run.status is Status.RUNNING),
        jobs=tuple(job for each in runs for job in each.run.jobs),
        earlier_jobs=tuple(job for each in runs for job in each.run.earlier_jobs),
    )
    new, asked = plan.download_logs(together, jobs, runs[0].parse), {job.id for job in jobs}
    updated = []
    for each in runs:
        ids = {job.id for job in (*each.run.jobs, *each.run.earlier_jobs)}
        read = {job: log for job, log in new.read.items() if job in ids}
        missing = {job: why for job, why in new.missing.items() if job in ids}
        own = Fetched(read, missing, notices=new.notices if missing else ())
        updated.append(with_logs(each, own, tuple(job for job in each.pending if job.id not in asked)))
    return updated


def with_logs(fetched: FetchedRun, new: Fetched[Log], pending: tuple[Job, ...]) -> FetchedRun:
    logs = {**fetched.logs, **new.read, **{job: Log(why) for job, why in new.missing.items()}}
    return replace(fetched, run=fetched.run.with_notices(*new.notices), logs=logs, pending=pending)


def _with_artifacts(head: FetchedRun, plan: "Plan") -> FetchedRun:
    logs, notices = plan.read_artifacts(head.run)
    files = (File(path, log) for path, log in logs.items())
    return replace(head, run=head.run.with_notices(*notices), files=(*head.files, *files))


def log_parser(options: Options) -> Consume[Log]:
    return partial(read_job_log, options.error_patterns)
