"""CTest's `LastTest.log`, printed after the run. It explains that run's failures and counts nothing again."""

import re

from bot.logs.invocation import Claim, Invocation, Span, test_name
from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.runners.ctest import CTest

_TEST = re.compile(r"\d+/\d+ Testing: (.+)")


class CTestLog(Reader):
    name = "ctest log"
    cues = (b"Start testing: ", b" Testing: ", b"End testing: ")

    _run: Invocation | None = None
    _output: Span | None = None

    def read_line(self, line: Line) -> None:
        if line.text.startswith("Start testing: "):
            runs = (run for run in reversed(self.notes.invocations) if run.runner == CTest.name)
            self._run = next((run for run in runs if run.span.channel == self.channel), None)
        elif line.text.startswith("End testing: "):
            self.finish(line.offset)
        elif self._run and (test := _TEST.match(line.text)):
            self.finish(line.offset)
            self._output = Span(line.offset, channel=self.channel)
            self._run.outputs.append(self._output)
            self._run.claims.append(Claim(test_name(test[1]), self._output))

    def finish(self, offset: int) -> None:
        if self._output:
            self._output.end = min(self._output.end, offset)
