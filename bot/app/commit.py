"""Which of a commit's runs count in a report on all its workflows, and how they are opened."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from posixpath import basename
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from bot.app.fetch import Subject
from bot.errors import UserError
from bot.github.errors import GitHubError
from bot.github.payloads import RunPayload
from bot.model.run import PullRequest, Run, Status
from bot.model.source import ParsedSource
from bot.text import count

if TYPE_CHECKING:
    from bot.app.plan import Plan

_FOR_A_RUN_AND_ITS_BASE = 5  # Requests. With fewer, only runs that failed are compared.
_OWN_LISTS_OF_BASES = 10  # Past this many workflows, they share one list of the base branch's runs.
_GATING_EVENTS = ("pull_request", "pull_request_target", "merge_group")


class WorkflowRuns(Struct, frozen=True):
    """One workflow's runs on a commit."""

    run: Run  # The one that counts.
    others: tuple[Run, ...] = ()  # Of the same event. Their results stand for jobs that `run` skipped.


def one_for_each_workflow(runs: Iterable[Run], globs: Sequence[str] = ()) -> list[WorkflowRuns]:
    """Failed ones first, since requests can run out, and then by name."""
    by_workflow: defaultdict[Hashable, list[Run]] = defaultdict(list)
    for run in runs:
        if is_selected(run, globs):
            by_workflow[run.workflow_id or run.workflow_path or run.workflow].append(run)
    if globs and not by_workflow:
        raise UserError("No run of this commit matches `workflows`. Give a workflow's name or its file's.")
    chosen = map(_choose, by_workflow.values())
    return sorted(chosen, key=lambda each: (each.run.status is not Status.FAILED, each.run.workflow or ""))


def _choose(runs: Sequence[Run]) -> WorkflowRuns:
    newest = max((run.id or 0 for run in runs if run.status is not Status.SKIPPED), default=0)

    def rank(run: Run) -> tuple[bool, bool, bool, int]:
        """A push tests the bare head, so it stands in only for a pull request's run that came to nothing."""
        replaced = run.status is Status.CANCELLED and run.id != newest
        return run.status is not Status.SKIPPED, not replaced, run.event in _GATING_EVENTS, run.id or 0

    chosen = max(runs, key=rank)
    others = (
        r for r in runs if r is not chosen and r.event == chosen.event and r.status is not Status.SKIPPED
    )
    return WorkflowRuns(chosen, tuple(sorted(others, key=lambda run: -(run.id or 0))))


def is_selected(run: Run, globs: Sequence[str]) -> bool:
    """By the workflow's name or its file's. The last glob that matches decides, and `!` makes it exclude."""
    names = [name for name in (run.workflow, basename(run.workflow_path or "")) if name] or [""]
    selected = all(glob.startswith("!") for glob in globs)
    for glob in globs:
        pattern = glob.removeprefix("!")
        # Names often hold brackets, so those also match themselves.
        if any(fnmatchcase(name, each) for name in names for each in (pattern, pattern.replace("[", "[[]"))):
            selected = not glob.startswith("!")
    return selected


def open_workflows(
    plan: "Plan",
    workflows: Sequence[WorkflowRuns],
    payloads: Mapping[int, RunPayload],
    pull: PullRequest | None,
    with_base: bool,
) -> tuple[dict[int, Subject], list[str]]:
    """Those that the requests allow, by run id, and a notice on the rest. Failed runs go first."""
    budget, repository = plan.api.budget, workflows[0].run.repository or ""
    ran = [each for each in workflows if each.run.status is not Status.SKIPPED] or workflows[:1]
    failed = [each for each in ran if each.run.status in (Status.FAILED, Status.CANCELLED)]
    # A failed run takes at least its job list and a log.
    wanted = ran if budget.spare >= len(ran) + len(failed) else failed[: budget.spare // 2]
    results = plan.open_all(repository, [payloads[each.run.id or 0] for each in wanted])
    all_have_bases = budget.spare >= _FOR_A_RUN_AND_ITS_BASE * len(wanted)
    subjects = {}
    for each, live in zip(wanted, results, strict=True):
        if not isinstance(live, GitHubError):
            run = plan.with_other_runs(live, live.run, [payloads[other.id or 0] for other in each.others])
            if live.run.status is Status.RUNNING:  # GitHub does not list jobs that wait for others.
                run = replace(run, unlisted_jobs=run.unlisted_jobs or 1)
            compared = with_base and (all_have_bases or each in failed)
            subjects[live.payload.id] = Subject(live, run, base=None if compared else ())
    branch = pull.base_branch if pull else workflows[0].run.branch
    if branch and sum(subject.base is None for subject in subjects.values()) > _OWN_LISTS_OF_BASES:
        plan.list_bases_together(repository, branch)
    errors = [result for result in results if isinstance(result, GitHubError)] or [budget.exhausted()]
    unread = count(len(ran) - len(subjects), "workflow")
    return subjects, [f"The jobs of {unread} were not read. {errors[0]}"] if len(subjects) < len(ran) else []


def outcome_alone(run: Run) -> Subject:
    return Subject(ParsedSource(run), run)
