"""The HTML report, in Chromium."""

import pytest

from tests.explorer.chromium import CHROMIUM, launch
from tests.history.stories import NAMES, add_run, gtest, save
from tests.support import ci_verdict

pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")


@pytest.fixture(scope="module")
def browser():
    with launch() as browser:
        yield browser


@pytest.fixture
def show(browser, tmp_path):
    """Opens a folder's page. The test fails on any policy violation, and on any other request."""
    path, faults, tab = tmp_path / "history.html", [], browser.new_page()
    tab.on("console", lambda message: faults.append(message.text))
    tab.on("request", lambda request: request.url == path.as_uri() or faults.append(request.url))

    def open_page(folder, width=1280):
        assert ci_verdict("history", folder, "-o", path).returncode == 0
        tab.set_viewport_size({"width": width, "height": 800})
        tab.goto(path.as_uri())
        return tab

    yield open_page
    tab.close()
    assert faults == []


def test_the_plots_have_a_dot_for_each_run_and_mark_the_slowdown(show, month):
    page = show(month[2])
    assert page.locator(".plot h3").all_inner_texts() == ["Wall time", "Job time", "Queue time", "List price"]
    plot = page.locator(".plot").first
    dots = plot.locator("circle").evaluate_all("dots => dots.map(dot => dot.getBoundingClientRect())")
    assert (len(dots), plot.locator("circle.failed").count()) == (30, 12)
    assert max(dot["y"] for dot in dots[15:]) < min(dot["y"] for dot in dots[:15])
    step = plot.locator(".step").evaluate("line => line.getBoundingClientRect().x")
    assert dots[14]["x"] < step < dots[15]["x"]


def test_the_grid_puts_each_failure_in_its_runs_column_and_links_to_it(show, month):
    row = show(month[2]).locator(f'#grid span[title="{NAMES[0]}"] + svg')
    whole = row.bounding_box()

    def columns(kind):
        boxes = [cell.bounding_box() for cell in row.locator(f"rect.{kind}").all()]
        return [round(30 * (box["x"] - whole["x"]) / whole["width"]) for box in boxes]

    assert (columns("flaky"), columns("failed")) == ([2], [11, 12, 13, 27, 28, 29])
    run = month[1][2]
    assert row.locator("a").first.get_attribute("href") == f"{run.url}/job/{run.jobs[1].id}"


def test_it_fits_a_phone(show, month):
    page = show(month[2], width=375)
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    cells = page.locator("td:visible").evaluate_all(
        "cells => cells.map(each => each.getBoundingClientRect())"
    )
    assert all(cell["right"] <= 375 and cell["height"] < 70 for cell in cells)


def test_names_stay_text(show, github, tmp_path):
    name = '<img src=x onerror="alert(1)"> </svg> & co'
    for number in range(4):
        add_run(github, {name: gtest("Io.Read")} if number % 2 == 0 else {}, [name, "other"], workflow=name)
    page = show(save(github, tmp_path / "runs"))
    assert page.locator("img, script").count() == 0
    assert all(name in page.locator(part).inner_text() for part in ("header", "#flaky", "#failing", "#grid"))
