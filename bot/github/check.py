"""Posts the check run: already completed, with its annotations, in one request."""

from contextlib import suppress
from posixpath import basename
from typing import Any

from github.Repository import Repository
from msgspec import Struct
from msgspec.structs import replace

from bot.github.api import PAGE_SIZE
from bot.github.errors import GitHubError
from bot.github.payloads import RunsPage
from bot.github.stamp import Stamp, Superseded, read_stamp
from bot.github.writer import Writer, made_id
from bot.model.report import Annotation, Check
from bot.model.run import Run
from bot.text import clean_line, shorten

_REQUESTS_TO_POST = 3  # The check, the list of comments, and the comment.
_GATING_EVENTS = ("pull_request", "pull_request_target", "merge_group")


class _Output(Struct, frozen=True):
    title: str | None = None


class _CheckRun(Struct, frozen=True):
    id: int
    name: str | None = None
    conclusion: str | None = None
    html_url: str | None = None
    external_id: str | None = None
    output: _Output = _Output()

    @property
    def stamp(self) -> Stamp | None:
        return read_stamp(self.external_id or "")


class _CheckRuns(Struct, frozen=True):
    check_runs: list[_CheckRun]


class Checks:
    """One commit's check runs. Only the newest of a name counts, so no two workflows may share a name."""

    def __init__(self, writer: Writer, commit: str, stamp: Stamp) -> None:
        self._writer, self._commit, self._stamp = writer, commit, stamp
        self._before: dict[str, list[_CheckRun]] = {}

    def workflow_label(self, run: Run, workflow: str | None) -> str:
        """Of two workflows with one name, the first to use it on this commit keeps it, else the older."""
        title = shorten(clean_line(workflow or run.workflow or "workflow"), 100)
        event = f", {run.event}" if run.event and run.event not in _GATING_EVENTS else ""
        plain = f"{title}{event}"
        holders = {check.stamp.key for check in self._listed_before(f"CI verdict ({plain})") if check.stamp}
        if holders == {self._stamp.key} or not (holders or self._has_older_namesake(run)):
            return plain
        return f"{title}, {basename(run.workflow_path or str(run.workflow_id))}{event}"

    def newest(self, name: str) -> _CheckRun | None:
        ours = (each for each in self._list(name) if each.stamp and each.stamp.key == self._stamp.key)
        return max(ours, key=lambda each: each.id, default=None)

    def post(self, name: str, check: Check, notices: list[str]) -> str | None:
        """The check's URL. One invalid annotation makes GitHub refuse the whole request."""
        try:
            return self._create(name, check)
        except GitHubError as error:
            if error.status != 422 or not check.annotations:
                raise
            url = self._create(name, replace(check, annotations=()))
            notices.append(f"The check has no annotations. {error}")
            return url

    def _create(self, name: str, check: Check) -> str | None:
        known = {each.id for each in self._unless_superseded(self._listed_before(name))}
        annotations = [_annotation(annotation) for annotation in check.annotations]
        output: dict[str, Any] = {"title": check.title, "summary": check.summary, "annotations": annotations}

        def create(repository: Repository) -> _CheckRun:
            made = repository.create_check_run(
                name,
                self._commit,
                external_id=str(self._stamp),
                status="completed",
                conclusion=check.conclusion.value,
                output=output,
            )
            return _CheckRun(made_id(made), html_url=made.html_url)

        def is_new_one(each: _CheckRun) -> bool:
            alike = each.stamp in (None, self._stamp) and each.conclusion in (None, check.conclusion)
            return alike and each.id not in known

        def find() -> _CheckRun | None:
            return next(filter(is_new_one, self._unless_superseded(self._list(name))), None)

        return self._writer.create(create, find, "posting the check", "checks: write").html_url

    def _list(self, name: str) -> list[_CheckRun]:
        path = f"/repos/{self._writer.repository}/commits/{self._commit}/check-runs"
        params: dict[str, str | int] = {"check_name": name, "filter": "all", "per_page": PAGE_SIZE}
        listed = self._writer.api.get(path, _CheckRuns, params, essential=True).check_runs
        return [check for check in listed if check.name in (None, name)]

    def _listed_before(self, name: str) -> list[_CheckRun]:
        if name not in self._before:
            self._before[name] = []
            with suppress(GitHubError):  # Better a check that may be out of date than none.
                self._before[name] = self._list(name) if self._can_look() else []
        return self._before[name]

    def _unless_superseded(self, checks: list[_CheckRun]) -> list[_CheckRun]:
        stamps = (check.stamp for check in checks)
        if any(each and each.key == self._stamp.key and each.is_newer_than(self._stamp) for each in stamps):
            raise Superseded
        return checks

    def _has_older_namesake(self, run: Run) -> bool:
        path = f"/repos/{self._writer.repository}/actions/runs"
        params: dict[str, str | int] = {"head_sha": self._commit, "per_page": PAGE_SIZE}
        with suppress(GitHubError):
            if run.workflow_id and self._can_look():
                runs = self._writer.api.get(path, RunsPage, params, essential=True).workflow_runs
                alike = (each for each in runs if (each.name, each.head_sha) == (run.workflow, self._commit))
                return any((each.workflow_id or run.workflow_id) < run.workflow_id for each in alike)
        return False

    def _can_look(self) -> bool:
        return self._writer.api.budget.left > _REQUESTS_TO_POST


def _annotation(annotation: Annotation) -> dict[str, str | int]:
    return {
        "path": annotation.path,
        "start_line": annotation.line,
        "end_line": annotation.line,
        "annotation_level": annotation.level,
        "title": annotation.title,
        "message": annotation.message,
    }
