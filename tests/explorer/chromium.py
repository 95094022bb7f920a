"""Starts the Chromium that is on PATH, with none of its own traffic."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def launch():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=FLAGS)


def load(page, path):
    """Returns once the page's script has filled every section."""
    page.goto(path.as_uri())
    page.wait_for_selector("#waiting", state="detached")


def rows(section):
    cells = "rows => rows.map(row => [...row.cells].map(cell => cell.textContent))"
    return section.locator(".paged tbody tr").evaluate_all(cells)


def cells(section, kind="button"):
    return section.locator(f".heat {kind}").evaluate_all("cells => cells.map(cell => cell.ariaLabel)")
