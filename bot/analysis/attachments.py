"""Gives the results in `files` and `artifacts` to the jobs that wrote them, where that is beyond doubt."""

import re
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from bot.analysis.counting import plain_name
from bot.analysis.jobs import explain
from bot.logs.targets import merge_targets
from bot.model.log import Cause, Finding, Log, LogState, Outcome
from bot.model.result import RunResult
from bot.model.run import Job, Status

_WORD = re.compile(r"[a-z]+|\d+(?:\.\d+)*")


def without_unrecognised_text(log: Log) -> Log:
    """The runner has not masked secrets in a file, so only recognised errors may be quoted from it."""
    findings = tuple(
        replace(finding, message=finding.message.partition(": ")[0], excerpt="")
        if finding.generic
        else finding
        for finding in log.findings
        if not (finding.generic and finding.cause is Cause.OTHER)
    )
    return replace(log, findings=findings, tail="")


class Authors:
    """Finds the job that wrote a file."""

    def __init__(self, jobs: Sequence[Job]) -> None:
        self._jobs = [job for job in jobs if job.started]
        self._words = [(job, _words(job.name)) for job in self._jobs]

    def of(self, path: str, log: Log) -> Job | None:
        """The job whose whole name is in the path, else the only one that could have."""
        words = _words(path)
        named = [(len(own), job) for job, own in self._words if own and own <= words]
        longest = max((size for size, _ in named), default=0)
        candidates = [job for size, job in named if size == longest and size > 1] or self._jobs
        if len(candidates) > 1 and any(Outcome.FAILED in run.outcomes for run in log.test_runs):
            candidates = [job for job in candidates if job.status is Status.FAILED]
        return candidates[0] if len(candidates) == 1 else None


def joined(log: Log, files: Sequence[Log]) -> Log:
    """A job's log together with its files."""
    parts = [log, *files]
    explained = _explained_tests(parts)
    kept = [f for f in log.findings if not (f.generic and f.test and plain_name(f.test) in explained)]
    told = {plain_name(f.test) for f in kept if f.test}
    kept += untold([finding for file in files for finding in file.findings], told)
    kept = [f for f in kept if f.cause is not Cause.OTHER or not f.generic] or kept
    # Files cannot show that nothing else went wrong in a job whose log is unread.
    partial = log.state is LogState.UNREAD or any(file.state is LogState.PARTIAL for file in files)
    return replace(
        log,
        state=LogState.PARTIAL if partial else log.state,
        test_runs=tuple(run for part in parts for run in part.test_runs),
        findings=tuple(dict.fromkeys(kept)),
        findings_cut=any(part.findings_cut for part in parts),
        targets=merge_targets([target for part in parts for target in part.targets]),
        selection=next((part.selection for part in parts if part.selection), None),
        toolchain={axis: value for part in reversed(parts) for axis, value in part.toolchain.items()},
        cache=next((part.cache for part in parts if part.cache), None),
        notices=tuple(notice for part in parts for notice in part.notices),
    )


def untold(findings: Sequence[Finding], told_tests: set[str]) -> list[Finding]:
    return [finding for finding in findings if not (finding.test and plain_name(finding.test) in told_tests)]


def attach(
    jobs: Sequence[Job], logs: Mapping[int, Log], files: Mapping[str, Log], owners: Mapping[str, Job]
) -> tuple[dict[int, Log], dict[str, Log]]:
    """The jobs' logs with their files joined in, and the files that belong to no one job."""
    if not files:
        return dict(logs), {}
    authors = Authors(jobs)
    by_job: dict[int, list[Log]] = {}
    loose = {}
    for path, file in files.items():
        file = without_unrecognised_text(file)
        if author := owners.get(path) or authors.of(path, file):
            by_job.setdefault(author.id, []).append(file)
        else:
            loose[path] = file
    logs = {**logs, **{id: joined(logs.get(id, Log(LogState.UNREAD)), own) for id, own in by_job.items()}}
    told = _explained_tests(logs.values())
    return logs, {
        path: replace(file, findings=tuple(untold(file.findings, told))) for path, file in loose.items()
    }


def with_files(result: RunResult, loose: Mapping[str, Log]) -> RunResult:
    """A file fails nothing by itself: in a run with no failed job, its failures are a green job's."""
    red = any(job.status is Status.FAILED and not job.allowed_to_fail for job in result.run.jobs)
    files = []
    for number, (path, log) in enumerate(loose.items(), 1):
        status = Status.FAILED if red and log.findings else Status.PASSED
        files.append(explain(Job(-number, path, status), log, path, {}))
    return replace(result, files=tuple(files))


def _explained_tests(logs: Iterable[Log]) -> set[str]:
    return {plain_name(f.test) for log in logs for f in log.findings if f.test and not f.generic}


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
