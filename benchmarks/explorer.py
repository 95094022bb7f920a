"""Measures the explorer for 230 jobs of 1,879 tests. From the root: `python -m benchmarks.explorer`."""

import tempfile
import time
from pathlib import Path
from statistics import median

from bot.analysis.report import build_report
from bot.render.html import render_html
from tests.explorer.chromium import CHROMIUM, launch, load
from tests.explorer.runs import matrix_run

REPEATS = 5
QUERIES = ("s", "sort", "scan sizes_18", "no such test", "")
# Both wait for the frame after the change, so layout and paint are in the time.
PAINTED = "await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));"
SINCE_OPENING = f"async () => {{ {PAINTED} return performance.now(); }}"
SEARCH = f"""async (box, query) => {{
    box.scrollIntoView();
    const start = performance.now();
    box.value = query;
    box.dispatchEvent(new Event("input"));
    {PAINTED}
    return performance.now() - start;
}}"""


def busy_milliseconds(profiler):
    """CPU time of the page's main thread, which other work on the machine does not inflate."""
    metrics = profiler.send("Performance.getMetrics")["metrics"]
    return 1000 * next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def main():
    if not CHROMIUM:
        raise SystemExit("Put chromium on PATH to run this benchmark.")
    report = build_report([matrix_run(jobs=230, tests=1879, failing=False)])
    start = time.process_time()
    html = render_html(report).encode()
    rendering = time.process_time() - start
    openings, searches, work = [], [], []
    with tempfile.TemporaryDirectory() as folder, launch() as browser:
        path = Path(folder, "report.html")
        path.write_bytes(html)
        for _ in range(REPEATS):
            with browser.new_page() as page:
                profiler = page.context.new_cdp_session(page)
                profiler.send("Performance.enable", {"timeDomain": "threadTicks"})
                load(page, path)
                openings.append(page.evaluate(SINCE_OPENING))
                work.append(busy_milliseconds(profiler))
                searches += [page.get_by_label("Search tests").evaluate(SEARCH, query) for query in QUERIES]
    print(f"Results    {report.tests.total:,}")
    print(f"Page size  {len(html) / 1e6:.2f} MB")
    print(f"Rendering  {rendering * 1000:.0f} ms of CPU")
    for name, times in (("Usable", openings), ("Page CPU", work), ("Search", searches)):
        print(f"{name:10} {median(times):.0f} ms median, {max(times):.0f} ms worst of {len(times)}")


if __name__ == "__main__":
    main()
