"""Reads a workflow file's YAML into plain values.

libyaml parses it. Scalars get the types of YAML 1.2's core schema, as on GitHub: `on` and `OFF` are strings.
"""

import math
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import yaml

from bot.model.run import MAX_WORKFLOW_BYTES

# With aliases expanded. A value counts once, and once more for every 50 characters.
_MOST_VALUES = 100_000
_DEEPEST = 50

_CONSTANTS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
    **{sign + word: float(f"{sign}inf") for sign in ("", "+", "-") for word in (".inf", ".Inf", ".INF")},
}
_DECIMAL = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]++(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_HEX_OR_OCTAL = re.compile(r"0x[0-9a-fA-F]{1,8}|0o[0-7]{1,11}")


class WorkflowError(Exception):
    """Why a file cannot be used, worded to follow its name: "is not valid YAML"."""


@lru_cache(maxsize=64)  # The runs of a history share their files.
def parse_workflow(text: str) -> dict[str, Any]:
    """The result is shared between callers, which must not change it."""
    data = text.encode(errors="replace")
    if len(data) > MAX_WORKFLOW_BYTES:
        raise WorkflowError("is larger than 1 MiB")
    try:
        document = _Builder(yaml.parse(data, Loader=yaml.CBaseLoader)).document()
    except yaml.YAMLError as error:
        mark = getattr(error, "problem_mark", None)
        raise WorkflowError("is not valid YAML" + (f" at line {mark.line + 1}" if mark else "")) from None
    if not isinstance(document, dict) or not isinstance(document.get("jobs"), dict):
        raise WorkflowError("has no jobs")
    return document


def parse_number(text: str) -> float | None:
    """YAML and expressions write numbers alike."""
    if _DECIMAL.fullmatch(text):
        return float(text)
    return float(int(text, 0)) if _HEX_OR_OCTAL.fullmatch(text) else None


class _Builder:
    """Builds values from the parser's events, and stops as soon as they grow too large."""

    def __init__(self, events: Iterator[yaml.Event]) -> None:
        self._events = events
        self._anchors: dict[str | None, tuple[Any, int]] = {}
        self._size = 0

    def document(self) -> Any:
        first = next((event for event in self._events if isinstance(event, yaml.NodeEvent)), None)
        return first and self._value(first, 0)

    def _value(self, event: yaml.Event, depth: int) -> Any:
        assert isinstance(event, yaml.NodeEvent)
        if isinstance(event, yaml.AliasEvent):
            if event.anchor not in self._anchors:
                raise WorkflowError("has an alias without an anchor")
            value, size = self._anchors[event.anchor]
            self._grow(size)
            return value
        if depth > _DEEPEST:
            raise WorkflowError("is nested too deeply")
        before = self._size
        if isinstance(event, yaml.ScalarEvent):
            self._grow(1 + len(event.value) // 50)
            value = _scalar(event)
        else:
            self._grow(1)
            value = self._collection(isinstance(event, yaml.MappingStartEvent), depth)
        if event.anchor:
            self._anchors[event.anchor] = value, self._size - before
        return value

    def _collection(self, is_mapping: bool, depth: int) -> Any:
        items: list[Any] = []
        while not isinstance(event := next(self._events), yaml.CollectionEndEvent):
            value = self._value(event, depth + 1)
            if is_mapping and len(items) % 2 == 0:
                value = event.value if isinstance(event, yaml.ScalarEvent) else value
                if not isinstance(value, str):
                    raise WorkflowError("has a key that is not text")
            items.append(value)
        return dict(zip(items[::2], items[1::2], strict=True)) if is_mapping else items

    def _grow(self, size: int) -> None:
        self._size += size
        if self._size > _MOST_VALUES:
            raise WorkflowError(f"holds more than {_MOST_VALUES:,} values")


def _scalar(event: yaml.ScalarEvent) -> Any:
    text = event.value
    if event.style or event.tag in ("!", "tag:yaml.org,2002:str"):
        return text
    if text in _CONSTANTS:
        return _CONSTANTS[text]
    number = parse_number(text)
    return text if number is None else number
