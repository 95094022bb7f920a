"""Bazel's errors in loading, analysis and fetching. Failed actions are `builders`' to read."""

import re
from itertools import chain, takewhile

from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.state import Rank
from bot.logs.tools.network import is_network_error
from bot.logs.tools.places import Place, own_place, places_in, unwrapped
from bot.model.log import Category

_BUILD_FILE = r"(?:[A-Za-z]:)?[^:]*?(?:BUILD|WORKSPACE|\.bazel|\.bzl|\.bzlmod)"
_ERROR = (
    rf"ERROR: (?:(?P<file>{_BUILD_FILE}):(?P<line>\d{{1,9}}):\d++: |(?=Skipping '|no such (?:package|target)"
    r"|error loading package|Error computing the main repo|An error occurred during the fetch|Config value '"
    r"|--\S+ :: |Traceback \(most))(?P<message>.+)"
)
_ACTION = r" failed: (?:\(|missing input)| failed \(Exit|^Testing |input file\(s\) do not exist"
_FOLLOW_ON = r"Analysis of target|contains errors|errors encountered|contains an error|Target pattern parsing"
_FRAME = r'File "(?P<file>[^"]++)", line (?P<line>\d{1,9}), column'
_DETAIL = r"\s|Error(?: in \w++)?: "


class BazelErrors(Reader):
    name = "bazel"
    cues = (
        b"BUILD:",
        b"WORKSPACE:",
        b".bazel:",
        b".bzl:",
        b".bzlmod:",
        b"ERROR: Skipping '",
        b"ERROR: no such ",
        *(b"ERROR: error loading", b"ERROR: Error computing", b"ERROR: An error occurred during the fetch"),
        *(b"ERROR: Config value", b"ERROR: --", b"ERROR: Traceback", b"INFO: Build completed"),
    )

    _download_failed = False  # Bazel's further errors follow from that.

    def read_line(self, line: Line) -> None:
        if "INFO: Build completed" in line.text:
            self._download_failed = False
            self.state.forget_hints(self.name)
        elif (found := re.match(_ERROR, unwrapped(line.text))) and not self.state.overflows():
            failed_action = re.search(_ACTION, found["message"]) and "missing input file" not in line.text
            if not failed_action:
                self._read_error(line, found)

    def _read_error(self, line: Line, found: re.Match[str]) -> None:
        details = list(takewhile(lambda text: re.match(_DETAIL, text), line.after(60)))
        reason = next((text for text in details if text.startswith("Error")), "")
        message = found["message"].removesuffix("Traceback (most recent call last):").rstrip()
        message = f"{message} {reason}".strip()
        excerpt = [line.text, *details[-8:]]
        if is_network_error(message):
            self._download_failed = True
            # Paths in Bazel's cache differ from run to run, and push the reason out of sight.
            message = re.sub(r" to /\S+: ", ": ", reason or message)
            self.state.add_error(
                line, Category.INFRA, message, tool=self.name, excerpt=excerpt, rank=Rank.HINT
            )
            return
        frames = places_in(_FRAME, reversed(details))
        stated = [Place(found["file"], int(found["line"]))] if found["file"] else []
        place = own_place(chain(frames, stated), self.state.checkouts)
        if not message or (self._download_failed and re.search(r"fetch|no such package '@", message)):
            return
        follows = bool(re.search(_FOLLOW_ON, message))
        self.state.add_error(
            line,
            Category.COMPILE if message.startswith("undeclared inclusion") else Category.CONFIGURE,
            message,
            tool=self.name,
            file=place.file,
            line=place.line,
            excerpt=excerpt,
            rank=Rank.HINT if follows else Rank.ERROR,
            generic=follows,
        )
