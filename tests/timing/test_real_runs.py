"""Totals of real runs, against arithmetic done here on the raw payloads."""

import json
import shutil
from datetime import datetime

import pytest

from bot.analysis.resolve import resolve
from bot.analysis.resolve.pairing import Comparison
from bot.analysis.timing import measure
from bot.model.result import ParsedRun
from bot.sources.files import read_files
from bot.sources.saved import SavedRun
from tests.support import SHARED, needs_shared

pytestmark = needs_shared
API = SHARED / "public" / "api"
RUNS = sorted(file.name.removesuffix(".jobs.json") for file in API.glob("*.jobs.json"))
LIST_PRICES = {"ubuntu": 0.006, "windows": 0.010, "macos": 0.062}


def moment(stamp):
    return int(datetime.fromisoformat(stamp).timestamp())


def sample(name):
    page = read_files([str(SHARED / "samples" / name)])
    return measure([Comparison(resolve(ParsedRun(page.run, page.logs)))], {})


@pytest.mark.parametrize("name", RUNS)
def test_totals_match_the_payloads(name, tmp_path):
    for file in API.glob(f"{name}.*.json"):
        shutil.copy(file, tmp_path / file.name.partition(".")[2])
    timing = measure([Comparison(resolve(ParsedRun(SavedRun(tmp_path).run, {})))], {})

    ran = [job for job in json.loads((tmp_path / "jobs.json").read_text())["jobs"] if job.get("runner_name")]
    spans = [range(moment(job["started_at"]), moment(job["completed_at"])) for job in ran]
    minutes = [(len(span) + 59) // 60 for span in spans]
    assert timing.job_seconds == sum(map(len, spans))
    assert timing.cost.billed_minutes == sum(minutes)
    assert timing.peak_parallelism == max(sum(span.start in other for other in spans) for span in spans)
    failed = (len(span) for job, span in zip(ran, spans, strict=True) if job["conclusion"] == "failure")
    assert timing.failed_seconds == sum(failed)

    prices = [
        LIST_PRICES.get(job["labels"][0].lower().split("-")[0]) if len(job["labels"]) == 1 else None
        for job in ran
    ]
    assert timing.cost.unpriced_jobs == prices.count(None)
    usd = sum(price * billed for price, billed in zip(prices, minutes, strict=True) if price)
    assert timing.cost.usd == (pytest.approx(usd) if usd else None)

    if all(job.get("run_attempt", 1) == 1 for job in ran):
        created = [
            min(moment(job.get("created_at", job["started_at"])), moment(job["started_at"])) for job in ran
        ]
        assert timing.wall_seconds == max(span.stop for span in spans) - min(created)
        assert (timing.queued_seconds or 0) == sum(span.start for span in spans) - sum(created)


def test_the_usage_page_gives_514_minutes():
    timing = sample("actions-usage-page-462-jobs.txt")
    assert (timing.job_seconds, timing.cost.billed_minutes, timing.wall_seconds) == (5493, 514, None)
    assert {share.name for share in dict(timing.by_axis)["cuda"]} == {"11.1", "12.1"}


def test_the_sharded_page_names_shard_27():
    (sharding,) = sample("bazel-sharded-target-page.txt").shardings
    assert sharding.seconds[0] == (27, 0.959)
    assert 0.959 / sharding.mean_seconds == pytest.approx(2, rel=0.15)


def test_the_target_page_names_its_slowest_case():
    timing = sample("bazel-target-page.txt")
    assert (timing.slowest_tests[0].name, timing.test_seconds) == ("ConcatTest.Concat_Nothing", 2.868)


def test_the_ctest_log_gives_its_own_total():
    assert sample("ctest-1879-one-line.txt").test_seconds == 2481.51
