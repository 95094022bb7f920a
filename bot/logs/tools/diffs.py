"""Steps that end in a diff, or in a list of files that a formatter or a generator changed."""

import re
from collections.abc import Sequence
from itertools import chain, islice, takewhile

from msgspec.structs import replace

from bot.logs.line_kinds import LABELLED, wording_of
from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.state import Rank, ScanState
from bot.logs.steps import ends_step
from bot.logs.tools.lint import DIFFERS, FIXES
from bot.logs.tools.places import C_EXTENSION, Place
from bot.model.log import Category

_UNKNOWN_TOOL = "diff check"
_NOT_FORMATTED = "The file is not formatted"

_HUNK = r"@@ -(\d{1,9})(?:,(\d{1,9}))? \+\d{1,9}(?:,(\d{1,9}))? @@"
_DIFF_NAME = r"(?:---|\+\+\+) \"?(?:[ab]/)?(.+?)\"?(?:\t.*| \(.*\))?$"
_NO_FILE = r"-$|/dev/|/tmp/|/proc/"
_HUNK_LINES = 2_000
_PLAIN_HUNK = r"(\d{1,9})(?:,\d++)?c\d++(?:,\d++)?$"
_PATH = r"(?<![^\s'\"`])(?:\./)?([\w./][\w./+-]*\.[A-Za-z]\w*+)(?![\w/])"
_UNFORMATTED = (
    *(f"{word} formatted" for word in ("not", "n't", "properly", "correctly", "badly", "to be")),
    *(
        f"{word} {work}"
        for word in ("need", "needs", "require", "requires")
        for work in ("format", "reformat")
    ),
    *(f"{word} formatting" for word in ("wrong", "bad", "incorrect")),
    *("nformatted file", "formatting issue", "formatting error", "Formatting issue", "Formatting error"),
)
_NO_COMPLAINT = r"(?i)\b(?:no|all|0|checking|if|whether)\b|(?:is|are) (?:properly|correctly)|^\+"
_C_FILE = rf"{C_EXTENSION}$"
_STAT = r" (\S++) ++\| ++(?:\d++ ?[+-]*+|Bin .*)$"
_STATUS = r"(?: M |\s++modified: ++)(\S++)$"
_ASKS_GIT = r"git (?:-\S++ )*(?:status|diff)"
_OF_CHANGES = r"(?i)format|diff|commit|generat|chang|modif|dirty|up.to.date|style"
_LINES_AFTER_A_LIST = 40


class Diffs(Reader):
    """A unified diff. Steps print one in passing too, so it is a hint."""

    name = "diff"
    cues = (b"@@ -",)

    _file: str | None = None

    def read_line(self, line: Line) -> None:
        if not (hunk := re.match(_HUNK, line.text)) or self.state.overflows():
            return
        above = list(line.before(2))[::-1]
        if [text[:4] for text in above] == ["--- ", "+++ "]:
            names = (found[1] for found in map(re.compile(_DIFF_NAME).match, above) if found)
            self._file = next((name for name in names if not re.match(_NO_FILE, name)), None)
        else:
            above = []
        if not self._file:
            return
        most = min(int(hunk[2] or 1) + int(hunk[3] or 1), _HUNK_LINES)
        body = list(takewhile(lambda later: later.text[:1] in " +-\\", line.following(most)))
        unchanged = sum(1 for _ in takewhile(lambda later: later.text[:1] in " ", body))
        excerpt = [*above, line.text, *(later.text for later in body[max(unchanged - 1, 0) :])]
        end = body[-1].end if body else 0
        _add_difference(self.state, line, Place(self._file, int(hunk[1]) + unchanged), excerpt, end)


class PlainDiffs(Reader):
    """`diff` without `-u` names no file, so it counts only below a line that ends in one."""

    name = "diff"
    cues = (b"Z ---\n", b"\n---\n")

    def read_line(self, line: Line) -> None:
        removed = list(takewhile(lambda text: text[:1] == "<", line.before()))
        header, title, *_ = *islice(line.before(), len(removed), len(removed) + 2), "", ""
        if (hunk := re.match(_PLAIN_HUNK, header)) and (path := re.search(rf"{_PATH}\W*+$", title)):
            body = list(takewhile(_is_plain_diff, line.following(_HUNK_LINES)))
            excerpt = [title, header, *reversed(removed), line.text, *(later.text for later in body)]
            _add_difference(self.state, line, Place(path[1], int(hunk[1])), excerpt, (line, *body)[-1].end)


