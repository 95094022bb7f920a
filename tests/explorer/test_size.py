from bot.analysis.report import build_report
from bot.render.html import render_html
from tests.explorer.runs import matrix_run


def test_230_jobs_of_1879_timed_tests_fit_in_5_mb():
    report = build_report([matrix_run(jobs=230, tests=1879, failing=False)])
    assert report.tests.total == 432_170
    assert len(render_html(report).encode()) < 5_000_000
