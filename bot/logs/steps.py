"""GitHub's own lines in a job log: where steps begin, and how they and the job end."""

import re
from itertools import takewhile

from bot.logs.echoes import INPUTS, read_inputs
from bot.logs.lines import Line
from bot.logs.state import ANNOTATION, Rank, ScanState, StepState, one_line, quote
from bot.model.log import Category

_OPENINGS = ("Current runner version: ", "Job is about to start running on")
_CLOSING = "Cleaning up orphan processes"
_POST_STEP = "Post job cleanup."
_HEADER = "##[group]Run "
_CONTAINER = "##[command]/usr/bin/docker run "

CUES = tuple(
    cue.encode() for cue in (*_OPENINGS, _CLOSING, _POST_STEP, _HEADER, _CONTAINER, INPUTS, "##[error]")
)

# With a colon in it, the line is a tool's own error that a problem matcher marked.
_EXIT = re.compile(r"(?:The process '.*'|[^:]{1,60}) (?:(?:completed|failed) with exit|exited with) code")
_ACTION = re.compile(r"##\[group\]Run (?:[\w.-]++/[\w./-]++@|docker://|\./\.github/actions/)\S++$")
_CANCELLED = re.compile(r"(?:The operation|A task) was canceled")
_PLACE_ALONE = r"(\S{1,500}\.(?:c|cc|cpp|cxx|cu|cuh|h|hpp)):(\d{1,9})"
_TIDIES_UP = r"(?i)##\[group\](?:restor|remov|clean|stop|terminat)"
_NOT_STARTED = "An error occurred trying to start process "
_MESSAGE_LINES = 5
_TAIL_LINES = 15
_AFTERMATH_LINES = 20
_ECHO_LINES = 2_000


def next_step(line: Line) -> int | None:
    """If a step begins at this line, the offset where its output does: after the echo of its script."""
    if line.text in (_POST_STEP, _CLOSING):
        return line.end
    if not line.text.startswith(_HEADER):
        return None
    # A script may open a group called "Run tests" itself, and then the group holds real output.
    first = next((text.strip() for text in line.after(5) if text.strip()), "")
    command = line.text.removeprefix(_HEADER).strip()
    if first not in ("with:", "env:", command) and not first.startswith("shell: "):
        return line.end if first == "##[endgroup]" else None
    echo = takewhile(lambda later: not later.marked, line.following(_ECHO_LINES))
    return next((later.end for later in echo if later.text == "##[endgroup]"), line.end)


def ends_step(line: Line) -> bool:
    stops = line.marked and (_EXIT.match(line.text) or _CANCELLED.match(line.text))
    return bool(stops) or next_step(line) is not None


def read_runner_line(line: Line, state: ScanState) -> None:
    if line.marked:
        _read_error(line, state, state.steps[-1])
    elif line.text == _POST_STEP or _ACTION.match(line.text):
        state.steps[-1].is_action = True
    elif line.text.startswith(_CONTAINER):
        state.steps[-1].in_container = True
    elif line.text.startswith(_OPENINGS):
        state.opened = state.steps[-1].is_action = True  # Setting up the job fails as an action does.
    elif line.text == _CLOSING:
        state.closed = True
    elif line.text == INPUTS and len(state.steps) == 1:  # Later on, a script could have printed it.
        state.inputs = read_inputs(line)


def tail_before(line: Line) -> list[str]:
    """What the step printed last."""
    lines: list[str] = []
    output = None  # How many of them follow the earliest end of a group.
    for earlier in line.preceding(4 * _TAIL_LINES):
        if earlier.text.startswith("shell: ") or next_step(earlier):
            lines = lines[:output]  # The rest is the echo of the step's settings.
            break
        if earlier.text == "##[endgroup]":
            output = len(lines)
        elif earlier.text and not earlier.text.startswith("##["):
            lines.append(earlier.text)
    return lines[:_TAIL_LINES][::-1]


def _note_annotation(line: Line, state: ScanState, step: StepState) -> None:
    """A step that reports test results from XML prints a failure's place, and its message below."""
    if not (place := re.fullmatch(_PLACE_ALONE, line.text)):
        if not step.exit_message:  # Or else the runner is tidying up.
            state.add_error(
                line,
                Category.OTHER,
                line.text or "A step failed",
                tool=ANNOTATION,
                rank=Rank.HINT,
                generic=True,
            )
        return
    below = takewhile(lambda later: not (later.marked or ends_step(later)), line.following(_MESSAGE_LINES))
    message = [later.text for later in below]
    state.add_error(
        line,
        Category.TEST,
        " ".join(map(str.strip, message)) or line.text,
        tool=ANNOTATION,
        file=place[1],
        line=int(place[2]),
        excerpt=[line.text, *message],
        rank=Rank.HINT,
    )


def _carries_on(error: Line) -> bool:
    rest = takewhile(lambda later: not ends_step(later), error.following(_AFTERMATH_LINES))
    work = next((later.text for later in rest if later.text.startswith(("[command]", "##[group]"))), None)
    return work is not None and not re.match(_TIDIES_UP, work)


def _read_error(line: Line, state: ScanState, step: StepState) -> None:
    is_first_mark = not step.marked
    if is_first_mark:
        step.marked, step.tail = True, quote(tail_before(line))
    cancelled = _CANCELLED.match(line.text)
    state.cancelled |= bool(cancelled)
    if not (cancelled or _EXIT.match(line.text)):
        _note_annotation(line, state, step)
    elif step.exit_message is None:
        step.exit_message = one_line(line.text)
        step.exit_offset = line.offset
        step.tail = step.tail if is_first_mark else quote(tail_before(line))
    if line.text.startswith(_NOT_STARTED):  # So it has no exit code either.
        step.action_failed = True
    elif step.is_action and not state.full:
        step.action_failed = not _carries_on(line)
