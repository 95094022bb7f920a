"""Builds a log's findings from what the readers collected."""

from bisect import bisect_right
from collections.abc import Iterable, Sequence

from msgspec.structs import replace

from bot.logs.attribution import Attribution
from bot.logs.commands import build_command
from bot.logs.guess import is_wrapper, rerank_with
from bot.logs.output import candidate_lines
from bot.logs.paths import repository_path
from bot.logs.ranking import strongest
from bot.logs.state import LoggedError, Rank, ScanState, StepState
from bot.logs.tools import tolerated
from bot.logs.tools.lint import ONLY_WARN, fix_command, named_by_script, one_for_each_linter
from bot.logs.tools.network import own_exit_code
from bot.model.log import MAX_FINDINGS, Category, Ending, Finding, Log, LogState, Unexplained

_FINDINGS_WITH_EXCERPTS = 50
_NEAR_EXIT_BYTES = 3_000
_MINOR_STEP_BYTES, _MAJOR_STEP_BYTES = 1_000, 10_000  # Of output.


def conclude(state: ScanState) -> Log:
    attribution = Attribution(state.invocations, [error for step in state.steps for error in step.errors])
    failed_steps = _failed_steps(state.steps)
    findings, all_explained = _findings(state, attribution, failed_steps)
    ending = _ending(state, failed_steps)
    stopped_at = (failed_steps or state.steps[-1:])[0]
    kept = tuple(
        finding if index < _FINDINGS_WITH_EXCERPTS else replace(finding, excerpt="")
        for index, finding in enumerate(findings[:MAX_FINDINGS])
    )
    log = Log(
        LogState.PARTIAL if ending is Ending.ABRUPT else LogState.READ,
        ending,
        tuple(run.to_record() for run in attribution.outermost),
        kept,
        findings_cut=not all_explained or len(findings) > MAX_FINDINGS,
        tail=stopped_at.tail,
        targets=tuple(state.targets),
        selection=state.selection,
        toolchain=state.toolchain,
        inputs=state.inputs,
        configure=_last_configure(state.steps, stopped_at),
        cache=state.cache,
        unexplained=_unexplained(state, failed_steps, kept),
    )
    return rerank_with(log, None)


def _failed_steps(steps: Sequence[StepState]) -> list[StepState]:
    # A problem matcher marks lines in scripts that pass, so those count only where nothing else failed.
    return [step for step in steps if _failed(step)] or [step for step in steps if step.marked]


def _last_configure(steps: Sequence[StepState], failed: StepState) -> str | None:
    return next((s.configure for s in reversed(steps) if s.configure and s.start <= failed.start), None)


def _failed(step: StepState) -> bool:
    return bool(step.exit_message) or step.stopped or step.action_failed


def _ending(state: ScanState, failed_steps: Sequence[StepState]) -> Ending:
    if state.cancelled:
        return Ending.CANCELLED
    # A marked line in a job that ran to its end, with no step failing, is only an annotation.
    if any(map(_failed, failed_steps)) or (failed_steps and not state.closed):
        return Ending.FAILED
    if state.closed:
        return Ending.CLEAN
    return Ending.ABRUPT if state.opened else Ending.BARE


