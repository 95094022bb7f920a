"""The command line. It turns errors into messages, and imports a command only to run it."""

import argparse
import io
import logging
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bot import __version__
from bot.app.debug import show_debug_log
from bot.app.settings import HistoryOptions, Options, add_flags, load
from bot.errors import UserError
from bot.render.commands import notice_command
from bot.text import clean_line
from bot.workers import tune_memory

_EXAMPLES = """\
examples:
  ci-verdict report https://github.com/OWNER/REPO/pull/123
  ci-verdict report https://github.com/OWNER/REPO/actions/runs/456 -o report.html
  ci-verdict report build.log results.xml --format json
  gh run view --log --job 789 | ci-verdict report -
  ci-verdict save https://github.com/OWNER/REPO/actions/runs/456 run-456
  ci-verdict report run-456 --base run-455
  ci-verdict history https://github.com/OWNER/REPO/actions/workflows/ci.yml -o history.html

environment:
  GH_TOKEN, GITHUB_TOKEN  a token, such as the output of `gh auth token`
  GITHUB_API_URL          the API of a GitHub Enterprise Server
  NO_COLOR                turns colour off
"""

logger = logging.getLogger(__name__)


def main(arguments: Sequence[str] | None = None) -> int:
    given = vars(_parser().parse_args(arguments))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    tune_memory()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    command = given.pop("command")
    if given.pop("debug") or os.environ.get("RUNNER_DEBUG") == "1":
        show_debug_log()
    try:
        status = _run(command, given)
        sys.stdout.flush()
    except UserError as error:
        return _complain(str(error), command)
    except SystemExit as stopped:  # Temporary files are gone by now, so do not wait for stalled threads.
        os._exit(int(stopped.code or 0))
    except BrokenPipeError:  # The reader, such as `head`, closed the pipe.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        logger.debug("Unexpected error", exc_info=True)  # Only the debug log masks a traceback.
        place = traceback.extract_tb(error.__traceback__)[-1]
        fault = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}: {error}"
        return _complain(f"This is a fault of ours ({fault}). Please report it with a saved run.", command)
    return status


def _run(command: str, given: dict[str, Any]) -> int:
    if command == "action":
        from bot.app.action.step import run_action

        return run_action()

    if command == "save":
        from bot.app.commands.save import run_save

        return run_save(given.pop("url"), given.pop("folder"), load(HistoryOptions, **given))

    arguments = given.pop("sources"), given.pop("format"), given.pop("output")
    if command == "history":
        from bot.app.commands.history import run_history

        return run_history(*arguments, load(HistoryOptions, **given))

    from bot.app.commands.report import run_report

    return run_report(*arguments, load(Options, **given))


def _complain(message: str, command: str) -> int:
    message = clean_line(message)
    print(
        notice_command("error", message) if command == "action" else f"ci-verdict: {message}", file=sys.stderr
    )
    return 2


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "ci-verdict",
        description="Explains a C++ or CUDA CI run: what broke, where, and whether it is new.",
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"ci-verdict {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        description = summary[0].upper() + summary[1:] + "."
        added = commands.add_parser(
            name,
            help=summary,
            description=description,
            epilog=_EXAMPLES,
            formatter_class=parser.formatter_class,
        )
        added.add_argument("--debug", action="store_true", help="log each request and step on standard error")
        return added

    _add_report_arguments(command("report", "print a report, and post nothing"))
    _add_history_arguments(
        command("history", "report on many runs: flaky tests, trends and a smaller matrix")
    )
    save = command("save", "save runs, to report on offline or attach to a bug report")
    save.add_argument("url", metavar="URL", help="a run, a job, a pull request or a workflow")
    save.add_argument(
        "folder", metavar="DIR", type=Path, help="a new or empty folder, or a workflow's to top up"
    )
    add_flags(save, ["branch", "runs", "logs", "max_requests"])
    command("action", "run as a workflow step: read INPUT_* and GITHUB_*, report, and post")
    return parser


def _add_report_arguments(report: argparse.ArgumentParser) -> None:
    sources = "a run, job or pull request URL; a saved run; or logs, JUnit XML and pasted pages (-: stdin)"
    _add_sources_and_output(report, sources, ["terminal", "markdown", "comment", "json", "html"])
    add_flags(report)


def _add_history_arguments(history: argparse.ArgumentParser) -> None:
    sources = "a workflow's URL or a folder of saved runs; or one run, or a pasted Usage page (-: stdin)"
    _add_sources_and_output(history, sources, ["terminal", "markdown", "json", "html"])
    add_flags(history, ["branch", "runs", "workflows", "logs", "all_logs", "no_pairs", "max_requests"])
    add_flags(history, ["exclude_jobs", "allow_failure", "name_patterns", "error_patterns", "runner_prices"])


def _add_sources_and_output(parser: argparse.ArgumentParser, sources: str, formats: list[str]) -> None:
    choice = f"{', '.join(formats[:-1])} or {formats[-1]} (terminal, or by --output's ending)"
    parser.add_argument("sources", metavar="SOURCE", nargs="+", help=sources)
    parser.add_argument("-f", "--format", choices=formats, metavar="FORMAT", help=choice)
    parser.add_argument("-o", "--output", metavar="FILE", type=Path, help="write the report to this file")
