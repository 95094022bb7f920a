"""Posts the check run: already completed, with its annotations, in one request."""

from contextlib import suppress
from posixpath import basename
from typing import Any

from github.Repository import Repository
from msgspec import Struct

from bot.github.api import PAGE_SIZE, Api
from bot.github.errors import GitHubError
from bot.github.payloads import RunsPage
from bot.github.stamp import Stamp, Superseded, read_stamp
from bot.github.writer import Writer
from bot.model.report import Annotation, Check
from bot.model.run import Run
from bot.text import clean_line, shorten

# More would take further requests, which append, and so cannot be repeated safely.
MAX_ANNOTATIONS = 50
_GATING_EVENTS = ("pull_request", "pull_request_target", "merge_group")


class _CheckRun(Struct, frozen=True):
    id: int
    html_url: str | None = None
    external_id: str | None = None


class _CheckRuns(Struct, frozen=True):
    check_runs: list[_CheckRun]


def default_check_name(api: Api, repository: str, run: Run, workflow: str | None) -> str:
    """Only the newest check of a name counts, so no other workflow or event may have this one's."""
    parts = [shorten(clean_line(workflow or run.workflow or "workflow"), 100)]
    with suppress(GitHubError):
        params: dict[str, str | int] = {"head_sha": run.head_sha or "", "per_page": PAGE_SIZE}
        runs = api.get(f"/repos/{repository}/actions/runs", RunsPage, params, essential=True).workflow_runs
        namesakes = [other.workflow_id or 0 for other in runs if other.name == run.workflow]
        if run.workflow_id and min(namesakes, default=run.workflow_id) < run.workflow_id:
            parts.append(basename(run.workflow_path or str(run.workflow_id)))
    if run.event and run.event not in _GATING_EVENTS:
        parts.append(run.event)
    return f"CI verdict ({', '.join(parts)})"


def post_check(writer: Writer, name: str, commit: str, stamp: Stamp, check: Check) -> str | None:
    """The check's address."""

    def ours() -> dict[int, tuple[Stamp, _CheckRun]]:
        path = f"/repos/{writer.repository}/commits/{commit}/check-runs"
        params: dict[str, str | int] = {"check_name": name, "filter": "all", "per_page": PAGE_SIZE}
        listed = writer.api.get(path, _CheckRuns, params, essential=True).check_runs
        stamped = ((read_stamp(run.external_id or ""), run) for run in listed)
        return {run.id: (theirs, run) for theirs, run in stamped if theirs and theirs.key == stamp.key}

    def create(repository: Repository) -> _CheckRun:
        annotations = [_annotation(annotation) for annotation in check.annotations[:MAX_ANNOTATIONS]]
        output: dict[str, Any] = {"title": check.title, "summary": check.summary, "annotations": annotations}
        made = repository.create_check_run(
            name,
            commit,
            external_id=str(stamp),
            status="completed",
            conclusion=check.conclusion.value,
            output=output,
        )
        return _CheckRun(made.id, made.html_url)

    def find() -> _CheckRun | None:
        return next(
            (run for theirs, run in ours().values() if theirs == stamp and run.id not in before), None
        )

    before = {}
    with suppress(GitHubError):  # Better a check that may be out of date than none.
        before = ours()
    if any(theirs.is_newer_than(stamp) for theirs, _ in before.values()):
        raise Superseded
    return writer.create(create, find, "posting the check", "checks: write").html_url


def _annotation(annotation: Annotation) -> dict[str, str | int]:
    return {
        "path": annotation.path,
        "start_line": annotation.line,
        "end_line": annotation.line,
        "annotation_level": annotation.level,
        "title": annotation.title,
        "message": annotation.message,
    }
