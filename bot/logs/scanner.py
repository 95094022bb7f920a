"""Reads a log in one pass: cues pick the lines that matter, and the readers that get them."""

import logging
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Sequence
from enum import Enum, auto
from typing import TypeVar

from msgspec.structs import replace

from bot.logs import echoes, output, steps
from bot.logs.conclude import conclude
from bot.logs.cues import Cue, CueFinder
from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.regions import Region
from bot.logs.rule_table import RULES
from bot.logs.rules import Rule, apply_first
from bot.logs.runners import RUNNERS
from bot.logs.state import ScanState, StepState, quote
from bot.logs.tools import TOOLS
from bot.logs.user_patterns import ErrorPatterns, UserPatterns, user_patterns
from bot.logs.windows import MAX_LINE_BYTES, MAX_LOG_BYTES, Window, Windows
from bot.model.log import Finding, Log, LogState

Format = type[Reader]
Owner = Format | Rule | UserPatterns  # Who asked for a cue.
T = TypeVar("T")
Result = TypeVar("Result")

logger = logging.getLogger(__name__)

_PRECEDENCE = {rule: index for index, rule in enumerate(RULES)}
_SCRIPT_BYTES = 8_000
_RUNNER_LINES = Reader  # Stands as the owner of GitHub's own lines, which no format reads.
_OWN_NAME = "main"  # For a fault outside any one format.


class _Purpose(Enum):
    LINE = auto()
    BULK = auto()
    SPLIT_LINES = auto()
    OUTPUT = auto()


def scan(chunks: Iterable[bytes], error_patterns: ErrorPatterns = ()) -> Log:
    windows, scanner = Windows(chunks), _Scan(user_patterns(error_patterns))
    for window in windows:
        scanner.guard(_OWN_NAME, scanner.read, window)
    log = scanner.guard(_OWN_NAME, scanner.finish, window) or Log(LogState.PARTIAL)
    limits = [f"The {name} reader failed on a log, so some detail is missing." for name in scanner.crashed]
    if windows.line_was_cut:
        limits.append(f"A log line longer than {MAX_LINE_BYTES >> 20} MiB was cut.")
    if windows.log_was_cut:
        limits.append(f"A log was read only up to the limit of {MAX_LOG_BYTES >> 30} GiB.")
    return replace(log, state=LogState.PARTIAL, cut=True, notices=(*log.notices, *limits)) if limits else log


def first_error(text: str, error_patterns: ErrorPatterns = ()) -> Finding | None:
    """The root error in a piece of output, if one is recognised."""
    findings = scan([text.encode(errors="replace")], error_patterns).findings
    return next((finding for finding in findings if not finding.generic), None)


def read_annotations(messages: Sequence[str], error_patterns: ErrorPatterns = ()) -> tuple[Finding, ...]:
    """The errors in a job's annotations, which the runner also prints as marked lines of its log."""
    lines = (f"##[error]{message}\n".encode(errors="replace") for message in messages)
    return scan(lines, error_patterns).findings if messages else ()


def _all_cues() -> list[Cue[tuple[_Purpose, list[Owner]]]]:
    """Many rules share a literal such as `error: `, which is then found once for all of them."""
    owners: dict[tuple[bytes, _Purpose], list[Owner]] = defaultdict(list)

    def add(literals: Iterable[bytes], purpose: _Purpose, owner: Owner) -> None:
        for literal in literals:
            owners[literal, purpose].append(owner)

    add(steps.CUES, _Purpose.LINE, _RUNNER_LINES)
    add(output.CUES, _Purpose.OUTPUT, _RUNNER_LINES)
    for rule in RULES:
        add(map(str.encode, rule.literals), _Purpose.LINE, rule)
    for form in (*RUNNERS, *TOOLS):
        add(form.cues, _Purpose.LINE, form)
        add(form.bulk_cues, _Purpose.BULK, form)
        add(form.joined_line_cues, _Purpose.SPLIT_LINES, form)
    return [
        Cue(literal, (purpose, each), once=purpose is not _Purpose.LINE)
        for (literal, purpose), each in owners.items()
    ]


_FINDER = CueFinder(_all_cues())


