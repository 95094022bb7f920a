import textwrap

import pytest

from bot.model.run import Job, Run, Status, Step
from bot.workflows.configure import configure_script
from bot.workflows.matching import Workflow


def workflow(jobs, **called):
    files = {"ci.yml": "on: pull_request\njobs:\n" + textwrap.indent(textwrap.dedent(jobs), "  ")}
    files |= {f"{name}.yml": textwrap.dedent(text) for name, text in called.items()}
    return Workflow(
        Run((), workflow_path=".github/workflows/ci.yml", event="pull_request", workflow_files=files)
    )


def spec(files, name, *logged, status=Status.PASSED, **fields):
    return files.spec(Job(1, name, status, **fields), *logged)


def matrix_job(matrix, name=""):
    return workflow(f"build: {{name: {name!r}, strategy: {{matrix: {matrix}}}}}")


PRODUCT = """{cxx: [gcc, clang], lto: [ON, OFF], exclude: [{cxx: CLANG, lto: ON}],
    include: [{flags: -O1}, {cxx: clang, flags: -O3}, {jobs: 2, cxx: msvc}]}"""


@pytest.mark.parametrize(
    ("matrix", "name", "values"),
    [
        (PRODUCT, "build (gcc, ON)", {"cxx": "gcc", "lto": "ON", "flags": "-O1"}),
        (PRODUCT, "build (clang, OFF)", {"cxx": "clang", "lto": "OFF", "flags": "-O3"}),
        (PRODUCT, "build (msvc, 2)", {"cxx": "msvc", "jobs": "2"}),
        (PRODUCT, "build (clang, ON)", None),
        ("{py: [3.10, '3.10', 010]}", "build (3.1)", {"py": "3.1"}),
        ("{py: [3.10, '3.10', 010]}", "build (10)", {"py": "10"}),
        (
            "{c: [{a: '', b: false, l: [x, ~]}]}",
            "build (false, x)",
            {"c.a": "", "c.b": "false", "c.l.0": "x", "c.l.1": ""},
        ),
        (
            "{c: [{v: 9}, {v: 10}], include: [{c: {v: '9'}, old: yes}]}",
            "build (9)",
            {"c.v": "9", "old": "yes"},
        ),
        ("{os: [a, b], include: [{OS: b, lto: ON}]}", "build (a)", {"os": "a"}),
        ("{a: &list [x, y], b: *list}", "build (y, x)", {"a": "y", "b": "x"}),
        ("{a: \"${{ fromJSON(github.event_name == 'push' && '[1]' || '[2]') }}\"}", "build (2)", {"a": "2"}),
        ("{a: [x], b: '${{ fromJSON(vars.B) }}'}", "build (x, 1, 2)", {"a": "x"}),
        ("{a: [x, y], include: '${{ fromJSON(vars.MORE) }}'}", "build (z)", {}),
        (f"{{a: [p], b: [{'é' * 90}], c: [1, 2]}}", f"build (p, {'é' * 87}...", {"a": "p", "b": "é" * 90}),
        (f"{{a: [{'🐍' * 50}]}}", f"build ({'🐍' * 45}...", {"a": "🐍" * 50}),
    ],
    ids=lambda value: str(value)[:20].encode("ascii", "replace").decode(),
)
def test_default_names(matrix, name, values):
    found = spec(matrix_job(matrix), name)
    assert (found and found.matrix) == values


@pytest.mark.parametrize(
    ("template", "name"),
    [
        ("Linux", "Linux (gcc)"),
        ("${{ matrix.cxx }} ${{ matrix.other }}", "gcc"),
        ("${{ matrix.cxx }} ${{ matrix.other }}", "gcc "),
        ("${{ matrix.other }}", "build (gcc)"),
        ("on ${{ github.event_name }}", "on pull_request (gcc)"),
        ("${{ matrix.cxx }} / ${{ github.sha }}", "gcc / 3fa9c0d"),
    ],
)
def test_names_from_a_template(template, name):
    assert spec(matrix_job("{cxx: [gcc, clang]}", template), name).matrix == {"cxx": "gcc"}


