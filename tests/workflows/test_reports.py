"""What the workflow file adds to a report, through the real command."""

import itertools
import json

import pytest

from tests.fake_github import FakeGitHub
from tests.scenes import QUICK, compile_error, run_step, step_env
from tests.support import ci_verdict, json_report

WORKFLOW = """
on: pull_request
jobs:
  lint:
    runs-on: ubuntu-latest
  build:
    needs: lint
    runs-on: ubuntu-latest
    container: gcc:12
    continue-on-error: EXPERIMENTAL
    strategy:
      fail-fast: false
      matrix:
        cxx: [g++-12, g++-13, clang++-16]
        shared: [ON, OFF]
        nan_inf: [ON, OFF]
        include: [{cxx: clang++-16, cxxflags: -stdlib=libc++}]
    steps:
      - run: cmake -B out -DSHARED=${{ matrix.shared }}
        env: {CXX: '${{ matrix.cxx }}'}
  package:
    needs: build
  deploy:
    needs: build
    if: github.event_name == 'push'
  nightly:
    if: vars.NIGHTLY
  verdict of all:
    needs: [build, package]
    if: always()
    steps: [{run: 'python3 judge.py "${{ toJSON(needs) }}"'}]
"""
COMBINATIONS = list(itertools.product(["g++-12", "g++-13", "clang++-16"], ["ON", "OFF"], ["ON", "OFF"]))


@pytest.fixture
def github():
    with FakeGitHub() as fake:
        yield fake


def add_run(github, pull=None, fails=lambda *values: False, experimental="false", output="", **fields):
    run = github.add_run(pull, files={"ci.yml": WORKFLOW.replace("EXPERIMENTAL", experimental)}, **fields)
    run.add_job("lint", seconds=10)
    for number, values in enumerate(COMBINATIONS):
        state, error = ("failure", output + compile_error()) if fails(*values) else ("success", "")
        run.add_job(
            f"build ({', '.join(values)})", state, output=error, queued_seconds=20, seconds=60 + number
        )
    return run


def report_of(github, run):
    return json_report(run.url, env=github.env | QUICK)


def contents_requests(github):
    return [request for request in github.api_requests if "/contents/" in request.path]


def test_a_condition_is_in_the_files_own_keys_also_once_saved(github, tmp_path):
    run = add_run(github, github.add_pull(), lambda cxx, shared, nan_inf: (shared, nan_inf) == ("OFF", "ON"))
    live = report_of(github, run)
    assert [request.query["ref"] for request in contents_requests(github)] == ["refs/pull/7/merge"]
    assert ci_verdict("save", run.url, tmp_path, env=github.env).returncode == 0
    assert (tmp_path / "workflows/ci.yml").read_text() == run.files["ci.yml"]
    for report in (live, json_report(tmp_path)):
        assert report["failures"][0]["condition"]["text"] == "shared OFF with nan_inf ON"
        job = report["jobs"][-1]
        assert job["matrix"] == {
            "cxx": "clang++-16",
            "shared": "OFF",
            "nan_inf": "OFF",
            "cxxflags": "-stdlib=libc++",
        }
        ours = {
            "compiler": "clang",
            "compiler_version": "16",
            "os": "linux",
            "stage": "build",
            "job": "build",
        }
        assert job["axes"] == ours | {"shared": "OFF", "nan_inf": "OFF", "cxxflags": "-stdlib=libc++"}


