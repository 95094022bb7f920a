"""What the step leaves with the runner: the job summary, outputs, report files and lines in its log."""

from pathlib import Path

from msgspec import Struct

from bot.app.formats import write_report_files
from bot.app.settings import Inputs, Workflow
from bot.errors import UserError
from bot.model.diagnosis import Novelty
from bot.model.report import Check, Conclusion, Report, Topic
from bot.model.run import Status
from bot.render.commands import annotation_command, notice_command
from bot.render.full import render_full
from bot.text import clean_line

MAX_SUMMARY_BYTES = 1024 * 1024
_MAX_COMMANDS = 10  # The runner shows no more of one level.


class Posted(Struct):
    comment_url: str | None = None
    check_url: str | None = None
    # Our own job's status and annotations stand in for this check.
    unposted_check: Check | None = None
    notices: list[str] = []
    tip: str | None = None  # For the job summary alone.

    @property
    def fails_our_job(self) -> bool:
        check = self.unposted_check
        return check is not None and check.conclusion not in (Conclusion.SUCCESS, Conclusion.NEUTRAL)


def deliver(report: Report, inputs: Inputs, workflow: Workflow, posted: Posted | None = None) -> None:
    posted = posted or Posted()
    _print_log(report, posted)
    if workflow.output:
        lines = (f"{name}={clean_line(str(value))}\n" for name, value in _outputs(report, posted).items())
        _append(workflow.output, "".join(lines), "GITHUB_OUTPUT")
    if workflow.step_summary:
        with_tip = report.with_notices(Topic.ADVICE, [posted.tip]) if posted.tip else report
        _append(workflow.step_summary, render_full(with_tip, MAX_SUMMARY_BYTES), "GITHUB_STEP_SUMMARY")
    if inputs.report_dir:
        write_report_files(report, workflow.workspace, inputs.report_dir)
    if not (workflow.step_summary or inputs.report_dir or posted.check_url or posted.comment_url):
        raise UserError("The report reached nobody: nothing was posted, and GITHUB_STEP_SUMMARY is not set.")


def _outputs(report: Report, posted: Posted) -> dict[str, object]:
    failures, tests = report.diagnosis.failures, report.tests
    return {
        "verdict": report.verdict,
        "failed_jobs": report.job_counts[Status.FAILED],
        "new_failures": sum(failure.blocking and failure.novelty is Novelty.NEW for failure in failures),
        "tests_passed": tests.passed if tests else "",
        "tests_failed": tests.failed if tests else "",
        "tests_skipped": tests.skipped if tests else "",
        "comment_url": posted.comment_url or "",
        "check_url": posted.check_url or "",
    }


def _print_log(report: Report, posted: Posted) -> None:
    """The runner reads commands here, so other people's text appears only escaped inside ours."""
    print(f"Verdict: {report.verdict}")
    for notice in report.notices[:_MAX_COMMANDS]:
        print(notice_command("warning" if notice.topic is Topic.POSTING else "notice", notice.text))
    if check := posted.unposted_check:
        for annotation in check.annotations[:_MAX_COMMANDS]:
            print(annotation_command(annotation))
        if posted.fails_our_job:
            print(notice_command("error", f"{check.title}. This job stands in for the check."))


def _append(path: Path, text: str, name: str) -> None:
    try:
        with path.open("a", encoding="utf-8") as file:
            file.write(text)
    except OSError as error:
        raise UserError(f"Cannot write to the file in {name}: {error.strerror}.") from None
