import threading
import time

import pytest

from bot.errors import UserError
from bot.github.api import Api, try_each
from bot.github.errors import Denied, GitHubError, OutOfRequests, Transient, classify
from bot.github.retry import ATTEMPTS, Timeouts
from tests.fake_github import FakeGitHub, Fault
from tests.fake_github.faults import SLOW_FAULTS
from tests.fake_github.messages import Reply, json_reply

PULL = "/repos/acme/widgets/pulls/7"
COMMENTS = "/repos/acme/widgets/issues/7/comments"


@pytest.fixture(autouse=True)
def pull(github):
    return github.add_pull(7)


def answer_with(github, replies):
    """Put a reply of the test's own in place of the fake's, for these paths."""
    usual = github.answer

    def answer(request):
        reply = usual(request)
        return replies.get(request.path, reply)

    github.answer = answer


def test_lists_are_read_to_the_last_page(github, api):
    for number in range(250):
        github.add_comment(7, str(number))
    bodies = [comment["body"] for page in api.pages(COMMENTS, list[dict]) for comment in page]
    assert bodies == list(map(str, range(250)))
    assert len(github.requests) == 3


@pytest.mark.parametrize(
    "fault", [fault for fault in Fault if fault not in (Fault.GONE, Fault.EXPIRED_LINK)], ids=str
)
def test_a_passing_fault_is_retried_and_counted(github, connect, fault):
    api = connect(reply=0.3) if fault in SLOW_FAULTS else connect()
    github.fail(fault)
    assert api.get(PULL, dict)["number"] == 7
    assert api.budget.used == len(github.requests) >= 2


def test_retries_end(github, api):
    github.fail(Fault.ERROR, times=None)
    with pytest.raises(Transient, match=r"502 while reading `acme/widgets/pulls/7`"):
        api.get(PULL, dict)
    assert len(github.requests) == ATTEMPTS


def test_what_has_expired_is_not_retried(github, api):
    github.fail(Fault.GONE, times=None)
    with pytest.raises(GitHubError, match="expired") as caught:
        api.get(PULL, dict)
    assert (caught.value.status, len(github.requests)) == (410, 1)


def test_time_is_kept_back_for_posting(github, connect):
    api = connect(reading=0)
    with pytest.raises(OutOfRequests, match="out of time"):
        api.get(PULL, dict)
    assert api.get(PULL, dict, essential=True)
    with pytest.raises(OutOfRequests, match="out of time"):
        connect(reading=0, posting=0).get(PULL, dict, essential=True)


def test_a_rate_limit_pauses_other_threads(connect):
    api, limited, started = connect(retry_after_unit=0.2, lost_reading=5), threading.Event(), time.monotonic()

    def hit_limit():
        if not limited.is_set():
            raise Transient("limit", 429, retry_after=1)

    api._retrier._sleep = lambda seconds: (limited.set(), time.sleep(seconds))
    thread = threading.Thread(target=api.retry, args=[hit_limit])
    thread.start()
    limited.wait()
    assert api.retry(time.monotonic) - started >= 0.2
    thread.join()


def test_a_lasting_rate_limit_ends_the_reading_but_not_the_posting(github, connect):
    api = connect(retry_after_unit=1, lost_reading=0)
    github.fail(Fault.SECONDARY_LIMIT_BARE)
    for _ in range(3):
        with pytest.raises(OutOfRequests, match="rate limit"):
            api.get(PULL, dict)
    assert len(github.requests) == 1
    assert api.get(PULL, dict, essential=True)


def test_a_spent_quota_is_not_waited_for(github, api):
    github.remaining = 0
    with pytest.raises(OutOfRequests, match=r"Try again in 5\d min"):
        api.get(PULL, dict, essential=True)
    assert len(github.requests) == 1


@pytest.mark.parametrize(
    ("max_requests", "remaining", "reads"), [(50, 1000, 38), (300, 100, 38), (9, 1000, 3)]
)
def test_reading_leaves_requests_for_posting(github, connect, max_requests, remaining, reads):
    github.remaining, api = remaining, connect(max_requests)
    api.get(PULL, dict)
    try_each(lambda _: api.get(PULL, dict), range(60), threads=8)
    assert len(github.requests) == reads
    assert api.get(PULL, dict, essential=True)


def test_writes_count_against_the_limit(connect):
    api = connect(max_requests=2)
    api.spend()
    api.spend()
    with pytest.raises(OutOfRequests, match="max_requests"):
        api.spend()


def test_enterprise_server_has_a_prefix_and_no_quota(connect):
    with FakeGitHub(enterprise=True, remaining=0) as server:
        server.add_pull(7)
        api = connect(to=server)
        assert api.get(PULL, dict)["number"] == 7
        assert server.requests[0].path == f"/api/v3{PULL}"
        assert api.budget.spare == 287


