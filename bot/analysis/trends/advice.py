"""Which jobs the matrix can drop, and how that would have gone in the past."""

import re
from collections import defaultdict
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from itertools import combinations

from msgspec.structs import replace

from bot.analysis.conditions.formulas import union
from bot.analysis.trends.cover import cheapest_cover
from bot.analysis.trends.jobs import median_seconds, present_jobs
from bot.model.result import Axes, JobResult, Role, RunResult
from bot.model.trends import Advice, BackTest

# For each run, its real failures. Each is the configurations that showed it.
Failures = Sequence[Sequence[frozenset[str]]]

_FEWEST_RUNS_TO_TEST = 4
_KINDS_OF_WORK = ("job", "stage")  # The axes in which a job differs from the one that it needs.


def advise(
    runs: Sequence[RunResult], failures: Failures, name_patterns: Sequence[re.Pattern[str]], pairs: bool
) -> Advice:
    """Without `pairs`, only past failures keep a job."""
    advice, _ = _choose(runs, failures, name_patterns, pairs)
    if len(runs) < _FEWEST_RUNS_TO_TEST:
        return advice
    half = len(runs) // 2
    _, dropped = _choose(runs[:half], failures[:half], name_patterns, pairs)
    return replace(advice, back_test=_back_test(runs, failures, half, dropped))


def _back_test(runs: Sequence[RunResult], failures: Failures, first: int, dropped: set[str]) -> BackTest:
    """A job that was added since was not dropped, so it counts as kept."""
    red = [number for number in range(first, len(runs)) if failures[number]]
    jobs = [result for run in runs[first:] for result in run.jobs]
    seconds = sum(result.job.seconds or 0 for result in jobs)
    saved = sum(result.job.seconds or 0 for result in jobs if result.configuration in dropped)
    missed = tuple(number for number in red if all(shown <= dropped for shown in failures[number]))
    return BackTest(len(runs) - first, len(red), missed, saved / seconds if seconds else 0)


def _choose(
    runs: Sequence[RunResult], failures: Failures, name_patterns: Sequence[re.Pattern[str]], pairs: bool
) -> tuple[Advice, set[str]]:
    """The advice, and the configurations that it drops."""
    jobs = present_jobs(runs, name_patterns)
    numbers: dict[Hashable, int] = {}
    item = {job.configuration: numbers.setdefault(_entry(job), len(numbers)) for job in jobs}

    def items(configurations: Collection[str]) -> int:
        """As a bit mask for `cheapest_cover`."""
        return union(1 << item[each] for each in configurations if each in item)

    seconds = {job.configuration: _usual_seconds(runs, job.configuration) for job in jobs}
    costs, needs = [0.0] * len(numbers), [0] * len(numbers)
    for job, needed in _needs(jobs):
        costs[item[job.configuration]] += seconds[job.configuration]
        needs[item[job.configuration]] |= items(needed)
    by_values = _by_values(jobs) if pairs else {}
    # Dropping a job of unknown time is not known to save anything.
    required = {job.configuration for job in jobs if job.role is Role.GATE or not seconds[job.configuration]}
    required |= _outside_any_matrix(jobs) if pairs else set()
    shown = [items(failure) for of_run in failures for failure in of_run]
    demands = [*map(items, by_values.values()), *(items([each]) for each in required), *filter(None, shown)]
    chosen = cheapest_cover(costs, demands, needs)
    dropped = {configuration for configuration, number in item.items() if not chosen >> number & 1}
    advice = Advice(
        keep=tuple(job.job.name for job in jobs if job.configuration not in dropped),
        drop=tuple(job.job.name for job in jobs if job.configuration in dropped),
        seconds=sum(seconds.values()),
        saved_seconds=sum(time for configuration, time in seconds.items() if configuration in dropped),
        pairs=sum(len(values) == 2 for _, values in by_values) if pairs else None,
        failures=sum(map(bool, shown)),
        failures_of_gone_jobs=shown.count(0),
        never_started=sum(result.configuration not in item for result in runs[-1].jobs),
        knows_needs=all(job.spec for job in jobs),
        includes=_includes(jobs, dropped, runs[-1]),
    )
    return advice, dropped


def _entry(job: JobResult) -> Hashable:
    """Equal for the jobs that one entry of a static matrix calls. They stay or go together."""
    return (_outermost(job), job.spec.include) if job.spec and job.spec.include else job.configuration


def _outermost(job: JobResult) -> str:
    return job.spec.key.partition("/")[0] if job.spec else ""


