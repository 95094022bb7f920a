"""Evaluates GitHub's `${{ }}` expressions.

Values are those of JSON, with every number a float. Much of a run's context cannot be had from outside it,
so a value may also be `Unknown`, and so is whatever depends on one.
"""

import json
import math
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache
from itertools import islice
from typing import Any

from msgspec import Struct

from bot.workflows.document import parse_number

_LONGEST_EXPRESSION = 21_000  # GitHub's own limit.
_LONGEST_RESULT = 1 << 20
_STRING = r"(?>(?:'[^']*+')+)"
_EMBEDDED = re.compile(r"\$\{\{((?>(?:'[^']*+'|[^'}]++|\}(?!\}))*))(\}\})?")
_TOKEN = re.compile(
    rf"{_STRING}|[<>!=]=|&&|\|\||[-+0-9][\w.+-]*+|(?<![\w)\]*-])\.[0-9][\w+-]*+|[A-Za-z_][\w-]*+|\S", re.ASCII
)
_IDENTIFIER = re.compile(r"[A-Za-z_][\w-]*", re.ASCII)
_PLACEHOLDER = re.compile(r"(\{\{|\}\}|\{[0-9]{1,3}\}|[{}])")
_LITERALS = {"null": None, "true": True, "false": False, "NaN": math.nan, "Infinity": math.inf}
_PRECEDENCE = {"||": 1, "&&": 2, "==": 3, "!=": 3, "<": 4, "<=": 4, ">": 4, ">=": 4}

Contexts = Mapping[str, Any]
_Node = tuple[Any, ...]  # An operator and its operands.


class ExpressionError(Exception):
    pass


class Unknown(Struct, frozen=True):
    # The matrix key whose value it is, if any. The matrix itself has the empty key.
    key: str | None = None
    # For text of which some is known: its pieces.
    pieces: "tuple[str | Unknown, ...]" = ()

    def child(self, name: str) -> "Unknown":
        return Unknown() if self.key is None else Unknown(f"{self.key}.{name}".removeprefix("."))


class Partial(dict[str, Any]):
    """An object that may have more keys than those we know."""

    def __init__(self, known: Mapping[str, Any], rest: Unknown) -> None:
        super().__init__(known)
        self.rest = rest


class _Filtered(list[Any]):
    """The result of `.*`. An index applies to each of its items."""


def fill_in(value: Any, contexts: Contexts) -> Any:
    """A value of the file with its expressions evaluated. One that is in error is unknown."""
    if isinstance(value, list):
        return [fill_in(item, contexts) for item in value]
    if isinstance(value, dict):
        if any("${{" in key for key in value):
            return Unknown()
        return {key: fill_in(item, contexts) for key, item in value.items()}
    if not isinstance(value, str) or "${{" not in value:
        return value
    texts, sources, ends = (_EMBEDDED.split(value)[start::3] for start in range(3))
    try:
        if not all(ends):
            raise ExpressionError("unclosed expression")
        results = [evaluate(source, contexts) for source in sources]
        if texts == ["", ""]:
            return results[0]
        return concatenate(piece for pair in zip(texts, [*results, ""], strict=True) for piece in pair)
    except ExpressionError:
        return Unknown()


def evaluate(source: str, contexts: Contexts) -> Any:
    """A context that is not given is unknown."""
    try:
        return _evaluate(_parse(source), contexts)
    except RecursionError:
        raise ExpressionError("nested too deeply") from None


def to_text(value: Any) -> str:
    match value:
        case str():
            return value
        case None:
            return ""
        case bool():
            return "true" if value else "false"
        case float() if math.isfinite(value):
            return format(value or 0, ".15G")
        case float():
            return json.dumps(value)
    return "Array" if isinstance(value, list) else "Object"


def to_json(value: Any, indent: int | None = None) -> str:
    return json.dumps(_with_integers(value), indent=indent, ensure_ascii=False)


def is_truthy(value: Any) -> bool:
    return isinstance(value, list | dict) or (bool(value) and value == value)  # NaN is false.


def is_known(value: Any) -> bool:
    """Down to its last leaf."""
    if isinstance(value, Unknown | Partial):
        return False
    return _is_scalar(value) or all(map(is_known, _items(value)))


def equal(left: Any, right: Any) -> bool:
    left, right = _comparable(left, right)
    return left == right if _is_scalar(left) else left is right


