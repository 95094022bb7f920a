import json
import shutil
from collections import Counter

import pytest
from msgspec.structs import replace

from bot.errors import UserError
from bot.github.convert import to_run
from bot.github.payloads import PullPayload, RunPayload, decode
from bot.model.log import LogState
from bot.model.run import Status
from bot.sources import saved
from bot.sources.saved import SavedRun
from tests.fake_github import Fault
from tests.github.plans import plan_for, save_run
from tests.support import SHARED, needs_shared

PAYLOADS = SHARED / "public/api"
NOON = "2026-01-02T12:00:00Z"


def whole(job, chunks):
    return b"".join(chunks)


def one_job(folder, **fields):
    job = {"id": 1, "name": "a", "status": "completed", "conclusion": "success", "runner_name": "r"} | fields
    (folder / "jobs.json").write_text(json.dumps({"total_count": 1, "jobs": [job]}))
    return SavedRun(folder).run.jobs[0]


def test_a_saved_run_equals_the_live_one(github, opened, tmp_path):
    run = github.add_run(github.add_pull(7))
    run.add_job("slow", "cancelled", annotations=["The job has exceeded the maximum execution time of 1h"])
    run.add_job("skipped", "skipped")
    run.add_job("lost", log_status=404)
    run.rerun(run.add_job("flaky", "failure"))
    run.add_job("flaky")
    run.add_job("lagging", listed=False)
    live = opened(run)
    notices = save_run(live, tmp_path / "new" / "run")
    copy, jobs = SavedRun(tmp_path / "new" / "run"), (*live.run.jobs, *live.run.earlier_jobs)
    assert copy.run == replace(live.run, workflow_files={"ci.yml": "jobs: {}"})
    assert copy.run.jobs[0].timed_out and len(notices) == 2
    ours, theirs = copy.read_logs(jobs, whole), plan_for(live.api).read_logs(live, jobs, whole)
    assert (ours.read, ours.missing) == (theirs.read, theirs.missing)
    assert (len(ours.read), ours.notices) == (3, ("The saved run lacks the log of 1 job.",))


def test_secrets_are_not_saved(github, connect, opened, tmp_path):
    github.token, shaped, run = "shapeless-secret", "ghp_" + "A1" * 18, github.add_run()
    job = run.add_job('x?sig=abc"', log=f"{github.token}\r\n\xff {shaped}\nend".encode("latin-1"))
    save_run(opened(run, connect(token=github.token)), tmp_path)
    assert (tmp_path / f"logs/{job.id}.log").read_bytes() == b"***\r\n\xff ***\nend"
    assert json.loads((tmp_path / "jobs.json").read_text())["jobs"][0]["name"] == 'x?sig=***"'


def test_half_a_log_is_not_saved(github, matrix, opened, tmp_path):
    github.fail(Fault.CUT, "/blob/", times=None)
    (notice,) = save_run(opened(matrix(1)), tmp_path)
    assert "not read" in notice and not list(tmp_path.glob("logs/*"))


def test_only_the_same_run_is_overwritten(matrix, opened, tmp_path):
    live, other = opened(matrix(1)), opened(matrix(1))
    save_run(live, tmp_path / "run")
    save_run(live, tmp_path / "run")
    for folder in (tmp_path, tmp_path / "run"):
        with pytest.raises(UserError, match="new or empty folder"):
            save_run(other, folder)
    with pytest.raises(UserError, match="Cannot write"):
        save_run(live, tmp_path / "run" / "run.json")
    assert SavedRun(tmp_path / "run").run == replace(live.run, workflow_files={"ci.yml": "jobs: {}"})


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "has no jobs.json"),
        ({"jobs.json": ""}, r"jobs.json` is not as GitHub writes it"),
        ({"jobs.json": "[" * 100_000}, "not as GitHub writes it"),
        ({"jobs.json": '{"message": "Not Found"}'}, "missing required field `jobs`"),
        ({"jobs.json": '{"jobs": [{"id": "1", "name": "a"}]}'}, r"Expected `int`.*\$.id"),
        ({"jobs.json": '{"jobs": [{"id": 1, "name": "a", "started_at": "noon"}]}'}, "started_at"),
        ({"jobs.json": '{"jobs": [{}, {}, {}]}'}, "more than the limit"),
        ({"jobs.json": '{"jobs": []}', "run.json": "[]"}, "run.json` is not as"),
    ],
)
def test_malformed_input_is_named(tmp_path, monkeypatch, files, message):
    monkeypatch.setattr(saved, "MAX_JOBS", 2)
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    with pytest.raises(UserError, match=message):
        SavedRun(tmp_path)


