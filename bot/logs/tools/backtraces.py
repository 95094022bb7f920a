"""The lines around a compiler's error that say how the project's code led to it."""

import re
from collections.abc import Iterator

from bot.logs.lines import Line
from bot.logs.tools.places import Place, leading_place, quotes_source, unwrapped

Frame = tuple[Place, Line]

_REACH = 400
_DIAGNOSTIC = r"[\d)] ?: (?:fatal |catastrophic )?(?:error|warning)\b"
_BUILD_LINE = r"\[ *\d+[/%]|FAILED: |g?make\b|ninja: |ERROR: |##\[|\d+ (?:errors?|warnings?) "
_REQUIRED = r":\s++(?:recursively )?(?:required|in .constexpr. expansion|instantiated)\b"
_INLINED = r"^inlined from .* at (.*)"
_INCLUDED = r"(?:In file included )?from (.*)"
_SCOPE = r"(?:^|: )(?:In (?!file included)|At global scope)"
_NOTE = r"[\d)] ?:(?: [^\s:]++ ?:| here$|$)"  # `note:` in any language; MSBuild breaks the line there.
_INSTANTIATED = r" at line (\d{1,9}) of \"?([^\"]++)"
_INSTANTIATION = r"instantiation|requested here|required (?:from|by)|: here$"
_ANNOUNCES_REASON = r"(?:substitution failed|would be ill-formed|function because):$"
_LED_HERE = r"instantiat|expansion of|requested here|required|: here$|while substituting|in call to"


def frames(error: Line) -> Iterator[Frame]:
    """The likeliest culprit first: instantiations and macros from the inside out, other notes, includes."""
    required_from, includes = _before(error)
    yield from required_from
    other_notes = []
    for place, line in _after(error):
        if re.search(_LED_HERE, line.text):
            yield place, line
        else:
            other_notes.append((place, line))
    yield from other_notes
    yield from includes


def instantiations(error: Line) -> Iterator[Frame]:
    """The lines that instantiated the template with the error, innermost first."""
    yield from _before(error)[0]
    for place, line in _after(error):
        if "candidate" in line.text:
            return
        # MSBuild puts a note's text on the line below its place.
        text = line.text + (next(line.after(1), "") if line.text.endswith(":") else "")
        if re.search(_INSTANTIATION, text):
            yield place, line


def explains_a_note(error: Line) -> bool:
    """GCC gives its reason for rejecting a candidate, or for deleting a function, as one more error."""
    for text in error.before(_REACH):
        if quotes_source(text):
            continue
        if re.search(_DIAGNOSTIC, text) or re.match(_BUILD_LINE, unwrapped(text)) or ": In function" in text:
            break
        if ": note: " in text:
            return bool(re.search(_ANNOUNCES_REASON, text))
    return False


def continues_previous(error: Line) -> bool:
    """GCC tells how it got into a function once, however many errors it then finds there."""
    for text in map(unwrapped, error.before(_REACH)):
        if re.search(_SCOPE, text) or re.match(_BUILD_LINE, text):
            break
        if re.search(_DIAGNOSTIC, text):
            return "error" in text
    return False


def is_include(line: Line) -> bool:
    return bool(re.match(_INCLUDED, unwrapped(line.text)))


def _before(error: Line) -> tuple[list[Frame], list[Frame]]:
    """GCC's instantiations, and any compiler's includes, both innermost first."""
    instantiations: list[Frame] = []
    includes: list[Frame] = []
    for line in error.preceding(_REACH):
        text = unwrapped(line.text)
        if re.search(_DIAGNOSTIC, text) or re.match(_BUILD_LINE, text):
            break
        if included := re.match(_INCLUDED, text):
            includes += _frame(included[1], line)
        elif includes:
            break
        elif inlined := re.match(_INLINED, text):
            instantiations += _frame(inlined[1], line)
        elif re.search(_REQUIRED, text):
            instantiations += _frame(text, line)
    # Clang lists includes from the outside in, and GCC, whose list goes on with "from", the other way.
    from_gcc = includes and unwrapped(includes[0][1].text).startswith("from ")
    return instantiations[::-1], includes[::-1] if from_gcc else includes


def _after(error: Line) -> Iterator[Frame]:
    for line in error.following(_REACH):
        text = unwrapped(line.text)
        if re.search(_DIAGNOSTIC, text) or re.match(_BUILD_LINE, text) or re.search(_SCOPE, text):
            return
        if instantiated := re.search(_INSTANTIATED, text):
            yield Place(instantiated[2], int(instantiated[1])), line
        elif not re.match(_INCLUDED, text) and re.search(_NOTE, text):
            yield from _frame(text, line)


def _frame(text: str, line: Line) -> list[Frame]:
    place = leading_place(text)
    return [(place, line)] if place else []
