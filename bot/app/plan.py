"""The fetch plan: what is asked of GitHub, and what share of the request budget each part may spend.

Each method is one stage, and returns frozen records. `fetch` calls them in order of importance.
"""

import math
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, suppress
from functools import partial
from itertools import accumulate
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from msgspec.structs import replace

from bot.app.same_commit import speaks_of_failures, with_standing_jobs
from bot.app.scope import has_failure, in_scope, jobs_with_errors, matcher, only_reports
from bot.app.settings import Options
from bot.errors import UserError
from bot.github import commits, history, pulls, runs
from bot.github.api import PAGE_SIZE, Api, try_each
from bot.github.artifacts import download_artifacts
from bot.github.base import BaseRuns, files_between, find_base_runs, list_push_runs
from bot.github.convert import to_run
from bot.github.errors import GitHubError, OutOfRequests
from bot.github.jobs import OwnJob
from bot.github.logs import ARCHIVE_ABOVE, Progress, download_logs
from bot.github.payloads import RunPayload
from bot.github.runs import GitHubRun
from bot.github.urls import Link, WorkflowLink
from bot.github.workflows import download_workflows, own_file_name
from bot.model.log import Log
from bot.model.run import Job, PullRequest, Run, Status
from bot.model.source import Consume, Fetched, ParsedSource, Source
from bot.sources.workspace import read_each

T = TypeVar("T")

# The share of the spare requests that a stage may spend. Logs get what is left.
_FOR_WAITING = 1 / 4
_FOR_ANNOTATIONS = 1 / 3
_FOR_OTHER_RUNS = 1 / 2
_FOR_CHANGED_FILES = 1 / 4
_FOR_WORKFLOW_FILES = 1 / 4
_FOR_HISTORY = 1 / 3
_FOR_JOB_LISTS = 2 / 3

_FOR_A_SHORT_REPORT = 1 / 8  # Of `max_requests`.

# Numbers of requests.
_KEPT_FOR_RETRIES = 5
_FEW_REQUESTS = 10
_TO_POST = 3  # The check, the list of comments, and the comment.
_TO_CLAIM_A_REPORT = 4
_TO_READ_A_FAILED_RUN = 2  # Its job list and a log.
_TO_READ_A_RUN_AND_ITS_BASE = 5
_FOR_EACH_REPORTER = 3  # With `workflows`, for one that has nothing to post.
_FOR_POSTING_ON_A_COMMIT = 25

_THREADS = 8
_MAX_BASES_TRIED = 5
_MAX_UNFINISHED_TRIED = 2
_RUNS_OF_A_WORKFLOW = 100
# Among many runs, each can afford only a few requests.
_LOGS_OF_A_PAST_RUN, _ANNOTATIONS_OF_A_PAST_RUN = 2, 1
_READABLE = ("", ".xml", ".log", ".txt", ".out")  # The endings of files in artifacts.
_HALF_OF_THE_QUOTA = "Unless a job failed, its log is fetched only while half of the hourly quota is left."


