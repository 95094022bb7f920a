name: CI verdict
description: One comment and one check that say what broke in a C++ or CUDA build matrix, where, and whether it is new.
branding:
  icon: grid
  color: green

inputs:
  github_token:
    description: The token that reads the run and posts the report.
    default: ${{ github.token }}
  run_id:
    description: The run to report on. By default, the event's run.
  job_id:
    description: The job that this step is in.
    default: ${{ job.check_run_id }}
  job_status:
    description: How this step's job has gone so far. Leave it as it is.
    default: ${{ job.status }}
  job_total:
    description: How many jobs this step's matrix has. Leave it as it is.
    default: ${{ strategy.job-total }}
  comment:
    description: When to comment, one of `always`, `failures` (still turns an earlier comment green) or `off`.
    default: always
  comment_author:
    description: The login that `github_token` posts as. Only this author's comments are edited.
    default: github-actions[bot]
  check:
    description: Whether to post a check run.
    default: "true"
  check_name:
    description: The check's name. By default, `CI verdict (<workflow>)`.
  status:
    description: Whether to also post a commit status, which is what a branch rule should require.
    default: "false"
  workflows:
    description: Globs of workflow names, one a line. All their runs on the commit get one comment and one check.
  fail_on:
    description: What fails the check, one of `any` failure, only `new` and unknown ones, or `never`.
    default: any
  logs:
    description: Which logs to read, one of `auto` (failed jobs, then test jobs, then the rest), `failed` or `none`.
    default: auto
  max_requests:
    description: The most API requests for one report.
    default: "300"
  wait_seconds:
    description: How long to wait for other unfinished jobs.
    default: "30"
  base:
    description: The run to compare with, one of `auto`, a run id, or `off`.
    default: auto
  history:
    description: How many of the base branch's runs may be consulted, to know flakes and old breakages. `0` is off.
    default: "30"
  rerun:
    description: With `auto`, re-run a finished run's failed jobs once, if every cause is infrastructure or a known flake.
    default: "off"
  require_tests:
    description: Whether to fail the check when a job's runner found no tests, or no log shows any.
    default: "false"
  files:
    description: Globs of logs or JUnit XML in the workspace or under `runner.temp`, one a line.
  artifacts:
    description: Globs of the names of artifacts that hold logs or JUnit XML, one a line.
  exclude_jobs:
    description: Globs of the names of jobs to leave out, one a line.
  allow_failure:
    description: Globs of the names of jobs whose failure does not fail the check, one a line.
  name_patterns:
    description: Regular expressions whose named groups become axes, one a line.
  error_patterns:
    description: The project's own error messages as `cause=regular expression`, one a line.
  runner_prices:
    description: Prices as `label=USD per minute`, one a line, added to GitHub's list.
  report_dir:
    description: Where to write `report.json` and `report.html`.

outputs:
  verdict:
    description: One of `passed`, `failed`, `cancelled`, `running` or `unknown`.
  failed_jobs:
    description: How many jobs failed.
  new_failures:
    description: How many of the causes that fail the run are new.
  tests_passed:
    description: How many tests passed. Empty when unknown.
  tests_failed:
    description: How many tests failed. Empty when unknown.
  tests_skipped:
    description: How many tests were skipped. Empty when unknown.
  comment_url:
    description: The comment's address. Empty when there is none.
  check_url:
    description: The check's address. Empty when there is none.

runs:
  using: docker
  image: Dockerfile
