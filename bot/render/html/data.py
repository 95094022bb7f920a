"""Packs a report for the page's script, which data.js unpacks."""

from base64 import b64encode

from isal import isal_zlib
from msgspec import Struct, json

from bot.model.log import LogState
from bot.model.report import Report
from bot.model.result import JobResult
from bot.render import wording
from bot.render.document import Link, link
from bot.render.html.axes import first_layout, varying_axes
from bot.render.html.markup import Markup
from bot.render.html.results import Results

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
    note: str
    seconds: float | None
    span: tuple[float, float, float] | None  # When it was queued, started and ended.
    results: tuple[int, int]


def packed_data(report: Report) -> dict[str, Markup]:
    """Deflated and in base 64, where no character means anything to HTML."""
    results = Results()
    spans = {span.job: (span.queued, span.started, span.ended) for span in report.timing.timeline}

    def describe(result: JobResult, kind: str) -> _Job:
        job, address = result.job, link("", result.job.url)
        return _Job(
            kind,
            job.name,
            address.url if isinstance(address, Link) else None,
            job.status,
            _note(result, kind),
            job.seconds,
            spans.get(job.id),
            (0, 0) if kind == "replaced" else results.add(result.log),
        )

    latest = (*report.jobs, *report.files)
    jobs = [describe(result, "job" if n < len(report.jobs) else "file") for n, result in enumerate(latest)]
    jobs += [describe(result, "replaced") for result in report.earlier_jobs]
    axes = varying_axes(report)
    run = {"jobs": jobs, "axes": axes, "layout": first_layout(axes), "tests": results.catalogue}
    columns = {
        "run": json.encode(run),
        "tests": results.tests.tobytes(),
        "outcomes": bytes(results.outcomes),
        "seconds": results.seconds.tobytes(),
    }
    return {name: Markup(b64encode(isal_zlib.compress(column)).decode()) for name, column in columns.items()}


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
