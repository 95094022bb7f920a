"""The full report in Markdown, for the check run, the job summary and the command line."""

from bot.model.report import Report
from bot.render.document import sentence, titled
from bot.render.markdown import write_markdown
from bot.render.outline import CAUSE, Section, outline
from bot.render.sections import matrix, opening
from bot.render.view import Room, View
from bot.text import count

# Lists are shortened before any section is dropped.
_ROOMS = (
    Room(items=1000, jobs=5000, excerpt_lines=60, grid_rows=100, characters=4000),
    Room(items=60, jobs=500, excerpt_lines=30, grid_rows=40),
    Room(items=60, jobs=60, excerpt_lines=30, grid_rows=40),
    Room(items=12, excerpt_lines=15, grid_rows=24),
)
_SEPARATOR = "\n\n"
_APOLOGY_BYTES = 400


def render_full(report: Report, max_bytes: int) -> str:
    """Drops whole sections to fit, least important first, and names them. The opening always stays."""
    top = write_markdown([*opening.opening(report, level=2), *opening.provenance(report)])
    for room in _ROOMS:
        view = View(report, room)
        sections = outline(view)
        if len(report.jobs) > 1:
            sections.append(Section("All jobs", 13, titled("All jobs", matrix.every_job(view))))
        if (texts := _write_within(sections, room, max_bytes - _size(top))) is not None:
            return _SEPARATOR.join([top, *texts]) + "\n"
    texts = [write_markdown(section.blocks, room.characters) for section in sections]
    kept = _most_important(sections, texts, max_bytes - _size(top) - _APOLOGY_BYTES)
    dropped = [section.name for index, section in enumerate(sections) if index not in kept]
    return _SEPARATOR.join([top, *(texts[index] for index in sorted(kept)), _apology(dropped)]) + "\n"


def _write_within(sections: list[Section], room: Room, free_bytes: int) -> list[str] | None:
    """None as soon as it is clear that they do not all fit."""
    texts = []
    for section in sections:
        texts.append(write_markdown(section.blocks, room.characters))
        if (free_bytes := free_bytes - _size(texts[-1])) < 0:
            return None
    return texts


def _size(text: str) -> int:
    return len(text.encode()) + len(_SEPARATOR)


def _most_important(sections: list[Section], texts: list[str], free_bytes: int) -> set[int]:
    kept = set()
    for index in sorted(range(len(sections)), key=lambda index: sections[index].rank):
        if (size := _size(texts[index])) <= free_bytes:
            kept.add(index)
            free_bytes -= size
    return kept


def _apology(dropped: list[str]) -> str:
    names = [name for name in dropped if name != CAUSE]
    if causes := dropped.count(CAUSE):
        names.insert(0, f"the details of {count(causes, 'cause')}")
    text = f"Left out to fit the size limit: {', '.join(names)}. The JSON and HTML reports have no limit."
    return write_markdown([sentence(text)])
