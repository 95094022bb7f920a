"""Fetches GitHub's own remarks on jobs whose logs cannot explain them: timeouts and dead runners."""

from msgspec import Raw

from bot.github.api import PAGE_SIZE, Api, try_each
from bot.github.errors import GitHubError
from bot.model.run import Job, Run, Status
from bot.text import count

MAX_CANCELLED = 20
MAX_UNEXPLAINED = 10
_THREADS = 10


def fetch_annotations(api: Api, repository: str, run: Run) -> tuple[dict[int, list[Raw]], list[str]]:
    """By job id, with notices."""
    cancelled = _longest_cancelled(run.jobs)
    unexplained = [job for job in run.jobs if job.status is Status.FAILED and not _has_failed_step(job)]
    longest = [*cancelled, *_longest_cancelled(run.earlier_jobs)][:MAX_CANCELLED]
    # Most of a small budget is better spent on logs.
    jobs = [*unexplained[:MAX_UNEXPLAINED], *longest][: (api.budget.spare + 2) // 3]

    def fetch(job: Job) -> list[Raw]:
        path = f"/repos/{repository}/check-runs/{job.original_id or job.id}/annotations"
        return api.get(path, list[Raw], {"per_page": PAGE_SIZE})

    results = dict(zip((job.id for job in jobs), try_each(fetch, jobs, _THREADS), strict=True))
    found = {job_id: result for job_id, result in results.items() if not isinstance(result, GitHubError)}
    notices = []
    if unchecked := sum(job.id not in found for job in cancelled):
        notices.append(
            f"{count(unchecked, 'cancelled job')} of {len(cancelled):,} went unchecked for a timeout."
        )
    if errors := [result for result in results.values() if isinstance(result, GitHubError)]:
        notices.append(f"GitHub's annotations on {count(len(errors), 'job')} were not read. {errors[0]}")
    return found, notices


def _longest_cancelled(jobs: tuple[Job, ...]) -> list[Job]:
    cancelled = (job for job in jobs if job.status is Status.CANCELLED and job.started)
    return sorted(cancelled, key=lambda job: -(job.seconds or 0))


def _has_failed_step(job: Job) -> bool:
    return any(step.status is Status.FAILED for step in job.steps)
