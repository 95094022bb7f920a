import os
import sys

from bot.app.cli import main


def run() -> None:
    """Exits without waiting for threads, since one may be stuck on a reply that drips."""
    status = main()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    run()
