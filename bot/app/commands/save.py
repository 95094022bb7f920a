"""`ci-verdict save`: keeps a run in a folder."""

import sys
from pathlib import Path

from bot.app.commands.opening import Connection
from bot.app.settings import Options
from bot.sources.saved import save_run
from bot.text import count


def run_save(url: str, folder: Path, options: Options) -> int:
    with Connection(options) as github:
        live, _ = github.open(url)
        notices = save_run(live, folder)
    for notice in notices:
        print(f"Note: {notice}", file=sys.stderr)
    logs = sum(1 for _ in folder.glob("logs/*.log"))
    print(f"Saved {count(len(live.run.jobs), 'job')} and {count(logs, 'log')} to {folder}")
    return 0
