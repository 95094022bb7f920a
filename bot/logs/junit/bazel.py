"""Bazel's `test.xml`: one shard of one target. Its failures go by the target, as on the console."""

import math
import re

from msgspec import Struct
from msgspec.structs import replace

from bot.logs.runners.bazel import BAZEL
from bot.logs.state import one_line
from bot.model.log import Case, Log, Outcome, Target

_TESTLOGS = re.compile(
    r"testlogs/(?P<target>.+?)(?:/shard_(?P<shard>\d{1,6})_of_(?P<shards>\d{1,6}))?(?:[/_]run_\d+_of_\d+)?"
    r"/(?:test|(?P<retried>test_attempts/attempt_\d+))\.xml$"
)
_BINARY = re.compile(r"(?P<target>.*?)(?:\.exe)?(?:_shard_(?P<shard>\d{1,6})/(?P<shards>\d{1,6}))?$")


class Place(Struct, frozen=True):
    label: str
    shard: int | None
    shards: int | None
    retried: bool  # A failed attempt that another followed.


def place_of(path: str) -> Place | None:
    found = _TESTLOGS.search(path.replace("\\", "/"))
    return _place(found) if found else None


def place_of_binary(name: str) -> Place | None:
    """Where a test writes no XML, Bazel writes one case that is named after the binary."""
    found = _BINARY.match(name)
    return _place(found) if found else None


def _place(found: re.Match[str]) -> Place:
    path, repository = found["target"], ""
    if path.startswith("external/") and path.count("/") > 1:
        _, name, path = path.split("/", 2)
        repository = f"@{name}"
    package, _, name = path.rpartition("/")
    shard, shards = (int(found[key]) if found[key] else None for key in ("shard", "shards"))
    return Place(f"{repository}//{package}:{name}", shard, shards, bool(found.groupdict().get("retried")))


def as_target(log: Log, place: Place, parameters: dict[int, str]) -> Log:
    if place.retried:
        # The last attempt has its own file, which outranks this one if it failed too.
        return Log(log.state, targets=(Target(place.label, Outcome.FLAKY, shards=place.shards),))
    [inner] = log.test_runs
    cases = tuple(
        Case(
            name,
            Outcome(inner.outcomes[index]),
            None if math.isnan(inner.seconds[index]) else round(inner.seconds[index], 3),
            place.shard,
            one_line(parameters[index]) if index in parameters else None,
        )
        for index, name in enumerate(inner.names)
    )
    outcome = Outcome.FAILED if Outcome.FAILED in inner.outcomes else Outcome.PASSED
    if outcome is Outcome.PASSED and not inner.finished:
        return log
    seconds = round(sum(case.seconds or 0 for case in cases), 3)
    own_xml = inner.framework is not BAZEL
    findings = tuple(
        replace(found, test=place.label, framework=BAZEL, case=found.test if own_xml else found.case)
        for found in log.findings
    )
    return replace(
        log,
        test_runs=(inner if own_xml else replace(inner, names=(place.label,) * len(cases)),),
        findings=findings,
        targets=(Target(place.label, outcome, seconds, shards=place.shards, cases=cases),),
    )