def test_a_renamed_repository_is_followed_with_the_token(github, api):
    answer_with(github, {"/repos/acme/old/pulls/7": Reply(301, headers={"Location": PULL})})
    assert api.get("/repos/acme/old/pulls/7", dict)["number"] == 7
    assert ["authorization" in request.headers for request in github.requests] == [True, True]
    assert api.budget.used == 2


def test_the_token_follows_neither_a_redirect_nor_a_link_to_another_origin(github, api):
    elsewhere = github.redirect("page", b"[1]").headers["Location"]
    link = json_reply([], headers={"Link": f'<{github.blob_url}/blob/next?page=2>; rel="next"'})
    answer_with(github, {PULL: Reply(307, headers={"Location": elsewhere}), COMMENTS: link})
    assert api.get(PULL, list[int]) == [1]
    pages = api.pages(COMMENTS, list)
    next(pages), next(pages)
    assert ["authorization" in each.headers for each in github.requests if each.host == "blob"] == [False]
    assert str(github.requests[-1]) == f"GET {COMMENTS}?page=2"


@pytest.mark.parametrize(
    ("reply", "message"),
    [
        (Reply(302, headers={"Location": PULL}), "kept redirecting"),
        (Reply(302, headers={"Location": "http://[bad"}), "connection to GitHub failed"),
        (Reply(200, b"<html>Sign in</html>"), "not whole JSON"),
        (Reply(200, b"[]"), "unknown shape"),
        (Reply(304), "answered 304"),
    ],
)
def test_a_server_that_is_not_github_gets_a_clear_error(github, api, reply, message):
    answer_with(github, {PULL: reply})
    with pytest.raises(GitHubError, match=message):
        api.get(PULL, dict)


def test_a_wrong_token_is_named_but_not_shown(connect):
    with pytest.raises(GitHubError, match="token is wrong") as caught:
        connect(token="mistaken-value").get(PULL, dict)
    assert "mistaken" not in str(caught.value)


def test_a_missing_token_gets_the_way_to_one(github, connect):
    github.private = True
    with pytest.raises(Denied, match="gh auth token"):
        connect(token=None).get(PULL, dict)


@pytest.mark.parametrize(
    ("path", "permission"),
    [
        ("actions/runs/1", "actions"),
        ("pulls/7", "pull-requests"),
        ("commits/abc/pulls", "pull-requests"),
        ("compare/a...b", "contents"),
        ("check-runs/1/annotations", "checks"),
    ],
)
def test_the_missing_permission_is_named(github, api, path, permission):
    del github.permissions[permission]
    with pytest.raises(Denied, match=f"403 .* `{permission}: read`"):
        api.get(f"/repos/acme/widgets/{path}", dict)


def test_a_token_may_end_in_a_newline_but_not_hold_one(github, connect):
    assert connect(token=github.token + "\n").get(PULL, dict)
    with pytest.raises(UserError, match="Copy it again"):
        connect(token="first-half\nsecond-half")


@pytest.mark.parametrize("url", ["", "example", "ftp://example", "http://a:b", "http://a..b", "https://"])
def test_a_bad_api_url_is_refused(url):
    with pytest.raises(UserError, match="GITHUB_API_URL"):
        Api(url, None, 10)


@pytest.mark.parametrize(
    ("status", "headers", "message", "wait"),
    [
        (403, {"Retry-After": "7"}, "", 7),
        (403, {"X-RateLimit-Remaining": "0", "X-RateLimit-Reset": "1"}, "API rate limit exceeded", 1),
        (403, {"X-RateLimit-Remaining": "900"}, "You have exceeded a secondary rate limit.", 60),
        (429, {"Retry-After": "soon"}, "", 60),
        (503, {}, "", None),
    ],
)
def test_limits_say_how_long_to_wait(status, headers, message, wait):
    error = classify(status, headers, f'{{"message": "{message}"}}', "posting")
    assert (type(error), error.retry_after) == (Transient, wait)


def test_an_unusable_proxy_setting_is_named(api, monkeypatch):
    monkeypatch.setenv("http_proxy", "unknown://127.0.0.1")
    monkeypatch.setenv("no_proxy", "")
    with pytest.raises(UserError, match="proxy variables"):
        api.get(PULL, dict)


def test_scaling_changes_every_duration():
    assert Timeouts().scaled(0) == Timeouts(*[0] * len(Timeouts.__struct_fields__))


def test_requests_are_logged_without_the_token_or_a_signed_link(github, api, caplog):
    job = github.add_run().add_job("build")
    with caplog.at_level("DEBUG", "bot"):
        api.download_once(f"/repos/acme/widgets/actions/jobs/{job.id}/logs", list)
    assert caplog.text.count(f"jobs/{job.id}/logs") == 2
    assert github.token not in caplog.text and github.requests[-1].query["sig"] not in caplog.text
