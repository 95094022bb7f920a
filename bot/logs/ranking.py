"""Which of several errors to believe first."""

import re
from collections.abc import Sequence
from itertools import chain, takewhile

from bot.logs.state import LoggedError, Rank
from bot.model.log import Cause

_TROUBLE = re.compile(r"error|fail|assert|mismatch|expected|exception|abort|fatal|cannot|could not", re.I)
_COMPLAINT = (
    r"[\s|]*+(?:(?:\S++ )?(?:E|(?i:error|fatal|fatal (?:internal )?error)|curl|dyld"
    r"|[\w.-]++(?:(?<=Error)|(?<=Exception))|Error response from daemon)[:,] (.+)"
    r"|(?:.*: )?([^:\s]++: (?:(?:command )?not found|Permission denied|No such file or directory)$"
    r"|(?:The term )?'[^']++' is not recognized as.*))"
)
# Programs that do not label their errors still put their name first, or use such words.
_UNLABELLED = (
    r"^[a-z./][\w./+-]*+: (?!warning|note)\S"
    r"|(?i:(?<![\w/.=-])(?<!\b0 )(?<!\bno )(?:errors?|fail(?:s|ed|ures?)?|can(?:no|')t|could(?: no|n')t"
    r"|unable|not (?:found|exist|set)|no such|missing|invalid|denied|would)\b)"
)
# Says only that something failed, gives advice, or echoes a command.
_NO_REASON = (
    r"(?i)(?:exit|exited with|with error) (?:code|status|value)|non-zero|build stopped|previous error|--help"
    r"|^\W*+(?:\w++:? ){0,3}failed(?:\W*$| in \d)|: \*\*\* |: (?:Enter|Leav)ing directory"
    r"|^\W*+(?:warn|note|hint)|^\+|^\W*+$|^\d++ \|"
)
_LAST_LINES = 5


def strongest(errors: Sequence[LoggedError]) -> list[LoggedError]:
    """The errors of one step or test that are worth telling, the root cause first."""
    real = [error for error in errors if error.rank is not Rank.HINT]
    if not real:
        return sorted(errors, key=lambda e: (e.finding.generic, e.finding.cause is Cause.OTHER, e.offset))[:1]
    project_at_fault = any(map(_is_project_fault, real))
    root, *others = sorted(real, key=lambda error: (_standing(error, project_at_fault), error.offset))
    return [root, *(error for error in others if not _follows_from(root, error))]


def _is_project_fault(error: LoggedError) -> bool:
    """No trouble of the machine's would have caused it."""
    finding = error.finding
    if finding.cause is Cause.COMPILE:
        return bool(finding.file) and not finding.generic
    return finding.cause is Cause.TEST and bool(finding.test) and not finding.generic


def _standing(error: LoggedError, project_at_fault: bool) -> int:
    """Lower comes first."""
    if error.rank is Rank.FATAL:
        return 0
    if error.rank is Rank.OVERRIDING and not error.finding.test:
        return 3 if project_at_fault else 1
    return 3 if error.finding.generic and error.rank is Rank.ERROR else 2


def _follows_from(root: LoggedError, error: LoggedError) -> bool:
    """A full disk fails whatever runs next, and a failed configuration shows its probes' errors."""
    if error.finding.test or error.finding.file:
        return False
    if root.rank is Rank.OVERRIDING:
        return error.offset > root.offset
    return root.finding.cause is Cause.CONFIGURE and error.finding.cause in (Cause.COMPILE, Cause.LINK)


def complaint(text: str) -> str | None:
    """The message of a line that calls itself an error, whichever program printed it."""
    found = re.match(_COMPLAINT, text)
    return (found[1] or found[2]) if found else None


def gives_reason(text: str) -> bool:
    return not re.search(_NO_REASON, text)


def last_complaint(output: Sequence[str]) -> str | None:
    """The line that a person would pick from the end of an unknown program's output."""
    if "Line |" in output:  # PowerShell underlines the command, and gives the reason below.
        reason = takewhile(lambda text: re.match(r" +\| (?! *~)", text), reversed(output))
        if parts := [text.partition("| ")[2] for text in reason]:
            return " ".join(reversed(parts))
    said = [text for text in output if gives_reason(text)]
    # An indented line is a detail of the one above it.
    starts = [index for index, text in enumerate(said) if not text[0].isspace()]
    last = said[starts[-_LAST_LINES] :] if len(starts) > _LAST_LINES else said
    unlabelled = (text for text in last if not text[0].isspace() and re.search(_UNLABELLED, text))
    return next(chain(filter(None, map(complaint, last)), unlabelled), None)


def most_telling_line(output: Sequence[str]) -> str | None:
    lines = [line for line in output if line.strip()]
    return next(filter(_TROUBLE.search, lines), lines[-1] if lines else None)
