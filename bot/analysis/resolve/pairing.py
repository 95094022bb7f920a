"""Pairs the jobs of a run with the same jobs in any number of earlier runs."""

from collections.abc import Sequence

from msgspec import Struct

from bot.model.result import JobResult, RunResult


class Comparison(Struct, frozen=True):
    """A run to report on, with its workflow's earlier runs on the base branch."""

    head: RunResult
    # Newest first, so that the base comes first. A run that passed may come without its jobs.
    earlier: tuple[RunResult, ...] = ()

    @property
    def base(self) -> RunResult | None:
        return self.earlier[0] if self.earlier else None

    @property
    def has_outdated_base(self) -> bool:
        return self.base is not None and self.base.run.outdated

    def pairs(self, other: RunResult | None) -> list[tuple[JobResult, JobResult]]:
        """Each job of the head with the same job in the other run."""
        if other is None:
            return []
        return [(job, same) for job in self.head.jobs if (same := counterpart(job, self.head, other))]


def compare(runs: Sequence[RunResult], earlier: Sequence[RunResult]) -> list[Comparison]:
    """A lone run is compared with whatever it is given. Of several, each gets its own workflow's runs."""
    if len(runs) == 1:
        return [Comparison(runs[0], tuple(earlier))]
    return [
        Comparison(run, tuple(e for e in earlier if e.run.workflow_key == run.run.workflow_key))
        for run in runs
    ]


def namesakes(job: JobResult, run: RunResult) -> list[JobResult]:
    """The jobs of the run that could be this one."""
    return run.by_configuration.get(job.configuration, [])


def counterpart(job: JobResult, own_run: RunResult, other_run: RunResult) -> JobResult | None:
    """The same job in the other run. A name that either run repeats identifies nothing."""
    theirs = namesakes(job, other_run)
    return theirs[0] if len(theirs) == 1 == len(namesakes(job, own_run)) else None