def test_jobs_alone_in_pages_are_enough(tmp_path):
    url = "https://github.com/acme/widgets/actions/runs/5"
    pages = [
        {"total_count": 2, "jobs": [{"id": n, "name": "a", "run_id": 5, "html_url": f"{url}/job/{n}"}]}
        for n in (1, 2)
    ]
    (tmp_path / "jobs.json").write_text(json.dumps(pages))
    source = SavedRun(tmp_path)
    assert (source.run.url, source.run.repository, source.run.unlisted_jobs) == (url, "acme/widgets", 0)
    assert source.read_logs(source.run.jobs, whole).missing == dict.fromkeys((1, 2), LogState.NONE)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({"conclusion": "timed_out"}, {"status": Status.FAILED, "timed_out": True}),
        ({"conclusion": "neutral"}, {"status": Status.UNKNOWN}),
        ({"conclusion": "invented later"}, {"status": Status.UNKNOWN}),
        ({"conclusion": None, "status": "waiting"}, {"status": Status.RUNNING, "started": False}),
        ({"started_at": NOON, "completed_at": "2026-01-02T11:59:59Z"}, {"seconds": 0}),
        ({"started_at": NOON, "completed_at": "2026-01-02T04:00:01.500-08:00"}, {"seconds": 1.5}),
        ({"started_at": NOON, "created_at": "2026-01-02T12:00:01Z"}, {"queued_seconds": 0, "seconds": None}),
        (
            {"conclusion": "cancelled", "runner_name": "", "started_at": NOON, "completed_at": NOON},
            {"started": False, "seconds": None, "started_at": None},
        ),
        ({"html_url": "javascript:alert(1)"}, {"url": None}),
    ],
)
def test_odd_jobs_convert_rightly(tmp_path, fields, expected):
    job = one_job(tmp_path, **fields)
    assert {name: getattr(job, name) for name in expected} == expected


@needs_shared
@pytest.mark.parametrize(
    ("name", "statuses", "unlisted"),
    [
        ("hub4j-2021", {"passed": 2}, 0),
        ("pytorch-old", {"passed": 4, "skipped": 2}, 60),
        ("ttmetal-10996802864", {"passed": 98, "failed": 1}, 0),
        ("ttmetal-11110261767", {"passed": 102, "failed": 2, "skipped": 2}, 0),
        ("ttmetal-13315815702", {"passed": 3, "failed": 2}, 194),
        ("ttmetal-13443325356", {"failed": 2}, 198),
        ("ttmetal-13858791332", {"passed": 11, "failed": 2, "skipped": 1}, 0),
        ("ttmlir-12083382635", {"passed": 10, "failed": 2, "cancelled": 1}, 0),
        ("tttorch-12084081698", {"passed": 3, "failed": 1}, 0),
    ],
)
def test_real_runs_count_the_jobs_that_they_list(tmp_path, name, statuses, unlisted):
    for file in PAYLOADS.glob(f"{name}.*.json"):
        shutil.copy(file, tmp_path / file.name.removeprefix(f"{name}."))
    run = SavedRun(tmp_path).run
    assert Counter(job.status for job in run.jobs) == statuses
    assert (run.unlisted_jobs, bool(run.notices), run.earlier_jobs) == (unlisted, bool(unlisted), ())
    assert all((job.seconds is None) == (job.status is Status.SKIPPED) for job in run.jobs)
    assert {job.attempt for job in run.jobs} == {run.attempt}


@needs_shared
def test_real_events_and_runs_decode():
    events = {file.name: json.loads(file.read_text()) for file in PAYLOADS.glob("*.event.json")}
    pulls = [event["pull_request"] for event in events.values() if "pull_request" in event]
    assert [decode(json.dumps(pull).encode(), PullPayload).head.sha for pull in pulls] == [
        pull["head"]["sha"] for pull in pulls
    ]
    runs = {
        name.removeprefix("workflow_run-").partition(".")[0]: event["workflow_run"]
        for name, event in events.items()
        if "workflow_run" in event
    } | {"approved": json.loads((PAYLOADS / "fork-attempt-2.run.json").read_text())}
    runs = {name: to_run(decode(json.dumps(run).encode(), RunPayload), [], 1) for name, run in runs.items()}
    assert [name for name, run in runs.items() if run.blocked] == ["action-required"]
    assert (runs["fork"].attempt, runs["approved"].attempt, runs["push-failure"].status) == (1, 2, "failed")
    assert runs["fork"].head_repository != runs["fork"].repository
