"""Errors at a source line: GCC, Clang and its kin (clang-cl, hipcc, icpx), nvcc, NVHPC and MSVC.

Many other programs print the same shape. In a file of no compiled language, the cause is `other`.
"""

import re
from itertools import chain, islice, takewhile

from bot.logs.lines import Line
from bot.logs.paths import repository_path
from bot.logs.reader import Reader
from bot.logs.state import Rank
from bot.logs.tools import backtraces
from bot.logs.tools.places import (
    PROBE,
    Place,
    leading_place,
    msbuild_project,
    own_place,
    quotes_source,
    unwrapped,
)
from bot.model.log import Category

_TRANSLATED = ("Fehler", "erreur", "errore", "ошибка", "错误", "エラー", "오류")
_LABEL = (
    r"(?<=[\d)]) ?: ++(?:(?:fatal |catastrophic )?error|Error|(?=internal compiler error|sorry, unimpl)"
    rf"|(?:[Ss]chwerwiegender )?(?:{'|'.join(_TRANSLATED)})(?: irrécupérable| irreversibile)?)"
    r"(?: #\d++(?:-D)?)?(?: ?: *+| ++(?=(?:A|R?C|CS|TS)\d{4} ?:)|(?<=: ))"
)
_EDG_PLACE = r'^"([^"]++)", line (\d++)'
_SOURCE = (
    r"(?i)^[^.]*$|\.(?:[ch](?:c|h|l|pp|xx|\+\+)?|cuh?|hip"
    r"|in[cl]|[it]pp|tcc|ixx|cppm|mm?|swift|s|asm|def|td|rc|f\d*"
    r"|java|cs|zig|d|scala|i|idl|fbs|ispc|metal|glsl|hlsl|comp|frag|vert)$"
)
# gold, Boost.Test and GoogleTest on Windows report in a compiler's words.
_NO_COMPILER = (
    r'undefined reference|in "|Expected(?::| equality)|Value of: |Failed$'
    r"|The difference between|Actual function call"
)
_ONLY_A_STATUS = r"too many errors emitted|C1003:|C2220:|C1903:|internal compiler error: Segmentation"
_NEXT_MESSAGE = (
    r"\S.*?(?:[\d)] ?: |: In )|In file incl|\[ *\d+[/%]|##\[|\d+ (?:err|warn)|$|\S+: |compilation t"
)
_SNIPPET_LINES = 4
_MAX_FRAMES = 50
_CRASH = "PLEASE submit a bug report"
_DUMP_LINES = 300


class Compilers(Reader):
    name = "compiler"
    cues = (
        b": error",
        b": fatal error",
        b":  error",
        b":  fatal error",
        b": catastrophic error",
        b": Error: ",
        *(b": internal compiler error", b": sorry, unimplemented", b"chwerwiegender Fehler"),
        *(f": {word}".encode() for word in _TRANSLATED),
    )

    _previous = Place()

    def read_line(self, line: Line) -> None:
        if self.state.overflows():
            return
        text = re.sub(_EDG_PLACE, r"\1(\2)", unwrapped(line.text))
        label = re.search(_LABEL, text)
        place = label and leading_place(text[: label.start()])
        if not (label and place and place.file) or quotes_source(line.text):
            return
        message = text[label.end() :] or unwrapped(next(line.after(1), ""))  # EDG wraps after a long path.
        if (
            re.match(_NO_COMPILER, message)
            or re.search(PROBE, place.file)
            or backtraces.explains_a_note(line)
        ):
            return
        generic = bool(re.match(_ONLY_A_STATUS, message)) or place.file == "{standard input}"
        excerpt = _with_snippet(line)
        # Only compilers quote a line with a margin, whatever its file is called.
        in_source = re.search(_SOURCE, re.split(r"[\\/]", place.file)[-1]) or any(map(quotes_source, excerpt))
        if message.startswith("C2220:") and (warning := _fatal_warning(line)):
            message, generic = f"{message}: {unwrapped(warning).partition(': warning ')[2]}", False
            place = leading_place(unwrapped(warning)) or place
            excerpt.append(warning)
        self._previous = own = self._own_place(line, place, excerpt)
        origins = self._origins(line, own, excerpt)
        project = msbuild_project(line.text)
        self.state.add_error(
            line,
            Category.COMPILE if in_source else Category.OTHER,
            message,
            tool=self.name,
            file=own.file,
            line=own.line,
            excerpt=excerpt,
            rank=Rank.ERROR if in_source else Rank.HINT,
            generic=generic,
            target=project,
            builder=project and "msbuild",
            origins=origins,
        )

    def _origins(self, line: Line, own: Place, excerpt: list[str]) -> tuple[tuple[str, int], ...]:
        """The project's other lines that instantiated the error. Adds the outermost to the excerpt."""
        frames = {
            (place.file, place.line): at
            for place, at in islice(backtraces.instantiations(line), _MAX_FRAMES)
            if place.file
            and place.line
            and place != own
            and repository_path(place.file, self.state.checkouts)
        }
        if frames and (outermost := [*frames.values()][-1]).text not in excerpt:
            _add_frame(excerpt, outermost, line)
        return tuple(frames)

    def _own_place(self, line: Line, place: Place, excerpt: list[str]) -> Place:
        """Also adds the frame that names it to the excerpt."""
        shown: dict[Place, Line] = {}
        frames = (frame for frame, at in backtraces.frames(line) if shown.setdefault(frame, at))
        own = own_place(chain([place], frames), self.state.checkouts)
        if own in shown:
            _add_frame(excerpt, shown[own], line)
        untraced = not own.file or (own in shown and backtraces.is_include(shown[own]))
        if untraced and self._previous.file and backtraces.continues_previous(line):
            return self._previous
        return own


