"""Coverage-guided fuzzing of the parsers: `python -m tests.fuzz TARGET SECONDS`. It needs atheris."""

import sys
import tempfile
from contextlib import suppress
from pathlib import Path

import atheris
import msgspec

with atheris.instrument_imports(include=["bot"]):
    from bot.analysis.resolve.jobs import resolve_job
    from bot.errors import UserError
    from bot.logs.junit import read_junit
    from bot.logs.rule_table import RULES
    from bot.logs.runners import RUNNERS
    from bot.logs.scanner import scan
    from bot.logs.tools import TOOLS
    from bot.matrix import configurations, infer_axes
    from bot.model.run import Job, Run, Status
    from bot.workflows.expressions import ExpressionError, Unknown, evaluate, fill_in, is_known, to_json
    from bot.workflows.matching import Workflow

TESTS = Path(__file__).parent
XML_WORDS = (
    "testsuites testsuite testcase failure error skipped flakyFailure system-out property name classname"
)
XML_WORDS += " time status file line message value_param <![CDATA[ ]]> <!DOCTYPE <!ENTITY encoding"
XML = b"""<?xml version="1.0" encoding="UTF-8"?><testsuites name="AllTests"><testsuite name="s" tests="3">
<testcase name="a" classname="s" time="0.1" file="a.cpp" line="3"><failure message="m">a.cpp:3
text</failure><system-out>out</system-out></testcase><testcase name="b" status="notrun"><skipped/></testcase>
<testcase name="c" value_param="1"><flakyFailure/></testcase></testsuite></testsuites>"""
# A workflow file, the file that it calls, and the names of its jobs.
WORKFLOW = b"""on: pull_request
env: {CC: gcc}
jobs:
  b:
    name: ${{ matrix.cxx }} ${{ matrix.c.v }}
    runs-on: [a, "${{ matrix.os }}"]
    container: {image: 'gcc:${{ matrix.c.v }}'}
    continue-on-error: ${{ matrix.c.v > 9 }}
    strategy:
      fail-fast: false
      matrix: {cxx: &l [g++-9, cl], os: *l, c: [{v: 9}, {v: 3.10}], exclude: [{os: cl}], include: [{x: ON}]}
    steps:
      - {name: A, if: matrix.x, run: 'cmake -B o -DX=$X ${{ env.CC }}', env: {X: 1}}
  call:
    needs: b
    strategy: {matrix: '${{ fromJSON(needs.b.outputs.m) }}'}
    uses: ./.github/workflows/c.yml
    with: {i: 'v${{ matrix.cuda }}'}
  gate: {needs: [b], if: always(), steps: [{run: exit 1}]}
===
on: {workflow_call: {inputs: {i: {type: string}, s: {type: string, default: '[17, 20]'}}}}
jobs: {t: {strategy: {matrix: {std: '${{ fromJSON(inputs.s) }}'}}}}
===
g++-9 9
cl 3.1
call (12.9) / t (17)
gate"""
EXPRESSIONS = (
    b"matrix.a == 'X' && !(matrix.n < 0x1f) || matrix.l[1]",
    b"format('{0}{{{1}}}', join(matrix.l.*.v, '-'), toJSON(matrix))",
    b"case(contains(fromJSON('[1.5e3, null]'), github.x), startsWith('a', 1), endsWith(matrix['a'], ''))",
)
WORKFLOW_WORDS = b"${{ }} matrix. inputs. fromJSON( toJSON( format( join( include: exclude: needs: uses: ..."
WORKFLOW_WORDS += b" !!str .nan .inf 1e999 null NaN Infinity .* && || \\ud800"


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


def workflows(data):
    own, called, listed, *_ = *data.decode(errors="replace").split("\n===\n"), "", ""
    workflow = Workflow(Run((), event="pull_request", workflow_files={"ci.yml": own, "c.yml": called}))
    jobs = listed.split("\n")
    specs = [workflow.spec(Job(1, name, Status.FAILED, labels=("a",)), {"i": "v12.9"}) for name in jobs]
    msgspec.json.encode([specs, workflow.notices, infer_axes(jobs, specs=specs)])
    assert all(isinstance(value, str) for spec in specs if spec for value in spec.matrix.values())


def expressions(data):
    """What is known without a context stays the same once that context is given."""
    source, matrix = data.decode(errors="replace"), {"a": "x", "n": 2.0, "l": [{"v": True}, None]}
    fill_in(source, {"matrix": matrix})
    with suppress(ExpressionError):
        early = evaluate(source, {"matrix": matrix | {"n": Unknown("n")}})
        late = evaluate(source, {"matrix": matrix, "github": {"x": 1500.0}})
        assert not is_known(early) or to_json(early) == to_json(late)


def seeds_and_words(target):
    if target in (workflows, expressions):
        return [WORKFLOW] if target is workflows else EXPRESSIONS, WORKFLOW_WORDS.split()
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
    return [
        XML,
        *(path.read_bytes() for path in TESTS.glob("junit/reports/*.xml")),
    ], XML_WORDS.encode().split()


if __name__ == "__main__":
    target = {each.__name__: each for each in (logs, names, xml, workflows, expressions)}[sys.argv[1]]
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