def _findings(
    state: ScanState, attribution: Attribution, failed_steps: list[StepState]
) -> tuple[list[Finding], bool]:
    """The findings, and whether they account for every failed step."""
    starts = [step.start for step in state.steps]
    of_tests: dict[int, list[LoggedError]] = {start: [] for start in starts}
    for run in attribution.outermost:
        of_tests[starts[bisect_right(starts, run.span.start) - 1]] += attribution.failures(run)

    # With no step marked, a log that just stops failed in its last step, and a closed one anywhere.
    suspects = failed_steps or (state.steps if state.closed else state.steps[-1:])
    explained = [strongest([*of_tests.pop(step.start), *_own_errors(step, attribution)]) for step in suspects]
    targets = [
        error
        for step, group in zip(suspects, explained, strict=True)
        if not (group and group[0].finding.category in (Category.INFRA, Category.TIMEOUT))
        for error in step.unexplained_targets
        if not attribution.printed_by_a_test(error)
    ]
    # A step may be allowed to fail, so a failed download never goes before a later step's real error.
    if any(e.rank in (Rank.ERROR, Rank.USER) and not e.finding.generic for group in explained for e in group):
        explained.sort(key=lambda group: all(error.rank is Rank.HINT for error in group))
    # An upload or a report that fails after an unexplained step does not explain it.
    if failed_steps and not any(map(_explains, explained[0])):
        explained[1:] = [[] if all(map(_is_incidental, group)) else group for group in explained[1:]]
    # Tests can fail in a step that passes, and a later step then fails the job for them.
    errors = [error for group in (*explained, *of_tests.values()) for error in group]
    findings = _distinct(errors, state)
    if not findings and (failed_steps or not (state.opened or state.invocations)):
        findings = _exit_status(suspects[0])
    if failed_steps and not state.cancelled and all(map(_is_bare_status, findings)):
        findings = (
            _distinct(_ignored_build_errors(state.steps, failed_steps[0], attribution), state) + findings
        )
    findings = _unique([*findings, *(_located(error.finding, state) for error in targets)])
    whole = not failed_steps or all(any(map(_explains, group)) for group in explained)
    return findings, whole and not targets and not any(step.errors_cut for step in suspects)


def _distinct(errors: list[LoggedError], state: ScanState) -> list[Finding]:
    # A later step may annotate a failure that is known already.
    known = {(e.finding.file, e.finding.line) for e in errors if e.finding.file and e.rank is not Rank.HINT}
    errors = [e for e in errors if e.rank is not Rank.HINT or (e.finding.file, e.finding.line) not in known]
    informative = [e for e in errors if not _is_bare_status(e.finding)] or errors[:1]
    # `ctest || ctest --rerun-failed --output-on-failure` shows the output only the second time.
    shown = {e.finding.test for e in informative if e.finding.test and e.finding.excerpt}
    informative = [
        e for e in informative if e.finding.excerpt or not e.finding.generic or e.finding.test not in shown
    ]
    return _unique(_located(error.finding, state) for error in informative)


def _unique(findings: Iterable[Finding]) -> list[Finding]:
    distinct: dict[object, Finding] = {}
    for finding in findings:
        distinct.setdefault(_identity(finding), finding)
    return list(distinct.values())


def _unexplained(
    state: ScanState, failed_steps: Sequence[StepState], findings: Sequence[Finding]
) -> Unexplained | None:
    """The step whose lines are worth ranking: its error is unknown, or may not be the reason."""
    steps = failed_steps or _may_have_failed(state)
    if state.cancelled or not steps:
        return None
    root = findings[0] if findings else None
    sources = ((s, e) for s in state.steps for e in s.errors if root and e.finding.message == root.message)
    step, error = next(sources, (steps[0], None))
    if not root or (_is_bare_status(root) and not root.target):
        step = _main_failed_step(steps)
    if root and (root.test or step not in steps or (error and _is_certain(error, step))):
        return None
    messages = {error.finding.message for error in step.errors} | {root and root.message}
    own = tuple(finding for finding in findings if finding.message in messages and not finding.test)
    later = tuple(finding for finding in findings if finding.message not in messages or finding.test)
    output = candidate_lines(step.output, [error.offset] if error else [])
    lines = tolerated.without_tolerated(output, step)
    return Unexplained(lines, own, next(iter(_exit_status(step)), None), later, tuple(state.checkouts))


def _may_have_failed(state: ScanState) -> list[StepState]:
    """With no step marked: a bare program's output, or the last container action of a whole job."""
    if not (state.opened or state.invocations):
        return state.steps[-1:]
    return [step for step in state.steps if step.in_container and state.closed][-1:]


def _main_failed_step(failed: Sequence[StepState]) -> StepState:
    """The first, unless it printed little and a long script failed after it: then it was likely optional."""
    sizes = [sum(piece.end for piece in step.output) for step in failed]
    work = (
        step
        for step, size in zip(failed, sizes, strict=True)
        if size > _MAJOR_STEP_BYTES and not step.is_action
    )
    return next(work, failed[0]) if sizes[0] < _MINOR_STEP_BYTES else failed[0]


