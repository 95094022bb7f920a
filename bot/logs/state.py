"""What the readers collect while they scan one log. Offsets count bytes from the log's start."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from enum import IntEnum
from itertools import islice
from textwrap import dedent

from msgspec import Struct

from bot.logs.invocation import Invocation
from bot.logs.lines import Line
from bot.logs.windows import Window
from bot.model.log import CacheUse, Category, Finding, Selection, Target
from bot.text import clean, clean_line, shorten

MAX_ERRORS_A_STEP = 5_000
MAX_HINTS_A_STEP = 1_000  # So that noise leaves room for the real error after it.
MAX_ERRORS = 20_000
MAX_LINES_A_TOOL = 15_000  # In one step.

ANNOTATION = "annotation"  # The tool of a line that the runner marked as an error.

_EXCERPT_LINES = 20
_LINE_CHARS = 400


class Rank(IntEnum):
    """How an error stands against the others of its step or test."""

    HINT = 0  # Counts only where nothing else explains the failure: a signal, a retried download.
    ERROR = 1
    OVERRIDING = 2  # Explains the errors around it: a full disk, a killed compiler.
    USER = 3  # A match of the project's own `error_patterns`.
    FATAL = 4  # The runner stopped the job, whatever a test was printing.


class LoggedError(Struct, frozen=True):
    """An error and its position in the log. Whether it explains the failure is decided at the log's end."""

    offset: int
    channel: int | None
    rank: Rank
    finding: Finding
    end: int = 0  # Where its last line ends, if it has several.
    by_rule: bool = False


class StepState(Struct):
    start: int
    script: str = ""  # The beginning of the runner's echo of it.
    errors: list[LoggedError] = []
    # For each failed build target that no recognised error explains, the best hint.
    unexplained_targets: list[LoggedError] = []
    probe_lines: set[str] = set()  # What probes printed, which is never the reason.
    # The runner's words for its failure, and what the step printed just before them.
    exit_message: str | None = None
    exit_offset: int = 0
    tail: str = ""
    configure: str | None = None  # Its commands that configure the build.
    output: list[Window] = []  # Kept only if it may have failed.
    marked: bool = False
    stopped: bool = False  # By the runner, which says so in a FATAL error.
    # Unlike a script, an action fails with no exit code: a marked line is the last that it prints.
    is_action: bool = False
    action_failed: bool = False
    in_container: bool = False  # A container action may fail with no marked line at all.
    hints: int = 0
    errors_cut: bool = False
    lines_read: dict[object, int] = {}  # By each rule or reader.

    @property
    def exit_code(self) -> str | None:
        found = re.search(r" code (\d++)\.?$", self.exit_message or "")
        return found[1] if found else None


class ScanState:
    def __init__(self) -> None:
        self.steps = [StepState(0)]
        self.invocations: list[Invocation] = []
        self.targets: list[Target] = []
        self.selection: Selection | None = None
        self.toolchain: dict[str, str] = {}
        self.inputs: dict[str, str] = {}
        self.cache: CacheUse | None = None
        # For a file that CMake's makefiles build, the goal that builds it. Make knows no rule for the file.
        self.make_goals: dict[str | None, str] = {}
        self.checkouts: list[str] = []  # Folders that the log names as the repository's root.
        self.opened = self.closed = self.cancelled = False  # What the runner said of the job.
        self.last_message: dict[str, str] = {}  # By tool.
        self._error_count = 0

    @property
    def full(self) -> bool:
        return len(self.steps[-1].errors) >= MAX_ERRORS_A_STEP or self._error_count >= MAX_ERRORS

    def overflows(self) -> bool:
        """Whether there is no room for another error, which then counts as cut. Ask before costly work."""
        self.steps[-1].errors_cut |= self.full
        return self.full

    def admits(self, reader: object) -> bool:
        """Counts one more line for a rule or reader. Past the limit, the step's errors count as cut."""
        step = self.steps[-1]
        count = step.lines_read[reader] = step.lines_read.get(reader, 0) + 1
        step.errors_cut |= count > MAX_LINES_A_TOOL
        return count <= MAX_LINES_A_TOOL

    def forget_hints(self, tool: str) -> None:
        """The tool was run again in this step, and succeeded."""
        step = self.steps[-1]
        step.errors = [e for e in step.errors if e.rank is not Rank.HINT or e.finding.tool != tool]

    def drop_outranked(self) -> None:
        """A rule's error replaces what a reader made of the same line, unless that has a higher rank.

        An overriding one also replaces an error of several lines that holds it.
        """
        step = self.steps[-1]
        of_rules = (error for error in step.errors if error.by_rule and error.rank is not Rank.HINT)
        ranks = {e.offset: e.rank for e in sorted(of_rules, key=lambda error: error.rank)}
        overriding = sorted(offset for offset, rank in ranks.items() if rank >= Rank.OVERRIDING)

        def outranked(error: LoggedError) -> bool:
            same_line = (error.rank, error.by_rule) < (ranks.get(error.offset, -1), True)
            inside = bisect_right(overriding, error.offset) < bisect_left(overriding, error.end)
            return same_line or inside

        step.errors = [error for error in step.errors if not outranked(error)]

    def add_error(
        self,
        at: Line,
        category: Category,
        message: str,
        *,
        tool: str,
        file: str | None = None,
        line: int | None = None,
        excerpt: Iterable[str] = (),
        rank: Rank = Rank.ERROR,
        generic: bool = False,
        target: str | None = None,
        builder: str | None = None,
        end: int = 0,
        by_rule: bool = False,
        lint: bool = False,
        origins: tuple[tuple[str, int], ...] = (),
    ) -> None:
        """`file` is the path as printed. Without an excerpt, the line itself is quoted."""
        if self.steps[-1].stopped if rank is Rank.FATAL else self.overflows():
            return
        self.steps[-1].stopped |= rank is Rank.FATAL
        if rank is Rank.HINT:
            self.steps[-1].hints += 1
            if self.steps[-1].hints > MAX_HINTS_A_STEP:
                return
        finding = Finding(
            category,
            one_line(message),
            file and clean_line(file),
            line,
            dedent(quote(excerpt) or quote([at.text])),
            tool,
            generic,
            target=target and clean_line(target),
            builder=builder,
            files=(clean_line(file),) if lint and file else (),
            origins=tuple((clean_line(path), number) for path, number in origins),
        )
        self.steps[-1].errors.append(LoggedError(at.offset, at.channel, rank, finding, end, by_rule))
        self.last_message[tool] = finding.message
        self._error_count += 1


def one_line(text: str) -> str:
    return shorten(clean_line(text), _LINE_CHARS)


def quote(lines: Iterable[str]) -> str:
    """A bounded excerpt."""
    text = clean("\n".join(islice(lines, _EXCERPT_LINES)))
    return "\n".join(shorten(line, _LINE_CHARS) for line in text.split("\n")).strip("\n")
