"""Makes axes of the cells of a tuple that nothing names: `flag`, `number`, `option`, `option_2`."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import count

from bot.matrix.draft import Draft
from bot.matrix.numbers import Column
from bot.matrix.vocabulary import SWITCHES

_MOST_COLUMNS = 12  # Of one kind, which keeps the work linear whatever the names hold.


def add_options(matrices: Iterable[list[Draft]]) -> None:
    axis_of_word: dict[str, str] = {}  # A word stays on one axis in all the matrices of a run.
    for siblings in sorted(matrices, key=len, reverse=True):
        words, numbers, flags = (_columns(kind, siblings) for kind in ("option", "number", "flag"))
        # `ON` adds nothing to the `perf` that it always comes with.
        flags = [column for column in flags if not any(_decides(other, column) for other in words)]
        _add_columns("option", words, axis_of_word)
        _add_columns("number", numbers, {})
        _add_columns("flag", flags, {})


def tells_apart(column: Column, siblings: list[Draft]) -> bool:
    """Neither the same for all, nor a serial number: one for each job, which other axes already identify."""
    values = {value for _, value in column}
    if len(column) < len(siblings) or len(siblings) == 1:
        return True
    is_serial = 3 < len(values) == len(siblings) == len({frozenset(draft.axes.items()) for draft in siblings})
    return len(values) > 1 and not is_serial


def _kind(value: str) -> str:
    return "flag" if value in SWITCHES else "number" if value.replace(".", "").isdigit() else "option"


def _columns(kind: str, siblings: list[Draft]) -> list[Column]:
    """GitHub drops empty values, so a short row's values go where the full rows have them."""
    rows = [(draft, [value for value in draft.options if _kind(value) == kind]) for draft in siblings]
    columns: defaultdict[int, Column] = defaultdict(list)
    width = max(len(values) for _, values in rows)
    usual: dict[str, int] = {}
    for draft, values in sorted(rows, key=lambda row: -len(row[1])):
        place = 0
        for index, value in enumerate(values, 1):
            last_possible = width - len(values) + index
            place = min(max(usual.get(value, 0), place + 1), last_possible)
            usual.setdefault(value, place)
            columns[place].append((draft, value))
    return [column for column in columns.values() if tells_apart(column, siblings)][:_MOST_COLUMNS]


def _decides(words: Column, flags: Column) -> bool:
    word_of = {id(draft): word for draft, word in words}
    pairs = {(word_of.get(id(draft)), flag) for draft, flag in flags}
    return len(pairs) == len(dict(pairs)) and len(words) == len(flags)


def _add_columns(kind: str, columns: list[Column], axis_of: dict[str, str]) -> None:
    usual = [next((axis_of[value] for _, value in column if value in axis_of), None) for column in columns]
    names = (f"{kind}_{place}" if place > 1 else kind for place in count(1))
    unused = (name for name in names if name not in usual)
    for place, (column, known) in enumerate(zip(columns, usual, strict=True)):
        axis = known if known and known not in usual[:place] else next(unused)
        for draft, value in column:
            draft.axes.setdefault(axis, value)
            axis_of.setdefault(value, axis)
