"""Picks the commands that configure a build out of a step's script."""

import re
import shlex
from collections.abc import Iterator, Mapping

from bot.text import clean

_LONGEST = 4_000
_CONTINUATION = re.compile(r"[ \t][\\`^]\r?\n|\\\n")  # In sh, PowerShell and cmd.
_COMMENT = re.compile(r"^[ \t]*+#.*", re.MULTILINE)
_QUOTED = r""""[^"]*+"|'[^'\n]*+'"""
_LINE = re.compile(rf"(?>(?:{_QUOTED}|[^\n])+)")
_COMMAND = re.compile(rf"(?>(?:{_QUOTED}|(?!&&|\|\|)[^\n;])+)|&&|\|\|")
_SPACE = re.compile(rf"({_QUOTED})|\s+")
_LEAD_IN = re.compile(r"^(?:(?:then|else|do|[^\s()]++\)) +)?")  # What precedes a command in a block.
_NESTING = {"if": 1, "case": 1, "for": 1, "while": 1, "fi": -1, "esac": -1, "done": -1}
_TESTS = ("[", "[[", "test", "||")
_ASSIGNMENT = rf"""\w++\+?=(?>(?:{_QUOTED}|\$\([^()]*+\)|[^\s"'])*)"""
_CONFIGURES = re.compile(
    rf"(?>(?:{_ASSIGNMENT} +)*)(?:emcmake +|emconfigure +)?(?>(?:[\w.${{}}-]*+/)*)"
    r"(?:(cmake)(?:3|\.exe)? ++(?!--(?:build|install|version|help)\b|-[EP] )"
    r"|(meson) +setup\b|(?<=/)(configure)(?!\S))"
)
_BUILDS = {"cmake": "cmake --build .", "meson": "meson compile", "configure": "make"}
# In sh, cmd and PowerShell. `X=1 make` sets nothing for later commands.
_SETS_VARIABLES = re.compile(rf"(?:export +|set +)?(?>(?:{_ASSIGNMENT} *)+)$|\$(?:env:)?\w++ *\+?=")
_ASSIGNED = re.compile(r"(?:^| |\$(?:env:)?)(\w++) *+\+?=")
_REFERENCE = re.compile(r"\$\{?(?:env:)?(\w+)|%(\w+)%")
# The variables that CMake, Meson and Autoconf read by themselves.
_TOOLCHAIN = re.compile(
    r"CC|CXX|FC|(?:CUDA|HIP)(?:HOST)?CXX|CUDAARCHS|(?:C|CXX|CPP|CUDA|HIP|F|LD)FLAGS|CMAKE_\w+"
)


def configure_script(script: str, variables: Mapping[str, str]) -> str | None:
    """The step's configure commands, after the variables that they depend on. None if it has none."""
    lines: list[str] = []
    used: set[str] = set()

    def matters(name: str) -> bool:
        return name in used or bool(_TOOLCHAIN.fullmatch(name))

    for statement in reversed(list(_statements(clean(script)))):
        commands = _commands(statement)
        assigned = (name for c in commands if _SETS_VARIABLES.match(c) for name in _ASSIGNED.findall(c))
        if any(map(_CONFIGURES.match, commands)) or (lines and any(map(matters, assigned))):
            lines.append(statement)
            used.update(map("".join, _REFERENCE.findall(statement)))
    exports = [
        f"export {name}={shlex.quote(clean(value).strip())}"
        for name, value in sorted(variables.items())
        if value.strip() and matters(name)
    ]
    text = clean("\n".join([*exports, *reversed(lines)]))
    return text if lines and len(text) <= _LONGEST else None


def build_all_command(configure: str) -> str | None:
    """Builds everything, from the folder that this script configured last."""
    tools = [found[found.lastindex or 0] for found in map(_CONFIGURES.match, _commands(configure)) if found]
    return _BUILDS[tools[-1]] if tools else None


def _statements(script: str) -> Iterator[str]:
    """Single commands. A block or a test stays whole, since which of its commands ran is unknown."""
    block: list[str] = []
    depth = 0
    for line in _LINE.findall(_COMMENT.sub("", _CONTINUATION.sub(" ", script))):
        commands = _commands(line)
        words = [command.partition(" ")[0] for command in commands]
        indent = line[: len(line) - len(line.lstrip())]
        if block or any(word in _TESTS or word in _NESTING for word in words):
            block.append(indent + _collapse_spaces(line))
            depth += sum(_NESTING.get(word, 0) for word in words)
        else:
            yield from map(_collapse_spaces, commands)
        if block and depth <= 0:
            yield "\n".join(block)
            block, depth = [], 0
    if block:  # PowerShell and cmd do not end a block with a word.
        yield "\n".join(block)


def _commands(text: str) -> list[str]:
    return [_LEAD_IN.sub("", command.strip()) for command in _COMMAND.findall(text)]


def _collapse_spaces(text: str) -> str:
    return _SPACE.sub(lambda found: found[1] or " ", text.strip())
