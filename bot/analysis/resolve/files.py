"""Joins the files from `files` and `artifacts` to the jobs that wrote them, where that is beyond doubt."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from msgspec.structs import replace

from bot.analysis.resolve.results import plain_name, without_repeats
from bot.model.log import Category, Finding, Log, LogState, Outcome
from bot.model.result import File
from bot.model.run import Job, Status
from bot.model.targets import merge_targets

_WORD = re.compile(r"[a-z]+|\d+(?:\.\d+)*")


def attach_files(
    jobs: Sequence[Job], logs: Mapping[int, Log], files: Sequence[File]
) -> tuple[Mapping[int, Log], dict[str, Log]]:
    """The jobs' logs with their files joined in, and by path the files that belong to no one job."""
    if not files:
        return logs, {}
    started = [(job, _words(job.name)) for job in jobs if job.started]
    by_job: dict[int, list[Log]] = defaultdict(list)
    loose = {}
    for file in files:
        log = _without_unrecognised_text(file.log)
        if author := file.job or _author(file, started):
            by_job[author].append(log)
        else:
            loose[file.path] = log
    logs = {**logs, **{job: _joined(logs.get(job, Log(LogState.UNREAD)), own) for job, own in by_job.items()}}
    explained = _explained_tests(logs.values())
    return logs, {
        path: replace(log, findings=_except(explained, log.findings)) for path, log in loose.items()
    }


def _without_unrecognised_text(log: Log) -> Log:
    """The runner has not masked secrets in a file, so only recognised errors may be quoted from it."""
    findings = tuple(
        replace(finding, message=finding.message.partition(": ")[0], excerpt="")
        if finding.generic
        else finding
        for finding in log.findings
        if not (finding.generic and finding.category is Category.OTHER)
    )
    return replace(log, findings=findings, tail="")


def _author(file: File, jobs: Sequence[tuple[Job, set[str]]]) -> int | None:
    """The job whose whole name is in the path, else the only one that could have written the file."""
    words = _words(file.path)
    named = [(len(own), job) for job, own in jobs if own and own <= words]
    longest = max((size for size, _ in named), default=0)
    candidates = [job for size, job in named if size == longest and size > 1] or [job for job, _ in jobs]
    if len(candidates) > 1 and any(Outcome.FAILED in run.outcomes for run in file.log.test_runs):
        candidates = [job for job in candidates if job.status is Status.FAILED]
    return candidates[0].id if len(candidates) == 1 else None


def _joined(log: Log, files: Sequence[Log]) -> Log:
    parts = without_repeats([log], files)
    explained = _explained_tests(parts)
    kept = [f for f in log.findings if not (f.generic and f.test and plain_name(f.test) in explained)]
    covered = {plain_name(name) for f in kept for name in (f.test, f.case) if name}
    if reported := [finding for file in files for finding in file.findings]:
        # A report can list an expected failure like a real one, while the console shows that it passed.
        passed = _tests_with(Outcome.PASSED, [log]) - _tests_with(Outcome.FAILED, parts)
        kept += _except(covered | passed, reported)
    kept = [f for f in kept if f.category is not Category.OTHER or not f.generic] or kept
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
        cut=any(part.cut for part in parts),
        notices=tuple(notice for part in parts for notice in part.notices),
    )


def _except(tests: set[str], findings: Iterable[Finding]) -> tuple[Finding, ...]:
    def is_told(finding: Finding) -> bool:
        names = (finding.test, finding.framework.test_of_entry(finding.test)) if finding.test else ()
        return not tests.isdisjoint(map(plain_name, names))

    return tuple(finding for finding in findings if not is_told(finding))


def _tests_with(outcome: Outcome, logs: Iterable[Log]) -> set[str]:
    return {plain_name(name) for log in logs for run in log.test_runs for name in run.names_with(outcome)}


def _explained_tests(logs: Iterable[Log]) -> set[str]:
    specific = (finding for log in logs for finding in log.findings if not finding.generic)
    return {plain_name(name) for finding in specific for name in (finding.test, finding.case) if name}


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))
