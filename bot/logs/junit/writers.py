"""Tells which runner wrote a file, and names each test as that runner's console does."""

import sys

from bot.logs.runners import RUNNERS
from bot.logs.runners.base import Runner
from bot.logs.runners.dialect import FirstCase, XmlDialect
from bot.model.framework import JUNIT, Framework
from bot.text import clean_line, shorten

_LONGEST_NAME = 2000
_CACHED_NAMES = 100_000


class Writer(dict[tuple[str, str], str]):
    """The runner that wrote a file. Maps `classname` and `name` to a test's name, and caches it."""

    def __init__(self, framework: Framework, dialect: XmlDialect) -> None:
        self.framework = framework
        self.dialect = dialect

    def __missing__(self, key: tuple[str, str]) -> str:
        name = sys.intern(shorten(clean_line(self.dialect.test_name(*key)), _LONGEST_NAME) or "(unnamed)")
        if len(self) < _CACHED_NAMES and len(key[0]) + len(key[1]) < _LONGEST_NAME:
            self[key] = name
        return name


UNKNOWN_WRITER = Writer(JUNIT, XmlDialect(lambda first: True, as_console=lambda text: text))
_WRITERS = [Writer(each.framework, each.xml) for each in RUNNERS if issubclass(each, Runner) and each.xml]


def writer_of(first: FirstCase) -> Writer:
    return next((writer for writer in _WRITERS if writer.dialect.wrote(first)), UNKNOWN_WRITER)
