"""Expands a job's matrix and names each combination, as GitHub's `MatrixBuilder` and `JobNameBuilder` do.

Where part of a matrix is unknown, the result has every combination that may exist.
"""

import math
import re
from collections.abc import Iterator
from itertools import product
from typing import Any

from msgspec import Struct

from bot.workflows.document import WorkflowError
from bot.workflows.expressions import (
    Contexts,
    Partial,
    Unknown,
    concatenate,
    equal,
    fill_in,
    index,
    pieces_of,
    to_text,
)

ELLIPSIS = "..."
_LONGEST_NAME = 100  # In UTF-16 units.
_MOST_COMPARISONS = 200_000  # GitHub allows 256 jobs, but counts them after `exclude`.
_MENTIONS_MATRIX = re.compile(r"\$\{\{[^$]*?\b(?:matrix|strategy)\b", re.IGNORECASE)

Path = tuple[str, ...]
Name = str | Unknown


class Combination(Struct, frozen=True):
    values: Any  # The `matrix` context.
    shown: Any  # Those that the default name shows: all but what `include` added to a combination.


def leaves(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from leaves(item, (*path, str(key)))
    else:
        yield path, value


def comparisons(matrix: Any) -> int:
    """How much work `expand` will be."""
    if not isinstance(matrix, dict):
        return 1
    vectors = _vectors(matrix)
    filters = sum(1 for key in ("include", "exclude") for _ in leaves(matrix.get(key)))
    return math.prod(map(len, vectors.values())) * (len(vectors) + filters)


def expand(matrix: Any) -> list[Combination]:
    """`matrix` has its expressions filled in."""
    generated = Combination(Unknown(""), Unknown())
    if not isinstance(matrix, dict):
        return [generated]
    if comparisons(matrix) > _MOST_COMPARISONS:
        raise WorkflowError("has a matrix that is too large")
    vectors = _vectors(matrix)
    excludes, _ = _entries(matrix, "exclude")
    includes, all_listed = _entries(matrix, "include")
    spelling = {key.lower(): key for key in vectors}  # Keys ignore case.
    includes = [{spelling.get(key.lower(), key): entry[key] for key in entry} for entry in includes]
    filters = [{key: entry[key] for key in entry if key in vectors} for entry in includes]
    unmatched = dict(enumerate(includes))
    combinations = []
    for values in product(*vectors.values()) if vectors else ():
        shown = dict(zip(vectors, values, strict=True))
        exclusions = {_matches(shown, entry) for entry in excludes}
        if True in exclusions:
            continue
        extras: dict[str, Any] = {}
        for place, entry in enumerate(includes):
            if (matched := _matches(shown, filters[place])) is not False:
                is_sure = matched and all_listed
                extras |= {key: entry[key] if is_sure else Unknown() for key in entry if key not in vectors}
                if matched and None not in exclusions:
                    unmatched.pop(place, None)
        known = _keyed(shown | extras)
        combinations.append(Combination(known if all_listed else Partial(known, Unknown("")), _keyed(shown)))
    for place, entry in unmatched.items():
        own = _keyed(filters[place] | entry)
        combinations.append(Combination(own, own))
    return combinations if all_listed else [*combinations, generated]


def names_of(job_id: str, template: Any, combination: Combination | None, contexts: Contexts) -> list[Name]:
    """What GitHub may call the job. There are several where its behaviour is not documented."""
    name = concatenate([fill_in(template, contexts)])
    is_literal = "${{" not in to_text(template)
    if is_literal or not name:
        names = [_with_values(name or job_id, combination)]
    elif _MENTIONS_MATRIX.search(template):
        names = [name]
    else:
        names = [name, _with_values(name, combination)]
    texts = [name for name in names if isinstance(name, str)]
    return list(dict.fromkeys([*names, *map(_cut, texts), *(_cut(text.strip()) for text in texts)]))


def unexpanded_names(job_id: str, template: Any) -> list[str]:
    """A job that was skipped is listed once, with its expressions as they were written."""
    text = to_text(template) or job_id
    return [text, _cut(text), text.strip().removeprefix("${{").removesuffix("}}")]


def _vectors(matrix: dict[str, Any]) -> dict[str, list[Any]]:
    return {
        key: values if isinstance(values, list) else [Unknown()]
        for key, values in matrix.items()
        if key not in ("include", "exclude")
    }


def _entries(matrix: dict[str, Any], key: str) -> tuple[list[dict[str, Any]], bool]:
    """Those of `include` or `exclude` that are known, and whether that is all."""
    listed = matrix.get(key) or []
    if not isinstance(listed, list):
        return [], False
    entries = [entry for entry in listed if isinstance(entry, dict)]
    return entries, len(entries) == len(listed)


def _matches(values: dict[str, Any], entry: dict[str, Any]) -> bool | None:
    """Whether each leaf of the entry equals the combination's. None if that cannot be told."""
    answer: bool | None = True
    for path, wanted in leaves(entry):
        value: Any = values
        for key in path:
            value = index(value, key)
        if isinstance(value, Unknown) or isinstance(wanted, Unknown):
            answer = None
        elif not equal(value, wanted):
            return False
    return answer


def _keyed(value: Any, place: Unknown = Unknown("")) -> Any:  # noqa: B008
    """Marks each unknown value with its key, so that it can be read back from a name."""
    if isinstance(value, dict):
        return {key: _keyed(item, place.child(key)) for key, item in value.items()}
    if isinstance(value, list):
        return [_keyed(item, place.child(str(position))) for position, item in enumerate(value)]
    return place if isinstance(value, Unknown) else value


def _with_values(name: Name, combination: Combination | None) -> Name:
    """GitHub's default name: `build (gcc, 17)`."""
    shown = [value for _, value in leaves(combination and combination.shown) if pieces_of(value) != ("",)]
    if not shown:
        return name
    # An unknown value may be empty or an object, so its place in the list says nothing of its key.
    unknown = [place for place, value in enumerate(shown) if isinstance(value, Unknown)]
    if unknown:
        shown[unknown[0] : unknown[-1] + 1] = [Unknown()]
    return concatenate([name, " (", *[piece for value in shown for piece in (", ", value)][1:], ")"])


def _cut(name: str) -> str:
    units = name.encode("utf-16-le", "surrogatepass")
    if len(units) <= 2 * _LONGEST_NAME:
        return name
    return units[: 2 * (_LONGEST_NAME - len(ELLIPSIS))].decode("utf-16-le", "replace") + ELLIPSIS
