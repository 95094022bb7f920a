"""Opens what the user named: a URL, a saved run, or files."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

from bot.app.settings import Access, Options, load
from bot.errors import UserError
from bot.github.urls import Link, WorkflowLink, parse_url, parse_workflow_url
from bot.text import clean_line

if TYPE_CHECKING:
    from bot.app.plan import Plan

_PUBLIC_API = "api.github.com"


def is_url(source: str) -> bool:
    is_known = bool(parse_url(source) or parse_workflow_url(source))
    return "://" in source or (is_known and not Path(source).exists())


def expand_folders(sources: Sequence[str]) -> list[str]:
    """Beside a run, a folder stands for its XML reports or, where it has none, its logs."""
    paths = []
    for source in sources:
        folder = Path(source)
        if source == "-" or not folder.is_dir():
            paths.append(source)
        elif found := sorted(folder.rglob("*.xml")) or sorted(folder.rglob("*.log")):
            paths += map(str, found)
        else:
            problem = f"{clean_line(source)} holds no saved run (jobs.json) and no .xml or .log file."
            raise UserError(f"{problem} Save a run with `ci-verdict save URL DIR`.")
    return paths


class Connection(ExitStack):
    """Connects to GitHub, and loads the libraries for that, only when a URL needs it."""

    def __init__(self, options: Options, shows_logs: bool = True) -> None:
        super().__init__()
        self._options, self._has_bar = options, shows_logs and sys.stderr.isatty()

    @cached_property
    def plan(self) -> "Plan":
        from bot.app.plan import Plan
        from bot.github.api import Api
        from bot.github.retry import Timeouts

        access = load(Access)
        timeouts = Timeouts().scaled(access.patience)
        api = self.enter_context(Api(access.api_url, access.token, self._options.max_requests, timeouts))
        return Plan(api, self._options, self.enter_context(_Bar()).show if self._has_bar else None)

    def link(self, url: str) -> Link:
        if not (link := parse_url(url)):
            example = "https://github.com/OWNER/REPO/actions/runs/123"
            raise UserError(
                f"{clean_line(url)} is not the URL of a run, job or pull request, such as {example}."
            )
        self._check_host(link.host)
        return link

    def workflow_link(self, url: str) -> WorkflowLink | None:
        if link := parse_workflow_url(url):
            self._check_host(link.host)
        return link

    def _check_host(self, host: str) -> None:
        """The token never goes to a host just because a URL names it."""
        if host != "github.com" and urlsplit(self.plan.api.url).hostname == _PUBLIC_API:
            raise UserError(f"{clean_line(host)} is not github.com. Set GITHUB_API_URL to that server's API.")


class _Bar(ExitStack):
    """Shows downloads on a terminal, and leaves nothing behind."""

    def __init__(self) -> None:
        from rich.console import Console
        from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

        super().__init__()
        columns = ("Reading logs", BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
        self._progress = self.enter_context(Progress(*columns, console=Console(stderr=True), transient=True))
        self._task = self._progress.add_task("", total=None)

    def show(self, done: int, total: int) -> None:
        self._progress.update(self._task, completed=done, total=total)
