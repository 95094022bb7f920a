import pytest
from msgspec import structs

from bot.errors import UserError
from bot.github.base import find_base_runs
from bot.github.errors import Denied
from bot.github.payloads import RepositoryPayload
from bot.github.pulls import find_pull, get_pull
from bot.github.urls import Link, parse_url
from bot.model.run import PullRequest
from tests.github.plans import plan_for


@pytest.fixture
def pull_of(github, api, opened):
    return lambda run: find_pull(api, github.repository, opened(run).payload)


@pytest.fixture
def base_of(api, opened, pull_of):
    return lambda run: next((r.id for r in find_base_runs(api, opened(run).run, pull_of(run)).runs), None)


@pytest.mark.parametrize("fork", [False, True])
@pytest.mark.parametrize("event", ["pull_request", "pull_request_target"])
def test_a_run_finds_its_pull_request_even_when_stale(github, pull_of, fork, event):
    github.add_pull(6, head_branch="fix", head_repository="another/widgets")
    pull = github.add_pull(7, head_branch="fix", fork=fork)
    run = github.add_run(pull, event=event)
    assert pull_of(run) == PullRequest(7, run.head_sha, "main", pull.base_sha)
    github.push_to(pull)
    assert pull_of(run).head_sha == pull.head_sha != run.head_sha


def test_another_fork_of_the_same_owner_is_not_taken(github, pull_of):
    github.add_pull(6, head_branch="fix", head_repository="forker/other")
    run = github.add_run(github.add_pull(7, head_branch="fix", fork=True, state="closed"))
    assert pull_of(run) is None


def test_the_commit_identifies_the_pull_request_of_a_deleted_fork(github, pull_of):
    run = github.add_run(github.add_pull(7, head_branch="fix", fork=True), head_repository=None)
    github.add_pull(8, head_branch="fix", fork=True)
    assert pull_of(run).number == 7


def test_a_pull_request_into_another_repository_is_not_ours(github, api, opened):
    live = opened(github.add_run(github.add_pull(7), event="workflow_dispatch"))
    assert find_pull(api, github.repository, live.payload).number == 7
    elsewhere = structs.replace(live.payload, repository=RepositoryPayload(id=1))
    assert find_pull(api, github.repository, elsewhere) is None


@pytest.mark.parametrize(
    ("branch", "fork"), [(None, False), ("copy", False), ("pull-request/7", True), ("ciflow/trunk/7", True)]
)
def test_a_push_finds_the_pull_request_of_its_commit(github, pull_of, branch, fork):
    assert pull_of(github.add_run(github.add_pull(7, fork=fork), event="push", branch=branch)).number == 7


@pytest.mark.parametrize("fields", [{"state": "closed", "merged": True}, {}])
def test_a_push_to_the_base_branch_has_no_pull_request(github, pull_of, fields):
    assert pull_of(github.add_run(github.add_pull(7, **fields), event="push", branch="main")) is None


@pytest.mark.parametrize(
    ("branch", "number"), [("release/7", None), ("release/99", None), ("pull-request/7", 7)]
)
def test_a_number_in_a_branch_name_is_not_enough(github, pull_of, branch, number):
    github.add_pull(7)
    assert getattr(pull_of(github.add_run(branch=branch)), "number", None) == number


def test_a_merge_queue_run_is_never_stale(github, pull_of):
    pull = github.add_pull(7, base_branch="release/1.2")
    run = github.add_run(pull, event="merge_group")
    assert pull_of(run) == PullRequest(7, run.head_sha, "release/1.2", pull.base_sha)


@pytest.mark.parametrize(
    ("files", "max_requests", "known"),
    [(0, 300, True), (250, 300, True), (3001, 300, False), (900, 30, False)],
)
def test_changed_files_are_whole_or_unknown(github, connect, files, max_requests, known):
    names, api = [f"src/{number}.cpp" for number in range(files)], connect(max_requests)
    github.add_pull(7, files=names)
    pull = plan_for(api).with_changed_files(github.repository, get_pull(api, github.repository, 7))
    assert pull.changed_files == (frozenset(names) if known else None)


def test_the_base_is_the_run_of_the_tested_commit(github, api, base_of):
    github.add_run()
    wanted = github.add_run()
    github.add_run(head_sha=wanted.head_sha, workflow="Docs")
    github.add_run(head_sha=wanted.head_sha, event="schedule")
    github.add_run(head_sha=wanted.head_sha, head_repository="forker/widgets")
    pull = github.add_pull(7)
    run = github.add_run(pull)
    github.add_run()
    assert base_of(run) == wanted.id
    assert api.budget.used == 1


