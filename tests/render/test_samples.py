"""The real samples' values reach the reader, in Markdown and on a terminal."""

import pytest

from bot.analysis.report import build_report
from bot.analysis.resolve import resolve
from bot.model.result import ParsedRun
from bot.render.comment import render_comment
from bot.render.full import render_full
from bot.render.terminal import render_terminal
from bot.sources.files import read_files
from tests.support import SHARED, needs_shared

pytestmark = needs_shared

VALUES = {
    "actions-usage-page-462-jobs": ["Outcome unknown for 462 jobs", "5,493 s", "514 minutes", "403 of 462"],
    "ctest-1879-one-line": ["1,335 passed", "2,481.51 s", "ComputeTests_real_real_in_place_REAL"],
    "bazel-target-page": ["concat_test_gpu", "41 cases", "2.868 s", "ConcatTest.Concat_Nothing", "0.369 s"],
    "bazel-sharded-target-page": ["46 cases on 30 shards", "shard 27", "BadDimensions/0", "no time", "false"],
    "gn-analyze": ["Found dependency", "445 files", "mlir 311", "5 test targets", "all tests run"],
}


def report_of(sample):
    page = read_files([str(SHARED / "samples" / f"{sample}.txt")])
    return build_report([resolve(ParsedRun(page.run, page.logs))])


@pytest.mark.parametrize("sample", VALUES)
def test_the_full_report_shows_the_samples_values(sample):
    report = report_of(sample)
    for text in (render_full(report, 65_535), render_terminal(report, 80, colour=False)):
        assert [value for value in VALUES[sample] if value not in " ".join(text.split())] == []


def test_the_comment_opens_with_what_the_ctest_sample_skipped():
    top = render_comment(report_of("ctest-1879-one-line")).splitlines()[:5]
    assert "544 skipped, 440 of them in suites that ran nothing" in "\n".join(top)
