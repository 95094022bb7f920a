"""Errors that a step got over: those of probes, and of commands that its script allows to fail."""

import re
from collections.abc import Sequence
from itertools import dropwhile, takewhile

from bot.logs.line_kinds import Kind, wording_of
from bot.logs.state import LoggedError, Rank, StepState
from bot.logs.tools.network import own_exit_code
from bot.logs.tools.places import OBJECT_FILE, PROBE
from bot.model.log import Category, Finding

UNKNOWN_OPTION = ("unrecognized command", "unknown argument", "unsupported option", "unknown warning option")
_TEMPORARY_SOURCE = r"(?m)(?:^|: )(?:<stdin>|conftest\.c\w*+|/tmp/(?:tmp\w++/)?[\w-]++\.c(?:c|pp)?):"
_TEMPORARY_OBJECT = r"/tmp/(?:cc\w{6}|[\w.-]+-[0-9a-f]{6})\.o: in function"  # GCC's and Clang's.
_CRASH_CODES = {str(128 + signal) for signal in (4, 6, 8, 11)}

# `command || true`, or `|| echo` if the script neither exits nor saves the message for later.
_ALLOWED_TO_FAIL = r"(?<![^;&|\n])([^;&|\n]++)\|\| *+(?:true\b|:|echo\b(?!.*(?:\bexit\b|\bfalse\b|>>)))"
# A program's complaint, or the shell's about a program.
_COMPLAINT = r"(?:\S+: line \d++: )?([\w.+-]++): "
_WORD = r"[\w./+*-]++"
_OPERAND = rf"(?:^|[‘'`])({_WORD})[’':]"  # Quoted in a complaint, or its subject.


def is_configure_probe(error: LoggedError, configured_at: int) -> bool:
    """A build error in a probe's target, or in no target and before configuration succeeded."""
    finding = error.finding
    if error.rank > Rank.ERROR:
        return False
    if finding.target:
        return bool(re.search(PROBE, finding.target))
    return _is_build_error(finding) and error.offset < configured_at


def likely_probes(errors: Sequence[LoggedError], step: StepState, build_start: int) -> list[LoggedError]:
    """The errors of a script's own compiler commands, where the step then failed for something else.

    `build_start` is where a failed build with errors of its own began, or 0.
    """
    before_build = (
        error
        for error in errors
        if error.offset < build_start and error.rank <= Rank.ERROR and _is_build_error(error.finding)
    )
    return [*before_build, *_link_probes(errors, step), *_option_probes(errors)]


def compiles_temporary_source(finding: Finding) -> bool:
    """Scripts try out the compiler on such a file."""
    if not (_is_build_error(finding) and _may_be_outside_target(finding)):
        return False
    return bool(re.search(_TEMPORARY_SOURCE, finding.excerpt))


def precedes_a_crash(error: LoggedError, step: StepState) -> bool:
    """A compiler never exits with a signal's code, so another program ended the step."""
    recognised = error.rank <= Rank.ERROR and not error.finding.generic
    return recognised and _is_build_error(error.finding) and step.exit_code in _CRASH_CODES


def without_tolerated(lines: Sequence[tuple[int, str]], step: StepState) -> tuple[tuple[int, str], ...]:
    """A step's numbered lines, less the errors that cannot have ended it."""
    commands = [set(re.findall(_WORD, found)) for found in re.findall(_ALLOWED_TO_FAIL, step.script)]
    # If the step exited with one tool's own code, it got over the errors of tools that have another.
    codes = {own_exit_code(text) for _, text in lines} - {None}
    other_codes = codes - {step.exit_code} if step.exit_code in codes else set()

    kept = []
    tolerated = None  # The program that complained on the line above, if it was allowed to fail.
    for number, text in lines:
        complaint = re.match(_COMPLAINT, text)
        if not complaint or complaint[1] != tolerated:
            tolerated = complaint[1] if complaint and _is_about(complaint, commands) else None
        if not (tolerated or text.strip() in step.probe_lines or own_exit_code(text) in other_codes):
            kept.append((number, text))
    return tuple(kept)


def _is_about(complaint: re.Match[str], commands: Sequence[set[str]]) -> bool:
    """A build may run the same program, so the complaint must name one of the command's operands too."""
    program, message = complaint[1], complaint.string[complaint.end() :]
    named = set(re.findall(_OPERAND, message)) - {program}
    return any(program in words and (named & words or message == "command not found") for words in commands)


def _is_build_error(finding: Finding) -> bool:
    return finding.category in (Category.COMPILE, Category.LINK)


def _may_be_outside_target(finding: Finding) -> bool:
    """Make does not say which output is a target's, as other builders do."""
    return finding.builder in (None, "make")


def _link_probes(errors: Sequence[LoggedError], step: StepState) -> list[LoggedError]:
    """One command compiled and linked, so its errors name a temporary object."""
    from_first = dropwhile(lambda error: not _links_temporary_object(error.finding), errors)
    links = list(takewhile(lambda error: error.finding.category is Category.LINK, from_first))
    # The driver's closing line ends them.
    links = links[: next((n for n, error in enumerate(links, 1) if error.finding.generic), None)]
    if not (links and _may_be_outside_target(links[0].finding)):
        return []
    target = links[0].finding.target
    later = (
        e.finding for e in errors if e.offset > links[-1].offset and e.finding.category is not Category.INFRA
    )
    went_on = any(not other.generic and (not target or other.target == target) for other in later)
    # A compiler that fails to link exits with 1.
    other_status = not target and step.exit_message and step.exit_code != "1"
    return links if went_on or other_status else []


def _links_temporary_object(finding: Finding) -> bool:
    return finding.category is Category.LINK and bool(re.search(_TEMPORARY_OBJECT, finding.excerpt))


def _option_probes(errors: Sequence[LoggedError]) -> list[LoggedError]:
    """A compiler refused an option, and another error came later.

    It then compiles nothing, so in an object's target only a later error of that object proves a probe.
    """
    refusals = [e for e in errors if _refuses_option(e.finding) and _may_be_outside_target(e.finding)]
    if not refusals:
        return []
    last_of_target = {e.finding.target: e.offset for e in errors if _gives_another_reason(e.finding)}
    last = max(last_of_target.values(), default=0)

    def is_probe(error: LoggedError) -> bool:
        target = error.finding.target
        return error.offset < (
            last_of_target.get(target, 0) if re.search(OBJECT_FILE, target or "") else last
        )

    return list(filter(is_probe, refusals))


def _refuses_option(finding: Finding) -> bool:
    return finding.message.startswith(UNKNOWN_OPTION)


def _gives_another_reason(finding: Finding) -> bool:
    return (
        not (finding.generic or _refuses_option(finding))
        and finding.category not in (Category.LINK, Category.INFRA)
        and wording_of(finding.message).kind is not Kind.WRAPPER
    )
