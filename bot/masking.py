"""Finds secrets in text and masks them. `_RULES`, at the end, is the one list of what counts as a secret.

Every pattern takes linear time. They are compiled on first use, since most reports need few of them.
"""

import re
from collections.abc import Callable
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

MASK = "***"
KEY_HINT = "private key"  # The one kind of secret that spans lines.
_SHORTEST_SECRET = 8  # Masking anything shorter would garble ordinary words.

_known_secrets: set[str] = set()


def keep_secret(secret: str) -> None:
    """Mask this value from now on, whatever its shape."""
    if len(secret) >= _SHORTEST_SECRET:
        _known_secrets.add(secret)


def known_secrets() -> list[str]:
    return list(_known_secrets)


def redact(text: str) -> str:
    for secret in _known_secrets:
        text = text.replace(secret, MASK)
    if _ANY_HINT.search(lowered := text.lower()):
        hints = set(filter(lowered.__contains__, _HINTS))
        for rule in _RULES:
            if not hints.isdisjoint(rule.hints):
                text = rule.mask(text)
    return _mask_stray_key_lines(text) if len(text) >= _KEY_LINE_CHARS else text


def _mask_matches(pattern: str, text: str, only_if: Callable[[re.Match[str]], object] = bool) -> str:
    """Masks the group `secret` of each match."""

    def masked(match: re.Match[str]) -> str:
        if not only_if(match):
            return match[0]
        return text[match.start() : match.start("secret")] + MASK + text[match.end("secret") : match.end()]

    return re.sub(pattern, masked, text)


# Names

_PASSWORD_NAME = r"pass_?(?:word|wd|phrase)|(?:_|ssh|store|key)pass$|(?<![a-z])pwd$"
_KINDS_OF_KEY = (
    *("api", "access", "account", "app", "client", "deploy", "encryption", "gpg", "license", "master"),
    *("private", "signing", "ssh", "subscription", "auth", "secret"),
)
_SECRET_NAME = (
    rf"{_PASSWORD_NAME}|(?:token|secrets?|credentials?)(?![a-z])"
    r"|(?<![a-z])(?:o?auth|authorization|cookie|creds|jwt|webhook)$|_pat$"
    rf"|(?:{'|'.join(_KINDS_OF_KEY)})_?key(?![a-z])"
)
_NAME_HINTS = (
    *("pass", "pwd", "token", "secret", "cred", "auth", "cookie", "jwt", "webhook", "_pat"),
    *(f"{before}key" for before in (*"_-.", *_KINDS_OF_KEY)),
)
# `TOKEN_FILE` and `INVALID_TOKEN` are about a secret, and hold none.
_ABOUT_A_SECRET = (
    r"_(?:file|path|dir|url|name|type|kind|count|size|len|length|limit|index|stdin|helper|tests?)$"
    r"|(?<![a-z])(?:error|invalid|bad|missing|duplicate|expired|unexpected|unknown)(?![a-z])"
)


def _snake_case(name: str) -> str:
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|[.-]", "_", name.removeprefix("-D"))
    return words.lower().strip("_0123456789")


@lru_cache(maxsize=4096)
def _sounds_secret(name: str) -> bool:
    words = _snake_case(name)
    if name in ("PWD", "pwd") or re.search(_ABOUT_A_SECRET, words):
        return False
    return bool(re.search(_SECRET_NAME, words)) or (name.isupper() and words.endswith("_key"))


def _names_a_credential(name: str) -> bool:
    """A token may be a parser's, but an access token is not."""
    kinds = "|".join((*_KINDS_OF_KEY, "refresh", "session", "job"))
    return _names_a_password(name) or bool(
        re.search(rf"(?:{kinds})_?(?:key|token)$|secret$", _snake_case(name))
    )


def _names_a_password(name: str) -> bool:
    return bool(re.search(_PASSWORD_NAME, _snake_case(name))) and not name.startswith(("test", "Test"))


# Values

# In quotes, which may be escaped or left open, or else up to the next space.
_VALUE = (
    r"""(?:[bu]?(?P<quote>\\?["']))?"""
    r"""(?P<secret>(?>(?(quote)(?:(?!(?P=quote))(?:\\.|[^\r\n]))+|(?:[^\s"'\\]|\\(?!["'])|["'](?=\w))+)))"""
)
# A switch, a small number, an address in memory, punctuation, or a variable that was not expanded.
_NO_SECRET = r"(?i:true|false|on|off|yes|no|none|null|nullptr|\d{1,3}|0x[\da-f]{1,16})?\W*|\$[{(A-Z_]\D*"


def _looks_random(value: str) -> bool:
    """Unlike a word, a path or a piece of code."""
    if re.search(r"^\.{0,2}/[a-z]+/|::|->|[(\[<\s]|\.\w+:\d|^[a-z]+(?:[_.][a-z]+)+\W*$", value):
        return False
    return len(value) >= 16 or (len(value) >= 6 and bool(re.search(r"\d", value)))


