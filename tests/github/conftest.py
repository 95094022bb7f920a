from contextlib import ExitStack

import pytest
from msgspec import structs

from bot.app.plan import Plan
from bot.app.settings import Options
from bot.github.api import Api
from bot.github.retry import Timeouts
from tests.fake_github import FakeGitHub

# Waits are short, but no deadline is so near that a busy machine would miss it.
QUICK = structs.replace(
    Timeouts().scaled(0.002), reading=60, posting=60, archive=30, reply=10, lost_reading=5
)


@pytest.fixture
def github():
    with FakeGitHub() as github:
        yield github


@pytest.fixture
def connect(github):
    """Makes an `Api` for the fake. Other keywords replace durations."""
    with ExitStack() as stack:

        def connect(max_requests=300, token=github.token, to=github, **durations):
            timeouts = structs.replace(QUICK, **durations)
            return stack.enter_context(Api(to.api_url, token, max_requests, timeouts))

        yield connect


@pytest.fixture
def api(connect):
    return connect()


@pytest.fixture
def opened(github, connect):
    def opened(run, api=None, progress=None, **options):
        return Plan(api or connect(), Options(), progress).open_run(github.repository, run.id, **options)

    return opened


@pytest.fixture
def matrix(github):
    """Makes a run in which each job has a log of its own. The last jobs are the failed ones."""

    def matrix(jobs, failed=0, **fields):
        run = github.add_run(**fields)
        for number in range(jobs):
            state = "failure" if number >= jobs - failed else "success"
            run.add_job(f"test (gcc {number})", state, output=f"output {number}\n" * 20)
        return run

    return matrix
