"""What a job is there for, as far as its name tells: which jobs are gates, and which are alike."""

import re
from collections.abc import Sequence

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
_CHORE_WORD = re.compile(
    r"changes|codeql|codespell|commit|cppcheck|deploy|docs?|documentation|doxygen|format(?:ting)?|license"
    r"|lint(?:er|ing)?|publish|spelling|style|tidy"
)
_SPEAKS_OF_OTHER_JOBS = re.compile(
    r"\bneeds\.[\w*-]{1,100}\.result|alls-green|\b(?:upstream|required|dependent|needed|some|more) jobs?\b",
    re.IGNORECASE,
)
_ONLY_EXITS = re.compile(r"(?>(?:(?=.*\bexit (?:code )?\d).*+\n?)+)")
_LONGEST_GATE_SECONDS = 90


def role_of(result: JobResult) -> str | None:
    """A gate, a chore such as lint, or the stage that the name gives."""
    if "compiler" not in result.axes and not result.log.test_runs:
        words = _WORD.findall(result.job.name.rpartition(" / ")[2].lower())
        telling = [word for word in words if not _FILLER_WORD.fullmatch(word)]
        if telling and all(map(_GATE_WORD.fullmatch, telling)):
            return GATE
        if any(map(_CHORE_WORD.fullmatch, telling)):
            return CHORE
    return result.axes.get("stage")


def failed_gates(results: Sequence[JobResult]) -> list[JobResult]:
    """Jobs that failed only to say that others did. With no other failure, there are none."""
    failed = [result for result in results if result.job.status is Status.FAILED]
    others = [result for result in failed if not _looks_like_gate(result)]
    suspects = [result for result in failed if _looks_like_gate(result)]
    late = {result.job.id for result in _ended_after(others, suspects)}
    return [gate for gate in suspects if others and (gate.job.id in late or _speaks_of_other_jobs(gate))]


def stopped_by_fail_fast(run: RunResult) -> list[JobResult]:
    failed = [result for result in run.jobs if result.job.status is Status.FAILED]
    cancelled = [result for result in run.jobs if result.job.status is Status.CANCELLED]
    return [] if run.run.status is Status.CANCELLED else _ended_after(failed, cancelled)


def _looks_like_gate(result: JobResult) -> bool:
    """With no error of its own, and worded like one, or named like one and brief or silent."""
    if result.log.test_runs or "compiler" in result.axes:
        return False
    if any(finding.cause is not Cause.OTHER or finding.file for finding in result.findings):
        return False
    if _speaks_of_other_jobs(result):
        return True
    brief = (result.job.seconds or 0) <= _LONGEST_GATE_SECONDS
    vague = all(finding.generic or "job" in finding.message.lower() for finding in result.findings)
    return role_of(result) == GATE and vague and (brief or bool(_ONLY_EXITS.fullmatch(result.log.tail)))


def _speaks_of_other_jobs(result: JobResult) -> bool:
    said = [result.log.tail, *(finding.message for finding in result.findings)]
    return any(map(_SPEAKS_OF_OTHER_JOBS.search, said))


def _ended_after(failures: Sequence[JobResult], candidates: Sequence[JobResult]) -> list[JobResult]:
    if not failures:
        return []
    first = min(filter(None, (result.job.completed_at for result in failures)), default=None)
    return [c for c in candidates if not first or not c.job.completed_at or c.job.completed_at >= first]
