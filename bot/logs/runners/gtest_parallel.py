"""gtest-parallel: a numbered line for each GoogleTest case, and after a failed one its output and a verdict.

It prints no totals, and shows a skipped case as passed.
"""

import re
from itertools import repeat

from bot.logs.invocation import FailureOutput, Invocation, Span
from bot.logs.lines import Line
from bot.logs.printed import MILLISECONDS, test_name, test_names
from bot.logs.regions import Region, at_line_start
from bot.logs.runners.base import BLOCK_LINES, Runner, until
from bot.logs.runners.gtest import GTEST
from bot.model.log import Outcome

_OPENING = r"\[0/(\d{1,9})\] Running tests\.\.\.$"
_NUMBERED = r"\[\d++/(\d{1,9})\] ([^\s.]++\.\S++) "
_ENDED = _NUMBERED + r"\((\d++) ms\)$"
_VERDICT = _NUMBERED + r"(returned(?:/aborted)? with exit code -?\d++)"


class GtestParallel(Runner):
    framework = GTEST
    own_line = _NUMBERED
    cues = (b"] Running tests...\n", b" returned/aborted with exit ", b" returned with exit code ")
    bulk_cues = (b" ms)\n",)

    _announced = 0  # Ninja prints the opening line too, so only a result begins an invocation.

    def read_line(self, line: Line) -> None:
        if opening := re.match(_OPENING, line.text):
            self.finish(line.offset)
            self._announced = int(opening[1])
        elif verdict := re.match(_VERDICT, line.text):
            self._announced = int(verdict[1])
            self._read_failure(line, test_name(verdict[2]), verdict[3].capitalize())

    def read_bulk(self, region: Region) -> None:
        if not self._announced:
            return
        ended = at_line_start(_ENDED.encode())
        _, names, times = region.columns(ended)
        if names and (first := region.first(ended)):
            passes = repeat(Outcome.PASSED, len(names))
            self.ongoing(first.offset).extend(test_names(names), passes, MILLISECONDS.of(times))

    def close(self, invocation: Invocation) -> None:
        if len(invocation.names) > self._announced:  # Retries are numbered beyond the total.
            invocation.merge_attempts(invocation.names)
        invocation.finished = len(invocation.names) >= self._announced
        invocation.outputs = [failure.span for failure in invocation.failure_outputs]

    def _read_failure(self, verdict: Line, name: str, status: str) -> None:
        output = until(_ENDED, verdict.preceding(BLOCK_LINES))
        span = Span((output or [verdict])[-1].offset, verdict.offset, self.channel)
        invocation = self.ongoing(span.start)
        if invocation.names[-1:] != [name]:
            invocation.add(name, Outcome.FAILED)
        invocation.outcomes[-1] = Outcome.FAILED
        invocation.failure_outputs.append(FailureOutput(name, span, status))
