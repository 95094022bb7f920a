"""Works out which executions count after re-runs.

A partial re-run lists the jobs that it did not run again as copies, with new ids and the old times.
GitHub has also been seen to leave those copies out.
"""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from msgspec import Struct, structs

from bot.github.payloads import JobPayload, RunPayload


class Execution(Struct, frozen=True):
    """One time that a job ran. `listed` is its newest entry, which may be a copy of `original`."""

    listed: JobPayload
    original: JobPayload
    attempt: int


class Executions(Struct, frozen=True):
    current: list[Execution]
    replaced: list[Execution]


def trace(run: RunPayload, jobs: Iterable[JobPayload]) -> Executions:
    by_attempt: defaultdict[int, list[JobPayload]] = defaultdict(list, {run.run_attempt: []})
    for job in jobs:
        by_attempt[job.run_attempt or run.run_attempt].append(job)
    current: list[Execution] = []
    replaced: list[Execution] = []
    for attempt in sorted(number for number in by_attempt if number <= run.run_attempt):
        listed, left = _match_copies(run, attempt, by_attempt[attempt], current)
        lists_copies = any(execution.attempt < attempt for execution in listed)
        conclusion = run.conclusion if attempt == run.run_attempt else None
        kept = [] if lists_copies else _not_run_again(left, listed, conclusion)
        kept_ids = {execution.listed.id for execution in kept}
        replaced += [execution for execution in left if execution.listed.id not in kept_ids]
        current = kept + listed
    return Executions(current, replaced)


def is_copy(run: RunPayload, job: JobPayload) -> bool:
    """Whether it was carried over from an earlier attempt: it ended before its own attempt began."""
    attempt = job.run_attempt or run.run_attempt
    began = (run.run_started_at if attempt == run.run_attempt else None) or job.created_at
    if attempt == 1 or job.conclusion == "skipped" or not (began and job.started_at and job.completed_at):
        return False
    return job.started_at < began and job.completed_at <= began


def _match_copies(
    run: RunPayload, attempt: int, jobs: Sequence[JobPayload], before: Sequence[Execution]
) -> tuple[list[Execution], list[Execution]]:
    """This attempt's executions, and those of the attempt before that have no copy in it."""
    originals: defaultdict[object, list[Execution]] = defaultdict(list)
    for execution in reversed(before):
        originals[_identity(execution.listed)].append(execution)
    listed, copied = [], set()
    for job in jobs:
        if job.completed_at and (same := originals[_identity(job)]):
            copied.add(same[-1].listed.id)
            listed.append(structs.replace(same.pop(), listed=job))
        else:
            listed.append(Execution(job, job, attempt - 1 if is_copy(run, job) else attempt))
    return listed, [execution for execution in before if execution.listed.id not in copied]


def _identity(job: JobPayload) -> object:
    return job.name, job.started_at, job.completed_at, job.conclusion


def _not_run_again(
    before: Sequence[Execution], now: Sequence[Execution], conclusion: str | None
) -> list[Execution]:
    """For an attempt that lists no copies, the earlier executions that it did not replace."""
    names = Counter(execution.listed.name for execution in now)
    whole = _is_whole_rerun([execution.listed for execution in before], names)
    stems = {name_stem(name) for name in names}
    # A re-run of one passed job can look like a whole re-run, so dropping a failure takes more proof.
    failures_are_over = conclusion == "success" or (whole and _began_side_by_side(now))

    def stands(job: JobPayload) -> bool:
        if job.conclusion == "success":
            return not whole
        if job.conclusion == "skipped":  # It may have been the placeholder of a matrix that has now run.
            return not whole and name_stem(job.name) not in stems
        return not failures_are_over

    absent = set()
    # Among jobs of one name, those that did not pass are the ones that ran again.
    for job in sorted((each.listed for each in before), key=lambda job: job.conclusion == "success"):
        names[job.name] -= 1
        if names[job.name] < 0 and stands(job):
            absent.add(job.id)
    return [execution for execution in before if execution.listed.id in absent]


def _is_whole_rerun(before: Sequence[JobPayload], names: Counter[str]) -> bool:
    """Whether it repeats at least half of the passed jobs that began before the first failure."""
    ends = [job.completed_at for job in before if job.conclusion not in ("success", "skipped")]
    first_failure = min(filter(None, ends), default=None)
    independent = [
        job.name in names
        for job in before
        if job.conclusion == "success"
        and not (first_failure and job.started_at and job.started_at >= first_failure)
    ]
    return any(independent) and 2 * sum(independent) >= len(independent)


def _began_side_by_side(executions: Sequence[Execution]) -> bool:
    """Whether its first two jobs overlap. In a re-run of one job, the others wait for that job."""
    jobs = (each.listed for each in executions if each.listed.conclusion != "skipped")
    spans = sorted((job.started_at, job.completed_at) for job in jobs if job.started_at and job.completed_at)
    return len(spans) > 1 and spans[1][0] < spans[0][1]


def name_stem(name: str) -> str:
    """What the jobs of a matrix or a called workflow share with its placeholder."""
    return name.partition(" (")[0].partition(" / ")[0].partition("${{")[0].strip()
