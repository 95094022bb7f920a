"""Hyperscan's x86 wheels need x86-64-v2. On an older CPU they would end the process with no message."""

from contextlib import suppress
from pathlib import Path

_NEEDED = {"ssse3": "SSSE3", "sse4_2": "SSE4.2", "popcnt": "POPCNT"}


def cpu_problem(cpuinfo: Path = Path("/proc/cpuinfo")) -> str | None:
    """None also where the system does not list its flags: only Linux on x86 does."""
    flags: list[str] = []
    with suppress(OSError), cpuinfo.open() as lines:
        flags = next((line for line in lines if line.startswith("flags\t")), "").split()
    if not flags or not (missing := [name for flag, name in _NEEDED.items() if flag not in flags]):
        return None
    return (
        f"This CPU lacks {', '.join(missing)}, which the log scanner needs. Use another machine or, "
        "in a virtual one, choose the CPU type `host` or `x86-64-v2`."
    )
