"""What a reader does in the explorer: shares a view, pages through a list, uses a phone."""

import pytest

from bot.analysis.report import build_report
from bot.analysis.resolve import resolve
from bot.model.log import Category, Finding, LogState, Outcome
from bot.model.result import ParsedRun
from bot.model.run import Status, Step
from bot.sources.pages import read_page
from tests.explorer.chromium import cells, rows
from tests.explorer.runs import ERROR, matrix_run, name_of_test
from tests.support import make_job, make_run, make_test_run

MATRIX = build_report([matrix_run(jobs=104)])
IN_SIGHT = """node => {
  const box = node.getBoundingClientRect();
  return node.contains(document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2));
}"""


def in_sight(locator):
    """On the screen, and covered by nothing."""
    return locator.first.evaluate(IN_SIGHT)


def ready(page):
    page.wait_for_selector("#waiting", state="detached")


def pasted(text):
    page = read_page(text)
    return resolve(ParsedRun(page.run, page.logs))


def in_a_new_tab(page):
    address = page.url
    page.goto("about:blank")
    page.goto(address)


def follow_a_link_and_go_back(page):
    page.locator("#tests .detail a").first.click()
    page.wait_for_url("https://github.com/**")
    page.go_back()


@pytest.mark.parametrize("come_back", [in_a_new_tab, lambda page: page.reload(), follow_a_link_and_go_back])
def test_a_view_survives(explore, come_back):
    page = explore(MATRIX, may_request="https://github.com/")
    tests = page.locator("#tests")
    tests.get_by_label("Search tests").fill("sort sizes_")
    tests.get_by_role("button", name="Name", exact=True).click()
    tests.get_by_role("button", name=name_of_test(0), exact=True).click()
    tests.locator(".heat .failed").last.click()
    before = tests.inner_text()
    come_back(page)
    ready(page)
    assert tests.inner_text() == before and "clang 14, thrust, C++20" in before
    assert tests.get_by_label("Search tests").input_value() == "sort sizes_"
    assert in_sight(tests.locator(".detail a"))


@pytest.mark.parametrize("section", ["matrix", "tests", "jobs", "time"])
def test_a_link_to_a_section_opens_there(explore, section):
    page = explore(MATRIX)
    address = f"{page.url}#{section}"
    page.goto("about:blank")
    page.goto(address)
    ready(page)
    assert in_sight(page.locator(f"#{section} h2"))


def test_the_menu_keeps_the_readers_choices(explore):
    page = explore(MATRIX)
    page.get_by_label("Search jobs").fill("gcc 6")
    page.locator("nav").get_by_text("Matrix").click()
    assert in_sight(page.locator("#matrix h2"))
    assert page.url.endswith("#matrix&jobs.search=gcc+6")


def test_an_address_that_makes_no_sense_opens_the_usual_view(explore):
    page = explore(MATRIX)
    usual = cells(page.locator("#matrix"))
    page.goto(page.url + "#x&matrix.cell=%&tests.chosen=?&tests.job=-3&tests.list=y&jobs.page=-9&jobs.sort=z")
    page.reload()
    ready(page)
    assert cells(page.locator("#matrix")) == usual
    assert page.locator("#jobs").get_by_role("status").inner_text() == "1–20 of 104 jobs"


@pytest.mark.parametrize("state", [LogState.READ, LogState.UNREAD])
def test_a_test_that_passed_on_a_rerun_is_flaky_in_the_list_too(explore, state):
    passing = [make_test_run({"a": Outcome.PASSED, "b": Outcome.PASSED})]
    failing = [make_test_run({"a": Outcome.FAILED, "b": Outcome.PASSED})]
    first = make_job("one", findings=[Finding(Category.TEST, "Expected 3", test="a")], test_runs=failing)
    again = make_job("one", test_runs=passing * (state is LogState.READ), state=state, attempt=2)
    page = explore(make_run([again, make_job("two", test_runs=passing)], [first]))
    assert "Flaky" in page.inner_text("#causes")
    assert rows(page.locator("#tests"))[0][:2] == ["a", "1 flaky1 passed"]


def test_mean_times_leave_out_jobs_that_never_started(explore):
    names = ["CUDA11.1 gcc9", "CUDA11.1 gcc10", "CUDA11.1 gcc9 ${{ matrix.test }}", "CUDA12.0 gcc9"]
    table = "".join(f"{name}\n{time}\n" for name, time in zip(names, ["40s", "44s", "1s", "9s"], strict=True))
    page = explore(pasted(f"Job\tRun time\n{table}1m 34s"))
    assert cells(page.locator("#matrix"))[0].endswith(" 40 s")
    assert page.locator("#axes tr", has_text="CUDA 11.1").locator("td").all_inner_texts()[-2] == "42 s"


