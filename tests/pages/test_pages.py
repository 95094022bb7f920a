import math

import pytest

from bot.model.log import Case, Category, Counts, LogState, Outcome
from bot.model.run import Status
from bot.sources.pages import read_page
from tests.support import SHARED, needs_shared

USAGE = """Skip to content
Speed up the parser #12
Run time
Learn about OS pricing on GitHub Actions
Job\tRun time
build (gcc 12)
1h 2m 3s
solver 2d
45s
test ${{ matrix.cxx }}
1s
1h 2m 49s
Footer
"""
JOBS = [("build (gcc 12)", 3723, True), ("solver 2d", 45, True), ("test ${{ matrix.cxx }}", 1, False)]

TABLE = """Target: ui:rect_test[0123456789abcdef]
Status\tTest\tStart time\tRun time
Passed\tRect.Area\t-\t0.25s
Failed\tRect.Grow\t2026-05-01 10:00:00\t1m 2s
Skipped\tRect.Gpu\t-\t-
Items per page:
1 – 3 of 3
Build/Test Explorer
//ui:rect_test Target status: Failed"""

LIST = """Target: ui:rect_test[0123456789abcdef]
Small/Rect.
Fits/0 (shard 2)
0.5s
value_param\tfalse
Rect.
Empty (shard 1)
Rect.
Area (shard 2)
250ms
Items per page:
1 – 3 of 3
Build/Test Explorer
//ui:rect_test Target status: Passed"""

PASTES = {
    "as is": str,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "spaces": lambda text: text.replace("\t", "    "),
    "one space": lambda text: text.replace("\t", " "),
    "blank lines": lambda text: text.replace("\n", "  \n\n"),
    "non-breaking": lambda text: text.replace(" ", "\xa0"),
}
pastes = pytest.mark.parametrize("paste", PASTES.values(), ids=PASTES)


def jobs(text):
    run = read_page(text).run
    assert {job.status for job in run.jobs} == {Status.UNKNOWN}
    return [(job.name, job.seconds, job.started) for job in run.jobs], run.notices


def target_page(text):
    page = read_page(text)
    [job] = page.run.jobs
    return job, page.logs[job.id]


@pastes
def test_usage_page(paste):
    assert jobs(paste(USAGE)) == (JOBS, ())


@pastes
@pytest.mark.parametrize("gap", ["\t", "\n"])
@pytest.mark.parametrize("billable", [False, True])
def test_usage_columns_side_by_side_or_stacked(paste, gap, billable):
    rows = [
        ("Job", "Run time", "Billable"),
        ("build (gcc 12)", "1d 2h 0m 5s", "1d 2h 1m"),
        ("test 3", "45s", "1m"),
        ("", "1d 2h 0m 50s", "1d 2h 2m"),
    ]
    text = "\n".join(gap.join(row[: 2 + billable]) for row in rows)
    assert jobs(paste(text)) == ([("build (gcc 12)", 93_605, True), ("test 3", 45, True)], ())


def test_rows_that_miss_the_total_get_a_notice():
    assert "3,769 s, but its total is 3,829 s" in jobs(USAGE.replace("2m 49s", "3m 49s"))[1][0]
    assert jobs(USAGE.replace("2m 49s", "2m")) == (JOBS, ())


def test_a_page_without_its_total_gets_a_notice():
    listed, [notice] = jobs(USAGE.replace("1h 2m 49s\n", ""))
    assert listed == JOBS
    assert "may be incomplete" in notice


def test_a_run_of_brief_jobs_looks_cut_short():
    assert "cut short: 2 of 3 jobs" in jobs(USAGE.replace("45s", "2s"))[1][0]


@pastes
def test_target_as_a_table(paste):
    job, log = target_page(paste(TABLE))
    assert (job.name, job.status, log.notices) == ("//ui:rect_test", Status.FAILED, ())
    assert log.targets[0].cases == (
        Case("Rect.Area", Outcome.PASSED, 0.25),
        Case("Rect.Grow", Outcome.FAILED, 62),
        Case("Rect.Gpu", Outcome.SKIPPED),
    )
    assert log.test_runs[0].counts == Counts(1, 1, 1)
    assert [(finding.test, finding.generic) for finding in log.findings] == [("Rect.Grow", True)]


@pastes
def test_target_as_a_list(paste):
    job, log = target_page(paste(LIST))
    [target] = log.targets
    assert (job.status, target.shards, target.seconds) == (Status.PASSED, 2, 0.75)
    assert target.cases == (
        Case("Small/Rect.Fits/0", Outcome.PASSED, 0.5, 2, "false"),
        Case("Rect.Empty", Outcome.PASSED, None, 1),
        Case("Rect.Area", Outcome.PASSED, 0.25, 2),
    )


@pytest.mark.parametrize(
    ("words", "status", "outcome", "causes"),
    [
        ("Flaky", Status.PASSED, Outcome.FLAKY, []),
        ("Timed out", Status.FAILED, Outcome.FAILED, [Category.TEST]),
        ("Failed to build", Status.FAILED, Outcome.FAILED, [Category.COMPILE]),
        ("Cancelled", Status.CANCELLED, Outcome.SKIPPED, []),
    ],
)
def test_only_a_passed_target_vouches_for_listed_cases(words, status, outcome, causes):
    job, log = target_page(LIST.replace("Passed", words))
    assert (job.status, log.targets[0].outcome, log.test_runs) == (status, outcome, ())
    assert [finding.category for finding in log.findings] == causes
    assert "does not say which" in log.notices[0]


def test_a_target_page_without_its_status_is_unknown():
    assert target_page(LIST.partition("Build/Test")[0])[0].status is Status.UNKNOWN


def test_one_page_of_several_gets_a_notice():
    _, log = target_page(TABLE.replace("of 3", "of 80"))
    assert log.state is LogState.PARTIAL
    assert "3 of the 80 cases" in log.notices[0]


@pytest.mark.parametrize(
    "text",
    [
        "",
        "Job Run time",
        "Target: x86_64-linux-gnu\nItems per page: 3",
        "//ui:a Target status: Passed\nerror: no",
        "make: Entering directory\nJob Run time\nbuild\n3s\n3s",
        "##[group]Run cat usage.txt\n" + USAGE,
        "2026-01-01T10:00:00.1234567Z cat page\n" + TABLE,
    ],
    ids=range(7),
)
def test_a_log_is_no_page(text):
    assert read_page(text) is None


@needs_shared
def test_no_real_log_is_a_page():
    logs = list(SHARED.rglob("*.log"))
    assert logs
    assert [path.name for path in logs if read_page(path.read_text(errors="replace"))] == []


@needs_shared
def test_the_real_usage_page():
    listed, [notice] = jobs((SHARED / "samples/actions-usage-page-462-jobs.txt").read_text())
    _, seconds, started = zip(*listed, strict=True)
    assert (len(listed), sum(seconds), sum(started)) == (462, 5493, 232)
    assert sum(math.ceil(time / 60) for time in seconds) == 514
    assert "403 of 462" in notice


@needs_shared
def test_the_real_target_pages():
    _, table = target_page((SHARED / "samples/bazel-target-page.txt").read_text())
    assert (table.test_runs[0].counts, table.test_runs[0].total_seconds) == (Counts(41), 2.868)
    [sharded] = target_page((SHARED / "samples/bazel-sharded-target-page.txt").read_text())[1].targets
    assert (len(sharded.cases), sharded.shards, sharded.seconds) == (46, 30, 0.959)
