"""Every rule of the table, on its own example and through the real scanner."""

import pytest

from bot.logs import read_annotations
from bot.logs.rule_table import RULES
from bot.logs.scanner import scan
from bot.logs.tools.places import unwrapped


def matches(rule, text):
    return rule.compile().match(unwrapped(text.removeprefix("##[error]").rstrip()))


def errors(text):
    log = scan([f"Starting\n{text}\n##[error]Process completed with exit code 1.\n".encode()])
    assert log.notices == ()
    return log.findings


@pytest.mark.parametrize("rule", RULES, ids=lambda rule: rule.example[:50])
def test_a_rule_recognises_its_example(rule):
    """And the example with each other literal in its place, where the pattern allows that."""
    assert matches(rule, rule.example)
    earlier = next((other.example for other in RULES if other.tool == rule.after), "")
    used = max((text for text in rule.literals if text in rule.example), key=len)
    for example in (rule.example.replace(used, text, 1) for text in rule.literals):
        if matches(rule, example):
            first = errors(f"{earlier}\n{example}")[0]
            assert (first.tool, first.category) == (rule.tool, rule.category), example


@pytest.mark.parametrize("linker", ["ld.lld-17", "/usr/bin/ld.lld-18.1", "ld64.lld", "arm-linux-ld.gold"])
def test_a_linker_is_known_under_any_name(linker):
    (error,) = errors(f"{linker}: error: undefined symbol: turn\n>>> referenced by m.cpp:3 (src/m.cpp:3)")
    assert (error.category, error.file, error.line) == ("link", "src/m.cpp", 3)


@pytest.mark.parametrize(
    "text",
    [
        "src/g.cpp:9:1: fatal error: error writing to cc.s: No space left on device",
        "CMake Error at CMakeLists.txt:3 (file):\n  file COPY failed: No space left on device.",
        "terminate called after throwing an instance of 'std::runtime_error'\n  what():  OOMKilled",
    ],
)
def test_a_higher_rank_replaces_the_error_that_holds_it(text):
    assert [error.category for error in errors(text)] == ["infra"]


def test_annotations_give_the_errors_by_which_the_runner_stopped_a_job():
    (stop,) = read_annotations(["The job has exceeded the maximum execution time of 5m0s"])
    assert (stop.category, stop.tool) == ("timeout", "actions")
    assert read_annotations([]) == ()