def _add_frame(excerpt: list[str], frame: Line, error: Line) -> None:
    """Keeps the order of the log."""
    lines = _with_snippet(frame)
    excerpt[:] = lines + excerpt if frame.offset < error.offset else excerpt + lines


def _with_snippet(line: Line) -> list[str]:
    following = takewhile(
        lambda text: quotes_source(text) or not re.match(_NEXT_MESSAGE, unwrapped(text)),
        line.after(_SNIPPET_LINES),
    )
    snippet = list(following)
    # Without a caret or a margin, these may be any program's lines.
    shown = [index for index, text in enumerate(snippet) if quotes_source(text) or "^" in text]
    return [line.text, *snippet[: shown[-1] + 1 if shown else 0]]


def _fatal_warning(line: Line) -> str | None:
    """Under /WX, MSVC's error only announces the warning."""
    return next((text for text in line.after(5) if ": warning C" in text), None)


class ClangCrashes(Reader):
    """Every program built on LLVM prints this dump; only a compiler's crash is a build error."""

    name = "compiler driver"
    cues = (_CRASH.encode(),)

    def read_line(self, line: Line) -> None:
        if not unwrapped(line.text).startswith(_CRASH) or self.state.overflows():
            return
        dump = list(takewhile(lambda text: _CRASH not in text, map(unwrapped, line.after(_DUMP_LINES))))
        status = next((text for text in dump if "frontend command failed" in text), None)
        if not status:
            return
        steps = [text for text in dump[: dump.index(status)] if re.match(r"[1-9]\.\s", text)]
        place = next(filter(None, (leading_place(text[2:].lstrip()) for text in steps)), Place())
        self.state.add_error(
            line,
            Category.COMPILE,
            status.partition("error: ")[2],
            tool=self.name,
            file=place.file,
            line=place.line,
            excerpt=[*steps, status],
            generic=True,
        )


class Fortran(Reader):
    """gfortran prints the place and the source line first, and the message last."""

    name = "compiler"
    cues = (b"Error: ",)

    def read_line(self, line: Line) -> None:
        label = re.match(r"(?:Fatal )?Error: ", unwrapped(line.text))
        if not label or self.state.overflows():
            return
        quoted = list(takewhile(lambda text: re.match(r"$|[\s\d]*+\|", text), line.before(10)))
        above = next(islice(line.before(), len(quoted), None), "")
        place = leading_place(unwrapped(above))
        if any(quoted) and place and not re.search(PROBE, place.file or ""):
            self.state.add_error(
                line,
                Category.COMPILE,
                label.string[label.end() :],
                tool=self.name,
                file=place.file,
                line=place.line,
                excerpt=[above, *filter(None, reversed(quoted)), line.text],
            )
