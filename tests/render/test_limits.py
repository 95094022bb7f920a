"""Any text and any size leave each output within its limits, with its structure intact."""

import random
import re

import pytest
from rich.cells import cell_len

from bot.model.report import Conclusion
from bot.render.check import render_check
from bot.render.comment import render_comment
from bot.render.full import render_full
from bot.render.terminal import render_terminal
from tests.render.reports import FRAGMENTS, LIVE_ON_GITHUB, RUN, Page, report_of_text

OUR_TAGS = {"h2", "h3", "h4", "p", "br", "a", "strong", "code", "pre", "ul", "li"}
OUR_TAGS |= {"table", "thead", "tbody", "tr", "th", "td"}


def hostile(seed, fragments):
    choices = random.Random(seed).choices
    return lambda: "x" + "".join(choices(FRAGMENTS, k=fragments)) + "x"


def assert_inert(markdown, folds=False):
    page = Page(markdown)
    assert set(page.tags) <= OUR_TAGS | ({"details", "summary"} if folds else set())
    assert all(address.startswith(RUN) for address in page.links)
    assert not [prose for prose in page.prose if LIVE_ON_GITHUB.search(prose)]
    return page


def assert_comment_fits(comment):
    assert len(comment.splitlines()) <= 58
    assert len(comment.encode()) <= 11_500


@pytest.mark.parametrize("seed", range(25))
def test_hostile_text_leaves_the_same_blocks_as_plain_text(seed):
    def blocks(page):
        return [tag for tag in page.tags if tag not in ("code", "a")]

    plain, risky = report_of_text(lambda: "word", jobs=3), report_of_text(hostile(seed, 4), jobs=3)
    assert blocks(assert_inert(render_comment(risky, RUN))) == blocks(Page(render_comment(plain, RUN)))
    written = assert_inert(render_full(risky, 65_535))
    assert written.tags.count("h3") == Page(render_full(plain, 65_535)).tags.count("h3")


@pytest.mark.parametrize(
    ("jobs", "causes", "fragments"), [(1, 1, 1), (60, 7, 10), (462, 100, 3), (14, 6, 400), (5000, 100, 1)]
)
def test_every_output_fits_at_any_size(jobs, causes, fragments):
    report = report_of_text(hostile(jobs, fragments), jobs, causes)

    comment = render_comment(report, RUN)
    assert_comment_fits(comment)
    assert assert_inert(comment).text.rstrip().endswith("Full report")
    check = render_check(report, Conclusion.NEUTRAL)
    assert len(check.summary.encode()) <= 65_535
    assert len(check.title) <= 255
    assert_inert(check.summary, folds=True)


@pytest.mark.parametrize("unit", ["🙂", "` 🙂 ", "|", "\n", "`" * 50 + " a "])
def test_the_widest_text_and_longest_addresses_still_fit(unit):
    url = RUN + "/" + "(" * 550
    report = report_of_text(lambda: "x" + unit * 1000, jobs=6, causes=2, url=url)
    assert_comment_fits(render_comment(report, url))
    assert len(render_check(report, Conclusion.ACTION_REQUIRED).summary.encode()) <= 65_535


def test_the_least_important_sections_go_first_and_are_named():
    report = report_of_text(lambda: "é" * 30, jobs=100, causes=40)
    whole, cut = render_full(report, 2**22), render_full(report, 20_000)

    assert "Left out" not in whole
    assert len(cut.encode()) <= 20_000
    assert all(kept in cut for kept in ("#### 1. ", "### Notices", "### Not tested"))
    assert "#### 40. " not in cut
    dropped = 40 - cut.count("\n#### ") + cut.count("### Tests")
    assert f"Left out to fit the size limit: the details of {dropped} causes" in cut


@pytest.mark.parametrize("seed", range(8))
def test_the_terminal_gets_no_escape_code_or_workflow_command(seed):
    text = render_terminal(report_of_text(hostile(seed, 25)), width=80, colour=False)
    assert not re.search(r"\x1b|##\[|^\s*::", text, re.MULTILINE)


def test_the_terminal_wraps_to_its_width_and_reads_no_markup():
    text = render_terminal(report_of_text(lambda: "[bold]:smile:[/] " * 3), width=80, colour=False)
    assert "[bold]:smile:[/]" in text
    assert max(map(cell_len, text.splitlines())) <= 80


def test_the_terminal_has_colour_when_asked():
    assert "\x1b[1m" in render_terminal(report_of_text(lambda: "word"), width=80, colour=True)
