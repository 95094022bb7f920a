"""LLVM lit, with its old and new summaries, FileCheck's errors and its GoogleTest format.

With `--quiet` it counts only failures, so the totals stay unknown.
"""

import re
from itertools import compress, pairwise
from operator import itemgetter

from bot.logs.commands import exact_pattern
from bot.logs.lines import Line
from bot.logs.printed import test_name
from bot.logs.regions import Region, at_line_start
from bot.logs.runners.base import BLOCK_LINES, TotalsRunner, add_up, joined, texts, until
from bot.logs.runners.dialect import FirstCase, XmlDialect
from bot.logs.tools.places import Place, leading_place
from bot.model.framework import Framework, same_name
from bot.model.log import Outcome

_OUTCOMES = {
    **dict.fromkeys((b"PASS", b"XFAIL", b"FIXED"), Outcome.PASSED),
    **dict.fromkeys((b"FAIL", b"XPASS", b"UNRESOLVED", b"TIMEOUT"), Outcome.FAILED),
    **dict.fromkeys((b"UNSUPPORTED", b"SKIPPED"), Outcome.SKIPPED),
    b"FLAKYPASS": Outcome.FLAKY,
}
# The summary's words, without a trailing ` Tests`: today's, then those before lit 11.
_WORDS = {
    Outcome.PASSED: (
        "Passed",
        "Expectedly Failed",
        "Passed After Update",
        "Expected Passes",
        "Expected Failures",
    ),
    Outcome.FAILED: (
        *("Failed", "Timed Out", "Unresolved", "Unexpectedly Passed"),
        *("Failing", "Individual Timeouts", "Unexpected Failures", "Unexpected Passes", "Unexpected Passing"),
    ),
    Outcome.SKIPPED: ("Unsupported", "Skipped"),
    Outcome.FLAKY: ("Passed With Retry", "Passes With Retry"),
}
_RESULT = rb"(%b): (.+) \(\d++ of \d++[^()\n]*+\)$" % b"|".join(_OUTCOMES)
_TIME = r"(\d++\.\d++)s: (.+)"
_SHARD = r"/\d++/\d++$"
_BLOCK = r"\*{20} TEST '(.+)' FAILED \*{20}"
_LIST = r"([A-Z][\w ]{1,30}?) Tests \(\d++\):$"
_COUNT = r"  ([A-Z][A-Za-z ]{1,30}?)(?: Tests)? *+: *+(\d{1,9})(?: \(.*%\))?$"
_TIME_TABLE = r"Slowest Tests|Tests? Times|-{20}|\[|\d++\.\d++s: "
_SUMMARY_END = rf"(?!$|  |\*{{20}}$|Testing Time: |Total Discovered Tests: |{_LIST}|{_TIME_TABLE})"
_SUMMARY_LINES = 20_000
_ERROR = r"(?:^|(?<=[\d)]): )(?:fatal )?error: (?!command (?:failed|reached))"
_GOOGLETEST_CASE = r".* --gtest_filter=([^.\s]++)\.(\S++)$"
_OWN_LINE = r"(?:--|Script:|Exit Code: .*|Command Output .*|Input was:|\+ .*|(?:# |\$ |: '?RUN|RUN: ).*)?$"


LIT = Framework(
    "lit",
    runs_programs=True,
    suite_of=lambda name: name.rpartition("/")[0] or None,
    family_of=same_name,
    command=lambda name: ["lit", "-v", "--filter=" + exact_pattern(name), "."],
)


def _wrote_xml(first: FirstCase) -> bool:
    in_suite = first.case.get("classname", "").startswith(f"{first.suite.get('name')}.")
    return first.root.keys() == {"time"} and "errors" not in first.suite and in_suite


def _name_in_xml(classname: str, name: str) -> str:
    suite, _, folder = classname.partition(".")
    return f"{suite} :: {name if folder == suite else f'{folder}/{name}'}"


_XML = XmlDialect(_wrote_xml, _name_in_xml, as_console=lambda text: text)


