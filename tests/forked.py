"""Runs the command in a fork of a process that has loaded it, for tests that start dozens of reporters."""

import multiprocessing
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from bot.__main__ import run

_FORKS = multiprocessing.get_context("forkserver")
_FORKS.set_forkserver_preload(
    [__name__, "pytest", "bot.app.cli", "bot.app.action.step", "bot.app.action.all_workflows"]
)


def run_forked(arguments, env, cwd):
    with TemporaryDirectory() as folder:
        outputs = [Path(folder, name) for name in ("stdout", "stderr")]
        process = _FORKS.Process(target=_run, args=(arguments, env, cwd, outputs))
        process.start()
        process.join(300)
        process.kill()
        return subprocess.CompletedProcess(arguments, process.exitcode, *map(Path.read_text, outputs))


def _run(arguments, env, cwd, outputs):
    os.environ.clear()
    os.environ.update(env)
    os.chdir(cwd)
    sys.stdout, sys.stderr = (path.open("w") for path in outputs)
    sys.argv[1:] = arguments
    run()
