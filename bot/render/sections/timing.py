"""Where the time and the money went, and what became slower."""

from collections.abc import Callable, Sequence

from bot.model.log import CacheUse
from bot.model.result import JobResult
from bot.model.timing import Cost, RunnerCost, Share, Slowdown, SlowerJob, SlowerTest, Timing
from bot.render import wording
from bot.render.document import Block, Bullets, Code, Line, Span, Strong, bullets, join
from bot.render.view import View
from bot.render.wording import duration, exact_duration
from bot.text import count


def time_and_cost(view: View) -> list[Block]:
    def last_row(result: JobResult) -> list[str]:
        return [duration(result.job.queued_seconds), duration(result.job.seconds)]

    def runner_row(runner: RunnerCost) -> list[Span]:
        price = "no price" if runner.usd is None else wording.dollars(runner.usd)
        return [runner.label, f"{runner.jobs:,}", f"{runner.minutes:,}", price]

    timing = view.report.timing
    lines: list[Line] = [[Strong(label), " ", text] for label, text in _totals(view) if text]
    if timing.critical_path:
        chain = (
            [view.job_link(job), f" {duration(view.job(job).job.seconds)}"] for job in timing.critical_path
        )
        lines.insert(1, [Strong("Critical path"), " ", *join(chain, " → ")])
    blocks = bullets(lines)
    if len(view.report.jobs) > 1:
        blocks += view.job_table(["Finished last", "Waited", "Ran"], timing.last_jobs, last_row, numbers=2)
    if len(timing.cost.by_runner) > 1:
        blocks += view.table(["Runner", "Jobs", "Minutes", "Cost"], timing.cost.by_runner, runner_row, 3)
    return blocks + _shares(view, ["Step", "Runs"], timing.by_step, str)


def _totals(view: View) -> list[tuple[str, str | None]]:
    timing = view.report.timing

    def known(seconds: float | None, remark: str = "") -> str | None:
        return None if seconds is None else exact_duration(seconds) + remark

    base = timing.base_wall_seconds
    on_base = "" if base is None else f", against {duration(base)} on {wording.base_name(view.report)}"
    return [
        ("Wall time", known(timing.wall_seconds, on_base)),
        ("Job time", known(timing.job_seconds, ", summed over jobs")),
        ("Queue time", known(timing.queued_seconds, ", summed over jobs")),
        ("Test time", known(timing.test_seconds)),
        ("Peak", f"{count(timing.peak_parallelism, 'job')} at once" if timing.peak_parallelism else None),
        ("Lost", _lost(timing)),
        ("Billed", _billed(timing.cost)),
        ("Cache", _cache(timing.cache, timing.base_cache)),
    ]


def _lost(timing: Timing) -> str:
    lost = {
        "failed": timing.failed_seconds,
        "cancelled": timing.cancelled_seconds,
        "repeated": timing.repeated_seconds,
    }
    return ", ".join(f"{duration(seconds)} in {kind} jobs" for kind, seconds in lost.items() if seconds)


def _billed(cost: Cost) -> str | None:
    if cost.billed_minutes is None:
        return None
    sentences = [f"{count(cost.billed_minutes, 'minute')}, with each job rounded up."]
    if cost.usd is not None:
        sentences.append(f"About {wording.dollars(cost.usd)} at list price.")
    if cost.free:
        sentences.append("A public repository pays nothing for GitHub's standard runners.")
    if cost.unpriced_jobs:
        sentences.append(f"No price is known for {count(cost.unpriced_jobs, 'job')}.")
    return " ".join(sentences)


def _cache(cache: CacheUse | None, base: CacheUse | None) -> str | None:
    if cache is None:
        return None
    return f"{cache.tool} had {wording.hit_rate(cache)} hits" + (
        f", was {wording.hit_rate(base)}" if base else ""
    )


def _shares(
    view: View, header: list[str], shares: Sequence[Share], show: Callable[[str], Span]
) -> list[Block]:
    def row(share: Share) -> list[Span]:
        return [show(share.name), f"{share.count:,}", duration(share.seconds)]

    return view.table([*header, "Time"], shares, row, numbers=2)


def slowest_tests(view: View) -> list[Block]:
    timing = view.report.timing
    tests = _shares(view, ["Test", "Runs"], timing.slowest_tests, Code)
    return tests + _shares(view, ["Suite", "Results"], timing.slowest_suites, Code)


def slowdown_lines(view: View) -> list[Line]:
    timing, most = view.report.timing, view.limits.items
    lines = [_slowdown(view, slowdown) for slowdown in timing.slowdowns[:most]]
    if rest := timing.slowdowns[most:]:
        lines[-1].append(f", and {count(sum(len(slowdown.jobs) for slowdown in rest), 'more job')}")
    if tests := timing.slower_tests:
        worst = tests[0]
        change = f" ({duration(worst.base_seconds)} → {duration(worst.seconds)})"
        more = f" and {count(len(tests) - 1, 'more test')}" if len(tests) > 1 else ""
        lines.append(["🐢 Slower test: ", Code(worst.name), change, more])
    return lines


def _slowdown(view: View, slowdown: Slowdown) -> Line:
    jobs = [slower.job for slower in slowdown.jobs]
    where = [slowdown.condition.text] if slowdown.condition else view.listed(jobs, view.job_link, most=2)
    cache = _cache(slowdown.cache, slowdown.base_cache)
    ratio = f", {slowdown.ratio:.1f} times as long as on {wording.base_name(view.report)}"
    facts = f" ({wording.joined([count(len(jobs), 'job'), cache])})"
    return ["🐢 Slower: ", *where, ratio, facts]


def slowdowns(view: View) -> list[Block]:
    def job_row(slower: SlowerJob) -> list[Span]:
        return [view.job_link(slower.job), duration(slower.base_seconds), duration(slower.seconds)]

    def test_row(test: SlowerTest) -> list[Span]:
        where = test.condition.text if test.condition else count(len(test.jobs), "job")
        return [Code(test.name), where, duration(test.base_seconds), duration(test.seconds)]

    timing = view.report.timing
    if not (lines := slowdown_lines(view)):
        return []
    jobs = [slower for slowdown in timing.slowdowns for slower in slowdown.jobs]
    return [
        Bullets(lines),
        *view.table(["Job", "Before", "Now"], jobs, job_row, numbers=2),
        *view.table(["Test", "Where", "Before", "Now"], timing.slower_tests, test_row, numbers=2),
    ]
