import re

import pytest

from bot.analysis.report import build_report
from bot.model.report import Report
from bot.render.html import render_html
from tests.explorer.chromium import CHROMIUM, launch, load


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("chromium is not on PATH")
    with launch() as browser:
        yield browser


@pytest.fixture(scope="module")
def tab(browser):
    context = browser.new_context(permissions=["clipboard-read", "clipboard-write"])
    context.route(re.compile("^http"), lambda route: route.fulfill(body=""))  # Nothing leaves the browser.
    return context.new_page()


@pytest.fixture
def explore(tab, tmp_path):
    """Opens HTML, a run or a report. A script error, policy violation or other request fails the test."""
    path, faults = tmp_path / "report.html", []
    allowed = [path.as_uri()]
    listeners = {
        "pageerror": lambda error: faults.append(error),
        "console": lambda message: faults.append(message.text),
        "request": lambda request: request.url.startswith(tuple(allowed)) or faults.append(request.url),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)

    def show(source, width=1280, may_request=None):
        allowed.extend(filter(None, [may_request]))
        if not isinstance(source, str):
            source = render_html(source if isinstance(source, Report) else build_report([source]))
        path.write_text(source, encoding="utf-8")
        tab.goto("about:blank")
        tab.set_viewport_size({"width": width, "height": 800})
        load(tab, path)
        return tab

    yield show
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert faults == []
