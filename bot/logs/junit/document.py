"""Collects a file's test cases into columns. Text is looked at only inside a failed case."""

from array import array
from collections import defaultdict
from math import nan
from xml.parsers import expat

from msgspec.structs import replace

from bot.errors import UserError
from bot.logs.junit.failures import FailedCase, explain
from bot.logs.junit.writers import UNKNOWN_WRITER, writer_of
from bot.logs.runners.dialect import Attributes, FirstCase
from bot.logs.user_patterns import ErrorPatterns
from bot.model.log import MAX_FINDINGS, Finding, Outcome
from bot.text import clean_line, shorten

MAX_DEPTH = 100
MAX_KEPT_CHARS = 1 << 20  # Of one failed case.

_LONGEST_TEST_SECONDS = 1e7
_PASSED, _FAILED, _SKIPPED, _FLAKY = map(int, Outcome)
_STATUSES = dict.fromkeys(("disabled", "notrun", "skipped"), _SKIPPED) | dict.fromkeys(
    ("fail", "failed", "errored"), _FAILED
)
_FAILURES = ("failure", "error")
_OUTPUTS = ("system-out", "system-err")
_NOTABLE = frozenset({"testsuite", "failure", "error", "skipped", "flakyFailure", "flakyError"})


class Document:
    def __init__(self, label: str, error_patterns: ErrorPatterns, keep_parameters: bool) -> None:
        self.names: list[str] = []
        self.outcomes = bytearray()
        self.seconds = array("f")
        self.parameters: dict[int, str] = {}  # By the case's index.
        self.findings: list[Finding] = []
        self.findings_cut = False
        self.declared_tests = self.declared_failures = False
        self.writer = UNKNOWN_WRITER

        self._label = label
        self._error_patterns = error_patterns
        self._keep_parameters = keep_parameters
        self._root: Attributes | None = None
        self._suite: Attributes = {}
        self._case: Attributes = {}
        self._expected_to_fail: Attributes | None = None  # The latest case with an expected failure.
        self._case_seen = False
        self._depth = 0
        self._case_depth = 0  # Of the open case, or 0.
        self._failure: FailedCase | None = None
        self._text: list[str] = []
        self._text_depth = 0  # Of the element whose text is being kept, or 0.
        self._chars_left = 0

        self.parser = expat.ParserCreate("utf-8", intern=None)  # Interning only costs time.
        self.parser.buffer_text = True
        self.parser.StartElementHandler = self._start_root
        self.parser.EndElementHandler = self._end

    def has_begun(self) -> bool:
        return self._root is not None

    def close_failure(self) -> None:
        if self._failure:
            self.findings.append(explain(self._failure, self.writer, self._error_patterns))
            self._failure = None

    def merge_attempts(self) -> None:
        """Entries with one name become one test. It is flaky if the last passed, and none failed outright."""
        if len(set(self.names)) == len(self.names):
            return
        merged: dict[str, tuple[int, float]] = {}
        for name, outcome, seconds in zip(self.names, self.outcomes, self.seconds, strict=True):
            if name in merged and merged[name][0] == _FAILED:
                continue
            merged[name] = _FLAKY if name in merged and outcome == _PASSED else outcome, seconds
        by_test: dict[str | None, list[Finding]] = defaultdict(list)
        for finding in self.findings:
            by_test[finding.test].append(finding)
        self.findings = [replace(first, others=(*first.others, *rest)) for first, *rest in by_test.values()]
        self.names, self.parameters = list(merged), {}
        self.outcomes = bytearray(outcome for outcome, _ in merged.values())
        self.seconds = array("f", (seconds for _, seconds in merged.values()))

    def _start_root(self, tag: str, attributes: Attributes) -> None:
        if tag not in ("testsuites", "testsuite"):
            raise UserError(
                f"{self._label} is not JUnit XML: its root is <{shorten(clean_line(tag), 40)}>, "
                "not <testsuite(s)>. Use the test runner's JUnit reporter, or pass its console log."
            )
        self._root = attributes
        self.parser.StartElementHandler = self._start
        self._start(tag, attributes)

    def _start(self, tag: str, attributes: Attributes) -> None:
        """Runs for every element, so a passing case is handled without a further call."""
        self._depth = depth = self._depth + 1
        if depth > MAX_DEPTH:
            raise UserError(f"{self._label} nests elements more than {MAX_DEPTH} deep. Is it a test report?")
        if tag == "testcase":
            if self._failure:
                self.close_failure()
            if not self._case_seen:
                self._case_seen = True
                self.writer = writer_of(FirstCase(self._root or {}, self._suite, attributes))
            self._case, self._case_depth = attributes, depth
            self.names.append(self.writer[attributes.get("classname", ""), attributes.get("name", "")])
            try:
                seconds = float(attributes["time"])
            except (KeyError, ValueError):
                seconds = nan
            self.seconds.append(seconds if 0 <= seconds < _LONGEST_TEST_SECONDS else nan)
            self.outcomes.append(outcome := _STATUSES.get(attributes.get("status", ""), _PASSED))
            if outcome == _FAILED:
                self._fail()
            if self._keep_parameters:
                self._note_parameters(attributes)
        elif tag in _NOTABLE:
            self._start_notable(tag, attributes)
        elif (
            self._failure and tag in _OUTPUTS and (self._case_depth or self.writer.dialect.output_after_case)
        ):
            self._keep_text(self._failure.output)

    def _start_notable(self, tag: str, attributes: Attributes) -> None:
        if tag == "testsuite":
            self._suite = attributes
            self.declared_tests |= attributes.get("tests", "0") != "0"
            self.declared_failures |= any(
                attributes.get(key, "").strip("0") for key in ("failures", "errors")
            )
        elif not self._case_depth:
            if tag in _FAILURES:
                self._fail_suite(attributes)
        elif self._case is not self._expected_to_fail:
            means = self.writer.dialect.skipped_means(attributes) if tag == "skipped" else _FLAKY
            if means == _PASSED and self.outcomes[-1] != _FAILED:
                self._expected_to_fail = self._case
            elif means == _FAILED or tag in _FAILURES:
                self._fail()
                self._keep_failure(attributes)
            elif self.outcomes[-1] in (_PASSED, _FLAKY):
                self.outcomes[-1] = _SKIPPED if tag == "skipped" else _FLAKY

    def _fail_suite(self, attributes: Attributes) -> None:
        """A failure outside any case, as when a suite cannot load, counts as a test of the suite's name."""
        self.close_failure()
        self._case = {"name": self._suite.get("name", "")}
        self.names.append(UNKNOWN_WRITER["", self._case["name"]])
        self.seconds.append(nan)
        self.outcomes.append(_FAILED)
        self._fail()
        self._keep_failure(attributes)

    def _keep_failure(self, attributes: Attributes) -> None:
        if self._failure and self._failure.attributes is None:
            self._failure.attributes = attributes
            self._keep_text(self._failure.text)

    def _fail(self) -> None:
        self.outcomes[-1] = _FAILED
        if len(self.findings) >= MAX_FINDINGS:
            self.findings_cut = True
        elif self._failure is None:
            self._failure = FailedCase(self.names[-1], self._case, None, [], [])
            self._chars_left = MAX_KEPT_CHARS

    def _note_parameters(self, attributes: Attributes) -> None:
        if given := [attributes[key] for key in ("type_param", "value_param") if key in attributes]:
            self.parameters[len(self.names) - 1] = ", ".join(given)

    def _keep_text(self, pieces: list[str]) -> None:
        if not self._text_depth:
            self._text, self._text_depth = pieces, self._depth
            self.parser.CharacterDataHandler = self._add_text

    def _add_text(self, text: str) -> None:
        if self._chars_left > 0:
            self._text.append(text)
            self._chars_left -= len(text)

    def _end(self, tag: str) -> None:
        depth = self._depth
        self._depth = depth - 1
        if depth == self._case_depth:
            self._case_depth = 0
        elif depth == self._text_depth:
            self._text.append("\n")
            self._text_depth = 0
            self.parser.CharacterDataHandler = None
