"""A machine that cannot do the work: a full disk, no memory left, a killed compiler, no GPU or driver."""

import re

from bot.logs.lines import Line
from bot.logs.reader import Reader
from bot.logs.state import Rank
from bot.logs.tools.places import quotes_source, unwrapped
from bot.model.log import Cause

_EXHAUSTION = (
    "No space left on device",
    "no space left on device",
    "not enough space on the disk",
    "Disk quota exceeded",
    "You don't have enough free space in",
    "Killed signal terminated program",
    "internal compiler error: Killed",
    "unable to execute command: Killed",
    "terminated with signal 9",
    "died due to signal 9",
    ".o] Killed",
    "failed: (Killed)",
    "virtual memory exhausted",
    ": out of memory allocating",
    "LLVM ERROR: out of memory",
    "Catastrophic error: out of memory",
    "catastrophic error: out of memory",
    ": Memory allocation failure",
    ": memory exhausted",
    "error C1060:",
    "error C3859:",
    "error LNK1102:",
    "The paging file is too small",
    "fork: Cannot allocate memory",
    "OOMKilled",
)
_NO_GPU = (
    "no CUDA-capable device is detected",
    "cudaErrorNoDevice",
    "CUDA_ERROR_NO_DEVICE",
    "CUDA driver version is insufficient",
    "cudaErrorInsufficientDriver",
    "unsupported display driver / cuda driver combination",
    "CUDA-capable device(s) is/are busy or unavailable",
    "uncorrectable ECC error encountered",
    "Found no NVIDIA driver on your system",
    "No CUDA GPUs are available",
    "no ROCm-capable device is detected",
    "No HIP GPUs are available",
    "hipErrorNoDevice",
)
# A remark, a value that a test compares, or a command's echo.
_HARMLESS = (
    r"(?i:\b(?:warn|\w{0,10}warning|skip(?:ped|ping)?|ignor(?:ed|ing))\b(?![./])|fall(?:ing)? ?back|inotify)"
    r"|: (?:note:|W )|^\+|Test +#\d|^Start +\d|^\[ +(?:RUN|OK) |[\"']No space left|OOMKilled\W++false"
)


def is_exhaustion(text: str) -> bool:
    """Other readers leave such a line to this one, whichever tool's error it is dressed as."""
    return any(phrase in text for phrase in _EXHAUSTION) and not re.search(_HARMLESS, text)


def lacks_gpu(text: str) -> bool:
    return any(phrase in text for phrase in _NO_GPU)


class Machine(Reader):
    name = "machine"
    cues = tuple(phrase.encode() for phrase in (*_EXHAUSTION, *_NO_GPU))

    def read_line(self, line: Line) -> None:
        text = unwrapped(line.text)
        if quotes_source(line.text) or re.search(_HARMLESS, text):
            return
        if lacks_gpu(text) and re.search(r"[\d)]: error|\b(?:case|return|if) |[=!]= ?\w+NoDevice", text):
            return  # The name of the error in someone's code.
        self.state.add_error(
            line, Cause.INFRA, text, tool=self.name, rank=Rank.OVERRIDING, generic=not lacks_gpu(text)
        )
