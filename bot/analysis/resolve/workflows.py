"""Gives the jobs of several workflows the axes that tell those workflows apart."""

from collections.abc import Sequence

from msgspec.structs import replace

from bot.matrix import infer_axes
from bot.model.axes import MAIN_AXES, UNSET
from bot.model.result import Axes, JobResult, RunResult

_IN_A_WORKFLOWS_NAME = MAIN_AXES | {"os_version", "sanitizer"}


def with_workflow_axes(runs: Sequence[RunResult]) -> Sequence[RunResult]:
    """The jobs of "Windows CI" get that as their `workflow`, and `os: windows` unless they have an OS."""
    if len(runs) == 1:
        return runs
    names = [run.run.workflow or "" for run in runs]
    return [
        _with_axes(run, name, axes) for run, name, axes in zip(runs, names, infer_axes(names), strict=True)
    ]


def _with_axes(run: RunResult, name: str, in_name: Axes) -> RunResult:
    shared = {
        axis: value for axis, value in in_name.items() if axis in _IN_A_WORKFLOWS_NAME and value != UNSET
    }

    def extended(job: JobResult) -> JobResult:
        added = dict(shared)
        for axis, version in (("compiler", "compiler_version"), ("os", "os_version")):
            if job.axes.get(axis, shared.get(axis)) != shared.get(axis):
                added.pop(version, None)  # It is the version of something else.
        return replace(job, axes={**added, **job.axes, "workflow": name})

    return replace(
        run, jobs=tuple(map(extended, run.jobs)), earlier_jobs=tuple(map(extended, run.earlier_jobs))
    )