# Values of names that sound secret

_NAME_AND_SIGN = (
    r"""(?<![\w.-])(?P<name>[\w.-]{3,100}+)(?P<name_quote>\\?["']\]?)?"""
    r"(?P<sign>(?::[A-Z]+)?=(?![=>~])| ++(?:[:?]?=|=>) ++| ?:(?!:) *+)"
    r"""(?P<scheme>\\?["']?(?i:bearer|basic|token|digest|negotiate|apikey) ++(?![=:]))?"""
)
_BEFORE_A_PARSERS_TOKEN = r"(?i)\b(?:(?:un)?expected|unknown|unrecogni[sz]ed|illegal|stray|near|case) $"


def _mask_named_values(text: str) -> str:
    """`NAME=value`, `name: value`, `name = value` and `"name": "value"`."""
    pieces, done, value_pattern = [], 0, re.compile(_VALUE)
    for named in re.finditer(_NAME_AND_SIGN, text):
        if named.start() < done or not _sounds_secret(named["name"]):
            continue
        # Judging by a value's start keeps the time linear when values hold further names.
        start = value_pattern.match(text, named.end(), named.end() + 200)
        if start and _holds_secret(named, start) and (value := value_pattern.match(text, named.end())):
            pieces += [text[done : value.start("secret")], MASK]
            done = _end_of_secret(named["name"], value)
    return "".join([*pieces, text[done:]])


def _holds_secret(named: re.Match[str], value: re.Match[str]) -> bool:
    """A setting's value always does. Code and messages use the same names, so there the value decides."""
    text, name, sign, secret = named.string, named["name"], named["sign"].strip(), value["secret"]
    before = text[max(named.start() - 20, 0) : named.start()]
    if re.fullmatch(_NO_SECRET, secret) or secret.startswith(MASK):
        return False
    if named["scheme"]:
        return "auth" in name.lower() or _looks_random(secret)
    if name == "token" and re.search(_BEFORE_A_PARSERS_TOKEN, before):
        return False

    is_setting = name.isupper() or name.startswith("-") or _names_a_credential(name)
    ends_line = text[value.end() : value.end() + 1] in ("", "\r", "\n")
    if value["quote"]:
        return is_setting or bool(named["name_quote"]) or _looks_random(secret)
    if sign == ":":
        if before.endswith(("/", "\\", "case ")):
            return False  # A path, a Bazel label or a C++ one.
        is_header = "-" in name and (is_setting or name[0].isupper())
        is_variable = name.isupper() and "_" in name
        return (
            is_header
            or is_variable
            or name == "Cookie"
            or _looks_random(secret)
            or (is_setting and ends_line)
        )
    if sign == named["sign"]:  # No spaces around it.
        if before.endswith("[") and "]" in secret:  # A test's parameter.
            return _looks_random(secret.partition("]")[0])
        return is_setting or _looks_random(secret) or not before.endswith(("(", ", ", "-"))
    is_code = not ends_line or re.search(r"[(\[]|[;,]$", secret)
    return not is_code and (is_setting or _looks_random(secret))


def _end_of_secret(name: str, value: re.Match[str]) -> int:
    """Cookies, and passphrases in a dump of the environment, go on past a space."""
    is_cookie, is_passphrase = name.lower().endswith("cookie"), name.isupper() and _names_a_password(name)
    if value["quote"] or not (is_cookie or is_passphrase):
        return value.end()
    words = r"""(?: [^\s"']++)+""" if is_cookie else r"(?: \w++){1,12}(?![^\r\n])"
    return (re.compile(words).match(value.string, value.end()) or value).end()


# Command lines

_NEXT_ARGUMENT = r"""(?:["'],)? ++(?!-)"""  # In a shell's command, or in a list as Python prints it.
_LONG_OPTION = (
    r"(?:(?<![\w-])(?=--?[a-zA-Z])|\bset(?:env)? )(?P<name>[\w./:-]{3,100}+)"
    rf"(?={_NEXT_ARGUMENT})"
)
# As in "--password is required".
_PROSE = r"(?:and|are|argument|cannot|flag|for|i[fns]|must|not|option|or|requires|to|via|was|with)\W*"

_ATTACHED_P = r"-p(?!thread|edantic|(?:ipe|ie|g)\b)=?"  # Not a compiler's flag.
# A short option holds a password only after certain commands.
_PASSWORD_OPTIONS = {
    "login": rf"(?:-p|password(?= \S++(?![^\r\n]))){_NEXT_ARGUMENT}|{_ATTACHED_P}",
    "sshpass": "-p *+",
    "mysql": _ATTACHED_P,
    "conan user": "-p ++",
    "twine": "-p ++",
    "security": "-[pPk] ++",
    "signtool": "/p ++",
    "redis-cli": "-a ++",
    "nuget": "-k ++",
    "codecov": "-t ++",
    "anaconda": "-t ++",
    "curl": rf"(?:-[a-zA-Z]{{0,6}}u|-U|--(?:proxy-)?user){_NEXT_ARGUMENT}|-u(?=\w++:)|--user=",
}