def index(value: Any, key: Any) -> Any:
    """`value[key]`, which is null where there is no such item."""
    return next(_lookup(value, key), None)


def pieces_of(value: Any) -> tuple[str | Unknown, ...]:
    return (value.pieces or (value,)) if isinstance(value, Unknown) else (to_text(value),)


def concatenate(values: Iterable[Any]) -> str | Unknown:
    pieces: list[str | Unknown] = []
    size = 0
    for value in values:
        for piece in pieces_of(value):
            size += len(piece) if isinstance(piece, str) else 100
            if size > _LONGEST_RESULT:
                raise ExpressionError("the result is too long")
            if piece:
                pieces.append(piece)
    texts = [piece for piece in pieces if isinstance(piece, str)]
    return "".join(texts) if len(texts) == len(pieces) else Unknown(pieces=tuple(pieces))


@lru_cache(maxsize=4096)
def _parse(source: str) -> _Node:
    if len(source) > _LONGEST_EXPRESSION:
        raise ExpressionError("too long")
    tokens = ["", *reversed(_TOKEN.findall(source))]  # A stack, with the end at the bottom.
    node = _binary(tokens)
    _expect(tokens, "")
    return node


def _expect(tokens: list[str], token: str) -> None:
    if tokens.pop() != token:
        raise ExpressionError(f"expected {token or 'the end'}")


def _accept(tokens: list[str], token: str) -> bool:
    return tokens[-1] == token and bool(tokens.pop())


def _binary(tokens: list[str], above: int = 0) -> _Node:
    node = _unary(tokens)
    while _PRECEDENCE.get(tokens[-1], 0) > above:
        operator = tokens.pop()
        node = (operator, node, _binary(tokens, _PRECEDENCE[operator]))
    return node


def _unary(tokens: list[str]) -> _Node:
    if _accept(tokens, "!"):
        return ("!", _unary(tokens))
    node = _primary(tokens)
    while tokens[-1] in (".", "["):
        is_dot = tokens.pop() == "."
        if _accept(tokens, "*"):
            node = ("*", node)
        elif not is_dot:
            node = ("index", node, _binary(tokens))
        elif _IDENTIFIER.fullmatch(tokens[-1]):
            node = ("index", node, ("literal", tokens.pop()))
        else:
            raise ExpressionError("expected a name")
        if not is_dot:
            _expect(tokens, "]")
    return node


def _primary(tokens: list[str]) -> _Node:
    token = tokens.pop()
    if token == "(":
        node = _binary(tokens)
        _expect(tokens, ")")
        return node
    if len(token) > 1 and token[0] == "'":
        return ("literal", token[1:-1].replace("''", "'"))
    if token in _LITERALS:
        return ("literal", _LITERALS[token])
    if not _IDENTIFIER.fullmatch(token):
        if not token or math.isnan(number := _to_number(token)):
            raise ExpressionError(f"unexpected {token or 'end'}")
        return ("literal", number)
    if not _accept(tokens, "("):
        return ("context", token.lower())
    arguments: list[_Node] = []
    while not _accept(tokens, ")"):
        if arguments:
            _expect(tokens, ",")
        arguments.append(_binary(tokens))
    return ("call", token.lower(), arguments)


def _evaluate(node: _Node, contexts: Contexts) -> Any:
    operator, *operands = node
    if operator == "literal":
        return operands[0]
    if operator == "context":
        return contexts.get(operands[0], Unknown())
    if operator == "call":
        return _call(operands[0], [_evaluate(argument, contexts) for argument in operands[1]])
    left = _evaluate(operands[0], contexts)
    if operator in ("&&", "||"):
        if isinstance(left, Unknown):
            return Unknown()
        return left if is_truthy(left) == (operator == "||") else _evaluate(operands[1], contexts)
    right = _evaluate(operands[1], contexts) if operands[1:] else None
    if isinstance(right, Unknown):
        return Unknown()
    if operator == "index":
        if isinstance(left, _Filtered):
            return _Filtered(found for item in left for found in islice(_lookup(item, right), 1))
        return index(left, right)
    if isinstance(left, Unknown) or (operator == "*" and not is_known(left)):
        return Unknown()
    if operator == "*":
        parents = left if isinstance(left, _Filtered) else [left]
        return _Filtered(item for parent in parents for item in _items(parent))
    return not is_truthy(left) if operator == "!" else _compare(operator, left, right)


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, list | dict)


def _items(value: Any) -> Iterable[Any]:
    return value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()


