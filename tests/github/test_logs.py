import random
import threading

import pytest

from bot.github import logs
from bot.model.log import LogState
from tests.fake_github import Fault, runner_log
from tests.fake_github.faults import PASSING_FAULTS, SLOW_FAULTS
from tests.fake_github.world import zipped
from tests.github.plans import read_all


def true_logs(run):
    return {job.id: job.log for job in run.jobs_of(run.attempt) if job.started}


def fetched_by_id(github, run):
    paths = {request.path for request in github.api_requests}
    return sorted(job.name for job in run.jobs if f"/repos/acme/widgets/actions/jobs/{job.id}/logs" in paths)


def test_a_finished_run_takes_one_request_for_all_logs(github, matrix, opened):
    run, calls = matrix(230, failed=40), []
    fetched = read_all(opened(run, progress=lambda *call: calls.append(call)))
    assert (fetched.read, fetched.missing, fetched.notices) == (true_logs(run), {}, ())
    assert len(github.api_requests) == 5
    assert calls == sorted(calls) and calls[-1] == (230, 230)


@pytest.mark.parametrize(("jobs", "status"), [(25, "completed"), (30, "in_progress")])
def test_few_logs_or_an_unfinished_run_take_a_request_each(github, matrix, opened, jobs, status):
    run = matrix(jobs, status=status)
    assert read_all(opened(run)).read == true_logs(run)
    assert len(github.api_requests) == 2 + jobs
    assert not any(
        "authorization" in request.headers for request in github.requests if request.host == "blob"
    )


def test_logs_are_read_side_by_side(matrix, opened):
    live, together = opened(matrix(6)), threading.Barrier(6, timeout=30)
    assert len(read_all(live, lambda job, chunks: together.wait()).read) == 6


@pytest.mark.parametrize("fault", PASSING_FAULTS, ids=str)
def test_a_fault_at_the_log_host_restarts_the_consumer_on_a_new_link(github, matrix, connect, opened, fault):
    run = matrix(1)
    live = opened(run, connect(reply=0.3) if fault in SLOW_FAULTS else connect())
    github.fail(fault, "/blob/")
    assert read_all(live).read == true_logs(run)
    assert len({request.target for request in github.requests if request.host == "blob"}) >= 2


def test_each_missing_log_has_its_reason(github, opened):
    run = github.add_run(status="completed")
    states = {
        run.add_job("skipped", "skipped").id: LogState.NONE,
        run.add_job("running", "in_progress").id: LogState.UNREAD,
        run.add_job("lost", log_status=404).id: LogState.UNAVAILABLE,
        run.add_job("expired", log_status=410).id: LogState.UNAVAILABLE,
    }
    fetched = read_all(opened(run))
    assert (fetched.read, fetched.missing, len(github.api_requests)) == ({}, states, 4)
    assert fetched.notices == (
        "The log of 1 job was not read. GitHub does not have it.",
        "The log of 1 job was not read. GitHub no longer keeps it.",
    )


def test_a_notice_never_holds_a_signed_link(github, matrix, opened):
    github.link_seconds = 0
    (notice,) = read_all(opened(matrix(2))).notices
    assert "2 jobs" in notice and "answered 403" in notice
    assert "sig" not in notice and github.blob_url not in notice


def test_a_log_that_comes_late_is_asked_for_again(github, matrix, opened):
    run = matrix(1, status="in_progress")
    github.faults.append(
        lambda _: setattr(run.jobs[0], "log_status", 200 if len(github.requests) > 4 else 404)
    )
    assert read_all(opened(run)).read == true_logs(run)


def test_a_copy_without_a_log_has_that_of_the_original(github, opened):
    run = github.add_run()
    run.add_job("build")
    run.rerun(run.add_job("test", "failure"), copies_have_logs=False)
    run.add_job("test")
    assert read_all(opened(run)).read == true_logs(run)


def test_after_a_refusal_no_more_logs_are_asked_for(github, matrix, connect, opened):
    github.limit = github.remaining = 5000
    fetched = read_all(opened(matrix(200, status="in_progress"), connect(token=None)))
    assert set(fetched.missing.values()) == {LogState.UNAVAILABLE}
    assert "200 jobs" in fetched.notices[0] and "gh auth token" in fetched.notices[0]
    assert len(github.requests) < 60


@pytest.mark.parametrize(
    ("max_requests", "remaining", "passed", "failed", "reason"),
    [
        (40, 1000, 11, 10, "raise `max_requests`"),
        (15, 1000, 0, 7, "raise `max_requests`"),
        (300, 530, 18, 10, "half of the hourly quota"),
        (300, 400, 0, 10, "half of the hourly quota"),
        (300, 30, 0, 7, "quota is low"),
    ],
)
def test_failed_jobs_come_first_when_requests_are_short(
    github, matrix, connect, opened, max_requests, remaining, passed, failed, reason
):
    run, github.remaining = matrix(60, failed=10, status="in_progress"), remaining
    live = opened(run, connect(max_requests))
    fetched = read_all(live)
    assert list(fetched.read) == [job.id for job in run.jobs[50:][:failed] + run.jobs[:passed]]
    assert set(fetched.missing.values()) == {LogState.UNREAD}
    assert f"{60 - passed - failed} jobs" in fetched.notices[0] and reason in fetched.notices[0]
    for _ in range(6):
        live.api.spend()


