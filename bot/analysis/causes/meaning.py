"""What a compiler's or linker's message means, whichever tool worded it."""

import re
from functools import cache, lru_cache

from msgspec import Struct

from bot.analysis.fingerprints import without_particulars

SYNTAX = "syntax"
UNDECLARED = "undeclared"
ASSERTION = "assertion"
# The kinds whose subject was renamed, removed or never installed.
MISSING = (UNDECLARED, "header", "library")

# Each kind's wordings by GCC, Clang, nvcc, MSVC and the linkers. `@` stands for the name at fault.
_WORDINGS = {
    ASSERTION: r"static[ _]assert(?:ion)? failed",
    "directive": r"#error(?: directive)?",
    "typename": r"(?:need|missing|with|use the) 'typename'",
    "library": r"@: cannot open shared object|Library not loaded: (?:\Wrpath/)?@|No module named '@'",
    "header": r"@: No such file|'@' file not found|[Cc]annot open (?:source|include) file:? '@'",
    UNDECLARED: (
        r"'@':? (?:is not a member of|was not declared|has not been declared|undeclared|does not name a"
        r"|in namespace '[^']*+' does not name|in '[^']*+' does not name|identifier not found|is not a class)"
        r"|(?:no (?:member|type|template) named|has no member|undeclared identifier|unknown type name"
        r"|(?:implicit declaration of|undeclared) function|no arguments to) '@'|identifier '@' is undefined"
        r"|syntax error: identifier '@'|missing type specifier|unknown override specifier"
    ),
    # One wrong argument is a failed call to Clang and a failed conversion to GCC.
    "mismatch": (
        r"no matching (?:member )?(?:function|constructor) for (?:call to|initialization of) '@"
        r"|no instance of (?:overloaded function|function template|constructor) '@"
        r"|'@':? (?:no matching overloaded function|no overloaded function|function does not take)"
        r"|too (?:few|many) arguments|no match for 'operator|invalid operands|no operator '|binary '"
        r"|(?:cannot|could not) convert|invalid conversion|no (?:viable|suitable) |cannot initialize"
        r"|cannot be (?:used to initialize|assigned to)|incompatible (?:type|with parameter)"
    ),
    "constant": r"constant (?:expression|value)|evaluate to a constant|non-constant condition",
    "read-only": r"read-only|const-qualified|modifiable lvalue|variable that is const",
    "narrowing": r"narrowing conversion|cannot be narrowed|possible loss of data",
    "redefinition": r"redefinition|redeclaration|has already been (?:defined|declared)|already has a body",
    "incomplete": r"incomplete type|undefined (?:type|class|struct|template)",
    "ambiguous": r"ambiguous|more than one instance",
    "deleted": r"deleted (?:member )?(?:function|constructor)",
    "access": r"is (?:a )?(?:private|protected)|is inaccessible|cannot access (?:private|protected)",
    "deprecated": r"deprecated",
    "unused": (
        r"unused (?:variable|parameter|function) '@'"
        r"|'@':? (?:unreferenced|set but not used|defined but not used|was (?:declared|set) but never)"
    ),
    "signedness": r"different sign|signed and unsigned|signed/unsigned",
    "unresolved": (
        r"undefined reference to '@|undefined (?:hidden )?symbol: @|Undefined symbols[^:]*+:? '_?@"
        r"|unresolved external symbol (?:'(?:[^'(]* )?)?@"
    ),
    "duplicate": (
        r"multiple definition of '@|duplicate symbol:? '?@|@(?:\([^']*+' \S++)? already defined in"
    ),
    SYNTAX: r"^expected |syntax error|^extraneous |^stray ",
}
_NAME = r"(?<![\w:./+~-])([\w:./+~-]{0,300}\w)"
_QUOTED = re.compile(r"'([^']*+)'")
_WARNING = re.compile(r"\[(?:-Werror,)?-W(?:error=)?([\w+#-]++)=?\]")
_EXPECTED = re.compile(r"(?:^expected (?:a |'.' or )?|: missing )'([^\w\s'])'")
_WORD = re.compile(r"[A-Za-z_]\w*+")


class Meaning(Struct, frozen=True):
    text: str
    kind: str | None
    subject: str | None  # The name at fault, or an assertion's own message.
    names: frozenset[str]  # Every word in quotes.
    warning: str | None  # The name of its -W flag.
    phrase: str = ""  # The words by which its kind was told.


@lru_cache(maxsize=4096)
def meaning_of(message: str) -> Meaning:
    text = without_particulars(message)
    names = frozenset(_WORD.findall(" ".join(_QUOTED.findall(text)))) - {"std", "const"}
    warning = flag[1] if (flag := _WARNING.search(message)) else None
    for kind, pattern in _patterns().items():
        if found := pattern.search(text):
            subject = (
                _assertion(text[found.end() :]) if kind in (ASSERTION, "directive") else _subject(kind, found)
            )
            return Meaning(text, kind, subject, names, warning, found[0])
    return Meaning(text, None, None, names, warning)


def agree(one: Meaning, other: Meaning, same_tool: bool) -> bool:
    """Whether two messages about one line report one error."""
    if one.text == other.text:
        return True
    if one.subject and other.subject:
        return (one.kind, one.subject) == (other.kind, other.subject)
    if (
        one.warning
        and one.warning == other.warning
        and (one.names <= other.names or other.names <= one.names)
    ):
        return True
    if (ours := _EXPECTED.search(one.text)) and (theirs := _EXPECTED.search(other.text)):
        return ours[1] == theirs[1]
    if same_tool:  # Its versions may add or drop a few words.
        alike = one.kind == ASSERTION or (bool(one.names) and one.names == other.names)
        return one.kind is not None and one.kind == other.kind and alike
    if one.kind and other.kind:
        return one.kind == other.kind
    # A wording that the table lacks, perhaps a translated one.
    if subject := one.subject or other.subject:
        return all(words_of(subject) <= words_of(meaning.text) for meaning in (one, other))
    shared = words_of(one.text) & words_of(other.text)
    return not (one.names and other.names) or any(word in one.names or len(word) > 4 for word in shared)


def stops_the_compiler(message: str) -> bool:
    """Whether the rest of the file goes unread after this error."""
    return meaning_of(message).kind == "header"


def words_of(text: str) -> set[str]:
    return set(_WORD.findall(text))


@cache
def _patterns() -> dict[str, re.Pattern[str]]:
    """Compiled on first use, as a green run needs none."""
    return {kind: re.compile(wordings.replace("@", _NAME)) for kind, wordings in _WORDINGS.items()}


def _subject(kind: str, found: re.Match[str]) -> str | None:
    name = found[found.lastindex] if found.lastindex else None
    # Linkers all print a symbol's namespaces, while compilers differ.
    return name if not name or kind in ("unresolved", "duplicate") else name.rpartition("::")[2]


def _assertion(rest: str) -> str | None:
    if rest.startswith(" due to requirement '"):
        rest = rest.split("'", 2)[-1]
    return " ".join(re.findall(r"\w++", rest.removeprefix(" with "))) or None
