"""Every test result of a run in three flat columns, beside a list that names each test once."""

from array import array
from collections.abc import Collection
from itertools import count, filterfalse
from math import nan

from msgspec import Struct

from bot.model.framework import JUNIT, usual_suite
from bot.model.log import Case, Log, Outcome, Target, TestRun

_UNKNOWN = len(Outcome)  # The script's number for a case whose outcome is not known.


class Details(Struct, frozen=True, omit_defaults=True):
    """What Bazel adds to a name."""

    is_target: bool = False
    cases: int | None = None
    shards: int | None = None
    target: str | None = None
    shard: int | None = None
    parameters: str | None = None


class Catalogue(Struct):
    """Each by the test's number."""

    names: list[str] = []
    suites: list[str | None] = []
    details: dict[int, Details] = {}


class Results:
    def __init__(self) -> None:
        self.catalogue = Catalogue()
        self.tests = array("I")
        self.outcomes = bytearray()
        self.seconds = array("f")
        self._plain: dict[str, int] = {}
        self._of_bazel: dict[tuple[str | None, str, str | None], int] = {}
        self._columns: dict[tuple[str, ...], array[int]] = {}

    def add(self, log: Log, flaky: Collection[str]) -> tuple[int, int]:
        """Returns where this log's results start and end. The `flaky` tests failed in an earlier attempt."""
        start = len(self.tests)
        for target in log.targets:
            self._add_target(target)
        listed = {item for target in log.targets for item in (target.label, *(c.name for c in target.cases))}
        for run in log.test_runs:
            if not listed.issuperset(run.names):
                self._add_run(run)
        if flaky:
            self._mark_flaky(start, flaky)
        return start, len(self.tests)

    def _mark_flaky(self, start: int, names: Collection[str]) -> None:
        unlisted = set(names)
        for index in range(start, len(self.tests)):
            if (name := self.catalogue.names[self.tests[index]]) in names:
                unlisted.discard(name)
                if self.outcomes[index] == Outcome.PASSED:
                    self.outcomes[index] = Outcome.FLAKY
        # The log of the attempt that passed may be unread, or name only failures.
        if rest := tuple(sorted(unlisted)):
            self._add_run(
                TestRun(JUNIT, rest, bytes([Outcome.FLAKY] * len(rest)), array("f", [nan] * len(rest)))
            )

    def _add_run(self, run: TestRun) -> None:
        self.tests += self._numbers(run)
        self.outcomes += run.outcomes
        self.seconds += run.seconds

    def _numbers(self, run: TestRun) -> "array[int]":
        """Most jobs run the same tests in the same order, and so share one column."""
        if (column := self._columns.get(run.names)) is None:
            new = dict.fromkeys(filterfalse(self._plain.__contains__, run.names))
            self._plain.update(zip(new, count(len(self.catalogue.names))))
            self.catalogue.names += new
            self.catalogue.suites += map(run.framework.suite_of, new)
            column = self._columns[run.names] = array("I", map(self._plain.__getitem__, run.names))
        return column

    def _add_target(self, target: Target) -> None:
        details = Details(is_target=True, cases=len(target.cases) or None, shards=target.shards)
        self._add_one(target.label, None, target, details)
        for case in target.cases:
            details = Details(target=target.label, shard=case.shard, parameters=case.parameters)
            self._add_one(case.name, usual_suite(case.name), case, details)

    def _add_one(self, name: str, suite: str | None, result: Target | Case, details: Details) -> None:
        catalogue = self.catalogue
        number = self._of_bazel.setdefault((details.target, name, details.parameters), len(catalogue.names))
        if number == len(catalogue.names):
            catalogue.names.append(name)
            catalogue.suites.append(suite)
            catalogue.details[number] = details
        self.tests.append(number)
        self.outcomes.append(_UNKNOWN if result.outcome is None else result.outcome)
        self.seconds.append(nan if result.seconds is None else result.seconds)