def test_the_step_table_counts_runs_of_no_time(explore):
    fates = [(Status.PASSED, 0), (Status.PASSED, 2), (Status.SKIPPED, 0)]
    page = explore(make_run([make_job("a", steps=(Step(1, "Set up", *fate),)) for fate in fates]))
    assert page.locator("#time tr", has_text="Set up").locator("td").all_inner_texts() == [
        "Set up",
        "2",
        "2 s",
    ]


@pytest.mark.parametrize("width", [360, 1280])
def test_a_chosen_cell_and_its_jobs_are_both_in_sight(explore, width):
    jobs = [make_job(f"{n} {std}", {"cuda": str(n), "std": std}) for n in range(60) for std in ("17", "20")]
    matrix = explore(make_run(jobs), width).locator("#matrix")
    for cell in (matrix.locator(".heat button").nth(n) for n in (0, 31, 119)):
        cell.click()
        assert in_sight(cell) and in_sight(matrix.locator(".detail tbody .name"))
        matrix.get_by_role("button", name="Close").click()


def test_a_wide_map_shows_its_failure_and_says_what_is_past_the_edge(explore):
    jobs = [
        make_job(
            "job", {"cuda": cuda, "python": f"3.{n}"}, status=Status.FAILED if n == 17 else Status.PASSED
        )
        for cuda in ("11", "12")
        for n in range(18)
    ]
    page = explore(make_run(jobs), width=360)
    matrix = page.locator("#matrix")
    matrix.get_by_label("Columns").select_option("Python")
    matrix.locator(".heat").evaluate("node => node.scrollIntoView({block: 'center', inline: 'start'})")
    page.reload()
    ready(page)
    matrix.locator(".cue", has_text="←").wait_for()
    assert in_sight(matrix.locator(".heat .failed"))
    assert in_sight(matrix.locator(".heat thead td"))  # No heading has slid over the rows' labels.
    matrix.locator(".scroll").evaluate("node => node.scrollLeft = 0")
    matrix.locator(".cue", has_text="more, 2 failed →").wait_for()


def test_a_tests_map_tells_not_run_from_not_known(explore):
    ran = [make_test_run({"a": Outcome.PASSED})]
    jobs = [
        make_job("test 14", {"std": "14"}, test_runs=ran),
        make_job("build 14", {"std": "14"}),
        make_job("test 17", {"std": "17"}, test_runs=[make_test_run({"b": Outcome.PASSED})]),
        make_job("test 20", {"std": "20"}, state=LogState.UNREAD),
    ]
    tests = explore(make_run(jobs)).locator("#tests")
    tests.get_by_role("button", name="a", exact=True).click()
    assert cells(tests) == ["C++14: passed", "C++17: not run", "C++20: unknown"]


def test_a_failed_sharded_target_keeps_its_cases(explore):
    cases = "Rect.\nFits/0 (shard 2)\n0.5s\nRect.\nArea (shard 1)\n250ms\n"
    footer = "Items per page:\n1 – 2 of 2\nBuild/Test Explorer\n//ui:rect Target status: Failed"
    page = explore(pasted(f"Target: ui:rect[0123456789abcdef]\n{cases}{footer}"))
    assert rows(page.locator("#tests")) == [
        ["Rect.Fits/0", "unknown", "2", "0.5 s"],
        ["Rect.Area", "unknown", "1", "0.25 s"],
    ]
    assert "shard 2 is the slowest" in page.inner_text("#shards")


@pytest.mark.parametrize(
    ("search", "found"),
    [("clang 15", [0]), ("clang15", [0]), ("llvm", [0]), ("gcc 6", [1]), ("6 gcc", [1]), ("amd64 12", [2])],
)
def test_jobs_are_found_by_their_axes_and_whole_numbers(explore, search, found):
    compilers = {
        "amd64 llvm15": ("clang", "15"),
        "amd64 gcc6": ("gcc", "6"),
        "amd64 gcc9 cuda12.6": ("gcc", "9"),
    }
    jobs = [make_job(name, {"compiler": c, "compiler_version": v}) for name, (c, v) in compilers.items()]
    section = explore(make_run(jobs)).locator("#jobs")
    section.get_by_label("Search jobs").fill(search)
    assert [row[0] for row in rows(section)] == [list(compilers)[index] for index in found]


