"""What one line of any program's output says about a failure, judged by its wording alone."""

import re
from enum import Enum, auto
from functools import lru_cache

from msgspec import Struct

from bot.logs import phrases

# How surely a line gives a reason.
LABELLED = 6  # It calls itself an error.
SPECIFIC = 4  # It says what went wrong, or where.
VAGUE = 3  # It has a word of trouble.
INDIRECT = 2.5  # A grave warning, a request, or the name of what failed.
FAINT = 2.2  # It denies or demands something.
WEAKEST = 1.25  # It counts only at the very end.

ERROR_MARK, WARNING_MARK = "##[error]", "##[warning]"

_EDGE_CHARS = 400
_COMMAND_OPTIONS = 4  # With this many, a line that has no label is a command.


class Kind(Enum):
    PLAIN = auto()
    PROGRESS = auto()  # Work going on.
    COMMAND = auto()  # A script starts its next command.
    TOLERATED = auto()  # The program says that it carries on.
    DETAIL = auto()  # A stack frame, quoted source, an echoed command or advice.
    SUCCESS = auto()  # A test or a stage ended well.
    CLEAN_UP = auto()
    WRAPPER = auto()  # Says only that something failed, as `make: *** [all] Error 2` does.
    FAILED_ITEM = auto()  # Names a test or task that failed, and no reason.
    TROUBLE = auto()


OF_FAILURE = (Kind.WRAPPER, Kind.FAILED_ITEM, Kind.TROUBLE)


class Wording(Struct, frozen=True):
    kind: Kind
    text: str  # Without the time and the other prefixes of a logger.
    strength: float = 0
    heading: bool = False  # It announces trouble that the next line describes.


def clip(line: str) -> str:
    """Both ends of a long line."""
    return line if len(line) <= 2 * _EDGE_CHARS + 1 else f"{line[:_EDGE_CHARS]}…{line[-_EDGE_CHARS:]}"


def bare_text(line: str) -> str:
    unmarked = clip(line).removeprefix(ERROR_MARK).removeprefix(WARNING_MARK)
    return re.sub(phrases.LOGGER_PREFIX, "", unmarked, count=1).strip()


def shape_of(text: str) -> str:
    """The words of a line, without the paths and numbers that differ between two runs of one job."""
    return " ".join(re.findall(r"[^\W\d_]++", re.sub(phrases.VARIABLE, " ", text)))


def place_and_message(text: str) -> tuple[str | None, int | None, str]:
    """The file and line that open a message, if any, and the message without them or an `error:` label."""
    text = _unlabelled(re.sub(phrases.STEP_SCRIPT, "", text)).rstrip(" |") or text
    if place := re.match(phrases.PLACE, text):
        return place["file"], int(place["line"] or place["row"]), _unlabelled(text[place.end() :])
    return None, None, text


@lru_cache(maxsize=8192)
def wording_of(line: str) -> Wording:
    text = bare_text(line)
    marked = line.startswith(ERROR_MARK)
    labelled = marked or _has_error_label(text)
    placed = bool(re.match(phrases.PLACE, text))
    if kind := _non_error_kind(text, labelled, placed):
        return Wording(kind, text)
    # A table's cell may hold the name of an error.
    said = re.sub(phrases.NONE_FAILED, "", text.replace("_", " ") if text[0] == "|" else text)
    if (not placed or re.search(phrases.EXIT_STATUS, said)) and (status := _status(text, said, labelled)):
        return status
    strength = _strength(said, labelled, placed) + marked
    if not labelled and (line.startswith(WARNING_MARK) or re.search(phrases.MINOR, clip(line))):
        grave = line.startswith(WARNING_MARK) or placed or re.search(phrases.FAILS, said)
        strength = min(strength, INDIRECT if grave else WEAKEST)
    if re.match(phrases.REQUEST, _unlabelled(text)):
        strength = min(strength, INDIRECT)
    if re.match(phrases.HARMLESS, text):
        strength = min(strength, WEAKEST)
    return Wording(Kind.TROUBLE if strength else Kind.PLAIN, text, strength)


def _has_error_label(text: str) -> bool:
    """A warning may quote an error."""
    label = re.search(phrases.LABEL, text)
    return label is not None and not re.search(r"(?i)\bwarning: ", text[: label.start()])


