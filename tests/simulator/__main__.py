"""Scores the command on simulated pull requests, and says why each miss is one."""

import argparse
import tempfile
import time
from collections import Counter
from pathlib import Path

from tests.simulator.scoring import CLAIM, FACT
from tests.simulator.trial import try_seed

parser = argparse.ArgumentParser("python -m tests.simulator", description=__doc__)
parser.add_argument("--seeds", default="0:200", metavar="A:B", help="from A up to B, or one seed (0:200)")
parser.add_argument("--history", type=int, default=30, metavar="N", help="the most runs that main has (30)")
parser.add_argument("--misses", type=int, default=5, metavar="N", help="how many to print of each kind (5)")
parser.add_argument("--keep", type=Path, metavar="DIR", help="keep the saved runs, in DIR/SEED")
given = parser.parse_args()
first, _, end = given.seeds.partition(":")

right, total = Counter(), Counter()
for seed in range(int(first), int(end or int(first) + 1)):
    with tempfile.TemporaryDirectory() as scratch:
        try:
            marks = try_seed(seed, given.keep / str(seed) if given.keep else Path(scratch), given.history)
        except Exception as error:
            error.add_note(f"Seed {seed}")
            raise
    for side, kind, is_right, reason in marks:
        for key in ((side, kind), (side, "all")):
            right[key] += is_right
            total[key] += 1
        if not is_right and total[side, kind] - right[side, kind] <= given.misses:
            print(f"seed {seed}: {'untold' if side == FACT else 'false'} {kind}: {reason}")


def share(*key):
    return f"{right[key]}/{total[key]} {right[key] / total[key]:6.1%}" if total[key] else ""


print(f"\n{'':16}{'claims true':>20}{'plain facts told':>20}")
for kind in [*sorted({kind for side, kind in total if side in (CLAIM, FACT)} - {"all"}), "all"]:
    print(f"{kind:16}{share(CLAIM, kind):>20}{share(FACT, kind):>20}")
print(f"Identical code not called slower: {share('quiet', 'all')}. CPU time: {time.process_time():.0f} s.")
