"""Plain-text phrases that every output shares. They may quote hostile text: writers escape them."""

from collections import Counter
from collections.abc import Iterable
from math import isfinite

from bot.model.diagnosis import Condition, Failure, Novelty
from bot.model.log import CacheUse, Counts, Finding
from bot.model.report import Report, Verdict
from bot.model.run import Status
from bot.text import count, shorten

_NOT_COMPARED = "not compared"
STATUS_WORDS = {status: str(status) for status in Status} | {Status.RUNNING: "unfinished"}
# For a job's status or a run's verdict. Each is two cells wide in any terminal, and has its own shape.
ICONS = {"passed": "✅", "failed": "❌", "cancelled": "🚫", "skipped": "⏩", "running": "⏳", "unknown": "❔"}


def headline(report: Report) -> str:
    """The verdict in one phrase: `46 of 462 jobs failed, from 2 causes: 1 new, 1 already on main`."""
    counts, jobs = report.job_counts, count(len(report.jobs), "job")
    if report.unread_runs:  # Job counts would mislead.
        return _of_workflows(report)
    if counts[Status.FAILED] and report.verdict is Verdict.FAILED:
        if report.run.unlisted_jobs:
            jobs = count(len(report.jobs), "listed job")
        elif len(report.jobs) == 1:
            return "The job failed" + _causes(report)
        return f"{counts[Status.FAILED]:,} of {jobs} failed{_causes(report)}"
    if report.run.blocked:
        return "The run could not start"
    if not report.jobs:
        return "No job ran"
    if report.verdict is Verdict.PASSED:
        return _passed(report)
    if report.verdict is Verdict.UNKNOWN and counts[Status.UNKNOWN] == len(report.jobs):
        return f"Outcome unknown for {jobs}"
    opening = {Verdict.FAILED: "Failed", Verdict.CANCELLED: "Cancelled", Verdict.RUNNING: "Still running"}
    unlisted = f", {report.run.unlisted_jobs:,} more not listed" if report.run.unlisted_jobs else ""
    return f"{opening.get(report.verdict, 'Outcome unknown')}: of {jobs}, {job_counts(counts)}{unlisted}"


def _of_workflows(report: Report) -> str:
    runs = [outcome for outcome in report.runs if outcome.run.status is not Status.SKIPPED]
    verdicts, workflows = Counter(outcome.verdict for outcome in runs), count(len(runs), "workflow")
    some = f"{verdicts[report.verdict]:,} of {workflows}"
    match report.verdict:
        case Verdict.FAILED:
            return f"{some} failed{' so far' if verdicts[Verdict.RUNNING] else ''}{_causes(report)}"
        case Verdict.RUNNING:
            return f"Waiting for {some}"
        case Verdict.PASSED:
            return f"All {workflows} passed" if len(runs) > 2 else f"{workflows} passed"
        case Verdict.CANCELLED:
            return f"{some} cancelled"
    return f"{some} could not start" if report.run.blocked else f"Outcome unknown for {some}"


def _passed(report: Report) -> str:
    counts, passed = report.job_counts, report.job_counts[Status.PASSED]
    if passed == len(report.jobs):
        return {1: "The job passed", 2: "2 jobs passed"}.get(passed, f"All {passed:,} jobs passed")
    words = STATUS_WORDS | {Status.FAILED: "allowed to fail"}
    others = [f"{n:,} {words[s]}" for s, n in counts.items() if n and s is not Status.PASSED]
    return ", ".join([f"{count(passed, 'job')} passed", *others])


def _causes(report: Report) -> str:
    kinds = Counter(_kind(report, failure) for failure in report.diagnosis.failures if failure.blocking)
    total = kinds.total()
    if not total:
        return ""
    phrase = f", from {count(total, 'cause')}"
    if kinds[_NOT_COMPARED] == total:
        return phrase
    if len(kinds) == 1:
        return f"{phrase}: {({1: '', 2: 'both '}).get(total, 'all ')}{next(iter(kinds))}"
    return f"{phrase}: " + ", ".join(f"{number:,} {kind}" for kind, number in kinds.items())


def _kind(report: Report, failure: Failure) -> str:
    if is_unexplained(failure):
        return _NOT_COMPARED
    if failure.novelty is Novelty.UNKNOWN:
        return "known to flake" if failure.is_known_flake else "infrastructure"
    return f"already on {base_name(report)}" if failure.novelty is Novelty.ON_BASE else failure.novelty