@pytest.mark.parametrize("fault", [Fault.CUT, Fault.CUT_SILENTLY, Fault.ERROR, Fault.EXPIRED_LINK], ids=str)
def test_the_archive_gets_one_try(github, matrix, opened, fault):
    run = matrix(26)
    github.fail(fault, "/blob/archives")
    fetched = read_all(opened(run))
    assert (fetched.read, fetched.notices, len(github.api_requests)) == (true_logs(run), (), 2 + 1 + 26)


def test_a_slow_archive_is_given_up(github, matrix, connect, opened):
    run = matrix(26)
    assert read_all(opened(run, connect(archive=0))).read == true_logs(run)
    assert len(fetched_by_id(github, run)) == 26


@pytest.mark.parametrize("limit", ["MAX_INFLATED_BYTES", "MAX_ARCHIVE_BYTES"])
def test_an_archive_past_a_limit_is_not_inflated(github, matrix, opened, monkeypatch, limit):
    monkeypatch.setattr(logs, limit, 1000)
    run = matrix(26)
    fetched = read_all(opened(run))
    assert (fetched.read, len(fetched_by_id(github, run))) == (true_logs(run), 26)
    assert "archive was not used" in fetched.notices[0] and "limit" in fetched.notices[0]


def test_a_damaged_entry_is_fetched_by_id(github, matrix, opened):
    run = matrix(26)
    archive = bytearray(run.archive())
    archive[archive.index(b"_test (gcc 7).txt") + 60] ^= 0xFF
    run.archives[1] = bytes(archive)
    assert read_all(opened(run)).read == true_logs(run)
    assert fetched_by_id(github, run) == ["test (gcc 7)"]


def test_a_partial_rerun_takes_each_log_from_the_attempt_that_ran_it(github, matrix, opened):
    run = matrix(60, failed=30)
    failed = run.jobs[30:]
    run.rerun(*failed)
    for job in failed:
        run.add_job(job.name, output="better now")
    assert read_all(opened(run)).read == true_logs(run)
    assert len(github.api_requests) == 5


LONG = "very long name " * 7
AWKWARD = [
    "caller / callee: x",
    "a/b",
    "ab",
    "twin",
    "twin",
    "solo",
    "solo (1)",
    LONG + "1",
    LONG + "2",
    "é" * 95,
]


@pytest.mark.parametrize("slash", ["", "_"])
@pytest.mark.parametrize(
    ("states_name", "doubtful"),
    [
        (True, ["absent", "twin", "twin"]),
        (False, ["a/b", "ab", "absent", "solo", "solo (1)", "twin", "twin", LONG + "1", LONG + "2"]),
    ],
)
def test_a_doubtful_log_is_fetched_by_id(github, matrix, opened, slash, states_name, doubtful):
    run = matrix(26, slash_in_archive=slash)
    for number, name in enumerate(AWKWARD):
        run.add_job(name, log=runner_log(name, str(number)) if states_name else f"only {number}")
    run.add_job("absent", archived=False)
    assert read_all(opened(run)).read == true_logs(run)
    assert fetched_by_id(github, run) == doubtful


def test_a_log_cannot_claim_to_be_another_jobs(github, matrix, opened):
    run = matrix(26)
    run.add_job("victim", archived=False)
    run.add_job("forger", log=runner_log("victim", "forged"))
    assert read_all(opened(run)).read == true_logs(run)


def test_an_archive_of_only_step_files_is_not_used(matrix, opened):
    run = matrix(26)
    run.archives[1] = zipped({f"{job.name}/1_Set up job.txt": job.log[:99] for job in run.jobs})
    assert read_all(opened(run)).read == true_logs(run)


@pytest.mark.parametrize("seed", range(5))
def test_no_log_goes_to_the_wrong_job_whatever_the_names(github, opened, seed):
    luck, parts = random.Random(seed), ["a", "b", "/", " / ", ":", "_", " (1)", " (2)", "x" * 44]
    run = github.add_run(slash_in_archive=luck.choice(["", "_"]))
    for number in range(50):
        name = "j" + "".join(luck.choices(parts, k=luck.randint(0, 4)))
        log = runner_log(name, str(number)) if luck.random() < 0.5 else str(number)
        run.add_job(name, log=log, archived=luck.random() < 0.8)
    assert read_all(opened(run)).read == true_logs(run)
    assert len(fetched_by_id(github, run)) < 50


@pytest.mark.parametrize("seed", range(8))
def test_under_random_faults_a_log_is_right_or_said_to_be_missing(github, matrix, connect, opened, seed):
    run = matrix(30, failed=5, status="in_progress" if seed % 2 else None)
    github.fail_randomly(0.2, seed)
    live = opened(run, connect(reply=0.2))
    fetched = read_all(live)
    assert fetched.read.items() <= true_logs(run).items()
    assert fetched.read.keys() | fetched.missing.keys() == true_logs(run).keys()
    assert bool(fetched.missing) == bool(fetched.notices)
    assert live.api.budget.used >= len(github.api_requests)
