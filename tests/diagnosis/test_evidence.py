"""What lets `Peers` ask each job once for thousands of causes."""

import random
from collections import defaultdict

from bot.analysis.evidence import BUILD_PHASES, Evidence, marks_of, outline
from bot.model.log import Finding, Log, LogState
from bot.model.run import Status, Step
from tests.support import make_job, make_run


def random_job(luck):
    findings = tuple(
        Finding(
            luck.choice(BUILD_PHASES),
            luck.choice(["x.h: No such file", *"abcdefgh"]),
            luck.choice([None, *(f"{name}.cpp" for name in "abcdef")]),
            luck.randrange(1, 4),
            generic=luck.random() < 0.2,
            target=luck.choice([None, *(f"{name}.o" for name in "abcdef")]),
        )
        for _ in range(luck.randrange(1, 4))
    )
    states = [Status.PASSED, Status.FAILED, Status.SKIPPED]
    steps = tuple(Step(number=n, name=name, status=luck.choice(states)) for n, name in enumerate("xy"))
    log = Log(LogState.READ, findings=findings, built=frozenset({f"{luck.choice('abcdef')}.o"}))
    return make_job("build", findings=findings, log=log, steps=steps)


def test_the_outline_of_an_error_decides_the_reach_of_a_job_without_its_marks():
    luck = random.Random(1)
    jobs = [random_job(luck) for _ in range(80)]
    evidence, answers = Evidence([make_run(jobs)]), defaultdict(set)
    for job in jobs:
        marks = evidence.marks(job)
        for source, error in ((other, each) for other in jobs for each in other.errors):
            if marks.isdisjoint(marks_of(error)):
                answers[job, outline(error, source)].add(evidence.reach(job, error, source))
    assert len(set().union(*answers.values())) > 1
    assert all(len(reaches) == 1 for reaches in answers.values())