def _usual_seconds(runs: Sequence[RunResult], configuration: str) -> float:
    """For a job that never passed, the longest that it ran."""
    if (usual := median_seconds(runs, configuration)) is not None:
        return usual
    return max(sum(r.job.seconds or 0 for r in run.by_configuration.get(configuration, ())) for run in runs)


def _matrix_values(job: JobResult) -> tuple[Hashable, Axes]:
    """Its matrix and its values there. Without the workflow file, jobs with the same axes are one matrix."""
    if job.spec and job.spec.complete:
        return job.spec.key, job.spec.matrix
    values = dict(job.axes)
    if "compiler" in values and "compiler_version" in values:  # gcc 12 and clang 12 share nothing.
        values["compiler"] += " " + values.pop("compiler_version")
    return (job.spec and job.spec.key, frozenset(values)), values


def _by_values(jobs: Sequence[JobResult]) -> dict[tuple[Hashable, tuple[tuple[str, str], ...]], list[str]]:
    """The configurations that have each value, and each pair of values, of each matrix."""
    matrices: dict[Hashable, dict[str, Axes]] = defaultdict(dict)
    for job in jobs:
        matrix, values = _matrix_values(job)
        matrices[matrix][job.configuration] = values
    found = defaultdict(list)
    for matrix, members in matrices.items():
        first = next(iter(members.values()))
        varying = {axis for each in members.values() for axis, _ in each.items() ^ first.items()}
        for configuration, values in members.items():
            own = sorted(pair for pair in values.items() if pair[0] in varying)
            for combination in ((), *combinations(own, 1), *combinations(own, 2)):
                found[matrix, combination].append(configuration)
    return found


def _outside_any_matrix(jobs: Sequence[JobResult]) -> set[str]:
    """Chores, and jobs that differ from another in a way that no value tells. None can stand in for them."""
    alike = defaultdict(list)
    for job in jobs:
        matrix, values = _matrix_values(job)
        alike[matrix, frozenset(values.items())].append(job.configuration)
    chores = {job.configuration for job in jobs if job.role is Role.CHORE and not job.spec}
    return chores | {each for same in alike.values() if len(same) > 1 for each in same}


def _needs(jobs: Sequence[JobResult]) -> Iterator[tuple[JobResult, list[str]]]:
    """Each job with the configurations that it needs. Without the workflow file, a test needs its build."""
    by_key, builds = defaultdict(list), []
    for job in jobs:
        if job.spec:
            by_key[job.spec.key].append(job)
        elif job.axes.get("stage") == "build":
            builds.append(job)
    for job in jobs:
        if spec := job.spec:
            awaited = [each for each in by_key.values() if each[0].spec and spec.waits_for(each[0].spec)]
        else:
            awaited = [builds] if job.axes.get("stage") == "test" else []
        needed = (other for each in awaited for other in each if _feeds(other, job, len(each)))
        yield job, [other.configuration for other in needed]


def _feeds(needed: JobResult, job: JobResult, siblings: int) -> bool:
    """Of a matrix, a job needs those that agree with it. One that shares no axis needs none in particular."""
    if needed.spec and job.spec:
        if siblings == 1:
            return True
        if not job.spec.matrix:
            return False
        if (agrees := _agree(needed.spec.matrix, job.spec.matrix)) is not None:
            return agrees
    return bool(_agree(needed.axes, {a: v for a, v in job.axes.items() if a not in _KINDS_OF_WORK}))


def _agree(one: Mapping[str, str], other: Mapping[str, str]) -> bool | None:
    """None if they share no axis."""
    shared = one.keys() & other.keys()
    return all(one[axis] == other[axis] for axis in shared) if shared else None


def _includes(jobs: Sequence[JobResult], dropped: set[str], newest: RunResult) -> dict[str, tuple[str, ...]]:
    """Only where every entry is known, since the list replaces the whole matrix."""
    by_key = defaultdict(list)
    for job in jobs:
        by_key[_outermost(job)].append(job)
    present = {job.configuration for job in jobs}
    unjudged = [result for result in newest.jobs if result.configuration not in present]
    includes = {}
    for key, members in by_key.items():
        entries = {job.spec.include if job.spec else None: job.configuration in dropped for job in members}
        # An entry whose jobs never started is not known to be needless.
        others = (r.spec.include for r in unjudged if r.spec and _outermost(r) == key and r.spec.include)
        entries |= {entry: False for entry in others if entry not in entries}
        kept = tuple(entry for entry, is_dropped in entries.items() if entry and not is_dropped)
        if None not in entries and 0 < len(kept) < len(entries):
            includes[key] = kept
    return includes
