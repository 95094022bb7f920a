"""Where a command's result goes, and how it shows its progress."""

import os
import shutil
import sys
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import TypeVar

from bot.errors import UserError

T = TypeVar("T")

_FORMAT_OF_SUFFIX = {".json": "json", ".html": "html", ".md": "markdown"}
_WIDTH = 100


def write_output(render: Callable[[str, int, bool], str], form: str | None, output: Path | None) -> None:
    """`render` takes the format, the width and whether to use colour."""
    form = form or _FORMAT_OF_SUFFIX.get(output.suffix if output else "", "terminal")
    if output is None or str(output) == "-":
        colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        sys.stdout.write(render(form, shutil.get_terminal_size((_WIDTH, 24)).columns, colour))
    else:
        try:
            output.write_text(render(form, _WIDTH, False), encoding="utf-8")
        except OSError as error:
            raise UserError(f"Cannot write {output}: {error.strerror}. Choose another --output.") from None


def with_progress(items: Sequence[T], doing: str) -> Iterable[T]:
    """Shows a bar on a terminal while they are taken, and leaves nothing behind."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.progress import track

    return track(items, doing, console=Console(stderr=True), transient=True)
