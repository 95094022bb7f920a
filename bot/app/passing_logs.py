"""Chooses passing logs to compare with failures that no reader explained.

A line that the passing log prints too is not the reason.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from msgspec import Struct

from bot.github.attempts import name_stem
from bot.model.log import Log
from bot.model.run import Job, Run, Status


class PassingLog(Struct, frozen=True):
    job: Job
    on_base: bool
    failed: Sequence[Job]  # The jobs to compare with it.


def choose_passing_logs(head: Run, logs: Mapping[int, Log], base: Run | None) -> Iterator[PassingLog]:
    """One for each matrix, so that its jobs get the same explanation. The base's same job comes first."""
    matrices = defaultdict(list)
    for job in sorted(head.jobs, key=lambda job: job.allowed_to_fail):
        if job.status is Status.FAILED and job.id in logs and logs[job.id].unexplained:
            matrices[name_stem(job.name)].append(job)
    passed_on_base = {job.name: job for job in (base.jobs if base else ()) if job.status is Status.PASSED}
    for stem, failed in matrices.items():
        same = [passed_on_base[job.name] for job in failed if job.name in passed_on_base]
        siblings = [j for j in head.jobs if j.status is Status.PASSED and name_stem(j.name) == stem]
        if same := same or _given_as_a_pair(head, base):
            yield PassingLog(same[0], True, failed)
        elif siblings:
            closest = max(siblings, key=lambda job: SequenceMatcher(None, job.name, failed[0].name).ratio())
            yield PassingLog(closest, False, failed)


def _given_as_a_pair(head: Run, base: Run | None) -> list[Job]:
    """With `report FILE --base FILE`, the names differ, and the base's log may not show how it ended."""
    is_pair = base is not None and base.id is None and len(head.jobs) == len(base.jobs) == 1
    return [job for job in base.jobs if job.status is not Status.FAILED] if base and is_pair else []
