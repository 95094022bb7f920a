"""The command line. Errors become words here. Little is imported until a command runs."""

import argparse
import atexit
import gc
import io
import os
import signal
import sys
import traceback
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from bot import __version__
from bot.errors import UserError

_EXAMPLES = """\
examples:
  ci-verdict report https://github.com/OWNER/REPO/pull/123
  ci-verdict report https://github.com/OWNER/REPO/actions/runs/456 -o report.html
  ci-verdict report build.log results.xml --format json
  gh run view --log --job 789 | ci-verdict report -
  ci-verdict save https://github.com/OWNER/REPO/actions/runs/456 run-456
  ci-verdict report run-456 --base run-455

environment:
  GH_TOKEN, GITHUB_TOKEN  a token, such as the output of `gh auth token`
  GITHUB_API_URL          the API of a GitHub Enterprise Server
  NO_COLOR                turns colour off
"""


def main(arguments: Sequence[str] | None = None) -> int:
    given = vars(_parser().parse_args(arguments))
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="replace")
    _tune_memory()
    for stop in (signal.SIGINT, signal.SIGTERM):
        signal.signal(stop, lambda number, _: sys.exit(128 + number))
    command = given.pop("command")
    try:
        status = _run(command, given)
        sys.stdout.flush()
    except UserError as error:
        return _complain(str(error), command)
    except SystemExit as stopped:  # Temporary files are gone by now. Nobody should wait for a stalled thread.
        os._exit(int(stopped.code or 0))
    except BrokenPipeError:  # The reader, such as `head`, has seen enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except Exception as error:
        # A traceback could hold a token or a signed link.
        place = traceback.extract_tb(error.__traceback__)[-1]
        fault = f"{type(error).__name__} at {Path(place.filename).name}:{place.lineno}: {error}"
        return _complain(f"This is a fault of ours ({fault}). Please report it with a saved run.", command)
    return status


def _tune_memory() -> None:
    """Together these save a sixth of a large report's time."""
    # A report makes millions of objects and next to no cycles, and none needs collecting at the exit.
    gc.set_threshold(200_000, 50)
    atexit.register(gc.freeze)
    # Once glibc has seen a block of this size freed, it reuses smaller ones instead of mapping each anew.
    bytes(2 * 1024**2)


def _run(command: str, given: dict[str, Any]) -> int:
    if command == "action":
        from bot.app.action.step import run_action

        return run_action()

    from bot.app.settings import Options, load

    if command == "save":
        from bot.app.commands.save import run_save

        return run_save(given.pop("url"), given.pop("folder"), load(Options, **given))

    from bot.app.commands.report import run_report

    return run_report(given.pop("sources"), given.pop("format"), given.pop("output"), load(Options, **given))


def _complain(message: str, command: str) -> int:
    from bot.render.commands import notice_command
    from bot.text import clean_line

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
        return commands.add_parser(
            name,
            help=summary,
            description=description,
            epilog=_EXAMPLES,
            formatter_class=parser.formatter_class,
        )

    _add_report_arguments(report := command("report", "print a report, and post nothing"))
    save = command("save", "save a run, to report on offline or attach to a bug report")
    save.add_argument("url", metavar="URL", help="a run, a job or a pull request")
    save.add_argument("folder", metavar="DIR", type=Path, help="a new or empty folder")
    for each in (report, save):
        each.add_argument("--max-requests", metavar="N", help="the most API requests to make (300)")
    command("action", "run as a workflow step: read INPUT_* and GITHUB_*, report, and post")
    return parser


def _add_report_arguments(report: argparse.ArgumentParser) -> None:
    add = report.add_argument
    add(
        "sources",
        metavar="SOURCE",
        nargs="+",
        help="a run, job or pull request URL; a saved run; or logs, JUnit XML and pasted pages (-: stdin)",
    )
    add(
        "-f",
        "--format",
        choices=("terminal", "markdown", "comment", "json", "html"),
        metavar="FORMAT",
        help="terminal, markdown, comment, json or html (terminal, or by --output's ending)",
    )
    add("-o", "--output", metavar="FILE", type=Path, help="write the report to this file")
    add("--base", metavar="SOURCE", help="what to compare with: a source, a run id, auto or off (auto)")
    add("--logs", metavar="WHICH", help="which logs to read: auto, failed or none (auto)")
    add("--fail-on", metavar="WHAT", help="also say how the check would end under: any, new or never")
    add("--wait-seconds", metavar="N", help="how long to wait for unfinished jobs (0)")
    add("--report-dir", metavar="DIR", help="also write report.json and report.html there")
    for flag, metavar, meaning in (
        ("--files", "GLOB", "logs or JUnit XML that add to the run"),
        ("--artifacts", "GLOB", "artifacts that hold logs or JUnit XML"),
        ("--exclude-jobs", "GLOB", "jobs to leave out"),
        ("--allow-failure", "GLOB", "jobs that may fail"),
        ("--name-patterns", "REGEX", "its named groups become axes"),
        ("--runner-prices", "LABEL=USD", "a runner's price per minute"),
    ):
        add(flag, metavar=metavar, action="append", help=f"{meaning} (repeatable)")
