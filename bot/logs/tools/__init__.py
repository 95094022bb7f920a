"""One module for each family of tools that print errors."""

from bot.logs.reader import Reader

TOOLS: tuple[type[Reader], ...] = ()
