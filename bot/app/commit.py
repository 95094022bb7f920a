"""Which of a commit's runs count in a report on all its workflows, and how they are opened."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from posixpath import basename
from typing import TYPE_CHECKING

from msgspec import Struct
from msgspec.structs import replace

from bot.app.fetch import Subject
from bot.errors import UserError
from bot.github.errors import GitHubError
from bot.github.payloads import RunPayload
from bot.model.run import GATING_EVENTS, PullRequest, Run, Status
from bot.model.source import ParsedSource
from bot.text import count, matches_glob

if TYPE_CHECKING:
    from bot.app.plan import Plan

_OWN_LISTS_OF_BASES = 10  # Past this many workflows, they share one list of the base branch's runs.


class WorkflowRuns(Struct, frozen=True):
    """One workflow's runs on a commit."""

    run: Run  # The one that counts.
    others: tuple[Run, ...] = ()  # Their results stand for jobs that `run` skipped.

    @property
    def outcome(self) -> Run:
        """For a report that reads no job. A pass is unknown if a failure may stand in one of the others."""
        doubtful = self.run.status is Status.PASSED and any(
            o.status is not Status.PASSED for o in self.others
        )
        return replace(self.run, status=Status.UNKNOWN) if doubtful else self.run


def one_for_each_workflow(runs: Iterable[Run], globs: Sequence[str] = ()) -> list[WorkflowRuns]:
    """Failed ones first, since requests can run out, and then by name."""
    by_workflow: defaultdict[Hashable, list[Run]] = defaultdict(list)
    for run in runs:
        if is_selected(run, globs):
            by_workflow[run.workflow_key].append(run)
    if globs and not by_workflow:
        raise UserError("No run of this commit matches `workflows`. Give a workflow's name or its file's.")
    chosen = map(_choose, by_workflow.values())
    return sorted(chosen, key=lambda each: (each.run.status is not Status.FAILED, each.run.workflow or ""))


def _choose(runs: Sequence[Run]) -> WorkflowRuns:
    newest = max((run.id or 0 for run in runs if run.status is not Status.SKIPPED), default=0)

    def rank(run: Run) -> tuple[bool, bool, bool, int]:
        """A push tests the head unmerged, so it counts only if the pull request's run never did its work."""
        replaced = run.status is Status.CANCELLED and run.id != newest
        return run.status is not Status.SKIPPED, not replaced, run.event in GATING_EVENTS, run.id or 0

    chosen = max(runs, key=rank)

    def may_stand(run: Run) -> bool:
        """A pull request's run may skip its builds because the push's run does them."""
        if run.event == chosen.event:
            return run.status is not Status.SKIPPED
        return run.event == "push" and run.status is Status.FAILED

    others = (run for run in runs if run is not chosen and may_stand(run))
    return WorkflowRuns(chosen, tuple(sorted(others, key=lambda run: -(run.id or 0))))


def is_selected(run: Run, globs: Sequence[str]) -> bool:
    """By the workflow's name or its file's. The last glob that matches decides, and `!` makes it exclude."""
    names = [name for name in (run.workflow, basename(run.workflow_path or "")) if name] or [""]
    selected = all(glob.startswith("!") for glob in globs)
    for glob in globs:
        if any(matches_glob(name, glob.removeprefix("!")) for name in names):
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
    repository = workflows[0].run.repository or ""
    ran = [each for each in workflows if each.run.status is not Status.SKIPPED] or workflows[:1]
    failed = [each for each in ran if each.run.status in (Status.FAILED, Status.CANCELLED)]
    wanted = plan.affordable_runs(failed, [each for each in ran if each not in failed])
    results = plan.open_all(repository, [payloads[each.run.id or 0] for each in wanted])
    all_have_bases = plan.can_compare(len(wanted))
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
    notices = []
    if unread := len(ran) - len(subjects):
        why = next((each for each in results if isinstance(each, GitHubError)), plan.why_unaffordable())
        notices.append(f"The jobs of {count(unread, 'workflow')} were not read. {why}")
    return subjects, notices


def outcome_alone(run: Run) -> Subject:
    return Subject(ParsedSource(run), run)
