"""Workflow commands for standard output, and text that must not be taken for one."""

import re

from bot.model.report import Annotation

_DATA = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_PROPERTY = _DATA | str.maketrans({":": "%3A", ",": "%2C"})
# The runner obeys `::` after leading space, and `##[` anywhere in a line.
_COMMAND = re.compile(r"^[^\S\n]*+:(?=:)|##(?=\[)", re.MULTILINE)


def defuse(text: str) -> str:
    """The text with a space inside whatever a runner would take for a command."""
    return _COMMAND.sub(r"\g<0> ", text)


def annotation_command(annotation: Annotation) -> str:
    properties = {"file": annotation.path, "line": str(annotation.line), "title": annotation.title}
    written = ",".join(f"{name}={value.translate(_PROPERTY)}" for name, value in properties.items())
    return _command(annotation.level, f" {written}", annotation.message)


def notice_command(level: str, text: str) -> str:
    """`level` is error (or failure), warning or notice."""
    return _command(level, "", text)


def _command(level: str, properties: str, message: str) -> str:
    name = "error" if level == "failure" else level
    return "::" + defuse(f"{name}{properties}::{message.translate(_DATA)}")
