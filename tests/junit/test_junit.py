"""`reports/` holds what the real runners wrote for a few tiny tests."""

import json
import math
from pathlib import Path
from xml.etree import ElementTree

import pytest

from bot.errors import UserError
from bot.logs.junit import read_junit
from bot.model.log import MAX_FINDINGS, Counts, LogState, Outcome
from tests.support import SHARED, needs_shared

REPORTS = Path(__file__).with_name("reports")


def read(xml, label="report.xml"):
    return read_junit([xml if isinstance(xml, bytes) else xml.encode()], label)


def report(runner):
    return read((REPORTS / f"{runner}.xml").read_bytes())


def suite(*cases):
    return f"<testsuite>{''.join(cases)}</testsuite>"


@pytest.mark.parametrize(
    ("runner", "counts", "test", "message", "place"),
    [
        ("ctest", Counts(1, 3, 2), "rect.grow", "40+1 Which is: 41 42", ("g.cpp", 3)),
        ("gtest", Counts(3, 2, 2), "Rect.Grow", "40+1 Which is: 41 42", ("g.cpp", 3)),
        ("boost", Counts(2, 1), "matrix/inverse", "check 1+1 == 3 has failed [2 != 3]", ("b.cpp", 6)),
        ("catch2", Counts(3, 1), "clamp limits/just above", "with expansion: 11 == 10", ("c.cpp", 4)),
        ("doctest", Counts(2, 1), "span slices/front", "values: CHECK( 3 == 2 )", ("d.cpp", 4)),
        ("pytest", Counts(2, 2), "tests/test_a.py::TestBox::test_area", "== 7", ("tests/test_a.py", 4)),
    ],
)
def test_each_runner_is_recognised_and_explained(runner, counts, test, message, place):
    log = report(runner)
    [run] = log.test_runs
    first = log.findings[0]
    assert (run.framework.name, run.counts, run.from_xml) == (runner, counts, True)
    assert (first.test, (first.file, first.line), first.generic) == (test, place, False)
    assert first.message.endswith(message)
    assert sorted(finding.test for finding in log.findings) == sorted(run.names_with(Outcome.FAILED))


def test_an_error_reads_the_same_in_googletest_xml_and_in_ctest_output():
    own, nested = report("gtest").findings[0], report("ctest").findings[0]
    assert (own.message, own.test) == (nested.message, nested.case)


def test_an_error_with_no_place_points_at_its_test():
    thrown = report("gtest").findings[1]
    assert ("bad rect" in thrown.message, thrown.file, thrown.line) == (True, "g.cpp", 6)


def test_ctest_fails_a_test_that_could_not_run():
    [run] = report("ctest").test_runs
    assert run.names_with(Outcome.SKIPPED) == ["gpu", "old"]
    assert "missing" in run.names_with(Outcome.FAILED)


def test_unrecognised_output_is_never_quoted():
    log = report("ctest")
    assert next(finding for finding in log.findings if finding.test == "login").generic
    assert "hunter2" not in repr(log)


def test_secrets_in_a_message_are_masked():
    token = "ghp_" + "a1" * 18
    assert token not in repr(read(suite(f'<testcase name="{token}"><error message="{token}"/></testcase>')))


def test_lit_tests_are_named_as_on_the_console():
    log = read(
        '<testsuites time="1"><testsuite name="widgets" tests="2">'
        '<testcase classname="widgets.io/fast" name="a.cpp"/>'
        '<testcase classname="widgets.widgets" name="b.cpp"/>'
        "</testsuite></testsuites>"
    )
    assert log.test_runs[0].names == ("widgets :: io/fast/a.cpp", "widgets :: b.cpp")


@pytest.mark.parametrize(
    ("case", "outcome"),
    [
        ("><skipped/><failure/>", Outcome.FAILED),
        ("><error/><skipped/>", Outcome.FAILED),
        ("><flakyFailure/><skipped/>", Outcome.SKIPPED),
        ("><flakyFailure/>", Outcome.FLAKY),
        (' status="disabled">', Outcome.SKIPPED),
        (' status="failed">', Outcome.FAILED),
        ("><system-out>error: no</system-out>", Outcome.PASSED),
    ],
)
def test_the_worst_result_of_a_case_counts(case, outcome):
    log = read(suite(f'<testcase name="a"{case}</testcase>'))
    assert log.test_runs[0].outcomes == bytes([outcome])
    assert len(log.findings) == (outcome is Outcome.FAILED)


