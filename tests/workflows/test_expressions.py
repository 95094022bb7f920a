import json
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from bot.workflows.expressions import ExpressionError, Unknown, evaluate, fill_in, to_json, to_text

HERE = Path(__file__).parent
CONTEXTS = {
    "matrix": {
        "cxx": "g++-12",
        "Std": 17.0,
        "shared": "",
        "lto": False,
        "extra": None,
        "build-type": "Debug",
        "tools": [{"name": "cmake", "version": 3.5}, {"name": "ninja"}, ["a", 0.0]],
        "config": {"os": "ubuntu", "flags": ["-O2", "-g"], "true": True},
    }
}
# GitHub's library undoes only the first `''` of a string, unlike the runner, so none here has two.
ATOMS = [
    *"null true false 0 1 2 17 -1 3.5 1e2 0x11 .5 matrix matrix.tools matrix.config matrix.tools.*".split(),  # noqa: SIM905
    *(f"matrix.{key}" for key in ("CXX", "std", "shared", "lto", "extra", "build-type", "nothing")),
    *(
        f"'{text}'"
        for text in ("", " ", "17", " 17 ", "0x11", "debug", "G++", "-12", "it''s", "true", "name")
    ),
    *(f"'{text}'" for text in ("os", "flags", "{0}-{1}", "{{{0}}}", "{0", '[1, "a"]', '{"os": null}')),
]
FUNCTIONS = {
    "contains": 2,
    "startsWith": 2,
    "endsWith": 2,
    "format": 3,
    "join": 2,
    "toJSON": 1,
    "fromJSON": 1,
}


def expression(chance, depth):
    def part():
        return expression(chance, depth - 1)

    kind = chance.randrange(8) if depth else 0
    if kind == 0:
        return chance.choice(ATOMS)
    if kind <= 2:
        return f"{part()} {chance.choice(['&&', '||', '==', '!=', '<', '<=', '>', '>='])} {part()}"
    if kind == 3:
        return chance.choice(["!{}", "({})", "case(matrix.std == {}, 'a', 'b')", "join({})"]).format(part())
    if kind == 4:
        return f"({part()})" + chance.choice([".*", "[*]", ".name", ".*.name", ".flags[1]", f"[{part()}]"])
    if kind == 5:
        return f"matrix.{chance.choice(['tools', 'config', 'tools.*'])}[{part()}]"
    name, arguments = chance.choice(list(FUNCTIONS.items()))
    return f"{name}({', '.join(part() for _ in range(arguments))})"


def ours(source):
    try:
        return {"value": json.loads(to_json(evaluate(source, CONTEXTS)))}
    except ExpressionError:
        return {"error": True}


@pytest.mark.skipif(
    not shutil.which("node") or not (HERE / "node_modules").is_dir(),
    reason="needs node and `npm install` in tests/workflows",
)
def test_results_are_those_of_githubs_own_library():
    chance = random.Random(1)
    sources = [expression(chance, chance.randint(1, 3)) for _ in range(5_000)]
    sources += ["", "1 +", "(1", "'open", "matrix.", "matrix[", "1 2", "a = b", "join()", "1.2.3", "matrix.1"]
    request = json.dumps({"contexts": CONTEXTS, "expressions": sources})
    printed = subprocess.run(
        ["node", HERE / "oracle.js"], input=request, text=True, capture_output=True, check=True
    )
    theirs = json.loads(printed.stdout)
    assert sum("value" in result for result in theirs) > 4_000
    pairs = zip(sources, map(ours, sources), theirs, strict=True)
    assert not [
        pair for pair in pairs if json.dumps(pair[1], sort_keys=True) != json.dumps(pair[2], sort_keys=True)
    ]


@pytest.mark.parametrize(("number", "text"), [(3.10, "3.1"), (17.0, "17"), (1e15, "1E+15"), (-0.0, "0")])
def test_numbers_print_as_on_the_runner(number, text):
    assert to_text(number) == text


@pytest.mark.parametrize(
    ("template", "value"),
    [
        ("${{ matrix.std }}", 17),
        ("C++${{matrix.std}} ${{ matrix.lto && 'LTO' || '}}' }}", "C++17 }}"),
        ("${{ matrix.lto && vars.X }}", False),
        ("${{ vars.X || 'a' }}", Unknown()),
        ("${{ contains(needs.a.result, 'x') }}", Unknown()),
        ("a ${{ hashFiles('x') }}", Unknown(pieces=("a ", Unknown()))),
        ("${{ matrix.std", Unknown()),
        ("${{ " + "(" * 5_000 + "1" + ")" * 5_000 + " }}", Unknown()),
        ("${{ " + "format('{0}{0}{0}', " * 40 + "'x'" + ")" * 40 + " }}", Unknown()),
        ("${{ " + "toJSON(" * 60 + "'x'" + ")" * 60 + " }}", Unknown()),
    ],
    ids=lambda value: str(value)[:30],
)
def test_what_cannot_be_evaluated_is_unknown(template, value):
    assert fill_in(template, CONTEXTS) == value