def _unlabelled(text: str) -> str:
    return re.sub(phrases.LEADING_LABELS, "", text, count=1) or text


def _non_error_kind(text: str, labelled: bool, placed: bool) -> Kind | None:
    """The kind of a line that is no reason, whatever words of trouble it holds."""
    message = _unlabelled(text)
    if labelled and placed:
        return None
    if re.search(phrases.CLEAN_UP, text):
        return Kind.CLEAN_UP
    if re.match(phrases.GIVES_UP, text):
        return Kind.WRAPPER
    if re.match(phrases.COMMAND, text):
        return Kind.COMMAND
    if re.match(phrases.DETAIL, text) or re.match(phrases.DETAIL, message):
        return Kind.DETAIL
    if re.search(phrases.SUCCESS, text) and not re.search(r"[1-9]\d*+ fail", text):
        return Kind.SUCCESS
    if re.search(phrases.ADVICE, message.partition(". ")[0][:80]) and not re.search(phrases.WRAPPER, text):
        return Kind.DETAIL
    if labelled or placed:
        return Kind.TOLERATED if re.search(phrases.TOLERATED, text[-40:]) else None
    if re.search(phrases.TOLERATED, text):
        return Kind.TOLERATED
    if re.match(phrases.PROGRESS, text):
        return None if re.search(phrases.WRAPPER, text) else Kind.PROGRESS
    quoted = text.count(" -") >= _COMMAND_OPTIONS or re.search(phrases.CODE_OR_DATA, text)
    return Kind.DETAIL if quoted else None


def _status(text: str, said: str, labelled: bool) -> Wording | None:
    """For a line that says that something failed, and not why."""
    heading = text.endswith(":") or text[0] == text[-1] == "|"
    rest, wrappers = re.subn(phrases.WRAPPER, "", said)
    specific = re.search(phrases.SPECIFIC, rest) or re.search(phrases.CRASH, rest)
    if wrappers:
        return Wording(Kind.WRAPPER, text, VAGUE if specific else 0, heading or "failed for" in text)
    item = not labelled and re.search(phrases.FAILED_ITEM, said)
    if not (labelled or item or re.search(phrases.FAILS, said)):
        return None
    words = re.findall(r"[^\W\d_]{2,}+", re.sub(phrases.NAME, "", said).lower())
    content_words = {word for word in words if not re.fullmatch(phrases.STATUS_WORD, word)}
    if specific and content_words:
        return None
    if item and len(content_words) > 2:
        return Wording(Kind.FAILED_ITEM, text, SPECIFIC)
    if item:
        return Wording(Kind.FAILED_ITEM, text, INDIRECT if content_words or " " in said.expandtabs() else 0)
    if len(content_words) > 1 and re.search(phrases.ONLY_FAILED, said):
        return Wording(Kind.FAILED_ITEM, text, INDIRECT)
    least = 1 if labelled and not re.search(r"(?i)fail|during", said) else 2
    if len(content_words) >= least or re.search(phrases.COMPARISON, said):
        return None
    if heading or re.search(r"(?i)fail|occurred|during", said):
        return Wording(Kind.WRAPPER, text, WEAKEST if content_words else 0, heading or labelled)
    return Wording(Kind.TROUBLE, text, WEAKEST, heading=labelled)  # `Error: oops` proves no failure.


def _strength(text: str, labelled: bool, placed: bool) -> float:
    specific = bool(re.search(phrases.SPECIFIC, text))
    if labelled:
        return LABELLED + (placed or specific) / 2
    if re.search(phrases.CRASH, text):
        return LABELLED - 0.5
    if re.match(phrases.USAGE, text):
        return SPECIFIC
    from_program = placed or bool(re.match(phrases.PROGRAM, text))
    if specific:
        return LABELLED if from_program else SPECIFIC - (len(text.split()) < 3)
    if re.search(phrases.VAGUE, text):
        return VAGUE + 1.5 * from_program + placed / 2
    if re.search(phrases.FAINT, text):
        return FAINT + 1.5 * from_program + placed
    if placed or not from_program:
        return SPECIFIC * placed
    return VAGUE if len(text.split()) > 3 else WEAKEST  # A program gives its name when it complains.
