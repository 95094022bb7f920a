"""A project drawn from a seed: its matrix, its habits, and what is truly wrong on main and in one change.

Commits are numbered. Main's runs are commits 0 to `history` - 1, and the change is commit `history`.
A region is a set of positions in the matrix.
"""

import itertools
from dataclasses import dataclass, field
from random import Random

_COMPILERS = [("gcc", v) for v in range(8, 15)] + [("clang", v) for v in range(13, 20)]
_OPTIONS = {
    "std": ("14", "17", "20", "23"),
    "build_type": ("Debug", "Release"),
    "cuda": ("11.8", "12.4", "12.8"),
}
_ORDERED = ("std", "cuda")
_UNITS = (
    "arena",
    "buffer",
    "codec",
    "graph",
    "index",
    "lexer",
    "matrix",
    "parser",
    "queue",
    "socket",
    "table",
)
_CASES = ("HandlesEmpty", "KeepsOrder", "RoundTrips", "RejectsJunk", "Grows", "Merges")
_VERBS = ("reserve", "flush", "resize", "decode", "rotate", "splice", "gather", "commit", "rewind", "shrink")
NEVER = 1000


@dataclass(eq=False)
class Fault:
    """A compile, link or test error. With a `rate` it is a flake, which shows in that share of executions."""

    kind: str
    place: str  # A translation unit, a test, or "link".
    symbol: str
    line: int
    wording: int
    region: frozenset = frozenset()
    born: int = -1
    fixed: int = NEVER
    rate: float = 0
    value: int = 3
    spread: frozenset = frozenset()  # Where the change makes it fail too.

    def __str__(self):
        return (
            f"{'flaky ' if self.rate and self.kind == 'test' else ''}{self.kind} {self.place} {self.symbol}"
        )


MACHINE_FAULTS = {
    name: Fault("machine", "machine", name, 0, 0, rate=1) for name in ("download", "apt", "disk", "shutdown")
}


@dataclass
class Project:
    matrix: list
    history: int
    fail_fast: bool
    keeps_going: bool
    runner: str  # ctest or gtest
    parallel: int
    units: list
    tests: dict  # Name and usual seconds.
    addressed: set  # Tests whose names end in an address.
    build_only: frozenset
    seconds: list
    noise: float
    cold_rate: float
    shows_cache: bool
    machine_rate: float
    rerun_rate: float
    faults: list = field(default_factory=list)
    # What else the change does.
    moved_lines: int = 0
    removed_tests: frozenset = frozenset()
    finds_no_tests: bool = False
    slowed_jobs: frozenset = frozenset()
    slowed_test: str | None = None

    def region_at(self, fault, commit):
        if not fault.born <= commit < fault.fixed:
            return frozenset()
        return fault.region | fault.spread if commit == self.history else fault.region

    def job_name(self, position):
        axes = self.matrix[position]
        prefixes = {"std": "c++", "cuda": "cuda-", "build_type": ""}
        options = [prefix + axes[axis] for axis, prefix in prefixes.items() if axis in axes]
        return f"build ({', '.join([axes['compiler'] + '-' + axes['version'], *options])})"


def draw_project(random: Random, most_history=30):
    matrix = _draw_matrix(random)
    units = sorted(random.sample(_UNITS, random.randint(5, 9)))
    names = sorted({f"{random.choice(units).title()}.{random.choice(_CASES)}" for _ in range(12)})
    runner = random.choice(["ctest", "ctest", "gtest"])
    usual = random.uniform(200, 1500)
    history = random.choices([0, 1, random.randint(2, 9), random.randint(10, 30)], [5, 10, 15, 70])[0]
    project = Project(
        matrix=matrix,
        history=min(history, most_history),
        fail_fast=random.random() < 0.5,
        keeps_going=random.random() < 0.3,
        runner=runner,
        parallel=random.choice([20, 60, 256]),
        units=units,
        tests={name: random.lognormvariate(0.5, 1.2) for name in names},
        addressed=set(random.sample(names, 2)) if runner == "ctest" and random.random() < 0.2 else set(),
        build_only=random.choice([frozenset()] * 5 + [_draw_minority(matrix, random)]),
        seconds=[usual * random.uniform(0.6, 1.6) for _ in matrix],
        noise=random.choice([0.05, 0.1, 0.15, 0.25, 0.35]),
        cold_rate=random.choice([0, 0.02, 0.05, 0.1]),
        shows_cache=random.random() < 0.3,
        machine_rate=random.choice([0, 0.05, 0.15]) / len(matrix),
        rerun_rate=random.choice([0, 0.2, 0.5]),
    )
    _add_faults(project, random)
    _add_other_changes(project, random)
    return project