def _mask_long_options(text: str) -> str:
    """`--password value`, and `config set token value`."""
    pieces, done = [], 0
    for option in re.finditer(_LONG_OPTION, text):
        if option.start() < done or not _sounds_secret(option["name"]):
            continue
        value = re.compile(_NEXT_ARGUMENT + _VALUE).match(text, option.end())
        if not value or re.fullmatch(f"{_PROSE}|{_NO_SECRET}", value["secret"]):
            continue
        if option["name"].startswith("--") or _looks_random(value["secret"]):
            pieces += [text[done : value.start("secret")], MASK]
            done = value.end()
    return "".join([*pieces, text[done:]])


def _password_option(command: str, option: str) -> str:
    program = rf"""(?<![\w-]){command}(?:dump|admin)?(?:\.exe)?(?=["' ])"""
    return rf"""{program}[^\n|;&]{{0,300}}?[ "'](?:{option}){_VALUE}"""


# `-u name:password`, whatever the command. Numbers are a container's user and group.
_USER_OPTION = r"""(?<!\S)(?:-u|--user)[ =]["']?(?P<secret>(?!\d++:\d)[\w.@-]{2,}+:(?![:/])[^\s"']++)"""

# URLs

_IN_URL = r"""(?:(?!://)[^\s"<>])"""
_HOST = r"[a-zA-Z\d][\w-]*+(?>(?:\.[\w-]++)+)(?![^\s/@]*+@)"
# A password may hold `/` and `@`, so it runs to the `@` before a host's name, or else to the last.
_URL_CREDENTIALS = (
    r"(?<!file)://(?!git@)(?P<secret>"
    rf"(?!(?:localhost|[\w-]++\.[\w.-]++):\d++/|\[)[^\s/:]*+:{_IN_URL}*?(?=@{_HOST})"
    rf"|[^\s/:\[]*+:(?!\d++/){_IN_URL}*(?=@(?!sha256:))"
    r"""|[^\s/"<>?]+(?=@(?!sha256:)))"""
)
_CREDENTIALS_WITHOUT_SCHEME = (
    rf"""(?<![^\s="'])(?!mailto:)[\w.-]++:(?P<secret>[^\s:/@"'<]++)(?=@(?=\D|\d++(?:\.\d++){{3}}:){_HOST})"""
)
_QUERY_PARAMETER = r"""[?&](?:amp;)?(?P<name>[\w.-]++)=(?P<secret>[^\s&"'<>?]++)"""


def _is_secret_parameter(match: re.Match[str]) -> bool:
    name = match["name"].lower()
    return (
        name in ("key", "sig", "pass", "pwd") or name.endswith("signature") or _sounds_secret(match["name"])
    )


# Private keys

_KEY_LINE_CHARS = 64
_KEY_EDGE = r"(-----(?:BEGIN|END) [A-Z\d ]{0,20}PRIVATE KEY(?: BLOCK)?-----)"
# A key's line may follow a timestamp or another prefix, and may be a quoted string.
_KEY_LINE = r"""(?<![^\s"'>])(?P<secret>[A-Za-z\d+/=]++)(?:\\n)?["',\\ \r]*+$"""


def _mask_private_keys(text: str) -> str:
    """What follows a BEGIN line or leads up to an END line, since an excerpt may hold only one of them."""
    parts = re.split(_KEY_EDGE, text)
    for index in range(0, len(parts), 2):
        opened = index > 0 and "BEGIN" in parts[index - 1]
        closed = index + 1 < len(parts) and "END" in parts[index + 1]
        lines = parts[index].split("\n")
        if opened:
            lines = _mask_key_lines(lines)
        if closed:
            lines = _mask_key_lines(lines[::-1])[::-1]
        parts[index] = "\n".join(lines)
    return "".join(parts)


def _mask_key_lines(lines: list[str]) -> list[str]:
    """From a key's edge inwards, until lines stop looking like a key's."""
    masked = [re.sub(r"[A-Za-z\d+/=]{16,}+(?:(?:\\n| )[A-Za-z\d+/=]++)*", MASK, lines[0])]
    for number, line in enumerate(lines[1:], 1):
        found = re.search(_KEY_LINE, line)
        is_full = found and len(found["secret"]) >= 16
        if number > 4 and not is_full:  # Headers, a blank line or a short last line lie near an edge.
            break
        masked.append(_mask_matches(_KEY_LINE, line, lambda match: not match["secret"].islower()))
    return masked + lines[len(masked) :]


