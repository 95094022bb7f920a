"""One module for each test runner."""

from bot.logs.reader import Reader
from bot.logs.runners.ctest import CTest
from bot.logs.runners.ctest_log import CTestLog
from bot.logs.runners.gtest import GoogleTest

RUNNERS: tuple[type[Reader], ...] = (
    CTest,
    CTestLog,
    GoogleTest,
)
