"""Every log that has an expected result beside it: ours, and the reference data's."""

from pathlib import Path

import pytest

from tests.logs.reading import differences
from tests.support import SHARED, needs_shared

FIXTURES = sorted(Path(__file__).with_name("fixtures").rglob("*.log"))
REFERENCE = sorted([*SHARED.glob("tool-logs/*.log"), *SHARED.glob("public/logs/*.log")])
MACHINE_AND_TOOLS = ("disk", "exit137", "ggml", "icpx", "mpi", "msvc", "sccache")


@pytest.mark.parametrize("log", FIXTURES, ids=lambda path: path.stem)
def test_fixture_gives_its_expected_result(log):
    assert differences(log) == {}


@needs_shared
@pytest.mark.parametrize("log", REFERENCE, ids=lambda path: path.stem)
def test_reference_log_gives_its_expected_result(log):
    assert differences(log) == {}


@needs_shared
@pytest.mark.parametrize(
    "log",
    [log for kind in MACHINE_AND_TOOLS for log in sorted(SHARED.glob(f"reported/{kind}-*.log"))],
    ids=lambda path: path.stem,
)
def test_reported_log_gives_its_expected_result(log):
    assert differences(log) == {}
