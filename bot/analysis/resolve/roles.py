"""What a job is for, and which jobs failed or stopped only because others failed."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime

from msgspec.structs import replace

from bot.model.log import Category
from bot.model.result import JobResult, Role, RunResult
from bot.model.run import Status

_WORD = re.compile(r"[a-z]++")
_GATE_WORD = re.compile(
    r"alls?|ci|completed?|conclusion|done|final|finish(?:ed)?|gate(?:keeper)?|green|mergeable|ok|outcome"
    r"|overall|pass(?:ed|ing)?|required|results?|status|succe(?:eded|ss|ssful)|summary"
)
_FILLER_WORD = re.compile(r"and|are|builds?|checks?|jobs?|matrix|merge|pr|tests?|the|verify|workflow")
_NAMES_WORK = re.compile(r"(?:(?:all|ci) )*(?:builds?|tests?)(?: all| ci)?")  # all-tests, build all
_CHORE_WORD = re.compile(
    r"changes|codeql|codespell|commit|cppcheck|deploy|docs?|documentation|doxygen|format(?:ting)?|license"
    r"|lint(?:er|ing)?|publish|spelling|style|tidy"
)
_RESULT = r"(?:fail|cancel|succe|skip|did not|not pass)"
_REPORTS_OTHER_JOBS = re.compile(
    r"\bneeds\.[\w*-]{1,100}\.result|alls-green"
    rf"|\b(?:upstream|required|dependent|needed|some|one or more) jobs?(?: have| has| were| was)? {_RESULT}",
    re.IGNORECASE,
)
# All that a gate prints: its exit, or the results of jobs, as text or as `toJSON(needs)`.
_GATE_LINE = re.compile(
    rf"\bexit (?:code )?\d|^\W*+(?:\w++\W++){{0,6}}?{_RESULT}\w*+\W*$|^\W*+(?:[\w-]++\": \{{\W*+)?$",
    re.IGNORECASE,
)
_ONLY_EXITS = re.compile(r"(?>(?:(?=.*\bexit (?:code )?\d).*+\n?)+)")
_LONGEST_GATE_SECONDS = 90


def with_roles(run: RunResult) -> RunResult:
    attempts = defaultdict(list)
    for result in run.earlier_jobs:
        attempts[result.job.attempt].append(result)
    consequences = {
        result
        for results in (run.jobs, *attempts.values())
        for result in _consequences(results, run.run.status is Status.CANCELLED)
    }
    jobs, earlier = (
        tuple(replace(r, role=_role(r, r in consequences), is_consequence=r in consequences) for r in results)
        for results in (run.jobs, run.earlier_jobs)
    )
    return RunResult(run.run, jobs, earlier, run.files)


def _role(result: JobResult, is_consequence: bool) -> Role:
    return Role.GATE if is_consequence and result.job.status is Status.FAILED else _stated_role(result)


def _stated_role(result: JobResult) -> Role:
    if "compiler" in result.axes or result.log.test_runs:
        return Role.WORK
    if result.spec and result.spec.is_gate:
        return Role.GATE
    words = _WORD.findall(result.job.name.rpartition(" / ")[2].lower())
    keywords = [word for word in words if not _FILLER_WORD.fullmatch(word)]
    if keywords and all(map(_GATE_WORD.fullmatch, keywords)) and not _NAMES_WORK.fullmatch(" ".join(words)):
        return Role.GATE
    return Role.CHORE if any(map(_CHORE_WORD.fullmatch, keywords)) else Role.WORK


def _consequences(results: Sequence[JobResult], run_was_cancelled: bool) -> list[JobResult]:
    """Failed gates, and the jobs that fail-fast cancelled or `needs` skipped, after another job failed."""
    failed = [result for result in results if result.job.status is Status.FAILED]
    gates = set(filter(_looks_like_gate, failed))
    if not (causes := [result for result in failed if result not in gates]):
        return []
    first_end = min(filter(None, (result.job.completed_at for result in causes)), default=None)
    stopped = (Status.SKIPPED,) if run_was_cancelled else (Status.SKIPPED, Status.CANCELLED)
    later = [
        *(gate for gate in gates if not _is_before(gate.job.started_at or gate.job.completed_at, first_end)),
        *(r for r in results if r.job.status in stopped and not _is_before(r.job.completed_at, first_end)),
    ]
    if not all(cause.spec for cause in causes):
        return later
    reached = _reached_from(causes, later)
    return [result for result in later if result in reached or not result.spec]


def _reached_from(causes: Sequence[JobResult], later: Sequence[JobResult]) -> set[JobResult]:
    """Those of the later jobs that the workflow file ties to a cause, through `fail-fast` and `needs`."""
    specs = {result: result.spec for result in later if result.spec and not result.spec.is_switched_off}
    failed = {
        cause.spec.key: cause.spec for cause in causes if cause.spec and not cause.spec.continue_on_error
    }
    sources, reached = list(failed.values()), set()
    for source in sources:  # It grows, since a skipped job skips those that need it.
        for result, spec in specs.items():
            if result.job.status is Status.CANCELLED:
                is_tied = spec.is_cancelled_by(source)
            else:  # A gate without `needs` asks GitHub for the other jobs' results.
                is_tied = spec.waits_for(source) or (result.job.status is Status.FAILED and not spec.needs)
            if is_tied and result not in reached:
                reached.add(result)
                if failed.setdefault(spec.key, spec) is spec:
                    sources.append(spec)
    return reached


def _looks_like_gate(result: JobResult) -> bool:
    """It did no work, and either reports on other jobs or is named like a gate and says nothing else."""
    if result.log.test_runs or "compiler" in result.axes:
        return False
    if any(finding.category is not Category.OTHER or finding.file for finding in result.findings):
        return False
    if (result.job.seconds or 0) > _LONGEST_GATE_SECONDS and not _ONLY_EXITS.fullmatch(result.log.tail):
        return False
    if result.spec and result.spec.needs and (result.spec.is_gate or not result.spec.runs_after_failure):
        return result.spec.is_gate
    said = [*result.log.tail.splitlines(), *(finding.message for finding in result.findings)]
    if any(map(_REPORTS_OTHER_JOBS.search, said)):
        return True
    commands = {step.name.removeprefix("Run ") for step in result.job.steps}
    return _stated_role(result) is Role.GATE and all(
        _GATE_LINE.search(line) or line in commands for line in said
    )


def _is_before(moment: datetime | None, other: datetime | None) -> bool:
    return moment is not None and other is not None and moment < other
