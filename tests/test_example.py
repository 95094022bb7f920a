"""The example shows what its README says."""

import json

import jsonschema
import pytest

from tests.github.test_contract import as_json_schema
from tests.support import ROOT, SHARED, ci_verdict, json_report, needs_shared

HEAD, BASE = ROOT / "examples/pull-request", ROOT / "examples/main"


@pytest.fixture(scope="module")
def report():
    return json_report(HEAD, "--base", BASE)


def jobs_of(failure, report):
    return [job for job in report["jobs"] if job["id"] in failure["jobs"]]


def test_eleven_failed_jobs_have_two_causes_and_the_new_one_comes_first(report):
    assert report["verdict"] == "failed"
    assert [report["totals"]["jobs"][status] for status in ("total", "passed", "failed")] == [21, 10, 11]
    causes = [(failure["cause"], failure["novelty"], len(failure["jobs"])) for failure in report["failures"]]
    assert causes == [("compile", "new", 9), ("test", "on-base", 2)]


def test_gcc_and_clang_word_the_new_error_differently(report):
    errors = [job["error"] for job in jobs_of(report["failures"][0], report)]
    assert {(error["file"], error["line"]) for error in errors} == {("include/widgets/layout.hpp", 9)}
    assert {error["message"].split()[0] for error in errors} == {"need", "missing"}


def test_the_new_error_has_an_exact_condition(report):
    condition = report["failures"][0]["condition"]
    assert (condition["text"], condition["exact"]) == ("clang ≤ 15, or gcc with C++17", True)


def test_the_old_failure_is_one_test_on_the_newest_gcc(report):
    failed = {job["name"]: job["failed_tests"] for job in jobs_of(report["failures"][1], report)}
    assert failed == {f"test (gcc-14, c++{standard})": ["Label.RoundsSums"] for standard in (20, 23)}


def test_an_error_of_the_base_is_fixed(report):
    assert {fixed["error"]["file"] for fixed in report["fixed"]} == {"include/widgets/size.hpp"}
    assert sum(len(fixed["jobs"]) for fixed in report["fixed"]) == 6


def test_two_clangs_wordings_of_the_fixed_error_are_one_cause(report):
    assert len(report["fixed"]) == 1


def test_one_suite_ran_nothing(report):
    assert [(suite["name"], suite["tests"]) for suite in report["skipped_suites"]] == [("OnScreen", 3)]
    # Twelve jobs got as far as the eleven tests.
    assert report["totals"]["tests"] == {"passed": 94, "failed": 2, "skipped": 36, "flaky": 0}


def test_the_comment_opens_with_the_place_the_condition_and_the_novelty():
    comment = ci_verdict("report", HEAD, "--base", BASE, "--format", "comment").stdout
    opening = "\n".join(comment.splitlines()[:5])
    for fact in ("include/widgets/layout.hpp:9", "clang ≤ 15, or gcc with C++17", "New"):
        assert fact in opening


@needs_shared
@pytest.mark.parametrize("folder", [HEAD, BASE], ids=lambda folder: folder.name)
def test_the_payloads_fit_githubs_schema(folder):
    described = json.loads((SHARED / "github-openapi.json").read_bytes())["components"]

    def validate(payload, name, whole):
        schema = {"$ref": f"#/components/schemas/{name}", "components": as_json_schema(described, whole)}
        jsonschema.Draft4Validator(schema).validate(payload)

    validate(json.loads((folder / "run.json").read_bytes()), "workflow-run", whole=False)
    for job in json.loads((folder / "jobs.json").read_bytes())["jobs"]:
        validate(job, "job", whole=True)