@pytest.mark.parametrize("has_unfinished_run", [False, True])
def test_the_base_is_never_a_later_commit(github, api, base_of, has_unfinished_run):
    wanted = github.add_run()
    github.add_run(status="in_progress") if has_unfinished_run else github.add_commit()
    pull = github.add_pull(7)
    for _ in range(20):
        github.add_run()
    run = github.add_run(pull, onto=pull.base_sha)
    github.add_run()
    assert base_of(run) == wanted.id
    assert api.budget.used == (3 if has_unfinished_run else 5)


def test_without_the_history_only_the_order_of_runs_can_tell(github, base_of):
    wanted, unfinished = github.add_run(), github.add_run(status="in_progress")
    pull = github.add_pull(7)
    github.add_run()
    run = github.add_run(pull, event="merge_group")
    del github.permissions["contents"]
    assert base_of(run) == wanted.id
    del github.runs[unfinished.id]
    with pytest.raises(Denied, match="contents: read"):
        base_of(run)


def test_there_may_be_no_base(github, base_of):
    pull = github.add_pull(7)
    assert base_of(github.add_run()) is None
    assert base_of(github.add_run(pull, onto=pull.base_sha)) is None


def test_the_base_of_a_push_is_the_finished_run_before_it(github, base_of):
    wanted = github.add_run()
    github.add_run(branch="other")
    github.add_run(status="in_progress")
    run = github.add_run()
    github.add_run()
    assert base_of(run) == wanted.id


def test_a_scheduled_run_is_compared_with_the_push_of_its_commit(github, base_of):
    push = github.add_run()
    assert base_of(github.add_run(event="schedule", head_sha=push.head_sha)) == push.id


@pytest.mark.parametrize(
    ("rest", "fields"),
    [
        ("actions/runs/12", {"run_id": 12}),
        ("actions/runs/12/?pr=7#summary-3", {"run_id": 12}),
        ("actions/runs/12/attempts/2", {"run_id": 12, "attempt": 2}),
        ("actions/runs/12/job/34?pr=7#step:5:1", {"run_id": 12}),
        ("actions/runs/12/usage", {"run_id": 12}),
        ("actions/jobs/34/logs", {"job_id": 34}),
        ("runs/34?check_suite_focus=true", {"job_id": 34}),
        ("check-runs/34", {"job_id": 34}),
        ("commit/abc123/checks/34/logs", {"job_id": 34}),
        ("pull/7/checks?check_run_id=34", {"pull": 7}),
        ("pull/7#issuecomment-1", {"pull": 7}),
        ("pull/7.diff", {"pull": 7}),
        ("pulls/7", {"pull": 7}),
    ],
)
@pytest.mark.parametrize(
    ("start", "host"),
    [
        ("https://github.com", "github.com"),
        (" www.GitHub.com", "github.com"),
        ("https://api.github.com/repos", "github.com"),
        ("https://git.example.com:8443", "git.example.com:8443"),
        ("http://me:secret@git.example.com/api/v3/repos", "git.example.com"),
    ],
)
def test_every_form_of_address_is_understood(start, host, rest, fields):
    assert parse_url(f"{start}/acme/my.repo/{rest}") == Link(host, "acme/my.repo", **fields)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "build.log",
        "saved/acme/widgets/runs/12",
        "https://github.com/a/b",
        "https://github.com/a/b/pull/7x",
    ],
)
def test_other_text_is_no_link(text):
    assert parse_url(text) is None


def test_a_pull_request_without_runs_says_so(github, api):
    github.add_pull(7)
    with pytest.raises(UserError, match="no workflow run"):
        plan_for(api).runs_of_pull(github.repository, 7)


def test_a_job_opens_its_run_even_if_the_pull_request_is_hidden(github, api):
    run = github.add_run(github.add_pull(7, fork=True))
    link = Link("github.com", github.repository, job_id=run.add_job("test").id)
    assert plan_for(api).open_link(link)[1].number == 7
    del github.permissions["pull-requests"]
    live, pull = plan_for(api).open_link(link)
    assert (live.run.id, pull) == (run.id, None)
    assert "`pull-requests: read`" in live.run.notices[0]
