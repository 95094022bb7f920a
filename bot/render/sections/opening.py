"""What every output opens with: the verdict, the tests and the time. Also the notices."""

import re

from bot.model.log import LogState
from bot.model.report import Report, Verdict
from bot.model.run import Status
from bot.render import wording
from bot.render.document import Block, Code, Heading, Line, Paragraph, Strong, bullets, join, link, sentence
from bot.render.view import View
from bot.text import count, shorten

# The same jobs' times vary by up to a third from run to run, so a smaller change says nothing.
_NOTICEABLE_SHARE = 0.35
_NOTICEABLE_SECONDS = 60
_LONG_RUN_SECONDS = 600
_LONGEST_WORKFLOW = 60


def opening(view: View, level: int) -> list[Block]:
    report = view.report
    verdict: Line = [
        wording.joined([f"{wording.ICONS[report.verdict]} {wording.headline(report)}", _undecided(report)])
    ]
    if len(report.runs) < 2 and report.run.workflow:
        verdict += [" · ", shorten(report.run.workflow, _LONGEST_WORKFLOW)]
    if commit := wording.commit(report):
        repository = report.run.repository_url
        verdict += [" · ", link(Code(commit), repository and f"{repository}/commit/{commit}")]
    if report.unread_runs:  # Totals over some of the workflows would pass for the whole.
        return [Heading(level, verdict)]
    lines: list[Line] = [[Strong("Tests"), " ", _tests(report)]]
    if time := _time(view):
        lines.append([Strong("Time"), " ", *time])
    return [Heading(level, verdict), Paragraph(lines)]


def _undecided(report: Report) -> str | None:
    """`1 of 20 jobs failed` alone would suggest that 19 passed."""
    if report.verdict is not Verdict.FAILED or report.unread_runs or not report.job_counts[Status.FAILED]:
        return None
    statuses = (Status.CANCELLED, Status.SKIPPED, Status.RUNNING, Status.UNKNOWN)
    return wording.job_counts({status: report.job_counts[status] for status in statuses})


def _tests(report: Report) -> str:
    logs = [job for job in (*report.jobs, *report.files) if job.log.state is not LogState.NONE]
    read = [job for job in logs if job.log.state is LogState.READ]
    stopped = sum(1 for job in read if job.log.test_runs and job.tests is None)
    limits = wording.joined(
        [
            f"read {len(read):,} of {count(len(logs), 'log')}" if len(read) < len(logs) else None,
            f"not counting {count(stopped, 'job')} whose tests stopped midway" if stopped else None,
        ]
    )
    if report.tests is None:
        return f"unknown: {limits or ('no results found in the logs' if logs else 'no log to read')}"
    return wording.test_counts(report.tests) + _skipped_suites(report) + (f" ({limits})" if limits else "")


def _skipped_suites(report: Report) -> str:
    suites = report.diagnosis.gaps.skipped_suites
    if not suites:
        return ""
    tests = sum(suite.tests for suite in suites)
    # The totals count a test once for each job; the suites count it once.
    if sum(1 for job in (*report.jobs, *report.files) if job.tests and job.tests.skipped) == 1:
        return f", {tests:,} of them in suites that ran nothing"
    return f" · {count(len(suites), 'suite')} ({count(tests, 'test')}) ran nothing"


def _time(view: View) -> Line:
    timing = view.report.timing
    parts: list[Line] = []
    if timing.wall_seconds is not None:
        wall = wording.rough_duration(timing.wall_seconds)
        parts.append([wall, _against_base(view.report), *_bottleneck(view)])
    if timing.job_seconds is not None:
        parts.append([f"{wording.rough_duration(timing.job_seconds)} of runner time"])
    elif timing.test_seconds is not None:
        parts.append([f"{wording.duration(timing.test_seconds)} in tests"])
    if timing.cost.usd and not timing.cost.free:
        bound = "at least" if timing.cost.unpriced_jobs else "about"
        parts.append([f"{bound} {wording.dollars(timing.cost.usd)}"])
    return join(parts)


def _bottleneck(view: View) -> Line:
    """The last job's wait or run, where that took most of a long run and far more than any other job."""
    timing = view.report.timing
    if not timing.last_jobs or not timing.wall_seconds or timing.wall_seconds < _LONG_RUN_SECONDS:
        return []
    last = view.job(timing.last_jobs[0]).job
    if (last.queued_seconds or 0) > timing.wall_seconds / 2:
        return [", mostly waiting for a runner"]
    others = [result.job.seconds or 0 for result in view.report.jobs if result.job is not last]
    if others and (last.seconds or 0) > max(timing.wall_seconds / 2, 1.5 * max(others)):
        return [", mostly in ", view.job_link(last.id)]
    return []


def _against_base(report: Report) -> str:
    wall, base = report.timing.wall_seconds, report.timing.base_wall_seconds
    if wall is None or base is None:
        return ""
    noise = 0 if report.timing.slowdowns else base * _NOTICEABLE_SHARE
    if abs(wall - base) < max(noise, _NOTICEABLE_SECONDS):
        return ""
    change = ("+" if wall > base else "−") + wording.rough_duration(abs(wall - base))
    return f" ({change} against {wording.base_name(report)})"


def provenance(report: Report) -> list[Block]:
    """Which run this is, what became of its jobs, and what it was compared with."""
    run, base = report.run, report.base
    if report.unread_runs:
        return []
    parts: list[Line] = [[Strong("Jobs"), " ", wording.job_counts(report.job_counts) or "none"]]
    if len(report.runs) > 1:
        return [sentence(*join(parts), f", in {len(report.runs):,} workflows")]
    if len(run.jobs) == 1:
        parts = [[Strong("Job"), " ", link(run.jobs[0].name, run.jobs[0].url)]]
    if run.url or run.workflow:
        attempt = f", attempt {run.attempt}" if run.attempt > 1 else ""
        parts.append([link(run.workflow or "The run", run.url), attempt])
    if base:
        at = f" at {base.head_sha[:7]}" if base.head_sha else ""
        parts.append(["compared with ", link(wording.base_name(report) + at, base.url)])
    return [sentence(*join(parts))]


def notices(view: View) -> list[Block]:
    return bullets(_notices(view))


def notice_lines(view: View) -> list[Line]:
    return [["ℹ️ ", *line] for line in _notices(view)]


def _notices(view: View) -> list[Line]:
    every = view.report.notices
    lines: list[Line] = [_with_code(notice.text) for notice in every[: view.limits.items]]
    if len(lines) < len(every):
        lines.append([f"… and {count(len(every) - len(lines), 'more notice')}."])
    return lines


def _with_code(notice: str) -> Line:
    """Notices put the names of settings in backticks."""
    parts = re.split(r"`([^`]{1,200}+)`", notice, maxsplit=8)
    return [Code(part) if index % 2 else part for index, part in enumerate(parts)]
