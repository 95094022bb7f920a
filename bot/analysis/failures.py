"""Turns a root cause into what the reader gets: a title, links and commands."""

from collections.abc import Sequence
from math import inf
from urllib.parse import quote

from msgspec.structs import replace

from bot.analysis.causes import family
from bot.analysis.causes.folding import RootCause, gravity
from bot.analysis.causes.paths import is_in_repository, same_file
from bot.analysis.occurrences import Occurrence, failed_steps
from bot.analysis.reproduce import reproduce_command
from bot.model.diagnosis import Failure, Novelty
from bot.model.log import Cause, Finding
from bot.model.run import Job, PullRequest, Run, Status
from bot.text import count, shorten

_LONGEST_TITLE = 160
_VERBS = {"timeout": "times out", "exception": "crashes", "subprocess": "crashes"}
_NOUNS = {
    Cause.COMPILE: "Compile error",
    Cause.LINK: "Link error",
    Cause.CONFIGURE: "Configuration error",
    Cause.TEST: "Test failure",
    Cause.TIMEOUT: "Timeout",
    Cause.INFRA: "Infrastructure failure",
}


def describe(cause: RootCause, run: Run, pull: PullRequest | None = None) -> Failure:
    """All that needs no look at the other jobs."""
    ordered = sorted(cause.occurrences, key=_quickest_first)
    quickest = ordered[0]
    finding = quickest.finding
    findings = [o.finding for error in (cause, *cause.folded) for o in error.occurrences]
    tests = tuple(dict.fromkeys(filter(None, (finding.test for finding in findings))))
    # One job's log may show where the repository starts while another's does not.
    paths = dict.fromkeys(occurrence.finding.file for occurrence in ordered)
    file = next((path for path in paths if path and is_in_repository(path)), None)
    file = file or _among_changed(finding.file, pull)
    if file and file != finding.file:
        finding = replace(finding, file=file)
    base = next((o.base for o in ordered if o.base), None) if cause.novelty is Novelty.ON_BASE else None
    return Failure(
        title=shorten(_title(finding, quickest, tests, findings), _LONGEST_TITLE),
        finding=finding,
        jobs=tuple(dict.fromkeys(occurrence.result.job.id for occurrence in ordered)),
        novelty=cause.novelty,
        tests=tests,
        blocking=cause.blocking,
        source_url=_source_url(run, file, finding.line),
        job_url=_step_url(quickest.result.job),
        base_job_url=_step_url(base.job) if base else None,
        touched=file in pull.changed_files if file and pull and pull.changed_files is not None else None,
        reproduce=None if finding.cause is Cause.INFRA else reproduce_command(finding),
        more_errors=len(cause.folded),
    )


def _among_changed(path: str | None, pull: PullRequest | None) -> str | None:
    """Where the log does not tell where the checkout is, a changed file can."""
    changed = pull.changed_files if pull and path else None
    return max((file for file in changed or () if same_file(file, path)), key=len, default=None)


def _quickest_first(occurrence: Occurrence) -> tuple[float, int]:
    """Within one job, a new case of a test comes before an old one."""
    seconds = occurrence.result.job.seconds
    return inf if seconds is None else seconds, gravity(occurrence.novelty)


def _title(
    finding: Finding, occurrence: Occurrence, tests: Sequence[str], findings: Sequence[Finding]
) -> str:
    if finding.cause is Cause.TEST and tests:
        if len(tests) == 1:
            inner = finding.case and finding.case not in tests[0] and len({f.case for f in findings}) == 1
            return f"Test {tests[0]} {_verb(finding)}" + (f" in {finding.case}" if inner else "")
        first = family(finding)[:1]
        if first and all(family(other)[:1] == first for other in findings):
            return f"{count(len(tests), 'case')} of {first[0]} fail"
        return f"{count(len(tests), 'test')} fail, such as {finding.test or tests[0]}"
    noun = _NOUNS.get(finding.cause, "Error")
    if finding.cause is Cause.TIMEOUT and finding.test:
        return f"{noun} while {finding.test} was running"
    if finding.file and finding.cause not in (Cause.LINK, Cause.INFRA):
        return f"{noun} in {finding.file}" + (f":{finding.line}" if finding.line else "")
    if finding.generic and finding.cause is Cause.OTHER:
        steps = failed_steps(occurrence.result)
        return "Unrecognised failure in " + (f"step “{steps[0]}”" if steps else occurrence.result.job.name)
    return f"{noun}: {finding.message}"


def _verb(finding: Finding) -> str:
    status = finding.message.lower() if finding.generic else ""
    return next((verb for opening, verb in _VERBS.items() if status.startswith(opening)), "fails")


def _source_url(run: Run, file: str | None, line: int | None) -> str | None:
    if not (file and run.repository_url and run.head_sha):
        return None
    return f"{run.repository_url}/blob/{quote(run.head_sha)}/{quote(file)}" + (f"#L{line}" if line else "")


def _step_url(job: Job) -> str | None:
    step = next((step for step in job.steps if step.status is Status.FAILED), None)
    return f"{job.url}#step:{step.number}:1" if job.url and step else job.url