def simple_regions(matrix):
    """Those that one term names: a value, or all versions up to one or from one."""
    regions = {}

    def add(axis, among):
        values = sorted(
            {matrix[i][axis] for i in among}, key=float if axis in (*_ORDERED, "version") else str
        )
        choices = [[value] for value in values]
        if axis in (*_ORDERED, "version"):
            choices += [part for at in range(1, len(values)) for part in (values[:at], values[at:])]
        for chosen in choices:
            regions[frozenset(i for i in among if matrix[i][axis] in chosen)] = axis

    for compiler in sorted({axes["compiler"] for axes in matrix}):
        add("version", [i for i, axes in enumerate(matrix) if axes["compiler"] == compiler])
    for axis in matrix[0]:
        if axis != "version":
            add(axis, range(len(matrix)))
    return {region: axis for region, axis in regions.items() if len(region) < len(matrix)}


def _draw_matrix(random):
    low, high = random.choices([(6, 12), (13, 30), (31, 80), (81, 230)], [40, 35, 19, 6])[0]
    while True:
        compilers = sorted(random.sample(_COMPILERS, random.randint(2, 14)))
        options = {
            axis: sorted(random.sample(values, random.randint(2, len(values))))
            for axis, values in _OPTIONS.items()
            if random.random() < 0.6
        }
        matrix = [
            {"compiler": name, "version": str(version), **dict(zip(options, values, strict=True))}
            for name, version in compilers
            for values in itertools.product(*options.values())
        ]
        # Old compilers lack new standards.
        matrix = [axes for axes in matrix if int(axes["version"]) >= 10 or int(axes.get("std", 0)) < 20]
        if low <= len(matrix) <= high:
            return matrix


def _draw_minority(matrix, random):
    return random.choice([r for r in simple_regions(matrix) if 2 * len(r) <= len(matrix)] or [frozenset()])


def _draw_region(matrix, random):
    regions = simple_regions(matrix)

    def one_term():
        axis = random.choice(sorted({*regions.values()}))
        return random.choice([region for region in regions if regions[region] == axis])

    first, second = one_term(), one_term()
    return random.choices([frozenset(range(len(matrix))), first, first & second or first], [25, 55, 20])[0]


def _add_faults(project, random):
    symbols = (f"{verb}_{unit}" for verb, unit in random.sample([*itertools.product(_VERBS, _UNITS)], 20))
    lines = iter(random.sample(range(20, 400, 12), 20))
    change = project.history

    def add(kind=None, place=None, **fields):
        kind = kind or random.choices(["compile", "link", "test"], [45, 10, 45])[0]
        places = {"compile": project.units, "link": ["link"], "test": list(project.tests)}[kind]
        fields = {"region": _draw_region(project.matrix, random), "symbol": next(symbols)} | fields
        fields = {"line": next(lines), "wording": random.randrange(3)} | fields
        project.faults.append(Fault(kind, place or random.choice(places), **fields))
        return project.faults[-1]

    everywhere = frozenset(range(len(project.matrix)))
    flakes = [
        add("test", test, region=everywhere, rate=random.uniform(0.1, 0.45) / len(everywhere))
        for test in random.sample(list(project.tests), random.choice([0, 0, 1, 1, 2, 3]))
    ]
    if change > 3 and random.random() < 0.3:  # Main was broken for a while.
        born = random.randrange(change - 2)
        add(born=born, fixed=min(born + random.randint(1, 4), change - 1))
    for _ in range(random.choices([0, 1, 2], [60, 30, 10])[0]):
        fault = add(born=max(change - random.randint(1, 12), -1))
        if (fate := random.random()) < 0.35:
            fault.fixed = change
        elif fate < 0.42:
            fault.spread = everywhere
    for _ in range(random.choices([0, 1, 2, 3], [48, 37, 11, 4])[0]):
        if (
            flakes and random.random() < 0.25
        ):  # A regression inside a flaky test, at times in the same assertion.
            flake = random.choice(flakes)
            flakes.remove(flake)
            same = {"line": flake.line, "symbol": flake.symbol, "wording": flake.wording, "value": 0}
            add(
                "test",
                flake.place,
                born=change,
                **(same if flake.wording < 2 and random.random() < 0.3 else {}),
            )
        else:
            add(born=change)


def _add_other_changes(project, random):
    tests = list(project.tests)
    project.moved_lines = random.choice([0, 0, 3])
    if random.random() < 0.08:
        project.removed_tests = frozenset(random.sample(tests, random.randint(1, 2)))
    project.finds_no_tests = random.random() < 0.03
    if random.random() < 0.2:
        project.slowed_jobs = _draw_region(project.matrix, random)
    elif random.random() < 0.1:
        project.slowed_test = max(tests, key=project.tests.get)
