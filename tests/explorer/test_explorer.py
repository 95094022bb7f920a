import pytest

from bot.analysis.report import build_report
from bot.model.log import Case, Category, Finding, Log, LogState, Outcome, Selection, Target
from bot.model.run import Status
from bot.render.html import render_html
from tests.explorer.chromium import cells, load, rows
from tests.explorer.runs import matrix_run, name_of_test
from tests.support import make_job, make_run, make_test_run

HOSTILE = "</script><img src=x onerror=alert(1)>\"'><!-- $script vector<int> &amp;"
MATRIX = matrix_run(jobs=104)


def test_the_verdict_and_causes_need_no_script(browser):
    with browser.new_page(java_script_enabled=False) as page:
        page.set_content(render_html(build_report([MATRIX])))
        assert page.inner_text("h1").startswith("14 of 104 jobs failed, from 2 causes")
        assert "'remove_cvref_t' is not a member of 'std'" in page.inner_text("#causes")
        assert "gcc ≤ 8 with C++11" in page.inner_text("#causes")
        assert page.is_visible("#waiting") and not page.is_visible("#matrix")


def test_the_heat_map_follows_the_chosen_axes(explore):
    matrix = explore(MATRIX).locator("#matrix")
    assert (len(cells(matrix)), len(cells(matrix, ".failed"))) == (104, 14)
    matrix.get_by_label("Rows", exact=True).select_option("Compiler family")
    matrix.get_by_label("Column groups").select_option("none")
    assert matrix.locator(".heat .failed").all_inner_texts() == ["2/12"] * 4 + ["6/14"]
    matrix.locator(".heat .failed").last.click()
    assert matrix.locator("h4").inner_text() == "gcc, C++11"
    assert [status for _, status, _ in rows(matrix)] == ["failed"] * 6 + ["passed"] * 4


def test_the_heat_map_times_only_jobs_that_ran_to_the_end(explore):
    jobs = [
        make_job("a", {"std": "17"}, seconds=60),
        make_job("b", {"std": "17"}, seconds=180),
        make_job("c", {"std": "17"}, seconds=1, status=Status.CANCELLED),
        make_job("d", {"std": "98"}, seconds=5, status=Status.FAILED),
    ]
    matrix = explore(make_run(jobs)).locator("#matrix")
    matrix.get_by_label("Show").select_option("time")
    assert matrix.locator(".heat th").all_inner_texts() == ["C++98", "C++17"]
    assert matrix.locator(".heat button").all_inner_texts() == ["", "2 min"]
    assert cells(matrix, ".failed") == ["C++98: failed"]


def test_a_failure_without_axes_shows_beside_the_heat_map(explore):
    jobs = [
        make_job("a", {"std": "17"}),
        make_job("b", {"std": "20"}),
        make_job("lint", status=Status.FAILED),
    ]
    assert "Outside the matrix: failed" in explore(make_run(jobs)).inner_text("#matrix")


