"""A run as people save it gives what the run itself gives."""

import gzip
import json
import shutil
import zipfile

import pytest

from bot.sources import unpack
from tests.scenes import compile_error, ctest, junit, red_run
from tests.support import ci_verdict, json_report

STAMP = "2026-03-01T10:00:00.1234567Z "
FAILED = "##[error]Process completed with exit code 1."


def steps(output):
    texts = {
        "Set up job": "Current runner version: '2.329.0'",
        "Build": f"##[group]Run make\nmake\nshell: /usr/bin/bash -e {{0}}\n##[endgroup]\n{output}",
        "Complete job": "Cleaning up orphan processes",
    }
    return {
        name: "\ufeff" + "".join(f"{STAMP}{line}\n" for line in text.splitlines())
        for name, text in texts.items()
    }


JOBS = {"build (gcc-9, 17)": steps(compile_error() + FAILED), "build (gcc-12, 17)": steps(ctest(["a", "b"]))}


def whole(job):
    return "".join(job.values())


def gh_output(jobs):
    return "".join(
        f"{name}\t{step}\t{line}\n"
        for name, job in jobs
        for step, text in job.items()
        for line in text.splitlines()
    )


def gist(report):
    """The system comes from the runner's label, which logs lack."""
    jobs = [(job["name"], job["status"], job["axes"] | {"os": None}, job["tests"]) for job in report["jobs"]]
    return sorted(jobs), [failure["error"]["message"] for failure in report["failures"]]


def write(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


@pytest.fixture
def saved(github, tmp_path):
    ci_verdict("save", red_run(github).url, tmp_path / "saved", env=github.env)
    return tmp_path / "saved"


@pytest.mark.parametrize(
    ("whole_jobs", "step_files", "zipped"), [(True, True, True), (True, False, False), (False, True, False)]
)
def test_the_log_archive(saved, tmp_path, whole_jobs, step_files, zipped):
    files = {}
    for number, (name, job) in enumerate(JOBS.items()):
        files[f"{name}/system.txt"] = f"{STAMP}Waiting for a runner to pick up this job...\n"
        if whole_jobs:
            files[f"{number}_{name}.txt"] = whole(job)
        if step_files:
            files |= {
                f"{name}/{n}_{step}.txt": job[step].rstrip() for n, step in zip((1, 2, 10), job, strict=True)
            }
    source = write(tmp_path / "logs", files)
    if zipped:
        source = shutil.make_archive(source, "zip", source)
    assert gist(json_report(source)) == gist(json_report(saved))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_the_output_of_gh(saved, tmp_path, encoding):
    (tmp_path / "run.log").write_text(gh_output(JOBS.items()), encoding=encoding)
    assert gist(json_report(tmp_path / "run.log")) == gist(json_report(saved))


@pytest.mark.parametrize("ending", ["\r", "\r\n"])
@pytest.mark.parametrize("escape", ["\x1b", "^["])
def test_the_output_of_gh_with_other_line_ends_and_coloured_names(ending, escape):
    data = gh_output((f"{escape}[1m{name}{escape}[0m", job) for name, job in JOBS.items())
    data = data.replace("\n", ending).encode()
    found = unpack.gh_jobs(data[start : start + 1] for start in range(len(data)))
    assert unpack.is_gh_output(data)
    assert {name: b"".join(log).decode() for name, log in found} == {n: whole(j) for n, j in JOBS.items()}


@pytest.mark.parametrize("size", [50, 333, 10_000])
def test_gh_jobs_are_told_apart_wherever_chunks_end_and_by_the_same_name(size):
    jobs = [("test", job) for job in JOBS.values()] + list(JOBS.items())
    data = gh_output(jobs).encode()
    found = unpack.gh_jobs(data[start : start + size] for start in range(0, len(data), size))
    assert [(name, b"".join(chunks).decode()) for name, chunks in found] == [(n, whole(j)) for n, j in jobs]


def test_a_gzipped_log(tmp_path):
    (tmp_path / "a.log.gz").write_bytes(gzip.compress(ctest(["a", "b"]).encode()))
    assert json_report(tmp_path / "a.log.gz")["totals"]["tests"]["passed"] == 2


def test_a_saved_run_in_utf16_gzipped_and_in_pages(saved):
    before = json_report(saved)
    first, second = saved.glob("logs/*.log")
    first.write_text(first.read_text("utf-8-sig"), "utf-16")
    second.with_suffix(".log.gz").write_bytes(gzip.compress(second.read_bytes()))
    second.unlink()
    listing = json.loads((saved / "jobs.json").read_text())
    pages = (json.dumps(listing | {"jobs": [job]}) for job in listing["jobs"])
    (saved / "jobs.json").write_text("".join(pages), "utf-16")
    assert json_report(saved) == before


@pytest.mark.parametrize(
    ("logs", "verdict"),
    [
        ({"build.log": compile_error()}, "failed"),
        (
            {"build.log": ctest(["a"]), "CMakeFiles/CMakeError.log": compile_error(), "empty.log": ""},
            "passed",
        ),
    ],
)
def test_a_folder_with_logs_beside_passing_xml(tmp_path, logs, verdict):
    report = json_report(write(tmp_path, logs | {"results.xml": junit(["a"])}))
    assert (report["verdict"], report["totals"]["tests"]["passed"]) == (verdict, 1)


def test_a_stray_annotation_does_not_fail_a_job_that_ran_to_its_end(tmp_path):
    job = steps("##[error]docs/gears.md: trailing space\n" + ctest(["a"]))
    assert json_report(write(tmp_path, {"a.log": whole(job)}) / "a.log")["verdict"] == "passed"


def test_a_zip_of_reports(tmp_path):
    with zipfile.ZipFile(tmp_path / "results.zip", "w") as archive:
        archive.writestr("unit/results.xml", junit(["a"], {"b": "no"}))
    assert json_report(tmp_path / "results.zip")["totals"]["tests"]["failed"] == 1
