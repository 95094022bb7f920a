"""Building blocks for commands that reproduce a failure. A name from a log is only ever data in them."""

import re
from itertools import accumulate


def escaped(name: str, special: str) -> str:
    return "".join(f"\\{character}" if character in special else character for character in name)


def exact_pattern(name: str) -> str:
    """A regular expression for just this name, in the syntax that CMake and Python share."""
    return "^" + escaped(name, r"\^$.|?*+()[]{}") + "$"


def possible_cases(name: str) -> list[str]:
    """XML joins a test case and its sections with `/`, which their own names may hold too."""
    return [case for case in accumulate(name.split("/"), "{}/{}".format) if case]


def with_operand(command: str, name: str, option_marks: str = "-") -> list[str] | None:
    """None if the program would take the name for an option."""
    return [*command.split(), name] if name and name[0] not in option_marks else None


def bazel_command(verb: str, label: str) -> list[str] | None:
    return ["bazel", verb, label] if re.match(r"(?:@[\w.~+@-]*+)?//", label) else None


def build_command(builder: str | None, target: str | None) -> tuple[str, ...]:
    """Builds one target again, from the build folder. Empty if there is no safe command."""
    words = None
    match builder:
        case _ if not target:
            pass
        case "ninja":
            words = with_operand("ninja", target)
        case "make" if "=" not in target:  # That would set a variable.
            words = with_operand("make", target)
        case "bazel":
            words = bazel_command("build", target)
        case "msbuild":
            words = with_operand("msbuild", target, "-/@")
    return tuple(words or ())
