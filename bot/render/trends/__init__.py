"""The report on many runs, in each format."""

from bot.model.trends import Trends
from bot.render.markdown import write_markdown
from bot.render.trends.sections import document

_ROWS_ON_A_SCREEN, _ROWS_IN_A_SUMMARY = 15, 50
_LONGEST_SPAN = 200  # With the limit on rows, it keeps a job summary below GitHub's 1 MiB.


def render_trends(trends: Trends, form: str, width: int = 100, colour: bool = False) -> str:
    """A writer is loaded only when it is asked for."""
    if form == "json":
        from bot.render.trends.json_report import render_json

        return render_json(trends)
    if form == "html":
        from bot.render.trends.html import render_html

        return render_html(trends)
    if form == "markdown":
        return write_markdown(document(trends, _ROWS_IN_A_SUMMARY), _LONGEST_SPAN) + "\n"
    from bot.render.terminal import write_terminal

    return write_terminal(document(trends, _ROWS_ON_A_SCREEN), width, colour)
