"""One module for each test runner."""

from bot.logs.reader import Reader
from bot.logs.runners.base import Runner
from bot.logs.runners.bazel import Bazel
from bot.logs.runners.boost import Boost
from bot.logs.runners.cargo import Cargo
from bot.logs.runners.catch2 import Catch2
from bot.logs.runners.ctest import CTest
from bot.logs.runners.doctest import Doctest
from bot.logs.runners.gn import GnAnalyze
from bot.logs.runners.gtest import GoogleTest
from bot.logs.runners.gtest_parallel import GtestParallel
from bot.logs.runners.lit import Lit
from bot.logs.runners.meson import Meson
from bot.logs.runners.pytest import Pytest
from bot.logs.runners.saved_logs import SavedTestLogs
from bot.logs.runners.unittest import Unittest
from bot.model.framework import JUNIT, Framework

RUNNERS: tuple[type[Reader], ...] = (
    CTest,
    Bazel,
    GnAnalyze,
    SavedTestLogs,
    GtestParallel,
    GoogleTest,
    Boost,
    Catch2,
    Doctest,
    Lit,
    Meson,
    Pytest,
    Unittest,
    Cargo,
)

FRAMEWORKS: dict[str, Framework] = {JUNIT.name: JUNIT} | {
    runner.name: runner.framework for runner in RUNNERS if issubclass(runner, Runner)
}
