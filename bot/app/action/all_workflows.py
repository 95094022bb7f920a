"""The input `workflows`: one comment and one check for all of a commit's runs.

Each run that ends starts a reporter, so many run at once, in any order, and a `concurrency` group may drop
some. So a reporter does not report on its own run. It lists the commit's runs, and posts if the stamps on
the check and the comment show that their state has not been told. There are three kinds of state:

- waiting: runs are unfinished and none has failed. Only what has become untrue is replaced.
- failing: runs are unfinished and one has failed. That run alone is read.
- finished: all runs are read.

Reading is costly, so of reporters that see the same state only one does it: see `_is_ours_to_tell`.
After posting, a reporter lists the runs again, since its writes may have landed on top of newer ones.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property

from msgspec import Struct
from msgspec.structs import replace

from bot.analysis.verdict import conclusion_of
from bot.app.action.posting import NOTHING_RAN, Publisher
from bot.app.action.rerun import rerun_failed_jobs
from bot.app.action.runner_files import Posted
from bot.app.commit import (
    WorkflowRuns,
    is_selected,
    one_for_each_workflow,
    open_workflows,
    outcome_alone,
)
from bot.app.fetch import Subject, fetch
from bot.app.pipeline import make_report
from bot.app.plan import Plan
from bot.app.settings import Inputs, Workflow
from bot.errors import UserError
from bot.github import commits
from bot.github.convert import to_outcome
from bot.github.errors import GitHubError
from bot.github.payloads import Event, RunPayload
from bot.github.publishing import CheckRun
from bot.github.pulls import find_pull
from bot.github.runs import GitHubRun
from bot.github.stamp import CommentSearch, Stamp, Superseded, digest
from bot.github.writer import Writer
from bot.model.report import Check, Conclusion, Report, Topic
from bot.model.run import PullRequest, Run, Status
from bot.render.check import render_check

_MAX_ROUNDS = 4
_FIRST_TURN = 20  # How many polls' time the reporter whose turn it is has to claim a report.
_FOR_FIRST_FAILURE = 1 / 8  # Of `max_requests`.
_FOR_EACH_REPORT_BETWEEN = 3  # Requests.
_FOR_A_CLAIM = 4  # Requests.
_FOR_POSTING = 25  # Requests, on one commit.

_NO_TRIGGER = "`workflows` needs a workflow of its own, with `on: workflow_run`. See docs/recipes.md."
_TOLD_ELSEWHERE = "This job had nothing new to post, so it read only each workflow's outcome."
_LOW_QUOTA = "Too few requests were left to read any job, so this gives only each workflow's outcome."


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
        return [run for run in self.payloads.values() if not _has_ended(run)]

    @cached_property
    def ended(self) -> list[RunPayload]:
        """In the order in which they ended."""
        ended = filter(_has_ended, self.payloads.values())
        return sorted(ended, key=lambda run: (run.updated_at.timestamp() if run.updated_at else 0, run.id))

    @cached_property
    def failed(self) -> list[RunPayload]:
        ids = {each.run.id for each in self.workflows if each.run.status is Status.FAILED}
        return [run for run in self.ended if run.id in ids]

    @property
    def is_waiting(self) -> bool:
        return bool(self.unfinished) and not self.failed

    @property
    def may_have_been_told(self) -> bool:
        """Whether a run has begun since another ended. If not, a waiting commit cannot have a check yet."""
        first_end = self.ended[0].updated_at if self.ended else None
        return any(run.run_attempt > 1 for run in self.payloads.values()) or any(
            not (run.created_at and first_end) or run.created_at >= first_end for run in self.unfinished
        )

    @property
    def state(self) -> str:
        """It stays the same while further runs end, up to the first failure and again up to the last run."""
        attempts = sorted((run.id, run.run_attempt) for run in self.payloads.values())
        if self.unfinished:
            return digest(self.sha, attempts, [run.id for run in self.failed[:1]])
        return digest(self.sha, attempts, sorted((run.id, run.conclusion) for run in self.ended), "finished")

    def stamp(self, check_name: str | None) -> Stamp:
        # It grows whenever a run ends or is re-run, which orders the reports on this commit.
        progress = 2 * sum(run.run_attempt for run in self.payloads.values()) + len(self.ended)
        return Stamp(
            digest("workflows", check_name), max(self.payloads), progress, self.sha, state=self.state
        )

    def turn_of(self, run_id: int) -> int:
        """0 for the run whose end brought about this state. Its reporter goes first."""
        order = [run.id for run in (self.failed if self.unfinished else self.ended[::-1])]
        return order.index(run_id) if run_id in order else len(order)


def report_on_workflows(
    plan: Plan, inputs: Inputs, workflow: Workflow, event: Event
) -> tuple[Report, Posted]:
    if inputs.run_id:
        trigger = commits.get_run(plan.api, workflow.repository, inputs.run_id)
    elif workflow.event_name == "workflow_run" and event.workflow_run:
        trigger = event.workflow_run
    else:
        raise UserError(_NO_TRIGGER)
    if inputs.base not in ("auto", "off"):
        raise UserError("With `workflows`, each workflow has its own base. Set `base` to `auto` or `off`.")
    return _Reporter(plan, inputs, workflow, trigger, event.repository.default_branch).report()


class _Reporter:
    def __init__(
        self, plan: Plan, inputs: Inputs, own: Workflow, trigger: RunPayload, default_branch: str | None
    ) -> None:
        self._plan, self._api, self._inputs, self._own, self._trigger = plan, plan.api, inputs, own, trigger
        self._repository = own.repository
        self._name = inputs.check_name or "CI verdict"
        self._context = f"ci-verdict/{inputs.check_name}" if inputs.check_name else "ci-verdict"
        # Every run of ours carries the default branch's commit, so its list can be very long.
        self._on_default_branch = trigger.event == "push" and trigger.head_branch == default_branch
        self._has_written = False

    def report(self) -> tuple[Report, Posted]:
        trigger = self._trigger
        counts = trigger.head_sha and trigger.event in commits.EVENTS_OF_A_COMMIT
        commit = self._list(trigger.head_sha or "") if counts else None
        if not (commit and commit.payloads):
            why = "No run of this commit matches `workflows`" if counts else "This run tests no change"
            subject = outcome_alone(to_outcome(trigger))
            return self._make_report([subject], None), Posted(notices=[f"{why}, so nothing was posted."])
        pull = self._find_pull(commit)
        told = None
        for _ in range(_MAX_ROUNDS):
            posted = Posted()
            report = self._tell(commit, pull, posted)
            if report is None:
                break
            self._has_written = True
            told = (report, posted) if commit.sha == trigger.head_sha or not told else told
            try:
                now, pull = self._look_again(commit, posted)
            except GitHubError:
                break
            # A re-run that we asked for starts a reporter of its own when it ends.
            if not now.payloads or now.state == commit.state or (posted.may_rerun and now.sha == commit.sha):
                break
            commit = now
        return told or (self._outcomes(commit, pull, _TOLD_ELSEWHERE), posted)

    def _list(self, sha: str) -> Commit:
        """GitHub's list can lag. The last run's reporter must not leave because of that."""
        api, repository, trigger = self._api, self._repository, self._trigger
        event = "push" if self._on_default_branch else None
        listed, lags = commits.list_runs(api, repository, sha, event), False
        if sha == trigger.head_sha:
            if lags := trigger.id not in listed:
                listed |= commits.list_recent_runs(api, repository, sha, event)
            if trigger.id not in listed or _progress(listed[trigger.id]) < _progress(trigger):
                listed[trigger.id], lags = trigger, True
        if self._inputs.workflows != ("*",):
            listed = commits.with_workflow_names(api, repository, listed)
        payloads = {run.id: run for run in listed.values() if self._counts(run)}
        unfinished = Commit(sha, payloads).unfinished
        for run in unfinished if lags or len(unfinished) == 1 else ():
            payloads[run.id] = replace(commits.get_run(api, repository, run.id), name=run.name)
            if not _has_ended(payloads[run.id]):
                break
        return Commit(sha, payloads)

    def _counts(self, run: RunPayload) -> bool:
        own_path = self._own.workflow_ref.removeprefix(f"{self._repository}/").partition("@")[0]
        is_ours = run.id == self._own.run_id or run.path == own_path
        selected = is_selected(to_outcome(run), self._inputs.workflows)
        return selected and not is_ours

    def _find_pull(self, commit: Commit) -> PullRequest | None:
        """A run lists its pull request as it is now, so this also tells whether the commit is its head."""
        events = ("merge_group", "pull_request", "pull_request_target", "push")
        runs = [run for event in events for run in commit.payloads.values() if run.event == event]
        if self._on_default_branch or not runs:
            return None
        run = next((run for run in runs if (run.id, run.event) == (self._trigger.id, runs[0].event)), runs[0])
        return find_pull(self._api, self._repository, run)

    def _look_again(self, commit: Commit, posted: Posted) -> tuple[Commit, PullRequest | None]:
        """The commit as it is now, or the pull request's new head if we wrote the comment."""
        now = self._list(commit.sha)
        pull = self._find_pull(now)
        if pull and pull.head_sha != now.sha and posted.comment_url:
            return self._list(pull.head_sha), pull
        return now, pull

    def _tell(self, commit: Commit, pull: PullRequest | None, posted: Posted) -> Report | None:
        """Posts whatever is untold of this state, and returns the report. None if nothing was."""
        inputs, stamp = self._inputs, commit.stamp(self._inputs.check_name)
        publisher = Publisher(Writer(self._api, self._repository), stamp, inputs, posted)
        search = None
        if pull and pull.head_sha == commit.sha and inputs.comment != "off":
            search = CommentSearch(self._api, self._repository, pull.number, stamp, inputs.comment_author)
        outcomes = self._outcomes(commit, pull)
        foreseen = self._conclusion(commit, outcomes)
        # Any check that does not pass takes a pull request out of the merge queue.
        undecided = foreseen is Conclusion.ACTION_REQUIRED and any(
            r.event == "merge_group" for r in commit.runs
        )
        if commit.is_waiting or (commit.unfinished and undecided):
            return self._tell_waiting(commit, outcomes, publisher, search)
        can_read = self._api.budget.spare >= _FOR_A_CLAIM + (1 if commit.failed else len(commit.workflows))
        claim = render_check(outcomes, foreseen) if foreseen and can_read and not undecided else None
        if not self._is_ours_to_tell(commit, publisher, search, claim):
            return None
        report = self._read(commit, pull, posted) if can_read else self._outcomes(commit, pull, _LOW_QUOTA)
        if conclusion := self._conclusion(commit, report):
            check = render_check(report, conclusion)
            # Annotations cannot be withdrawn, so they wait for the last report.
            self._post_verdict(
                commit, publisher, replace(check, annotations=()) if commit.unfinished else check
            )
        else:
            posted.notices.append(NOTHING_RAN)
        if search:
            quiet = inputs.comment == "failures" and conclusion in (Conclusion.SUCCESS, Conclusion.CANCELLED)
            publisher.post_comment(search, report, only_edit=quiet or conclusion is None)
        return report

    def _tell_waiting(
        self, commit: Commit, report: Report, publisher: Publisher, search: CommentSearch | None
    ) -> Report | None:
        """Starts no comment and no check, but replaces those of an earlier commit or attempt."""
        is_first = [run.id for run in commit.ended] in ([], [self._trigger.id])
        was_rerun = any(run.attempt > 1 for run in commit.runs)
        if self._api.budget.spare < 2 * len(commit.unfinished) and not (
            is_first or was_rerun or self._has_written
        ):
            return None  # The last report needs what is left.
        stamps = _comment_stamps(search)
        if any(stamp.state == commit.state for stamp in stamps):
            return None
        checks: Sequence[CheckRun] = ()
        if may_have_check := commit.may_have_been_told or any(stamp.commit == commit.sha for stamp in stamps):
            checks = self._checks(publisher)
        outdated = any(not _tells(check, commit) for check in checks[:1])
        status_due = self._inputs.status and (is_first or (may_have_check and not self._inputs.check))
        if outdated or status_due:
            check = render_check(report, Conclusion.ACTION_REQUIRED)
            publisher.post_verdict(check, self._name if outdated else None, self._context, report.run.url)
            publisher.posted.unposted_check = check if outdated and not publisher.posted.check_url else None
        if search and stamps:
            publisher.post_comment(search, report, only_edit=True)
        return report if outdated or status_due or stamps else None

    def _is_ours_to_tell(
        self, commit: Commit, publisher: Publisher, search: CommentSearch | None, claim: Check | None
    ) -> bool:
        """The reporter whose turn it is claims the report with a short check. The others wait for that.

        If none comes, they claim it in turn. Of several claims, the oldest whose reporter still runs wins.
        """
        turn = commit.turn_of(self._trigger.id)
        if self._own.run_attempt > 1:  # Somebody asked for this report again.
            return True
        for pause in (0, _FIRST_TURN + turn) if turn and not self._has_written else (0,):
            self._api.idle(pause * self._api.timeouts.poll)
            checks = self._checks(publisher)
            if checks and _tells(checks[0], commit):
                # The comment comes after the check, so it may have been lost or overwritten.
                return self._has_written or (not turn and _is_outdated(_comment_stamps(search), commit))
            if self._holder(checks, commit):
                return False
            if not checks and any(stamp.state == commit.state for stamp in self._without_checks(search)):
                return self._has_written
        # A claim whose conclusion may yet change becomes a second check, so it is made only at need.
        if claim and self._inputs.check and (turn or claim.conclusion is not Conclusion.ACTION_REQUIRED):
            try:
                publisher.checks.claim(self._name, claim, self._own.run_id)
            except Superseded:
                return False
            except GitHubError:
                return True
            return self._holder(self._checks(publisher), commit) in (None, self._own.run_id)
        return True

    def _holder(self, checks: Sequence[CheckRun], commit: Commit) -> int | None:
        """The id of the run that is making the report on this state."""
        stamp, claims = commit.stamp(self._inputs.check_name), []
        for check in checks:
            if not (check.stamp and check.claims(stamp)):
                break
            claims.append(check.stamp.claim)
        return next(filter(self._is_running, reversed(claims)), None)

    def _is_running(self, run_id: int) -> bool:
        with suppress(GitHubError):
            return run_id == self._own.run_id or not _has_ended(
                commits.get_run(self._api, self._repository, run_id)
            )
        return False

    def _checks(self, publisher: Publisher) -> list[CheckRun]:
        with suppress(GitHubError):
            return publisher.checks.ours(self._name) if self._inputs.check else []
        return []

    def _without_checks(self, search: CommentSearch | None) -> list[Stamp]:
        """With `check: false`, the comment is the only record of what was told."""
        return [] if self._inputs.check else _comment_stamps(search)

    def _post_verdict(self, commit: Commit, publisher: Publisher, check: Check) -> None:
        newest = self._checks(publisher)[:1]
        is_told = self._own.run_attempt == 1 and any(_tells(each, commit) for each in newest)
        if is_told:
            publisher.posted.check_url = newest[0].html_url
        name = self._name if self._inputs.check and not is_told else None
        publisher.post_verdict(check, name, self._context, commit.workflows[0].run.url)

    def _conclusion(self, commit: Commit, report: Report) -> Conclusion | None:
        conclusion = conclusion_of(report, self._inputs.fail_on)
        if report.lacks_required_tests and not report.jobs:
            return Conclusion.ACTION_REQUIRED
        if commit.unfinished and conclusion is not Conclusion.FAILURE:
            return Conclusion.ACTION_REQUIRED
        return conclusion

    def _read(self, commit: Commit, pull: PullRequest | None, posted: Posted) -> Report:
        """`max_requests` is for the whole commit, so the reports in between have their share of it."""
        most = self._inputs.max_requests
        if commit.unfinished:
            wanted, requests = [commit.failed[0].id], round(most * _FOR_FIRST_FAILURE)
        else:
            wanted = list(commit.payloads)
            requests = max(most - _FOR_EACH_REPORT_BETWEEN * len(wanted) - _FOR_POSTING, most // 2)
        if pull and pull.head_sha != commit.sha:  # Hardly anyone reads the check of an older commit.
            requests = min(requests, round(most * _FOR_FIRST_FAILURE))
        with self._api.budget.limited(max(requests, _FOR_POSTING)):
            chosen = [each for each in commit.workflows if each.run.id in wanted]
            opened, notices = open_workflows(
                self._plan, chosen, commit.payloads, pull, self._inputs.base != "off"
            )
            subjects = [
                opened.get(each.run.id or 0) or self._outcome(commit, each) for each in commit.workflows
            ]
            report = self._make_report(subjects, pull, notices, self._plan)
        if self._inputs.rerun == "auto" and not commit.unfinished and not notices:
            lives = [subject.source for subject in subjects if isinstance(subject.source, GitHubRun)]
            remarks = rerun_failed_jobs(lives, report)
            posted.may_rerun = bool(remarks)
            return report.with_notices(Topic.RERUN, remarks)
        return report

    def _outcomes(self, commit: Commit, pull: PullRequest | None, *notices: str) -> Report:
        """A report that costs no request."""
        return self._make_report([self._outcome(commit, each) for each in commit.workflows], pull, notices)

    def _outcome(self, commit: Commit, workflow: WorkflowRuns) -> Subject:
        """GitHub's conclusion of the run, where its jobs could not change that."""
        run, inputs = workflow.run, self._inputs
        if run.status is Status.FAILED:
            certain = not (inputs.exclude_jobs or inputs.allow_failure)
        else:
            certain = run.status is not Status.PASSED or all(
                o.status is Status.PASSED for o in workflow.others
            )
        if run.status is not Status.FAILED and any(
            r.workflow_id == run.workflow_id for r in commit.unfinished
        ):
            return outcome_alone(replace(run, status=Status.RUNNING))
        return outcome_alone(run if certain else replace(run, status=Status.UNKNOWN))

    def _make_report(
        self,
        subjects: Sequence[Subject],
        pull: PullRequest | None,
        notices: Sequence[str] = (),
        plan: Plan | None = None,
    ) -> Report:
        evidence = fetch(subjects, self._inputs, plan, pull)
        return make_report(replace(evidence, notices=(*notices, *evidence.notices)), self._inputs)


def _has_ended(run: RunPayload) -> bool:
    return run.conclusion is not None or run.status == "completed"


def _progress(run: RunPayload) -> tuple[int, bool]:
    return run.run_attempt, _has_ended(run)


def _tells(check: CheckRun, commit: Commit) -> bool:
    return check.stamp is not None and check.stamp.state == commit.state and not check.stamp.claim


def _is_outdated(stamps: Sequence[Stamp], commit: Commit) -> bool:
    return any(stamp.state != commit.state for stamp in stamps)


def _comment_stamps(search: CommentSearch | None) -> list[Stamp]:
    with suppress(GitHubError):
        return [comment.stamp for comment in search.ours() if comment.stamp] if search else []
    return []
