"""ASan, LSan, TSan, MSan, UBSan, Valgrind and Compute Sanitizer, placed at the project's innermost frame."""

import re
from collections.abc import Iterator
from itertools import chain, takewhile

from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.tools.places import Place, leading_place, own_place, places_in, unwrapped
from bot.model.log import Category

_REPORT = r"(?:ERROR|WARNING|FATAL): ([A-Za-z]{1,30}Sanitizer: (?!failed to intercept).+)"
_UNDEFINED = r": (runtime error: .+)"
_VALGRIND = (
    r"==\d++== ((?:Invalid (?:read|write|free)|Mismatched free|Conditional jump or move|Use of uninitialised"
    r"|Syscall param|Source and destination overlap).*|.* are definitely lost)"
)
# Addresses, process and thread numbers differ from run to run.
_VARYING = r" \(pid=\d++\)| at pc 0x.*| \(pc 0x.*| in thread T\d++.*| 0x[0-9a-f]{6,}+:?"
_FRAME = r"(?:#\d++ |==\d++== ++(?:at|by) 0x)"
_FRAME_PLACE = r"[ (]((?:[A-Za-z]:)?[^\s:(]++):(\d{1,9})(?::\d++)?(?:\)| \(.*)?$"
_RUNTIME = (
    r"(?:^|/)(?:sysdeps|csu|nptl|stdlib|string|assert|libio|misc)/(?:.*/)?[\w-]++\.[chS]$"
    r"|(?:^|/)(?:vg_replace_|[almt]san_|ubsan_|sanitizer_common|libc[-_]start|gtest\.cc|gtest-)|/vctools/"
)
_REPORT_ENDS = rf"SUMMARY: |.*{_UNDEFINED}|.*{_REPORT}|==\d++==$|{_VALGRIND}"
_REACH = 150
_SHOWN_FRAMES = 4

_MARGIN = "========= "
_GPU_REPORTS = (
    *("Invalid __", "Uninitialized __", "Program hit ", "Leaked ", "Barrier error", "Error: Race reported"),
    *("Error: Potential ", "Malloc/Free error", "Out-of-range ", "Misaligned ", "Illegal instruction"),
    *("Stack overflow", "Hardware exception", "Host API ", "Warp "),
)
_GPU_FRAME = r" (?:in|at) (?P<file>(?:[A-Za-z]:)?(?>(?:(?! in )[^:]){1,500})):(?P<line>\d{1,9})"
_ADDRESS = r" (?:at )?0x[0-9a-f]{6,}+|\+0x[0-9a-f]++"
_GPU_REACH = 60
_GPU_SHOWN_LINES = 5


class Sanitizers(Reader):
    name = "sanitizer"
    cues = (
        b"Sanitizer: ",
        b": runtime error: ",
        b"== Invalid ",
        b"== Mismatched free",
        b"== Conditional jump",
        *(b"== Use of uninit", b"== Syscall param", b"== Source and destination", b" are definitely lost"),
    )

    def read_line(self, line: Line) -> None:
        text = unwrapped(line.text)
        found = re.search(_REPORT, text) or re.search(_UNDEFINED, text) or re.match(_VALGRIND, text)
        if not found or text.startswith("SUMMARY") or self.state.overflows():
            return
        stated = leading_place(text) if found[1].startswith("runtime error") else None
        if found[1].startswith("runtime error") and not (stated or text.startswith("<unknown>")):
            return
        report = list(
            takewhile(lambda later: not re.match(_REPORT_ENDS, unwrapped(later)), line.after(_REACH))
        )
        frames = dict(_frames(report))
        place = own_place(chain([stated] if stated else [], frames), self.state.checkouts)
        opening = [later for later in report if later.strip()][:_SHOWN_FRAMES] if frames or not stated else []
        own_frame = [frames[place]] if place in frames and frames[place] not in opening else []
        self.state.add_error(
            line,
            Category.TEST,
            re.sub(_VARYING, "", found[1]).removesuffix(" on address").removesuffix(" on"),
            tool=self.name,
            file=place.file,
            line=place.line,
            excerpt=[line.text, *opening, *own_frame],
            generic=place.file is None,
        )


def _frames(report: list[str]) -> Iterator[tuple[Place, str]]:
    for text in report:
        found = re.match(_FRAME, unwrapped(text)) and re.search(_FRAME_PLACE, text)
        if found and not re.search(_RUNTIME, found[1].replace("\\", "/")):
            # A path with spaces begins before its last word.
            rooted = re.search(r" ((?:/|[A-Za-z]:\\)[^:]*)$", text[: found.end(1)])
            yield Place(rooted[1] if rooted else found[1], int(found[2])), text


class ComputeSanitizer(Reader):
    name = "compute-sanitizer"
    cues = tuple(f"{_MARGIN}{report}".encode() for report in _GPU_REPORTS)

    def read_line(self, line: Line) -> None:
        before, _, message = unwrapped(line.text).partition(_MARGIN)
        if before or not message.startswith(_GPU_REPORTS) or self.state.overflows():
            return
        indented = takewhile(lambda text: unwrapped(text).startswith(f"{_MARGIN} "), line.after(_GPU_REACH))
        details = list(indented)
        place = own_place(places_in(_GPU_FRAME, [message, *details]), self.state.checkouts)
        self.state.add_error(
            line,
            Category.TEST,
            re.sub(_ADDRESS, "", message).removeprefix("Error: "),
            tool=self.name,
            file=place.file,
            line=place.line,
            excerpt=[line.text, *details[:_GPU_SHOWN_LINES]],
            generic=not place.file,
        )