@pytest.mark.parametrize(
    ("template", "name", "values"),
    [
        (
            "${{ matrix.cuda }}, ${{ matrix.os.id }}-deps",
            "12.9, el-8-deps",
            {"cuda": "12.9", "os.id": "el-8"},
        ),
        ("${{ matrix.a }} ${{ matrix.b }} (${{ matrix.c }})", "x y z (1)", {"c": "1"}),
        ("${{ matrix.a }}${{ matrix.b }}!", "xy!", {}),
        ("t ${{ matrix.a }}, ${{ matrix.b }}", "t x, long...", {}),
        ("t ${{ matrix.a }}", "t ${{ matrix.a }}", {}),
        ("${{ matrix.a }}", "matrix.a", {}),
    ],
)
def test_a_generated_matrix_is_read_back_from_the_name(template, name, values):
    found = spec(matrix_job("'${{ fromJSON(needs.plan.outputs.matrix) }}'", template), name)
    assert (found.key, found.matrix, found.complete, found.include) == ("build", values, False, None)


COLLIDING = """
    build:
      name: ${{ matrix.cxx }}
      runs-on: ${{ matrix.os }}
      strategy: {matrix: {cxx: [gcc], os: [a, b], docs: [true, false], type: [Debug, Release]}}
      steps:
        - run: cmake -B out -DCMAKE_BUILD_TYPE=${{ matrix.type }}
        - {name: Docs, if: matrix.docs, run: doxygen}
"""


def test_jobs_that_share_a_name_are_told_apart_by_runner_steps_and_log():
    files = workflow(COLLIDING)
    assert spec(files, "gcc").matrix == {"cxx": "gcc"}
    assert not spec(files, "gcc").complete
    assert spec(files, "gcc", labels=("b",)).matrix == {"cxx": "gcc", "os": "b"}
    skipped = (Step(1, "Set up job", Status.PASSED), Step(2, "Docs", Status.SKIPPED))
    assert spec(files, "gcc", steps=skipped).matrix == {"cxx": "gcc", "docs": "false"}
    assert spec(files, "gcc", steps=skipped, status=Status.FAILED).matrix == {"cxx": "gcc"}
    failed = Step(3, "Test", Status.FAILED)
    assert spec(files, "gcc", steps=(*skipped, failed), status=Status.FAILED).matrix["docs"] == "false"
    assert "docs" not in spec(files, "gcc", steps=(failed, *skipped), status=Status.FAILED).matrix
    logged = "cmake -B out -DCMAKE_BUILD_TYPE=Debug"
    assert spec(files, "gcc", {}, logged).matrix == {"cxx": "gcc", "type": "Debug"}


def test_a_name_that_two_jobs_of_the_file_have_gets_no_spec():
    assert spec(workflow("a: {name: x}\nb: {name: x}"), "x") is None


CALLER = """
    plan: {}
    linux:
      needs: plan
      strategy: {fail-fast: false, matrix: {cxx: [gcc, clang]}}
      uses: ./.github/workflows/build.yml
      with: {compiler: '${{ matrix.cxx }}'}
    generated:
      name: gpu
      strategy: {matrix: '${{ fromJSON(needs.plan.outputs.all) }}'}
      uses: acme/shared/.github/workflows/build.yml@v1
      with: {compiler: 'nvcc-${{ matrix.cuda }}', standards: '${{ needs.plan.outputs.standards }}'}
    private:
      uses: acme/shared/.github/workflows/secret.yml@v1
    done:
      if: always()
      needs: [linux]
      steps: [{run: "test ${{ needs.linux.result }} = success"}]
"""
CALLED = """
    on:
      workflow_call:
        inputs: {compiler: {type: string}, standards: {type: string, default: '[17, 26]'}}
    jobs:
      setup: {}
      test:
        needs: setup
        name: ${{ inputs.compiler }} C++${{ matrix.std }}
        continue-on-error: ${{ matrix.std > 23 }}
        container: {image: 'acme/${{ inputs.compiler }}'}
        strategy: {matrix: {std: '${{ fromJSON(inputs.standards) }}'}}
"""


def test_a_called_job_has_its_callers_values_and_needs():
    files = workflow(CALLER, build=CALLED)
    found = spec(files, "linux (clang) / clang C++26")
    assert (found.key, found.definition, found.complete) == ("linux/test", "build.yml/test", True)
    assert (found.matrix, found.inputs) == ({"cxx": "clang", "std": "26"}, {"compiler": "clang"})
    assert (found.needs, found.fail_fast) == (("plan", "linux/setup"), ("linux/test",))
    assert (found.continue_on_error, found.container, found.include) == (
        True,
        "acme/clang",
        '{"cxx": "clang"}',
    )
    assert spec(files, "linux (clang) / clang C++17").continue_on_error is False
    gate = spec(files, "done")
    assert gate.is_gate
    assert gate.waits_for(found)
    assert not found.is_gate
    assert spec(files, "linux", status=Status.SKIPPED).needs == ("plan",)
    assert not files.notices