def test_header_totals_are_not_counted():
    log = read('<testsuite tests="6" failures="1"/>')
    assert log.test_runs[0].counts == Counts()
    assert "lists none" in log.notices[0]


@pytest.mark.parametrize("time", ["", "soon", "-1", "inf", "1e99"])
def test_a_senseless_time_is_unknown(time):
    assert math.isnan(read(suite(f'<testcase name="a" time="{time}"/>')).test_runs[0].seconds[0])


@pytest.mark.parametrize(
    ("failure", "place"),
    [
        ('<failure message="x" file="/__w/app/app/src/a.cc" line="0"/>', ("src/a.cc", 1)),
        (r"<failure>D:\a\app\app\src\a.cc(7): wrong</failure>", ("src/a.cc", 7)),
        (
            "<failure>/usr/include/c++/12/array:9: wrong\n/usr/include/x.h:3\nsrc/a.cc:4</failure>",
            ("src/a.cc", 4),
        ),
        ("<failure>wrong</failure>", (None, None)),
    ],
)
def test_the_place_is_in_the_repository(failure, place):
    [finding] = read(suite(f'<testcase name="a">{failure}</testcase>')).findings
    assert (finding.file, finding.line) == place


@pytest.mark.parametrize(
    ("declared", "codec", "name"),
    [
        ("UTF-8", "utf-8-sig", "größe"),
        ("UTF-16", "utf-16", "größe"),
        ("windows-1252", "cp1252", "größe €"),
        ("Shift_JIS", "shift_jis", "大きさ"),
    ],
)
def test_the_declared_encoding_is_used(declared, codec, name):
    xml = f'<?xml version="1.0" encoding="{declared}"?><testsuite><testcase name="{name}"/></testsuite>'
    assert read(xml.encode(codec)).test_runs[0].names == (name,)


def test_chunk_boundaries_do_not_matter():
    xml = (REPORTS / "gtest.xml").read_bytes()
    assert read_junit((xml[i : i + 7] for i in range(0, len(xml), 7)), "report.xml") == read(xml)


def test_a_file_cut_anywhere_is_partial():
    xml = (REPORTS / "gtest.xml").read_bytes().strip()
    for end in range(300, len(xml), 41):
        log = read(xml[:end])
        assert (log.state, log.test_runs[0].finished) == (LogState.PARTIAL, False)
        assert "cut short" in log.notices[0]


@pytest.mark.parametrize(
    ("xml", "words"),
    [
        ("", "not well-formed"),
        ("<testsuite><a></b></testsuite>", "not well-formed"),
        ('<?xml version="1.0" encoding="klingon"?><testsuite/>', "not well-formed"),
        ("<Catch2TestRun/>", "not JUnit XML"),
        ('<!DOCTYPE a [<!ENTITY b "c">]><testsuite name="&b;"/>', "DTD"),
        ("<testsuite>" * 200, "deep"),
    ],
    ids=range(6),
)
def test_bad_xml_is_refused_by_name(xml, words):
    with pytest.raises(UserError, match=f"report.xml .*{words}"):
        read(xml)


def test_an_endless_tag_is_refused():
    with pytest.raises(UserError, match="limit"):
        read_junit([b'<testsuite name="', *[b"a" * (6 << 20)] * 4], "report.xml")


def test_long_text_is_no_long_tag():
    chunks = [
        b'<testsuite><testcase name="a"><system-out>',
        *[b"a" * (6 << 20)] * 4,
        b"</system-out></testcase>",
    ]
    assert read_junit([*chunks, b"</testsuite>"], "report.xml").state is LogState.READ


