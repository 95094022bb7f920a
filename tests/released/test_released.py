"""What users stored with the first release still opens, whole.

`saved-run-1`, its report and the schema were written by that release. Never refresh them.
"""

import json
from pathlib import Path

import jsonschema
import pytest

from tests.support import ROOT, json_report

HERE = Path(__file__).parent
SCHEMA = json.loads((HERE / "report-1.schema.json").read_bytes())
REPORT = json.loads((HERE / "report-1.json").read_bytes())
FACTS = ("id", "name", "status", "seconds", "log", "tests", "failed_tests", "cause", "attempt", "url")


def test_a_saved_run_of_the_first_release_gives_the_same_facts():
    report = json_report(HERE / "saved-run-1")
    jsonschema.validate(report, SCHEMA)
    for key in ("jobs", "earlier_jobs"):
        now, then = ([[job[fact] for fact in FACTS] for job in each[key]] for each in (report, REPORT))
        assert now == then
    for key in ("verdict", "run", "totals"):
        assert report[key] == REPORT[key]
    assert [f["title"] for f in report["failures"]] == [f["title"] for f in REPORT["failures"]]


@pytest.mark.parametrize("base", [(), ("--base", ROOT / "examples/main")], ids=["alone", "with a base"])
def test_todays_report_fits_the_first_schema(base):
    jsonschema.validate(json_report(ROOT / "examples/pull-request", *base), SCHEMA)


def test_no_field_of_the_first_schema_is_gone_or_has_another_type():
    today = json.loads((ROOT / "docs/report.schema.json").read_bytes())["$defs"]
    for name, record in SCHEMA["$defs"].items():
        assert record["properties"].items() <= today[name]["properties"].items(), name
