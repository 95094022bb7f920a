"""Coverage-guided fuzzing of the parsers: `python -m tests.fuzz logs|names|xml SECONDS`. It needs atheris."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["bot"]):
    from bot.analysis.resolve.jobs import resolve_job
    from bot.errors import UserError
    from bot.logs.junit import read_junit
    from bot.logs.rule_table import RULES
    from bot.logs.runners import RUNNERS
    from bot.logs.scanner import scan
    from bot.logs.tools import TOOLS
    from bot.matrix import configurations, infer_axes
    from bot.model.run import Job, Status

TESTS = Path(__file__).parent
XML_WORDS = (
    "testsuites testsuite testcase failure error skipped flakyFailure system-out property name classname"
)
XML_WORDS += " time status file line message value_param <![CDATA[ ]]> <!DOCTYPE <!ENTITY encoding"
XML = b"""<?xml version="1.0" encoding="UTF-8"?><testsuites name="AllTests"><testsuite name="s" tests="3">
<testcase name="a" classname="s" time="0.1" file="a.cpp" line="3"><failure message="m">a.cpp:3
text</failure><system-out>out</system-out></testcase><testcase name="b" status="notrun"><skipped/></testcase>
<testcase name="c" value_param="1"><flakyFailure/></testcase></testsuite></testsuites>"""


def check(log):
    assert not [notice for notice in log.notices if "reader failed" in notice], log.notices
    for run in log.test_runs:
        assert len(run.names) == len(run.outcomes) == len(run.seconds)
        assert min(run.unnamed.passed, run.unnamed.failed, run.unnamed.skipped, run.unnamed.flaky) >= 0
    for finding in resolve_job(Job(1, "job", Status.FAILED), log, "job", {}).findings:
        assert "\x1b" not in finding.message + finding.excerpt and "\n" not in finding.message
        assert finding.line is None or finding.line >= 1


def logs(data):
    check(scan([data]))


def xml(data):
    with suppress(UserError):
        check(read_junit([data[:50], data[50:]], "bazel-testlogs/a/b/test.xml" if len(data) % 2 else "r.xml"))


def names(data):
    jobs = data.decode(errors="replace").split("\n")
    axes = infer_axes(jobs)
    assert len(axes) == len(configurations(jobs)) == len(jobs)
    assert all(isinstance(value, str) and value for each in axes for value in each.values())


def seeds_and_words(target):
    if target is logs:
        cues = [cue for form in (*RUNNERS, *TOOLS) for cue in (*form.cues, *form.bulk_cues)]
        cues += [text.encode() for rule in RULES for text in rule.literals]
        return [path.read_bytes() for path in TESTS.glob("logs/fixtures/*/*.log")], cues
    if target is names:
        lines = (TESTS / "matrix/names.txt").read_bytes().splitlines()
        return [b"\n".join(lines[start : start + 6]) for start in range(0, len(lines), 6)], [
            b"${{ a }}",
            b"...",
        ]
    return [XML], XML_WORDS.encode().split()


if __name__ == "__main__":
    target = {"logs": logs, "names": names, "xml": xml}[sys.argv[1]]
    seeds, words = seeds_and_words(target)
    with tempfile.TemporaryDirectory() as corpus, tempfile.NamedTemporaryFile("w") as dictionary:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        dictionary.writelines('"' + "".join(f"\\x{byte:02x}" for byte in word) + '"\n' for word in words)
        dictionary.flush()
        options = [
            f"-max_total_time={sys.argv[2]}",
            f"-dict={dictionary.name}",
            "-timeout=10",
            "-max_len=8192",
        ]
        atheris.Setup([sys.argv[0], corpus, *options], target)
        atheris.Fuzz()
