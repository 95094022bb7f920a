"""The check run: a title, the full report, and one annotation for each cause."""

from collections.abc import Iterator
from itertools import islice

from bot.model.diagnosis import Failure
from bot.model.paths import is_in_repository
from bot.model.report import Annotation, Check, Conclusion, Report, Verdict
from bot.model.run import Status
from bot.render import wording
from bot.render.document import Block, Code, Line, Strong, link, sentence
from bot.render.excerpt import excerpt
from bot.render.full import render_full
from bot.render.markdown import write_markdown
from bot.render.view import Limits, View
from bot.text import count, shorten

MOST_SUMMARY_BYTES = 65_535
MOST_ANNOTATIONS = 50  # What one request takes. A second request could add them twice.
_LONGEST_TITLE = 255
_LONGEST_MESSAGE = 4000
_LAST_LINE = 2**31 - 1
_LIMITS = Limits(items=5, excerpt_lines=12, grid_rows=0, characters=200)


def render_check(report: Report, conclusion: Conclusion) -> Check:
    advice = write_markdown(_advice(View(report, _LIMITS), conclusion), _LIMITS.characters)
    advice += "\n\n" if advice else ""
    located = (annotation for failure in _distinct(report) if (annotation := _annotate(report, failure)))
    return Check(
        conclusion,
        title=shorten(wording.headline(report), _LONGEST_TITLE),
        summary=advice + render_full(report, MOST_SUMMARY_BYTES - len(advice.encode())),
        annotations=tuple(islice(located, MOST_ANNOTATIONS)),
    )


def _distinct(report: Report) -> Iterator[Failure]:
    """An error that blocks one job and was flaky in another is two causes, but needs one annotation."""
    seen = set()
    for failure in report.diagnosis.failures:
        error = failure.finding
        if (key := (error.file, error.line, error.message, error.test)) not in seen:
            seen.add(key)
            yield failure


def _advice(view: View, conclusion: Conclusion) -> list[Block]:
    if conclusion is Conclusion.ACTION_REQUIRED:
        return [sentence(Strong("What to do:"), " ", *_next_step(view))]
    if conclusion is Conclusion.NEUTRAL:
        excuse = sentence("Jobs failed, but ", Code("fail_on"), " keeps them from failing this check.")
        return [excuse, *_untested(view)]
    return []


def _jobs_with(view: View, *statuses: Status) -> list[int]:
    return [result.job.id for result in view.report.jobs if result.job.status in statuses]


def _next_step(view: View) -> Line:
    run = view.report.run
    if blocked := [each.run for each in view.report.runs if each.run.blocked]:
        which = (
            link(blocked[0].workflow or "a run", blocked[0].url) if len(view.report.runs) > 1 else "the run"
        )
        return [which, " could not start. Approve it, or fix the workflow file, and run it again."]
    if any(each.verdict is Verdict.RUNNING for each in view.report.unread_runs):
        return ["wait. This check is posted again when the last workflow has finished."]
    if unfinished := _jobs_with(view, Status.RUNNING):
        return [
            f"{count(len(unfinished), 'job')} had not finished (",
            *view.listed(unfinished, view.job_link),
            "). List every job in the reporting job's ",
            Code("needs"),
            ", or raise ",
            Code("wait_seconds"),
            ", and run the reporting job again.",
        ]
    if run.unlisted_jobs:
        return [f"GitHub did not list {count(run.unlisted_jobs, 'job')}. Run the reporting job again."]
    if any(outcome.failed_outside_its_jobs for outcome in view.report.runs):
        return [
            "the run failed outside its jobs, as when a matrix is empty or a called workflow is invalid. ",
            link("The run's page", run.url),
            " has the error. Fix the workflow, and run it again.",
        ]
    if untested := view.report.diagnosis.untested_jobs:
        return [
            f"every failure is already on {wording.base_name(view.report)} or flaky, but "
            f"{count(len(untested), 'job')} did not run to the end (",
            *view.listed(untested, view.job_link),
            "), so this change is untested there. Fix the failure, or set ",
            Code("fail-fast: false"),
            ", and run again.",
        ]
    return ["the outcome of this run is not known. Run the reporting job again once the run has finished."]


def _untested(view: View) -> list[Block]:
    """Failed jobs are among them: one that fails for an old reason proves nothing about this change."""
    jobs = _jobs_with(view, Status.FAILED, Status.CANCELLED, Status.SKIPPED)
    opening = f" {count(len(jobs), 'job')} did not run to a pass, so this change is unproven there: "
    return [sentence(Strong("Untested:"), opening, *view.listed(jobs, view.job_link), ".")] if jobs else []


def _annotate(report: Report, failure: Failure) -> Annotation | None:
    path, line = failure.finding.file, failure.finding.line
    if not path or not is_in_repository(path):
        return None
    where = count(len(failure.jobs), "job")
    if failure.condition:
        where += f", {wording.where(failure.condition)} {failure.condition.text}"
    paragraphs = [
        excerpt(failure.finding, _LIMITS.excerpt_lines),
        f"Fails in {where}. {wording.novelty_label(report, failure)}.",
        failure.fix and f"Fix: {failure.fix}",
        failure.reproduce and f"Reproduce: {failure.reproduce}",
    ]
    return Annotation(
        path,
        line if line and 1 <= line <= _LAST_LINE else 1,
        level="failure" if wording.is_urgent(failure) else "warning",
        title=shorten(str(failure.title), _LONGEST_TITLE),
        message=shorten("\n\n".join(filter(None, paragraphs)), _LONGEST_MESSAGE),
    )
