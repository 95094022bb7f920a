"""One module for each test runner."""

from bot.logs.reader import Reader
from bot.logs.runners.ctest import CTest

RUNNERS: tuple[type[Reader], ...] = (CTest,)
