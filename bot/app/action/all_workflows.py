"""The input `workflows`: one comment and one check for all of a commit's runs.

Each run that ends starts a reporter, so many run at once, in any order, and a `concurrency` group may drop
some. So a reporter does not report on its own run. It lists the commit's runs, and posts if the stamps on
the check and the comment show that their state has not been told. There are three kinds of state:

- waiting: runs are unfinished and none has failed. Only what has become untrue is replaced.
- failing: runs are unfinished and one has failed. That run alone is read.
- finished: all runs are read.

Reading is costly, so of reporters that see the same state only one does it: see `_wins_the_report`.
After posting, a reporter lists the runs again, since its writes may have landed on top of newer ones.
"""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from itertools import takewhile

from msgspec.structs import replace

from bot.analysis.verdict import conclusion_of
from bot.app.action.commit_state import Commit, Observer
from bot.app.action.posting import NOTHING_RAN, Publisher
from bot.app.action.rerun import rerun_failed_jobs
from bot.app.action.runner_files import Posted
from bot.app.commit import open_workflows, outcome_alone
from bot.app.fetch import fetch
from bot.app.pipeline import make_report
from bot.app.plan import Plan
from bot.app.settings import Inputs, Workflow
from bot.errors import UserError
from bot.github import commits
from bot.github.convert import to_outcome
from bot.github.errors import Denied, GitHubError
from bot.github.payloads import Event, RunPayload
from bot.github.publishing import CheckRun
from bot.github.runs import GitHubRun
from bot.github.stamp import CommentSearch, Stamp, Superseded
from bot.model.report import Check, Conclusion, Report, Topic
from bot.model.run import PullRequest
from bot.render.check import render_check

_MAX_ROUNDS = 4
_HEAD_START = 20  # In polls: how long the other reporters leave the first to claim a report.

_NOTHING_NEW = "This job had nothing new to post, so it read only each workflow's outcome."
_LOW_QUOTA = "Too few requests were left to read any job, so this gives only each workflow's outcome."


def report_on_workflows(plan: Plan, inputs: Inputs, own: Workflow, event: Event) -> tuple[Report, Posted]:
    trigger = _trigger(plan, inputs, own, event)
    on_default_branch = trigger.event == "push" and trigger.head_branch == event.repository.default_branch
    observer = Observer(plan.api, inputs, own, trigger, on_default_branch)
    sha = trigger.head_sha if trigger.event in commits.EVENTS_OF_A_COMMIT else None
    if not (sha and (commit := observer.commit(sha)).payloads):
        why = "No run of this commit matches `workflows`" if sha else "This run tests no change"
        evidence = fetch([outcome_alone(to_outcome(trigger))], inputs)
        return make_report(evidence, inputs), Posted(notices=[f"{why}, so nothing was posted."])
    told = None
    for number in range(_MAX_ROUNDS):
        update = _Update(plan, observer, commit, after_own_writes=number > 0)
        if (report := update.post()) is None:
            break
        told = (report, update.posted) if commit.sha == sha or not told else told
        if not (changed := update.look_again()):
            break
        commit = changed
    return told or (update.outcomes(_NOTHING_NEW), update.posted)


def _trigger(plan: Plan, inputs: Inputs, own: Workflow, event: Event) -> RunPayload:
    """The run that started this reporter."""
    if inputs.base not in ("auto", "off"):
        raise UserError("With `workflows`, each workflow has its own base. Set `base` to `auto` or `off`.")
    if inputs.files:
        raise UserError("With `workflows`, `files` belongs to no run. Upload them, and set `artifacts`.")
    if inputs.run_id:
        return commits.get_run(plan.api, own.repository, inputs.run_id)
    if own.event_name == "pull_request_target" and event.pull_request:  # Its runs have only just begun.
        return RunPayload(own.run_id, event=own.event_name, head_sha=event.pull_request.head.sha)
    if own.event_name == "workflow_run" and (run := event.workflow_run):
        return run if run.run_attempt else commits.get_run(plan.api, own.repository, run.id)
    raise UserError("`workflows` needs a workflow of its own, with `on: workflow_run`. See docs/recipes.md.")