def _lookup(value: Any, key: Any) -> Iterator[Any]:
    """Yields the item first, if there is one. Keys ignore case."""
    if isinstance(value, list):
        if 0 <= (position := _to_number(key)) < len(value):
            yield value[int(position)]
    elif _is_scalar(key):
        name = to_text(key)
        if isinstance(value, dict):
            if name in value:
                yield value[name]
            yield from (item for own, item in value.items() if own.lower() == name.lower())
        if isinstance(rest := value.rest if isinstance(value, Partial) else value, Unknown):
            yield rest.child(name)


def _to_number(value: Any) -> float:
    if not isinstance(value, str):
        return float(value or 0) if _is_scalar(value) else math.nan
    text = value.strip() or "0"
    number = float(text) if text in ("Infinity", "-Infinity") else parse_number(text)
    return math.nan if number is None else number


def _comparable(left: Any, right: Any) -> tuple[Any, Any]:
    """Strings compare without case, and scalars of different types as numbers."""
    if isinstance(left, str) and isinstance(right, str):
        return left.upper(), right.upper()
    return (_to_number(left), _to_number(right)) if _is_scalar(left) or _is_scalar(right) else (left, right)


def _compare(operator: str, left: Any, right: Any) -> bool:
    if operator in ("==", "!="):
        return equal(left, right) == (operator == "==")
    low, high = _comparable(left, right) if operator[0] == "<" else _comparable(right, left)
    return (_is_scalar(low) and low < high) or (operator.endswith("=") and equal(left, right))


def _with_integers(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_with_integers, value))
    if isinstance(value, dict):
        return {key: _with_integers(item) for key, item in value.items()}
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _call(name: str, arguments: list[Any]) -> Any:
    if name not in _FUNCTIONS:  # Such as `hashFiles` and `success`, which only the runner can answer.
        return Unknown()
    function, counts = _FUNCTIONS[name]
    if len(arguments) not in counts:
        raise ExpressionError(f"wrong number of arguments to {name}")
    needed = arguments[:1] if name == "format" else arguments
    return function(*arguments) if all(map(is_known, needed)) else Unknown()


def _on_texts(test: Callable[[str, str], bool]) -> Callable[[Any, Any], bool]:
    return lambda a, b: _is_scalar(a) and _is_scalar(b) and test(to_text(a).upper(), to_text(b).upper())


def _contains(whole: Any, part: Any) -> bool:
    if isinstance(whole, list):
        return any(equal(part, item) for item in whole)
    return _on_texts(str.__contains__)(whole, part)


def _format(template: Any, *arguments: Any) -> str | Unknown:
    meanings = {"{{": "{", "}}": "}"} | {f"{{{place}}}": value for place, value in enumerate(arguments)}
    pieces = _PLACEHOLDER.split(to_text(template))
    if not meanings.keys() >= set(pieces[1::2]):
        raise ExpressionError("invalid format string")
    return concatenate(meanings[piece] if place % 2 else piece for place, piece in enumerate(pieces))


def _join(value: Any, separator: Any = ",") -> str | Unknown:
    if not isinstance(value, list):
        return to_text(value) if _is_scalar(value) else ""
    separator = separator if _is_scalar(separator) else ","
    return concatenate([piece for item in value for piece in (separator, item)][1:])


def _from_json(text: Any) -> Any:
    try:
        return json.loads(to_text(text), parse_int=float, parse_constant=int)  # `int` refuses NaN.
    except ValueError:
        raise ExpressionError("invalid JSON") from None


def _case(*arguments: Any) -> Any:
    for test, result in zip(arguments[::2], arguments[1::2], strict=False):
        if not isinstance(test, bool):
            raise ExpressionError("a case's test must be true or false")
        if test:
            return result
    return arguments[-1]


# Each with the numbers of arguments that it takes.
_FUNCTIONS: dict[str, tuple[Callable[..., Any], range]] = {
    "case": (_case, range(3, 256, 2)),
    "contains": (_contains, range(2, 3)),
    "endswith": (_on_texts(str.endswith), range(2, 3)),
    "format": (_format, range(1, 256)),
    "fromjson": (_from_json, range(1, 2)),
    "join": (_join, range(1, 3)),
    "startswith": (_on_texts(str.startswith), range(2, 3)),
    # Escaping doubles a string's size, so this too must stop at the longest result.
    "tojson": (lambda value: concatenate([to_json(value, indent=2)]), range(1, 2)),
}