def test_a_called_jobs_log_gives_its_inputs():
    files, name = workflow(CALLER, build=CALLED), "gpu (12.9) / nvcc-12.9 C++26"
    assert spec(files, name).matrix == {"cuda": "12.9", "std": "26"}
    assert spec(files, name).continue_on_error is None
    assert spec(files, name, {"compiler": "nvcc-12.9", "standards": "[26]"}).continue_on_error is True
    assert spec(files, "gpu (12.9) / setup", {"compiler": "nvcc-12.9"}).matrix == {"cuda": "12.9"}
    assert spec(files, "gpu (12.9) / setup", {"compiler": "nvcc-***"}).matrix == {}


def test_a_missing_called_file_leaves_what_the_caller_says():
    files = workflow(CALLER, build=CALLED)
    found = spec(files, "private / scan")
    assert (found.key, found.complete, found.continue_on_error) == ("private", False, None)
    assert ["secret.yml could not be read" in notice for notice in files.notices] == [True]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))
TEN = list(range(10))


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("a: [", "is not valid YAML at line"),
        ("a: \0", "is not valid YAML"),
        ("", "has no jobs"),
        (BOMB, "holds more than"),
        ("a: &a [*a]", "has an alias without"),
        ("? [a]\n: b", "has a key that is not text"),
        ("a: " + "[" * 60 + "]" * 60, "is nested too deeply"),
        ("a: " + "[" * 100_000, "is n"),
        ("#" * (1 << 20), "is larger than"),
        (f"a: {{strategy: {{matrix: {dict.fromkeys('abcdefghi', TEN)}}}}}", "is too large to expand"),
        (
            "".join(f"j{n}: {{strategy: {{matrix: {dict.fromkeys('abc', TEN)}}}}}\n" for n in range(99)),
            "is too large to",
        ),
    ],
    ids=lambda value: value[:12].replace("\0", ""),
)
def test_a_bad_file_costs_one_notice(text, problem):
    files = workflow(text)
    assert spec(files, "a") is None
    (notice,) = files.notices
    assert f"ci.yml {problem}" in notice


@pytest.mark.parametrize(
    "body", ["3", "[a]", "{strategy: 1, steps: 2, needs: {a: b}, with: [], name: [x], uses: 4}"]
)
def test_a_job_of_the_wrong_shape_harms_no_other(body):
    assert spec(workflow(f"a: {body}\nb: {{}}"), "b").key == "b"


BRANCHES = """if [ gcc = gcc ]; then
  export CXX=g++
else
  export CXX=clang++
fi
[[ a == b ]] && s=ON || s=OFF"""


@pytest.mark.parametrize(
    ("script", "variables", "shown"),
    [
        (
            "mkdir b && cd b && cmake .. \\\n   -DX='a  b' -DT=$TYPE && cmake --build .",
            {"CXX": "g++-12", "CXXFLAGS": "-O2 -g", "TYPE": "Debug", "TOKEN": "x", "CC": ""},
            "export CXX=g++-12\nexport CXXFLAGS='-O2 -g'\nexport TYPE=Debug\ncmake .. -DX='a  b' -DT=$TYPE",
        ),
        (
            "export CC=clang\nN=4\nCXX=clang++ meson setup out",
            {},
            "export CC=clang\nCXX=clang++ meson setup out",
        ),
        ('cmake -G Ninja `\n  -DL="a;b"', {}, 'cmake -G Ninja -DL="a;b"'),
        ("export CXX=$C\nB=2\ncmake ..", {"C": "icpx", "D": "1"}, "export C=icpx\nexport CXX=$C\ncmake .."),
        ('F="-a\n-b"\n# it\'s cmake\ncmake $F', {}, 'F="-a\n-b"\ncmake $F'),
        ('$env:CXX = "cl"\nset CC=cl\ncmake .', {}, '$env:CXX = "cl"\nset CC=cl\ncmake .'),
        (f"ls\n{BRANCHES}\nif true; then ls; fi\ncmake -DS=$s\nmake", {}, f"{BRANCHES}\ncmake -DS=$s"),
        ("case $A in\n a) cmake -DA=1;;\nesac\nmake", {}, "case $A in\n a) cmake -DA=1;;\nesac"),
        (f"../configure --key=ghp_{'a' * 36}", {}, "../configure --key=***"),
        (
            "apt install cmake ninja\ncmake --version\ncmake -E make_directory b\ncmake \\\n  --build b",
            {},
            None,
        ),
    ],
)
def test_the_configure_commands_of_a_step(script, variables, shown):
    assert configure_script(script, variables) == shown
