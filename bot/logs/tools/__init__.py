"""One module for each family of tools that print errors, or facts about the build."""

from bot.logs.reader import Reader
from bot.logs.tools.actions import Actions
from bot.logs.tools.bazel import BazelErrors
from bot.logs.tools.builders import Builders
from bot.logs.tools.caches import Caches
from bot.logs.tools.checkouts import Checkouts
from bot.logs.tools.cmake import CMake
from bot.logs.tools.compilers import Compilers
from bot.logs.tools.configure import Configure
from bot.logs.tools.crashes import Crashes
from bot.logs.tools.drivers import Drivers
from bot.logs.tools.gpu import Gpu
from bot.logs.tools.linkers import Linkers
from bot.logs.tools.machine import Machine
from bot.logs.tools.network import Network
from bot.logs.tools.python import Python
from bot.logs.tools.sanitizers import Sanitizers
from bot.logs.tools.toolchain import Toolchain

TOOLS: tuple[type[Reader], ...] = (
    Actions,
    BazelErrors,
    Builders,
    Caches,
    Checkouts,
    CMake,
    Compilers,
    Configure,
    Crashes,
    Drivers,
    Gpu,
    Linkers,
    Machine,
    Network,
    Python,
    Sanitizers,
    Toolchain,
)
