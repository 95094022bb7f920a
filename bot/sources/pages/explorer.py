"""A Bazel target in the Build/Test Explorer, with its cases as a table or as a list."""

import math
import re
from array import array
from collections import Counter

from msgspec import Struct

from bot.logs.runners.bazel import BAZEL
from bot.model.framework import JUNIT
from bot.model.log import Case, Category, Finding, Log, LogState, Outcome, Target, TestRun
from bot.model.run import Job, Run, Status
from bot.model.source import ParsedSource
from bot.sources.pages.times import TIME, seconds_of

_JOB_ID = 1
_LONGEST_LINE = 2000

_OUTCOMES = {
    "passed": Outcome.PASSED,
    "flaky": Outcome.FLAKY,
    **dict.fromkeys(
        ("failed to build", "tool failed", "failed", "timed out", "timeout", "error"), Outcome.FAILED
    ),
    **dict.fromkeys(("skipped", "disabled", "suppressed", "cancelled", "incomplete"), Outcome.SKIPPED),
}
_JOB_STATUSES = {
    Outcome.PASSED: Status.PASSED,
    Outcome.FLAKY: Status.PASSED,
    Outcome.FAILED: Status.FAILED,
    Outcome.SKIPPED: Status.SKIPPED,
}
_CATEGORIES = {"failed to build": Category.COMPILE, "tool failed": Category.OTHER}

_TITLE = re.compile(r"^Target: ++([^\s\[]++) ?\[[0-9a-f]{8,}\]$", re.M)
_FOOTER = re.compile(r"^(@{0,2}[\w.~+-]*+//\S++)\s++Target status:\s*+([A-Za-z _]++)$", re.M)
_TABLE_END = re.compile(r"^(?:Items per page|Build/Test Explorer$)", re.M)
_RANGE = re.compile(r"^[\d,]{1,12} ?[-–] ?[\d,]{1,12} of (\d[\d,]{0,11})$", re.M)

_STATUS = f"(?P<status>(?i:{'|'.join(_OUTCOMES)}))"
_SHARD = r"(?: ?\(shard (?P<shard>\d{1,6})\))"
# Only tabs can set off a name that holds spaces.
_TABLE_ROW = re.compile(
    rf"{_STATUS}\s++(?P<name>(?=.*\t)[^\t]+?(?= ?\(shard |\t)|\S++){_SHARD}?(?:.*?\s(?P<time>{TIME})|.*)"
)
_LIST_CASE = re.compile(rf"(?P<name>\S+?){_SHARD}?(?:\s++(?P<time>{TIME}))?")
_TIME = re.compile(TIME)
_PARAMETER = re.compile(r"(?:value|type)_param(?:\s++(.*))?")


class _Row(Struct):
    name: str
    outcome: Outcome | None
    shard: int | None
    seconds: float | None
    parameters: str | None = None


def read_explorer(lines: list[str]) -> ParsedSource | None:
    text = "\n".join(line[:_LONGEST_LINE] for line in lines)
    title, footer, end = _TITLE.search(text), _FOOTER.search(text), _TABLE_END.search(text)
    named = footer or title
    if not named or not (end or (title and footer)):
        return None
    body = text[title.end() if title else 0 : (end or named).start()].split("\n")
    rows = _table_rows(body) or _list_rows(body)
    status = footer[2].strip().lower().replace("_", " ") if footer else ""
    listed = _RANGE.search(text)
    return _page(named[1], status, rows, total=int(listed[1].replace(",", "")) if listed else len(rows))


def _row(found: re.Match[str], name: str, outcome: Outcome | None) -> _Row:
    return _Row(
        name, outcome, int(found["shard"]) if found["shard"] else None, seconds_of(found["time"] or "")
    )


def _table_rows(lines: list[str]) -> list[_Row]:
    if not any(line.split()[:2] == ["Status", "Test"] for line in lines):
        return []
    matches = filter(None, map(_TABLE_ROW.fullmatch, lines))
    return [_row(found, found["name"].strip(), _OUTCOMES[found["status"].lower()]) for found in matches]


