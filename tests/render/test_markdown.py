"""Whatever a span holds, GitHub's parser shows it as typed and builds nothing from it."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from bot.render.document import Bullets, Code, CodeBlock, Heading, Paragraph, Strong, Table, link, sentence
from bot.render.markdown import write_markdown
from tests.render.reports import FRAGMENTS, LIVE_ON_GITHUB, Page

URL = "https://example.com/job"

texts = st.lists(st.sampled_from(FRAGMENTS), max_size=6).map("".join)
visible = texts.filter(str.strip)
spans = st.one_of(texts, texts.map(Code), visible.filter(lambda t: "]:" not in t).map(lambda t: link(t, URL)))
seeded = settings(max_examples=200, derandomize=True, deadline=None, database=None)


def typed(span):
    return span if isinstance(span, str) else span.text if isinstance(span, Code) else span.label


def squeezed(text):
    return re.sub(r"\s", "", text)


@seeded
@given(st.lists(spans, max_size=4), visible)
def test_any_text_is_shown_as_typed_in_every_kind_of_block(line, text):
    line = [*line, " ", Strong(text), " ", text]
    blocks = [
        Heading(3, line),
        Paragraph([line, [text]]),
        CodeBlock(text),
        Bullets([line, [text]]),
        Table([text, text], [[text, Code(text)]]),
    ]
    page = Page(write_markdown(blocks))

    whole = "".join(map(typed, line[:-4])) + text * 2
    assert squeezed(page.text) == squeezed(whole * 2 + text * 2 + whole + text * 5)
    assert " ".join(tag for tag in page.tags if tag not in ("code", "a")) == (
        "h3 strong p strong br pre ul li strong li table thead tr th th tbody tr td td"
    )
    assert set(page.links) <= {URL}
    assert not [prose for prose in page.prose if LIVE_ON_GITHUB.search(prose)]


@pytest.mark.parametrize(
    "text",
    [
        "CUB CUDA12.1 gcc / amd64 / Build gcc7/C++11",
        "build (ubuntu-22.04, Release)",
        "cub/util_type.cuh:212",
        "gcc ≤ 8 with C++11, or clang 14",
        "Build & test -> deploy",
    ],
)
def test_plain_words_stay_plain_for_e_mail(text):
    assert write_markdown([sentence(text)]) == text


def test_only_the_risky_words_become_code():
    written = write_markdown([sentence("ask @octocat about map<int, int>, see #12.")])
    assert written == "ask `@octocat` about `map<int, int>`, see `#12`."


def test_a_link_cannot_turn_into_a_reference_definition():
    page = Page(write_markdown([sentence(link("a]:b", URL))]))
    assert "a]:b" in page.text
    assert page.links == [URL]


@pytest.mark.parametrize(
    "url", ["javascript:alert(1)", "//example.com", "data:text/html,x", "https://a b", ""]
)
def test_only_web_addresses_are_linked(url):
    assert write_markdown([sentence(link("job", url))]) == "job"


def test_an_address_cannot_end_its_link_or_its_cell():
    page = Page(write_markdown([Table(["Job"], [[link("job", "https://example.com/a)|<b>")]])]))
    assert page.links == ["https://example.com/a%29%7C%3Cb%3E"]


@pytest.mark.parametrize("ticks", [3, 80, 300])
def test_no_run_of_backticks_closes_a_fence_or_a_span(ticks):
    text = "`" * ticks + "\n<b>@octocat"
    assert Page(write_markdown([CodeBlock(text), sentence(Code(text))])).tags == ["pre", "code", "p", "code"]
