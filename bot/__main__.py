import os
import sys

from bot.app.cpu import cpu_problem


def run() -> None:
    """Exits without waiting for threads, since one may be stuck on a reply that drips."""
    from bot.app.cli import main  # Worker processes load this module too, and need none of that.

    if problem := cpu_problem():
        print(f"ci-verdict: {problem}", file=sys.stderr)
    status = 2 if problem else main()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    run()
