"""Makes other people's text fit to keep: no secrets, no terminal controls.

Text passes through `clean` where it enters a record, before anything cuts or escapes it,
because half a token or an escaped one can no longer be recognised.
"""

import re

MASK = "***"
_SHORTEST_SECRET = 8  # Masking anything shorter would garble ordinary words.

# A pattern runs only on text that holds its hint, which is far quicker. Group 1 is kept.
_SECRETS = {
    "gh": r"()gh[pousr]_[A-Za-z0-9_]{20,}(?:\.[\w-]{10,}){0,2}",
    "github_pat_": r"()github_pat_\w{20,}",
    "glpat-": r"()glpat-[\w-]{20,}",
    "xox": r"()xox[abeprs]-[\w-]{10,}",
    "IA": r"()A[KS]IA[0-9A-Z]{16}",
    "AIza": r"()AIza[\w-]{35}",
    "pypi-AgE": r"()pypi-AgE[\w-]{20,}",
    "hf_": r"()hf_[A-Za-z0-9]{30,}",
    "npm_": r"()npm_[A-Za-z0-9]{30,}",
    "eyJ": r"()eyJ[\w-]{10,2000}+\.[\w-]{10,}+\.[\w-]*",
    "=": r"([?&](?i:sig|[\w-]{0,20}(?:signature|credential|token)|jwt)=)[^\s&\"'<>]+",
    ":": r"(: *+(?i:bearer|basic|token) ++)(?=[A-Za-z._~+/=-]{0,40}[\d=])[\w.~+/=-]{16,}",
    "@": r"(://[^\s/:@]{0,100}+:)[^\s/@]{1,500}+(?=@)",
}
ESCAPE_SEQUENCE = re.compile(r"\x1b(?:\[[0-?]*+[ -/]*+[@-~]|\][^\x07\x1b\n]*+(?:\x07|\x1b\\)|\([0-B])")
_LINE_BREAK = re.compile("\r\n|[\r\x0b\x0c\x85\u2028\u2029]")
_UNPRINTABLE = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")

_known_secrets: set[str] = set()


def keep_secret(secret: str) -> None:
    """Mask this value from now on, whatever its shape."""
    if len(secret) >= _SHORTEST_SECRET:
        _known_secrets.add(secret)


def redact(text: str) -> str:
    for secret in _known_secrets:
        text = text.replace(secret, MASK)
    for hint, pattern in _SECRETS.items():
        if hint in text:
            text = re.sub(pattern, rf"\1{MASK}", text)
    return text


def clean(text: str) -> str:
    """Printable text without secrets. Line feeds and tabs stay."""
    if not text.isprintable():
        text = _UNPRINTABLE.sub("", _LINE_BREAK.sub("\n", ESCAPE_SEQUENCE.sub("", text)))
    return redact(text)


def clean_line(text: str) -> str:
    return clean(text).replace("\n", " ").strip()


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def count(number: int, noun: str, plural: str | None = None) -> str:
    """`1 job`, `1,200 jobs`."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"
