"""One module for each family of tools that print errors."""

from bot.logs.reader import Reader
from bot.logs.tools.actions import Actions
from bot.logs.tools.compilers import Compilers
from bot.logs.tools.machine import Machine

TOOLS: tuple[type[Reader], ...] = (Actions, Compilers, Machine)
