"""Decides which runner is the outermost, and which error belongs to which failed test."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import takewhile
from typing import Generic, TypeVar

from msgspec.structs import replace

from bot.logs.invocation import OPEN, FailureOutput, Invocation, Span
from bot.logs.line_scores import likeliest_reason
from bot.logs.ranking import strongest
from bot.logs.state import ANNOTATION, LoggedError, Rank, one_line, quote
from bot.model.framework import TEST_PROGRAM
from bot.model.log import Category, Finding, Outcome
from bot.text import count

T = TypeVar("T")

_BUILD_CATEGORIES = (Category.COMPILE, Category.LINK, Category.CONFIGURE)
# A runner's words for a test that crashed or hung. An abort is how a failed assertion ends anyway.
_DIED = re.compile(r"(?i)seg(?:fault|v)|illegal|bus error|numerical|timeout")


class _Index(Generic[T]):
    """Things in order of their place in the log, to look up by span."""

    def __init__(self, things: Iterable[T], place: Callable[[T], tuple[int, int | None]]) -> None:
        self._by_channel: dict[int | None, tuple[list[int], list[T]]] = defaultdict(lambda: ([], []))
        for thing in sorted(things, key=lambda thing: place(thing)[0]):
            offset, channel = place(thing)
            for key in {None, channel}:
                self._by_channel[key][0].append(offset)
                self._by_channel[key][1].append(thing)

    def within(self, span: Span) -> list[T]:
        offsets, things = self._by_channel[span.channel]
        return things[bisect_left(offsets, span.start) : bisect_left(offsets, span.end)]


class Attribution:
    def __init__(self, invocations: Sequence[Invocation], errors: Sequence[LoggedError]) -> None:
        self._invocations = _Index(invocations, lambda run: (run.span.start, run.span.channel))
        self._errors = _Index(errors, lambda error: (error.offset, error.channel))
        self.outermost = self._top_level(invocations)
        self._in_tests = {
            error.offset
            for run in self.outermost
            for span in run.outputs
            for error in self._errors.within(span)
        }

    def printed_by_a_test(self, error: LoggedError) -> bool:
        return error.rank is not Rank.FATAL and error.offset in self._in_tests

    def failures(
        self, run: Invocation, until: int = OPEN, outer_line: str | None = None
    ) -> Iterator[LoggedError]:
        """At least one error for each test that stayed failed, or was running when the runner stopped.

        A crashed runner never ends, so its output is believed only `until` the test that ran it does,
        and is quoted only up to an `outer_line` of the runner around it.
        """
        outputs: dict[str, list[FailureOutput]] = defaultdict(list)
        for output in run.failure_outputs:
            if output.span.end > until or outer_line:
                span = replace(output.span, end=min(output.span.end, until))
                output = replace(output, span=span, lines=_before(outer_line, output.lines))
            outputs[output.test].append(output)
        tests = dict.fromkeys(run.names_with(Outcome.FAILED))
        if not run.finished:
            ended = set(run.names)
            tests |= dict.fromkeys(test for test in outputs if test not in ended)
        for span in run.setup_failures:
            yield from (_as_test_failure(error, None) for error in self._root_error(run, [span]))
        doubtful = [error for test in run.maybe_expected for error in self._of_test(run, test, outputs[test])]
        for test in tests:
            first, *rest = self._of_test(run, test, outputs[test])
            yield from (_with_others(first, doubtful), *rest)
            doubtful = []

    def _of_test(self, run: Invocation, test: str, outputs: Sequence[FailureOutput]) -> list[LoggedError]:
        def named(finding: Finding) -> Finding:
            case, others = finding.case or finding.test, tuple(map(named, finding.others))
            if finding.tool != run.framework.name:
                finding = replace(
                    finding, excerpt="\n".join(_before(run.own_line, finding.excerpt.split("\n"))).rstrip()
                )
            command = _case_command(finding, run.programs.get(test))
            return replace(
                finding, test=test, framework=run.framework, case=case, others=others, case_command=command
            )

        errors = self._explain(run, outputs or [FailureOutput(test, Span(run.span.end, run.span.end))])
        return [replace(error, finding=named(error.finding)) for error in errors]

    def _top_level(self, runs: Iterable[Invocation]) -> list[Invocation]:
        """Those that no other of them started."""
        top: list[Invocation] = []
        inner: set[Invocation] = set()
        for run in sorted(runs, key=_nesting_order):
            if run not in inner:
                top.append(run)
                if run.finished or run.runs_programs:
                    inner.update(other for span in run.outputs for other in self._inside(run, span))
        return top

    def _inside(self, run: Invocation, span: Span) -> list[Invocation]:
        return [
            inner for inner in self._invocations.within(span) if _nesting_order(inner) > _nesting_order(run)
        ]

    def _explain(self, run: Invocation, outputs: Sequence[FailureOutput]) -> list[LoggedError]:
        spans = [output.span for output in outputs]
        if not any(map(self._errors.within, spans)) and not any(self._inside(run, span) for span in spans):
            return [_unexplained(run, outputs)]
        inner_runs = [(inner, span) for span in spans for inner in self._top_level(self._inside(run, span))]
        # Retries and verbose modes print a failure again, so each case is reported once.
        cases: dict[str | None, list[LoggedError]] = defaultdict(list)
        for inner, span in inner_runs:
            for error in self.failures(inner, span.end, run.own_line):
                cases[error.finding.case or error.finding.test].append(error)
        case_errors = [_with_others(first, rest) for first, *rest in cases.values()]
        # What no case accounts for, such as a leak that is reported when the program exits.
        frameworks = {ANNOTATION, *(inner.framework.name for inner, _ in inner_runs)}
        other_errors = [
            error
            for span in spans
            for error in self._errors.within(span)
            if error.finding.tool not in frameworks and error.rank not in (Rank.HINT, Rank.FATAL)
        ]
        if not cases:
            other_errors += [
                _unexplained(run, [replace(o, lines=())]) for o in outputs if _DIED.search(o.status)
            ]
        other_errors = list(map(_as_secondary_error, other_errors))
        other_errors += [
            _unnamed_failures(inner) for inner, _ in inner_runs if inner.unnamed.failed and cases
        ]
        if user_error := next((error for error in other_errors if error.rank is Rank.USER), None):
            return [_with_others(user_error, [*case_errors, *other_errors])]
        if any(not error.finding.generic for error in case_errors):
            return [_with_others(case_errors[0], other_errors), *case_errors[1:]]
        if root := self._root_error(run, spans):
            return [_with_others(_as_test_failure(root[0], next(iter(cases), None)), other_errors)]
        return case_errors or [_unexplained(run, outputs)]

    def _root_error(self, run: Invocation, spans: Sequence[Span]) -> list[LoggedError]:
        """The one error that best explains this output, if there is any."""
        errors = [
            error
            for span in spans
            for error in self._errors.within(span)
            if error.rank is not Rank.FATAL and error.finding.tool != ANNOTATION
        ]
        if any(error.finding.tool == run.framework.name and not error.finding.generic for error in errors):
            # Beside the runner's own assertion, a compiler's error is something the test was meant to print.
            errors = [error for error in errors if error.finding.category not in _BUILD_CATEGORIES]
        return strongest(errors)[:1]


def _as_secondary_error(error: LoggedError) -> LoggedError:
    """Beside a test's first error even a bare signal is specific: it sets this failure apart."""
    return _as_test_failure(replace(error, finding=replace(error.finding, generic=False)), None)


