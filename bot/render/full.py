"""The full report in Markdown, for the check run, the job summary and the command line."""

from collections.abc import Iterator

from msgspec import Struct

from bot.model.report import Report
from bot.render.document import Block, Card, sentence, titled
from bot.render.markdown import write_markdown
from bot.render.sections import SECTIONS
from bot.render.sections.opening import opening, provenance
from bot.render.view import Limits, View
from bot.text import count

# Lists are shortened before any section is dropped.
_LIMITS = (
    Limits(items=1000, jobs=5000, excerpt_lines=60, grid_rows=100, characters=4000),
    Limits(items=60, jobs=500, excerpt_lines=30, grid_rows=40),
    Limits(items=60, jobs=60, excerpt_lines=30, grid_rows=40),
    Limits(items=12, excerpt_lines=15, grid_rows=24),
)
_SEPARATOR = "\n\n"
_NOTE_BYTES = 400  # For the note on what was left out.
_LEADING_CARDS = 5
_LEADING_PRIORITY, _LATER_PRIORITY = 1, 6  # Of cards, among the priorities of sections.


class _Part(Struct, frozen=True):
    """What is kept or dropped as a whole: a section, or one cause's card."""

    title: str | None  # None for a card.
    priority: int
    text: str


def render_full(report: Report, max_bytes: int) -> str:
    """Drops whole parts to fit, least important first, and names them. The opening always stays."""
    top = write_markdown([*opening(View(report, _LIMITS[0]), level=2), *provenance(report)])
    free_bytes = max_bytes - _size(top)
    for limits in _LIMITS:
        unwritten = _parts(View(report, limits))
        parts, all_fit = _until_full(unwritten, free_bytes)
        if all_fit:
            return _SEPARATOR.join([top, *(part.text for part in parts)]) + "\n"
    parts += unwritten
    kept = _most_important(parts, free_bytes - _NOTE_BYTES)
    note = _note_on([part for index, part in enumerate(parts) if index not in kept])
    return _SEPARATOR.join([top, *(parts[index].text for index in sorted(kept)), note]) + "\n"


def _parts(view: View) -> Iterator[_Part]:
    def part(title: str | None, priority: int, blocks: list[Block]) -> _Part:
        return _Part(title, priority, write_markdown(blocks, view.limits.characters))

    for section in SECTIONS:
        if blocks := titled(section.title, section.blocks(view)):
            yield part(section.title, section.priority, [b for b in blocks if not isinstance(b, Card)])
        for index, card in enumerate(block for block in blocks if isinstance(block, Card)):
            yield part(None, _LEADING_PRIORITY if index < _LEADING_CARDS else _LATER_PRIORITY, [card])


def _until_full(parts: Iterator[_Part], free_bytes: int) -> tuple[list[_Part], bool]:
    """The parts up to the first that overflows, and whether none does."""
    taken = []
    for part in parts:
        taken.append(part)
        if (free_bytes := free_bytes - _size(part.text)) < 0:
            return taken, False
    return taken, True


def _size(text: str) -> int:
    return len(text.encode()) + len(_SEPARATOR)


def _most_important(parts: list[_Part], free_bytes: int) -> set[int]:
    kept = set()
    for index in sorted(range(len(parts)), key=lambda index: parts[index].priority):
        if (size := _size(parts[index].text)) <= free_bytes:
            kept.add(index)
            free_bytes -= size
    return kept


def _note_on(dropped: list[_Part]) -> str:
    names = [part.title for part in dropped if part.title]
    if cards := len(dropped) - len(names):
        names.insert(0, f"the details of {count(cards, 'cause')}")
    text = f"Left out to fit the size limit: {', '.join(names)}. The JSON and HTML reports have no limit."
    return write_markdown([sentence(text)])
