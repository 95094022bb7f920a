"""`meson test`: a line for each result, with a failed test's output after it, or before it when verbose."""

import re
from collections.abc import Iterable

from bot.logs.invocation import Claim, Span, test_name
from bot.logs.lines import Line, Stretch
from bot.logs.runners.tally import BLOCK_LINES, Tally, add_up, columns, first_line, texts, until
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
_NUMBERED = r" *+(\d++)/\d++ (.*\S) ++"
_UNFAILED = _NUMBERED.encode() + rb"(%b) ++(\d++\.\d++) ?s" % b"|".join(_OUTCOMES)
_RUNNING = _NUMBERED.encode() + rb"RUNNING *+$"
_FAILED = _NUMBERED + r"(FAIL|ERROR|TIMEOUT|UNEXPECTEDPASS|INTERRUPT) ++(\d++\.\d++) ?s(.*)"
_OWN_LINE = _NUMBERED + r"(?:RUNNING$|[A-Z]++ ++\d++\.\d++ ?s)|Summary of Failures:|Ok: ++\d|##\["
_DECORATION = r"$|>>> |[―-]{3}|std(?:out|err):$|Listing only the last|.* time out \(After "
_COUNT = r"([A-Za-z ]{2,20}): ++(\d{1,9})$"
_OUTPUT_LINES = 60


class Meson(Tally):
    name = "meson"
    wraps = True
    cues = (
        *(b" FAIL    ", b" ERROR     ", b" TIMEOUT   ", b" UNEXPECTEDPASS ", b" INTERRUPT   "),
        *(b"Ok:     ", b"No tests defined.", b"No suitable tests defined."),
    )
    bulk_cues = (b" OK     ", b" SKIP    ", b" EXPECTEDFAIL ", b" IGNORED   ", b" RUNNING  ")

    def reset(self) -> None:
        super().reset()
        self._started: dict[str, int] = {}

    def running(self) -> Iterable[Claim]:
        ended = self.outcomes | self.failed
        return [
            Claim(name, Span(at), "Still running") for name, at in self._started.items() if name not in ended
        ]

    def read_bulk(self, stretch: Stretch) -> None:
        if started := columns(stretch, _RUNNING, b" RUNNING"):
            self.ongoing(first_line(stretch, _RUNNING).offset)
            self._started |= dict.fromkeys(map(test_name, started[1]), stretch.offset)
        if results := columns(stretch, _UNFAILED):
            _, names, statuses, seconds = results
            self.ongoing(first_line(stretch, _UNFAILED).offset)
            self.record(names, map(_OUTCOMES.__getitem__, statuses))
            self.record_times(names, seconds)

    def read_line(self, line: Line) -> None:
        if failed := re.match(_FAILED, line.text):
            self._read_failure(line, test_name(failed[2]), " ".join([failed[3], *failed[5].split()]))
            self.seconds[test_name(failed[2])] = float(failed[4])
        elif re.match(r"Ok: ++\d", line.text) and any(text.startswith("Fail: ") for text in line.after(2)):
            counts = (re.match(_COUNT, text) for text in (line.text, *line.after(6)))
            self.conclude(line, add_up(((count[1].lower(), count[2]) for count in counts if count), _WORDS))
        elif re.fullmatch(r"No (?:suitable )?tests defined\.", line.text):
            self.conclude(line, Counts())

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
