"""`meson test`: a line for each result, with a failed test's output after it, or before it when verbose."""

import re
from collections.abc import Iterable

from bot.logs.commands import with_operand
from bot.logs.invocation import FailureOutput, Span
from bot.logs.lines import Line
from bot.logs.printed import test_name
from bot.logs.regions import Region, at_line_start
from bot.logs.runners.base import BLOCK_LINES, StartedTests, TotalsRunner, add_up, texts, until
from bot.model.framework import Framework
from bot.model.log import Counts, Outcome

_OUTCOMES = {
    b"OK": Outcome.PASSED,
    b"EXPECTEDFAIL": Outcome.PASSED,
    b"SKIP": Outcome.SKIPPED,
    b"IGNORED": Outcome.SKIPPED,
}
_WORDS = {
    Outcome.PASSED: ("ok", "expected fail"),
    Outcome.FAILED: ("fail", "unexpected pass", "timeout"),
    Outcome.SKIPPED: ("skipped", "skip", "ignored"),
}
_NUMBERED = r" *+\d++/\d++ (.*\S) ++"
_UNFAILED = _NUMBERED.encode() + rb"(%b) ++(\d++\.\d++) ?s" % b"|".join(_OUTCOMES)
_RUNNING = _NUMBERED.encode() + rb"RUNNING *+$"
_FAILED = _NUMBERED + r"(FAIL|ERROR|TIMEOUT|UNEXPECTEDPASS|INTERRUPT) ++(\d++\.\d++) ?s(.*)"
_OWN_LINE = _NUMBERED + r"(?:RUNNING$|[A-Z]++ ++\d++\.\d++ ?s)|Summary of Failures:|Ok: ++\d|##\["
_DECORATION = r"$|>>> |[―-]{3}|std(?:out|err):$|Listing only the last|.* time out \(After "
_COUNT = r"([A-Za-z ]{2,20}): ++(\d{1,9})$"
_OUTPUT_LINES = 60


def _suite_and_test(name: str) -> tuple[str, str]:
    """Meson prints `suite - project:test`, and its older versions `project:suite / test`."""
    if found := re.fullmatch(r"(\S++) - ([^:]++:.+)", name):
        return found[1], found[2]
    suite, _, test = name.rpartition(" / ")
    return suite, test or name


MESON = Framework(
    "meson",
    runs_programs=True,
    suite_of=lambda name: _suite_and_test(name)[0] or None,
    command=lambda name: with_operand("meson test --print-errorlogs", _suite_and_test(name)[1]),
)


class Meson(TotalsRunner):
    framework = MESON
    own_line = _OWN_LINE
    cues = (
        *(b" FAIL    ", b" ERROR     ", b" TIMEOUT   ", b" UNEXPECTEDPASS ", b" INTERRUPT   "),
        *(b"Ok:     ", b"No tests defined.", b"No suitable tests defined."),
    )
    bulk_cues = (b" OK     ", b" SKIP    ", b" EXPECTEDFAIL ", b" IGNORED   ", b" RUNNING")

    def reset(self) -> None:
        super().reset()
        self._starts = StartedTests(at_line_start(_RUNNING))

    def running(self) -> Iterable[FailureOutput]:
        for printed, offset in self._starts.offsets().items():
            if (name := test_name(printed)) not in self.outcomes and name not in self.failed:
                yield FailureOutput(name, Span(offset), "Still running")

    def read_bulk(self, region: Region) -> None:
        if not self.current and (first := region.first(at_line_start(b"(?:%b|%b)" % (_UNFAILED, _RUNNING)))):
            self.begin(first.offset)
        if self.current:
            self._starts.read(region)
            names, statuses, seconds = region.columns(at_line_start(_UNFAILED))
            self.record(names, map(_OUTCOMES.__getitem__, statuses))
            self.record_times(names, seconds)

    def read_line(self, line: Line) -> None:
        if failed := re.match(_FAILED, line.text):
            self._read_failure(line, test_name(failed[1]), " ".join([failed[2], *failed[4].split()]))
            self.seconds[test_name(failed[1])] = float(failed[3])
        elif re.match(r"Ok: ++\d", line.text) and any(text.startswith("Fail: ") for text in line.after(2)):
            counts = (re.match(_COUNT, text) for text in (line.text, *line.after(6)))
            self.end_with_totals(
                line, add_up(((count[1].lower(), count[2]) for count in counts if count), _WORDS)
            )
        elif re.fullmatch(r"No (?:suitable )?tests defined\.", line.text):
            self.end_with_totals(line, Counts())

    def _read_failure(self, line: Line, name: str, status: str) -> None:
        live = next(line.before(), "").startswith(("―――", "---"))  # Verbose, and one test at a time.
        if live:
            lines = [*reversed(until(_OWN_LINE, line.preceding(BLOCK_LINES))), line]
        else:
            lines = [line, *until(_OWN_LINE, line.following(BLOCK_LINES))]
        output = [
            text for text in texts(lines[:-1] if live else lines[1:]) if not re.match(_DECORATION, text)
        ]
        self.fail(name, self.span(lines[0], lines[-1]), status, output[-_OUTPUT_LINES:])
