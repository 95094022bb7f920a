"""Gives each job of a run its axes: from its workflow file, else from its name, and last from its log."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence

from bot.matrix.keys import Member, add_keys, add_versions, chore_values, stated_values
from bot.matrix.leftovers import add_leftovers
from bot.matrix.names import Draft, read_name
from bot.matrix.numbers import settle_numbers
from bot.matrix.tokens import read_field
from bot.matrix.vocabulary import ALWAYS_KEPT
from bot.model.spec import JobSpec

# CMake identifies MinGW as GNU and clang-cl as Clang.
_LOGGED_AS = {"mingw": "gcc", "clang-cl": "clang"}


def infer_axes(
    names: Sequence[str], patterns: Sequence[re.Pattern[str]] = (), specs: Sequence[JobSpec | None] = ()
) -> list[dict[str, str]]:
    """One dict for each job. Pass all the jobs of a run, since they explain one another."""
    # By name and values, so jobs that cannot be told apart share one.
    drafts: dict[tuple[str, tuple[tuple[str, str], ...]], Draft] = {}
    by_job, guessed = [], []
    families: defaultdict[str, list[Member]] = defaultdict(list)
    keys: dict[Draft, str] = {}
    named = {axis for pattern in patterns for axis in pattern.groupindex}
    for name, spec in zip(names, specs or [None] * len(names), strict=True):
        values = _values(spec)
        if (identity := (name, tuple(values.items()))) not in drafts:
            draft = drafts[identity] = read_name(name, stated_values(values), chore_values(values))
            if spec:
                families[spec.family].append(Member(draft, values, spec.complete))
            if spec and spec.matrix:
                keys[draft] = spec.key
            if not (spec and spec.matrix and spec.complete):
                guessed.append(draft)
        by_job.append(drafts[identity])
    for members in families.values():
        add_versions(members)
    settle_numbers(guessed)
    _narrow_arm(drafts.values())
    for pattern in patterns:
        for (name, _), draft in drafts.items():
            if found := pattern.search(name):
                _override(draft, {axis: text.lower() for axis, text in found.groupdict().items() if text})
    add_leftovers(guessed, named)
    if "os_version" not in named:
        _drop_redundant_os_versions(drafts.values())
    for members in families.values():
        add_keys(members, named)
    for draft, key in keys.items():
        draft.axes.setdefault("job", key)
    _drop_constants(drafts.values(), kept=ALWAYS_KEPT | named)
    return [dict(draft.axes) for draft in by_job]


def complete_axes(
    axes: Mapping[str, str], toolchain: Mapping[str, str], labels: Sequence[str]
) -> dict[str, str]:
    """Adds what the log's toolchain and the runner's labels say, where the job has no value yet."""
    known = {axis: toolchain[axis] for axis in ("compiler", "cuda") if axis in toolchain}
    compiler = axes.get("compiler") or known.get("compiler")
    same_compiler = compiler and known.get("compiler") in (compiler, _LOGGED_AS.get(compiler, compiler))
    if same_compiler and "compiler_version" in toolchain:
        known["compiler_version"] = toolchain["compiler_version"]
    systems = {token.value for label in labels for token in read_field(label).tokens if token.axis == "os"}
    if len(systems) == 1:
        known["os"] = systems.pop()
    return {**axes, **{axis: value for axis, value in known.items() if axis not in axes}}


def _values(spec: JobSpec | None) -> dict[str, str]:
    """Its matrix values, and then its inputs. Where both have a key, the matrix wins."""
    return {**spec.matrix, **spec.inputs, **spec.matrix} if spec else {}


def _narrow_arm(drafts: Collection[Draft]) -> None:
    """`arm` is arm64, except beside a sibling that says `arm64`."""
    explicit = {draft.matrix for draft in drafts if draft.axes.get("arch") == "arm64" and not draft.plain_arm}
    for draft in drafts:
        if draft.plain_arm and draft.matrix in explicit and draft.axes.get("os") != "macos":
            draft.axes["arch"] = "arm"


def _override(draft: Draft, captured: dict[str, str]) -> None:
    """Applies what one of the user's patterns captured."""
    compiler = draft.axes.get("compiler")
    for axis, text in captured.items():
        reading = read_field(text)
        # `llvm` is still clang, and `x64` still amd64.
        usual = [token.value for token in reading.tokens if token.axis == axis and not token.version]
        draft.axes[axis] = usual[0] if len(usual) == 1 and not reading.words else text
        # What now has an axis is no longer left over.
        draft.words = [word for word in draft.words if word not in reading.words]
        draft.options = [value for value in draft.options if value not in (text, " ".join(reading.words))]
        if draft.project == text:
            draft.project = None
    if draft.axes.get("compiler") != compiler and "compiler_version" not in captured:
        draft.axes.pop("compiler_version", None)


def _drop_redundant_os_versions(drafts: Collection[Draft]) -> None:
    """With one version of each system, the version tells no more than `os`."""
    versions = {
        (draft.axes.get("os"), draft.axes["os_version"]) for draft in drafts if "os_version" in draft.axes
    }
    if len(versions) == len(dict(versions)):
        for draft in drafts:
            draft.axes.pop("os_version", None)


def _drop_constants(drafts: Collection[Draft], kept: frozenset[str]) -> None:
    uses = Counter(item for draft in drafts for item in draft.axes.items())
    for (axis, _), jobs in uses.items():
        if jobs == len(drafts) and axis not in kept:
            for draft in drafts:
                del draft.axes[axis]
