"""Chooses the lines of an error to quote."""

from collections.abc import Sequence

from bot.model.log import Finding
from bot.text import shorten

_EXCERPT_WIDTH = 300


def excerpt(finding: Finding, most_lines: int) -> str:
    """The lines around the error. However few they are, the error itself is among them."""
    lines = [line.rstrip() for line in finding.excerpt.split("\n") if line.strip()]
    at = next((index for index, line in enumerate(lines) if finding.message[:60] in line), None)
    if finding.generic and lines:
        lines = lines[-most_lines:]  # The end of the failed step says more than its exit code.
    elif at is None:
        lines = [finding.message, *lines][:most_lines]
    else:
        start = max(0, min(at - (most_lines > 4), len(lines) - most_lines))
        lines = lines[start : start + most_lines]
    return "\n".join(_narrow(lines, finding.message))


def _narrow(lines: Sequence[str], message: str) -> list[str]:
    """A line too wide to show loses its start if that would push the error out of sight."""
    narrowed = []
    for line in lines:
        at = line.find(message[:60])
        kept = "…" + line[at - 20 :] if len(line) > _EXCERPT_WIDTH and at > _EXCERPT_WIDTH // 2 else line
        narrowed.append(shorten(kept, _EXCERPT_WIDTH))
    return narrowed
