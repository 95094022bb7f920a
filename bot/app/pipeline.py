"""The stages in order: fetch, parse, analyse. The action and the command share them."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from msgspec import Struct

from bot.analysis.report import build_report
from bot.analysis.resolve import resolve
from bot.app.scope import in_scope, logs_to_read
from bot.app.settings import Options
from bot.logs import read_annotations
from bot.logs.scanner import scan
from bot.model.log import Log
from bot.model.report import Report
from bot.model.result import File, ParsedRun, RunResult
from bot.model.run import Job, PullRequest
from bot.model.source import Source
from bot.sources.pages import Page


class Surroundings(Struct, frozen=True):
    """What a run is reported with, besides its own jobs."""

    base: Source | Page | None = None
    pull: PullRequest | None = None
    files: Mapping[str, Log] = {}
    # The job that wrote those of the files that lie in the workspace.
    owners: Mapping[str, Job] = {}
    notices: Sequence[str] = ()


def make_report(source: Source | Page, look_around: Callable[[], Surroundings], options: Options) -> Report:
    """Requests can run out at any point, so what matters most is fetched first."""
    head = _Reading(source, options)
    head.fetch(thrifty=True)
    around = look_around()
    older = _Reading(around.base, options) if around.base else None
    if older:
        older.fetch(thrifty=True)
    head.fetch(thrifty=False)
    base, notices = None, [*around.notices]
    if older:
        older.fetch(thrifty=False)
        base = older.result()
        notices += [f"On the base: {notice}" for notice in (*base.run.notices, *older.notices)]
    result = head.result(around.files, around.owners)
    return build_report(
        [result], [base] if base else [], around.pull, options.runner_prices, [*head.notices, *notices]
    )


class _Reading:
    def __init__(self, source: Source | Page, options: Options) -> None:
        self._source, self._options = source, options
        self._run = in_scope(source.run, options.exclude_jobs, options.allow_failure)
        self._logs: dict[int, Log] = {}
        self.notices: list[str] = []

    def fetch(self, thrifty: bool) -> None:
        if isinstance(self._source, Page):
            self._logs = self._source.logs
        elif jobs := [job for job in logs_to_read(self._run, self._options.logs) if job.id not in self._logs]:
            fetched = self._source.read_logs(jobs, _scan, thrifty)
            self._logs |= fetched.read | {job_id: Log(state) for job_id, state in fetched.missing.items()}
            self.notices += fetched.notices

    def result(self, files: Mapping[str, Log] = {}, owners: Mapping[str, Job] = {}) -> RunResult:
        run = self._run
        found = (File(path, log, owners[path].id if path in owners else None) for path, log in files.items())
        annotated = {
            j.id: read_annotations(j.annotations) for j in (*run.jobs, *run.earlier_jobs) if j.annotations
        }
        return resolve(ParsedRun(run, self._logs, tuple(found), annotated), self._options.name_patterns)


def _scan(_: Job, chunks: Iterator[bytes]) -> Log:
    return scan(chunks)
