"""The state of a commit's runs at one moment, for the input `workflows`."""

from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from bot.app.commit import WorkflowRuns, is_selected, one_for_each_workflow
from bot.app.settings import Inputs, Workflow
from bot.github import commits
from bot.github.api import Api
from bot.github.convert import to_outcome
from bot.github.payloads import RunPayload
from bot.github.pulls import find_pull
from bot.github.stamp import Stamp, digest
from bot.model.run import GATING_EVENTS, PullRequest, Run, Status

_EVENTS_OF_A_PULL = (*GATING_EVENTS, "push")  # The pull request is looked up from the first that has a run.


class Commit(Struct, frozen=True, dict=True):
    """The selected runs of one commit, at one moment."""

    sha: str
    payloads: dict[int, RunPayload]

    @cached_property
    def runs(self) -> list[Run]:
        return [to_outcome(payload) for payload in self.payloads.values()]

    @cached_property
    def workflows(self) -> list[WorkflowRuns]:
        return one_for_each_workflow(self.runs)

    @cached_property
    def unfinished(self) -> list[RunPayload]:
        return [run for run in self.payloads.values() if not run.has_ended]

    @cached_property
    def ended(self) -> list[RunPayload]:
        """In the order in which they ended."""
        ended = (run for run in self.payloads.values() if run.has_ended)
        return sorted(ended, key=lambda run: (run.updated_at.timestamp() if run.updated_at else 0, run.id))

    @cached_property
    def failed(self) -> list[RunPayload]:
        ids = {each.run.id for each in self.workflows if each.run.status is Status.FAILED}
        return [run for run in self.ended if run.id in ids]

    @property
    def may_have_a_check(self) -> bool:
        """Whether a run has begun since another ended. If not, a waiting commit cannot have a check yet."""
        first_end = self.ended[0].updated_at if self.ended else None
        return any(run.run_attempt > 1 for run in self.payloads.values()) or any(
            not (run.created_at and first_end) or run.created_at >= first_end for run in self.unfinished
        )

    @property
    def state(self) -> str:
        """A digest that changes when a run starts, when the first one fails, and when the last one ends."""
        attempts = sorted((run.id, run.run_attempt) for run in self.payloads.values())
        if self.unfinished:
            return digest(self.sha, attempts, [run.id for run in self.failed[:1]])
        return digest(self.sha, attempts, sorted((run.id, run.conclusion) for run in self.ended), "finished")

    def stamp(self, check_name: str | None) -> Stamp:
        # It grows whenever a run ends or is re-run, which orders the reports on this commit.
        # A run that waits for approval is listed as ended, but may yet start.
        ended = sum(run.conclusion != "action_required" for run in self.ended)
        progress = 2 * sum(run.run_attempt for run in self.payloads.values()) + ended
        return Stamp(
            digest("workflows", check_name), max(self.payloads), progress, self.sha, state=self.state
        )

    def turn_of(self, run_id: int) -> int:
        """0 for the run whose end brought about this state. Its reporter goes first."""
        order = [run.id for run in (self.failed if self.unfinished else self.ended[::-1])]
        return order.index(run_id) if run_id in order else len(order)

    def outcome(self, workflow: WorkflowRuns, inputs: Inputs) -> Run:
        """The run without its jobs. Its status is unknown where reading them could change the verdict."""
        run = workflow.run
        if run.status is Status.FAILED:
            return replace(run, status=Status.UNKNOWN) if inputs.exclude_jobs or inputs.allow_failure else run
        if any(other.workflow_id == run.workflow_id for other in self.unfinished):
            return replace(run, status=Status.RUNNING)
        return workflow.outcome


class Observer(Struct, frozen=True):
    """Asks GitHub about commits, for the reporter that the end of `trigger` started."""

    api: Api
    inputs: Inputs
    own: Workflow
    trigger: RunPayload
    on_default_branch: bool

    def commit(self, sha: str) -> Commit:
        """GitHub's list can lag. Where that could cost the last report, runs are asked about one by one."""
        api, repository, trigger = self.api, self.own.repository, self.trigger
        # Every run of ours carries the default branch's commit, so its whole list can be very long.
        event = "push" if self.on_default_branch else None
        listed, lags = commits.list_runs(api, repository, sha, event), False
        if sha == trigger.head_sha:
            if trigger.id not in listed:
                listed, lags = listed | commits.list_recent_runs(api, repository, sha, event), True
            if trigger.id not in listed or _progress(listed[trigger.id]) < _progress(trigger):
                listed[trigger.id], lags = trigger, True
        if self.inputs.workflows != ("*",):
            listed = commits.with_workflow_names(api, repository, listed)
        payloads = {run.id: run for run in listed.values() if self._counts(run)}
        unfinished = [run for run in payloads.values() if not run.has_ended]
        for run in unfinished if lags or len(unfinished) == 1 else ():
            payloads[run.id] = replace(commits.get_run(api, repository, run.id), name=run.name)
            if not payloads[run.id].has_ended:
                break
        return Commit(sha, payloads)

    def pull(self, commit: Commit) -> PullRequest | None:
        """As it is now, so its head may be a later commit."""
        runs = [run for event in _EVENTS_OF_A_PULL for run in commit.payloads.values() if run.event == event]
        if self.on_default_branch or not runs:
            return None
        own = (run for run in runs if (run.id, run.event) == (self.trigger.id, runs[0].event))
        return find_pull(self.api, self.own.repository, next(own, runs[0]))

    def _counts(self, run: RunPayload) -> bool:
        own_path = self.own.workflow_ref.removeprefix(f"{self.own.repository}/").partition("@")[0]
        is_ours = run.id == self.own.run_id or run.path == own_path
        return is_selected(to_outcome(run), self.inputs.workflows) and not is_ours


def _progress(run: RunPayload) -> tuple[int, bool]:
    return run.run_attempt, run.has_ended
