"""Ninja, Make, Bazel and MSBuild: their own errors, and which target each compiler's error belongs to."""

import posixpath
import re
from bisect import bisect_left
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from bot.logs.lines import Line
from bot.logs.paths import is_absolute, normalised
from bot.logs.ranking import last_complaint, most_telling_line
from bot.logs.reader import Reader
from bot.logs.state import LoggedError, Rank, ScanState
from bot.logs.tools.checkouts import learn_from_object
from bot.logs.tools.machine import is_exhaustion
from bot.logs.tools.places import msbuild_project, unwrapped
from bot.model.log import Cause
from bot.text import clean_line

_MAKE = r"\S*make(?:\.exe)?(?:\[\d++\])?: "
_FAILED = {
    "ninja": r"FAILED: (?:\[code=\d++\] )?(?!Build did NOT|//)(?P<target>\S++)",
    "make": rf"{_MAKE}\*\*\* \[(?:.*?:\d++: )?(?P<target>.+)\] (?!Error \d+ \(ignored)",
    "bazel": r"ERROR: .*?:\d++:\d++: (?=.* failed)(?:.*?\(from target |.*? rule '|Executing genrule )"
    r"(?P<target>@*+[\w.~+-]*+//[^\s')]++)",
}
_OWN_ERROR = (
    rf"(?:ninja: (?:error|fatal): |{_MAKE}\*\*\* (?=No )|(?P<file>[^\s:]++):(?P<line>\d{{1,9}}): \*\*\* "
    r"|(?:.*?: )?error (?=MSB\d{4} ?:))(?P<message>.+)"
)
# Only says that something else failed, or is missing because it did.
_AFTERMATH = (
    r"MSB(?:3073|3721|6006|8066|4181|1009)|subcommand failed|loading 'build\.ninja'|No targets specified"
)
# MSBuild's codes for a task that failed. Its other errors, like Make's and Ninja's, are of configuration.
_TASKS = (
    (r"MSB3721: .*nvcc|MSB6006: .(?i:cl)\.exe", Cause.COMPILE),
    (r"MSB6006: .(?i:link)\.exe", Cause.LINK),
    (r"MSB(?:[36]\d{3}|8066|4181)", Cause.OTHER),
)
_OF_A_BUILD = (Cause.COMPILE, Cause.LINK, Cause.INFRA)
_OBJECT = r"\.(?:o|obj|lo|[gp]ch|ddi)$"
_OUTPUT_ENDS = r"\[\d+/\d+\] |ninja: |FAILED: |##\[|ERROR: |INFO: |Target //"
_OUTPUT_LINES = 12
_NEARBY_FAILURES = 16


class _Failure(Struct, frozen=True):
    offset: int
    builder: str
    target: str
    folder: str | None  # Where make was.


