"""Decides which runner is the outermost, and which error belongs to which failed test."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Generic, TypeVar

from msgspec.structs import replace

from bot.logs.invocation import OPEN, Claim, Invocation, Span
from bot.logs.ranking import most_telling_line, strongest
from bot.logs.state import LoggedError, Rank, one_line, quote
from bot.model.log import Cause, Finding, Outcome

T = TypeVar("T")

_BUILD_CAUSES = (Cause.COMPILE, Cause.LINK, Cause.CONFIGURE)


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

    def failures(self, run: Invocation, until: int = OPEN) -> Iterator[LoggedError]:
        """At least one error for each test that stayed failed, or was running when the runner stopped.

        A crashed runner never ends, so its output is believed only `until` the test that ran it does.
        """
        claims: dict[str, list[Claim]] = defaultdict(list)
        for claim in run.claims:
            claims[claim.test].append(
                replace(claim, span=replace(claim.span, end=min(claim.span.end, until)))
            )
        tests = dict.fromkeys(run.to_record().names_with(Outcome.FAILED))
        if not run.finished:
            ended = set(run.names)
            tests |= dict.fromkeys(test for test in claims if test not in ended)
        for span in run.faults:
            yield from (_as_test_failure(error, None) for error in self._root_error(run, [span]))
        for test in tests:
            for error in self._explain(run, claims[test] or [Claim(test, Span(run.span.end, run.span.end))]):
                case = error.finding.case or error.finding.test
                yield replace(
                    error, finding=replace(error.finding, test=test, framework=run.framework, case=case)
                )

    def _top_level(self, runs: Iterable[Invocation]) -> list[Invocation]:
        """Those that no other of them started."""
        top: list[Invocation] = []
        inner: set[Invocation] = set()
        for run in sorted(runs, key=_rank):
            if run not in inner:
                top.append(run)
                if run.finished or run.wraps:
                    inner.update(other for span in run.outputs for other in self._inside(run, span))
        return top

    def _inside(self, run: Invocation, span: Span) -> list[Invocation]:
        return [inner for inner in self._invocations.within(span) if _rank(inner) > _rank(run)]

    def _explain(self, run: Invocation, claims: Sequence[Claim]) -> list[LoggedError]:
        # Retries and verbose modes print a failure again, so each case is told once.
        cases: dict[str | None, LoggedError] = {}
        for claim in claims:
            for inner in self._top_level(self._inside(run, claim.span)):
                for error in self.failures(inner, claim.span.end):
                    cases.setdefault(error.finding.case or error.finding.test, error)
        if any(not error.finding.generic for error in cases.values()):
            return list(cases.values())
        if root := self._root_error(run, [claim.span for claim in claims]):
            return [_as_test_failure(root[0], next(iter(cases), None))]
        return list(cases.values()) or [_unexplained(run, claims)]

    def _root_error(self, run: Invocation, spans: Sequence[Span]) -> list[LoggedError]:
        """The one error that best explains this output, if there is any."""
        errors = [
            error
            for span in spans
            for error in self._errors.within(span)
            if error.rank is not Rank.FATAL and error.finding.tool != "actions"
        ]
        if any(error.finding.tool == run.framework.name and not error.finding.generic for error in errors):
            # Beside the runner's own assertion, a compiler's error is something the test was meant to print.
            errors = [error for error in errors if error.finding.cause not in _BUILD_CAUSES]
        return strongest(errors)[:1]


def _rank(run: Invocation) -> tuple[int, bool]:
    return run.span.start, not run.wraps


def _as_test_failure(error: LoggedError, case: str | None) -> LoggedError:
    """Whatever a test prints is that test's failure, unless the machine is at fault."""
    machine = error.finding.cause is Cause.INFRA and error.rank is Rank.OVERRIDING
    finding = replace(error.finding, cause=Cause.INFRA if machine else Cause.TEST, case=case)
    return replace(error, finding=finding, rank=max(error.rank, Rank.ERROR))


def _unexplained(run: Invocation, claims: Sequence[Claim]) -> LoggedError:
    claim = max(claims, key=lambda claim: bool(claim.output))
    telling = most_telling_line(claim.output)
    message = one_line(f"{claim.status}: {telling}" if telling else claim.status)
    cause, rank = (Cause.COMPILE, Rank.HINT) if claim.unbuilt else (Cause.TEST, Rank.ERROR)
    finding = Finding(cause, message, excerpt=quote(claim.output), tool=run.framework.name, generic=True)
    # A bare status goes after the tests that said something.
    return LoggedError(claim.span.start if telling else OPEN, claim.span.channel, rank, finding)
