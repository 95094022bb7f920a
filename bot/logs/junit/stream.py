"""Feeds untrusted XML to expat, within limits and without entities."""

import codecs
import json
import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain
from xml.parsers import expat

from bot.errors import UserError

MAX_TAG_BYTES = 16 << 20  # expat holds a whole tag in memory.

_DECLARATION_BYTES = 200
_REFERENCE_BYTES = 12
# A declaration that can be read as ASCII is wrong if it says UTF-16.
_ENCODING = re.compile(rb"""<\?xml[^>]{0,80}encoding=["'](?!(?i:utf-?16))([\w.-]++)["']""")
_CONTROLS = bytes(set(range(32)) - set(b"\t\n\r"))
_FORBIDDEN_REFERENCE = re.compile(
    rb"&#(?:(0*27|x0*1[bB])|0*(?:[0-8]|1[124-9]|2\d|3[01])|x0*(?i:[0-8bcef]|1[\da-f]|fff[ef]));"
)
_COLOUR = re.compile(rb"\x1b\[[\d;]*+[A-Za-z]")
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
    fed, ended, last = 0, False, b""
    try:
        # Most files are one chunk. Held back as the last, it spares expat a pass to count its lines.
        for chunk in filter(None, _as_legal_utf8(chunks)):
            parser.Parse(last, False)
            fed, last = fed + len(last), chunk
            if fed - parser.CurrentByteIndex > MAX_TAG_BYTES:
                raise UserError(
                    f"{label} has a tag above the limit of {MAX_TAG_BYTES >> 20} MiB. Shorten it."
                )
        ended = True
        parser.Parse(last, True)
    except (expat.ExpatError, LookupError, ValueError) as error:  # The last two are for an unknown encoding.
        if ended and has_begun() and parser.ErrorCode in _ENDS_EARLY:
            return False
        raise UserError(
            f"{label} is not well-formed XML ({error}). Pass the report as the runner wrote it."
        ) from None
    return True


def _as_legal_utf8(chunks: Iterable[bytes]) -> Iterator[bytes]:
    """Runners copy tests' output into their XML as it is, with colour codes and bytes that XML forbids."""
    rest = iter(chunks)
    head = b""
    while len(head) < _DECLARATION_BYTES and (more := next(rest, None)) is not None:
        head += more
    declared = _ENCODING.match(head)
    encoding = declared[1].decode() if declared else json.detect_encoding(head)
    "".encode(encoding)  # Refuses a codec that is not for text.
    held = b""
    for text in codecs.iterdecode(chain([head], rest), encoding, "replace"):
        data = held + text.encode(errors="replace")
        cut = data.rfind(b"&", -_REFERENCE_BYTES)  # The next chunk may complete a character reference.
        data, held = (data, b"") if cut < 0 else (data[:cut], data[cut:])
        yield _without_forbidden(data)
    yield _without_forbidden(held)


def _without_forbidden(data: bytes) -> bytes:
    data = _FORBIDDEN_REFERENCE.sub(lambda found: b"\x1b" if found[1] else b"", data)
    if b"\x1b" in data:
        data = _COLOUR.sub(b"", data)
    data = data.translate(None, _CONTROLS)
    return data.replace(b"\xef\xbf\xbe", b"").replace(b"\xef\xbf\xbf", b"") if b"\xef" in data else data