class Builders(Reader):
    name = "build"
    cues = (
        b"FAILED: ",
        b": *** ",
        b"ninja: error: ",
        b"ninja: fatal: ",
        b"error MSB",
        b" failed: (",
        b" failed (Exit",
    )

    def __init__(self, state: ScanState, channel: int | None) -> None:
        super().__init__(state, channel)
        self._failures: list[_Failure] = []

    def read_line(self, line: Line) -> None:
        text = unwrapped(line.text)
        if found := re.match(_OWN_ERROR, text):
            self._read_own_error(line, found)
        for builder, pattern in _FAILED.items():
            found = re.match(pattern, text)
            if found and (builder != "ninja" or _is_ninjas(line)) and not self.state.overflows():
                self._read_failure(line, builder, clean_line(found["target"]))

    def finish(self, offset: int) -> None:
        if not self._failures:
            return
        step = self.state.steps[-1]
        errors = step.errors
        for index, error in enumerate(errors):
            built = error.finding.cause in _OF_A_BUILD and error.channel == self.channel
            if built and not error.finding.target and (failure := self._failure_of(error)):
                errors[index] = self._placed(error, failure)
        explained = {error.finding.target for error in errors if error.rank is not Rank.HINT}
        objects = {failure.target for failure in self._failures if re.search(_OBJECT, failure.target)}
        step.errors_cut |= self.channel is None and not objects <= explained

    def _read_own_error(self, line: Line, found: re.Match[str]) -> None:
        if is_exhaustion(line.text):
            return
        follows = bool(re.search(_AFTERMATH, found["message"]))
        project = msbuild_project(line.text)
        self.state.add_error(
            line,
            next((cause for task, cause in _TASKS if re.match(task, found["message"])), Cause.CONFIGURE),
            found["message"],
            tool=self.name,
            file=found["file"],
            line=int(found["line"]) if found["line"] else None,
            rank=Rank.HINT if follows else Rank.ERROR,
            generic=follows,
            target=project,
            builder=project and "msbuild",
        )

    def _read_failure(self, line: Line, builder: str, target: str) -> None:
        """The hint stands in for an error that no reader recognises."""
        if builder == "make":
            before = takewhile(lambda text: not re.match(r"##\[|shell: ", text), line.before(_OUTPUT_LINES))
            output = list(before)[::-1]
            left = (re.match(rf"{_MAKE}Leaving directory .(.*)'", text) for text in line.after(5))
            folder = next((found[1] for found in left if found), None)
        else:
            after = takewhile(
                lambda text: not re.match(_OUTPUT_ENDS, unwrapped(text)), line.after(_OUTPUT_LINES)
            )
            output, folder = list(after)[1:], None
        self._failures.append(_Failure(line.offset, builder, target, folder))
        compiling = re.search(_OBJECT, target) or ": Compiling " in line.text
        telling = last_complaint(output) if builder == "make" else most_telling_line(output)
        self.state.add_error(
            line,
            Cause.COMPILE if compiling else Cause.OTHER,
            f"Building {target} failed: {telling.strip()}" if telling else f"Building {target} failed",
            tool=self.name,
            excerpt=[*output, line.text] if builder == "make" else [line.text, *output],
            rank=Rank.HINT,
            generic=True,
            target=target,
            builder=builder,
        )

    def _failure_of(self, error: LoggedError) -> _Failure | None:
        """Ninja and Bazel name the target before its output. Make does so after, among its other jobs'."""
        index = bisect_left(self._failures, error.offset, key=lambda failure: failure.offset)
        if index and self._failures[index - 1].builder != "make":
            return self._failures[index - 1]
        compiling = error.finding.cause is not Cause.LINK
        later = [
            failure
            for failure in self._failures[index : index + _NEARBY_FAILURES]
            if failure.builder == "make" and not failure.target.endswith("/all")
        ]
        stem = posixpath.basename(normalised(error.finding.file or ".")).partition(".")[0]
        return max(
            later,
            key=lambda failure: (
                bool(re.search(_OBJECT, failure.target)) == compiling,
                compiling and posixpath.basename(failure.target).partition(".")[0] == stem,
            ),
            default=None,
        )

    def _placed(self, error: LoggedError, failure: _Failure) -> LoggedError:
        file = error.finding.file
        if file and failure.folder and not is_absolute(file) and re.search(_OBJECT, failure.target):
            file = posixpath.join(clean_line(failure.folder), file)
        if file:
            learn_from_object(self.state, file, failure.target)
        return replace(
            error, finding=replace(error.finding, file=file, target=failure.target, builder=failure.builder)
        )


def _is_ninjas(line: Line) -> bool:
    """Test programs print `FAILED: name` too. Ninja's follows a progress line, or precedes a command."""
    if re.search(r"\[code=|\.(?:o|obj|so|a|exe|dll|lib)(?: |$)", line.text):
        return True
    around = (*line.before(1), *line.after(1))
    return any(re.match(r"\[\d+/\d+\] |: && |cd /|/\S*bin/", unwrapped(text)) for text in around)
