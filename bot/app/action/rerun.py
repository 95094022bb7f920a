"""`rerun: auto`: re-runs failed jobs once, where the change is not to blame. A pass is then the proof."""

from collections.abc import Sequence

from bot.github.errors import GitHubError
from bot.github.pulls import get_pull
from bot.github.runs import GitHubRun, is_newest
from bot.github.writer import Writer
from bot.model.report import Report, Verdict
from bot.model.run import Job, PullRequest, Status
from bot.text import count

MAX_JOBS = 10

_UNFINISHED = "GitHub re-runs only finished runs, so `rerun: auto` needs a workflow with `on: workflow_run`."


def rerun_failed_jobs(runs: Sequence[GitHubRun], report: Report) -> list[str]:
    """Returns notices on what was re-run, or on why nothing was."""
    if not _only_chance_failed(report):
        return []
    blocking = {job for failure in report.diagnosis.failures if failure.blocking for job in failure.jobs}
    failed = [live for live in runs if any(job.id in blocking for job in live.run.jobs)]
    if any(live.from_inside for live in runs):
        return [f"No job was re-run. {_UNFINISHED}"]
    if sum(len(_unsuccessful(live)) for live in failed) > MAX_JOBS:
        return [f"No job was re-run, since more than {MAX_JOBS} failed or were cancelled."]
    return [_rerun(live, report.pull_request) for live in failed]


def _only_chance_failed(report: Report) -> bool:
    """Whether each failed job is explained, and only by infrastructure or known flakes."""
    blocking = [failure for failure in report.diagnosis.failures if failure.blocking]
    explained = {*report.diagnosis.consequences, *(job for failure in blocking for job in failure.jobs)}
    failed = (r.job for r in report.jobs if r.job.status is Status.FAILED and not r.job.allowed_to_fail)
    return (
        report.verdict is Verdict.FAILED
        and not any(outcome.run.unlisted_jobs for outcome in report.runs)
        and all(job.id in explained for job in failed)
        and all(failure.may_be_chance for failure in blocking)
    )


def _unsuccessful(live: GitHubRun) -> list[Job]:
    """The jobs that GitHub would re-run, those outside the report's scope included."""
    return [job for job in live.run.jobs if job.status in (Status.FAILED, Status.CANCELLED)]


def _rerun(live: GitHubRun, pull: PullRequest | None) -> str:
    writer = Writer(live.api, live.repository)
    try:
        if reason := _obstacle(live, pull):
            return f"No job was re-run, since {reason}."
        # It gets one try, since a request that seems to have failed may have started the jobs.
        accepted = writer.once(
            lambda repository: repository.get_workflow_run(live.payload.id).rerun_failed_jobs(),
            "re-running the failed jobs",
            "actions: write",
        )
    except GitHubError as error:
        return f"The re-run was not confirmed. {error}"
    if not accepted:
        return "GitHub refused to re-run the failed jobs. The token needs the permission `actions: write`."
    jobs = count(len(_unsuccessful(live)), "job")
    return f"Re-running {jobs} once, since every cause is infrastructure or a known flake."


def _obstacle(live: GitHubRun, pull: PullRequest | None) -> str | None:
    """A re-run of a superseded commit could cancel the newer run through a `concurrency` group."""
    run = live.run
    if run.attempt > 1:
        return "this run has been re-run before"
    if run.status is not Status.FAILED:
        return "the run is unfinished or was cancelled"
    if run.event == "merge_group":
        return "the merge queue has dropped this commit"
    if pull:
        moved_on = get_pull(live.api, live.repository, pull.number).head_sha != run.head_sha
    else:
        moved_on = (run.event or "").startswith("pull_request")  # It is closed, or cannot be found.
    return "a newer commit, run or attempt has replaced it" if moved_on or not is_newest(live) else None
