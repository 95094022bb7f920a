"""Catch2 v2 and v3, with the console or the compact reporter. The compact one names no failed test."""

import re
from collections import Counter
from collections.abc import Iterable
from itertools import pairwise

from bot.logs.commands import escaped, possible_cases
from bot.logs.invocation import FailureOutput, Span
from bot.logs.lines import Line
from bot.logs.printed import test_name
from bot.logs.regions import Region, at_line_start
from bot.logs.runners.base import DURATION_CUES, TotalsRunner, add_up, joined, texts, until
from bot.logs.runners.dialect import XmlDialect, name_alone
from bot.logs.runners.expected_failures import cases_adding_up_to, likeliest_first
from bot.logs.tools.places import leading_place
from bot.model.framework import TEST_PROGRAM, Framework, usual_family
from bot.model.log import Counts, Outcome

_WIDTH = 79
_RULE = "-{40}"
_DURATION = rb"(\d++\.\d{3}) s: (.+)"
_COMPACT_FAILURE = r".*\.(?:c[cpx]+|cu|h[hpx]*|cuh)(?::\d++|\(\d++\)): failed: "
_ALL_PASSED = r"All tests passed \(\d++ assertions? in (\d++) test cases?\)"
_COMPACT_TOTALS = r"(Passed|Failed) (both |all )?(\d++) test cases?(?: with |, failed | \(no assertions)"
_COUNT = r"(?<!\d)(\d{1,9}) (passed|failed as expected|failed|skipped)"
_WORDS = {
    Outcome.PASSED: ("passed", "failed as expected"),
    Outcome.FAILED: ("failed",),
    Outcome.SKIPPED: ("skipped",),
}
_BODY_END = r"$|\d++\.\d{3} s: |={40}"
_HEADING_LINES = 7
_STOPPED = r"SIG(?:TERM|INT) - "


def _command(name: str) -> list[str]:
    spec = ",".join(escaped(case, '\\,[]*"~') for case in possible_cases(name))
    return [TEST_PROGRAM, f"\\{spec}" if name[0] in "-/" else spec]


CATCH2 = Framework(
    "catch2",
    family_of=lambda name: usual_family(name.partition(" - ")[0]),
    command=_command,
    test_of_entry=lambda name: name.partition("/")[0],
)


_XML = XmlDialect(
    lambda first: first.suite.get("hostname") == "tbd" or first.case.get("classname", "").endswith(".global"),
    name_alone,
    message_in=lambda text: re.sub(r"\nat .*$", "", text),
    skipped_means=lambda skipped: (
        Outcome.PASSED if "!mayfail" in skipped.get("message", "") else Outcome.SKIPPED
    ),
    place_comes_last=True,
)


