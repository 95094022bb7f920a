"""Which jobs a report covers, and whose logs it reads first."""

import re
from collections.abc import Callable, Sequence
from fnmatch import translate

from msgspec.structs import replace

from bot.model.run import Job, Run, Status

_TEST = re.compile(r"(?<!la)test", re.IGNORECASE)


def in_scope(run: Run, exclude: Sequence[str], allow_failure: Sequence[str]) -> Run:
    excluded, allowed = matcher(exclude), matcher(allow_failure)
    jobs, earlier = (
        tuple(
            replace(job, allowed_to_fail=True) if allowed(job) else job for job in listed if not excluded(job)
        )
        for listed in (run.jobs, run.earlier_jobs)
    )
    # GitHub's conclusion for the run says nothing more once the jobs behind it are left out.
    explained = run.status in (Status.FAILED, Status.CANCELLED) and any(
        excluded(job) and job.status is run.status for job in run.jobs
    )
    return replace(run, jobs=jobs, earlier_jobs=earlier, status=Status.UNKNOWN if explained else run.status)


def logs_to_read(run: Run, which: str) -> list[Job]:
    """Failed jobs, then test jobs, then the rest."""
    failed = [job for job in (*run.jobs, *run.earlier_jobs) if job.status is Status.FAILED]
    failed.sort(key=lambda job: job.allowed_to_fail)
    others = [job for job in run.jobs if job.status is not Status.FAILED]
    others.sort(key=lambda job: (job.status is not Status.PASSED, -_likelihood_of_tests(job)))
    chosen = {"auto": failed + others, "failed": failed, "none": []}[which]
    return [job for job in chosen if (job.started or job.status is Status.FAILED) and not job.is_ours]


def _likelihood_of_tests(job: Job) -> int:
    return 2 if _TEST.search(job.name) else any(_TEST.search(step.name) for step in job.steps)


def matcher(globs: Sequence[str]) -> Callable[[Job], bool]:
    """Names often hold brackets, so these match themselves as well as standing for a set."""
    literal = [glob.replace("[", "[[]") for glob in globs]
    pattern = re.compile("|".join(map(translate, {*globs, *literal})))
    return lambda job: bool(globs and pattern.match(job.name))
