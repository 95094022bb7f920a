"""Boost.Test's human-readable log and report, at any level, with GCC's or MSVC's form of a place.

By default it counts failed assertions, so the passes are the announced test cases that printed no error.
Its report counts the cases that a filter left out as skipped, like the disabled ones.
"""

import re
from collections import Counter
from collections.abc import Iterable

from bot.logs.invocation import FailureOutput, Span
from bot.logs.lines import Line
from bot.logs.printed import test_name
from bot.logs.regions import Region
from bot.logs.runners.base import StartedTests, TotalsRunner, add_up, joined, texts, until
from bot.logs.runners.dialect import XmlDialect
from bot.logs.runners.expected_failures import cases_adding_up_to, likeliest_first
from bot.logs.tools.places import leading_place, own_place
from bot.model.framework import TEST_PROGRAM, Framework, usual_family
from bot.model.log import Counts, Outcome

_OPENING = r"Running (\d{1,9}) test cases?\.\.\.$"
_FAILURE = r'(?<=[\d)]): (?:fatal )?error:? in "([^"]*+)": '
_DETAIL_END = (
    r"(?!Failure occurred in a following context|    \S|Mismatch (?:at|in) |Collections size"
    r"|Dynamic exception type: |std::exception::what: )"
)
_CONFIRMATION = r"\*\*\* (?:No errors|\d++ failures? (?:is|are)|Errors were) detected"
_REPORT = r'Test (?:module|suite) ".*" (?:has passed|has failed|was aborted|was skipped|has timed out)'
_REPORTED_COUNT = r"  (\d{1,9}) test cases? out of \d++ (.+)"
_REPORTED_CASE = r' +Test case "(.+)" (has passed|has failed|has timed out|was aborted|was skipped)'
_WORDS = {
    Outcome.PASSED: ("passed", "passed with warnings"),
    Outcome.FAILED: ("failed", "timed-out"),
    Outcome.SKIPPED: ("skipped",),
}
_PROGRESS = (
    rb'(Entering|Leaving) test (suite|case) "([^"\n]*+)"(?:; testing time: (\d{1,15})([um])k?s)?'
    rb'|Test case "([^"\n]++)" is skipped because (?!disabled)'
)
_ENTERED = rb'Entering test case "(.*)'
_SECONDS = {b"u": 1e-6, b"m": 1e-3}
_ENDS_THE_RUN = r"memory access violation|(?:signal: )?illegal "
_REPORT_LINES = 20_000


BOOST = Framework(
    "boost",
    suite_of=lambda name: name.rpartition("/")[0] or None,
    family_of=lambda name: usual_family(name.partition("/_")[0]),
    command=lambda name: [TEST_PROGRAM, f"--run_test={name}"],
)


_XML = XmlDialect(
    lambda first: first.root is first.suite and "id" in first.suite and "assertions" in first.case,
    test_name=lambda suites, name: f"{suites.replace('.', '/')}/{name}" if suites else name,
    message_in=lambda text: next(iter(re.findall(r"(?m)^- message: +(\S.*)", text)), None),
)


