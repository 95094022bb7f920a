"""A project's own `error_patterns`. RE2 runs them, so no pattern takes more than linear time on any log."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import takewhile
from typing import Any

from bot.logs.lines import Line
from bot.logs.state import Rank, ScanState
from bot.logs.tools.places import unwrapped
from bot.model.log import Category

ErrorPatterns = tuple[str, ...]  # Lines of `cause=regular expression`.

USER_TOOL = "error_patterns"
MAX_PATTERNS = 50
MAX_PATTERN_CHARS = 1_000

_CATEGORIES = {category.value: category for category in Category if category is not Category.NONE}
_GROUPS = {"file", "line", "message"}
# An anchor, or else an escape or a character class, which may hold the same characters.
_ANCHOR = r"(?P<anchor>[\^$]|\\[Az])|\\Q.*?(?:\\E|$)|\\[pP]\{.*?\}|\\.|\[\^?\]?(?:\\.|\[:\^?\w+:\]|[^\]])*\]"
_LINES_BELOW = 5


class UserPatterns:
    """Raises ValueError, with a message for the user, if a line is not `cause=regular expression`."""

    def __init__(self, lines: Sequence[str]) -> None:
        if len(lines) > MAX_PATTERNS:
            raise ValueError(f"it has {len(lines)} patterns, and the limit is {MAX_PATTERNS}")
        self._patterns = [_parse(line) for line in lines]
        # In a log's raw bytes a timestamp stands before each line, so the search leaves the anchors out.
        self._searches = [
            _compile(re.sub(_ANCHOR, lambda m: "(?:)" if m["anchor"] else m[0], pattern.pattern), raw=True)
            for _, pattern in self._patterns
        ]

    def positions(self, data: bytes, start: int) -> Iterator[int]:
        """A position in each line that a pattern may match. `data` ends with a line feed."""
        for search in self._searches:
            position = start
            while position < len(data) and (found := search.search(data, position)):
                if found.start() < len(data):
                    yield found.start()
                position = data.find(b"\n", found.start()) + 1 or len(data)

    def apply(self, line: Line, state: ScanState) -> None:
        """Records the error of the first pattern that matches the line."""
        for category, pattern in self._patterns:
            if found := pattern.search(line.text) or pattern.search(unwrapped(line.text)):
                groups = found.groupdict()
                number = groups.get("line") or ""
                state.add_error(
                    line,
                    category,
                    (groups.get("message") or "").strip() or line.text,
                    tool=USER_TOOL,
                    file=groups.get("file") or None,
                    line=int(number) if re.fullmatch(r"[0-9]{1,9}", number) else None,
                    excerpt=[
                        line.text,
                        *takewhile(lambda text: text[:1].isspace(), line.after(_LINES_BELOW)),
                    ],
                    rank=Rank.USER,
                    by_rule=True,
                )
                return


@cache
def user_patterns(lines: ErrorPatterns) -> UserPatterns:
    return UserPatterns(lines)


def _parse(line: str) -> tuple[Category, Any]:
    if len(line) > MAX_PATTERN_CHARS:
        raise ValueError(f"a pattern has {len(line)} characters, and the limit is {MAX_PATTERN_CHARS}")
    name, _, text = line.partition("=")
    if not (category := _CATEGORIES.get(name.strip().lower())):
        raise ValueError(f"write {line!r} as cause=regular expression, with one of {', '.join(_CATEGORIES)}")
    pattern = _compile(text.lstrip())
    if unknown := set(pattern.groupindex) - _GROUPS:
        raise ValueError(f"{line!r} has the group {min(unknown)!r}; the groups are file, line and message")
    if pattern.search(""):
        raise ValueError(f"{line!r} matches an empty line; it must require some text")
    return category, pattern


def _compile(text: str, *, raw: bool = False) -> Any:
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors, options.never_nl, options.never_capture = False, True, raw
    try:
        return re2.compile(text.encode() if raw else text, options)
    except re2.error as error:
        reason = error.args[0].decode(errors="replace") if isinstance(error.args[0], bytes) else error
        raise ValueError(
            f"{text!r} is not a regular expression in RE2's syntax, which has no look-around and no "
            f"backreferences ({reason})"
        ) from None
