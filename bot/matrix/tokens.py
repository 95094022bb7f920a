"""Reads one field of a job name: what it states, its bare numbers, and the words left over."""

import re
from functools import lru_cache

from msgspec import Struct

from bot.matrix import vocabulary
from bot.matrix.vocabulary import SHARD_WORDS, VERSIONED, WORDS, compiler_version, version_of
from bot.model.axes import MAIN_AXES, SWITCHES

_GLUED_PREFIX = re.compile(r"\b(Build|Test|Debug|Release)(?=[A-Z])(?!With|Info|Opt)")
_PHRASE = re.compile(
    "(?<![a-z0-9])(?:{})(?![a-z])".format("|".join(f"(?:{phrase})()" for phrase in vocabulary.PHRASES))
)
_PHRASE_WORDS = ("", *vocabulary.PHRASES.values())
# A job's id cannot hold a dot, so it says `cuda_12_2` or `gcc-4-8`. But `gcc_9_17` is gcc 9.
_VERSION_WITHOUT_DOTS = re.compile(
    r"(?:py|python|linux|ubuntu|msvc)[-_]?\d\d?_\d\d?(?!\d)"
    r"|(?:cuda|ctk|nvcc|rocm|hip|xcode|gcc|g\+\+|clang|llvm)[-_]?\d\d?(?:_\d(?![\d.])){1,2}"
    r"|(?:cuda[-_]?1\d|gcc[-_]?4)(?:-\d(?![\d.])){1,2}"
)
_BETWEEN_DIGITS = re.compile(r"(?<=\d)[-_](?=\d)")
# `no-asan` is not asan and `Intel GPU` is no compiler, so each becomes one word.
_COMPOUND = re.compile(
    r"(?<![a-z])(?:(?:non?|without|w/o)|(intel)(?=.(?:[cgx]pu|arc|mkl|mpi|opencl|sde|tbb)))[-_ ](?=[a-z])"
)
_SETTING = re.compile(
    r"(?:(?<![^\s,:/])(?:-d|--?)?|(?<=on|ff)-d)([a-z][\w.+-]*+)(?::bool|:string)?"
    r"(?:=|: ?(?=(?:on|off|true|false|yes|no)\b))((?>(?:(?!-d\w+=)[^\s,])*))"
)
_KEY_SUFFIX = re.compile(r"^cmake_|_?(?:ver|version|standard)$")
_NOT_A_VALUE = re.compile(
    r"(?:(?<=c\+\+)|(?<![\w.+-]))\d\w?(?:[,/](?:\d\w?|latest)\b)+"  # A list, or shard 2/4.
    r"|\b\d+ of \d+\b|#\d+|(?<=[a-z])\.\d+:|\b\d{5,}\b|\b(?=[a-f]*\d)[0-9a-f]{7,}\b"
)
_NUMBER = r"\d++(?>(?:\.(?:\d++|x\b))*)[a-z0-9]*+"
_VERSION = rf"(?:{_NUMBER}(?![- ]bit)|latest|rolling|rawhide)"
_GAP = r"(?:[-_@: ]|: )?(?:v(?!100))?"  # The V100 is a GPU.
# A word with the gap and version that follow it, or else a number.
_ATOM = re.compile(rf"([^\W\d_]++(?:\+\+)?)(?:({_GAP})({_VERSION}))?|({_NUMBER}(?:[- ]bit)?)")
_BARE = re.compile(r"[\d.]+[tx]?|[012][abcxyz]")


class Token(Struct, frozen=True):
    axis: str
    value: str
    rank: int = 1
    version: str | None = None  # A compiler's.


class Reading(Struct):
    tokens: list[Token] = []
    numbers: list[str] = []
    words: list[str] = []


