"""CTest, also under `--repeat`, `--progress` and `-T memcheck`, held to the totals of its summary.

It prints a line for each result, with a failed test's output after it, or before it when verbose.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise, takewhile

from bot.logs.commands import exact_pattern
from bot.logs.invocation import OPEN, FailureOutput, Invocation, Span
from bot.logs.lines import FRAME, Line
from bot.logs.printed import SECONDS, Memo, clean_name, test_name
from bot.logs.regions import Region, where
from bot.logs.runners.base import Runner, StartedTests
from bot.logs.runners.dialect import Attributes, FirstCase, XmlDialect, name_alone
from bot.logs.steps import ends_step
from bot.model.framework import Framework, Symptom
from bot.model.log import Category, Counts, Outcome

_DISABLED = b"Not Run (Disabled)"
_OUTCOMES = {b"Passed": Outcome.PASSED, b"Skipped": Outcome.SKIPPED, _DISABLED: Outcome.SKIPPED}
# The last branch takes a line that is no such result whole, so that no line is searched twice.
_UNFAILED = re.compile(
    rb"#(?:(\d++: [^ ]*+(?: [^ \n]*+)*?) \.++[ *]++(%b) ++(\d++\.\d++) sec|\d++: .*)"
    % b"|".join(map(re.escape, _OUTCOMES))
)
_NAMES: Memo[bytes, str] = Memo(lambda numbered: clean_name(numbered.partition(b": ")[2]))

_RESULT = re.compile(r"(?:\d/\d++|^(?:\d+>)?) *+(?:Test|MemCheck) ++#(\d++): ")
_COUNTED = re.compile(r"\d/(\d++) ++(?:Test|MemCheck) ++#")
_FAILURE = re.compile(r"\.\.\.(?=\*\*\*|Exit code 0x|[A-Z][\w :-]{0,60}\*\*\*Exception)")
_SECONDS = re.compile(r" (\d++\.\d++) sec$")
# Only a line that ends in a bracket is searched for a retry's number.
_START = re.compile(rb"Start ++(\d++: (?:.*+(?<!\))|.+(?= \(run \d++/\d++\))|.*+))")
_OWN_LINE = re.compile(rb"Start ++\d++: |(?:Test|MemCheck) ++#\d++: |% tests passed")
_NEXT_START = re.compile(FRAME + rb" *+Start ++\d++: ")
_LOST_BREAK = re.compile(
    rb"(?<=\S) (?= *+(?:Start +\d++: |\d++/\d++ Test +#\d|\d++% tests passed|Total Test time|The follow))"
    rb"|(?<=[:)]) (?=\s*+\d++ - )"
)
_LISTINGS = ("Total Tests: ", "All Labels:", "No Labels Exist")
_FAILED_LIST = "The following tests FAILED:"
_MAX_DEPTH = 3
_RUNS_BETWEEN_RERUNS = 200


CTEST = Framework(
    "ctest",
    runs_programs=True,
    command=lambda name: ["ctest", "--output-on-failure", "-R", exact_pattern(name)],
    symptoms={
        "timeout": Symptom.TIMED_OUT,
        "exception": Symptom.CRASHED,
        "subprocess": Symptom.CRASHED,
        "not run": Symptom.NOT_BUILT,
    },
)

_OPENING = re.compile(r"(?:\d+>)? *(?:Test|Memory check) project ")
_SUMMARY = re.compile(r"\d% tests passed(?:, (\d+) tests? failed)? out of (\d++)(?!,)")
_MSBUILD_NODE = re.compile(r"^\d+>")

_OWN_TEXT = re.compile(
    r" *+(?:Start +\d+: |test \d+$|(?:\d+/\d+ )?(?:Test|MemCheck) +#\d+: |\d+% tests passed|##\["
    r"|The following tests passed:)"
)
_TOTAL_TIME = re.compile(r"Total Test time \(real\) = +(\d+(?:\.\d+)?) sec")
_LISTED = re.compile(r"(?:\d+>)?\s*+(\d++) - (.+) \(([^()]++)\)[^()]*+$")
_OUTPUT_LINES = 60
_LISTED_LINES = 2_000


def _wrote_xml(first: FirstCase) -> bool:
    case = first.case
    same_names = case.get("name") == case.get("classname", "")
    return same_names and case.get("status") in ("run", "fail", "notrun", "disabled") and "result" not in case


def _skipped_means(skipped: Attributes) -> Outcome:
    """A test that could not run fails on the console, and is written down as skipped."""
    on_purpose = skipped.get("message", "SKIP_").startswith(("SKIP_", "Disabled"))
    return Outcome.SKIPPED if on_purpose else Outcome.FAILED


_XML = XmlDialect(_wrote_xml, name_alone, skipped_means=_skipped_means, status_only=True)


class CTest(Runner):
    framework = CTEST
    xml = _XML
    own_line = _OWN_TEXT.pattern
    cues = (
        b"Test project ",
        b"Memory check project ",
        b"% tests passed",
        b"No tests were found!!!",
        _FAILED_LIST.encode(),
        *(b"Total Tests: ", b"All Labels:", b"No Labels Exist"),
        b"***Failed",
        b"***Exception",
        b"***Timeout",
        *(b"***Not Run  ", b"***Not Run 0"),
        b".Exit code 0x",
    )
    bulk_cues = (b" sec\n", b"  Start ")
    joined_line_cues = (b" sec Start ", b" sec     Start ", b" sec       Start ")

    _inner: "CTest | None" = None  # A failed test's output can hold another CTest's.
    _inner_end = OPEN
    _depth = 0

    def begin(self, offset: int) -> Invocation:
        invocation = super().begin(offset)
        self._index = len(self.state.invocations) - 1
        self._keys: list[bytes] = []  # Each result's number, and perhaps a colon and more.
        self._disabled = 0
        self._failed_at: dict[int, int] = {}  # A retry's verbose output begins there.
        self._starts = StartedTests(_START)
        self._out_of: str | None = None  # The total in a failure's `3/9`.
        self._echoed_total: str | None = None  # That of results which a test printed.
        return invocation

    @staticmethod
    def split_lines(data: bytes) -> bytes:
        return _LOST_BREAK.sub(b"\n", data)

    def read_line(self, line: Line) -> None:
        text = line.text
        if inner := self._inner_at(line.offset):
            inner.read_line(line)
        elif _OPENING.match(text):
            self._read_opening(line)
        elif self._is_echo(text):
            return
        elif summary := _summary(text):
            invocation = self.ongoing(line.offset)
            self._note_empty_tests(invocation)
            self._read_summary(line, int(summary[2]), int(summary[1] or 0))
            self._merge_rerun(invocation)
        elif results := list(_RESULT.finditer(text, 0, text.rfind(": ") + 2)):
            # A terminal's progress line comes first.
            self._read_failure(line, int(results[-1][1]), text[results[-1].end() :])
        elif self._printing_output():
            return
        elif text.endswith(_FAILED_LIST) and not self.state.invocations:  # An excerpt with no summary.
            self._add_listed(self.begin(line.offset), line)
        elif text.endswith("No tests were found!!!"):
            self.complete(line.offset)
            if "Errors while running CTest" in next(line.after(), ""):
                self.state.add_error(line, Category.TEST, text, tool=self.name)
        elif text.startswith(_LISTINGS) and self.state.invocations[-1:] == [self.current]:
            self.state.invocations.pop()  # It ran nothing.
            self.current = None

    def read_bulk(self, region: Region) -> None:
        if inner := self._inner_at(region.offset):
            theirs, region = region.cut(self._inner_end)
            inner.read_bulk(theirs)
        if self._printing_output():
            lines = region.lines(_OWN_LINE)
            own = (line.offset for line in lines if line.channel is None and not self._is_echo(line.text))
            self._end_output(output_end := next(own, OPEN))
            region = region.cut(output_end)[1]
        if self.current and self.state.invocations[-1] is not self.current:
            region = region.without_channels()
        columns = region.columns(_UNFAILED)
        keys, statuses, times = where(columns[0], columns)
        if keys or self.current:
            invocation = self.ongoing(region.offset)
            invocation.extend(_NAMES.of(keys), map(_OUTCOMES.__getitem__, statuses), SECONDS.of(times))
            self._keys += keys
            self._disabled += statuses.count(_DISABLED)
            self._starts.read(region)

    def close(self, invocation: Invocation) -> None:
        if invocation.finished:
            return
        started, ended = self._starts.counted(), Counter(self._numbers())
        invocation.merge_attempts(self._numbers())
        for numbered, starts in started.items():
            if starts > ended[number := numbered.partition(b":")[0]]:
                span = Span(invocation.span.start, channel=int(number))
                invocation.failure_outputs.append(FailureOutput(_NAMES[numbered], span, "Still running"))
        if not (started or ended):  # It failed to load the tests, and that error is its own.
            invocation.outputs = []

    def finish(self, offset: int) -> None:
        if self._inner:
            self._inner.finish(min(offset, self._inner_end))
        super().finish(offset)

    def _inner_at(self, offset: int) -> "CTest | None":
        if self._inner and offset >= self._inner_end:
            self._inner.finish(self._inner_end)
        return self._inner if self._inner and self._inner.current else None

    def _read_opening(self, line: Line) -> None:
        if not (self.current and self._printing_output()) or self._depth == _MAX_DEPTH:
            self.begin(line.offset).folder = line.text.partition(" project ")[2]
            return
        self._inner = CTest(self.state, self.channel)
        self._inner._depth = self._depth + 1
        self._inner.begin(line.offset)
        killed = self.current.failure_outputs[-1].status == "Timeout"
        self._inner_end = _end_of_killed_output(line) if killed else OPEN

    def _read_failure(self, line: Line, number: int, result: str) -> None:
        if not (dots := _FAILURE.search(result)):
            return
        name, rest = test_name(result[: dots.start()].rstrip(".")), result[dots.end() :]
        invocation = self.ongoing(line.offset)
        self._end_output(line.offset)
        counted = _COUNTED.search(line.text)
        self._out_of, self._echoed_total = counted[1] if counted else self._out_of, None
        last = line
        if not _SECONDS.search(rest):  # A Windows exit code ends with a line break, and so does a regex.
            for last in line.following(10):
                rest += " " + _MSBUILD_NODE.sub("", last.text)
                if _SECONDS.search(rest):
                    break
        seconds = _SECONDS.search(rest)
        invocation.add(name, Outcome.FAILED, float(seconds[1]) if seconds else math.nan)
        self._keys.append(b"%d" % number)
        status = " ".join(_SECONDS.sub("", rest).replace("***", " ").split()).removesuffix(" Exception:")
        verbose, silent = line.follows_a_channel, last.is_followed_by(_NEXT_START)
        if status == "Not Run":
            output = _output_before(line)
        else:
            output = [] if silent else _output_after(last)
            output = _verbose_output(line, number) if verbose and not output else output
        if self.channel is None:
            start = self._failed_at.get(number, invocation.span.start)
            invocation.failure_outputs.append(FailureOutput(name, Span(start, line.offset, number), status))
            self._failed_at[number] = line.offset
            if verbose and (program := _program(line, number, invocation.folder)):
                invocation.programs[name] = program
        span = Span(last.end, last.end if silent else OPEN, self.channel)
        invocation.failure_outputs.append(FailureOutput(name, span, status, output))

    def _read_summary(self, line: Line, total: int, failed: int) -> None:
        invocation = self.ongoing(line.offset)
        invocation.total_seconds = _total_seconds(line)
        self.complete(line.offset)
        if (len(self._keys) - self._disabled, invocation.named.failed) == (total, failed):
            return
        invocation.merge_attempts(self._numbers())
        if len(invocation.names) - self._disabled < total:  # `--progress` and excerpts leave results out.
            self._add_listed(invocation, line)
        elif invocation.named.failed > failed and (listed := _listed(line)):
            invocation.drop_failures_except({name for _, name, _ in listed})
        named = invocation.named
        passed = total + self._disabled - failed - named.skipped - named.flaky
        invocation.apply_totals(Counts(passed, failed, named.skipped, named.flaky))

    def _note_empty_tests(self, invocation: Invocation) -> None:
        """Only `ctest -V` shows what the programs that passed printed."""
        ran: dict[int | None, bool] = {}
        for inner in self.state.invocations[self._index + 1 :]:
            found_any = not inner.finished or bool(inner.names) or inner.unnamed.total > inner.unnamed.skipped
            ran[inner.span.channel] = found_any or ran.get(inner.span.channel, False)
        if not all(ran.values()):
            results = zip(self._numbers(), invocation.names, invocation.outcomes, strict=True)
            invocation.empty = [
                name
                for number, name, outcome in results
                if outcome == Outcome.PASSED and not ran.get(int(number), True)
            ]

    def _merge_rerun(self, rerun: Invocation) -> None:
        """`--rerun-failed` runs, in the same folder, exactly the tests that failed before."""
        recent = reversed(self.state.invocations[max(self._index - _RUNS_BETWEEN_RERUNS, 0) : self._index])
        alike = (run for run in recent if run.folder == rerun.folder and not run.is_retry)
        if not (rerun.folder and rerun.finished and (first := next(alike, None)) and first.finished):
            return
        failed = first.names_with(Outcome.FAILED)
        # If every test failed, the second run may as well be of another configuration.
        if sorted(failed) != sorted(rerun.names) or len(failed) == len(first.names) + first.unnamed.total:
            return
        rerun.is_retry = True
        # A later step cannot undo an earlier one's failure.
        if first.span.start >= self.state.steps[-1].start:
            still_failing = set(rerun.names_with(Outcome.FAILED))
            passed = set(rerun.names_with(Outcome.PASSED)) - still_failing
            for index, name in enumerate(first.names):
                if first.outcomes[index] == Outcome.FAILED and name in passed:
                    first.outcomes[index] = Outcome.FLAKY

    def _add_listed(self, invocation: Invocation, heading: Line) -> None:
        seen = set(map(int, self._numbers()))
        for number, name, status in _listed(heading):
            if number not in seen:
                seen.add(number)
                self._keys.append(b"%d" % number)
                self._disabled += status == "Disabled"
                invocation.add(name, Outcome.SKIPPED if status in ("Skipped", "Disabled") else Outcome.FAILED)
                verbose = Span(invocation.span.start, heading.offset, number)
                invocation.failure_outputs.append(FailureOutput(name, verbose, status))

    def _numbers(self) -> list[bytes]:
        return [key.partition(b":")[0] for key in self._keys]

    def _is_echo(self, text: str) -> bool:
        """A failed test's output may hold results and a summary. They count to another total than ours."""
        if not self._printing_output():
            return False
        if summary := _summary(text):
            return summary[2] == self._echoed_total
        counted = _COUNTED.search(text)
        if counted and self._out_of not in (None, counted[1]):
            self._echoed_total = counted[1]
            return True
        return False

    def _printing_output(self) -> bool:
        return bool(
            self.current
            and self.current.failure_outputs
            and self.current.failure_outputs[-1].span.end == OPEN
        )

    def _end_output(self, offset: int) -> None:
        if self.current and self._printing_output():
            self.current.failure_outputs[-1].span.end = offset


