"""A fake GitHub on loopback, with a second port for the log host.

    with FakeGitHub() as github:
        main = github.add_run()                        # a push of a new commit to main
        main.add_job("build (gcc)")
        pull = github.add_pull(7, files=["a.cpp"])     # based on main's newest commit; fork=True for a fork
        run = github.add_run(pull, workflow="CI")
        broken = run.add_job("build (gcc)", "failure", output="a.cpp:1:2: error: no")
        run.add_job("test", log=b"exactly these bytes", seconds=90)
        run.add_artifact("results", {"junit.xml": "<testsuite/>"})

        ci_verdict("action", env=github.action_env(run, tmp_path, logs="failed"))
        ci_verdict("report", run.url, env=github.env)
        github.comments, github.check_runs, github.statuses, github.requests, github.api_requests

Jobs      The second argument is a conclusion, or a status such as `in_progress`. `output` is wrapped in a
          runner's log; `log` is served as it is. See `Job` for the rest: `started`, `annotations`, `steps`...
Runs      A run's status and conclusion follow its jobs unless they are set. See `Run` for the rest.
Files     `add_run(files={"ci.yml": text})` serves workflow files. Name those that it calls in `calls` too.
Re-runs   `run.rerun()` starts a whole new attempt. `run.rerun(broken)` lists the other jobs as copies.
          Either way, add the jobs that ran again afterwards.
Events    `action_env` uses the run's own event and adds our job, in progress, to the run. With
          `event="workflow_run"` it leaves the run alone. `read_outputs(env)` parses the step's outputs.
Comments  `add_comment(7, "text", author="someone")`. Comments and check runs read back as GitHub's JSON;
          a check run also has `annotations`.
Limits    `FakeGitHub(permissions={"actions": "read"})`, `permissions=READ_ONLY`, `remaining=40`,
          `enterprise=True`, `private=True`, `latency=0.1`. All but `enterprise` can be set later too.
Faults    `github.fail(Fault.ERROR_AFTER, "POST .*/comments")` strikes the next request whose
          "METHOD /path?query" matches; `times=None` strikes all, `skip=2` spares the first two. The log
          host's paths begin with `/blob/`. `github.fail_randomly(0.2, seed=1)` strikes a share of all.
Races     `github.meanwhile("PATCH .*/comments", action)` holds the next such request until `action` returns.
Sparse    `github.omit("/jobs", "steps")` leaves fields out of the matching replies. `edit_objects` and
          `rewrites` change replies freely.
"""

from tests.fake_github.events import read_outputs
from tests.fake_github.faults import Fault
from tests.fake_github.github import FakeGitHub
from tests.fake_github.world import BOT, READ_ONLY, Job, Pull, Run, runner_log

__all__ = ["BOT", "READ_ONLY", "FakeGitHub", "Fault", "Job", "Pull", "Run", "read_outputs", "runner_log"]