def _before(pattern: str | None, lines: Sequence[str]) -> Sequence[str]:
    return list(takewhile(lambda text: not re.match(pattern, text), lines)) if pattern else lines


def _case_command(finding: Finding, program: str | None) -> tuple[str, ...]:
    """An inner runner's command for its failed case, with the program that the outer one started."""
    words = finding.framework.command(finding.test) if program and finding.test else None
    return (program, *words[1:]) if program and words and words[0] == TEST_PROGRAM else ()


def _with_others(first: LoggedError, rest: Sequence[LoggedError]) -> LoggedError:
    """`first`, with the distinct other errors attached to it."""
    if not (rest or first.finding.others):
        return first
    distinct: dict[object, Finding] = {}
    for error in (first, *rest):
        for finding in (replace(error.finding, others=()), *error.finding.others):
            case = finding.test, finding.case
            distinct.setdefault((*case, finding.file, finding.line, finding.message), finding)
    others = tuple(distinct.values())[1:]
    return replace(first, finding=replace(first.finding, others=others)) if others else first


def _unnamed_failures(run: Invocation) -> LoggedError:
    message = f"{count(run.unnamed.failed, 'case')} failed without a message"
    finding = Finding(Category.TEST, message, tool=run.framework.name, generic=True)
    return LoggedError(run.span.start, run.span.channel, Rank.ERROR, finding)


def _nesting_order(run: Invocation) -> tuple[int, bool]:
    return run.span.start, not run.runs_programs


def _as_test_failure(error: LoggedError, case: str | None) -> LoggedError:
    """Whatever a test prints is that test's failure, unless the machine is at fault."""
    machine = error.finding.category is Category.INFRA and error.rank >= Rank.OVERRIDING
    finding = replace(error.finding, category=Category.INFRA if machine else Category.TEST, case=case)
    return replace(error, finding=finding, rank=max(error.rank, Rank.ERROR))


def _unexplained(run: Invocation, outputs: Sequence[FailureOutput]) -> LoggedError:
    output = max(outputs, key=lambda output: bool(output.lines))
    lines = output.lines
    reason = lines and (likeliest_reason(lines) or next(filter(str.strip, reversed(lines)), None))
    message = one_line(f"{output.status}: {reason}" if reason else output.status)
    category, rank = (Category.COMPILE, Rank.HINT) if output.unbuilt else (Category.TEST, Rank.ERROR)
    excerpt = quote(lines) if lines else ""
    finding = Finding(category, message, excerpt=excerpt, tool=run.framework.name, generic=True)
    # A test with only a status is listed after those with a message.
    return LoggedError(output.span.start if reason else OPEN, output.span.channel, rank, finding)