class _Update:
    """Brings the check, the status and the comment up to one state of the commit."""

    def __init__(self, plan: Plan, observer: Observer, commit: Commit, after_own_writes: bool) -> None:
        self._plan, self._api, self._observer, self._commit = plan, plan.api, observer, commit
        self._inputs, self._own, self._after_own_writes = observer.inputs, observer.own, after_own_writes
        self._stamp = commit.stamp(self._inputs.check_name)
        self._name = self._inputs.check_name or "CI verdict"
        self._has_checks = self._inputs.check  # False also once GitHub has refused them.
        self._may_have_rerun = False
        self.posted = Posted()
        self._publisher = Publisher(plan, self._own.repository, self._stamp, self._inputs, self.posted)

    def post(self) -> Report | None:
        """The report, or None if there was nothing to post."""
        commit, outcomes = self._commit, self.outcomes()
        foreseen = self._conclusion(outcomes)
        # Any check that does not pass takes a pull request out of the merge queue.
        in_queue = any(run.event == "merge_group" for run in commit.runs)
        too_early = in_queue and foreseen is Conclusion.ACTION_REQUIRED
        if commit.unfinished and (too_early or not commit.failed):
            return outcomes if self._post_waiting(outcomes) else None
        can_read = self._plan.can_claim_and_open(1 if commit.failed else len(commit.workflows))
        claim = render_check(outcomes, foreseen) if foreseen and can_read and not too_early else None
        if not self._wins_the_report(claim):
            return None
        report = self._read() if can_read else self.outcomes(_LOW_QUOTA)
        if conclusion := self._conclusion(report):
            check = render_check(report, conclusion)
            checks = self._checks()
            told = [each for each in checks if self._is_told_by(each) and self._own.run_attempt == 1]
            # Annotations cannot be withdrawn, so only the last report has them, and only once.
            check = replace(check, annotations=()) if commit.unfinished or told else check
            is_told = bool(told) and told[0] is checks[0]
            self.posted.check_url = told[0].html_url if is_told else None
            self._post_verdict(check, with_check=self._inputs.check and not is_told)
        else:
            self.posted.notices.append(NOTHING_RAN)
        if self._search:
            only_edit = conclusion is None or not self._publisher.starts_a_comment(conclusion)
            self._publisher.post_comment(self._search, report, only_edit)
        return report

    def look_again(self) -> Commit | None:
        """What must be posted next, if the runs or the pull request's head changed while we posted."""
        with suppress(GitHubError):
            now = self._observer.commit(self._commit.sha)
            if self.posted.comment_url and (pull := self._observer.pull(now)) and pull.head_sha != now.sha:
                now = self._observer.commit(pull.head_sha)
            elif self._may_have_rerun and now.unfinished:
                return None  # The comment says so, and the re-run's end starts a reporter.
            return now if now.payloads and now.state != self._commit.state else None
        return None

    def outcomes(self, *notices: str) -> Report:
        """A report that costs no request."""
        subjects = [
            outcome_alone(self._commit.outcome(each, self._inputs)) for each in self._commit.workflows
        ]
        return make_report(replace(fetch(subjects, self._inputs), notices=notices), self._inputs)

    def _post_waiting(self, report: Report) -> bool:
        """Starts no comment and no check, but replaces those of an earlier commit or attempt."""
        commit, inputs = self._commit, self._inputs
        # Only the first reporter on a commit is sure to find something to replace.
        first = [run.id for run in commit.ended or commit.unfinished[:1]]
        is_first = first == [self._observer.trigger.id] or self._own.event_name == "pull_request_target"
        is_due = is_first or commit.may_have_a_check or self._after_own_writes
        if not is_due and not self._plan.can_afford_reporters(len(commit.unfinished)):
            return False  # The last report needs what is left.
        stamps = self._comment_stamps()
        if any(stamp.state == commit.state for stamp in stamps):
            return False
        was_told = commit.may_have_a_check or any(stamp.commit == commit.sha for stamp in stamps)
        check_due = was_told and not all(map(self._is_told_by, self._checks()[:1]))
        status_due = inputs.status and (is_first or (was_told and not self._has_checks))
        if check_due or status_due:
            self._post_verdict(render_check(report, Conclusion.ACTION_REQUIRED), with_check=check_due)
        if self._search and stamps:
            self._publisher.post_comment(self._search, report, only_edit=True)
        return bool(check_due or status_due or stamps)

    def _wins_the_report(self, claim: Check | None) -> bool:
        """The reporter whose turn it is claims the report with a short check, and the others wait for that.

        If none comes, they claim it in turn. Of several claims, the oldest whose reporter still runs wins.
        """
        if self._own.run_attempt > 1:  # Somebody asked for this report again.
            return True
        turn = self._commit.turn_of(self._observer.trigger.id)
        abandoned = {self._own.run_id}  # Runs whose claims will not be completed by another.
        for pause in (0, _HEAD_START + turn) if turn and not self._after_own_writes else (0,):
            self._api.idle(pause * self._api.timeouts.poll)
            checks = self._checks()
            if any(map(self._is_told_by, checks[:1])):
                # The status and the comment come after the check, so they may be lost or overwritten.
                return self._after_own_writes or (not turn and self._comment_is_current() is False)
            claims = set(self._claims(checks)) - abandoned
            # A claim that appeared during our pause is new, so its reporter is taken to be running.
            if claims and (pause or any(map(self._is_running, claims))):
                return False
            abandoned |= claims
            if not self._has_checks and self._comment_is_current():
                return self._after_own_writes
        # If the conclusion then changes, a claim stays as a second check. So the first in turn skips it.
        if not (claim and self._has_checks and (turn or claim.conclusion is not Conclusion.ACTION_REQUIRED)):
            return True
        try:
            self._publisher.checks.claim(self._name, claim, self._own.run_id)
        except Superseded:
            return False
        except GitHubError:
            return self._after_own_writes or not self._comment_is_current()
        checks = self._checks()
        winner = next(filter(self._is_running, self._claims(checks)), self._own.run_id)
        return winner == self._own.run_id and not any(map(self._is_told_by, checks[:1]))

    def _read(self) -> Report:
        commit, inputs, pull = self._commit, self._inputs, self._pull
        # Hardly anyone reads the check of a commit that the pull request has left.
        in_full = not commit.unfinished and not (pull and pull.head_sha != commit.sha)
        wanted = [w for w in commit.workflows if not commit.unfinished or w.run.id == commit.failed[0].id]
        with self._plan.for_commit(len(commit.runs), in_full):
            opened, unread = open_workflows(self._plan, wanted, commit.payloads, pull, inputs.base != "off")
            subjects = [
                opened.get(each.run.id or 0) or outcome_alone(commit.outcome(each, inputs))
                for each in commit.workflows
            ]
            evidence = fetch(subjects, inputs, self._plan, pull)
        report = make_report(replace(evidence, notices=(*unread, *evidence.notices)), inputs)
        if inputs.rerun == "auto" and not (commit.unfinished or unread):
            runs = [subject.source for subject in subjects if isinstance(subject.source, GitHubRun)]
            remarks = rerun_failed_jobs(runs, report)
            self._may_have_rerun = bool(remarks)
            return report.with_notices(Topic.RERUN, remarks)
        return report

    def _conclusion(self, report: Report) -> Conclusion | None:
        conclusion = conclusion_of(report, self._inputs.fail_on)
        tests_unknown = self._inputs.require_tests and report.unread_runs
        if (self._commit.unfinished or tests_unknown) and conclusion is not Conclusion.FAILURE:
            return Conclusion.ACTION_REQUIRED
        return conclusion

    def _post_verdict(self, check: Check, with_check: bool) -> None:
        context = f"ci-verdict/{self._inputs.check_name}" if self._inputs.check_name else "ci-verdict"
        url = self._commit.workflows[0].run.url
        self._publisher.post_verdict(check, self._name if with_check else None, context, url)

    @cached_property
    def _pull(self) -> PullRequest | None:
        try:
            return self._observer.pull(self._commit)
        except GitHubError as error:
            self.posted.notices.append(f"The comment was not posted, as no pull request was found. {error}")
            return None

    @cached_property
    def _search(self) -> CommentSearch | None:
        """None unless the comment is this commit's to write."""
        if self._inputs.comment == "off" or not self._pull or self._pull.head_sha != self._commit.sha:
            return None
        author = self._inputs.comment_author
        return CommentSearch(self._api, self._own.repository, self._pull.number, self._stamp, author)

    def _comment_stamps(self) -> list[Stamp]:
        with suppress(GitHubError):
            return [comment.stamp for comment in self._search.ours() if comment.stamp] if self._search else []
        return []

    def _comment_is_current(self) -> bool | None:
        """None if there is no comment."""
        stamps = self._comment_stamps()
        return all(stamp.state == self._commit.state for stamp in stamps) if stamps else None

    def _checks(self) -> list[CheckRun]:
        """Ours, newest first."""
        try:
            return self._publisher.checks.ours(self._name) if self._has_checks else []
        except GitHubError as error:
            self._has_checks = not isinstance(error, Denied)
            return []

    def _is_told_by(self, check: CheckRun) -> bool:
        return check.stamp is not None and check.stamp.state == self._commit.state and not check.stamp.claim

    def _claims(self, checks: Sequence[CheckRun]) -> list[int]:
        """The runs whose claims on this state no other check has followed, oldest first."""
        claims = takewhile(lambda check: check.claims(self._stamp), checks)
        return [check.stamp.claim for check in claims if check.stamp][::-1]

    def _is_running(self, run_id: int) -> bool:
        with suppress(GitHubError):
            is_ours = run_id == self._own.run_id
            return is_ours or not commits.get_run(self._api, self._own.repository, run_id).has_ended
        return False
