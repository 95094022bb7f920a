"""Picks the commands that configure a build out of a step's script."""

import re
import shlex
from collections.abc import Mapping

from bot.text import clean

_LONGEST = 4_000
_CONTINUATION = re.compile(r"[ \t][\\`^]\r?\n|\\\n")  # In sh, PowerShell and cmd.
_COMMAND = re.compile(r"""(?>(?:"[^"\n]*"|'[^'\n]*'|[^\n;&]|(?<!&)&(?!&))+)""")
_ASSIGNMENT = r"""\w++=(?>(?:"[^"]*+"|'[^']*+'|[^\s"'])*)"""
_CONFIGURES = re.compile(
    rf"(?>(?:{_ASSIGNMENT} +)*)(?:emcmake +|emconfigure +)?(?>(?:[\w.${{}}-]*+/)*)"
    r"(?:cmake(?:3|\.exe)? ++(?!--(?:build|install|version|help)\b|-[EP] )"
    r"|meson +setup\b|(?<=/)configure(?!\S))"
)
_SETS_VARIABLE = re.compile(rf"(?:export +)?(?={_ASSIGNMENT}(?>(?: +{_ASSIGNMENT})*)$)(\w+)")
_REFERENCE = re.compile(r"\$\{?(?:env:)?(\w+)|%(\w+)%")
# The variables that CMake, Meson and Autoconf read by themselves.
_TOOLCHAIN = re.compile(
    r"CC|CXX|FC|(?:CUDA|HIP)(?:HOST)?CXX|CUDAARCHS|(?:C|CXX|CPP|CUDA|HIP|F|LD)FLAGS|CMAKE_\w+"
)


def configure_script(script: str, variables: Mapping[str, str]) -> str | None:
    """Those commands, one a line, after the variables that they depend on. None if the step has none."""
    commands = [command.strip() for command in _COMMAND.findall(_CONTINUATION.sub(" ", clean(script)))]
    places = [place for place, command in enumerate(commands) if _CONFIGURES.match(command)]
    if not places:
        return None
    used = {"".join(found) for place in places for found in _REFERENCE.findall(commands[place])}

    def matters(name: str) -> bool:
        return name in used or bool(_TOOLCHAIN.fullmatch(name))

    lines = [
        f"export {name}={shlex.quote(clean(value).strip())}"
        for name, value in sorted(variables.items())
        if value.strip() and matters(name)
    ]
    for command in commands[: places[-1] + 1]:
        if _CONFIGURES.match(command) or ((found := _SETS_VARIABLE.match(command)) and matters(found[1])):
            lines.append(re.sub(r"""("[^"]*"|'[^']*')|\s+""", lambda part: part[1] or " ", command))
    text = clean("\n".join(lines))
    return text if len(text) <= _LONGEST else None