class Catch2(TotalsRunner):
    framework = CATCH2
    xml = _XML
    cues = (
        *(b"Randomness seeded to: ", b"Run with -? for options", b"." * 40 + b"\n"),
        *(b": FAILED:\n", b": SKIPPED:\n", b": failed: ", b"No assertions in "),
        *(b"test cases: ", b"All tests passed (", b"No tests ran"),
        *(b" test case with ", b" test cases with ", b" test case, failed ", b" test cases, failed "),
        *(b" test case (no assertions", b" test cases (no assertions"),
    )
    bulk_cues = DURATION_CUES

    def reset(self) -> None:
        super().reset()
        self._case: tuple[str, Line] | None = None
        self._failed_assertions: Counter[str] = Counter()
        self._thrown: set[str] = set()
        self._heading: list[str] = []  # The case and its open sections, if it has any.
        self._stopped: list[FailureOutput] = []

    def running(self) -> Iterable[FailureOutput]:
        return self._stopped

    def read_bulk(self, region: Region) -> None:
        seconds, names = region.columns(at_line_start(_DURATION))
        self.record_times(names, seconds)

    def read_line(self, line: Line) -> None:
        text = line.text
        if (
            self.channel
            and text.startswith(("Randomness seeded to: ", "All tests passed"))
            and not self.current
        ):
            return  # Inside `ctest -V` only failures matter, and there may be thousands of these.
        if text.startswith("Randomness seeded to: "):
            if "Run with -? for options" not in line.before(3):  # v2 prints the seed second.
                self.begin(line.offset)
        elif text == "Run with -? for options":
            (self.begin if self._case else self.ongoing)(line.offset)
        elif not text.strip("."):
            self._read_header(line)
        elif text.endswith(": FAILED:") and self._case:
            self._read_failure(line, *self._case)
        elif text.endswith(": SKIPPED:") and self._case:
            self.outcomes[self._case[0]] = Outcome.SKIPPED
        elif text.startswith("No assertions in ") and self._case:
            self._failed_assertions[self._case[0]] += 1
            self.fail(self._case[0], self.span(line, line), text)
        elif compact := re.match(_COMPACT_FAILURE, text):
            self.ongoing(line.offset)
            self.error(line, text[compact.end() :], leading_place(text))
        else:
            self._read_totals(line)

    def _read_header(self, dots: Line) -> None:
        """Between two rules stand the test case and its sections, then its place, then the dots."""
        above = dots.preceding(60)
        if len(until(_RULE, above)) == 1 and (title := until(_RULE, above)[::-1]):
            self.ongoing(title[0].offset)
            self._case = test_name(_unwrap(texts(title))), title[0]
            self.outcomes.setdefault(self._case[0], Outcome.PASSED)
            self._heading = texts(title[:_HEADING_LINES]) if title[-1].text.startswith(" ") else []

    def _read_failure(self, line: Line, name: str, header: Line) -> None:
        body = [line, *until(_BODY_END, line.following(40))]
        message = joined(text for text in texts(body[1:]) if "{Unknown expression after" not in text)
        crashed = "due to a fatal error condition" in message
        if crashed and re.search(_STOPPED, message):
            self._stopped.append(
                FailureOutput(name, Span(line.offset, channel=self.channel), "Still running")
            )
            return
        self._failed_assertions[name] += 1
        if crashed or "unexpected exception" in message:
            self._thrown.add(name)
        self.fail(name, self.crash_span(header, body[-1]) if crashed else self.span(line, body[-1]))
        self.error(line, message or "FAILED", leading_place(line.text), [*self._heading, *texts(body)])

    def _read_totals(self, line: Line) -> None:
        text = line.text
        if re.match(r"test cases: +\d", text):
            self._subtract_expected_failures(text, next(line.after(), ""))
            counted = ((word, number) for number, word in re.findall(_COUNT, text))
            self._end(line, None if self._stopped else add_up(counted, _WORDS))
        elif passed := re.match(_ALL_PASSED, text):
            self._end(line, Counts(passed=int(passed[1])))
        elif re.fullmatch(r"No tests ran\.?", text):
            if any(above.startswith(("=" * 40, "No test cases matched")) for above in line.before(1)):
                self._end(line, Counts())
        elif compact := re.match(_COMPACT_TOTALS, text):
            verdict, every, number = compact.groups()
            failures = Counts(failed=int(number)) if every else None  # v2 does not say how many passed.
            self._end(line, Counts(passed=int(number)) if verdict == "Passed" else failures)

    def _subtract_expected_failures(self, *totals: str) -> None:
        cases, assertions = (re.search(r" (\d{1,9}) failed as expected", text) for text in totals)
        if cases and assertions:
            names = sorted(likeliest_first(list(self.failed)), key=self._thrown.__contains__)
            number = min(int(cases[1]), len(names))
            fitting = cases_adding_up_to(names, self._failed_assertions, int(assertions[1]), [number])
            self.guess_expected(fitting or names[:number])

    def _end(self, line: Line, totals: Counts | None) -> None:
        # Sections have durations too, so the names are all test cases only if their number agrees.
        if totals and len(self.seconds) == totals.total:
            self.outcomes = dict.fromkeys(self.seconds, Outcome.PASSED) | self.outcomes
        self.end_with_totals(line, totals)


def _unwrap(title: list[str]) -> str:
    """The test case's name. Its later lines start at the margin, or under what follows its first `: `."""
    name, hanging = title[0], title[0].find(": ") + 2
    for above, text in pairwise(title):
        indent = len(text) - len(text.lstrip())
        had_no_room = len(above) + len(text.lstrip().partition(" ")[0]) >= _WIDTH
        if indent and not (indent == hanging and had_no_room):
            break
        name += text.lstrip() if re.search(r"\S[-/=]$|::$", above) else " " + text.lstrip()
    return name