def _list_rows(lines: list[str]) -> list[_Row]:
    """Each case is `Suite.`, then `Case (shard 3)`, then its time and parameters if it has them."""
    rows: list[_Row] = []
    suite, outcome = "", None
    for line in lines:
        if line.lower() in _OUTCOMES and not suite:
            outcome = _OUTCOMES[line.lower()]
        elif line.endswith(".") and " " not in line:
            suite = line
        elif rows and not suite and _TIME.fullmatch(line):
            rows[-1].seconds = seconds_of(line)
        elif rows and (parameter := _PARAMETER.fullmatch(line)):
            rows[-1].parameters = ", ".join(filter(None, (rows[-1].parameters, parameter[1]))) or None
        elif (found := _LIST_CASE.fullmatch(line)) and (suite or found["shard"]):
            rows.append(_row(found, suite + found["name"], outcome))
            suite, outcome = "", None
    return rows


def _page(label: str, status: str, rows: list[_Row], total: int) -> ParsedSource:
    outcome = _OUTCOMES.get(status)
    if outcome is None and any(row.outcome is Outcome.FAILED for row in rows):
        outcome = Outcome.FAILED
    # The list shows no status for a case, and only a target that passed vouches for them all.
    unstated = Outcome.PASSED if outcome is Outcome.PASSED else None
    cases = tuple(
        Case(
            row.name, unstated if row.outcome is None else row.outcome, row.seconds, row.shard, row.parameters
        )
        for row in rows
    )
    outcomes = [case.outcome for case in cases if case.outcome is not None]
    settled = len(outcomes) == len(cases)
    notices = []
    if len(rows) < total:
        notices.append(
            f"The page shows {len(rows):,} of the {total:,} cases of {label}. Copy it with all shown."
        )
    if not settled:
        notices.append(
            f"The page does not say which of the {len(rows):,} cases of {label} passed, so none are counted."
        )
    log = Log(
        LogState.PARTIAL if len(rows) < total else LogState.READ,
        test_runs=(_test_run(cases, outcomes),) if cases and settled else (),
        findings=_findings(label, status, cases) if outcome is Outcome.FAILED else (),
        targets=() if outcome is None else (_target(label, outcome, rows, cases),),
        notices=tuple(notices),
    )
    job_status = Status.UNKNOWN if outcome is None else _JOB_STATUSES[outcome]
    job = Job(_JOB_ID, label, Status.CANCELLED if status in ("cancelled", "incomplete") else job_status)
    return ParsedSource(Run((job,)), {_JOB_ID: log})


def _test_run(cases: tuple[Case, ...], outcomes: list[Outcome]) -> TestRun:
    return TestRun(
        JUNIT,  # The explorer shows the target's test.xml, whichever framework wrote it.
        tuple(case.name for case in cases),
        bytes(outcomes),
        array("f", (math.nan if case.seconds is None else case.seconds for case in cases)),
        total_seconds=round(sum(case.seconds or 0 for case in cases), 3),
    )


def _target(label: str, outcome: Outcome, rows: list[_Row], cases: tuple[Case, ...]) -> Target:
    milliseconds: Counter[int | None] = Counter()
    for row in rows:
        milliseconds[row.shard] += round(1000 * (row.seconds or 0))
    slowest_shard = max(milliseconds.values()) / 1000 if rows else None
    shards = max(filter(None, milliseconds), default=None)
    return Target(label, outcome, slowest_shard, shards=shards, cases=cases)


def _findings(label: str, status: str, cases: tuple[Case, ...]) -> tuple[Finding, ...]:
    """The page gives no messages."""
    failed = [case.name for case in cases if case.outcome is Outcome.FAILED]
    category, message = _CATEGORIES.get(status, Category.TEST), status.capitalize() or "Failed"
    if not failed:
        return (Finding(category, message, tool="bazel", generic=True, test=label, framework=BAZEL),)
    return tuple(
        Finding(category, "Failed", tool="bazel", generic=True, test=name, target=label) for name in failed
    )
