"""CTest's `LastTest.log` and Bazel's `test.log`, printed after the run: they explain it and count nothing."""

import re

from bot.logs.invocation import FailureOutput, Invocation, Span
from bot.logs.lines import Line
from bot.logs.printed import test_name
from bot.logs.reader import Reader
from bot.logs.state import ScanState

_HEADER = r"\d+/\d+ Testing: (?P<ctest>.+)|Executing tests from (?P<bazel>\S+)"


class SavedTestLogs(Reader):
    name = "saved test log"
    cues = (b" Testing: ", b"Executing tests from ", b"End testing: ", b"INFO: Analyzed ")

    def __init__(self, state: ScanState, channel: int | None) -> None:
        super().__init__(state, channel)
        self._output: Span | None = None
        self._ran_in: dict[tuple[str | None, str], Invocation] = {}
        self._indexed = 0

    def read_line(self, line: Line) -> None:
        header = re.match(_HEADER, line.text)
        if header or line.text.startswith(("End testing: ", "INFO: Analyzed ")):
            self.finish(line.offset)
        if header and self.channel is None:
            test = test_name(header["ctest"] or header["bazel"])
            if run := self._run_of(header.lastgroup, test):
                self._output = Span(line.offset)
                run.outputs.append(self._output)
                run.failure_outputs.append(FailureOutput(test, self._output))

    def finish(self, offset: int) -> None:
        if self._output:
            self._output.end = min(self._output.end, offset)

    def _run_of(self, runner: str | None, test: str) -> Invocation | None:
        for run in self.state.invocations[self._indexed :]:
            if run.runs_programs and run.finished:
                self._ran_in |= {(run.framework.name, name): run for name in run.names}
        self._indexed = len(self.state.invocations)
        return self._ran_in.get((runner, test))
