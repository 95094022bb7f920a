"""Readers for the errors and facts that one pattern cannot recognise."""

from bot.logs.reader import Reader
from bot.logs.tools.bazel import BazelErrors
from bot.logs.tools.builders import Builders
from bot.logs.tools.cmake import CMake
from bot.logs.tools.compilers import ClangCrashes, Compilers, Fortran
from bot.logs.tools.diffs import ChangedFiles, Diffs, FormatterName, PlainDiffs, Unformatted
from bot.logs.tools.facts import Caches, Checkouts, Toolchain
from bot.logs.tools.linkers import Linkers
from bot.logs.tools.lint import PreCommit, YamlLint
from bot.logs.tools.network import Network
from bot.logs.tools.python import Python
from bot.logs.tools.sanitizers import ComputeSanitizer, Sanitizers

TOOLS: tuple[type[Reader], ...] = (
    BazelErrors,
    Builders,
    Caches,
    ChangedFiles,
    Checkouts,
    ClangCrashes,
    CMake,
    Compilers,
    ComputeSanitizer,
    Diffs,
    FormatterName,
    Fortran,
    Linkers,
    Network,
    PlainDiffs,
    PreCommit,
    Python,
    Sanitizers,
    Toolchain,
    Unformatted,
    YamlLint,
)
