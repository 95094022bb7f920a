"""Times whole processes, and prints the results as a Markdown table."""

import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from tests.support import environment

ROUNDS = 5
GNU_TIME = shutil.which("time")


@dataclass
class Usage:
    wall: float
    cpu: float
    mebibytes: float

    def __add__(self, later):
        return Usage(self.wall + later.wall, self.cpu + later.cpu, max(self.mebibytes, later.mebibytes))


def measure(*command, env=None, cwd=None):
    """GNU time starts the command, since a child of this large process would inherit its peak memory."""
    with tempfile.NamedTemporaryFile() as figures:
        timed = [GNU_TIME, "-o", figures.name, "-f", "%U %S %M", *map(os.fspath, command)]
        start = time.perf_counter()
        done = subprocess.run(
            timed, env=environment(env), cwd=cwd, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        wall = time.perf_counter() - start
        if done.returncode:
            raise SystemExit(f"{command[0]} failed: {done.stderr.decode()[-2000:]}")
        user, system, kibibytes = Path(figures.name).read_text().split()
    return Usage(wall, float(user) + float(system), int(kibibytes) / 1024)


def medians(*runs):
    """The runs take turns, so that a slow spell of the machine falls on all of them."""
    rounds = [[run() for run in runs] for _ in range(ROUNDS)]
    return [sorted(usages, key=lambda usage: usage.wall)[ROUNDS // 2] for usages in zip(*rounds, strict=True)]


def heading(title):
    print(f"\n| {title} | Wall s | CPU s | MiB | |\n|---|--:|--:|--:|---|", flush=True)


def row(work, usage, remark=""):
    print(f"| {work} | {usage.wall:.2f} | {usage.cpu:.2f} | {usage.mebibytes:.0f} | {remark} |", flush=True)
