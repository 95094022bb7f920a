"""doctest's console reporter. Its count of skipped test cases includes those that a filter left out."""

import re
from collections.abc import Iterable

from bot.logs.commands import escaped, possible_cases
from bot.logs.invocation import FailureOutput, Span
from bot.logs.lines import Line
from bot.logs.printed import test_name
from bot.logs.regions import Region, at_line_start
from bot.logs.runners.base import DURATION_CUES, TotalsRunner, add_up, joined, texts, until
from bot.logs.runners.dialect import XmlDialect, name_alone
from bot.logs.tools.places import Place, leading_place
from bot.model.framework import TEST_PROGRAM, Framework
from bot.model.log import Outcome

_DURATION = rb"(\d++\.\d{6}) s: (.+)"
_FAILURE = r"[^\n]{1,500}?(?::\d++|\(\d++\)): (?:FATAL )?ERROR: "
_BODY_END = r"$| *+={40}|\d++\.\d{6} s: "
_COUNT = r"\| ++(?P<number>\d{1,9}) (?P<word>\w++)"
_WORDS = {Outcome.PASSED: ("passed",), Outcome.FAILED: ("failed",), Outcome.SKIPPED: ("skipped",)}
_ALLOWED_TO_FAIL = "so marking it as not failed"
_VERDICTS = ("Test case exceeded time limit of ", "Should have failed but didn't!", "Didn't fail exactly ")
_MAX_SUBCASES = 6
_STOPPED = r"CRASHED: SIG(?:TERM|INT) - "


def _command(name: str) -> list[str]:
    indented = f"  {name}" if name.startswith("Scenario: ") else name  # The indent is part of its name.
    return [
        TEST_PROGRAM,
        "--test-case=" + ",".join(escaped(case, "\\,") for case in possible_cases(indented)),
    ]


DOCTEST = Framework(
    "doctest",
    command=_command,
    test_of_entry=lambda name: name.partition("/")[0],
    xml_lists_skipped=False,
)


_XML = XmlDialect(lambda first: "doctest_version" in first.suite, name_alone, message_in=lambda text: text)


class Doctest(TotalsRunner):
    framework = DOCTEST
    xml = _XML
    cues = (
        *(b"[doctest] doctest version", b"[doctest] test cases:", b"TEST CASE:  ", b"  Scenario: "),
        *(b": ERROR: ", b": FATAL ERROR: "),
        *map(str.encode, (_ALLOWED_TO_FAIL, *_VERDICTS)),
    )
    bulk_cues = DURATION_CUES

    def reset(self) -> None:
        super().reset()
        self._case: tuple[str, Line] | None = None
        self._heading: list[str] = []  # The case and its open subcases, if it has any.
        self._stopped: list[FailureOutput] = []

    def running(self) -> Iterable[FailureOutput]:
        return self._stopped

    def read_bulk(self, region: Region) -> None:
        if self.current:
            seconds, names = region.columns(at_line_start(_DURATION))
            self.record_times(names, seconds)

    def read_line(self, line: Line) -> None:
        text = line.text.lstrip()  # A script or a build tool may indent it.
        if text.startswith("[doctest] doctest version"):
            # Listing the test cases prints the version too.
            if not any(later.startswith("[doctest] listing ") for later in line.after(2)):
                self.begin(line.offset)
        elif text.startswith("[doctest] test cases:"):
            counted = ((word, number) for number, word in re.findall(_COUNT, text))
            self.end_with_totals(line, None if self._stopped else add_up(counted, _WORDS))
        elif text.startswith(("TEST CASE:  ", "Scenario: ")):
            self._read_header(line)
        elif self._case:
            self._read_in_case(line, *self._case)

    def _read_header(self, line: Line) -> None:
        """After a rule: the test case's place, perhaps a description and a suite, then its name."""
        above = until(" *+={40}", line.preceding(5))
        if 0 < len(above) < 5 and _place(above[-1]):
            self.ongoing(above[-1].offset)
            self._case = test_name(line.text.lstrip().removeprefix("TEST CASE:  ")), above[-1]
            self.outcomes[self._case[0]] = Outcome.PASSED
            subcases = texts(until("$", line.following(_MAX_SUBCASES)))
            self._heading = [line.text, *subcases] if subcases else []

    def _read_in_case(self, line: Line, name: str, header: Line) -> None:
        if failure := re.match(_FAILURE, line.text):
            self._read_failure(line, name, header, line.text[failure.end() :])
        elif _ALLOWED_TO_FAIL in line.text:
            self.failed.pop(name, None)
        elif line.text.lstrip().startswith(_VERDICTS):
            self.fail(name, self.span(line, line))
            self.error(line, line.text, _place(header))

    def _read_failure(self, line: Line, name: str, header: Line, message: str) -> None:
        if re.search(_STOPPED, message):
            self._stopped.append(
                FailureOutput(name, Span(line.offset, channel=self.channel), "Still running")
            )
            return
        body = [line, *until(_BODY_END, line.following(40))]
        crashed = message.startswith("test case CRASHED")
        self.fail(name, self.crash_span(header, body[-1]) if crashed else self.span(line, body[-1]))
        self.error(line, joined([message, *texts(body[1:])]), _place(line), [*self._heading, *texts(body)])


def _place(line: Line) -> Place | None:
    return leading_place(line.text.lstrip())