def test_the_keyboard_moves_through_the_heat_map(explore):
    page = explore(MATRIX)
    page.locator("#matrix").get_by_label("Show").focus()
    for key in ("Tab", "ArrowDown", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    assert page.inner_text("#matrix h4") == "clang 10, cub, C++14"
    page.keyboard.press("Tab")
    assert not page.evaluate("document.activeElement.closest('.heat')")


def test_tests_are_searched_filtered_sorted_and_paged(explore):
    tests = explore(MATRIX).locator("#tests")
    assert rows(tests)[0][:2] == [name_of_test(0), "8 failed90 passed"]
    tests.get_by_role("button", name="Next").click()
    assert tests.get_by_role("status").inner_text() == "21–40 of 60 tests"
    tests.get_by_label("Search tests").fill("SIZES_5 reduce")
    tests.get_by_role("button", name="Name").click()
    assert [row[0] for row in rows(tests)] == [name_of_test(n) for n in (50, 58, 54)]
    tests.get_by_label("Status").select_option("skipped")
    assert tests.get_by_role("status").inner_text() == "No test matches"
    tests.get_by_label("Search tests").fill("")
    assert tests.get_by_role("status").inner_text() == "15 tests"


def test_a_chosen_test_shows_across_the_matrix(explore):
    tests = explore(MATRIX).locator("#tests")
    tests.get_by_role("button", name=name_of_test(0), exact=True).press("Enter")
    assert len(cells(tests)) == 104
    assert [label.split(",")[0] for label in cells(tests, ".not-run")] == ["gcc 6"] * 2 + ["gcc 7"] * 2 + [
        "gcc 8"
    ] * 2
    assert [label.partition(",")[0] for label in cells(tests, ".failed")] == ["clang 14"] * 8


def test_a_suite_leads_to_its_tests(explore):
    tests = explore(MATRIX).locator("#tests")
    tests.get_by_label("List").select_option("suites")
    assert rows(tests)[-1][:3] == ["HistogramTests", "1,470 skipped", "15"]
    tests.get_by_role("button", name="ScanTests").click()
    assert {row[0] for row in rows(tests)} == {name_of_test(n) for n in range(1, 60, 4)}


def test_results_keep_their_names_whatever_their_order(explore):
    first = make_test_run({"a": Outcome.FAILED, "b": Outcome.PASSED}, {"a": 1, "b": 2})
    second = make_test_run({"c": Outcome.FLAKY, "b": Outcome.PASSED, "a": Outcome.PASSED}, {"a": 4})
    page = explore(make_run([make_job("one", test_runs=[first]), make_job("two", test_runs=[second])]))
    tests = page.locator("#tests")
    assert rows(tests) == [
        ["a", "1 failed1 passed", "5 s", "4 s"],
        ["c", "flaky", "–", "–"],
        ["b", "2 passed", "2 s", "2 s"],
    ]
    tests.get_by_role("button", name="a", exact=True).click()
    assert rows(tests.locator(".chosen")) == [["oneTest a fails", "failed", "1 s"], ["two", "passed", "4 s"]]
    tests.get_by_role("button", name="Close").click()
    tests.get_by_label("Job", exact=True).select_option("one")
    assert rows(tests) == [["a", "failed", "1 s"], ["b", "passed", "2 s"]]
    assert not page.is_visible("#matrix")


def test_the_timeline_starts_with_the_job_that_finished_last(explore):
    jobs = explore(MATRIX).locator("#jobs")
    last = max(MATRIX.run.jobs, key=lambda job: job.queued_seconds + job.seconds)
    assert jobs.locator("tbody a").first.get_attribute("href") == last.url
    track, bar = (jobs.locator(part).first.bounding_box() for part in (".track", ".track .run"))
    assert bar["x"] + bar["width"] == pytest.approx(track["x"] + track["width"], abs=1)
    jobs.get_by_label("Status").select_option("failed")
    jobs.get_by_label("Search jobs").fill("gcc")
    assert len(rows(jobs)) == 6


def test_a_bazel_target_lists_cases_shards_and_parameters(explore):
    cases = Case("Shape.Flat/0", Outcome.PASSED, 0.25, 3, "false"), Case("Shape.Deep", Outcome.FAILED, 1, 27)
    targets = (Target("//xla:reshape", Outcome.FAILED, 2, shards=30, cases=cases),)
    runs = (make_test_run({"//xla:reshape": Outcome.FAILED}, runner="bazel"),)
    page = explore(make_run([make_job("page", log=Log(LogState.READ, test_runs=runs, targets=targets))]))
    tests = page.locator("#tests")
    expected = [["Shape.Deep", "failed", "27", "", "1 s"], ["Shape.Flat/0", "passed", "3", "false", "0.25 s"]]
    assert rows(tests) == expected
    tests.get_by_label("List").select_option("targets")
    assert rows(tests) == [["//xla:reshape", "failed", "2", "30", "2 s"]]
    tests.get_by_role("button", name="//xla:reshape").click()
    assert rows(tests) == expected
    assert "shard 27 is the slowest" in page.inner_text("#shards")


def test_a_page_of_run_times_opens_on_time(explore):
    jobs = [make_job(std, {"std": std}, status=Status.UNKNOWN, seconds=int(std)) for std in ("11", "14")]
    page = explore(make_run(jobs))
    assert page.locator(".heat button").all_inner_texts() == ["11 s", "14 s"]
    assert not page.is_visible("#tests")


def test_a_gn_selection_is_shown(explore):
    log = Log(LogState.READ, selection=Selection("Found dependency", 4, test_targets=("//lld:check",)))
    page = explore(make_run([make_job("gn", log=log, seconds=None, status=Status.UNKNOWN)]))
    assert "//lld:check" in page.inner_text("#selection")


def test_a_run_without_jobs_has_a_page(explore):
    assert explore(make_run([])).inner_text("h1") == "No job ran"


def hostile_run(text):
    error = Finding(Category.COMPILE, text, text, 1, f"{text}\n{text}")
    tests = make_test_run({text: Outcome.FAILED})
    jobs = [
        make_job(text, {text: value}, [error], test_runs=[tests], url="javascript:alert(1)", labels=(text,))
        for value in (text, "__proto__")
    ]
    names = dict.fromkeys(("workflow", "branch", "repository"), text)
    return make_run(jobs, notices=(text,), url="data:text/html,x", repository_url="javascript:1", **names)


def test_hostile_text_stays_text(explore):
    page = explore(hostile_run(HOSTILE))
    page.locator("#tests .link").click()
    assert page.title().endswith(HOSTILE)
    for place in (
        "aside",
        "#causes pre",
        "#matrix .heat",
        "#tests .link",
        ".chosen h3",
        "#jobs .name >> nth=1",
    ):
        assert HOSTILE in page.locator(place).first.text_content(), place
    assert page.locator("img, [onerror], [href]:not([href^='#'])").count() == 0


def test_the_policy_runs_no_other_script(browser, tmp_path):
    path = tmp_path / "report.html"
    html = render_html(build_report([matrix_run(jobs=1, failing=False)]))
    path.write_text(html.replace("<main>", "<main><script>window.ran = true</script>"), encoding="utf-8")
    with browser.new_page() as page:
        load(page, path)
        assert page.evaluate("window.ran") is None


@pytest.mark.parametrize("run", [MATRIX, hostile_run("long" * 60)], ids=["matrix", "long names"])
def test_nothing_is_wider_than_a_phone(explore, run):
    page = explore(run, width=360)
    page.locator("#tests .link").first.click()
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_the_page_follows_the_colour_scheme(explore):
    page, backgrounds = explore(matrix_run(jobs=1, failing=False)), []
    for scheme in ("dark", "light"):
        page.emulate_media(color_scheme=scheme)
        backgrounds.append(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert backgrounds == ["rgb(16, 19, 23)", "rgb(255, 255, 255)"]


def test_every_status_has_a_sign_of_its_own(explore):
    page = explore(make_run([make_job(status, {"kind": status}, status=status) for status in Status]))
    signs = "cells => cells.map(cell => getComputedStyle(cell, '::before').content)"
    assert len(set(page.locator(".heat button").evaluate_all(signs))) == len(Status)