@pytest.mark.parametrize(
    ("rows", "text"),
    [
        (
            [{"backend": "nvidia", "container": "torch:py3.11"}, {"backend": "amd", "container": "r:py3.12"}],
            "backend nvidia (same jobs as Python 3.11)",
        ),
        (
            [{"name": "Release package", "package": "true"}, {"name": "A"}, {"name": "B"}],
            "package true (same jobs as release)",
        ),
        ([{"name": f"n{cxx}", "cxx": cxx} for cxx in ("g++-6", "g++-7", "g++")], "gcc 6"),
        ([{"build": str(n), "lto": "OFF" if n > 1 else "ON"} for n in range(1, 6)], "lto ON"),
        ([{"lib": "old"}, {"lib": "new", "std": "17"}, {"lib": "dev", "std": "20"}], "lib old"),
        (
            [{"std": "14", "lib": "3.14"}, {"std": "17", "lib": "4.0"}, {"std": "20", "lib": "4.0"}],
            "C++14 (same jobs as lib 3.14)",
        ),
        ([{"os": os} for os in ("windows-2022", "macos-15", "macos-15-intel")], "windows"),
        (
            [{"apt": "gcc-multilib", "args": "-m32"}, {"apt": "gdb"}, {"apt": "gdb", "args": "-g"}],
            "args -m32",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_the_likeliest_reason_leads_and_is_said_once(github, rows, text):
    matrix = json.dumps({"include": rows})
    run = github.add_run(files={"ci.yml": f"jobs: {{b: {{strategy: {{matrix: {matrix}}}}}}}"})
    for row in rows:
        state, output = ("failure", compile_error()) if row is rows[0] else ("success", "")
        run.add_job(f"b ({', '.join(row.values())})", state, output=output)
    assert report_of(github, run)["failures"][0]["condition"]["text"] == text


def test_inside_the_run_the_file_comes_from_the_commit_that_ran(github, tmp_path):
    run = add_run(github, github.add_pull())
    run_step(step_env(github, run, tmp_path))
    assert [request.query["ref"] for request in contents_requests(github)] == [run.merge_sha]


def test_called_files_of_one_name_stay_apart(github, tmp_path):
    caller = """jobs:
      ours: {uses: ./.github/workflows/build.yml}
      theirs: {uses: acme/shared/.github/workflows/build.yml@v1}
      key: {env: {KEY: ghp_%s}}""" % ("a" * 36)
    called = "jobs: {b: {strategy: {matrix: {%s: [1]}}}}"
    files = {"ci.yml": caller, "build.yml": called % "local", "acme/shared/build.yml": called % "remote"}
    run = github.add_run(files=files, calls=(".github/workflows/build.yml",))
    run.add_job("ours / b (1)")
    run.add_job("theirs / b (1)")
    ci_verdict("save", run.url, tmp_path, env=github.env)
    assert "ghp_" not in (tmp_path / "workflows/ci.yml").read_text()
    assert [job["matrix"] for job in json_report(tmp_path)["jobs"]] == [{"local": "1"}, {"remote": "1"}]


GENERATED = """
on: {workflow_call: {inputs: {driver: {type: string}}}}
jobs:
  plan: {}
  test:
    needs: plan
    name: ${{ matrix.CUDA_VER }}, ${{ matrix.DEPS }}
    container: acme/ci:cuda${{ matrix.CUDA_VER }}
    strategy: {matrix: '${{ fromJSON(needs.plan.outputs.matrix) }}'}
"""


@pytest.mark.parametrize(("value", "text"), [("oldest", "DEPS oldest"), ("r535", "DRIVER r535")])
def test_generated_values_come_from_names_and_from_a_called_jobs_inputs(github, value, text):
    caller = """jobs:
      gpu:
        strategy: {matrix: '${{ fromJSON(vars.DRIVERS) }}'}
        uses: acme/shared/.github/workflows/test.yml@v1
        with: {driver: '${{ matrix.DRIVER }}'}"""
    run = github.add_run(files={"ci.yml": caller, "acme/shared/test.yml": GENERATED})
    rows = list(itertools.product(["r535", "r580"], ["12.9", "13.0"], ["oldest", "latest"]))
    for driver, cuda, deps in rows:
        fails = value in (driver, deps)
        log = f"##[group] Inputs\n  driver: {driver}\n##[endgroup]\n" + compile_error() * fails
        run.add_job(f"gpu ({driver}) / {cuda}, {deps}", "failure" if fails else "success", log=log)
    report = report_of(github, run)
    matrices = [job["matrix"] for job in report["jobs"]]
    assert matrices == [dict(zip(("DRIVER", "CUDA_VER", "DEPS"), row, strict=True)) for row in rows]
    (failure,) = report["failures"]
    assert failure["condition"]["text"] == text
    assert failure["setup"]["container"] == "acme/ci:cuda12.9"


@pytest.mark.parametrize(
    "text", [None, "jobs: [", "#" * (2 << 20)], ids=["missing", "malformed", "too large"]
)
def test_an_unusable_file_costs_one_notice_and_nothing_else(github, text):
    run = add_run(github, fails=lambda cxx, *_: cxx == "g++-12")
    run.files = {"ci.yml": text}
    report = report_of(github, run)
    assert ["workflow file ci.yml" in notice for notice in report["notices"]] == [True]
    assert report["failures"][0]["condition"]["text"] == "gcc 12"
    assert {job["matrix"] for job in report["jobs"]} == {None}


def test_a_lone_job_has_no_condition_against_the_builds(github):
    run = github.add_run(
        files={"ci.yml": "jobs: {headers: {}, b: {strategy: {matrix: {os: [macos, windows]}}}}"}
    )
    run.add_job("headers", "failure", output="include/a.h is not sorted\n")
    for os in ("macos", "windows"):
        run.add_job(f"b ({os})", labels=(f"{os}-latest",))
    assert report_of(github, run)["failures"][0]["condition"] is None


def test_a_condition_names_its_job_where_another_job_passes_with_those_values(github):
    matrix = "{strategy: {matrix: {cxx: [g++, clang++], std: [17, 20]}}}"
    run = github.add_run(files={"ci.yml": f"jobs: {{static: {matrix}, modules: {matrix}}}"})
    for job, cxx, std in itertools.product(["static", "modules"], ["g++", "clang++"], [17, 20]):
        fails = (job, cxx) == ("modules", "g++")
        run.add_job(
            f"{job} ({cxx}, {std})", "failure" if fails else "success", output=compile_error() * fails
        )
    condition = report_of(github, run)["failures"][0]["condition"]
    assert condition["text"] == "gcc, in job modules"
    assert condition["any_of"] == [{"job": ["modules"], "compiler": ["gcc"]}]


@pytest.mark.parametrize(("package", "conclusion"), [("skipped", "action_required"), ("success", "neutral")])
def test_only_jobs_that_need_a_failed_one_went_untested_for_it(github, tmp_path, package, conclusion):
    def fails(*values):
        return values == COMBINATIONS[0]

    add_run(github, fails=fails)
    run = add_run(github, github.add_pull(), fails)
    for name, state in {"package": package, "deploy": "skipped", "nightly": "skipped"}.items():
        run.add_job(name, state, queued_seconds=100)
    run.add_job("verdict of all", "failure", output="Nope.\n", queued_seconds=200, seconds=5)
    step = run_step(step_env(github, run, tmp_path, fail_on="new"), status=None)
    assert len(step.report["failures"]) == 1
    assert github.check_runs[-1]["conclusion"] == conclusion


@pytest.mark.parametrize(("on_base", "is_said"), [("false", True), ("true", False)])
def test_a_failure_that_this_change_allows_is_said_to_be(github, tmp_path, on_base, is_said):
    add_run(github, experimental=on_base)
    pull = github.add_pull(files=[".github/workflows/ci.yml"])
    run = add_run(github, pull, lambda cxx, *_: cxx == "g++-12", "${{ matrix.cxx == 'g++-12' }}")
    step = run_step(step_env(github, run, tmp_path))
    builds = [job for job in step.report["jobs"] if job["matrix"]]
    assert [job["allowed_to_fail"] for job in builds] == [True] * 4 + [False] * 8
    assert github.check_runs[-1]["conclusion"] == "success"
    for text in (github.comments[-1]["body"], github.check_runs[-1]["output"]["summary"]):
        assert ("only because this change sets" in text) == is_said


def test_githubs_failure_of_the_run_comes_before_the_files_allowance(github):
    run = add_run(github, fails=lambda *_: True, experimental="true")
    assert report_of(github, run)["verdict"] == "failed"


def test_the_chain_of_needs_that_decided_the_wall_time(github):
    run = add_run(github)
    run.add_job("package", queued_seconds=90, seconds=30)
    markdown = ci_verdict("report", run.url, "--format", "markdown", env=github.env).stdout
    (line,) = (line for line in markdown.splitlines() if "→" in line)
    assert line.index("lint") < line.index("clang++-16, OFF, OFF") < line.index("package")


def test_the_chain_stays_within_one_call_of_a_workflow(github):
    files = {
        "ci.yml": "jobs: {c: {strategy: {matrix: {v: [x, y]}}, uses: ./.github/workflows/b.yml}}",
        "b.yml": "jobs: {build: {}, test: {needs: build}}",
    }
    run = github.add_run(files=files, calls=(".github/workflows/b.yml",))
    run.add_job("c (x) / build", seconds=100)
    run.add_job("c (y) / build", seconds=200)
    run.add_job("c (x) / test", queued_seconds=300)
    markdown = ci_verdict("report", run.url, "--format", "markdown", env=github.env).stdout
    (line,) = (line for line in markdown.splitlines() if "→" in line)
    assert "(x) / build" in line and "(y)" not in line


ECHO = """##[group]Run cmake -B out \\
\x1b[36;1mcmake -B out \\\x1b[0m
\x1b[36;1m  -DSHARED=ON -DKEY=ghp_%s\x1b[0m
shell: /usr/bin/bash -e {0}
env:
  CXX: ccache g++-12
  OTHER: x
##[endgroup]
##[group]Run cmake --build out
cmake --build out
shell: /usr/bin/bash -e {0}
##[endgroup]
""" % ("a" * 36)


@pytest.mark.parametrize(
    ("output", "configure"),
    [
        (ECHO, "export CXX='ccache g++-12'\ncmake -B out -DSHARED=ON -DKEY=***"),
        ("", "export CXX=g++-12\ncmake -B out -DSHARED=ON"),
    ],
    ids=["from the log", "from the file"],
)
def test_reproduce_has_the_container_and_the_configure_line(github, tmp_path, output, configure):
    run = add_run(github, github.add_pull(), lambda *values: values == COMBINATIONS[0], output=output)
    step = run_step(step_env(github, run, tmp_path), status=None)
    assert step.report["failures"][0]["setup"] == {
        "container": "gcc:12",
        "runner": ["ubuntu-latest"],
        "configure": configure,
        "build": None,
    }
    assert "gcc:12" in step.summary
    assert configure in step.summary
    assert "ghp_" not in json.dumps(step.report) + step.summary
