"""Finds the message and the source line of one failed case."""

import re
import textwrap
from collections.abc import Iterator

from msgspec import Struct
from msgspec.structs import replace

from bot.logs.junit.writers import Writer
from bot.logs.paths import repository_path
from bot.logs.runners.dialect import Attributes, XmlDialect
from bot.logs.scanner import first_error
from bot.logs.state import one_line, quote
from bot.logs.user_patterns import USER_TOOL, ErrorPatterns
from bot.model.log import Category, Finding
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


class FailedCase(Struct):
    name: str
    case: Attributes
    attributes: Attributes | None  # Of its first <failure> or <error>.
    text: list[str]
    output: list[str]


def explain(failed: FailedCase, writer: Writer, error_patterns: ErrorPatterns) -> Finding:
    """Nobody has masked secrets in a test's output, so of that only a recognised error is quoted."""
    framework, dialect = writer.framework, writer.dialect
    summary = clean((failed.attributes or {}).get("message", ""))[:_SEARCHED_CHARS].strip()
    whole_text = "".join(failed.text)
    text = textwrap.dedent(clean(whole_text)[:_SEARCHED_CHARS]).strip()
    message = _message(summary, text, dialect)
    file, line = next(_own_places(failed, f"{text}\n{summary}", dialect), (None, None))
    generic = dialect.status_only or bool(_STATUS.fullmatch(message))
    output = "".join(failed.output)
    found = _users_error(f"{summary}\n{whole_text}\n{output}", error_patterns)
    if not found and generic:
        found = first_error(output)
    if not found and dialect.as_console:
        found = first_error(dialect.as_console(whole_text))
    if found:
        category = found.category if found.category is Category.INFRA else Category.TEST
        file, line = (found.file, found.line) if found.file else (file, line)
        case = found.test or found.case
        return replace(
            found,
            category=category,
            file=file,
            line=line,
            test=failed.name,
            framework=framework,
            case=case,
        )
    return Finding(
        Category.TEST,
        message or "Failed",
        file,
        line,
        excerpt=quote((text or summary).split("\n")),
        tool=framework.name,
        generic=generic,
        test=failed.name,
        framework=framework,
    )


def _users_error(text: str, error_patterns: ErrorPatterns) -> Finding | None:
    found = first_error(text, error_patterns) if error_patterns else None
    return found if found and found.tool == USER_TOOL else None


def _message(summary: str, text: str, dialect: XmlDialect) -> str:
    message = dialect.message_in(text) or (_STATUS.fullmatch(summary) and text) or summary
    lines = _OPENING.sub("", message, count=1).split("\n")[:_MESSAGE_LINES]
    return one_line(" ".join(" ".join(lines).split()))


def _own_places(failed: FailedCase, text: str, dialect: XmlDialect) -> Iterator[tuple[str, int | None]]:
    """Places in the repository, the most exact first."""
    printed = _LABELLED_PLACE.findall(text) + _PLACES.findall(text)
    if dialect.place_comes_last:
        printed.reverse()
    failure = failed.attributes or {}
    for path, line in (
        (failure.get("file"), failure.get("line", "")),
        *printed,
        (failed.case.get("file"), failed.case.get("line", "")),
    ):
        if path and (own := repository_path(one_line(path))):
            yield own, max(int(line), 1) if line.isdecimal() and len(line) < 10 else None
