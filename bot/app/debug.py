"""Shows our own log on standard error, for `--debug` and the runner's debug mode."""

import logging
import re
import sys

from bot.render.commands import defuse
from bot.text import MASK, clean

_QUERY = re.compile(r"(?<=\w\?)\w+=\S+")  # It may be the signature of a link.


class _Formatter(logging.Formatter):
    """Masks secrets, and keeps other people's text from acting as a workflow command."""

    def format(self, record: logging.LogRecord) -> str:
        prefix = f"debug {record.relativeCreated / 1000:.3f} {record.name}: "
        lines = _QUERY.sub(MASK, clean(super().format(record))).split("\n")
        return defuse("\n".join(prefix + line for line in lines))


def show_debug_log() -> None:
    """Libraries' loggers stay off, since httpx logs signed links."""
    handler = logging.StreamHandler(sys.stderr)
    handler.setFormatter(_Formatter())
    logger = logging.getLogger("bot")
    logger.addHandler(handler)
    logger.setLevel(logging.DEBUG)
