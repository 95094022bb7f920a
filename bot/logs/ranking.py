"""Which of several errors to believe first."""

from collections.abc import Sequence

from bot.logs.state import LoggedError, Rank
from bot.model.log import Category


def strongest(errors: Sequence[LoggedError]) -> list[LoggedError]:
    """The errors of one step or test that are worth telling, the root cause first."""
    real = [error for error in errors if error.rank is not Rank.HINT]
    if not real:
        return sorted(
            errors, key=lambda e: (e.finding.generic, e.finding.category is Category.OTHER, e.offset)
        )[:1]
    project_at_fault = any(map(_is_project_fault, real))
    root, *others = sorted(real, key=lambda error: (_priority(error, project_at_fault), error.offset))
    return [root, *(error for error in others if not _follows_from(root, error))]


def _is_project_fault(error: LoggedError) -> bool:
    """No trouble of the machine's would have caused it."""
    finding = error.finding
    if finding.category is Category.COMPILE:
        return bool(finding.file) and not finding.generic
    return finding.category is Category.TEST and bool(finding.test) and not finding.generic


def _priority(error: LoggedError, project_at_fault: bool) -> int:
    """Lower comes first."""
    if error.rank >= Rank.USER:
        return -error.rank
    if error.rank is Rank.OVERRIDING and not error.finding.test:
        return 3 if project_at_fault else 1
    return 3 if error.finding.generic and error.rank is Rank.ERROR else 2


def _follows_from(root: LoggedError, error: LoggedError) -> bool:
    """A full disk fails whatever runs next, and a failed configuration shows its probes' errors."""
    if error.finding.test or error.finding.file:
        return False
    if root.rank is Rank.OVERRIDING:
        return error.offset > root.offset
    return root.finding.category is Category.CONFIGURE and error.finding.category in (
        Category.COMPILE,
        Category.LINK,
    )
