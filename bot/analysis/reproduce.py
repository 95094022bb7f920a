"""Commands that reproduce a failure. They come from our own templates, and a name is only ever data."""

import re
import shlex
from collections.abc import Callable

from bot.model.log import Cause, Finding
from bot.model.run import Run
from bot.text import MASK

# Frameworks that are linked into the test program never print its path.
_PROGRAM = "./TEST_PROGRAM"
_LONGEST_NAME = 500
_BAZEL_LABEL = re.compile(r"(?:@[\w.~+@-]*+)?//")
_UNITTEST_NAME = re.compile(r"(\w++) \((\w[\w.]*+)\)")

_Template = Callable[[str], list[str] | None]


def reproduce_command(finding: Finding) -> str | None:
    """To be run in the build folder of the failing configuration."""
    name, template = finding.target, _BUILDERS.get(finding.builder or "")
    if finding.test and (finding.cause in (Cause.TEST, Cause.TIMEOUT) or not (name and template)):
        name, template = finding.test, _RUNNERS.get(finding.runner or "")
    if not name or not template or len(name) > _LONGEST_NAME or not name.isprintable():
        return None
    if MASK in name or name.endswith("…"):  # No longer the name that the tool knows.
        return None
    words = template(name)
    return shlex.join(words) if words else None


def rerun_command(run: Run, job: int | None = None) -> str | None:
    """For the run's failed jobs, or for one job."""
    if run.id is None:
        return None
    which = ["--job", str(job)] if job else [str(run.id), "--failed"]
    return shlex.join(
        ["gh", "run", "rerun", *which, *([f"--repo={run.repository}"] if run.repository else [])]
    )


def _escaped(name: str, special: str) -> str:
    return "".join(f"\\{character}" if character in special else character for character in name)


def _whole(name: str) -> str:
    """A regular expression for just this name, in the syntax that CMake and Python share."""
    return "^" + _escaped(name, r"\^$.|?*+()[]{}") + "$"


def _operand(*command: str, unsafe: str = "-") -> _Template:
    """For a name that stands alone, where these first characters would make it an option."""
    return lambda name: None if name[0] in unsafe else [*command, name]


def _bazel(verb: str) -> _Template:
    return lambda label: ["bazel", verb, label] if _BAZEL_LABEL.match(label) else None


def _make(target: str) -> list[str] | None:
    return None if "=" in target else _operand("make")(target)  # It would set a variable.


def _catch2(name: str) -> list[str]:
    escaped = _escaped(name, '\\,[]*"~')
    return [_PROGRAM, f"\\{escaped}" if name[0] in "-/" else escaped]


def _meson(name: str) -> list[str] | None:
    return _operand("meson", "test", "--print-errorlogs")(name.rpartition(" / ")[2] or name)


def _unittest(name: str) -> list[str] | None:
    if found := _UNITTEST_NAME.match(name):
        method, owner = found.groups()
        name = f"{owner.removesuffix('.' + method)}.{method}"
    return _operand("python", "-m", "unittest")(name)


_BUILDERS: dict[str, _Template] = {
    "ninja": _operand("ninja"),
    "make": _make,
    "bazel": _bazel("build"),
    "msbuild": _operand("msbuild", unsafe="-/@"),
}
# JUnit XML does not say which tool wrote it, so it has no command.
_RUNNERS: dict[str, _Template] = {
    "ctest": lambda name: ["ctest", "--output-on-failure", "-R", _whole(name)],
    # Its filters have no escapes, but `?` matches the characters that they reserve.
    "gtest": lambda name: [_PROGRAM, "--gtest_filter=" + re.sub(r"[-:*]", "?", name)],
    "bazel": _bazel("test"),
    "lit": lambda name: ["lit", "-v", "--filter=" + _whole(name), "."],
    "catch2": _catch2,
    "doctest": lambda name: [_PROGRAM, "--test-case=" + _escaped(name, "\\,")],
    "boost": lambda name: [_PROGRAM, "--run_test=" + name],
    "meson": _meson,
    "pytest": _operand("pytest", unsafe="-@"),
    "unittest": _unittest,
}
