"""Which of several errors to believe first."""

import re
from collections.abc import Sequence

from bot.logs.notes import Sighting, Weight

_TROUBLE = re.compile(r"error|fail|assert|mismatch|expected|exception|abort|fatal|cannot|could not", re.I)


def strongest(errors: Sequence[Sighting]) -> list[Sighting]:
    """The errors of one step or test that are worth telling, the root cause first."""
    if real := [error for error in errors if error.weight is not Weight.HINT]:
        return sorted(real, key=lambda error: (-error.weight, error.finding.generic, error.offset))
    return sorted(errors, key=lambda error: (error.finding.generic, error.offset))[:1]


def most_telling_line(output: Sequence[str]) -> str | None:
    lines = [line for line in output if line.strip()]
    return next(filter(_TROUBLE.search, lines), lines[-1] if lines else None)
