"""What a job is for, and which jobs failed or stopped only because others failed."""

import re
from collections.abc import Sequence
from datetime import datetime

from bot.model.log import Cause
from bot.model.result import JobResult, RunResult
from bot.model.run import Status

GATE = "gate"
CHORE = "chore"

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


def role_of(result: JobResult) -> str | None:
    """A gate, a chore such as lint, or the stage that the name gives."""
    if "compiler" not in result.axes and not result.log.test_runs:
        words = _WORD.findall(result.job.name.rpartition(" / ")[2].lower())
        telling = [word for word in words if not _FILLER_WORD.fullmatch(word)]
        if telling and all(map(_GATE_WORD.fullmatch, telling)) and not _NAMES_WORK.fullmatch(" ".join(words)):
            return GATE
        if any(map(_CHORE_WORD.fullmatch, telling)):
            return CHORE
    return result.axes.get("stage")


def failed_gates(results: Sequence[JobResult]) -> list[JobResult]:
    """Jobs that failed only to say that others did. With no other failure, there are none."""
    failed = [result for result in results if result.job.status is Status.FAILED]
    suspects = [result for result in failed if _looks_like_gate(result)]
    others = [result for result in failed if not _looks_like_gate(result)]
    first = _first_end(others)
    return [
        gate
        for gate in suspects
        if others and not _is_before(gate.job.started_at or gate.job.completed_at, first)
    ]


def stopped_by_fail_fast(run: RunResult) -> list[JobResult]:
    return [] if run.run.status is Status.CANCELLED else ended_after_a_failure(run.jobs, Status.CANCELLED)


def ended_after_a_failure(results: Sequence[JobResult], status: Status) -> list[JobResult]:
    """The jobs with this status that a failure may have stopped."""
    failed = [result for result in results if result.job.status is Status.FAILED]
    first = _first_end(failed)
    return [
        r for r in results if failed and r.job.status is status and not _is_before(r.job.completed_at, first)
    ]


def _looks_like_gate(result: JobResult) -> bool:
    """It did no work, and either reports on other jobs or is named like a gate and says nothing else."""
    if result.log.test_runs or "compiler" in result.axes:
        return False
    if any(finding.cause is not Cause.OTHER or finding.file for finding in result.findings):
        return False
    if (result.job.seconds or 0) > _LONGEST_GATE_SECONDS and not _ONLY_EXITS.fullmatch(result.log.tail):
        return False
    said = [*result.log.tail.splitlines(), *(finding.message for finding in result.findings)]
    if any(map(_REPORTS_OTHER_JOBS.search, said)):
        return True
    commands = {step.name.removeprefix("Run ") for step in result.job.steps}
    return role_of(result) == GATE and all(_GATE_LINE.search(line) or line in commands for line in said)


def _first_end(results: Sequence[JobResult]) -> datetime | None:
    return min(filter(None, (result.job.completed_at for result in results)), default=None)


def _is_before(moment: datetime | None, other: datetime | None) -> bool:
    return moment is not None and other is not None and moment < other
