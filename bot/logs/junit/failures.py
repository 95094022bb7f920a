"""Finds the message and the source line of one failed case."""

import re
import textwrap
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from bot.logs.junit.dialects import Attributes
from bot.logs.paths import repository_path
from bot.logs.runners import FRAMEWORKS
from bot.logs.scanner import first_error
from bot.logs.state import one_line, quote
from bot.model.log import Cause, Finding
from bot.text import clean

_SEARCHED_CHARS = 20_000
_MESSAGE_LINES = 6

_STATUS = re.compile(
    r"(?:test |assertion )?(?:fail(?:ed|ure)?|error)?|time ?out|exited with (?:error )?code -?\d+"
    r"|(?:collection|test setup) failure",
    re.I,
)
_PLACE = r"((?:[A-Za-z]:)?[\w./\\+@~-]{1,500}?\.[A-Za-z][\w+]{0,5})[:(](\d{1,9})\b"
_PLACES = re.compile(rf"(?<![\w./\\+@~-]){_PLACE}")
_LABELLED_PLACE = re.compile(r"^(?:- )?file *: (.{1,500})\n(?:- )?line *: (\d{1,9})$", re.I | re.M)
_OPENING = re.compile(rf"(?:{_PLACE}(?::\d+)?\)?:?|unknown file|FAILED:)?\s*(?:(?:fatal )?error: )?")
# Boost.Test and pytest mark the line that matters.
_MARKED_MESSAGE = re.compile(r"^(?:- message:|E  ) +(\S.*)", re.M)
_CATCH2_PLACE = re.compile(r"\nat .*$")


class FailedCase(Struct):
    name: str
    case: Attributes
    attributes: Attributes | None  # Of its first <failure> or <error>.
    text: list[str]
    output: list[str]


def explain(failed: FailedCase, runner: str) -> Finding:
    """Nobody has masked secrets in a test's output, so of that only a recognised error is quoted."""
    summary = clean((failed.attributes or {}).get("message", ""))[:_SEARCHED_CHARS].strip()
    whole_text = "".join(failed.text)
    text = textwrap.dedent(clean(whole_text)[:_SEARCHED_CHARS]).strip()
    message = _message(summary, text, runner)
    file, line = next(_own_places(failed, f"{text}\n{summary}", runner), (None, None))
    # These two give a status, whatever its words, and leave the error in the output.
    generic = runner in ("ctest", "bazel") or bool(_STATUS.fullmatch(message))
    found = first_error("".join(failed.output)) if generic else None
    if found := found or _as_on_console(whole_text, runner):
        cause = found.cause if found.cause is Cause.INFRA else Cause.TEST
        file, line = (found.file, found.line) if found.file else (file, line)
        case = found.test or found.case
        return replace(
            found,
            cause=cause,
            file=file,
            line=line,
            test=failed.name,
            framework=FRAMEWORKS[runner],
            case=case,
        )
    return Finding(
        Cause.TEST,
        message or "Failed",
        file,
        line,
        excerpt=quote((text or summary).split("\n")),
        tool=runner,
        generic=generic,
        test=failed.name,
        framework=FRAMEWORKS[runner],
    )


def _as_on_console(text: str, runner: str) -> Finding | None:
    """The same error must read the same in a log and in XML, or it would count as two causes."""
    if runner == "gtest":
        return first_error(text.replace("\n", ": Failure\n", 1))
    return first_error(text) if runner in ("lit", "junit") else None


def _message(summary: str, text: str, runner: str) -> str:
    if runner in ("boost", "pytest") and (marked := _MARKED_MESSAGE.search(text)):
        return one_line(marked[1])
    if text and (runner in ("catch2", "doctest") or _STATUS.fullmatch(summary)):
        summary = _CATCH2_PLACE.sub("", text) if runner == "catch2" else text
    lines = _OPENING.sub("", summary, count=1).split("\n")[:_MESSAGE_LINES]
    return one_line(" ".join(" ".join(lines).split()))


def _own_places(failed: FailedCase, text: str, runner: str) -> Iterator[tuple[str, int | None]]:
    """Places in the repository, the most exact first."""
    printed = _LABELLED_PLACE.findall(text) + _PLACES.findall(text)
    if runner in ("pytest", "catch2"):  # They end with the place.
        printed.reverse()
    failure = failed.attributes or {}
    for path, line in (
        (failure.get("file"), failure.get("line", "")),
        *printed,
        (failed.case.get("file"), failed.case.get("line", "")),
    ):
        if path and (own := repository_path(one_line(path))):
            yield own, max(int(line), 1) if line.isdecimal() and len(line) < 10 else None
