import json

import jsonschema
import pytest

from bot.model.log import LogState
from bot.render.json_format import json_schema
from bot.render.json_report import render_json
from tests.render.reports import failing_report, make_report, report_of_text
from tests.support import ROOT, make_job


@pytest.mark.parametrize("report", [failing_report(), report_of_text(lambda: "é\n"), make_report([])])
def test_reports_match_the_published_schema(report):
    schema = json.loads((ROOT / "docs/report.schema.json").read_text(encoding="utf-8"))
    jsonschema.validate(json.loads(render_json(report)), schema)


def test_the_manual_names_every_field():
    manual = (ROOT / "docs/json-report.md").read_text(encoding="utf-8")
    fields = {field for record in json_schema()["$defs"].values() for field in record["properties"]}
    assert {field for field in fields if f"`{field}`" not in manual} == set()


def test_the_promised_fields_have_their_values():
    report = json.loads(render_json(failing_report()))
    job, failure = report["jobs"][0], report["failures"][0]

    assert (report["schema_version"], report["verdict"]) == (1, "failed")
    assert report["totals"]["jobs"].items() >= {"total": 30, "passed": 25, "failed": 5}.items()
    assert report["totals"]["cost_usd"] == 3.27
    assert job.items() >= {"id": 1, "status": "failed", "log": "read", "cause": "compile"}.items()
    assert (job["error"]["file"], job["error"]["line"]) == ("src/util_type.h", 212)
    assert failure.items() >= {"cause": "compile", "jobs": [1, 4, 16, 19], "novelty": "new"}.items()
    assert failure["condition"]["any_of"][0]["compiler_version"] == ["8", "9"]
    assert report["skipped_suites"][0].items() >= {"name": "Fft", "tests": 40}.items()
    assert report["slower"][0].items() >= {"job": 12, "seconds": 1140, "base_seconds": 570}.items()


def test_unknown_is_null():
    report = json.loads(render_json(make_report([make_job("test", state=LogState.UNREAD, seconds=None)])))
    unknown = ("tests", "job_seconds", "wall_seconds", "billed_minutes", "cost_usd")
    assert [report["totals"][field] for field in unknown] == [None] * len(unknown)
    assert [report["jobs"][0][field] for field in ("tests", "seconds", "error")] == [None] * 3