class Boost(TotalsRunner):
    framework = BOOST
    xml = _XML
    cues = (
        *(b" test case...\n", b" test cases...\n", b'error: in "', b'error in "'),
        *(b"*** No errors detected", b" is detected ", b" are detected ", b"*** Errors were detected"),
        b'Test module "',
    )
    bulk_cues = (b"ing test case ",)

    def reset(self) -> None:
        super().reset()
        self._announced: int | None = None
        self._failed_assertions: Counter[str] = Counter()
        self._fatal: set[str] = set()  # Never an expected failure.
        self._aborted = False
        self._suites: list[bytes] = []
        self._entered: str | None = None
        self._starts = StartedTests(re.compile(_ENTERED))

    def running(self) -> Iterable[FailureOutput]:
        if self._entered and self._entered not in self.failed:
            yield FailureOutput(self._entered, Span(max(self._starts.offsets().values())), "Still running")

    def read_bulk(self, region: Region) -> None:
        if not self.current:
            return
        self._starts.read(region)
        progress = zip(*region.columns(re.compile(_PROGRESS)), strict=True)
        # A test case's path is known only from the suites entered so far.
        for verb, kind, own_name, time, unit, skipped in progress:
            if skipped:
                self.outcomes[test_name(skipped)] = Outcome.SKIPPED
                continue
            if kind == b"suite":
                self._suites = [*self._suites, own_name] if verb == b"Entering" else self._suites[:-1]
                continue
            name = test_name(b"/".join([*self._suites, own_name]))
            self._entered = name if verb == b"Entering" else None
            if not self._entered:
                self.outcomes[name] = Outcome.PASSED
                self.seconds[name] = int(time or 0) * _SECONDS.get(unit, 0)

    def read_line(self, line: Line) -> None:
        if opening := re.match(_OPENING, line.text):
            self.begin(line.offset)
            self._announced = int(opening[1])
        elif failure := re.search(_FAILURE, line.text):
            self._read_failure(line, test_name(failure[1]), line.text[failure.end() :])
        elif re.match(_CONFIRMATION, line.text):
            self._subtract_expected_failures(line.text)
            self.end_with_totals(line, self._counted_totals())
        elif re.match(_REPORT, line.text):
            self._read_report(line)

    def _read_failure(self, line: Line, name: str, message: str) -> None:
        body = [line, *until(_DETAIL_END, line.following(12))]
        # An exception or a signal has no place of the project's, so the last checkpoint is the nearest.
        checkpoint = next((text for text in body[-1].after(2) if ": last checkpoint" in text), "")
        places = map(leading_place, (line.text.lstrip("*"), checkpoint))  # The progress bar shares its line.
        place = own_place((place for place in places if place and place.line), self.state.checkouts)
        if "(" in name:
            name = self._thrower(name, checkpoint)
        if "fatal error" in line.text.removesuffix(message):
            self._fatal.add(name)
        self._aborted |= bool(re.match(_ENDS_THE_RUN, message))
        self._failed_assertions[name] += 1
        aborts = message.startswith("signal: SIGABRT")
        self.fail(name, self.crash_span(line, body[-1]) if aborts else self.span(line, body[-1]))
        told = [text for text in (message, *texts(body[1:])) if ": Throw in function " not in text]
        self.error(line, joined(told) or message, place, texts(body))

    def _thrower(self, function: str, checkpoint: str) -> str:
        """`BOOST_THROW_EXCEPTION` puts its function where the test case's name belongs."""
        if self._entered:
            return self._entered
        if case := re.fullmatch(r"void (\S+)::test_method\(\)", function):
            return test_name(case[1].replace("::", "/"))
        entry = re.search(r'last checkpoint: "([^"]++)" (?:test|fixture) ', checkpoint)
        return test_name(entry[1]) if entry else function

    def _subtract_expected_failures(self, summary: str) -> None:
        if re.match(r"\*\*\* No errors|Test .*\" has passed", summary):
            self.failed.clear()
        elif expected := re.search(r"[( ](\d{1,9}) (?:failures? (?:is|are) expected|expected fail)", summary):
            names = likeliest_first([name for name in self.failed if name not in self._fatal])
            sizes = range(min(int(expected[1]) + 1, len(self.failed)))  # At least one really failed.
            self.guess_expected(cases_adding_up_to(names, self._failed_assertions, int(expected[1]), sizes))

    def _counted_totals(self) -> Counts | None:
        named = Counter((self.outcomes | dict.fromkeys(self.failed, Outcome.FAILED)).values())
        failed, skipped = named[Outcome.FAILED], named[Outcome.SKIPPED]
        if self.seconds:
            return Counts(named[Outcome.PASSED], failed, skipped)
        if self._announced is None or self._aborted:
            return None
        return Counts(max(self._announced - failed, 0), failed)

    def _read_report(self, line: Line) -> None:
        report = texts(until("(?!  |$)", line.following(_REPORT_LINES)))
        numbers = texts(until(r"(?!  \d)", line.following()))
        cases = list(filter(None, map(re.compile(_REPORTED_CASE).match, report)))
        if not cases:  # A detailed report leaves nothing to guess.
            self._subtract_expected_failures(" ".join([line.text, *numbers]))
        for case in cases:
            name = test_name(case[1])
            if case[2] in ("has passed", "was skipped"):
                self.failed.pop(name, None)
                self.outcomes[name] = Outcome.PASSED if case[2] == "has passed" else Outcome.SKIPPED
            else:
                self.failed[name] = None
        counted = filter(None, map(re.compile(_REPORTED_COUNT).match, numbers))
        self.end_with_totals(line, add_up(((count[2], count[1]) for count in counted), _WORDS))
