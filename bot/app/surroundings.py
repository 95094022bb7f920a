"""Gathers what a run is reported with. A part that cannot be had costs a notice, not the report."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from msgspec.structs import replace

from bot.app.pipeline import Surroundings
from bot.app.settings import Options
from bot.errors import UserError
from bot.github.artifacts import download_artifacts
from bot.github.base import find_base_runs
from bot.github.errors import GitHubError
from bot.github.live import LiveRun, open_run
from bot.github.pulls import with_changed_files
from bot.model.log import Log, LogState
from bot.model.run import Job, PullRequest, Status
from bot.model.source import Source
from bot.sources.pages import Page
from bot.sources.workspace import Folders, find_files, read_each

_MAX_BASES_TRIED = 5


class Gatherer:
    def __init__(self, options: Options) -> None:
        self._options = options
        self.base: Source | Page | None = None
        self.pull: PullRequest | None = None
        self.notices: list[str] = []
        self._files: dict[str, Log] = {}
        self._owners: dict[str, Job] = {}

    def gathered(self) -> Surroundings:
        return Surroundings(self.base, self.pull, self._files, self._owners, self.notices)

    @contextmanager
    def optional(self, loss: str) -> Iterator[None]:
        try:
            yield
        except GitHubError as error:
            self.notices.append(f"{loss} {error}")

    def from_workspace(self, folders: Folders, owner: Job | None = None) -> None:
        paths, notices = find_files(folders, self._options.files)
        names = self.from_paths(paths)
        self.notices += notices
        self._owners |= dict.fromkeys(names, owner) if owner else {}

    def from_paths(self, paths: Mapping[str, Path], strict: bool = False) -> Sequence[str]:
        logs, notices = read_each(paths)
        if strict and notices:
            raise UserError(notices[0])
        self.notices += notices
        for name, log in logs.items():
            # Left on a whole file, a notice would later mark the results of its job as cut.
            whole = log.state is LogState.READ
            self.notices += log.notices if whole else ()
            self._files[name] = replace(log, notices=()) if whole else log
        return list(logs)

    def from_github(self, live: LiveRun) -> Surroundings:
        api, repository = live.api, live.repository
        if self._options.base != "off" and self.base is None:
            with self.optional("Nothing was compared with the base."):
                self.base = self._open_base(live)
        if self.pull and any(job.status is Status.FAILED for job in live.run.jobs):
            with self.optional("The pull request's changed files are unknown."):
                self.pull = with_changed_files(api, repository, self.pull)
        if self._options.artifacts and live.run.id:
            with self.optional("No artifact was read."), TemporaryDirectory() as folder:
                into = Path(folder)
                paths, notices = download_artifacts(api, repository, live.run, self._options.artifacts, into)
                self.notices += notices
                readable = (
                    path for path in paths if path.suffix.lower() in ("", ".xml", ".log", ".txt", ".out")
                )
                self.from_paths({path.relative_to(into).as_posix(): path for path in readable})
        return self.gathered()

    def _open_base(self, live: LiveRun) -> LiveRun | None:
        chosen = self._options.base
        if chosen != "auto":
            if int(chosen) == live.run.id:
                raise UserError(
                    f"`base` is {chosen}, the very run to report on. Give another run's id, or `auto`."
                )
            return open_run(live.api, live.repository, int(chosen))
        found = find_base_runs(live.api, live.run, self.pull)
        self.notices += found.notices
        for candidate in found.runs[:_MAX_BASES_TRIED]:
            base = open_run(live.api, live.repository, candidate.id)
            if any(job.started for job in base.run.jobs):
                return base
        if self.pull:
            self.notices.append(
                f"This workflow has no finished push run on {self.pull.base_branch} to compare with."
            )
        return None