def is_unexplained(failure: Failure) -> bool:
    """Nothing tells whether this change, the base, chance or the machine is at fault."""
    is_outside = failure.may_be_chance
    return failure.novelty is Novelty.UNKNOWN and not is_outside


def is_urgent(failure: Failure) -> bool:
    """It fails the run, and may be this change's doing."""
    return failure.blocking and failure.novelty in (Novelty.NEW, Novelty.UNKNOWN)


def base_name(report: Report) -> str:
    """The branch that this run is compared with."""
    branch = report.base.branch if report.base else None
    if not branch and report.pull_request:
        branch = report.pull_request.base_branch
    return shorten(branch, 40) if branch else "the base"


def commit(report: Report) -> str | None:
    sha = report.run.head_sha or (report.pull_request.head_sha if report.pull_request else None)
    return sha[:7] if sha else None


def novelty_label(report: Report, failure: Failure) -> str:
    """`New`, `Already on main`, `Flaky`, or why it is unknown."""
    base = base_name(report)
    if is_unexplained(failure):
        return (
            f"Not comparable with {base}, so it may not be new" if report.base else "No base to compare with"
        )
    if failure.novelty is Novelty.UNKNOWN:
        return "Known flake" if failure.is_known_flake else "Infrastructure failure"
    return f"Already on {base}" if failure.novelty is Novelty.ON_BASE else failure.novelty.capitalize()


def where(condition: Condition) -> str:
    """What comes before a condition's text: `on` gcc 12, `in` every configuration."""
    names_values = any(condition.any_of) or not condition.any_of
    return ("" if condition.exact else "mostly ") + ("on" if names_values else "in")


def duration(seconds: float | None) -> str:
    """`0.369 s`, `48 s`, `41 min 22 s`, `1 h 31 min`, `61 h`."""
    if seconds is None or not isfinite(seconds):
        return "unknown"
    if seconds < 10:
        return f"{round(seconds, 3):g} s"
    minutes, rest = divmod(round(seconds), 60)
    if not minutes:
        return f"{rest} s"
    if minutes < 60:
        return f"{minutes} min {rest} s" if rest else f"{minutes} min"
    hours, minutes = divmod(minutes, 60)
    return f"{hours} h {minutes} min" if minutes else f"{hours:,} h"


def rough_duration(seconds: float) -> str:
    """Past ten minutes, the seconds are noise."""
    return duration(seconds if seconds < 600 else round(seconds / 60, 0) * 60)


def exact_duration(seconds: float) -> str:
    """`5,493 s (1 h 31 min 33 s)`."""
    if not isfinite(seconds):
        return duration(None)
    if seconds < 60:
        return f"{round(seconds, 3):g} s"
    rest = f" {round(seconds) % 60} s" if seconds >= 3600 and round(seconds) % 60 else ""
    return f"{seconds:,.2f}".removesuffix(".00") + f" s ({duration(seconds)}{rest})"


def dollars(usd: float) -> str:
    # Two dollar signs in a line would be maths on GitHub.
    return f"{usd:,.2f} USD"


def place(finding: Finding) -> str | None:
    """`cub/util_type.cuh:212`."""
    return f"{finding.file}:{finding.line}" if finding.file and finding.line else finding.file


def short_duration(seconds: float) -> str:
    """For a cell of the grid: `48s`, `21m`, `1.5h`."""
    if seconds < 59.5:
        return f"{seconds:.0f}s"
    return f"{seconds / 60:.0f}m" if seconds / 60 < 99.5 else f"{seconds / 3600:.1f}h"


def job_counts(counts: dict[Status, int]) -> str:
    """`400 passed, 2 failed`: only the statuses that occur."""
    return ", ".join(f"{counts[s]:,} {STATUS_WORDS[s]}" for s in Status if counts.get(s))


def test_counts(tests: Counts) -> str:
    flaky = f" · {tests.flaky:,} flaky" if tests.flaky else ""
    return f"{tests.passed:,} passed · {tests.failed:,} failed{flaky} · {tests.skipped:,} skipped"


def hit_rate(cache: CacheUse) -> str:
    requests = cache.hits + cache.misses
    return f"{cache.hits / requests:.0%}" if requests else "no"


def joined(phrases: Iterable[str | None]) -> str:
    return " · ".join(filter(None, phrases))
