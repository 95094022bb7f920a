"""One seed, from drawing its project to marking the command's report."""

import io
import json
import signal
from contextlib import chdir, redirect_stderr, redirect_stdout
from random import Random

from bot.app.cli import main
from tests.simulator.project import draw_project
from tests.simulator.runs import play
from tests.simulator.saving import save
from tests.simulator.scoring import Scorer


def try_seed(seed, folder, most_history=30):
    """Leaves the change's run in `folder`/change, and main's runs in `folder`/main."""
    random = Random(seed)
    project = draw_project(random, most_history)
    runs = play(project, random)
    for run in runs[:-1]:
        save(project, run, folder / f"main/{run.id}")
    save(project, runs[-1], folder / "change")
    base = {0: "off", 1: f"main/{runs[0].id}"}.get(project.history, "main")
    with chdir(folder):
        report, conclusion = _report("change", "--base", base, "--fail-on", "new", "--format", "json")
    return list(Scorer(project, runs, report, conclusion).marks())


def _report(*arguments):
    """Calls the command in this process, as starting it costs more than a report does."""
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    with redirect_stdout(io.StringIO()) as out, redirect_stderr(io.StringIO()) as errors:
        status = main(["report", *arguments])
    for number, handler in handlers.items():
        signal.signal(number, handler)
    if status:
        raise RuntimeError(errors.getvalue())
    return json.loads(out.getvalue()), errors.getvalue().rpartition("would be: ")[2].split()[0]
