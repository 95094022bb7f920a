"""What the runner prints of the workflow file: a step's script and variables, and a called job's inputs."""

import re
from collections.abc import Iterable
from itertools import takewhile

from bot.logs.lines import Line
from bot.text import clean, clean_line
from bot.workflows.configure import configure_script

INPUTS = "##[group] Inputs"
CONFIGURE_CUES = (b"cmake", b"meson", b"/configure")

_ENTRY = re.compile(r"  ([\w.-]++):(?: (.*))?")
_MAX_LINES = 500


def read_inputs(header: Line) -> dict[str, str]:
    return _entries(_group(header))


def read_configure(header: Line) -> str | None:
    """The commands of this step that configure the build."""
    lines = _group(header)
    shell = next((place for place, text in enumerate(lines) if text.startswith("shell: ")), None)
    return None if shell is None else configure_script("\n".join(lines[:shell]), _entries(lines[shell + 2 :]))


def _group(header: Line) -> list[str]:
    """Empty unless the whole group is at hand."""
    lines = list(takewhile(lambda text: not text.startswith("##[endgroup]"), header.after(_MAX_LINES)))
    return lines if len(lines) < _MAX_LINES else []


def _entries(lines: Iterable[str]) -> dict[str, str]:
    """`  name: value` lines. A value may go on over the following lines."""
    entries: dict[str, list[str]] = {}
    value: list[str] = []
    for text in lines:
        if found := _ENTRY.fullmatch(text):
            value = entries[found[1]] = [found[2] or ""]
        else:
            value.append(text)
    return {clean_line(name): clean("\n".join(value)).strip() for name, value in entries.items()}
