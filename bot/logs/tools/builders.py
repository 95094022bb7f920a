"""Ninja, Make, Bazel and MSBuild: which targets failed, and which error belongs to each."""

import posixpath
import re
from bisect import bisect_left
from itertools import takewhile

from msgspec import Struct
from msgspec.structs import replace

from bot.logs.invocation import OPEN
from bot.logs.line_scores import likeliest_reason
from bot.logs.lines import Line
from bot.logs.paths import is_absolute, normalised
from bot.logs.ranking import strongest
from bot.logs.reader import Reader
from bot.logs.state import LoggedError, Rank, ScanState, StepState
from bot.logs.tools import tolerated
from bot.logs.tools.facts import learn_from_object
from bot.logs.tools.places import MAKE, OBJECT_FILE, PROBE, msbuild_project, unwrapped
from bot.model.log import Category
from bot.text import clean_line

_FAILED = {
    "ninja": r"FAILED: (?:\[code=\d++\] )?(?!Build did NOT|//)(?P<target>\S++)",
    "make": rf"{MAKE}: \*\*\* \[(?:.*?:\d++: |<builtin>: )?(?P<target>.+)\] (?!Error \d+ \(ignored)",
    "bazel": r"ERROR: .*?:\d++:\d++: (?=.* failed)(?:.*?\(from target |.*? rule '|Executing genrule )"
    r"(?P<target>@*+[\w.~+-]*+//[^\s')]++)"
    r"|ERROR: .*?:\d++:\d++: (?!Testing )(?P<action>.+?) failed: \((?:Exit|Segm|Abort)",
}
_FAILED_TASK = r"error MSB(?:3073|3721|6006|8066|4181)"
_CONFIGURED = (
    "-- Configuring done",
    "config.status: creating ",
    "Build targets in project: ",
)
_OF_A_BUILD = (Category.COMPILE, Category.LINK, Category.INFRA)
_MAKE_PARENT = r"/(?:all|rule)$|-recursive$"  # CMake's and Automake's targets that call make again.
_CMAKE_GOAL = r"CMakeFiles/([\w.+-]{1,200}?)\.dir/"
_NESTED_BUILD = r"cmake(?:\.exe)?\"? --build |(?:^|&& )(?:\S*/)?(?:g?make|ninja)(?: |$)"
_OUTPUT_ENDS = r"\[\d+/\d+\] |ninja: |FAILED: |##\[|ERROR: |INFO: |Target //"
_OUTPUT_LINES = 12
_NEARBY_FAILURES = 16


class _Failure(Struct, frozen=True):
    offset: int
    builder: str
    target: str
    folder: str | None = None  # Where make was.
    is_wrapper: bool = False  # It ran another build, which names its own failed targets.
    start: int = 0  # None of its output is before this offset.


