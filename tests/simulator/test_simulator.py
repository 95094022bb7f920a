"""A quick form of the simulation. `python -m tests.simulator` runs it at length."""

from random import Random

from tests.simulator.project import draw_project
from tests.simulator.scoring import CLAIM, FACT
from tests.simulator.trial import try_seed


def test_the_command_says_what_is_true_and_tells_what_is_plain(tmp_path):
    small = [seed for seed in range(120) if len(draw_project(Random(seed)).matrix) <= 12]
    marks = [mark for seed in small for mark in try_seed(seed, tmp_path / str(seed))]
    for side in (CLAIM, FACT):
        given = [mark for mark in marks if mark.side == side]
        wrong = [mark for mark in given if not mark.right]
        assert {mark.kind for mark in given} >= {"new", "on-base", "known flake", "broken since", "fixed"}
        assert len(wrong) <= 0.04 * len(given), wrong
        assert not [mark for mark in wrong if mark.kind in ("excused", "on-base", "green check")]
