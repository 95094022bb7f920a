import pytest

from bot.errors import UserError
from bot.github import jobs as job_lists
from bot.github.errors import Denied
from bot.github.jobs import OwnJob
from bot.github.runs import open_run
from bot.model.run import Status
from tests.fake_github import Fault, shapes


def statuses(jobs):
    return sorted((job.name, str(job.status), job.attempt) for job in jobs)


def test_every_page_is_listed_in_order(github, matrix, opened):
    run = matrix(462)
    live = opened(run)
    assert [job.id for job in live.run.jobs] == [job.id for job in run.jobs]
    assert (live.run.notices, len(github.requests)) == ((), 6)


@pytest.mark.parametrize(
    "pattern", ["per_page=(100|50)", "per_page=100&page=2", r"per_page=(100|50)&page=[2-9]"]
)
def test_pages_shrink_until_github_can_make_them(github, matrix, opened, pattern):
    run = matrix(260)
    github.fail(Fault.ERROR, pattern, times=None)
    live = opened(run)
    assert sorted(job.id for job in live.run.jobs) == [job.id for job in run.jobs]
    assert live.run.unlisted_jobs == 0


def test_a_page_that_cannot_be_had_is_counted_and_explained(github, matrix, opened):
    github.fail(Fault.GONE, "page=2$", times=None)
    run = opened(matrix(230)).run
    assert (len(run.jobs), run.unlisted_jobs) == (130, 100)
    assert "lacks 100 jobs" in run.notices[0]
    assert "answered 410" in run.notices[1]


def test_pages_that_shift_give_no_job_twice(github, matrix, opened):
    run = matrix(150)
    github.faults.append(
        lambda request: run.jobs.insert(0, run.jobs.pop()) if "page=2" in str(request) else None
    )
    listed = opened(run).run
    assert (len(listed.jobs), len({job.id for job in listed.jobs}), listed.unlisted_jobs) == (149, 149, 1)


def test_jobs_past_the_limit_are_not_fetched(api, matrix):
    run = matrix(250)
    listing = job_lists.list_attempt(api, f"/repos/acme/widgets/actions/runs/{run.id}", 1, True, limit=100)
    assert (len(listing.jobs), listing.unlisted, api.budget.used) == (100, 150, 1)
    assert "At most 20,000 jobs" in listing.notices[0]


def test_a_check_run_among_the_jobs_is_no_job(github, matrix, opened):
    run = matrix(2)
    check = shapes.check_run(github, "CI verdict", run.head_sha)
    github.check_runs.append(check | {"status": "completed", "conclusion": "failure"})
    live = opened(run)
    assert (len(live.listing.jobs), len(live.run.jobs), live.run.unlisted_jobs) == (3, 2, 0)


def test_unknown_runs_and_repositories_are_named(api):
    with pytest.raises(Denied, match=r"run could not be opened.*runs/5`. Check that it exists"):
        open_run(api, "acme/widgets", 5)
    with pytest.raises(UserError, match="owner/name"):
        open_run(api, "widgets", 5)


@pytest.mark.parametrize("list_copies", [True, False])
def test_a_partial_rerun_counts_each_job_once(github, opened, list_copies):
    run = github.add_run()
    run.add_job("build")
    run.add_job("broken", "failure")
    flaky = run.add_job("flaky", "failure")
    run.rerun(flaky, list_copies=list_copies)
    again = run.add_job("flaky", "failure")
    run.rerun(again, list_copies=list_copies)
    run.add_job("flaky")
    run.conclusion = "failure"
    listed = opened(run).run
    assert statuses(listed.jobs) == [("broken", "failed", 1), ("build", "passed", 1), ("flaky", "passed", 3)]
    assert statuses(listed.earlier_jobs) == [("flaky", "failed", 1), ("flaky", "failed", 2)]
    assert {(job.seconds, job.queued_seconds) for job in listed.jobs} == {(60, 5)}


