"""Feeds untrusted XML to expat, within limits and without entities."""

import codecs
import re
from collections.abc import Callable, Iterable
from itertools import chain
from xml.parsers import expat

from bot.errors import UserError

MAX_TAG_BYTES = 16 << 20  # expat holds a whole tag in memory.

# expat itself reads UTF-8, UTF-16 and every encoding of one byte a character.
_MULTIBYTE = re.compile(
    rb"""<\?xml[^>]{0,80}encoding=["'](shift.?jis|euc-?..|gb\w+|big5|cp9\d\d|utf8)["']""", re.I
)
_ENDS_EARLY = {
    expat.errors.codes[message]
    for message in (
        expat.errors.XML_ERROR_NO_ELEMENTS,
        expat.errors.XML_ERROR_UNCLOSED_TOKEN,
        expat.errors.XML_ERROR_PARTIAL_CHAR,
        expat.errors.XML_ERROR_UNCLOSED_CDATA_SECTION,
    )
}


def parse(
    chunks: Iterable[bytes], parser: expat.XMLParserType, label: str, has_begun: Callable[[], bool]
) -> bool:
    """False if the document is well formed as far as it goes, and stops before its end."""

    def refuse_definitions(name: str, system: str | None, public: str | None, has_definitions: bool) -> None:
        if has_definitions:
            raise UserError(f"{label} has a DTD, which JUnit XML never needs. Remove its <!DOCTYPE>.")

    parser.StartDoctypeDeclHandler = refuse_definitions
    fed, ended = 0, False
    try:
        for chunk in _readable(chunks):
            parser.Parse(chunk, False)
            fed += len(chunk)
            if fed - parser.CurrentByteIndex > MAX_TAG_BYTES:
                raise UserError(
                    f"{label} has a tag above the limit of {MAX_TAG_BYTES >> 20} MiB. Shorten it."
                )
        ended = True
        parser.Parse(b"", True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # The last two are for an unknown encoding.
        if ended and has_begun() and parser.ErrorCode in _ENDS_EARLY:
            return False
        raise UserError(
            f"{label} is not well-formed XML ({error}). Pass the report as the runner wrote it."
        ) from None
    return True


def _readable(chunks: Iterable[bytes]) -> Iterable[bytes | str]:
    rest = iter(chunks)
    first = next(rest, b"")
    whole = chain([first], rest)
    declared = _MULTIBYTE.match(first)
    return codecs.iterdecode(whole, declared[1].decode(), "replace") if declared else whole
