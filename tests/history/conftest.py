from random import Random

import pytest

from tests.fake_github import FakeGitHub
from tests.history.stories import add_month, save


@pytest.fixture(scope="module")
def month(tmp_path_factory):
    """The fake GitHub with the runs of `add_month`, those runs, and a folder of them."""
    with FakeGitHub() as github:
        runs = add_month(github, Random(0))
        yield github, runs, save(github, tmp_path_factory.mktemp("month"))
