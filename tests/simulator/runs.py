"""Plays a project's CI: each job as a list of things printed, which fail-fast may cut short."""

import hashlib
import heapq
import itertools
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from tests.simulator import output
from tests.simulator.project import MACHINE_FAULTS


class Event(NamedTuple):
    step: str
    seconds: float
    text: str
    passed: str | None = None  # The unit or test that this shows to be sound.
    faults: tuple = ()


@dataclass(eq=False)
class Job:
    id: int
    position: int
    attempt: int
    events: list
    conclusion: str
    start: float = 0

    @cached_property
    def printed(self):
        return [fault for event in self.events for fault in event.faults]

    def got_past(self, fault):
        if fault.kind == "machine":
            step = output.MACHINE_ERRORS[fault.symbol][0]
            steps = [event.step for event in self.events]
            return self.conclusion == "success" or (step in steps and steps[-1] != step)
        return any(event.passed == fault.place for event in self.events)


@dataclass
class Run:
    commit: int
    attempts: list  # Each has a job for every position. One that was not run again is the same object.

    @property
    def id(self):
        return 9000 + self.commit

    @property
    def sha(self):
        return hashlib.sha1(b"%d" % self.commit).hexdigest()

    @property
    def jobs(self):
        return self.attempts[-1]

    @cached_property
    def executions(self):
        return list(dict.fromkeys(job for jobs in self.attempts for job in jobs))

    def printing(self, fault):
        """The positions whose last execution printed it."""
        return {job.position for job in self.jobs if fault in job.printed}

    def past(self, fault):
        return {job.position for job in self.jobs if job.got_past(fault)}


def play(project, random):
    """Main's runs, oldest first, and then the change's."""
    ids = itertools.count(100_000)
    return [_play_run(project, commit, ids, random) for commit in range(project.history + 1)]


def _play_run(project, commit, ids, random):
    # Where logs show the cache's hits, a whole run may lose its cache.
    cold_rate = 1 if project.shows_cache and random.random() < 0.04 else project.cold_rate
    pace = random.lognormvariate(0, 0.03)

    def attempt(number, positions):
        jobs = []
        for position in positions:
            events = _events(project, commit, position, pace, random.random() < cold_rate, random)
            conclusion = "failure" if any(event.faults for event in events) else "success"
            jobs.append(Job(next(ids), position, number, events, conclusion))
        _schedule(project, jobs, random)
        return {job.position: job for job in jobs}

    first = attempt(1, range(len(project.matrix)))
    red = [position for position, job in first.items() if job.conclusion != "success"]
    if red and random.random() < project.rerun_rate / (1 if commit == project.history else 4):
        return Run(commit, [list(first.values()), list((first | attempt(2, red)).values())])
    return Run(commit, [list(first.values())])


def _schedule(project, jobs, random):
    free, ends = [0.0] * project.parallel, {}
    for job in jobs:
        job.start = heapq.heappop(free) + random.uniform(1, 20)
        ends[job] = job.start + sum(event.seconds for event in job.events)
        heapq.heappush(free, ends[job])
    failures = [ends[job] for job in jobs if job.conclusion == "failure"]
    if project.fail_fast and failures:
        stop = min(failures) + random.uniform(2, 20)
        for job in jobs:
            if ends[job] > stop:
                _cancel(job, stop)


def _cancel(job, moment):
    job.conclusion, left, kept = "cancelled", moment - job.start, []
    for event in job.events if left > 0 else ():
        if event.seconds >= left:
            kept.append(Event(event.step, left, ""))
            break
        kept.append(event)
        left -= event.seconds
    job.events, job.start = kept, min(job.start, moment)


def _events(project, commit, position, pace, cold, random):
    in_change = commit == project.history
    moved = project.moved_lines if in_change else 0
    faults = {}
    for fault in sorted(project.faults, key=lambda fault: (fault.rate, fault.line)):
        if position in project.region_at(fault, commit) and (not fault.rate or random.random() < fault.rate):
            faults.setdefault(fault.place, []).append(fault)
    pace *= random.lognormvariate(0, project.noise)
    seconds = project.seconds[position] * pace * (3 if cold else 1)
    seconds *= 2 if in_change and position in project.slowed_jobs else 1
    testing = position not in project.build_only
    building = max(seconds - testing * pace * sum(project.tests.values()), seconds / 2)

    axes = project.matrix[position]
    events = [
        Event("Install", 0.04 * building, "Setting up ninja-build (1.11.1-2) ..."),
        Event("Configure", 0.02 * building, output.configured(axes)),
        *_build(project, axes, faults, moved, 0.94 * building, random),
    ]
    if random.random() < project.machine_rate:
        name = random.choice(list(MACHINE_FAULTS))
        step, text = output.MACHINE_ERRORS[name]
        return [*events[: 2 if step == "Build" else 0], Event(step, 15, text, faults=(MACHINE_FAULTS[name],))]
    if any(event.faults for event in events):
        return events
    if project.shows_cache:
        events.append(Event("Cache", 0.1, output.cache_statistics(cold)))
    return [*events, *_test(project, in_change, faults, moved, pace, random)] if testing else events


def _build(project, axes, faults, moved, seconds, random):
    """Ninja prints a unit when it ends, and lets the units that are under way end after a failure."""
    order = sorted(project.units, key=lambda unit: project.units.index(unit) + random.uniform(0, 2.5))
    total, failed_at = len(order) + 1, None
    for number, unit in enumerate(order, 1):
        if failed_at and not project.keeps_going and number > failed_at + 1:
            break
        found = tuple(faults.get(unit, ()))
        text = output.compiled(unit, f"{number}/{total}", axes, found, moved)
        yield Event("Build", seconds / total, text, None if found else unit, found)
        failed_at = failed_at or (number if found else None)
    found = () if failed_at else tuple(faults.get("link", ()))
    if not failed_at:
        text = output.linked(f"{total}/{total}", axes, found)
        yield Event("Build", seconds / total, text, None if found else "link", found)
    if failed_at or found:
        why = "cannot make progress due to previous errors" if project.keeps_going else "subcommand failed"
        yield Event("Build", 0.1, f"ninja: build stopped: {why}.")


def _test(project, in_change, faults, moved, pace, random):
    tests = [
        t for t in project.tests if not (in_change and (project.finds_no_tests or t in project.removed_tests))
    ]
    names = [f"{t}/0x55{random.getrandbits(36):09x}0" if t in project.addressed else t for t in tests]
    ctest, failed = project.runner == "ctest", []
    yield Event("Test", 0.1, f"Test project {output.ROOT}/build" if ctest else output.gtest_start(names))
    for number, (test, name) in enumerate(zip(tests, names, strict=True), 1):
        seconds = project.tests[test] * pace * random.lognormvariate(0, project.noise / 2)
        seconds *= 2 if in_change and test == project.slowed_test else 1
        found = tuple(faults.get(test, ())[:1])  # The first assertion that fails ends the test.
        failure = found and output.assertion(found[0], moved, random)
        failed += [name] if found else []
        if ctest:
            text = output.ctest_case(number, len(names), name, seconds, failure)
        else:
            text = output.gtest_case(name, seconds, failure)
        yield Event("Test", seconds, text, None if found else test, found)
    yield Event("Test", 0.1, (output.ctest_end if ctest else output.gtest_end)(names, failed))
