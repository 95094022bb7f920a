"""Bazel's targets with their cases and shards, and the tests that gn chose."""

from collections import Counter

from bot.model.log import Case, Outcome, Selection, Target
from bot.model.timing import Sharding
from bot.render import wording
from bot.render.document import Block, Bullets, Code, Heading, Line, Span, Strong, sentence
from bot.render.view import View
from bot.render.wording import duration
from bot.text import count

_WORST_FIRST = (Outcome.FAILED, Outcome.FLAKY, None, Outcome.SKIPPED, Outcome.PASSED)


def _rank(item: Target | Case) -> tuple[int, float]:
    return _WORST_FIRST.index(item.outcome), -(item.seconds or 0)


def _outcome(outcome: Outcome | None) -> str:
    return "unknown" if outcome is None else outcome.name.lower()


def _time(item: Target | Case) -> str:
    return "no time" if item.seconds is None else duration(item.seconds)


def bazel_targets(view: View) -> list[Block]:
    def row(target: Target) -> list[Span]:
        outcome = _outcome(target.outcome) + (", cached" if target.cached else "")
        return [Code(target.label), outcome, f"{target.shards or ''}", _time(target)]

    targets = sorted(view.report.targets, key=_rank)
    with_cases = [target for target in targets if target.cases]
    detailed = with_cases[: max(1, view.limits.items // 10)]
    blocks: list[Block] = []
    if len(detailed) < len(targets):
        blocks += view.table(["Target", "Outcome", "Shards", "Time"], targets, row, numbers=2)
    return blocks + [block for target in detailed for block in _cases(view, target)]


def _cases(view: View, target: Target) -> list[Block]:
    cases = sorted(target.cases, key=_rank)
    outcomes = Counter(case.outcome for case in cases)
    shards = f" on {count(target.shards, 'shard')}" if target.shards else ""
    summary: Line = [
        f"{count(len(cases), 'case')}{shards}: ",
        ", ".join(f"{n:,} {_outcome(outcome)}" for outcome, n in outcomes.items()) + ".",
    ]
    if timed := [case for case in cases if case.seconds is not None]:
        slowest = max(timed, key=lambda case: case.seconds or 0)
        total = wording.exact_duration(sum(case.seconds or 0 for case in timed))
        summary += [f" {total} in sum; the slowest is ", Code(slowest.name), f" ({_time(slowest)})."]
    suites = {"".join(case.name.rpartition(".")[:2]) for case in cases}
    prefix = suites.pop() if len(suites) == 1 else ""
    if prefix:
        summary += [" Every name starts with ", Code(prefix)]
    has_parameters = any(case.parameters for case in cases)
    has_shards = any(case.shard is not None for case in cases)

    def row(case: Case) -> list[Span]:
        parameters = [Code(case.parameters or "")] * has_parameters
        shard = ["" if case.shard is None else str(case.shard)] * has_shards
        return [
            Code(case.name.removeprefix(prefix)),
            *parameters,
            _outcome(case.outcome),
            *shard,
            _time(case),
        ]

    header = ["Case", *["Parameters"] * has_parameters, "Outcome", *["Shard"] * has_shards, "Time"]
    return [
        Heading(4, [Code(target.label), f" {_outcome(target.outcome)}"]),
        sentence(*summary),
        *view.table(header, cases, row, numbers=1 + has_shards),
    ]


def shards(view: View) -> list[Block]:
    shardings = view.report.timing.shardings[: max(1, view.limits.items // 10)]
    return [block for sharding in shardings for block in _sharding(view, sharding)]


def _sharding(view: View, sharding: Sharding) -> list[Block]:
    def against_mean(seconds: float) -> str:
        return f"{seconds / sharding.mean_seconds:.1f} times" if sharding.mean_seconds else "the same as"

    def row(shard: tuple[int, float]) -> list[Span]:
        return [str(shard[0]), duration(shard[1]), against_mean(shard[1])]

    slowest, seconds = sharding.seconds[0]
    verdict = f": shard {slowest} is the slowest at {duration(seconds)}, {against_mean(seconds)} the mean"
    return [
        sentence(Code(sharding.target), verdict, f" of {duration(sharding.mean_seconds)}."),
        *view.table(["Shard", "Time", "Against the mean"], sharding.seconds, row, numbers=3),
    ]


def _choice(selection: Selection) -> str:
    tests, builds = len(selection.test_targets), len(selection.compile_targets)
    return f"{count(tests, 'test target')} and {count(builds, 'compile target')}"


def _overruled(selection: Selection) -> str:
    return "all tests run" + (f" ({selection.run_all_reason})" if selection.run_all_reason else "")


def selection_lines(view: View) -> list[Line]:
    if not (chosen := view.report.selection):
        return []
    files = "" if chosen.changed_files is None else f" for {count(chosen.changed_files, 'changed file')}"
    overruled = f", but {_overruled(chosen)}" if chosen.run_all else ""
    return [[f"🎯 gn chose {_choice(chosen)}{files}", overruled]]


def selection(view: View) -> list[Block]:
    if not (chosen := view.report.selection):
        return []
    lines: list[Line] = [[Strong("Status"), " ", chosen.status]]
    if chosen.changed_files is not None:
        folders = [f"{folder} {files:,}" for folder, files in chosen.changed_folders]
        by_folder: Line = [": ", *view.listed(folders, str)] if folders else []
        lines.append([Strong("Changed"), f" {count(chosen.changed_files, 'file')}", *by_folder])
    lines.append([Strong("Chosen"), " ", _choice(chosen)])
    if chosen.run_all:
        lines.append([Strong("Overruled"), " ", _overruled(chosen)])
    return [
        Bullets(lines),
        *view.table(["Test target"], chosen.test_targets, lambda label: [Code(label)]),
        *view.table(["Compile target"], chosen.compile_targets, lambda label: [Code(label)]),
    ]
