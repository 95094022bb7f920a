import os
import sys

from bot.app.cpu import cpu_problem


def run() -> None:
    """Exits without waiting for threads, since one may be stuck on a slow reply."""
    if problem := cpu_problem():
        print(f"ci-verdict: {problem}", file=sys.stderr)
        sys.exit(2)
    from bot.app.cli import main  # Only now, since it loads Hyperscan.

    status = main()
    sys.stdout.flush()
    sys.stderr.flush()
    os._exit(status)


if __name__ == "__main__":
    run()