def _summary(text: str) -> re.Match[str] | None:
    return _SUMMARY.search(text) if "%" in text else None  # The pattern alone is slow on long lines.


def _total_seconds(summary: Line) -> float | None:
    times = filter(None, map(_TOTAL_TIME.search, _closing_lines(summary)))
    return next((float(found[1]) for found in times), None)


def _listed(heading: Line) -> list[tuple[int, str, str]]:
    """The number, name and status of each test in the closing lists."""
    rows = filter(None, map(_LISTED.match, _closing_lines(heading)))
    return [(int(row[1]), test_name(row[2]), row[3]) for row in rows]


def _program(result: Line, number: int, folder: str | None) -> str | None:
    """The test's program, if `ctest -V` shows it inside the build folder and started with no arguments."""
    if not folder:
        return None
    label = b"%d: Test command: " % number
    line = result.nearest_above(b"\n" + label) or result.nearest_above(b" " + label)
    command = line.text.replace("\\", "/") if line else ""
    found = re.fullmatch(rf"Test command: {re.escape(folder)}(/[\w./+-]++)", command)
    return f".{found[1]}" if found and ".." not in found[1] else None


def _output_before(result: Line) -> list[str]:
    return _test_output(result.before(_OUTPUT_LINES))[::-1]


def _output_after(result: Line) -> list[str]:
    lines = takewhile(lambda line: not ends_step(line), result.following(_OUTPUT_LINES))
    return _test_output(line.text for line in lines)


def _verbose_output(result: Line, number: int) -> list[str]:
    earlier = takewhile(lambda line: line.channel is not None, result.preceding(_OUTPUT_LINES))
    own = (line.text for line in earlier if line.channel == number)
    return list(takewhile(lambda text: not text.startswith("Test timeout computed"), own))[::-1]


def _end_of_killed_output(first: Line) -> int:
    """CTest puts a blank line between a test's output and its own next line."""
    pairs = pairwise(first.following(_LISTED_LINES))
    return next((line.offset for blank, line in pairs if not blank.text and _OWN_TEXT.match(line.text)), OPEN)


def _test_output(lines: Iterable[str]) -> list[str]:
    bare = (_MSBUILD_NODE.sub("", text) for text in lines)
    output = list(takewhile(lambda text: not _OWN_TEXT.match(text), bare))
    return output if any(output) else []


def _closing_lines(summary: Line) -> Iterator[str]:
    return takewhile(lambda text: not (_OPENING.match(text) or _summary(text)), summary.after(_LISTED_LINES))
