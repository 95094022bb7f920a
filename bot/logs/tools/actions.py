"""What GitHub's runner says when it stops a job: timeouts, a lost runner, containers that never start."""

import re

from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.state import Rank, quote
from bot.logs.steps import tail_before
from bot.model.log import JOB_TIME_LIMIT, Cause

_RUNNER_TROUBLE = (
    "The runner has received a shutdown signal",
    "lost communication with the server",
    "while awaiting a runner",
    "was not acquired by Runner",
    "The hosted runner encountered an error",
    "GitHub Actions has encountered an internal error",
    "The job was not started because",
    "pod failed to come online",
    "is unhealthy with phase status",
    "Failed to resolve action download info",
    "Failed to download archive '",
    "' download has timed out",
)
_OUT_OF_TIME = (
    JOB_TIME_LIMIT,
    "' has timed out after ",
    "The action has timed out",
    "Final attempt failed. Timeout of ",
    "Process completed with exit code 124.",  # What the `timeout` command exits with.
)


class Actions(Reader):
    name = "actions"
    cues = tuple(phrase.encode() for phrase in (*_RUNNER_TROUBLE, *_OUT_OF_TIME))

    _stopped = False

    def read_line(self, line: Line) -> None:
        # An action that does not exist, or is private, is the workflow's own fault.
        if self._stopped or not line.marked or _was_refused(line):
            return
        self._stopped = True
        lost = any(phrase in line.text for phrase in _RUNNER_TROUBLE)
        self.state.add_error(
            line,
            Cause.INFRA if lost else Cause.TIMEOUT,
            line.text.removeprefix("Error: "),
            tool=self.name,
            excerpt=[quote(tail_before(line)), line.text],
            rank=Rank.FATAL,
            generic=not lost,
        )


def _was_refused(line: Line) -> bool:
    return "Failed to download" in line.text and any(re.search(r"\b40[134] \(", t) for t in line.before(3))
