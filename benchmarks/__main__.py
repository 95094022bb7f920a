"""Times the installed `ci-verdict` against a fake GitHub. It needs GNU time, npm and ripgrep."""

import argparse
import shutil
import tempfile
from pathlib import Path

from benchmarks.measuring import Bench
from benchmarks.suites import SUITES
from tests.support import COMMAND


def absolute(text):
    return Path(text).absolute()


parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
add = parser.add_argument
add("suites", metavar="SUITE", nargs="*", default=SUITES, help=f"some of {', '.join(SUITES)} (all)")
add("--other", metavar="COMMAND", type=absolute, help="another build of ci-verdict, to take turns with")
add("--peer", metavar="DIR", type=absolute, default=Path(__file__).parent, help="where npm installs the peer")
add("--rounds", metavar="N", type=int, default=5, help="take the best of this many runs (5)")
options = parser.parse_args()
if missing := [tool for tool in ("time", "npm", "rg") if not shutil.which(tool)]:
    parser.error(f"install {', '.join(missing)} first")
if unknown := set(options.suites) - set(SUITES):
    parser.error(f"there is no suite {unknown.pop()}; choose from {', '.join(SUITES)}")
for name in options.suites:
    with tempfile.TemporaryDirectory() as scratch:
        SUITES[name](Bench(Path(scratch), COMMAND, options.other, options.peer, options.rounds))