@lru_cache(maxsize=8192)
def read_field(text: str) -> Reading:
    """The result is shared between callers, which must not change it."""
    reading = Reading()
    text = _GLUED_PREFIX.sub(r"\1 ", text).lower().replace("🐍", "py")
    if text in SWITCHES:
        return Reading(words=[text])
    if "=" in text or ":" in text:
        text = _take_settings(reading, text)
    text = _PHRASE.sub(lambda found: _PHRASE_WORDS[found.lastindex or 0], text)
    text = _COMPOUND.sub(lambda found: found[1] or "no", text)
    text = _VERSION_WITHOUT_DOTS.sub(lambda found: _BETWEEN_DIGITS.sub(".", found[0]), text)
    for word, gap, number, bare in _ATOM.findall(_NOT_A_VALUE.sub(" ", text)):
        if left := bare or _take_word(reading, word, gap, number):
            (reading.numbers if _BARE.fullmatch(left) else reading.words).append(left)
    if reading.words and reading.tokens:  # In `GPU l4`, the word `GPU` only names the axis.
        labels = {token.axis for token in reading.tokens}
        reading.words = [word for word in reading.words if word not in labels]
    reading.tokens = _without_lists(reading.tokens)
    return reading


def _take_settings(reading: Reading, text: str) -> str:
    return _SETTING.sub(lambda found: _take_setting(reading, *found.groups()), text)


def _take_setting(reading: Reading, key: str, value: str) -> str:
    """Handles `key=value`, and returns what is still to be read of it."""
    last_word = re.split("[-_]", key)[-1]
    title = key.removesuffix(last_word)
    if len(MAIN_AXES.intersection(token.axis for token in read_field(title).tokens)) > 1:
        # In `linux_gcc9_preview=ON_cxx17` the title's separator ends the key and the value.
        return title + _take_settings(reading, f"{last_word}={value}".replace(title[-1], " "))
    key = key.replace("-", "_")
    subject = _KEY_SUFFIX.sub("", key) or key
    if value not in SWITCHES:
        if subject in VERSIONED or subject in ("gcc", "clang", "llvm", "msvc"):
            return f"{subject} {value}" if value[:1].isdigit() else value
        if vocabulary.PLAIN_KEYS.fullmatch(key):
            return value
    if value and value != "?" and key not in SHARD_WORDS:
        # `cuda=ON` gives no version of CUDA, so it is quoted whole.
        if key in MAIN_AXES:
            reading.words.append(f"{key}={value}")
        else:
            reading.tokens.append(Token(key, value))
    return ""


def _take_word(reading: Reading, word: str, gap: str, number: str) -> str:
    """Reads a word and the number after it, and returns the part that was not understood."""
    if number and not gap and (meaning := WORDS.get(word + number)):
        reading.tokens.append(Token(meaning.axis, meaning.value, meaning.rank))
    elif (gpu := vocabulary.GPU.match(word + number)) and (not gap or len(word) > 1):
        reading.tokens.append(Token("gpu", gpu[1]))
    elif (axis := VERSIONED.get(word)) and (version := version_of(axis, number)):
        reading.tokens.append(Token(axis, word + version if axis == "gpu_arch" else version))
    elif meaning := WORDS.get(word):
        return _take_known_word(reading, meaning, word, gap, number)
    elif number and word in SHARD_WORDS:
        pass
    elif "." in number and len(word) > 1 and word not in MAIN_AXES:
        reading.tokens.append(Token(word, number))  # Hypre@2.26, boost-1.83
    elif word not in vocabulary.FILLER:
        return word + gap + number
    else:
        return number
    return ""


def _take_known_word(reading: Reading, meaning: vocabulary.Meaning, word: str, gap: str, number: str) -> str:
    version = compiler_version(meaning.value, number) if meaning.axis == "compiler" else None
    reading.tokens.append(Token(meaning.axis, meaning.value, meaning.rank, version))
    if meaning.axis == "os" and (number or word not in (meaning.value, "win", "mac", "osx")):
        reading.tokens.append(Token("os_version", f"{word}-{number}" if number else word, rank=bool(number)))
    elif meaning.axis == "build_system" and number:
        reading.tokens.append(Token(word, number))
    elif gap and not version:  # Not the 11 of `libstdc++11`.
        return number
    return ""


def _without_lists(tokens: list[Token]) -> list[Token]:
    """`debug,release` is no one build type, while `asan+ubsan` is one build."""
    if len(tokens) < 2:
        return tokens
    for axis in ("build_type", "std", "sanitizer"):
        values = sorted({token.value for token in tokens if token.axis == axis})
        if len(values) > 1:
            tokens = [token for token in tokens if token.axis != axis]
            if axis == "sanitizer":
                tokens.append(Token(axis, "+".join(values)))
    return tokens
