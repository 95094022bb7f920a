"""Times whole processes in turns, and prints the results as Markdown tables."""

import os
import shutil
import subprocess
import tempfile
import time
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tests.support import environment

GNU_TIME = shutil.which("time")


@dataclass
class Usage:
    wall: float
    cpu: float  # With that of its worker processes.
    mebibytes: float  # Of the largest process.
    requests: int | None = None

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


def best(runs, rounds, seconds=float("inf")):
    """The runs take turns, so that a slow spell of the machine falls on all of them.

    One that has taken `seconds` in all is not repeated.
    """
    usages = [[] for _ in runs]
    for _ in range(rounds):
        for run, so_far in zip(runs, usages, strict=True):
            if not so_far or sum(usage.wall for usage in so_far) < seconds:
                so_far.append(run())
    return [
        Usage(
            min(usage.wall for usage in each),
            min(usage.cpu for usage in each),
            max(usage.mebibytes for usage in each),
            each[0].requests,
        )
        for each in usages
    ]


@dataclass
class Bench:
    """A *work* is a function that runs a given build of the command once, and returns its usage."""

    folder: Path
    command: Path
    other: Path | None  # Another build.
    peer: Path
    rounds: int

    def time(self, *works, seconds=5):
        return best([partial(work, self.command) for work in works], self.rounds, seconds)

    def compare(self, *works, rival=None, seconds=8):
        """For each work, its usage and the other build's. A rival's usage comes first."""
        builds = [self.command, self.other] if self.other else [self.command]
        runs = [partial(work, build) for work in works for build in builds]
        usages = iter(best([rival, *runs], self.rounds) if rival else best(runs, self.rounds, seconds))
        first = [next(usages)] if rival else []
        return first + [(next(usages), next(usages) if self.other else None) for _ in works]


def heading(title):
    print(f"\n| {title} | Wall s | CPU s | MiB | Requests | |\n|---|--:|--:|--:|--:|---|", flush=True)


def row(work, usage, remark=""):
    figures = f"{usage.wall:.2f} | {usage.cpu:.2f} | {usage.mebibytes:.0f} | {usage.requests or ''}"
    print(f"| {work} | {figures} | {remark} |", flush=True)


def rows(work, usages, remarks=("", "")):
    """For both builds."""
    for title, usage, remark in zip((work, "… the other build"), usages, remarks, strict=True):
        if usage:
            row(title, usage, remark)