def test_a_copy_without_steps_has_those_of_the_original(github, opened):
    run = github.add_run()
    run.add_job("build")
    run.rerun(run.add_job("test", "failure"))
    run.jobs[-1].steps = []
    run.add_job("test")
    assert [len(job.steps) for job in opened(run).run.jobs] == [3, 3]


@pytest.mark.parametrize("state", ["success", "failure", "skipped"])
def test_a_whole_rerun_drops_a_job_that_it_no_longer_has(github, opened, state):
    run = github.add_run()
    for name, ending in [("plan", "success"), ("test", "failure"), ("gone", state)]:
        run.add_job(name, ending)
    run.rerun()
    run.add_job("plan")
    run.add_job("test")
    assert statuses(opened(run).run.jobs) == [("plan", "passed", 2), ("test", "passed", 2)]


def test_a_skipped_placeholder_gives_way_to_its_matrix(github, opened):
    run = github.add_run()
    run.add_job("lint")
    run.add_job("docs", "skipped")
    run.add_job("test (${{ matrix.std }})", "skipped")
    run.rerun(run.add_job("build", "failure"), list_copies=False)
    run.add_job("build")
    run.add_job("test (17)")
    assert sorted(job.name for job in opened(run).run.jobs) == ["build", "docs", "lint", "test (17)"]


def test_rerunning_a_passed_job_does_not_hide_a_failure(github, opened):
    run = github.add_run(conclusion="failure")
    run.add_job("broken", "failure")
    run.rerun(run.add_job("lint"), list_copies=False)
    run.add_job("lint")
    assert statuses(opened(run).run.jobs) == [("broken", "failed", 1), ("lint", "passed", 2)]


def test_jobs_of_one_name_are_kept_apart_across_attempts(github, opened):
    run = github.add_run()
    run.add_job("test")
    run.add_job("test")
    run.rerun(run.add_job("test", "failure"))
    run.add_job("test")
    listed = opened(run).run
    assert statuses(listed.jobs) == [("test", "passed", 1), ("test", "passed", 1), ("test", "passed", 2)]
    assert statuses(listed.earlier_jobs) == [("test", "failed", 1)]


@pytest.mark.parametrize(("list_copies", "unlisted"), [(True, 0), (False, 1)])
def test_an_unread_earlier_attempt_leaves_doubt_only_without_copies(github, opened, list_copies, unlisted):
    run = github.add_run()
    run.add_job("build")
    run.rerun(run.add_job("test", "failure"), list_copies=list_copies)
    run.add_job("test")
    github.fail(Fault.ERROR, "attempts/1/jobs", times=None)
    listed = opened(run).run
    assert listed.unlisted_jobs == unlisted
    assert "attempt 1 were not listed" in listed.notices[-1]


def test_an_older_attempt_can_be_opened(github, opened):
    run = github.add_run()
    run.rerun(run.add_job("test", "failure"))
    run.add_job("test")
    live = opened(run, attempt=1)
    assert (statuses(live.run.jobs), live.run.attempt) == ([("test", "failed", 1)], 1)


def test_only_the_first_and_the_last_few_attempts_are_listed(github, matrix, opened):
    run = matrix(1)
    for _ in range(8):
        run.rerun()
        run.add_job("test (gcc 0)")
    listed = opened(run).run
    assert (len(listed.earlier_jobs), listed.notices) == (
        6,
        ("Not all attempts before attempt 4 were read.",),
    )


@pytest.mark.parametrize("by_id", [True, False])
def test_our_job_is_left_out_in_every_attempt(github, opened, by_id):
    run = github.add_run()
    run.rerun(run.add_job("test", "failure"), run.add_job("verdict", "failure"))
    run.add_job("test", runner_name="shared")
    ours = run.add_job("verdict", "in_progress", runner_name="shared")
    live = opened(run, own=OwnJob(ours.id, None) if by_id else OwnJob(None, "shared"), wait_seconds=30)
    assert [job.name for job in (*live.run.jobs, *live.run.earlier_jobs)] == ["test", "test"]
    assert (live.own_job.id, live.own_job.status, len(github.requests)) == (ours.id, Status.RUNNING, 3)