class Lit(TotalsRunner):
    framework = LIT
    xml = _XML
    own_line = r"\*{20}$"
    cues = (
        b"-- Testing: ",
        b"' FAILED ********",
        b" Tests (",
        b"Slowest Tests",
        b"Testing Time: ",
        b"Total Discovered Tests: ",
    )
    bulk_cues = (b" :: ",)

    _read_to = 0  # A block or a summary is read whole, at its first line.

    def reset(self) -> None:
        super().reset()
        self._listed: dict[str, None] = {}
        self._total_seconds: float | None = None

    def read_bulk(self, region: Region) -> None:
        if self.current:
            statuses, names = region.columns(at_line_start(_RESULT))
            self.record(names, map(_OUTCOMES.__getitem__, statuses))

    def read_line(self, line: Line) -> None:
        if line.offset < self._read_to:
            return
        if re.match(r"-- Testing: \d++ (?:of \d++ )?tests", line.text):
            self.begin(line.offset)
        elif block := re.match(_BLOCK, line.text):
            self._read_block(line, test_name(block[1]))
        elif line.text.startswith(("Slowest Tests", "Testing Time: ", "Total Discovered Tests: ")) or (
            re.match(_LIST, line.text) and next(line.before(), "") == "*" * 20
        ):
            self._read_summary(line)

    def _read_block(self, header: Line, name: str) -> None:
        block = [header, *until(r"\*{20}$", header.following(BLOCK_LINES))]
        self._read_to = block[-1].end
        starts = [index for index, line in enumerate(block) if re.match(_GOOGLETEST_CASE, line.text)]
        if not (starts and re.search(_SHARD, name)):
            self._read_failure(name, block)
            return
        # A shard of a GoogleTest program: each of its failed cases is a test of its own.
        for start, end in pairwise([*starts, len(block) + 2]):
            case = re.sub(_GOOGLETEST_CASE, r"/\1/\2", block[start].text)
            self._read_failure(test_name(re.sub(_SHARD, "", name) + case), block[start : end - 2] or [header])

    def _read_failure(self, name: str, block: list[Line]) -> None:
        printed = texts(block[1:])
        output = [text.removeprefix("# | ") for text in printed]
        timeout = [text for text in output if text.startswith(("Timeout: Reached", "Reached timeout"))]
        piped = [text[4:] for text in printed if text.startswith("# | ")]
        told = timeout or piped or [text for text in printed if not re.match(_OWN_LINE, text)]
        status = "Unexpectedly passed" if "Exit Code: 0" in printed else "Failed"
        self.fail(name, self.span(block[0], block[-1]), status, told[:60])
        if not self.state.overflows() and (found := _first_error(output)):
            self.error(block[0], *found)

    def _read_summary(self, first: Line) -> None:
        lines = [first, *until(_SUMMARY_END, first.following(_SUMMARY_LINES))]
        self._read_to = lines[-1].end
        self.ongoing(first.offset)
        counts, heading = [], ""
        for line in lines:
            if line.text.startswith("  ") and " :: " in line.text and heading in _WORDS[Outcome.FAILED]:
                self._listed[name := test_name(line.text)] = None
                self.fail(name, self.span(line, line), heading)
            elif count := re.match(_COUNT, line.text):
                counts.append((count[1], count[2]))
            elif listing := re.match(_LIST, line.text):
                heading = listing[1]
            elif timed := re.match(_TIME, line.text):
                self.seconds[test_name(timed[2])] = float(timed[1])
            elif time := re.match(r"Testing Time: (\d++\.\d++)s", line.text):
                self._total_seconds = float(time[1])
        if counts or any(line.text.startswith("Total Discovered") for line in lines):
            self._forget_shards()
            totals = add_up(counts, _WORDS)
            quiet = self._total_seconds is None and not totals.passed
            self.end_with_totals(lines[-1], None if quiet else totals, self._total_seconds)

    def _forget_shards(self) -> None:
        """The progress lines name GoogleTest shards, while the summary counts the cases in them."""
        names = [*self.outcomes, *self.failed]
        for name in compress(names, map(str.isdigit, map(itemgetter(slice(-1, None)), names))):
            if re.search(_SHARD, name) and name not in self._listed:
                self.outcomes.pop(name, None)
                self.failed.pop(name, None)


def _first_error(output: list[str]) -> tuple[str, Place, list[str]] | None:
    """From FileCheck, the tool under test or GoogleTest: the message, its place and an excerpt."""
    search = re.compile(_ERROR).search
    for index, text in enumerate(output):
        if text.endswith(": Failure") or (re.fullmatch(r"\S+:\d++", text) and output[index - 1] == "--"):
            details = output[index + 1 : output.index("", index) if "" in output[index:] else None]
            return joined(details), leading_place(text) or Place(), [text, *details]
        if error := search(text):
            message, excerpt = text[error.end() :], output[index : index + 12]
            # FileCheck quotes the directive next, and `clang -verify` lists the diagnostics.
            if re.match(r"[\w-]++: (?:expected|excluded) string|[\w-]++: is |.*:$", message):
                message = joined([message, *excerpt[1:2]])
            return message, leading_place(text) or _verified_place(message), excerpt
    return None


def _verified_place(message: str) -> Place:
    found = re.search(r" File (\S++) Line (\d{1,9})", message)
    return Place(found[1], int(found[2])) if found else Place()
