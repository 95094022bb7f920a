"""Which jobs the matrix can drop."""

import re
from itertools import combinations
from random import Random

import pytest
import yaml

from bot.analysis.trends.cover import cheapest_cover
from tests.history.stories import NAMES, WORKFLOW, add_run, compile_error, gtest, history, save
from tests.large_run import build_names
from tests.support import SHARED, ci_verdict, needs_shared


def pairs(names, values=lambda name: re.split(r"[ /(),]+", name)):
    return {pair for name in names for pair in combinations(enumerate(values(name)), 2)}


@pytest.mark.parametrize("seed", range(10))
def test_the_cover_is_as_cheap_as_trying_every_set(seed):
    luck, items = Random(seed), range(12)
    costs = [luck.lognormvariate(0, 1) for _ in items]
    demands = [sum(1 << item for item in luck.sample(items, 3)) for _ in range(15)]
    needs = [1 << luck.randrange(item) if item and luck.random() < 0.3 else 0 for item in items]

    def cost(chosen):
        own = [item for item in items if chosen >> item & 1]
        is_cover = all(chosen & each for each in demands) and not any(needs[item] & ~chosen for item in own)
        return sum(costs[item] for item in own) if is_cover else float("inf")

    assert cost(cheapest_cover(costs, demands, needs)) == min(map(cost, range(1 << len(items))))


def test_a_large_matrix_keeps_every_pair_and_every_red_run(github, tmp_path):
    luck, names = Random(3), build_names()
    seconds = {name: round(900 * luck.lognormvariate(0, 0.6)) for name in names}
    faults = [luck.sample(names, size) for size in (1, 1, 2, 3, 1, 5)]
    for number, failed in enumerate([[], *faults, []]):
        add_run(github, dict.fromkeys(failed, compile_error(f"part{number}")), names, seconds.get)
    advice = history(save(github, tmp_path), "--logs", "failed")["advice"]
    assert pairs(advice["keep"]) == pairs(names)
    assert all(set(advice["keep"]) & set(failed) for failed in faults)
    assert advice["saved_share"] == pytest.approx(
        sum(map(seconds.get, advice["drop"])) / sum(seconds.values())
    )
    assert advice["saved_share"] > 0.7


@pytest.mark.parametrize("form", ["terminal", "markdown"])
def test_the_include_list_is_the_kept_jobs(month, form):
    text = ci_verdict("history", month[2], "-f", form).stdout
    entries = yaml.safe_load(re.search(r" *include:\n(?: +- .*\n)+", text)[0])["include"]
    names = [f"build ({entry['cxx']}, {entry['std']}, {entry['type']})" for entry in entries]
    assert history(month[2])["advice"]["keep"] == ["lint", *names]
    assert (len(names), pairs(names)) == (9, pairs(NAMES))


def test_the_back_test_names_the_red_run_that_the_older_half_would_miss(github, tmp_path):
    failing = (NAMES[0], None, NAMES[0], NAMES[1])
    runs = [add_run(github, {name: compile_error("x")} if name else {}, NAMES[:4]) for name in failing]
    advice = history(save(github, tmp_path), "--no-pairs")["advice"]
    assert (advice["keep"], advice["saved_share"]) == (NAMES[:2], 0.5)
    assert advice["back_test"] == {
        "runs": 2,
        "red_runs": 2,
        "caught": 1,
        "missed": [runs[3].id],
        "saved_share": 0.75,
    }


def test_two_causes_in_one_run_are_both_caught_and_a_flake_keeps_no_job(github, tmp_path):
    add_run(github, {NAMES[0]: compile_error("one"), NAMES[5]: compile_error("two")})
    for number in range(4):
        add_run(github, {NAMES[8 + number]: gtest("Io.Read")} if number % 2 == 0 else {})
    assert history(save(github, tmp_path), "--no-pairs")["advice"]["keep"] == [NAMES[0], NAMES[5]]


def test_a_kept_job_keeps_what_it_needs(github, tmp_path):
    test = WORKFLOW.partition("  build:")[2].replace("needs: lint", "needs: build")
    names = ["lint", *NAMES, *(name.replace("build", "test") for name in NAMES)]
    add_run(github, {names[-1]: gtest("Io.Read")}, names, files={"ci.yml": f"{WORKFLOW}  test:{test}"})
    assert history(save(github, tmp_path), "--no-pairs")["advice"]["keep"] == ["lint", NAMES[-1], names[-1]]


def test_one_run_is_advised_from_pairs_alone(github):
    advice = history(add_run(github).url, env=github.env)["advice"]
    assert (len(advice["keep"]), pairs(advice["keep"]), advice["back_test"]) == (9, pairs(NAMES), None)


@needs_shared
def test_a_pasted_usage_page():
    page = (SHARED / "samples/actions-usage-page-462-jobs.txt").read_text()
    report = history("-", input=page)

    def of_builds(names):
        pattern = r"(\w+) (nvrtc )?\D*([\d.]+).* Build (\w+)/C\+\+(\d+)"
        return pairs([n for n in names if " Build " in n], lambda name: re.match(pattern, name).groups())

    assert of_builds(report["advice"]["keep"]) == of_builds(page.splitlines())
    assert len(report["advice"]["keep"]) < 60
    assert report["advice"]["never_started_jobs"] == 230
    assert "looks cut short" in report["notices"][0]


def test_a_matrix_with_a_number_that_json_lacks_gets_no_include_list(github, tmp_path):
    names = [name.replace(" 14,", " Infinity,") for name in NAMES]
    add_run(github, names=names, files={"ci.yml": WORKFLOW.replace("[14,", "[123e4567,")})
    advice = history(save(github, tmp_path))["advice"]
    assert advice["drop"] and advice["include"] == {}
