"""Joins what the console and each shard's XML say of one Bazel target."""

from collections import defaultdict
from collections.abc import Iterable

from bot.model.log import Case, Outcome, Target

_WORST_LAST = (Outcome.SKIPPED, Outcome.PASSED, Outcome.FLAKY, Outcome.FAILED)


def merge_targets(targets: Iterable[Target]) -> tuple[Target, ...]:
    """One target for each label, in the order first seen."""
    by_label: defaultdict[str, list[Target]] = defaultdict(list)
    for target in targets:
        by_label[target.label].append(target)
    by_path: defaultdict[str, list[Target]] = defaultdict(list)
    for label, parts in by_label.items():
        # A folder of test logs does not show where the package ends and the name begins.
        by_path[label.replace("//:", "//").replace(":", "/").lstrip("@")] += parts
    return tuple(map(_merge, by_path.values()))


def _merge(parts: list[Target]) -> Target:
    console = [part for part in parts if not part.cases and part.seconds is not None]
    cases: dict[tuple[str, int | None], Case] = {}
    for case in (case for part in parts for case in part.cases):
        known = cases.setdefault((case.name, case.shard), case)
        if case.outcome is Outcome.FAILED and known.outcome is not Outcome.FAILED:
            cases[case.name, case.shard] = case
    return Target(
        (console or parts)[0].label,
        max({part.outcome for part in parts}, key=_WORST_LAST.index),
        # Shards run side by side, so the slowest is the target's time.
        max((part.seconds for part in console or parts if part.seconds is not None), default=None),
        cached=any(part.cached for part in parts),
        shards=max((part.shards for part in parts if part.shards), default=None),
        cases=tuple(sorted(cases.values(), key=lambda case: case.shard or 0)),
    )