def many_tests():
    names = [f"Suite.{'Long' * (n % 50)}{n}" for n in range(544)]
    return names, make_run([make_job("a", test_runs=[make_test_run(dict.fromkeys(names, Outcome.SKIPPED))])])


@pytest.mark.parametrize("width", [360, 1280])
def test_next_stays_under_the_pointer(explore, width):
    page = explore(many_tests()[1], width)
    tests = page.locator("#tests")
    tests.get_by_role("button", name="Next").hover()
    for _ in range(60):
        page.mouse.down()
        page.mouse.up()
    assert tests.get_by_role("status").inner_text() == "541–544 of 544 tests"
    assert tests.get_by_role("button", name="Next").evaluate("node => node.matches(':hover')")


def test_a_long_list_can_be_seen_and_copied_whole(explore):
    names, run = many_tests()
    page = explore(run)
    tests = page.locator("#tests")
    tests.get_by_role("button", name="Copy list").click()
    tests.get_by_role("button", name="Copied").wait_for()
    assert page.evaluate("navigator.clipboard.readText()").split("\n") == names
    tests.get_by_role("button", name="Show all").click()
    assert [row[0] for row in rows(tests)] == names


def test_show_all_tests_drops_every_filter(explore):
    tests = explore(MATRIX).locator("#tests")
    tests.get_by_label("Status").select_option("failed")
    tests.get_by_label("List").select_option("suites")
    tests.get_by_role("button", name="SortTests").click()
    tests.get_by_role("button", name="Show all tests").click()
    assert tests.get_by_role("status").inner_text() == "1–20 of 60 tests"
    assert tests.get_by_label("Status").input_value() == ""


def test_a_search_closes_a_chosen_test_only_if_it_excludes_it(explore):
    tests = explore(MATRIX).locator("#tests")
    tests.get_by_role("button", name=name_of_test(0), exact=True).click()
    tests.get_by_label("Search tests").fill("sort")
    assert tests.locator(".chosen").is_visible()
    tests.get_by_label("Search tests").fill("scan")
    assert not tests.locator(".chosen").is_visible()


def test_by_time_a_failed_cell_is_unlike_a_skipped_one(explore):
    fates = {"14": Status.FAILED, "17": Status.SKIPPED, "20": Status.PASSED}
    matrix = explore(make_run([make_job(n, {"std": n}, status=s) for n, s in fates.items()])).locator(
        "#matrix"
    )
    matrix.get_by_label("Show").select_option("time")
    signs = "cells => cells.map(cell => getComputedStyle(cell, '::before').content.slice(1, 2))"
    assert matrix.locator(".heat button").evaluate_all(signs)[:2] == ["✕", "»"]


def test_choosing_the_rows_axis_for_the_columns_swaps_them(explore):
    matrix = explore(MATRIX).locator("#matrix")
    matrix.get_by_label("Columns").select_option("Compiler")
    assert matrix.locator(".heat [scope=row]").all_inner_texts() == ["C++11", "C++14", "C++17", "C++20"]
    assert matrix.get_by_label("Rows", exact=True).input_value() == "std"


@pytest.mark.parametrize("width", [360, 700])
def test_a_message_is_shown_whole_and_folded_lists_have_plain_names(explore, width):
    page = explore(MATRIX, width)
    excerpt = page.locator("#causes pre", has_text=ERROR.message)
    assert excerpt.evaluate("node => node.scrollWidth <= node.clientWidth")
    assert sorted(page.locator("#causes summary").all_inner_texts()) == ["6 failed jobs", "8 failed jobs"]


def test_long_values_do_not_break_the_words_beside_them(explore):
    flags = ["-fsanitize=address,undefined -fno-sanitize=function -fno-sanitize-recover=all", "-O2"]
    jobs = [make_job(f"{std} {flag}", {"std": std, "flags": flag}) for std in ("17", "20") for flag in flags]
    table = explore(make_run(jobs)).locator("#axes table", has_text="flags")
    assert table.locator("tbody td:first-child").all_inner_texts()[0] == "-O2"
    lines = "cell => { const r = new Range(); r.selectNodeContents(cell); return r.getClientRects().length }"
    assert table.get_by_text("Outcomes").evaluate(lines) == 1