class Builders(Reader):
    name = "build"
    cues = (
        *map(str.encode, tolerated.UNKNOWN_OPTION),  # So that `finish` runs, and looks for probes.
        b"FAILED: ",
        b": *** ",
        b"error MSB",
        b" failed: (",
        b" failed (Exit",
        b".o: in function",
        *map(str.encode, _CONFIGURED),
    )

    def __init__(self, state: ScanState, channel: int | None) -> None:
        super().__init__(state, channel)
        self._failures: list[_Failure] = []
        self._configured_at = 0  # Where a configuration last succeeded.
        self._make_depth = 0  # Of the last make that failed.

    def read_line(self, line: Line) -> None:
        text = unwrapped(line.text)
        if text.startswith(_CONFIGURED):
            self._configured_at = line.offset
        if (project := msbuild_project(line.text)) and re.search(_FAILED_TASK, text):
            self._failures.append(_Failure(line.offset, "msbuild", clean_line(project)))
        for builder, pattern in _FAILED.items():
            found = re.match(pattern, text)
            if found and (builder != "ninja" or _is_ninjas(line)) and not self.state.overflows():
                self._read_failure(line, builder, clean_line(found["target"] or found["action"]))

    def finish(self, offset: int) -> None:
        """Gives each error its target, and records the failed targets that are left without one."""
        step = self.state.steps[-1]
        by_target: dict[str, list[LoggedError]] = {failure.target: [] for failure in self._failures}
        for index, error in enumerate(step.errors if self._failures else ()):
            if error.channel != self.channel:
                continue
            target = error.finding.target
            if not target and (failure := self._failure_of(error, by_target)):
                target = failure.target
                if error.finding.category in _OF_A_BUILD:
                    step.errors[index] = self._placed(error, failure)
            if target in by_target:
                by_target[target].append(step.errors[index])
        if self.channel is None:
            for target in self._leaf_targets():
                errors = by_target[target]
                if all(error.rank is Rank.HINT for error in errors):
                    step.unexplained_targets += strongest(errors)
        self._drop_probes(step, self._build_start(by_target))

    def _build_start(self, by_target: dict[str, list[LoggedError]]) -> int:
        """Where the first failed target's output begins, if a recognised error follows. Otherwise 0."""
        first = min((f for f in self._failures if not f.is_wrapper), key=lambda f: f.start, default=None)
        if first is None:
            return 0
        errors = (error for error in by_target[first.target] if error.offset >= first.start)
        return first.start if any(e.rank is Rank.ERROR and not e.finding.generic for e in errors) else 0

    def _drop_probes(self, step: StepState, build_start: int) -> None:
        errors = [error for error in step.errors if error.channel == self.channel]
        certain = [error for error in errors if tolerated.is_configure_probe(error, self._configured_at)]
        likely = tolerated.likely_probes(errors, step, build_start)
        step.errors_cut |= bool(set(map(id, likely)) - set(map(id, certain)))  # They may have been real.
        for error in (*certain, *likely):
            step.probe_lines.update(error.finding.excerpt.split("\n"))
        dropped = set(map(id, (*certain, *likely)))
        step.errors = [error for error in step.errors if id(error) not in dropped]

    def _leaf_targets(self) -> dict[str, None]:
        """The failed targets, but for those that only ran a nested build or tests that failed."""
        runs = [run for run in self.state.invocations if run.span.start >= self.state.steps[-1].start]
        red_runs = sorted(
            run.span.start for run in runs if run.failure_outputs or run.setup_failures or run.unnamed.failed
        )
        edges = [0, *(failure.offset for failure in self._failures), OPEN]
        wrappers = set()
        for index, failure in enumerate(self._failures):
            # Ninja prints a console job's output before `FAILED`, and any other job's after it.
            end = edges[index + (2 if failure.builder == "ninja" else 1)]
            ran_tests = bisect_left(red_runs, edges[index]) < bisect_left(red_runs, end)
            # CMake reports the failures of FetchContent and of its probes itself.
            of_cmake = re.search(f"-populate|{PROBE}", failure.target)
            if ran_tests or of_cmake or (failure.is_wrapper and len(self._failures) > 1):
                wrappers.add(failure.target)
        return dict.fromkeys(f.target for f in self._failures if f.target not in wrappers)

    def _read_failure(self, line: Line, builder: str, target: str) -> None:
        """Records the target, with a hint to report if no recognised error explains it."""
        if builder == "make":
            before = takewhile(lambda text: not re.match(r"##\[|shell: ", text), line.before(_OUTPUT_LINES))
            output = list(before)[::-1]
            left = (re.match(rf"{MAKE}: Leaving directory .(.*)'", text) for text in line.after(5))
            folder = next((found[1] for found in left if found), None)
            depth = int(level[1]) if (level := re.search(r"make[^\s\[]*+\[(\d{1,4})\]", line.text)) else 0
            ran_other = bool(self._failures) and self._failures[-1].builder != "make"
            is_wrapper = ran_other or depth < self._make_depth or bool(re.search(_MAKE_PARENT, target))
            self._make_depth = depth
            start = self._make_start(line, target)
            if goal := re.search(_CMAKE_GOAL, line.text):
                self.state.make_goals[target] = goal[1]
        else:
            after = takewhile(
                lambda text: not re.match(_OUTPUT_ENDS, unwrapped(text)), line.after(_OUTPUT_LINES)
            )
            command, *output = list(after) or [""]
            start = line.offset if builder == "ninja" else 0
            folder, is_wrapper = (
                None,
                bool(re.search(_NESTED_BUILD, command)) and not re.search(OBJECT_FILE, target),
            )
        self._failures.append(_Failure(line.offset, builder, target, folder, is_wrapper, start))
        compiling = re.search(OBJECT_FILE, target) or ": Compiling " in line.text
        reason = likeliest_reason(output)
        self.state.add_error(
            line,
            Category.COMPILE if compiling else Category.OTHER,
            f"Building {target} failed: {reason.strip()}" if reason else f"Building {target} failed",
            tool=self.name,
            excerpt=[*output, line.text] if builder == "make" else [line.text, *output],
            rank=Rank.HINT,
            generic=True,
            target=target,
            builder=_builder_for(builder, target),
        )

    def _make_start(self, failed: Line, target: str) -> int:
        """Make echoes an object's command before it runs it, and CMake's makefiles announce the object."""
        if len(self._failures) >= _NEARBY_FAILURES or not re.search(OBJECT_FILE, target):
            return self._configured_at
        echoes = (failed.nearest_above(f" {lead} {target}".encode()) for lead in ("-o", "object"))
        return max([self._configured_at, *(echo.offset for echo in echoes if echo)])

    def _failure_of(self, error: LoggedError, by_target: dict[str, list[LoggedError]]) -> _Failure | None:
        """Ninja and Bazel name the target before its output. Make does so after, among its other jobs'."""
        index = bisect_left(self._failures, error.offset, key=lambda failure: failure.offset)
        if index and self._failures[index - 1].builder in ("ninja", "bazel"):
            return self._failures[index - 1]
        compiling = error.finding.category in (Category.COMPILE, Category.INFRA)
        later = [
            failure
            for failure in self._failures[index : index + _NEARBY_FAILURES]
            if failure.builder == "make" and not failure.target.endswith("/all")
        ]
        stem = posixpath.basename(normalised(error.finding.file or ".")).partition(".")[0]
        return max(
            later,
            key=lambda failure: (
                bool(re.search(OBJECT_FILE, failure.target)) == compiling,
                compiling and posixpath.basename(failure.target).partition(".")[0] == stem,
                # A header's error is printed once for each object that includes it.
                all(e.finding.excerpt != error.finding.excerpt for e in by_target[failure.target][:20]),
            ),
            default=None,
        )

    def _placed(self, error: LoggedError, failure: _Failure) -> LoggedError:
        file = error.finding.file
        if file and failure.folder and not is_absolute(file) and re.search(OBJECT_FILE, failure.target):
            file = posixpath.join(clean_line(failure.folder), file)
        if file:
            learn_from_object(self.state, file, failure.target)
        return replace(
            error,
            finding=replace(
                error.finding,
                file=file,
                target=failure.target,
                builder=_builder_for(failure.builder, failure.target),
            ),
        )


def _builder_for(builder: str, target: str) -> str | None:
    """None for a Bazel action that names no label, since no command builds it by that name."""
    return None if builder == "bazel" and "//" not in target else builder


def _is_ninjas(line: Line) -> bool:
    """Test programs print `FAILED: name` too. Ninja's follows a progress line, or precedes a command."""
    if re.search(r"\[code=|\.(?:o|obj|so|a|exe|dll|lib)(?: |$)", line.text):
        return True
    around = (*line.before(1), *line.after(1))
    return any(re.match(r"\[\d+/\d+\] |: && |cd /|/\S*bin/", unwrapped(text)) for text in around)
