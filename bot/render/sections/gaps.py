"""What was not tested. Gaps that the base has too shrink to one quiet line."""

from bot.model.diagnosis import SkippedSuite
from bot.model.log import LogState
from bot.model.result import JobResult
from bot.model.run import Status
from bot.render import wording
from bot.render.document import Block, Code, Line, Span, bullets, join
from bot.render.view import View
from bot.text import count


def in_short(view: View) -> list[Line]:
    return _lines(view, most_names=min(2, view.limits.items))


def _lines(view: View, most_names: int) -> list[Line]:
    gaps = view.report.diagnosis.gaps
    lines: list[Line] = []
    if cancelled := view.with_status(view.report.diagnosis.consequences, Status.CANCELLED):
        lines.append([f"{count(len(cancelled), 'job')} untested: cancelled when another job failed"])
    if suites := [suite for suite in gaps.skipped_suites if not suite.on_base]:
        shown = suites[:most_names]
        named = join(([Code(suite.name), f" ({suite.tests:,} skipped)"] for suite in shown), ", ")
        more = f" and {len(suites) - len(shown):,} more" if len(suites) > len(shown) else ""
        lines.append([f"{count(len(suites), 'suite')} ran no test: ", *named, more])
    for tests, what in ((gaps.newly_skipped_tests, "newly skipped"), (gaps.gone_tests, "gone")):
        if tests:
            opening = f"{count(len(tests), 'test')} {what} since {wording.base_name(view.report)}: "
            lines.append([opening, *view.names(tests, most_names)])
    if tests := gaps.empty_tests:
        lines.append(
            [f"{count(len(tests), 'test')} passed and ran no case: ", *view.names(tests, most_names)]
        )
    old_suites = len(gaps.skipped_suites) - len(suites)
    on_base = [f"{count(old_suites, 'suite')} ran no test"] if old_suites else []
    unstarted = sorted(set(gaps.never_started_jobs) - set(cancelled))
    for jobs, what in ((gaps.empty_jobs, "passed with no tests"), (unstarted, "never started")):
        if new := [job for job in jobs if job not in gaps.jobs_also_on_base]:
            lines.append([f"{count(len(new), 'job')} {what}: ", *view.listed(new, view.job_link, most=1)])
        if len(new) < len(jobs):
            on_base.append(f"{count(len(jobs) - len(new), 'job')} {what}")
    quiet: list[Line] = (
        [[f"As on {wording.base_name(view.report)}, {', '.join(on_base)}."]] if on_base else []
    )
    return [["⚠️ ", *line] for line in lines] + quiet


def in_full(view: View) -> list[Block]:
    def suite_row(suite: SkippedSuite) -> list[Span]:
        return [Code(suite.name), f"{suite.tests:,}"]

    gaps, named = view.report.diagnosis.gaps, 3
    lines = _lines(view, named)
    if gaps.unread_jobs:
        lines.append([f"⚠️ {count(len(gaps.unread_jobs), 'log')} not read whole; their tests are unknown."])
    blocks = bullets(lines)
    if len(gaps.skipped_suites) > named or any(suite.on_base for suite in gaps.skipped_suites):
        blocks += view.table(
            ["Suite that ran no test", "Skipped"], gaps.skipped_suites, suite_row, 1, "suite"
        )
    for title, tests in (
        ("Newly skipped test", gaps.newly_skipped_tests),
        ("Test gone", gaps.gone_tests),
        ("Passed and ran no case", gaps.empty_tests),
    ):
        if len(tests) > named:
            blocks += view.table([title], tests, lambda test: [Code(test)], noun="test")
    if len(gaps.empty_jobs) > 1 or gaps.jobs_also_on_base.intersection(gaps.empty_jobs):
        blocks += view.job_table(["Passed with no tests"], gaps.empty_jobs)
    if len(gaps.never_started_jobs) > 1 or gaps.jobs_also_on_base.intersection(gaps.never_started_jobs):
        # Siblings that never started often share one name.
        by_name = {view.job(job).job.name: job for job in gaps.never_started_jobs}
        blocks += view.job_table(["Never started"], list(by_name.values()), noun="job name")
    # Passing jobs' logs are often left unread on purpose, so only the others are named.
    missed = [job for job in gaps.unread_jobs if _is_worth_naming(view.job(job))]
    return blocks + view.job_table(["Not read whole", "Log"], missed, lambda result: [result.log.state])


def _is_worth_naming(result: JobResult) -> bool:
    return result.log.state is not LogState.UNREAD or result.job.status is Status.FAILED