def _mask_stray_key_lines(text: str) -> str:
    """A key's middle has neither edge. Its lines have the width of PEM or OpenSSH, and random case."""

    def has_random_case(match: re.Match[str]) -> bool:
        return len(re.findall("[A-Z](?![a-z])", match["secret"])) >= 5 and not match["secret"].isupper()

    line = r"(?m)(?<!\S)(?P<secret>[A-Za-z\d+/]{64}(?:[A-Za-z\d+/]{6})?)\r?$"
    return _mask_matches(line, text, has_random_case)


# The list


class _Rule(NamedTuple):
    hints: tuple[str, ...]  # In lower case. The rule is tried only on text that holds one, for speed.
    mask: Callable[[str], str]
    context: str = "{}"  # What stands around a hint, to pass over more of a whole log.


def _pattern(
    pattern: str, *hints: str, context: str = "{}", only_if: Callable[[re.Match[str]], object] = bool
) -> _Rule:
    return _Rule(hints, partial(_mask_matches, pattern, only_if=only_if), context)


def _shape(pattern: str, *hints: str) -> _Rule:
    return _pattern(f"(?P<secret>{pattern})", *hints)


_RULES = (
    _Rule((KEY_HINT,), _mask_private_keys),
    _shape(r"gh[pousr]_\w{20,}(?:\.[\w-]{10,}){0,2}", "ghp_", "gho_", "ghu_", "ghs_", "ghr_"),
    _shape(r"(?:github|dckr)_pat_[\w-]{20,}", "_pat_"),
    _shape(r"glpat-[\w-]{20,}", "glpat-"),
    _shape(r"xox[abeprs]-[\w-]{10,}", "xox"),
    _shape(r"A[KS]IA[0-9A-Z]{16}", "akia", "asia"),
    _shape(r"AIza[\w-]{35}", "aiza"),
    _shape(r"pypi-AgE[\w-]{20,}", "pypi-age"),
    _shape(r"(?:hf|npm)_[A-Za-z0-9]{30,}", "hf_", "npm_"),
    _shape(r"\bsk(?:-ant-|-proj-|_live_)[\w-]{20,}", "sk-ant-", "sk-proj-", "sk_live_"),
    _shape(r"(?<![\w-])eyJ[\w-]{10,}+\.[\w-]{10,}+\.[\w-]*", "eyj"),
    _pattern(r"(?:hooks\.slack\.com/services|/api/webhooks)/(?P<secret>[\w/-]{20,})", "hooks"),
    _pattern(_URL_CREDENTIALS, "@", context=r"://\S*{}"),
    _pattern(_CREDENTIALS_WITHOUT_SCHEME, "@", context=r":\S+{}"),
    _pattern(
        _QUERY_PARAMETER,
        *_NAME_HINTS,
        "key",
        "sig",
        context=r"[?&][\w.;-]*{}[\w.-]*=",
        only_if=_is_secret_parameter,
    ),
    _pattern(rf"-pass(?:in|out)? ++pass:{_VALUE}", " pass:"),
    _pattern(_USER_OPTION, "-u ", "--user"),
    *(_pattern(_password_option(*entry), entry[0]) for entry in _PASSWORD_OPTIONS.items()),
    _Rule(_NAME_HINTS, _mask_long_options, r"(?:[^\w-]-|set(?:env)? )[\w./:-]*{}"),
    _Rule(_NAME_HINTS, _mask_named_values, r"""{}[\w.-]*(?:[\\"'\]]* *(?:[=?\x1b]|:[^:]))"""),
    _pattern(
        r"<(?P<name>[\w.-]++)>(?P<secret>[^<\n]++)</",
        *_NAME_HINTS,
        context=r"{}[\w.-]*>",
        only_if=lambda match: _sounds_secret(match["name"]),
    ),
    _pattern(
        r"(?i)(?:\bbearer|: *+(?:basic|token)) ++(?P<secret>[\w.~+/=-]{16,})",
        *("bearer ", "basic ", "token "),
        only_if=lambda match: re.search(r"[\d=]", match["secret"]),
    ),
)
_HINTS = tuple(dict.fromkeys(hint for rule in _RULES for hint in rule.hints))
# `re` tries every alternative at every character, so those with the same first letter share it.
_ANY_HINT = re.compile(
    "|".join(
        f"{re.escape(first)}(?:{'|'.join(re.escape(hint[1:]) for hint in hints)})"
        for first, hints in groupby(sorted(_HINTS), lambda hint: hint[0])
    )
)


def line_filters() -> list[str]:
    """Patterns for Hyperscan. Whatever its case, a line with none of them has no secret, but for a key's."""
    return [rule.context.format(f"(?:{'|'.join(map(re.escape, rule.hints))})") for rule in _RULES]
