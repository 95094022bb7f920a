from datetime import UTC, datetime, timedelta

import pytest
from msgspec.structs import replace

from bot.analysis.report import build_report
from bot.model.diagnosis import Failure, Gaps, Novelty, SkippedSuite, Title
from bot.model.log import Category, Finding, LogState, Outcome
from bot.model.report import Verdict
from bot.model.run import Status
from bot.model.timing import Timing
from bot.render import wording
from bot.render.comment import render_comment
from bot.render.excerpt import excerpt
from tests.render.reports import ERROR, RUN, failing_report, green_report, make_report
from tests.support import make_job, make_run, make_test_run


def first_five_lines(report):
    return "\n".join(render_comment(report).splitlines()[:5])


def job_with_skips():
    outcomes = {"a": Outcome.PASSED} | dict.fromkeys("bcd", Outcome.SKIPPED)
    return make_job("test", test_runs=[make_test_run(outcomes)])


def test_the_first_five_lines_give_the_verdict_commit_time_place_novelty_and_condition():
    top = first_five_lines(failing_report())
    for fact in ("5 of 30 jobs failed", "abc1234", "26 min", "util_type.h:212", "New", "gcc ≤ 9 with C++11"):
        assert fact in top


def test_skipped_tests_in_idle_suites_are_a_share_only_of_one_jobs_total():
    gaps = Gaps((SkippedSuite("Fft", 2),))
    one = first_five_lines(make_report([job_with_skips()], gaps=gaps))
    two = first_five_lines(make_report([job_with_skips(), job_with_skips()], gaps=gaps))
    assert "3 skipped, 2 of them in suites that ran nothing" in one
    assert "6 skipped · 1 suite (2 tests) ran nothing" in two


def test_unread_logs_are_never_zero_tests():
    unread = make_job("test", state=LogState.UNREAD)
    assert "**Tests** unknown: read 0 of 1 log" in first_five_lines(make_report([unread]))
    assert "3 skipped (read 1 of 2 logs)" in first_five_lines(make_report([unread, job_with_skips()]))


def test_a_failed_run_does_not_let_cancelled_jobs_pass_for_green():
    jobs = [make_job("job", status=status) for status in (Status.FAILED, Status.CANCELLED, Status.PASSED)]
    assert render_comment(make_report(jobs)).startswith("### ❌ 1 of 3 jobs failed · 1 cancelled")


def test_a_time_that_is_no_number_is_unknown():
    formats = (wording.duration, wording.rough_duration, wording.exact_duration)
    assert {write(float(seconds)) for write in formats for seconds in ("inf", "nan")} == {"unknown"}


def test_a_failure_with_no_log_says_so_and_quotes_nothing():
    job = make_job("build", status=Status.FAILED, state=LogState.UNAVAILABLE)
    comment = render_comment(
        make_report([job], [Failure(Title("Unrecognised"), job.findings[0], (job.job.id,))])
    )
    assert "Its log is not available." in comment
    assert "```" not in comment


def test_failed_tests_that_the_title_lacks_are_named():
    job = make_job("test", findings=[ERROR])
    failure = Failure(Title("5 tests fail"), ERROR, (job.job.id,), tests=tuple(f"T.{n}" for n in range(5)))
    assert "Tests: `T.0`, `T.1`, `T.2` and 2 more." in render_comment(make_report([job], [failure]))


def test_a_green_comment_is_short():
    assert len(render_comment(green_report(), RUN).splitlines()) <= 13


def test_gaps_that_the_base_has_too_take_one_quiet_line():
    job = job_with_skips()
    ids = (job.job.id,)
    gaps = Gaps((SkippedSuite("Fft", 2, on_base=True),), empty_jobs=ids, jobs_also_on_base=frozenset(ids))
    comment = render_comment(make_report([job], gaps=gaps))
    assert comment.endswith("\nAs on the base, 1 suite ran no test, 1 job passed with no tests.")
    assert "⚠️" not in comment


def test_causes_beyond_the_room_are_counted():
    jobs = [make_job(f"job {n}", findings=[ERROR]) for n in range(100)]
    comment = render_comment(make_report(jobs, [Failure(Title("Broken"), ERROR, (j.job.id,)) for j in jobs]))
    quoted, named = comment.count("```") // 2, comment.count("- Broken")
    assert f"#### {100 - quoted} more causes" in comment
    assert f"- {100 - quoted - named} causes in {100 - quoted - named} jobs" in comment


def test_a_command_is_whole_or_absent():
    job = make_job("build", findings=[ERROR])
    failure = Failure(Title("Broken"), ERROR, (job.job.id,), reproduce="ninja " + "x" * 500)
    assert "ninja" not in render_comment(make_report([job], [failure]))


@pytest.mark.parametrize("lines", [1, 3, 8])
def test_an_excerpt_of_any_length_holds_the_error(lines):
    far_down = replace(ERROR, excerpt="from here\n" * 30 + ERROR.excerpt + "\nnote\n" * 30)
    far_right = replace(ERROR, excerpt="deep/" * 100 + "a.h:1: error: " + ERROR.message)
    for finding in (far_down, far_right, replace(ERROR, excerpt=""), replace(ERROR, excerpt="other")):
        shown = excerpt(finding, lines)
        assert ERROR.message in shown
        assert len(shown.splitlines()) <= lines