def _is_certain(error: LoggedError, step: StepState) -> bool:
    finding = error.finding
    if error.rank >= Rank.OVERRIDING or finding.category is Category.INFRA:
        return True
    if finding.generic or is_wrapper(finding):
        return False
    if step.exit_code and own_exit_code(finding.excerpt) == step.exit_code:
        return True
    # Make does not say which output is a target's, so an earlier command's error may pass for its own.
    named = finding.builder and (finding.builder != "make" or (finding.target or "").endswith((".o", ".obj")))
    return bool(named or (finding.files and error.rank is not Rank.HINT)) or not step.exit_message


def _exit_status(step: StepState) -> list[Finding]:
    message = step.exit_message or (step.marked and "A step failed")
    return [Finding(Category.OTHER, message, excerpt=step.tail, generic=True)] if message else []


def _ignored_build_errors(
    steps: Sequence[StepState], failed: StepState, attribution: Attribution
) -> list[LoggedError]:
    """The errors of an earlier build whose status was lost, as in `ninja | tee`."""
    errors = (
        error for step in steps if step.start < failed.start for error in _own_errors(step, attribution)
    )
    return [error for error in errors if error.finding.builder and error.rank is Rank.ERROR]


def _own_errors(step: StepState, attribution: Attribution) -> list[LoggedError]:
    """A step's errors, without those of its tests and those that it got over."""
    errors = [error for error in step.errors if not attribution.printed_by_a_test(error)]
    errors = one_for_each_linter(named_by_script(errors, step.script))
    errors = [error for error in errors if not _is_tolerated(step, error)]
    # A script that goes on to another tool's error has got over what was only a hint.
    last = max((e for e in errors if not e.finding.generic), key=lambda e: e.offset, default=None)
    return [error for error in errors if not (last and _is_superseded(error, last))]


def _is_superseded(error: LoggedError, last: LoggedError) -> bool:
    finding = error.finding
    if finding.tool == last.finding.tool or finding.target or last.finding.category is Category.INFRA:
        return False
    return error.rank is Rank.HINT and finding.category is Category.OTHER and not finding.generic


def _is_tolerated(step: StepState, error: LoggedError) -> bool:
    finding = error.finding
    if tolerated.compiles_temporary_source(finding):
        return True
    if finding.target or (finding.files and finding.tool in step.script):
        return False
    if tolerated.precedes_a_crash(error, step):
        return True
    vague = error.rank is Rank.HINT and finding.category is Category.OTHER and finding.tool not in ONLY_WARN
    return vague and max(error.offset, error.end) < step.exit_offset - _NEAR_EXIT_BYTES


def _explains(error: LoggedError) -> bool:
    if error.rank is Rank.HINT:
        return error.finding.category is Category.INFRA
    return not _is_bare_status(error.finding)


def _is_incidental(error: LoggedError) -> bool:
    finding = error.finding
    return (
        error.rank is Rank.HINT and finding.category in (Category.OTHER, Category.INFRA) and not finding.file
    )


def _is_bare_status(finding: Finding) -> bool:
    return finding.generic and finding.category is Category.OTHER


def _identity(finding: Finding) -> tuple[object, ...]:
    """Tools repeat errors: MSBuild in its summary, a header's in every file that includes it."""
    return (
        finding.category,
        finding.file,
        finding.line,
        finding.message,
        finding.test,
        finding.case,
        finding.others,
    )


def _located(finding: Finding, state: ScanState) -> Finding:
    has_place = (finding.file, finding.line) != (None, None) or finding.files or finding.target
    if finding.test and not (has_place or finding.others):  # A log can hold thousands of these.
        return finding
    file = finding.file and repository_path(finding.file, state.checkouts)
    files = tuple(dict.fromkeys(filter(None, (repository_path(f, state.checkouts) for f in finding.files))))
    origins = ((repository_path(path, state.checkouts), number) for path, number in finding.origins)
    return replace(
        finding,
        build_command=build_command(finding.builder, state.make_goals.get(finding.target, finding.target)),
        files=files,
        fix=finding.fix or fix_command(finding.tool, files),
        origins=tuple((path, number) for path, number in origins if path and file),
        others=tuple(_located(other, state) for other in finding.others),
        file=file or None,
        line=max(finding.line, 1) if file and finding.line is not None else None,
    )
