"""How one runner's JUnit XML differs from the rest."""

from collections.abc import Callable

from msgspec import Struct

from bot.model.log import Outcome

Attributes = dict[str, str]


class FirstCase(Struct, frozen=True):
    """The attributes of a file's first <testcase> and of the elements around it."""

    root: Attributes
    suite: Attributes
    case: Attributes


def name_alone(classname: str, name: str) -> str:
    return name


def dotted_name(classname: str, name: str) -> str:
    if name == classname or name.startswith(f"{classname}."):
        return name
    return ".".join(filter(None, (classname, name)))


class XmlDialect(Struct, frozen=True, eq=False):
    # Whether this runner wrote the file.
    wrote: Callable[[FirstCase], bool]
    # The test's name as the console prints it, from `classname` and `name`.
    test_name: Callable[[str, str], str] = dotted_name
    # The message in a failure's text, where that says more than its `message` attribute.
    message_in: Callable[[str], str | None] = lambda text: None
    # A failure's text as the console prints it, so that the log readers give the same message for both.
    as_console: Callable[[str], str] | None = None
    # What a <skipped> element means, by its attributes. A pass is an expected failure.
    skipped_means: Callable[[Attributes], Outcome] = lambda skipped: Outcome.SKIPPED
    # It writes a case for each attempt at a test, and a failure only in the last.
    lists_attempts: bool = False
    # The failing line is the last place that a failure's text names, not the first.
    place_comes_last: bool = False
    # A failure gives only a status, and the error is in the case's output.
    status_only: bool = False
    # <system-out> follows its <testcase> instead of standing inside it.
    output_after_case: bool = False