def test_an_unrecognised_failure_shows_the_end_of_its_step():
    finding = Finding(Category.OTHER, "exit code 1", excerpt="one\ntwo\nthree", generic=True)
    assert excerpt(finding, 2) == "two\nthree"


@pytest.mark.parametrize(
    ("statuses", "verdict", "expected"),
    [
        ("passed passed passed", Verdict.PASSED, "All 3 jobs passed"),
        ("passed skipped failed", Verdict.PASSED, "1 job passed, 1 allowed to fail, 1 skipped"),
        ("passed failed", Verdict.FAILED, "1 of 2 jobs failed"),
        ("passed cancelled", Verdict.CANCELLED, "Cancelled: of 2 jobs, 1 passed, 1 cancelled"),
        ("passed running", Verdict.RUNNING, "Still running: of 2 jobs, 1 passed, 1 unfinished"),
        ("unknown unknown", Verdict.UNKNOWN, "Outcome unknown for 2 jobs"),
        ("", Verdict.UNKNOWN, "No job ran"),
    ],
)
def test_the_headline_claims_no_more_than_is_known(statuses, verdict, expected):
    jobs = [make_job("job", status=Status(status)) for status in statuses.split()]
    assert wording.headline(make_report(jobs, verdict=verdict)) == expected


@pytest.mark.parametrize(
    ("seconds", "expected"),
    [(None, "unknown"), (0.369, "0.369 s"), (59.6, "1 min"), (2481.51, "41 min 22 s"), (3599.7, "1 h")],
)
def test_durations_round_without_showing_sixty(seconds, expected):
    assert wording.duration(seconds) == expected


@pytest.mark.parametrize(
    ("printed", "shown"),
    [
        ("/home/runner/work/x/x/src/a.h:1", "src/a.h:1"),
        ("In file included from /__w/x/x/lib/b.cpp:3", "In file included from lib/b.cpp:3"),
        ("D:\\a\\x\\x\\src\\a.h(1)", "src\\a.h(1)"),
        ("/mnt/My Code/src/a.h:1", "src/a.h:1"),
        ("/usr/bin/c++ -c /ci/src/a.h", "/usr/bin/c++ -c src/a.h"),
        ("/usr/include/c++/12/vector:9", "/usr/include/c++/12/vector:9"),
    ],
)
def test_an_excerpt_leaves_out_the_checkouts_folder(printed, shown):
    assert (
        excerpt(Finding(Category.COMPILE, "bad", "src/a.h", excerpt=f"{printed}: bad"), 3) == f"{shown}: bad"
    )


def test_a_message_of_several_lines_is_shown_once():
    lines = "a.cpp:1: Failure\nValue of: ok\n  Actual: false"
    finding = Finding(Category.TEST, "Value of: ok Actual: false", excerpt=lines)
    assert [excerpt(finding, most) for most in (8, 1)] == [lines, finding.message]


def test_the_headline_calls_an_infrastructure_failure_that():
    job = make_job("build", findings=[ERROR])
    ours = Failure(Title("Broken"), ERROR, (job.job.id,), Novelty.NEW)
    lost = Failure(Title("Lost"), Finding(Category.INFRA, "No space left on device"), (job.job.id,))
    assert wording.headline(make_report([job], [ours, lost])).endswith("2 causes: 1 new, 1 infrastructure")


def test_jobs_that_fail_fast_cancelled_are_counted_once_and_a_gate_is_named():
    jobs = [make_job("gcc", findings=[ERROR]), make_job("all green", status=Status.FAILED)]
    jobs += [make_job(f"clang {n}", status=Status.CANCELLED, started=n > 2) for n in range(9)]
    comment = render_comment(build_report([make_run(jobs)]))
    assert "all green failed only because other jobs did." in comment
    assert comment.endswith("⚠️ 9 jobs untested: cancelled when another job failed")
    assert "clang" not in comment


def test_a_cut_job_list_does_not_pass_for_the_whole_run():
    report = make_report([make_job("a", status=Status.FAILED)], run={"unlisted_jobs": 198})
    assert wording.headline(report) == "1 of 1 listed job failed"


@pytest.mark.parametrize(
    ("waited", "ran", "told"),
    [(0, 60, "1 h, mostly in last"), (50, 10, "1 h, mostly waiting for a runner"), (0, 25, "25 min")],
)
def test_the_time_names_what_held_the_run_up(waited, ran, told):
    def job(name, waited, ran):
        start = datetime(2026, 5, 4, tzinfo=UTC) + timedelta(minutes=waited)
        return make_job(name, started_at=start, queued_seconds=60 * waited, seconds=60 * ran)

    report = build_report([make_run([job("other", 0, 20), job("last", waited, ran)])])
    assert f"**Time** {told} · " in render_comment(report)


@pytest.mark.parametrize(("base", "told"), [(1500, "30 min"), (900, "30 min (+15 min against the base)")])
def test_a_change_in_time_is_told_only_beyond_the_usual_noise(base, told):
    report = make_report([make_job("a")], timing=Timing(wall_seconds=1800, base_wall_seconds=base))
    assert f"**Time** {told}" in render_comment(report).splitlines()
