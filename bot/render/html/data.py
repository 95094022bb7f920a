"""Packs a report for the page's script, which data.js unpacks."""

from base64 import b64encode
from collections import defaultdict

from isal import isal_zlib
from msgspec import Struct, json
from msgspec.structs import replace

from bot.model.axes import value_label
from bot.model.diagnosis import Novelty
from bot.model.log import LogState
from bot.model.report import Report
from bot.model.result import JobResult
from bot.render import wording
from bot.render.axes import Axis, Room, axis_value, blamed_axes, choose_layout, make_axis, varying_axes
from bot.render.document import Link, link
from bot.render.html.markup import Markup
from bot.render.html.results import Results
from bot.render.view import View
from bot.text import shorten

_ROOM = Room(rows=0, columns=16, detail_columns=16, row_axes=1)  # The rows of a heat map have one axis.
_LONGEST_VALUE = 120
_FAMILY = "compiler family"
_LOG_NOTES = {
    LogState.PARTIAL: "log read in part",
    LogState.UNREAD: "log not read",
    LogState.UNAVAILABLE: "log unavailable",
}


class _Job(Struct, frozen=True):
    kind: str  # "job"; "replaced" by a re-run; or "file", which belongs to no job
    name: str
    url: str | None
    status: str
    cause: str | None  # The title of its first one.
    matrix: str  # Its values in the workflow file.
    note: str
    seconds: float | None
    span: tuple[float, float, float] | None  # When it was queued, started and ended.
    cut_short: bool
    words: str  # What a search looks in.
    results: tuple[int, int]  # Where its test results start and end.
    names_every_test: bool  # So a test that it does not name did not run.


def packed_data(view: View) -> dict[str, Markup]:
    """Deflated and in base 64, where no character means anything to HTML."""
    report, results, flaky = view.report, Results(), _flaky_across_attempts(view)
    spans = {span.job: (span.queued, span.started, span.ended) for span in report.timing.timeline}
    causes = {job: str(each.title) for each in reversed(report.diagnosis.failures) for job in each.jobs}

    def describe(result: JobResult, kind: str) -> _Job:
        job, log, name = result.job, result.log, view.job_name(result)
        address, matrix = link("", job.url), _matrix_values(result)
        labels = [value_label(axis, axis_value(result, axis)) for axis in result.axes]
        is_whole = log.state in (LogState.READ, LogState.NONE)
        span_of_results = (0, 0)
        if kind != "replaced":
            span_of_results = results.add(log, flaky.pop((result.workflow, result.configuration), ()))
        return _Job(
            kind=kind,
            name=name,
            url=address.url if isinstance(address, Link) else None,
            status=job.status,
            cause=causes.get(job.id),
            matrix=matrix,
            note=_note(result, kind),
            seconds=job.seconds,
            span=spans.get(job.id),
            cut_short=result.cut_short,
            words=" | ".join([name, *labels, matrix]).lower(),
            results=span_of_results,
            names_every_test=is_whole and not any(run.unnamed.total for run in log.test_runs),
        )

    kinds = {"job": report.jobs, "file": report.files, "replaced": report.earlier_jobs}
    axes = _axes(report)
    run = {
        "jobs": [describe(result, kind) for kind, group in kinds.items() for result in group],
        "axes": axes,
        "layout": _first_layout(report, axes),
        "tests": results.catalogue,
        "unnamed": sum(run.unnamed.total for result in report.jobs for run in result.log.test_runs),
    }
    columns = {
        "run": json.encode(run),
        "tests": results.tests.tobytes(),
        "outcomes": bytes(results.outcomes),
        "seconds": results.seconds.tobytes(),
    }
    return {name: Markup(b64encode(isal_zlib.compress(column)).decode()) for name, column in columns.items()}


def _flaky_across_attempts(view: View) -> dict[tuple[str | None, str], set[str]]:
    """By workflow and configuration: the tests that failed, and passed when their job was run again."""
    replaced = set(view.report.earlier_jobs)
    found: dict[tuple[str | None, str], set[str]] = defaultdict(set)
    for failure in view.report.diagnosis.failures:
        for result in replaced.intersection(map(view.job, failure.jobs)):
            if failure.novelty is Novelty.FLAKY:
                found[result.workflow, result.configuration] |= {*failure.tests} & {*result.failed_tests}
    return found


def _axes(report: Report) -> list[Axis]:
    """Last, the compiler without its version, where that has fewer values."""
    axes = varying_axes(report.jobs)
    family = make_axis("compiler", [job.axes.get("compiler", "") for job in report.jobs])
    if any(axis.name == "compiler" and 1 < len(family.values) < len(axis.values) for axis in axes):
        axes.append(replace(family, name=_FAMILY, title="Compiler family"))
    return axes


def _first_layout(report: Report, axes: list[Axis]) -> dict[str, str]:
    if not axes:
        return {}
    blamed = {name for failure in report.diagnosis.failures[:1] for name in blamed_axes(failure)}
    own = [axis for axis in axes if axis.name != _FAMILY]
    layout = choose_layout(own, blamed, _ROOM)
    placed = (axis.name for axis in (*layout.rows, *reversed(layout.columns)))
    return dict(zip(("rows", "columns", "groups"), placed, strict=False))


def _matrix_values(result: JobResult) -> str:
    """Names often leave these out or cut them."""
    values = result.spec.matrix if result.spec else {}
    return wording.joined(
        shorten(f"{key}: {value}", _LONGEST_VALUE) for key, value in values.items() if value
    )


def _note(result: JobResult, kind: str) -> str:
    job, cache = result.job, result.log.cache
    return wording.joined(
        [
            f"attempt {job.attempt}, run again later" if kind == "replaced" else None,
            "timed out" if job.timed_out else None,
            "allowed to fail" if job.allowed_to_fail else None,
            None if job.started else "never started",
            _LOG_NOTES.get(result.log.state),
            f"tests: {wording.test_counts(result.tests)}" if result.tests else None,
            f"{cache.tool}: {wording.hit_rate(cache)} hits" if cache else None,
        ]
    )
