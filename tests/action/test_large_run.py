"""The main job at full size, on the names of a real 462-job run."""

import re

import pytest

from tests.scenes import compile_error, ctest
from tests.support import SHARED, json_report, needs_shared

pytestmark = needs_shared


@pytest.fixture(scope="module")
def page_jobs():
    return json_report(SHARED / "samples/actions-usage-page-462-jobs.txt")["jobs"]


def fill(run, page_jobs, output, broken=lambda axes: False):
    for job in page_jobs:
        if "${{" in job["name"]:
            run.add_job(job["name"], "skipped")
        elif job["axes"].get("stage") != "build":
            run.add_job(job["name"], seconds=job["seconds"])
        elif broken(job["axes"]):
            run.add_job(job["name"], "failure", output=compile_error(), seconds=job["seconds"])
        else:
            run.add_job(job["name"], output=output, seconds=job["seconds"])
    return run


def test_462_jobs_become_one_short_comment_and_one_check(github, act, page_jobs):
    pasted = (SHARED / "samples/ctest-1879-one-line.txt").read_text()
    output = re.sub(
        r" (?=Start \d+: |\d+/1879 Test|100% tests|Total Test|The following|\d+ - )", "\n", pasted
    )
    pull = github.add_pull()
    run = github.add_run(pull)
    log = run.add_job("sample", output=output).log
    run.jobs.clear()
    for job in fill(run, page_jobs, "").jobs:
        job.log = log if "Build" in job.name else job.log
    totals = act(run).report["totals"]
    [comment], [check] = github.comments, github.check_runs
    assert len(github.api_requests) <= 300 and len(comment["body"].splitlines()) <= 60
    assert (check["head_sha"], check["conclusion"]) == (pull.head_sha, "success")
    assert (totals["jobs"]["total"], totals["jobs"]["passed"], totals["jobs"]["skipped"]) == (462, 232, 230)
    assert totals["tests"] == {"passed": 230 * 1335, "failed": 0, "skipped": 230 * 544, "flaky": 0}

    act(fill(github.add_run(pull), page_jobs, ctest(["a"]), lambda axes: True), event="workflow_run")
    assert [c["id"] for c in github.comments] == [comment["id"]] and "230 of 462" in github.comments[0][
        "body"
    ]


def test_dozens_of_red_jobs_from_one_header_are_told_in_five_lines(github, act, page_jobs):
    def old_gcc(axes):
        return axes["compiler"] == "gcc" and int(axes["compiler_version"]) <= 9

    fill(github.add_run(), page_jobs, ctest(["a"]))
    step = act(fill(github.add_run(github.add_pull()), page_jobs, ctest(["a"]), old_gcc))
    opening = "\n".join(github.comments[0]["body"].splitlines()[:5])
    assert int(step.outputs["failed_jobs"]) >= 60 and len(github.check_runs[0]["annotations"]) == 1
    assert "include/view.h:12" in opening and "gcc ≤ 9" in opening and "New" in opening
