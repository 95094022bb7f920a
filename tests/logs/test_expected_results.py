"""Every log that has an expected result beside it: ours, and the reference data's."""

from pathlib import Path

import pytest

from tests.logs.reading import differences
from tests.support import SHARED, needs_shared

FIXTURES = sorted(Path(__file__).with_name("fixtures").rglob("*.log"))
REFERENCE = sorted([*SHARED.glob("tool-logs/*.log"), *SHARED.glob("public/logs/*.log")])
# The label counts the second `bazel test` alone. The first prints "5 tests pass and 8 were skipped".
DISPUTED = {"pytorch-bazel-pass": {"tests": {"passed": 31, "failed": 0, "skipped": 8, "flaky": 0}}}


@pytest.mark.parametrize("log", FIXTURES, ids=lambda path: path.stem)
def test_fixture_gives_its_expected_result(log):
    assert differences(log) == {}


@needs_shared
@pytest.mark.parametrize("log", REFERENCE, ids=lambda path: path.stem)
def test_reference_log_gives_its_expected_result(log):
    read = {field: ours for field, (ours, _) in differences(log).items()}
    assert read == DISPUTED.get(log.stem, {})
