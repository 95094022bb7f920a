"""From the names of one run's jobs to their axes."""

import re
from collections.abc import Collection, Sequence

from bot.matrix.draft import Draft, read_name
from bot.matrix.numbers import settle_numbers
from bot.matrix.tokens import read_field
from bot.matrix.variants import add_variants


def infer_axes(names: Sequence[str], patterns: Sequence[re.Pattern[str]] = ()) -> list[dict[str, str]]:
    """One dict for each name. Pass all the names of a run, since siblings explain one another."""
    drafts = {name: read_name(name) for name in dict.fromkeys(names)}
    settle_numbers(drafts.values())
    _narrow_arm(drafts.values())
    for pattern in patterns:
        for name, draft in drafts.items():
            if found := pattern.search(name):
                _override(draft, {axis: text.lower() for axis, text in found.groupdict().items() if text})
    add_variants(drafts.values(), named={axis for pattern in patterns for axis in pattern.groupindex})
    return [dict(drafts[name].axes) for name in names]


def _narrow_arm(drafts: Collection[Draft]) -> None:
    """`arm` is arm64, except beside a sibling that says `arm64`."""
    explicit = {draft.matrix for draft in drafts if draft.axes.get("arch") == "arm64" and not draft.plain_arm}
    for draft in drafts:
        if draft.plain_arm and draft.matrix in explicit and draft.axes.get("os") != "macos":
            draft.axes["arch"] = "arm"


def _override(draft: Draft, captured: dict[str, str]) -> None:
    compiler = draft.axes.get("compiler")
    for axis, text in captured.items():
        reading = read_field(text)
        # `llvm` is still clang, and `x64` still amd64.
        usual = [token.value for token in reading.tokens if token.axis == axis and not token.version]
        draft.axes[axis] = usual[0] if len(usual) == 1 and not reading.words else text
        # What now has a name must not also appear as a variant.
        draft.words = [word for word in draft.words if word not in reading.words]
        draft.options = [value for value in draft.options if value not in (text, " ".join(reading.words))]
        if draft.project == text:
            draft.project = None
    if draft.axes.get("compiler") != compiler and "compiler_version" not in captured:
        draft.axes.pop("compiler_version", None)