class _Scan:
    """The scan of one log."""

    def __init__(self, patterns: UserPatterns) -> None:
        self._patterns = patterns
        self.crashed: list[str] = []
        self._state = ScanState()
        self._readers: dict[tuple[Format, int | None], Reader] = {}
        self._bulk_read_to: dict[Format, int] = {}
        self._over_limit: set[Owner] = set()
        self._recorder = output.Recorder()
        self._echo_end = 0
        self._searched_to = 0
        self._hits: deque[tuple[int, Sequence[Owner]]] = deque()
        self._near_until: dict[tuple[_Purpose, Format], int] = {}

    def read(self, window: Window) -> None:
        self._search(window)
        self._recorder.add(window)
        near = [cue for cue, until in self._near_until.items() if until > window.base]
        for form in (form for purpose, form in near if purpose is _Purpose.SPLIT_LINES):
            window = replace(window, data=form.split_lines(window.data))
        self._bulk_read_to = {form: window.start for _, form in near}

        while self._hits and self._hits[0][0] < window.base + window.end:
            offset, first = self._hits.popleft()
            if offset < self._echo_end or self._over_limit.issuperset(first):
                continue
            line, owners = Line(window, offset - window.base), list(first)
            while self._hits and self._hits[0][0] < line.end:
                owners += self._hits.popleft()[1]
            self._read_line(window, line, list(dict.fromkeys(owners)))
        for form in self._bulk_read_to:
            self._read_bulk(window, form, window.end)

    def finish(self, last: Window) -> Log:
        self._end_step(last.base + last.end)
        step = self._state.steps[-1]
        if last.end > last.start and not step.tail:
            line = Line(last, len(last.data) - 1)
            step.tail = quote([*steps.tail_before(line), line.text])
        return conclude(self._state)

    def guard(self, name: str, read: Callable[[T], Result], what: T) -> Result | None:
        """A fault in one format's reader costs that format's detail in this log, and nothing more."""
        if name not in self.crashed:
            try:
                return read(what)
            except Exception:
                logger.debug("The %s reader failed", name, exc_info=True)
                self.crashed.append(name)
        return None

    def _search(self, window: Window) -> None:
        """Find the cues in what is new, context included: a bulk cue there counts as near."""
        start, self._searched_to = self._searched_to - window.base, window.base + len(window.data)
        for position, (purpose, owners) in _FINDER.find(window.data, start, len(window.data)):
            if purpose is _Purpose.LINE:
                self._hits.append((window.base + position, owners))
            elif purpose is _Purpose.OUTPUT:
                self._recorder.note_cue(window.base + position)
            else:
                forms = (owner for owner in owners if isinstance(owner, type))
                self._near_until |= {(purpose, form): self._searched_to for form in forms}
        if hits := [
            (window.base + at, [self._patterns]) for at in self._patterns.positions(window.data, start)
        ]:
            self._hits = deque(sorted([*self._hits, *hits], key=lambda hit: hit[0]))

    def _read_line(self, window: Window, line: Line, owners: list[Owner]) -> None:
        """Gives a line to the rules and readers whose cues it holds."""
        if _RUNNER_LINES in owners:
            self._read_runner_line(window, line)
            if line.offset < self._echo_end:
                return
        owners = [owner for owner in owners if owner is not _RUNNER_LINES and self._admits(owner)]
        if rules := [owner for owner in owners if isinstance(owner, Rule)]:
            rules.sort(key=_PRECEDENCE.__getitem__)
            self.guard("rules", lambda line: apply_first(rules, line, self._state), line)
        if self._patterns in owners:
            self.guard("error_patterns", lambda line: self._patterns.apply(line, self._state), line)
        for form in (owner for owner in owners if isinstance(owner, type)):
            if form in self._bulk_read_to and line.channel is None:
                self._read_bulk(window, form, line.offset - window.base)
                self._bulk_read_to[form] = line.end - window.base
            self.guard(form.name, self._reader(form, line.channel).read_line, line)

    def _admits(self, owner: Owner) -> bool:
        """Each rule and each tool's reader gets a bounded number of lines in a step."""
        if owner in RUNNERS or self._state.admits(owner):
            return True
        self._over_limit.add(owner)
        return False

    def _read_runner_line(self, window: Window, line: Line) -> None:
        if (output_start := steps.next_step(line)) is not None:
            for form in self._bulk_read_to:
                self._read_bulk(window, form, line.offset - window.base)
            self._end_step(line.offset)
            if line.offset:  # Otherwise it is the step that every log opens with.
                self._state.steps.append(StepState(line.offset))
            echo = window.data[line.offset - window.base : output_start - window.base]
            self._state.steps[-1].script = echo[:_SCRIPT_BYTES].decode(errors="replace")
            if any(cue in echo for cue in echoes.CONFIGURE_CUES):
                self._state.steps[-1].configure = echoes.read_configure(line)
            self._echo_end = output_start
            self._recorder.begin_step(output_start)
        steps.read_runner_line(line, self._state)

    def _read_bulk(self, window: Window, form: Format, end: int) -> None:
        start = max(self._bulk_read_to[form], self._echo_end - window.base)
        if start < end:
            self.guard(form.name, self._reader(form, None).read_bulk, Region(window, start, end))
            self._bulk_read_to[form] = end

    def _end_step(self, offset: int) -> None:
        step = self._state.steps[-1]
        if step.marked or step.in_container or not self._state.opened:
            step.output = self._recorder.pieces(step.exit_offset or offset)
        self._state.drop_outranked()
        for (form, _), reader in self._readers.items():
            self.guard(form.name, reader.finish, offset)
        self._readers.clear()
        self._over_limit.clear()

    def _reader(self, form: Format, channel: int | None) -> Reader:
        if (form, channel) not in self._readers:
            self._readers[form, channel] = form(self._state, channel)
        return self._readers[form, channel]
