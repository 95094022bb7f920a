"""A report in each format. A renderer is loaded only when it is asked for, to keep the start quick."""

from pathlib import Path

from bot.model.report import Report
from bot.sources.workspace import write_files

_MAX_MARKDOWN_BYTES = 1024 * 1024


def render(report: Report, form: str, width: int = 100, colour: bool = False) -> str:
    if form == "json":
        from bot.render.json_report import render_json

        return render_json(report)
    if form == "html":
        from bot.render.html import render_html

        return render_html(report)
    if form == "markdown":
        from bot.render.full import render_full

        return render_full(report, _MAX_MARKDOWN_BYTES)
    if form == "comment":
        from bot.render.comment import render_comment

        return render_comment(report, report.run.url) + "\n"
    from bot.render.terminal import render_terminal

    return render_terminal(report, width, colour)


def write_report_files(report: Report, workspace: Path, folder: Path) -> None:
    write_files(workspace, folder, {f"report.{form}": render(report, form) for form in ("json", "html")})
