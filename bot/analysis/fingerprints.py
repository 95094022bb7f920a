"""An error's identity: what stays the same from job to job and from run to run."""

import re
from collections.abc import Callable
from functools import lru_cache

from bot.model.log import Category, Finding

Fingerprint = tuple[Category, str | None, str | None, str | None, str]

_QUOTES = str.maketrans('‘’“”`"', "''''''")
_ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{9,16}\b|\b0000[0-9A-F]{12}\b")  # Shorter numbers may be values.
_NOISE = re.compile(
    _ADDRESS.pattern + r"|==\d{1,9}==|\b(?:pid|PID|tid)[= :]{1,2}\d++|\bthread T\d++"
    r"|/(?:tmp|var/folders)/[^\s:'\"]++"
    r"|(?<=\.)(?P<suffix>[ch](?:pp|xx|c|h)?|cuh?|py|txt|cmake)(?::\d++(?::\d++)?|\(\d++(?:,\d++)?\))"
)
_ASIDE = re.compile(r"\b0x[0-9a-fA-F]{7,8}\b| \[-[Wf][^\]\s]*+\]| \(first use in this function\)")
_FOLDERS = re.compile(r"(?<![\w./\\:-])(?:[A-Za-z]:)?[/\\](?>(?:[\w.+@-]++[/\\]++)+)")
_ARGUMENTS = re.compile(r"(?<=\w)<[^<>]*+>| ?\[with [^\[\]]*+\]| ?\{aka [^{}]*+\}| ?\(aka '[^']*+'\)")
_NUMBER = re.compile(r"-?\b(?:0x[0-9a-fA-F]++|[0-9a-f]{12,}+|\d++(?>(?:\.\d++)*)(?:e[+-]?\d++)?)")
# In a parameterised test's name: a pointer, or the bytes of an object that may hold one.
_PRINTED_ADDRESS = re.compile(r"\b0x[0-9a-fA-F]{6,16}\b|\b0000[0-9A-F]{12}\b|(?<=-byte object <)[^>]*+")
# The server answered, so these are not the network's fault. The file may still be back tomorrow.
_FAILED_DOWNLOAD = re.compile(
    r"(?i)(?:returned error ?:|HTTP error|HTTP response:|status[_ ]code:?|^ERROR) 4\d\d\b"
    r"|\b40[34]\W{1,3}(?:Not Found|Forbidden|Client Error)"
    r"|(?:failed|unable) to (?:fetch|download)|download(?:ing)? (?:\S+ )?failed"
)
_LONGEST = 2_000
_DEEPEST = 12
# Where test frameworks print the values or the assertion, and compilers the source line, below the message.
_VALUES = re.compile(
    r"^[ \t]*+(?:(?:Which is|Actual|Expected|values):|[E>] {3}|with expansion:\n)(.*)", re.MULTILINE
)
_SOURCE_LINE = re.compile(r"^ *+(\d{1,9}) \| (.*)", re.MULTILINE)
# A test with no framework gives only a status and a line of its output, which may still be an assertion.
_PLAIN_ASSERTION = re.compile(
    r"Failed: .*?(?:\.[ch]\w{0,2}[:(]\d|(?i:assertion(?: failed)?: \S|\bexpected:? \S))"
)


def fingerprint(error: Finding) -> Fingerprint:
    """It survives a move of the error's line or of the checkout."""
    name = error.file and error.file.rpartition("/")[2]
    test, case = (each and stable_name(each) for each in (error.test, error.case))
    return error.category, test, case, name, without_noise(error.message)


@lru_cache(maxsize=1 << 15)
def stable_name(test: str) -> str:
    """A parameter that is a pointer prints differently in every job."""
    return _ADDRESS.sub("#", test)


def loose_fingerprint(error: Finding) -> Fingerprint:
    """Without the message's numbers, which in a flaky test differ every time."""
    category, test, case, name, message = fingerprint(error)
    return category, test, case, name, without_values(message)


def values_of(error: Finding) -> list[str]:
    """The numbers that `loose_fingerprint` leaves out."""
    return _NUMBER.findall(without_particulars(error.message))


def is_specific(error: Finding) -> bool:
    """Whether equal fingerprints prove one fault. Timeouts, lost runners and bare statuses are all alike."""
    if error.category in (Category.INFRA, Category.TIMEOUT):
        return False
    return not error.generic or bool(_PLAIN_ASSERTION.match(error.message))


def is_environmental(error: Finding) -> bool:
    """Whether it can come and go with no change to the code: a fault of the machine, or a failed download."""
    downloading = error.category in (Category.OTHER, Category.CONFIGURE) and _FAILED_DOWNLOAD.search(
        error.message
    )
    return error.category is Category.INFRA or bool(downloading)


def same_details(one: Finding, other: Finding, blur: Callable[[str], str] = str) -> bool:
    """Whether the excerpts agree on what they add to the message. Only a log's first errors have one."""
    return not (one.excerpt and other.excerpt) or [*map(blur, details(one))] == [*map(blur, details(other))]


@lru_cache(maxsize=1024)
def details(error: Finding) -> list[str]:
    """A test's output or values, or the offending code."""
    if error.generic:
        return [without_noise(error.excerpt)]
    if error.category is Category.TEST:
        return [without_noise(text) for text in _VALUES.findall(error.excerpt)]
    lines = _SOURCE_LINE.findall(error.excerpt)
    return [without_noise(code) for number, code in lines if int(number) == error.line][:1]


def without_addresses(name: str) -> str:
    """Looser than `stable_name`. That suits "gone", where a wrong match only withholds a claim."""
    return _PRINTED_ADDRESS.sub("#", name)


@lru_cache(maxsize=4096)
def without_noise(message: str) -> str:
    """Without addresses, process ids, temporary files, line numbers and hints. Values and types stay."""
    text = _NOISE.sub(lambda found: found["suffix"] or "#", message.partition("; did you mean ")[0])
    return " ".join(text.translate(_QUOTES).split())


@lru_cache(maxsize=4096)
def without_particulars(message: str) -> str:
    """Also without folders, flags and template arguments."""
    text = _FOLDERS.sub("", _ASIDE.sub("", without_noise(message[:_LONGEST])))
    for _ in range(_DEEPEST):
        text, found = _ARGUMENTS.subn("", text.replace(" >", ">"))
        if not found:
            break
    return text


@lru_cache(maxsize=4096)
def without_values(message: str) -> str:
    """Also without numbers."""
    return _NUMBER.sub("#", without_particulars(message))
