from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.fake_github import FakeGitHub
from tests.scenes import run_step, step_env

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake


@pytest.fixture
def act(github, tmp_path):
    """Runs the real action on a run of the fake GitHub."""

    def run_action(run, status=0, files_in_workspace=(), status_input="", **inputs):
        env = step_env(github, run, tmp_path, status=status_input, **inputs)
        for name, text in dict(files_in_workspace).items():
            path = Path(env["GITHUB_WORKSPACE"], name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return run_step(env, status)

    return run_action