def test_two_jobs_on_runners_of_our_name_are_both_kept(github, opened):
    run = github.add_run()
    for name in ("a", "b"):
        run.add_job(name, "in_progress", runner_name="shared")
    live = opened(run, own=OwnJob(None, "shared"))
    assert (live.own_job, len(live.run.jobs)) == (None, 2)


@pytest.mark.parametrize(("jobs", "requests"), [(3, 6), (250, 11)])
def test_an_unfinished_job_is_waited_for(github, matrix, opened, jobs, requests):
    run = matrix(jobs, status="in_progress")
    gate = run.add_job("gate", "in_progress")
    finish_at = requests - jobs // 100 - (jobs > 100)

    def finish(request):
        gate.state = "success" if len(github.requests) >= finish_at else gate.state

    github.faults.append(finish)
    assert {job.status for job in opened(run, wait_seconds=30).run.jobs} == {Status.PASSED}
    assert len(github.requests) == requests + 1  # The run is read again at the end.


def test_a_lagging_list_is_waited_for(github, matrix, opened):
    run = matrix(3, status="in_progress")
    github.faults.append(lambda request: setattr(run.jobs[0], "listed", len(github.requests) > 3))
    assert len(opened(run, wait_seconds=30).run.jobs) == 3


def test_waiting_ends_before_it_costs_much_of_the_budget(github, connect, opened):
    run = github.add_run()
    run.add_job("slow", "queued")
    (job,) = opened(run, connect(max_requests=40), wait_seconds=30).run.jobs
    assert (job.status, job.started, job.seconds) == (Status.RUNNING, False, None)
    assert len(github.requests) == 10


def test_timeouts_are_sought_among_the_twenty_longest_cancelled_jobs(github, opened):
    run, remark = github.add_run(), "The job has exceeded the maximum execution time of 6h0m0s"
    for number in range(30):
        run.add_job(f"job {number}", "cancelled", seconds=number, annotations=[remark] if number % 2 else [])
    run.add_job("never started", "cancelled", started=False, seconds=9000)
    listed = opened(run).run
    timed_out = [(job.name, job.status) for job in listed.jobs if job.timed_out]
    assert timed_out == [(f"job {number}", Status.FAILED) for number in range(11, 30, 2)]
    assert listed.notices == ("10 cancelled jobs of 30 went unchecked for a timeout.",)
    assert len(github.requests) == 22


def test_only_a_failure_without_a_failed_step_needs_annotations(github, opened):
    run, remark = github.add_run(), "The runner lost communication with the server."
    run.add_job("died", "failure", steps=[("Build", "cancelled")], annotations=[remark])
    run.add_job("failed", "failure", annotations=["Process completed with exit code 1."])
    assert [job.annotations for job in opened(run).run.jobs] == [(remark,), ()]


def test_annotations_that_are_denied_cost_only_a_notice(github, opened):
    run = github.add_run()
    run.add_job("job", "cancelled")
    del github.permissions["checks"]
    listed = opened(run).run
    assert listed.jobs[0].status is Status.CANCELLED
    assert "`checks: read`" in listed.notices[-1]


@pytest.mark.parametrize(
    ("conclusion", "blocked"),
    [("startup_failure", True), ("action_required", True), ("failure", True), ("skipped", False)],
)
def test_a_run_that_could_not_start_is_blocked(github, opened, conclusion, blocked):
    assert opened(github.add_run(conclusion=conclusion)).run.blocked is blocked


def test_names_arrive_clean(github, opened):
    run = github.add_run(workflow="C\x1b[31mI", path="ci.yml")
    run.add_job(f"a\nb {github.token} \ud83d...", log="", steps=[("x\ry", "success")])
    listed = opened(run).run
    assert (listed.workflow, listed.jobs[0].name, listed.jobs[0].steps[0].name) == (
        "CI",
        "a b *** ?...",
        "x y",
    )