def test_failures_past_the_cap_are_still_counted():
    log = read(suite(*(f'<testcase name="t{n}"><failure/></testcase>' for n in range(MAX_FINDINGS + 5))))
    assert (log.test_runs[0].counts.failed, len(log.findings)) == (MAX_FINDINGS + 5, MAX_FINDINGS)
    assert log.findings_cut


@needs_shared
def test_other_tools_files_are_counted_by_their_cases():
    def outcome(case):
        children = {child.tag for child in case}
        if children & {"error", "failure"}:
            return Outcome.FAILED
        if "skipped" in children or case.get("status") == "disabled":
            return Outcome.SKIPPED
        return Outcome.FLAKY if "flakyFailure" in children else Outcome.PASSED

    paths = [path for path in (SHARED / "junit").glob("*.xml") if "non-junit" not in path.name]
    assert paths
    for path in paths:
        expected = bytes(map(outcome, ElementTree.parse(path).iter("testcase")))
        assert read(path.read_bytes()).test_runs[0].outcomes == expected, path.name


@needs_shared
def test_ctest_reports_agree_with_their_consoles():
    checked = 0
    for path in (SHARED / "tool-logs").glob("*.expected.json"):
        files = [
            xml.read_bytes() for xml in path.parent.glob(path.name.replace("expected.json", "report*.xml"))
        ]
        runs = [read(xml).test_runs[0] for xml in files if b"<testsuite" in xml]
        if runs:
            expected = json.loads(path.read_text())
            tests = expected["tests"]
            # The file keeps only the last attempt.
            counts = Counts(tests["passed"] + tests["flaky"], tests["failed"], tests["skipped"])
            assert sum((run.counts for run in runs), Counts()) == counts, path.name
            assert {name for run in runs for name in run.names_with(Outcome.FAILED)} == {
                *expected["failed_tests"]
            }
            checked += 1
    assert checked


@pytest.mark.parametrize(
    ("name", "counts", "failed"),
    [
        ("catch2-mayfail", Counts(passed=2, failed=1), ["pitch"]),
        ("pytest-reruns", Counts(passed=3, failed=1, flaky=1), ["tests/test_mesh.py::test_ratio"]),
    ],
)
def test_expected_failures_and_retries_count_as_on_the_console(name, counts, failed):
    log = report(name)
    assert (log.test_runs[0].counts, [finding.test for finding in log.findings]) == (counts, failed)


@pytest.mark.parametrize(
    "noise", [b"\x1b[1;31m", b"&#27;[0m", b"&#x1B;[0m", b"\x00\x07", b"&#0;&#x8;&#xFFFF;"]
)
@pytest.mark.parametrize("size", [3, 1000])
def test_bytes_that_xml_forbids_do_not_lose_the_file(noise, size):
    xml = b'<testsuite><testcase name="a"><system-out>%b\xff</system-out></testcase>' % noise
    xml += b'<testcase name="b"><failure message="%bno &amp; &#38; no"/></testcase></testsuite>' % noise
    xml = b" " * 200 + xml
    log = read_junit((xml[i : i + size] for i in range(0, len(xml), size)), "report.xml")
    assert log.test_runs[0].counts == Counts(passed=1, failed=1)
    assert log.findings[0].message.endswith("no & & no")


def test_a_wrong_declaration_of_utf16_is_passed_over():
    xml = '<?xml version="1.0" encoding="utf-16"?>' + suite('<testcase name="größe"/>')
    assert read(xml).test_runs[0].names == ("größe",)


@pytest.mark.parametrize("tag", ["error", "failure"])
def test_a_suite_that_fails_outside_its_cases_is_a_failed_test(tag):
    log = read(
        f'<testsuites><testsuite name="gpu"><{tag} message="no driver"/></testsuite>'
        '<testsuite name="cpu"><testcase name="adds"/></testsuite></testsuites>'
    )
    assert log.test_runs[0].counts == Counts(passed=1, failed=1)
    assert [(finding.test, finding.message) for finding in log.findings] == [("gpu", "no driver")]


def test_failures_that_only_the_header_knows_are_said():
    log = read('<testsuite tests="1" errors="1"><testcase name="a"/></testsuite>')
    assert "declares failures" in log.notices[0]
