"""`gn analyze`: its answer and its question as a script prints them, and a script's choice to overrule it."""

import re
from collections import Counter
from collections.abc import Iterable

from msgspec.structs import replace

from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.regions import Region
from bot.logs.state import ScanState, one_line
from bot.model.log import Selection

_STATUS = r'"status": *"(Found dependency(?: \(all\))?|No dependency)"'
# A key with the bracket that opens its list, a string, or the end of a list or of an object.
_TOKEN = re.compile(rb'"(\w++)": *+\[|"([^"\n]++)"|([\]}])')
_OVERRULED = r"[Rr]unning all tests(?: (?:due to|because(?: of)?) (.+))?"


class GnAnalyze(Reader):
    name = "gn"
    cues = (
        *(b'"files":', b'"compile_targets":', b'"test_targets":'),
        *(b'"Found dependency', b'"No dependency"', b"unning all tests"),
    )
    bulk_cues = (b'"//', b'"\n')

    def __init__(self, state: ScanState, channel: int | None) -> None:
        super().__init__(state, channel)
        self._status: str | None = None
        self._overruled: re.Match[str] | None = None
        self._lists: dict[bytes, list[bytes]] = {}
        self._open: list[bytes] | None = None
        # Both objects have `test_targets`. The answer's keys are sorted, so its come after `compile_targets`.
        self._answering = False

    def read_line(self, line: Line) -> None:
        text = line.whole_text
        if status := re.search(_STATUS, text):
            self._status = status[1]
        if self._status or self.state.selection:
            self._overruled = re.search(_OVERRULED, text) or self._overruled
        self._read_tokens(_TOKEN.findall(text.encode()))

    def read_bulk(self, region: Region) -> None:
        if self._open is not None:
            self._read_tokens(zip(*region.columns(_TOKEN), strict=True))

    def finish(self, offset: int) -> None:
        if self._status:
            files = self._lists.get(b"files")
            folders = Counter(_top_folder(path) for path in files or ())
            self.state.selection = Selection(
                self._status,
                None if files is None else len(files),
                tuple(folders.most_common()),
                _texts(self._lists.get(b"compile_targets", ())),
                _texts(self._lists.get(b"test_targets", ())),
            )
        if self._overruled and self.state.selection:
            reason = self._overruled[1] and one_line(self._overruled[1])
            self.state.selection = replace(self.state.selection, run_all=True, run_all_reason=reason)

    def _read_tokens(self, tokens: Iterable[tuple[bytes, bytes, bytes]]) -> None:
        for key, string, closing in tokens:
            if key == b"compile_targets" or (key == b"test_targets" and self._answering) or key == b"files":
                self._open = self._lists[key] = []
                self._answering = key == b"compile_targets"
            elif key or closing:
                self._open = None
            elif self._open is not None:
                self._open.append(string)


def _top_folder(path: bytes) -> str:
    folder, slash, _ = path.lstrip(b"/").partition(b"/")
    return one_line(folder.decode(errors="replace")) if slash else "."


def _texts(strings: Iterable[bytes]) -> tuple[str, ...]:
    return tuple(one_line(string.decode(errors="replace")) for string in strings)