def _is_plain_diff(line: Line) -> bool:
    return bool(re.match(r"[<>]|---$|[\d,]++[acd][\d,]++$", line.text))


class ChangedFiles(Reader):
    """`git diff --stat` or `git status`, where the step's script runs one and then ends."""

    name = "diff"
    cues = (b" changed, ", b" M ", b"modified:   ")

    _read_to = 0

    def read_line(self, line: Line) -> None:
        if line.offset < self._read_to or not re.search(_ASKS_GIT, self.state.steps[-1].script):
            return
        if re.match(r" \d++ files? changed, ", line.text):
            form, near = _STAT, line.preceding(_HUNK_LINES)
        else:
            form, near = _STATUS, chain([line], line.following(_HUNK_LINES))
        rows = sorted(takewhile(lambda row: re.match(form, row.text), near), key=lambda row: row.offset)
        self._read_to = rows[-1].end if rows else 0
        if rows and _ends_the_step(rows[-1]):
            for row in rows:
                _add_difference(self.state, row, Place(re.sub(form, r"\1", row.text)), [row.text], row.end)


class Unformatted(Reader):
    """A project's own script says which files are not formatted, on that line or in a list below it."""

    name = "diff"
    cues = tuple(phrase.encode() for phrase in _UNFORMATTED)

    def read_line(self, line: Line) -> None:
        if re.search(_NO_COMPLAINT, line.text):
            return
        listed = takewhile(
            lambda row: re.fullmatch(rf"[\s*-]*+{_PATH}", row.text), line.following(_HUNK_LINES)
        )
        for row in [line] if re.search(_PATH, line.text) else listed:
            file = re.findall(_PATH, row.text)[0]
            excerpt = [*dict.fromkeys([line.text, row.text])]
            _add_difference(self.state, row, Place(file), excerpt, row.end, _NOT_FORMATTED)


class FormatterName(Reader):
    """A script that prints a diff often names its formatter elsewhere in its output."""

    name = "diff"
    cues = (b"clang-format",)

    _named = False

    def read_line(self, line: Line) -> None:
        self._named |= line.text[:1] not in " +-" or line.text.startswith("+ clang-format")

    def finish(self, offset: int) -> None:
        errors = self.state.steps[-1].errors
        for index, error in enumerate(errors if self._named else ()):
            if error.finding.tool == _UNKNOWN_TOOL and re.search(_C_FILE, error.finding.file or ""):
                errors[index] = replace(error, finding=replace(error.finding, tool="clang-format"))


def _ends_the_step(line: Line) -> bool:
    """Whether the step ends soon, and complains of nothing but changes."""
    for later in line.following(_LINES_AFTER_A_LIST):
        if ends_step(later):
            return True
        if wording_of(later.text).strength >= LABELLED and not re.search(_OF_CHANGES, later.text):
            break
    return False


def _add_difference(
    state: ScanState, at: Line, place: Place, excerpt: Sequence[str], end: int, message: str = DIFFERS
) -> None:
    state.add_error(
        at,
        Category.OTHER,
        message,
        tool=_formatter(state.steps[-1].script, excerpt[:2], place.file or ""),
        file=place.file,
        line=place.line,
        excerpt=excerpt,
        rank=Rank.HINT,
        end=end,
        lint=True,
    )


def _formatter(script: str, header: Sequence[str], file: str) -> str:
    """The tool that made a diff, where the step's script or the kind of file leaves one candidate."""
    named = [tool for tool in FIXES if re.search(rf"\b{tool}\b", script.replace("cargo fmt", "rustfmt"))]
    if re.search(_C_FILE, file):
        wrapper = any(text.endswith(("(reformatted)", "(after formatting)")) for text in header)
        return "clang-format" if wrapper or "clang-format" in named else _UNKNOWN_TOOL
    named = [tool for tool in named if len(named) == 1 or tool != "clang-format"]
    return named[0] if len(named) == 1 else _UNKNOWN_TOOL
