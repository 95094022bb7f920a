"""Which jobs a report covers, and whose logs it reads first."""

import re
from collections.abc import Callable, Sequence

from msgspec.structs import replace

from bot.app.settings import Options
from bot.model.run import Job, Run, Status, Step
from bot.text import matches_glob

_TEST = re.compile(r"(?<!la)test", re.IGNORECASE)
PREPARATION = re.compile(
    r"Set up (?:job|runner)|Initialize containers|(?:Build|Pull) \S+[@:]\S+|Pre .*"
    r"|Run (?:actions/(?:checkout|download-artifact)|step-security/harden-runner)@\S+"
    r"|(?i:check ?out\b.*|download .*artifacts?|harden (?:the )?runner.*)"
)
_WINDING_UP = re.compile(r"Post .*|Stop containers|Complete (?:job|runner)")
_RUNS_US = re.compile(r"Run (?:\S+/ci-verdict[@:]\S+|.*\bci-verdict action)")
_GETS_OUR_IMAGE = re.compile(r"(?:Build|Pull) \S+/ci-verdict[@:]\S+")
_NAMED_FOR_US = re.compile(r"^(?!Run ).*\bverdict\b", re.IGNORECASE)


def in_scope(run: Run, options: Options) -> Run:
    """Without the jobs that are excluded or only report."""
    named, allowed = matcher(options.exclude_jobs), matcher(options.allow_failure)

    def excluded(job: Job) -> bool:
        return named(job) or only_reports(job)

    jobs, earlier = (
        tuple(
            replace(job, allowed_to_fail=True) if allowed(job) else job for job in listed if not excluded(job)
        )
        for listed in (run.jobs, run.earlier_jobs)
    )
    # If an excluded job may be why GitHub failed or cancelled the run, the remaining jobs alone decide.
    explained = run.status in (Status.FAILED, Status.CANCELLED) and any(
        excluded(job) and job.status is run.status for job in run.jobs
    )
    return replace(run, jobs=jobs, earlier_jobs=earlier, status=Status.UNKNOWN if explained else run.status)


def logs_to_read(run: Run, which: str) -> list[Job]:
    """Those that may show an error, then test jobs, then the rest."""
    first = jobs_with_errors(run)
    ids = {job.id for job in first}
    others = [job for job in run.jobs if job.id not in ids and job.started]
    others.sort(key=lambda job: (job.status is not Status.PASSED, -_likelihood_of_tests(job)))
    return [job for job in {"auto": first + others, "failed": first, "none": []}[which] if not job.is_ours]


def jobs_with_errors(run: Run) -> list[Job]:
    """Failed jobs, then those that fail-fast may have cancelled after they printed an error."""
    failed = [job for job in (*run.jobs, *run.earlier_jobs) if job.status is Status.FAILED]
    failed.sort(key=lambda job: job.allowed_to_fail)
    cancelled = [job for job in run.jobs if job.status is Status.CANCELLED and job.started]
    return failed + cancelled if has_failure(run) else failed


def has_failure(run: Run) -> bool:
    return any(job.status is Status.FAILED for job in run.jobs)


def only_reports(job: Job) -> bool:
    """Whether this action is all that the job runs."""
    return not job.is_ours and bool(reporting_steps(job)) and not work_steps(job)


def work_steps(job: Job) -> list[Step]:
    ours = reporting_steps(job)
    return [step for step in _main_steps(job) if step not in ours]


def reporting_steps(job: Job) -> list[Step]:
    """The steps that run this action. One with a `name` is known by the image that the job gets first."""
    if not any("ci-verdict" in step.name for step in job.steps):
        return []
    steps = _main_steps(job)
    if any(_GETS_OUR_IMAGE.fullmatch(step.name) for step in job.steps):
        named = [step for step in steps if _RUNS_US.fullmatch(step.name) or _NAMED_FOR_US.search(step.name)]
        return steps if len(steps) == 1 and job.status is not Status.RUNNING else named
    return [step for step in steps if _RUNS_US.fullmatch(step.name)]


def _main_steps(job: Job) -> list[Step]:
    return [s for s in job.steps if not (PREPARATION.fullmatch(s.name) or _WINDING_UP.fullmatch(s.name))]


def _likelihood_of_tests(job: Job) -> int:
    return 2 if _TEST.search(job.name) else any(_TEST.search(step.name) for step in job.steps)


def matcher(globs: Sequence[str]) -> Callable[[Job], bool]:
    return lambda job: any(matches_glob(job.name, glob) for glob in globs)
