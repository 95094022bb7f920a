"""The commands, as a user types them."""

import json
import os
import pty
import shutil
import subprocess

import pytest

from bot import __version__
from tests.scenes import assertion, compile_error, ctest, green_run, junit, red_run
from tests.support import COMMAND, SHARED, ci_verdict, environment, json_report, needs_shared

LOG = "##[group]Run ctest\nctest\n##[endgroup]\n" + ctest(["ä"], {"b": assertion()}, ["c"])


def essence(report):
    [job] = report["jobs"]
    return report["verdict"], job["tests"], job["failed_tests"], job["error"]


def test_help_has_examples_and_version_is_the_packages():
    assert "ci-verdict report https://" in ci_verdict("--help").stdout
    assert ci_verdict("--version").stdout == f"ci-verdict {__version__}\n"


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_log_saved_on_windows_reads_like_one_on_standard_input(tmp_path, encoding):
    (tmp_path / "a.log").write_text(LOG, encoding=encoding, newline="\r\n")
    piped = essence(json_report("-", input=LOG))
    assert essence(json_report(tmp_path / "a.log")) == piped
    assert piped[:3] == ("failed", {"passed": 1, "failed": 1, "skipped": 1, "flaky": 0}, ["b"])


def test_a_log_copied_from_a_screen_reads_like_a_clean_one():
    copied = LOG.replace("\n", "  \n").replace("    ", "\xa0" * 4)
    assert essence(json_report("-", input=copied)) == essence(json_report("-", input=LOG))


@pytest.mark.parametrize(
    ("log", "verdict"),
    [
        ("just words\n", "unknown"),
        (compile_error() + ctest(["a"]), "failed"),
        (ctest(["a", "b"])[:-45], "unknown"),
    ],
    ids=["unrecognised", "build error", "cut"],
)
def test_a_bare_log_passes_only_when_it_shows_a_pass(log, verdict):
    assert json_report("-", input=log)["verdict"] == verdict


def test_a_result_in_both_a_log_and_xml_counts_once(tmp_path):
    (tmp_path / "a.log").write_text(ctest(["a", "b"]))
    (tmp_path / "a.xml").write_text(junit(["a", "b", "c"]))
    assert json_report("a.log", "a.xml", cwd=tmp_path)["totals"]["tests"]["passed"] == 3


def test_a_saved_run_reports_like_the_live_one(github, tmp_path):
    base, run = green_run(github), red_run(github, github.add_pull())
    live = json_report(f"https://github.com/acme/widgets/pull/{run.pull.number}/files", env=github.env)
    for name, each in (("base", base), ("head", run)):
        assert "2 jobs and 2 logs" in ci_verdict("save", each.url, tmp_path / name, env=github.env).stdout
    saved = json_report(tmp_path / "head", "--base", tmp_path / "base")
    assert (saved["totals"], saved["jobs"]) == (live["totals"], live["jobs"])
    assert [f["novelty"] for report in (saved, live) for f in report["failures"]] == ["new", "new"]
    assert all(request.method == "GET" for request in github.requests)


def test_the_output_files_ending_chooses_the_format(tmp_path):
    ci_verdict("report", "-", "-o", tmp_path / "r.json", "--report-dir", tmp_path / "all", input=LOG)
    assert json.loads((tmp_path / "r.json").read_bytes()) == json.loads(
        (tmp_path / "all/report.json").read_bytes()
    )
    assert "<html" in (tmp_path / "all/report.html").read_text(encoding="utf-8")


def on_a_terminal(*arguments, env):
    screen, terminal = pty.openpty()
    env = environment({"TERM": "xterm", "NO_COLOR": ""} | env)
    with subprocess.Popen([COMMAND, *arguments], stdout=terminal, stderr=terminal, env=env):
        os.close(terminal)
        shown = b""
        with open(screen, "rb", buffering=0) as reader, pytest.raises(OSError):  # The end of a terminal.
            while True:
                shown += reader.read(65536)
    return shown.decode()


def test_a_terminal_gets_a_progress_bar_and_a_pipe_gets_plain_text(github):
    url = red_run(github).url
    assert "Reading logs" in on_a_terminal("report", url, env=github.env)
    piped = ci_verdict("report", url, env=github.env)
    assert "include/view.h:12" in piped.stdout and "\x1b" not in piped.stdout and not piped.stderr


@pytest.mark.parametrize(("no_color", "coloured"), [("", True), ("1", False)])
def test_no_color(tmp_path, no_color, coloured):
    (tmp_path / "a.log").write_text(LOG)
    assert ("\x1b[" in on_a_terminal("report", tmp_path / "a.log", env={"NO_COLOR": no_color})) == coloured


@needs_shared
@pytest.mark.parametrize("listing", sorted(SHARED.glob("public/api/*.jobs.json")), ids=lambda path: path.stem)
def test_a_real_run_counts_the_jobs_that_it_lists(tmp_path, listing):
    shutil.copy(listing, tmp_path / "jobs.json")
    if (run := listing.with_name(listing.name.replace(".jobs", ".run"))).exists():
        shutil.copy(run, tmp_path / "run.json")
    listed, report = json.loads(listing.read_bytes()), json_report(tmp_path)
    checks = [job for job in listed["jobs"] if job.get("created_at") and "/actions/" not in job["html_url"]]
    assert report["totals"]["jobs"]["total"] == len(listed["jobs"]) - len(checks)
    assert any("is cut" in notice for notice in report["notices"]) == (
        listed["total_count"] > len(listed["jobs"])
    )


def test_brackets_in_a_glob_are_a_set_or_themselves(github):
    run = github.add_run()
    for name in ("gcc-8", "gcc-9", "gcc-12", "test [gpu]"):
        run.add_job(name)
    report = json_report(run.url, "--exclude-jobs", "gcc-[89]", "--exclude-jobs", "* [gpu]", env=github.env)
    assert [job["name"] for job in report["jobs"]] == ["gcc-12"]
