"""The main job at full size: a run of 462 jobs."""

from tests.large_run import build_axes, build_names, other_names
from tests.scenes import compile_error, ctest


def fill(run, output, broken=lambda axes: False):
    for name, axes in zip(build_names(), build_axes(), strict=True):
        if broken(axes):
            run.add_job(name, "failure", output=compile_error())
        else:
            run.add_job(name, output=output)
    for name in other_names():
        run.add_job(name, "skipped" if "${{" in name else "success")
    return run


def test_462_jobs_become_one_short_comment_and_one_check(github, act):
    output = ctest([f"Real.Case{n}" for n in range(1335)], skipped=[f"Complex.Case{n}" for n in range(544)])
    pull = github.add_pull()
    run = github.add_run(pull)
    log = run.add_job("sample", output=output).log
    run.jobs.clear()
    for job in fill(run, "").jobs:
        job.log = log if "Build" in job.name else job.log
    totals = act(run).report["totals"]
    [comment], [check] = github.comments, github.check_runs
    assert len(github.api_requests) <= 300 and len(comment["body"].splitlines()) <= 60
    assert (check["head_sha"], check["conclusion"]) == (pull.head_sha, "success")
    assert (totals["jobs"]["total"], totals["jobs"]["passed"], totals["jobs"]["skipped"]) == (462, 232, 230)
    assert totals["tests"] == {"passed": 230 * 1335, "failed": 0, "skipped": 230 * 544, "flaky": 0}

    act(fill(github.add_run(pull), ctest(["a"]), lambda axes: True), event="workflow_run")
    assert [c["id"] for c in github.comments] == [comment["id"]] and "230 of 462" in github.comments[0][
        "body"
    ]


def test_dozens_of_red_jobs_from_one_header_are_told_in_five_lines(github, act):
    def old_gcc(axes):
        return axes["compiler"] == "gcc" and int(axes["compiler_version"]) <= 9

    fill(github.add_run(), ctest(["a"]))
    step = act(fill(github.add_run(github.add_pull()), ctest(["a"]), old_gcc))
    opening = "\n".join(github.comments[0]["body"].splitlines()[:5])
    assert int(step.outputs["failed_jobs"]) >= 60 and len(github.check_runs[0]["annotations"]) == 1
    assert "include/view.h:12" in opening and "gcc ≤ 9" in opening and "New" in opening
