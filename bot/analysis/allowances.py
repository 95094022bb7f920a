"""Says when a failure does not count only because the change itself edited `continue-on-error`."""

from collections.abc import Iterator

from bot.analysis.resolve.pairing import Comparison, namesakes
from bot.model.result import JobResult, RunResult
from bot.model.run import PullRequest, Status
from bot.text import count, shorten


def new_allowances(comparison: Comparison, pull: PullRequest | None) -> Iterator[str]:
    """Notices. GitHub honours the edit, so the verdict does too, but the reviewer must know of it."""
    head = comparison.head
    edited = pull.changes_workflow(head.run) if pull else None
    if edited is False:
        return
    before = {
        result: _was_allowed(result, comparison.base)
        for result in head.jobs
        if result.job.status is Status.FAILED and result.job.allowed_to_fail
        if head.run.status is Status.PASSED or (result.spec and result.spec.continue_on_error)
    }
    if jobs := [result for result, allowed in before.items() if allowed is False]:
        yield (
            f"{_listed(jobs)} failed, and the check allows it only because this change sets "
            "`continue-on-error`. On the base it would fail the check."
        )
    if edited and (jobs := [result for result, allowed in before.items() if allowed is None]):
        yield (
            f"{_listed(jobs)} failed, and `continue-on-error` allows it. "
            "This change edits the workflow file, and nothing shows that the base allowed it too."
        )


def _was_allowed(result: JobResult, base: RunResult | None) -> bool | None:
    """A job that is new or renamed is held to the others of its job in the file."""
    if not base:
        return None
    key = result.spec and result.spec.key
    theirs = namesakes(result, base) or [each for each in base.jobs if each.spec and each.spec.key == key]
    answers = {each.spec.continue_on_error if each.spec else None for each in theirs}
    return answers.pop() if len(answers) == 1 else None


def _listed(results: list[JobResult]) -> str:
    first, *others = results
    return f"“{shorten(first.job.name, 100)}”" + (f" and {count(len(others), 'other job')}" if others else "")
