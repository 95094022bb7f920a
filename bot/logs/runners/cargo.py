"""`cargo test`, also with `--quiet` or `--nocapture`. Each test program is one invocation."""

import re

from bot.logs.commands import with_operand
from bot.logs.invocation import Span
from bot.logs.lines import Line
from bot.logs.printed import test_name
from bot.logs.regions import Region, at_line_start
from bot.logs.runners.base import BLOCK_LINES, TotalsRunner, add_up, joined, texts, until
from bot.logs.tools.places import Place
from bot.model.framework import Framework
from bot.model.log import Outcome

_OUTCOMES = {b"ok": Outcome.PASSED, b"ignored": Outcome.SKIPPED, b"FAILED": Outcome.FAILED}
_WORDS = {Outcome.PASSED: ("passed",), Outcome.FAILED: ("failed",), Outcome.SKIPPED: ("ignored",)}
_RESULT = rb"test (.+?)(?: - should panic| - compile(?: fail)?)? \.\.\. (ok|ignored|FAILED)\b"
_OUTPUT = r"---- (.+) stdout ----$"
_OUTPUT_END = rf"{_OUTPUT}|(?:failures|successes):$|##\["
_PANIC = r"thread '(.*)' (?:\(\d++\) )?panicked at (\S+):(\d{1,9}):\d++:$"
_DOCTEST = r"(\S+) - .*\(line (\d{1,9})\)"
_PANIC_END = r"$|note: |stack backtrace:|FAILED$|ok$|test |thread '"
_TOTALS = r"test result: (?:ok|FAILED)\. (.* ignored; .*?)(?:; finished in (\d++\.\d++)s)?$"


def _command(name: str) -> list[str] | None:
    if " " in name:  # A doctest, whose name no filter matches exactly.
        return ["cargo", "test", "--doc"]
    return with_operand("cargo test -- --exact", name)


CARGO = Framework("cargo", command=_command)


class Cargo(TotalsRunner):
    framework = CARGO
    cues = (b" test\n", b" tests\n", b" stdout ----\n", b" panicked at ", b"test result: ")
    bulk_cues = (b" ... ok\n", b" ... ignored", b" ... FAILED\n")

    def reset(self) -> None:
        super().reset()
        self._outputs: dict[str, list[Line]] = {}

    def read_bulk(self, region: Region) -> None:
        if self.current:
            names, statuses = region.columns(at_line_start(_RESULT))
            self.record(names, map(_OUTCOMES.__getitem__, statuses))

    def read_line(self, line: Line) -> None:
        if re.fullmatch(r"running \d++ tests?", line.text) and not next(line.before(), ""):
            self.begin(line.offset)
        elif totals := re.match(_TOTALS, line.text):
            self._read_totals(line, totals)
        elif not self.current:
            return
        elif output := re.match(_OUTPUT, line.text):
            self._outputs[test_name(output[1])] = [line, *until(_OUTPUT_END, line.following(BLOCK_LINES))]
        elif panic := re.search(_PANIC, line.text):
            report = [line, *until(_PANIC_END, line.following(20))]
            # A doctest panics at a line of a generated file, so its own place is given.
            doctest = re.fullmatch(_DOCTEST, next(reversed(self._outputs), ""))
            place = Place(doctest[1], int(doctest[2])) if doctest else Place(panic[2], int(panic[3]))
            self._outputs.setdefault(test_name(panic[1]), report)  # A test's thread has the test's name.
            self.error(line, joined(texts(report[1:])) or "Panicked", place, texts(report))

    def _read_totals(self, line: Line, totals: re.Match[str]) -> None:
        counts = add_up(
            ((word, number) for number, word in re.findall(r"(\d{1,9}) (\w++)", totals[1])), _WORDS
        )
        listed = until("(?!$|    )", line.preceding(BLOCK_LINES)) if counts.failed else []
        for name in (test_name(entry.text) for entry in reversed(listed) if entry.text):
            lines = self._outputs.get(name)
            span = self.span(lines[0], lines[-1]) if lines else Span(line.offset, line.offset)
            self.fail(name, span, output=texts(lines[1:]) if lines else ())
        self.end_with_totals(line, counts, float(totals[2]) if totals[2] else None)