class Plan:
    def __init__(self, api: Api, options: Options, progress: Progress | None = None) -> None:
        self.api, self._options, self._progress = api, options, progress
        self._base_runs: Sequence[RunPayload] = ()

    def open_run(
        self,
        repository: str,
        run_id: int,
        attempt: int | None = None,
        own: OwnJob | None = None,
        wait_seconds: float = 0,
    ) -> GitHubRun:
        excluded = matcher(self._options.exclude_jobs)
        live = runs.open_run(self.api, repository, run_id, attempt, own)
        with self.api.budget.limited(self._share(_FOR_WAITING)):
            # Two reporting jobs must not wait for each other.
            live = runs.wait_for_jobs(live, wait_seconds, lambda job: excluded(job) or only_reports(job))
        return self._complete(live)

    def open_listed(self, repository: str, payload: RunPayload, essential: bool = False) -> GitHubRun:
        return self._complete(runs.open_listed(self.api, repository, payload, essential))

    def open_all(self, repository: str, payloads: Sequence[RunPayload]) -> list[GitHubRun | GitHubError]:
        return try_each(lambda payload: self.open_listed(repository, payload), payloads, _THREADS)

    def affordable_runs(self, failed: Sequence[T], others: Sequence[T]) -> Sequence[T]:
        """Which of a commit's runs to open: all, or else as many of the failed as can be read."""
        spare = self.api.budget.spare
        if spare >= _TO_READ_A_FAILED_RUN * len(failed) + len(others):
            return [*failed, *others]
        return failed[: spare // _TO_READ_A_FAILED_RUN]

    def can_compare(self, runs: int) -> bool:
        return self.api.budget.spare >= _TO_READ_A_RUN_AND_ITS_BASE * runs

    def can_claim_and_open(self, runs: int) -> bool:
        return self.api.budget.spare >= _TO_CLAIM_A_REPORT + runs

    def can_afford_reporters(self, reporters: int) -> bool:
        return self.api.budget.spare >= _FOR_EACH_REPORTER * reporters

    def can_look_before_posting(self) -> bool:
        """Whether a request can be spared to see that no newer report is there."""
        return self.api.budget.left > _TO_POST

    def why_unaffordable(self) -> OutOfRequests:
        return self.api.budget.exhausted()

    def for_commit(self, runs: int, in_full: bool) -> AbstractContextManager[None]:
        """With `workflows`, all the reporters that a commit's runs start share `max_requests`."""
        most = self._options.max_requests
        full = max(most - _FOR_EACH_REPORTER * runs - _FOR_POSTING_ON_A_COMMIT, most // 2)
        requests = full if in_full else round(most * _FOR_A_SHORT_REPORT)
        return self.api.budget.limited(max(requests, _FOR_POSTING_ON_A_COMMIT))

    def list_bases_together(self, repository: str, branch: str) -> None:
        """One request instead of one for each workflow, at the price of a shorter history."""
        with suppress(GitHubError):
            self._base_runs = list_push_runs(self.api, repository, branch)

    def runs_of_pull(
        self, repository: str, number: int, wait_seconds: float = 0
    ) -> tuple[PullRequest, dict[int, RunPayload]]:
        """The pull request, and its head commit's runs by id."""
        pull = pulls.get_pull(self.api, repository, number)
        with self.api.budget.limited(self._share(_FOR_WAITING)):
            listed = commits.wait_for_runs(self.api, repository, pull.head_sha, wait_seconds)
        if self._options.workflows:
            listed = commits.with_workflow_names(self.api, repository, listed)
        if not listed:
            problem = f"Pull request {number} has no workflow run on its head commit {pull.head_sha[:7]}."
            raise UserError(f"{problem} Wait for one to start, or give the URL of a run.")
        return pull, listed

    def open_link(self, link: Link) -> tuple[GitHubRun, PullRequest | None]:
        """The link must be to a run or a job."""
        repository, wait = link.repository, self._options.wait_seconds
        run_id, attempt = link.run_id, link.attempt
        if run_id is None:
            run_id, attempt = runs.run_of_job(self.api, repository, link.job_id or 0)
        return self.find_pull(self.open_run(repository, run_id, attempt, wait_seconds=wait))

    def find_pull(self, live: GitHubRun) -> tuple[GitHubRun, PullRequest | None]:
        """The run gains a notice if the search fails."""
        try:
            return live, pulls.find_pull(self.api, live.repository, live.payload)
        except GitHubError as error:
            return replace(
                live, notices=(*live.notices, f"The run's pull request was not found. {error}")
            ), None

    def with_other_runs(self, live: GitHubRun, run: Run, listed: Sequence[RunPayload] | None = None) -> Run:
        """`run`, in scope, with the results that stand from the workflow's other runs of the commit."""
        run = in_scope(run, self._options)
        left_out = {job.name for job in (*live.run.jobs, live.own_job) if job} - {
            job.name for job in run.jobs
        }
        try:
            listed = runs.other_runs_of_commit(self.api, run) if listed is None else listed
            if all(each.conclusion == "success" and each.id < live.payload.id for each in listed):
                return run
            with self.api.budget.limited(self._share(_FOR_OTHER_RUNS)):
                others = [self._list_jobs(live.repository, each).run for each in listed]
        except GitHubError as error:
            if not listed and all(job.status is not Status.SKIPPED for job in run.jobs):
                return run
            # A failure may stand there, so this run alone must not pass.
            run = replace(run, unlisted_jobs=run.unlisted_jobs or 1)
            return run.with_notices(f"This commit's other runs were not read. {error}")
        others = [replace(o, jobs=tuple(job for job in o.jobs if job.name not in left_out)) for o in others]
        return with_standing_jobs(run, [in_scope(other, self._options) for other in others])

    def logs_may_use_up_requests(self, run: Run) -> bool:
        """Whether what posting needs should be looked up first, though requests are left for logs now."""
        logs = len(run.jobs) if run.status is Status.RUNNING else min(len(run.jobs), ARCHIVE_ABOVE)
        return _FEW_REQUESTS < self.api.budget.spare < 2 * logs  # The base has as many.

    def download_logs(self, run: Run, jobs: Sequence[Job], consume: Consume[T]) -> Fetched[T]:
        """What is affordable is settled first, so that a race of threads cannot cost a failed job its log."""
        budget, with_errors = self.api.budget, {job.id for job in jobs_with_errors(run)}
        first = [job for job in jobs if job.id in with_errors]
        others = [job for job in jobs if job.id not in with_errors]
        by_budget = max(budget.spare - len(first) - min(len(first), _KEPT_FOR_RETRIES), 0)
        by_quota = max(budget.above_half - len(first), 0)
        reason = OutOfRequests(_HALF_OF_THE_QUOTA) if by_quota < by_budget else budget.exhausted()
        refused = {job.id: budget.exhausted() for job in first[budget.spare :]}
        refused |= {job.id: reason for job in others[min(by_budget, by_quota) :]}
        return download_logs(self.api, run, first + others, consume, refused, self._progress)

    def annotate_lost_logs(self, source: Source, run: Run, jobs: Sequence[Job]) -> Run:
        if not isinstance(source, GitHubRun):
            return run
        return runs.annotate_lost_logs(self.api, run, jobs, self._share(_FOR_ANNOTATIONS))

    def read_logs(self, live: Source, jobs: Sequence[Job], consume: Consume[T]) -> Fetched[T]:
        """All at once: from the archive, and then one by one."""
        archived = live.read_logs(jobs, consume)
        rest = self.download_logs(live.run, archived.pending, consume)
        notices = (*archived.notices, *rest.notices)
        return Fetched(archived.read | rest.read, archived.missing | rest.missing, notices=notices)

    def open_bases(
        self, heads: Sequence[Run], pull: PullRequest | None
    ) -> list[tuple[GitHubRun | None, BaseRuns]]:
        """The first goes alone, since the others reuse what it learns of the tested commit."""
        open_one = partial(self._open_base, pull=pull)
        return [
            (None, BaseRuns(notices=(f"Nothing was compared with the base. {result}",)))
            if isinstance(result, GitHubError)
            else result
            for batch in (heads[:1], heads[1:])
            for result in try_each(open_one, batch, _THREADS)
        ]

    def _open_base(self, run: Run, pull: PullRequest | None) -> tuple[GitHubRun | None, BaseRuns]:
        """The base, and the base branch's runs before and after it.

        A run that has not run to its end serves if it has finished a job that failed here.
        """
        repository, chosen = run.repository or "", self._options.base
        if chosen != "auto":
            if int(chosen) == run.id:
                fix = "Give another run's id, or `auto`."
                raise UserError(f"`base` is {chosen}, the very run to report on. {fix}")
            return self.open_run(repository, int(chosen)), BaseRuns()
        found = find_base_runs(self.api, run, pull, self._options.history, self._base_runs)
        if self._base_runs and not found.runs:
            found = find_base_runs(self.api, run, pull, self._options.history)
        unfinished = found.passed_over[:_MAX_UNFINISHED_TRIED] if has_failure(run) else ()
        for number, candidate in enumerate(unfinished):
            base = self.open_listed(repository, candidate)
            if speaks_of_failures(base.run, run):
                older = [*found.passed_over[number + 1 :], *found.runs]
                return base, replace(found, runs=older, passed_over=found.passed_over[:number])
        for number, candidate in enumerate(found.runs[:_MAX_BASES_TRIED]):
            base = self.open_listed(repository, candidate)
            if base.run.status is not Status.CANCELLED and any(job.started for job in base.run.jobs):
                passed_over = [*found.passed_over, *found.runs[:number]]
                return base, replace(found, runs=found.runs[number + 1 :], passed_over=passed_over)
        if not pull:
            return None, BaseRuns()
        return None, BaseRuns(
            (), (f"This workflow has no finished run on {pull.base_branch} to compare with.",)
        )

    def is_outdated(
        self, base: Run, run: Run, passed_over: Sequence[RunPayload], pull: PullRequest | None
    ) -> bool:
        """Whether a commit after the base's may have fixed a failure that the change brings back.

        An unfinished run will tell. Where no run will, the change must leave those commits' files alone.
        """
        if self._options.base != "auto":
            return False
        newest = passed_over[0].head_sha if passed_over else None
        tested = pull.base_sha if pull and run.event == "merge_group" else newest
        if not (
            tested and base.head_sha and tested != base.head_sha and has_failure(base) and has_failure(run)
        ):
            return False
        if not pull or pull.changed_files is None or not all(each.has_ended for each in passed_over):
            return True
        files = files_between(self.api, run.repository or "", base.head_sha, tested)
        return files is None or not files.isdisjoint(pull.changed_files)

    def for_history(self) -> AbstractContextManager[None]:
        return self.api.budget.limited(self._share(_FOR_HISTORY))

    def each_older(
        self, read: Callable[[RunPayload], T], listed: Sequence[RunPayload], like: Run, logs: int
    ) -> Iterator[T]:
        """In order, up to the first error. As many are read at once as the requests should suffice for.

        Each is taken to be as large as `like`, and to need this many logs.
        """
        pages = len(like.jobs) // PAGE_SIZE + 1
        while listed:
            costs = list(accumulate(each.run_attempt * pages + logs for each in listed[:_THREADS]))
            size = bisect_right(costs, self.api.budget.spare) or 1
            for result in try_each(read, listed[:size], _THREADS):
                if isinstance(result, GitHubError):
                    raise result
                yield result
            listed = listed[size:]

    def open_older(self, repository: str, payload: RunPayload, for_times: bool) -> Source:
        """A run that passed at its first attempt holds no failure, so only its times are worth a request."""
        if payload.conclusion == "success" and payload.run_attempt == 1 and not for_times:
            return ParsedSource(to_run(payload, ()))
        return self._list_jobs(repository, payload)

    def list_runs(self, link: WorkflowLink, branch: str | None, most: int | None) -> list[RunPayload]:
        return history.list_runs(self.api, link, branch, most or _RUNS_OF_A_WORKFLOW)

    def for_job_lists(self) -> AbstractContextManager[None]:
        return self.api.budget.limited(self._share(_FOR_JOB_LISTS))

    def open_past(self, repository: str, payloads: Sequence[RunPayload]) -> list[GitHubRun | GitHubError]:
        """For many runs of one workflow. Half a list of jobs would skew every figure, so it is an error."""

        def open_one(payload: RunPayload) -> GitHubRun:
            live = self._list_jobs(repository, payload)
            if live.listing.notices and not self.api.budget.spare:
                raise self.api.budget.exhausted()
            if not has_failure(live.run):  # A cancelled job may have run out of time.
                live = replace(runs.add_annotations(live, _ANNOTATIONS_OF_A_PAST_RUN), notices=())
            return replace(live, archive_above=_LOGS_OF_A_PAST_RUN)

        return try_each(open_one, payloads, _THREADS)

    def with_changed_files(self, repository: str, pull: PullRequest) -> PullRequest:
        return pulls.with_changed_files(self.api, repository, pull, self._share(_FOR_CHANGED_FILES))

    def with_workflow_files(self, source: Source, run: Run, pull: PullRequest | None) -> Run:
        """The run gains a notice if its own file cannot be had."""
        if not isinstance(source, GitHubRun):
            return run
        try:
            with self.api.budget.limited(self._share(_FOR_WORKFLOW_FILES)):
                return replace(run, workflow_files=download_workflows(self.api, run, source.payload, pull))
        except GitHubError as error:
            loss = "so its jobs are known only by their names"
            return run.with_notices(f"The workflow file {own_file_name(run)} was not read, {loss}. {error}")

    def read_artifacts(self, run: Run) -> tuple[dict[str, Log], list[str]]:
        """Their files by path, and notices."""
        with TemporaryDirectory() as name:
            folder, globs = Path(name), self._options.artifacts
            paths, notices = download_artifacts(self.api, run.repository or "", run, globs, folder)
            readable = (path for path in paths if path.suffix.lower() in _READABLE)
            named = {path.relative_to(folder).as_posix(): path for path in readable}
            files, more = read_each(named, self._options.error_patterns)
        return files, notices + more

    def _list_jobs(self, repository: str, payload: RunPayload) -> GitHubRun:
        return runs.add_earlier_attempts(runs.open_listed(self.api, repository, payload))

    def _complete(self, live: GitHubRun) -> GitHubRun:
        live = runs.add_earlier_attempts(replace(live, progress=self._progress))
        return runs.add_annotations(live, self._share(_FOR_ANNOTATIONS))

    def _share(self, share: float) -> int:
        return math.ceil(self.api.budget.spare * share)
